package upsert

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file carries an edit inside a string over to the string's own text, so that the string keeps
// its style and all its other bytes.

// stringEdits returns the edits of the source that turn the string old into edited. It reports false
// if the old style cannot hold the new text. The column is that of the string's key or dash.
func (s *splicer) stringEdits(old, edited *yaml.Node, column int) ([]byteEdit, bool) {
	change, inString := s.draft.stringEdits[edited]
	if !inString || old.Kind != yaml.ScalarNode || old.Style&^yaml.TaggedStyle == 0 || old.Value == "" || old.Anchor != edited.Anchor {
		return nil, false
	}
	if change.before != old {
		change.edits = []byteEdit{singleEdit(old.Value, edited.Value)}
	}

	start, end := s.contentStart(old), s.end(old)
	scalarText := s.text[start:end]
	if isBlockScalar(old) { // Its last line break may be part of its value.
		scalarText = s.text[start:min(s.nextLine(end), s.realEnd)]
	}
	// Where lines are folded, a newline takes a blank line. Reading the result shows which is right.
	for _, lineBreak := range [...]string{s.eol, s.eol + s.eol} {
		cursor := s.newStringCursor(old, column)
		var edits, local []byteEdit
		for _, e := range change.edits {
			e = beforeNewline(e, old.Value)
			from, to := min(cursor.seek(e.from), end), min(cursor.seek(e.to), end)
			text := cursor.spell(e.text, lineBreak)
			edits = append(edits, byteEdit{from, to, text})
			local = append(local, byteEdit{from - start, to - start, text})
		}
		if s.readsAs(applyEdits(scalarText, local), column, edited.Value) {
			return edits, true
		}
	}
	return nil, false
}

// keepEdited copies a stretch of the source with edits inside it.
func (s *splicer) keepEdited(from, to int, edits []byteEdit) {
	for _, e := range edits {
		s.keep(from, e.from)
		s.add(e.text)
		from = e.to
	}
	s.keep(from, to)
}

func (s *splicer) readsAs(scalarText []byte, column int, want string) bool {
	if !s.json {
		scalarText = slices.Concat([]byte(spaces(column)+"- "), scalarText)
	}
	doc, err := parseDocument(scalarText)
	return err == nil && doc.root != nil && lastLeaf(doc.root).Value == want
}

// singleEdit returns one edit that turns before into after.
func singleEdit(before, after string) byteEdit {
	start, tail := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start < len(before) && start > 0 && !utf8.RuneStart(before[start]) {
		start--
	}
	for tail < min(len(before), len(after))-start && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(before[len(before)-tail]) {
		tail--
	}
	return byteEdit{start, len(before) - tail, after[start : len(after)-tail]}
}

// beforeNewline shifts an edit of whole lines to start at the newline before them. In the source,
// that is the end of a line, while the start of the next line may be outside the string.
func beforeNewline(e byteEdit, value string) byteEdit {
	if e.from == 0 || value[e.from-1] != '\n' || value[e.to-1] != '\n' || e.text != "" && !strings.HasSuffix(e.text, "\n") {
		return e
	}
	return byteEdit{e.from - 1, e.to - 1, ("\n" + e.text)[:len(e.text)]}
}

// stringCursor moves through the value of a quoted or block scalar and its source together.
type stringCursor struct {
	*source
	node     *yaml.Node
	indent   int // Of the scalar's lines.
	offset   int // In the source.
	position int // In the value.
}

func (s *source) newStringCursor(n *yaml.Node, column int) *stringCursor {
	c := &stringCursor{source: s, node: n, indent: column + 2, offset: s.contentStart(n) + 1}
	if isBlockScalar(n) {
		c.indent = s.blockIndent(n)
		c.nextBlockLine()
	}
	return c
}

func (c *stringCursor) nextBlockLine() {
	c.offset = c.nextLine(c.offset)
	c.offset += min(c.leadingSpaces(c.offset), c.indent)
}

// seek moves on to a position in the value, and returns its offset in the source.
func (c *stringCursor) seek(position int) int {
	for c.position < position && c.offset < len(c.text) {
		if isBlockScalar(c.node) {
			c.stepInBlock()
		} else {
			c.stepInQuotes()
		}
	}
	return min(c.offset, len(c.text))
}

func (c *stringCursor) stepInBlock() {
	if breakLength(c.text[c.offset:]) == 0 {
		c.offset++
		c.position++
		return
	}
	// A line break is a newline or a space in the value, or nothing before a blank line that is folded.
	if r, size := utf8.DecodeRuneInString(c.node.Value[c.position:]); strings.ContainsRune(whiteSpace, r) {
		c.position += size
	}
	c.nextBlockLine()
}

// escapeLengths is the length of the escapes that are longer than two characters, by their letter.
var escapeLengths = map[byte]int{'x': 4, 'u': 6, 'U': 10}

func (c *stringCursor) stepInQuotes() {
	r, size := utf8.DecodeRuneInString(c.node.Value[c.position:])
	first, double := c.text[c.offset], c.node.Style&yaml.DoubleQuotedStyle != 0
	switch {
	case double && first == '\\' && breakLength(c.text[c.offset+1:]) > 0:
		c.offset = skipBlanks(c.text, c.nextLine(c.offset))
	case double && first == '\\':
		length := max(escapeLengths[c.at(c.offset+1)], 2)
		if length == 6 && r > 0xffff { // JSON writes it as a surrogate pair.
			length *= 2
		}
		c.offset += length
		c.position += size
	case !double && first == '\'':
		c.offset += 2
		c.position++
	case c.restIsBlank(c.offset):
		next := len(c.text) - len(bytes.TrimLeft(c.text[c.offset:], whiteSpace))
		c.position += max(c.lineOf(next)-c.lineOf(c.offset)-1, 1)
		c.offset = next
	default:
		c.offset += size
		c.position += size
	}
}

// spell writes text as it must stand inside the scalar.
func (c *stringCursor) spell(text, lineBreak string) string {
	if c.node.Style&yaml.DoubleQuotedStyle != 0 {
		return string(appendEscaped(nil, text))
	}
	if !isBlockScalar(c.node) {
		text = strings.ReplaceAll(text, "'", "''")
	}
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if lines[i] != "" || i == len(lines)-1 {
			lines[i] = spaces(c.indent) + lines[i]
		}
	}
	return strings.Join(lines, lineBreak)
}
