package upsert

import (
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// openString is a document that a string of the resource holds.
type openString struct {
	doc   *Document
	kind  stepKind // yamlStep or jsonStep.
	draft *draft
	root  *yaml.Node // As edited so far.

	// The rest is set once the document is edited.
	before *yaml.Node // The string that it was parsed from.
	holder *yaml.Node // The replacement of that string. It gets its text when the document is closed.
	outer  *draft     // The draft that the holder is in.
	field  string     // The nearest field above the string.
	where  Error      // The last edit, which is blamed if the document cannot be written.
}

// openStrings keeps a resource's embedded documents parsed from one operation to the next,
// so that many operations on one string parse it and write it once.
type openStrings struct {
	byNode map[*yaml.Node]*openString
	edited []*openString // Those whose holder does not have its text yet.
}

// intoDocument takes a .yaml() or a .json().
func (w *walker) intoDocument(at *place, s *step, rest []*step) (*yaml.Node, error) {
	if at.shape() == scalar && tagOf(at.node) != yaml.NodeTagString {
		return nil, refuse(ErrWrongType, "expected a string that holds a document, found another scalar; fix the path, or narrow the target")
	}
	open, err := w.strings.open(at.node, s.kind)
	if err != nil {
		return nil, err
	}
	inner := at.child(view{}, segment{kind: s.kind}, typing{})
	inner.view = w.reader.open(open.root)
	inner.draft, inner.inString = open.draft, true
	edited, err := w.descend(s, inner, rest)
	if edited == nil {
		return nil, err
	}
	if err := checkUnencrypted(w.reader, inner.view); err != nil {
		return nil, err
	}
	open.root, err = open.draft.replace(inner.view, edited)
	if err != nil {
		return nil, err
	}

	open.where = Error{Operation: w.opIndex, Path: w.op.path, At: formatPath(at.path), Line: at.line}
	if open.holder != nil {
		return open.holder, nil
	}
	delete(w.strings.byNode, at.node)
	open.before, open.outer, open.field = at.node, at.draft, nearestField(at.path)
	open.holder = at.draft.editString(at.view, textOf(at.node))
	// The text is needed now if the string is new, or is about to be copied into another node.
	if textOf(at.node) == "" || at.shared() || at.inString {
		return open.holder, open.close()
	}
	w.strings.byNode[open.holder] = open
	w.strings.edited = append(w.strings.edited, open)
	return open.holder, nil
}

func nearestField(path []segment) string {
	for _, s := range slices.Backward(path) {
		if s.kind == fieldStep {
			return s.name
		}
	}
	return ""
}

func (o *openStrings) open(n *yaml.Node, kind stepKind) (*openString, error) {
	if open := o.byNode[n]; open != nil && open.kind == kind {
		return open, nil
	}
	if o.byNode[n] != nil {
		if err := o.closeAll(); err != nil {
			return nil, err
		}
	}
	doc, err := parseEmbedded(textOf(n), kind)
	if err != nil {
		return nil, err
	}
	open := &openString{doc: doc, kind: kind, draft: newDraft(), root: doc.root}
	if o.byNode == nil {
		o.byNode = map[*yaml.Node]*openString{}
	}
	o.byNode[n] = open
	return open, nil
}

func parseEmbedded(text string, kind stepKind) (*Document, error) {
	if kind == jsonStep && strings.TrimSpace(text) == "" {
		return &Document{text: []byte(text), json: true}, nil
	}
	doc, err := parseDocument([]byte(text))
	switch {
	case kind == jsonStep && (err != nil || !doc.json):
		return nil, refuse(ErrWrongType, "the string does not hold valid JSON; fix it, or use .yaml()")
	case err != nil && errors.Is(err, errSeveral):
		return nil, refuse(ErrAmbiguous, "the string holds several YAML documents; keep each under a key of its own")
	case err != nil:
		return nil, refuse(ErrWrongType, "line %d of the string: %v", err.Line, err.Err)
	}
	if kind == yamlStep && doc.json && len(doc.root.Content) == 0 {
		doc.json = false // An empty collection is as much YAML as JSON, and the path says which is meant.
	}
	return doc, nil
}

// close gives the holder the text of the edited document.
func (s *openString) close() error {
	text, edits, err := s.doc.rewrite(s.root, s.draft)
	if err == nil {
		s.outer.setString(s.holder, s.before, string(text), edits)
	}
	return err
}

// closeAll brings the text of every edited string up to date.
func (o *openStrings) closeAll() error {
	for _, open := range o.edited {
		if err := open.close(); err != nil {
			failure := open.where
			failure.Err = err
			return &failure
		}
		delete(o.byNode, open.holder)
	}
	o.edited = nil
	return nil
}

// closeBefore closes the documents unless the operation is certain not to read their strings:
// it only goes into documents, and none of its filters on the way could look at such a string.
func (o *openStrings) closeBefore(op *operation) error {
	if len(o.edited) == 0 {
		return nil
	}
	for _, s := range op.steps {
		if s.kind == yamlStep || s.kind == jsonStep {
			return nil
		}
		if s.kind == splitStep || s.kind == flagStep || slices.ContainsFunc(s.filter, o.mayRead) {
			break
		}
	}
	return o.closeAll()
}

func (o *openStrings) mayRead(p predicate) bool {
	return slices.ContainsFunc(o.edited, func(s *openString) bool { return s.field == p.key[len(p.key)-1] })
}

// checkUnencrypted refuses a change to a document that SOPS has encrypted. Its checksum covers
// every value, also those that are not encrypted.
func checkUnencrypted(r *reader, document view) error {
	if !isEncrypted(r, document) {
		return nil
	}
	return refuse(ErrAmbiguous, "the document is encrypted with SOPS, and would no longer decrypt after a change; "+
		"decrypt it, edit it and encrypt it again, or exclude it")
}
