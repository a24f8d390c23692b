package upsert

import (
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Stream applies an [Upsert] to an input that comes in parts, so that it need not all be in
// memory. Each part is all or nothing by itself; [Required] and unmatched operations span
// the whole stream. Several goroutines may work on different parts at once.
type Stream struct {
	chain   *Upsert
	matched []atomic.Bool
}

// Stream starts a stream. Hold back its results until [Stream.Finish] has succeeded.
func (u *Upsert) Stream() *Stream {
	u = u.orZero()
	return &Stream{u, make([]atomic.Bool, len(u.operations))}
}

func (s *Stream) newRun() run {
	return run{chain: s.chain.orZero(), matched: s.matched, editor: editor{reporting: true}}
}

// Apply edits one part in place. Nodes that share anchors belong in the same part.
func (s *Stream) Apply(nodes []*yaml.RNode) ([]Change, error) {
	r := s.newRun()
	if err := r.plan(nodes); err != nil {
		return nil, err
	}
	r.commit()
	return r.changes, nil
}

// Rewrite returns the text of doc with the operations applied, and leaves doc as it is.
// In block-style YAML, the lines that no change touches are kept byte for byte. JSON stays JSON,
// without the escapes that YAML parsers refuse.
func (s *Stream) Rewrite(doc *Document) ([]byte, []Change, error) {
	if doc == nil {
		return nil, nil, nil
	}
	r := s.newRun()
	if err := r.plan([]*yaml.RNode{doc.Node()}); err != nil {
		return nil, nil, err
	}
	root := doc.root
	if r.settle(); r.roots != nil {
		root = r.roots[0]
	}
	text, err := doc.render(root)
	if err != nil {
		return nil, nil, newError(err)
	}
	if doc.json {
		text = asYAML(text)
	}
	return text, r.changes, nil
}

// Finish returns the indexes of the operations that reached no list in any part,
// or an [ErrNotFound] if one of them is [Required].
func (s *Stream) Finish() (unmatched []int, err error) {
	return s.chain.unmatched(s.matched)
}
