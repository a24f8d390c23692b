package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// valueSlot is the place of a value in block style.
type valueSlot struct {
	from   int // The offset after its colon or dash.
	column int // Of its key or dash, or -1 for the root.
	inList bool
}

// blockValue writes a value and the rest of its last line. It returns the line at which it stops.
func (s *splicer) blockValue(old, edited *yaml.Node, slot valueSlot) int {
	if isBlockCollection(old) && len(edited.Content) > 0 && sameCollection(old, edited) {
		return s.block(old, edited, slot.from)
	}
	start, end := slot.from, slot.from
	missing := isMissing(old) && s.at(s.offset(old)) != '!'
	if !missing {
		start, end = s.offset(old), s.end(old)
	}

	edits, inString := s.stringEdits(old, edited, slot.column)
	switch {
	case sameText(old, edited):
		s.keep(slot.from, end)
	case inString:
		s.keepEdited(slot.from, end, edits)
	case s.staysFlow(old, edited):
		s.keep(slot.from, start)
		s.flow(old, edited)
	default:
		return s.replaceValue(old, edited, slot, start, end)
	}
	s.keep(end, s.nextLine(end))
	s.noteKept(lastLeaf(old), slot.column)
	return s.nextLine(end)
}

// staysFlow reports whether old is a flow collection whose brackets are kept. An empty one turns
// into block style, as it does in kyaml, unless it has comments.
func (s *splicer) staysFlow(old, edited *yaml.Node) bool {
	if !s.hasBrackets(old) || !sameCollection(old, edited) {
		return false
	}
	return len(old.Content) > 0 || s.hasComment(s.offset(old), s.end(old))
}

// hasComment looks at a stretch of the source that holds no scalar.
func (s *source) hasComment(from, to int) bool { return slices.Contains(s.text[from:to], '#') }

// replaceValue writes edited in the place of old, which stands at start:end.
// It keeps the comments around old, and those between its entries.
func (s *splicer) replaceValue(old, edited *yaml.Node, slot valueSlot, start, end int) int {
	next := s.nextLine(end)
	if slot.column < 0 { // The root has no key or dash to follow.
		slot.from = start
		if isBlockCollection(old) && start == s.contentStart(old) {
			slot.from = s.lineStart(start)
		}
		s.keep(0, slot.from)
	}
	w := s.newEmitter(next, slot.column)
	w.blockValue(edited, slot.column, slot.inList)
	firstLine, body, _ := strings.Cut(s.finish(w), s.eol)
	if slot.column < 0 {
		firstLine = strings.TrimPrefix(firstLine, " ")
	}

	// The stretches that hold nothing of old but its anchor and tag.
	var entries []blockEntry
	before, after := span{slot.from, s.contentStart(old)}, span{end, next}
	switch {
	case start == end:
		before.to = slot.from
	case isBlockCollection(old):
		entries = s.blockEntries(old, slot.from)
		before.to, after = entries[0].head, span{}
	case isBlockScalar(old):
		header, offset := s.blockHeader(old)
		after = span{offset + len(header), s.nextLine(offset)}
	case body == "" && slot.column >= 0: // One line takes the place of another, with the same spacing.
		s.keep(slot.from, start)
		firstLine = strings.TrimLeft(firstLine, " ")
		before.from = start
	}

	s.add(firstLine)
	comments := append(s.comments(before.from, before.to), s.comments(after.from, after.to)...)
	switch {
	case len(comments) > 0 && !s.startsLine(comments[0]):
		s.keepSpaced(comments[0], s.nextLine(comments[0]))
		comments = comments[1:]
	case s.midLine && after.to == next && len(comments) == 0 && !slices.Contains(s.text[after.from:next], '\t'):
		s.keep(after.from, next)
	case s.midLine:
		s.add(s.eol)
	}
	s.add(body)
	s.last = w.last
	for _, comment := range comments {
		s.keepComment(comment, slot.column)
	}
	for _, e := range entries {
		s.keepFiller(e.end, e.next)
		next = e.next
	}
	return next
}

// comments finds the comments in a stretch of the source that holds no scalar.
// Each offset is that of the white space before the #.
func (s *source) comments(from, to int) (offsets []int) {
	for offset := from; offset < to; offset++ {
		switch s.text[offset] {
		case '!':
			offset = propertyEnd(s.text, offset) - 1
		case '#':
			start := offset
			for start > from && (s.text[start-1] == ' ' || s.text[start-1] == '\t') {
				start--
			}
			offsets = append(offsets, start)
			offset = s.lineEnd(offset)
		}
	}
	return offsets
}

// keepComment writes a comment on a line of its own.
func (s *splicer) keepComment(offset, column int) {
	if s.startsLine(offset) {
		s.keepFiller(offset, s.nextLine(offset))
		return
	}
	s.add(spaces(column))
	s.keep(skipBlanks(s.text, offset), s.nextLine(offset))
	s.last = lastWritten{edited: true}
}
