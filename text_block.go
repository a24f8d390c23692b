package upsert

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// blockEntry is where an entry of a block collection stands in the source.
type blockEntry struct {
	head  int // The first line of the comments directly above it, or its own line, or start after a dash.
	start int // Its key or its dash.
	end   int // The line after its content.
	tail  int // The line after the comments that are indented under it.
	next  int // The end of the lines after that, which belong to no entry.
}

// blockEntries finds the entries of n. The first one's comments do not start before limit.
func (s *source) blockEntries(n *yaml.Node, limit int) []blockEntry {
	entries := make([]blockEntry, entryCount(n))
	start := s.contentStart(n)
	column := s.column(start)
	for i := range entries {
		e := &entries[i]
		e.head, e.start = start, start
		if s.startsLine(start) {
			e.head = s.commentsAbove(start, limit)
		}
		if i > 0 {
			entries[i-1].next = e.head
		}
		e.end = s.nextLine(s.entryEnd(entryOf(n, i)))
		e.tail = s.indentedComments(e.end, column)
		e.next = e.tail
		start, limit = skipFiller(s.text, e.tail), e.tail
	}
	return entries
}

// indentedComments returns the line after the comments from line on that are indented past column.
func (s *source) indentedComments(line, column int) (end int) {
	for end = line; line < len(s.text); line = s.nextLine(line) {
		if s.restIsComment(line) && s.leadingSpaces(line) > column {
			end = s.nextLine(line)
		} else if !s.restIsBlank(line) {
			break
		}
	}
	return end
}

// root writes the whole document.
func (s *splicer) root(old, edited *yaml.Node) {
	switch {
	case old == nil && s.json:
		s.addFlow(edited, compactJSON, "")
	case old == nil:
		end := 0
		for end < len(s.text) && !hasMarker(s.text[end:], documentEnd) {
			end = s.nextLine(end)
		}
		s.keep(0, end)
		s.addBlockEntries(edited, 0)
		s.keepFiller(end, len(s.text))
	case s.json:
		s.keep(0, s.offset(old))
		s.keep(s.flowValue(old, edited), len(s.text))
	default:
		s.keepFiller(s.blockValue(old, edited, valueSlot{column: -1}), len(s.text))
	}
}

// block writes a block collection entry by entry, from an offset before it.
// It returns the line at which it stops.
func (s *splicer) block(old, edited *yaml.Node, from int) int {
	s.parents = append(s.parents, old)
	defer s.leaveParent()
	entries := s.blockEntries(old, from)
	column := s.column(entries[0].start)
	s.keepLastScalarLast(old, edited)
	origins, kept := s.draft.align(old, edited)

	s.keep(from, entries[0].head)
	s.last = lastWritten{}
	passed := 0 // The filler after the entries before this one is written.
	passTo := func(end int) {
		for ; passed < end; passed++ {
			if !kept[passed] {
				s.keepFiller(entries[passed].end, entries[passed].tail)
			}
			s.keepFiller(entries[passed].tail, entries[passed].next)
		}
	}
	neighbour := entries[0]
	for j, i := range origins {
		if i == noElement {
			s.eol = cmp.Or(s.lineBreakAt(neighbour.start), s.eol)
			s.addBlockEntry(edited.Kind, entryOf(edited, j), column, neighbour)
			continue
		}
		passTo(i)
		s.blockEntry(entryOf(old, i), entryOf(edited, j), entries[i], column)
		neighbour = entries[i]
	}
	passTo(len(entries))
	return entries[len(entries)-1].tail
}

func (s *splicer) leaveParent() { s.parents = s.parents[:len(s.parents)-1] }

// keepLastScalarLast moves new keys of the edited mapping before a block scalar that ends the
// document without a line break. Readers disagree on that scalar's value, so it is best left alone.
func (s *splicer) keepLastScalarLast(old, edited *yaml.Node) {
	last := len(old.Content) - 1
	if old.Kind != yaml.MappingNode || s.openEndedScalar(old) == nil || isMergeKey(old.Content[last-1]) {
		return
	}
	at := slices.IndexFunc(edited.Content, func(n *yaml.Node) bool { return s.draft.originalOf(n) == old.Content[last] })
	if at > 0 {
		edited.Content = slices.Concat(edited.Content[:at-1], edited.Content[at+1:], edited.Content[at-1:at+1])
	}
}

// blockEntry writes an entry that the source has.
func (s *splicer) blockEntry(old, edited []*yaml.Node, e blockEntry, column int) {
	line := max(s.lineStart(e.start), e.head)
	s.keepFiller(e.head, line)
	switch {
	case s.midLine: // When the first key of "- a: 1" is removed, the next key takes over the dash.
	case s.startsLine(e.start):
		s.keep(line, e.start)
	default:
		s.add(spaces(column))
	}

	value := len(old) - 1
	if slices.EqualFunc(old, edited, sameText) {
		s.keep(e.start, e.end)
		leaf := lastLeaf(old[value])
		if value > 0 && isMissing(leaf) {
			leaf = lastLeaf(old[0])
		}
		s.noteKept(leaf, column)
		s.keepFiller(e.end, e.tail)
		return
	}

	s.eol = cmp.Or(s.lineBreakAt(e.start), s.eol)
	slot := valueSlot{from: e.start + len("-"), column: column, inList: value == 0}
	if slot.inList {
		s.keep(e.start, slot.from)
	} else {
		slot.from = s.key(old[0], edited[0], e.start, s.eol+spaces(column)+":")
	}
	s.keepFiller(s.blockValue(old[value], edited[value], slot), e.tail)
}

// addBlockEntry writes a new entry like its neighbour.
func (s *splicer) addBlockEntry(kind yaml.Kind, entry []*yaml.Node, column int, neighbour blockEntry) {
	w := s.newEmitter(s.done, column)
	afterDash := neighbour.start + len("-")
	if kind == yaml.SequenceNode && !s.restIsBlank(afterDash) && !s.restIsComment(afterDash) {
		w.layout.dashWidth = skipBlanks(s.text, afterDash) - neighbour.start
	}
	if !s.midLine {
		s.add(spaces(column))
	}
	w.blockEntry(entry, column)
	s.add(s.finish(w))
	s.last = w.last
}

// addBlockEntries writes a collection where the source has nothing.
func (s *splicer) addBlockEntries(n *yaml.Node, column int) {
	w := s.newEmitter(s.done, column)
	w.blockEntries(n, column)
	s.add(s.finish(w))
	s.last = w.last
}
