package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// Stream applies an [Upsert] to an input that comes in parts: batches of nodes, documents or files.
// Each part is all or nothing by itself; [Required] and unmatched operations span the whole stream.
// Several goroutines may work on different parts at once.
type Stream struct {
	chain *Upsert
	tally tally
}

// Stream starts a stream. Hold back its results until [Stream.Finish] has succeeded.
func (u *Upsert) Stream() *Stream {
	u = u.orZero()
	return &Stream{u, u.newTally()}
}

func (s *Stream) newRun() run {
	return run{chain: s.chain.orZero(), tally: s.tally, reports: true}
}

// Apply edits one part in place. Nodes that share anchors belong in the same part.
func (s *Stream) Apply(nodes []*yaml.RNode) ([]Change, error) {
	r := s.newRun()
	r.plan(nodes)
	if len(r.failures) > 0 {
		return nil, r.failures[0]
	}
	r.commit(nodes)
	return r.changes, nil
}

// Rewrite returns the text of doc with the operations applied, and leaves doc as it is.
// Only the bytes of the changed entries differ.
func (s *Stream) Rewrite(doc *Document) ([]byte, []Change, error) {
	if doc == nil {
		return nil, nil, nil
	}
	if err := doc.checkUnchanged(); err != nil {
		return nil, nil, asError(err)
	}
	r := s.newRun()
	text, _ := r.rewrite(doc, resourceText{})
	if len(r.failures) > 0 {
		return nil, nil, r.failures[0]
	}
	return text, r.changes, nil
}

// rewrite runs the operations on a document, which is the given part of a file. It returns the new
// text, and the edits that lead there. After a failure, both are incomplete.
func (r *run) rewrite(doc *Document, part resourceText) ([]byte, []byteEdit) {
	if doc.root == nil || len(r.chain.operations) == 0 {
		return doc.text, nil
	}
	in := input{index: part.document, node: yaml.NewRNode(doc.root)}
	itemType := r.scope.implied
	if part.itemOf != nil {
		itemType = *part.itemOf
	}
	var edited *yaml.Node
	if part.afterDash {
		edited = r.visitItems(&in, new(reader).open(doc.root), itemType)
	} else {
		edited = r.visit(&in, view{}, doc.root, itemType)
	}
	if edited == nil {
		return doc.text, nil
	}

	result, edits, err := doc.rewrite(edited, in.draft)
	if err != nil {
		res := resource{implied: itemType}
		res.root = res.reader.open(doc.root)
		if part.afterDash {
			res.root = res.reader.element(res.root, 0)
		}
		r.fail(&in, &res, errorAtLine(doc.root.Line, err))
		return nil, nil
	}
	return result.text, edits
}

// Finish says why each operation that has reached no list in any part has not. For an operation that
// is [Required], that is an [ErrNotFound] instead of a warning.
func (s *Stream) Finish() ([]Warning, error) {
	report, failures := s.tally.report(s.chain)
	return report.Warnings, joinErrors(failures)
}
