package upsert

import (
	"bytes"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// splicer writes an edited document by copying the lines of each entry that the edit shares
// with the original, and encoding only the others. A round trip through the encoder would
// drop blank lines, refold long scalars and, for some scalars, change data.
type splicer struct {
	lines
	out  []byte
	err  error
	wide bool   // Whether lists hereabouts are indented under their key.
	lead string // Overwrites the start of the next line: in "- a: 1", the dash outlives a.

	// After a block scalar, blank lines and indented comments could become part of it.
	afterBlock, dropBlanks bool
}

func splice(text []byte, old, edited *yaml.Node) ([]byte, error) {
	s := splicer{lines: splitLines(text), out: make([]byte, 0, len(text)+256)}
	unterminated := len(text) > 0 && !endsInBreak(s.lines[len(s.lines)-1])
	if unterminated {
		s.terminate(old)
	}
	if old != nil {
		s.wide, _ = firstListIsWide(old)
	}
	if !s.collection(old, edited, 0, len(s.lines)) {
		s.document(old, edited)
	}
	if unterminated && !s.afterBlock {
		s.out = bytes.TrimSuffix(s.out, []byte("\n"))
	}
	return s.out, s.err
}

// document encodes a whole root, between the comments and markers around the old one.
func (s *splicer) document(old, edited *yaml.Node) {
	start, end := len(s.lines), len(s.lines)
	if old != nil {
		start = old.Line - 1
		end = s.contentEnd(old, start, end, -1)
	} else if at := slices.IndexFunc(s.lines, func(line string) bool { return strings.HasPrefix(line, "...") }); at >= 0 {
		start, end = at, at
	}
	s.content(0, start)
	if start < end && strings.HasPrefix(s.lines[start], "---") && old.Column > 1 {
		s.out = append(s.out, "---\n"...)
	}
	s.encode(edited, s.lines[start:end], 0)
	s.filler(end, len(s.lines), 0)
}

// collection writes edited in the place of old, in lines[from:to], entry by entry.
// If it cannot, it writes nothing and reports false.
func (s *splicer) collection(old, edited *yaml.Node, from, to int) bool {
	if old == nil || old.Kind != edited.Kind || old.Anchor != edited.Anchor || old.Tag != edited.Tag || !isBlock(edited) {
		return false
	}
	spans, column := s.spans(old, from, to)
	if spans == nil {
		return false
	}
	s.content(from, spans[0].head)
	if prefix := s.lines[spans[0].start][:column]; len(s.lead) < column {
		s.lead += prefix[len(s.lead):]
	}

	width, done := entryWidth(old), 0 // Entries of old before done are written or gone.
	pending := span{}                 // The last of them, whose filler goes after any new entries.
	for i := 0; i < len(edited.Content); {
		// An entry has kept its position from the original; a new one has none.
		at := done
		for n := edited.Content[i]; at < len(spans) && n.Line > 0 && !samePlace(old.Content[at*width], n); {
			at++
		}
		if edited.Content[i].Line == 0 || at == len(spans) {
			first := i
			for i += width; i < len(edited.Content) && edited.Content[i].Line == 0; {
				i += width
			}
			s.encode(&yaml.Node{Kind: edited.Kind, Content: edited.Content[first:i]}, nil, column)
			continue
		}
		s.skip(pending, spans[done:at], column)
		s.entry(old.Kind, old.Content[at*width:][:width], edited.Content[i:][:width], spans[at], column)
		pending, done, i = spans[at], at+1, i+width
	}
	s.skip(pending, spans[done:], column)
	return true
}

func samePlace(a, b *yaml.Node) bool { return a.Line == b.Line && a.Column == b.Column }

// skip writes what stood after the last written entry, and between the removed ones.
func (s *splicer) skip(written span, removed []span, column int) {
	s.filler(written.tail, written.next, column)
	for _, gone := range removed {
		s.filler(gone.end, gone.next, column)
	}
}

// entry writes an element, or a key and its value, that was in the original.
func (s *splicer) entry(kind yaml.Kind, old, edited []*yaml.Node, at span, column int) {
	s.filler(at.head, at.start, column)
	if s.lead == "" {
		s.lead = spaces(column)
	}
	last := len(old) - 1
	if slices.Equal(old, edited) {
		s.content(at.start, at.tail)
		leaf := lastLeaf(old[last])
		s.afterBlock, s.dropBlanks = isBlockScalar(leaf), s.keepsBlanks(leaf)
		return
	}
	outer := s.wide
	if wide, ok := isWide(old); ok {
		s.wide = wide
	}
	sameKey := last == 0 || old[0].Kind == edited[0].Kind && old[0].Value == edited[0].Value
	if !sameKey || !s.collection(old[last], edited[last], at.start, at.tail) {
		s.encode(&yaml.Node{Kind: kind, Content: edited}, s.lines[at.start:at.end], column)
		s.filler(at.end, at.tail, column)
	}
	s.wide = outer
}

// content copies lines that start with data.
func (s *splicer) content(from, to int) {
	for _, line := range s.lines[from:to] {
		s.write(line)
	}
}

func (s *splicer) write(line string) {
	s.out = append(append(s.out, s.lead...), line[min(len(s.lead), len(line)):]...)
	s.lead, s.afterBlock, s.dropBlanks = "", false, false
}

// filler copies blank lines and comments.
func (s *splicer) filler(from, to, column int) {
	for _, line := range s.lines[from:to] {
		blank := isBlank(line)
		switch {
		case blank && s.dropBlanks:
			continue
		case blank && s.afterBlock, strings.HasPrefix(strings.TrimLeft(line, " "), "\t"): // A tab parses only after some scalars.
			line = strings.TrimLeft(line, " \t")
		case s.afterBlock:
			line = spaces(min(indentOf(line), column)) + strings.TrimLeft(line, " \t")
		}
		if !blank { // A comment ends the block scalar.
			s.afterBlock, s.dropBlanks = false, false
		}
		s.out = append(s.out, line...)
	}
}

// encode writes n in the place of some lines, indented to column.
func (s *splicer) encode(n *yaml.Node, replaced lines, column int) {
	text, err := encode(n, replaced, s.wide)
	if err != nil {
		s.err = err
	}
	indent := spaces(column)
	for line := range strings.Lines(text) {
		if line != "\n" {
			line = indent + line
		}
		s.write(line)
	}
	leaf := lastLeaf(n)
	s.afterBlock = isBlockScalar(leaf) || strings.Contains(leaf.Value, "\n")
	s.dropBlanks = strings.HasSuffix(leaf.Value, "\n\n")
}

func spaces(count int) string { return strings.Repeat(" ", count) }

// isWide reports whether the list of a key and value is indented under the key, if it is a block list.
func isWide(entry []*yaml.Node) (wide, ok bool) {
	if len(entry) < 2 || entry[1].Kind != yaml.SequenceNode || !isBlock(entry[1]) {
		return false, false
	}
	return min(entry[1].Column, entry[1].Content[0].Column-2) > entry[0].Column, true
}

func firstListIsWide(n *yaml.Node) (wide, ok bool) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			wide, ok = isWide(n.Content[i:])
		} else {
			wide, ok = firstListIsWide(child)
		}
		if ok {
			break
		}
	}
	return wide, ok
}
