package upsert

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// writer builds edited trees without writing to the input: an edit copies the nodes from
// the root down to the change and shares the rest. So Plan and a failed Apply have nothing
// to undo, and an alias, which still points at the old node, keeps its old data.
//
// Throughout the package, a function that edits a node returns its replacement,
// or nil if nothing changes.
type writer struct {
	reader
	// unsettled is non-nil once an edit may have parted an alias from its anchor, which
	// relink then mends. It holds the edited nodes that carry an anchor.
	unsettled map[*yaml.Node]bool
	// recent is the latest drafts. They are no part of the input, so the next operation
	// on the same path writes to them instead of copying them again.
	recent [16]*yaml.Node
	drafts int
}

func newList(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq, Content: items}
}

func newMapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap, Content: content}
}

// withContent returns a draft of the entered collection n that holds content.
func (w *writer) withContent(n *yaml.Node, content []*yaml.Node) *yaml.Node {
	if !w.isDraft(n) {
		out := *n
		n, w.recent[w.drafts%len(w.recent)] = &out, &out
		w.drafts++
	}
	if len(w.aliases) > 0 {
		n.Anchor = "" // The original stays where it is, with the anchor.
	}
	if len(n.Content) == 0 && n.LineComment == "" {
		n.Style &^= yaml.FlowStyle // [] and {} are flow only because nothing else can be empty.
	}
	n.Content = content
	return n
}

func (w *writer) isDraft(n *yaml.Node) bool { return slices.Contains(w.recent[:], n) }

// draft returns out, or if that is nil a copy of the entered node n that may be written to.
// A null n becomes an empty mapping.
func (w *writer) draft(out, n *yaml.Node) *yaml.Node {
	switch {
	case out != nil:
		return out
	case shapeOf(n) == null:
		return newMapping()
	case len(n.Content) > 0 && w.isDraft(n):
		return n
	}
	return w.withContent(n, slices.Clone(n.Content))
}

// set puts the edited or new value of f in the draft mapping m.
func (w *writer) set(m *yaml.Node, f field, value *yaml.Node) {
	if f.twice {
		w.fail(duplicateKey(f.name))
	}
	if f.at > 0 {
		place(m, f.at, w.replacing(f.value, value))
		return
	}
	if f.value != nil && f.value.Kind == yaml.AliasNode {
		value = w.replacing(aliasOf(f.value), value) // The comments stay with the merged mapping.
	}
	// Last, and so after any <<: Kubernetes lets a << override the keys before it.
	m.Content = append(m.Content, newString(f.name, 0), value)
}

// unset takes the named fields out of the draft mapping m.
func (w *writer) unset(m *yaml.Node, names []string) {
	// A field that << supplies can only go if the merge is spelt out.
	spellOut := slices.ContainsFunc(names, func(name string) bool { return w.inherited(m, name) != nil })
	var content, merged []*yaml.Node
	for i := 1; i < len(m.Content); i += 2 {
		if key := m.Content[i-1]; isMerge(deref(key)) && spellOut || slices.Contains(names, textOf(key)) {
			w.discard(key, m.Content[i])
		} else {
			content = append(content, key, m.Content[i])
		}
	}
	if spellOut {
		for _, f := range w.fields(m) {
			if f.at == 0 && !slices.Contains(names, f.name) {
				merged = append(merged, newString(f.name, 0), w.replacing(aliasOf(f.value), cmp.Or(deref(f.value), newNull())))
			}
		}
	}
	m.Content = slices.Concat(content, merged)
}

func newNull() *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull, Value: "null"}
}

// replacing readies n, which is not part of the input, to stand in the place of old.
func (w *writer) replacing(old, n *yaml.Node) *yaml.Node {
	if old == nil || old == n {
		return n
	}
	if old.Kind == yaml.AliasNode {
		var size int
		n = detach(n, &size)
		w.expand(size)
		w.unsettle(nil)
	} else if old.Anchor != "" {
		w.unsettle(n)
	}
	return takePlace(old, n)
}

// discard notes that nodes leave the document, and with them any anchors that they hold.
func (w *writer) discard(nodes ...*yaml.Node) {
	for _, n := range nodes {
		if n == nil || n.Kind == yaml.AliasNode {
			continue
		}
		if n.Anchor != "" {
			w.unsettle(nil)
		} else if w.enter(n); w.err == nil {
			w.discard(n.Content...)
			w.leave()
		}
	}
}

func (w *writer) unsettle(edited *yaml.Node) {
	if w.unsettled == nil {
		w.unsettled = map[*yaml.Node]bool{}
	}
	w.unsettled[edited] = true
}

// takePlace gives n the position and comments of old.
func takePlace(old, n *yaml.Node) *yaml.Node {
	n.Line, n.Column = old.Line, old.Column
	n.HeadComment, n.LineComment = old.HeadComment, old.LineComment
	n.FootComment = cmp.Or(n.FootComment, old.FootComment)
	return n
}

// place puts n, which is not part of the input, at Content[i] of a draft. It moves comments
// to where the encoder can write them: on a block collection, or on the key of anything else,
// a line comment lands on another entry or breaks the output.
func place(parent *yaml.Node, i int, n *yaml.Node) {
	parent.Content[i] = n
	block := isBlock(n)
	if parent.Kind != yaml.MappingNode || i%2 == 0 || parent.Content[i-1] == nil {
		if block {
			n.HeadComment, n.LineComment = joinComments(n.HeadComment, n.LineComment), ""
		}
		return
	}
	suitsKey := block && n.Anchor == "" && n.Style&yaml.TaggedStyle == 0
	if n.FootComment == "" && (!block || n.LineComment == "") && (suitsKey || parent.Content[i-1].LineComment == "") {
		return
	}
	key := *parent.Content[i-1]
	parent.Content[i-1] = &key
	key.FootComment, n.FootComment = joinComments(n.FootComment, key.FootComment), ""
	line := cmp.Or(n.LineComment, key.LineComment)
	if n.LineComment != "" {
		key.HeadComment = joinComments(key.HeadComment, key.LineComment)
	}
	switch key.LineComment, n.LineComment = "", ""; {
	case !block:
		n.LineComment = line
		if shapeOf(n) >= list {
			n.Style |= yaml.FlowStyle
		}
	case suitsKey:
		key.LineComment = line
	default:
		key.HeadComment = joinComments(key.HeadComment, line)
	}
}

func isBlock(n *yaml.Node) bool {
	return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
}

func joinComments(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}

// detach copies n for use in a second place, without comments, and adds the number of nodes
// to size. An anchor cannot be defined twice, so anchored nodes inside it become aliases.
func detach(n *yaml.Node, size *int) *yaml.Node {
	*size++
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias}
	if len(n.Content) > 0 {
		out.Content = make([]*yaml.Node, len(n.Content))
	}
	for i, child := range n.Content {
		switch {
		case child == nil:
			out.Content[i] = newNull()
		case child.Anchor != "" && child.Kind != yaml.ScalarNode:
			out.Content[i] = aliasOf(child)
		default:
			out.Content[i] = detach(child, size)
		}
	}
	return out
}

// clone gives a write its own copy of one of an operation's values.
func clone(value *yaml.Node) *yaml.Node {
	var size int
	return detach(value, &size)
}
