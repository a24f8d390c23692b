package upsert

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file reads from the source how new block text should look. The nearest example wins.

// blockLayout is how block collections are indented. An unknown width is negative.
type blockLayout struct {
	mappingIndent int // From a key to the keys under it.
	listIndent    int // From a key to the dashes under it.
	dashWidth     int // From a dash to its element.
}

var unknownLayout = blockLayout{-1, -1, -1}

func (l blockLayout) isKnown() bool { return l.mappingIndent >= 0 && l.listIndent >= 0 }

// or fills in what l does not know from other.
func (l blockLayout) or(other blockLayout) blockLayout {
	if l.mappingIndent < 0 {
		l.mappingIndent = other.mappingIndent
	}
	if l.listIndent < 0 {
		l.listIndent, l.dashWidth = other.listIndent, other.dashWidth
	}
	return l
}

func (s *splicer) blockLayout() blockLayout {
	if s.layouts == nil {
		s.layouts = map[*yaml.Node]blockLayout{}
	}
	layout := unknownLayout
	for _, parent := range slices.Backward(s.parents) {
		if layout.isKnown() {
			break
		}
		if _, seen := s.layouts[parent]; !seen {
			s.layouts[parent] = findLayout(parent)
		}
		layout = layout.or(s.layouts[parent])
	}
	usual := blockLayout{mappingIndent: 2, dashWidth: 2}
	if len(s.parents) > 0 && s.parents[0].Kind == yaml.SequenceNode {
		usual.listIndent = s.column(s.contentStart(s.parents[0])) // An item of a List shows how that is indented.
	}
	return layout.or(usual)
}

// findLayout looks at the entries of n, and then further down.
func findLayout(n *yaml.Node) blockLayout {
	layout := unknownLayout
	if !isBlockCollection(n) {
		return layout
	}
	for i := 1; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		key, value := n.Content[i-1], n.Content[i]
		if !isBlockCollection(value) || value.Line == key.Line {
			continue // With an anchor or a tag, its column is not that of its entries.
		}
		example, first := unknownLayout, value.Content[0]
		switch indent := value.Column - key.Column; {
		case value.Kind == yaml.MappingNode && indent > 0:
			example.mappingIndent = indent
		case value.Kind == yaml.SequenceNode && first.Line == value.Line:
			example.listIndent, example.dashWidth = indent, max(first.Column-value.Column, 2)
		}
		layout = layout.or(example)
	}
	for i := 0; i < len(n.Content) && !layout.isKnown(); i++ {
		layout = layout.or(findLayout(n.Content[i]))
	}
	return layout
}

// newEmitter returns an emitter for block text at a column, which the source from next on will follow.
func (s *splicer) newEmitter(next, column int) *emitter {
	// A | block could take in the filler after it, or lose its newline at the end of the text.
	literals := next < len(s.text) || s.realEnd == len(s.text)
	for line := next; line < len(s.text) && literals; line = s.nextLine(line) {
		blank := s.restIsBlank(line)
		if blank || s.restIsComment(line) {
			literals = len(s.indentation(line)) <= max(column, 0)
		}
		if !blank {
			break
		}
	}
	return &emitter{eol: s.eol, layout: s.blockLayout(), literals: literals, flow: plainFlow, last: lastWritten{edited: true}}
}

// finish returns what an emitter has written.
func (s *splicer) finish(w *emitter) string {
	s.err = cmp.Or(s.err, w.err)
	return string(w.out)
}
