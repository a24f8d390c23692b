package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// flowEntry is where an entry of a flow collection stands in the source. JSON is flow style too.
type flowEntry struct {
	gap        int // The end of the entry before. Up to from, the text belongs to no entry.
	from       int // The white space before it, with the comments directly above it.
	start, end int
	afterComma int // Equal to end if it has no comma.
	to         int // After its comma and, if only a comment follows on that line, after that.

	ownLine   bool // It starts a line.
	commented bool // A comment stands before to.
}

// flowLayout is where the parts of a flow collection stand.
type flowLayout struct {
	opening   int // The end of the opening bracket, and of a comment after it.
	commented bool
	entries   []flowEntry
	tail      int // The end of the last entry.
	end       int // The offset after the closing bracket.
}

func (s *source) flowLayout(n *yaml.Node) flowLayout {
	l := flowLayout{entries: make([]flowEntry, entryCount(n)), end: s.end(n)}
	l.opening, l.commented = s.throughComment(s.contentStart(n) + 1)
	l.tail = l.opening
	for i := range l.entries {
		e := &l.entries[i]
		e.gap, e.from = l.tail, l.tail
		e.start = skipFiller(s.text, e.gap)
		e.ownLine = !s.sameLine(e.gap, e.start)
		if e.ownLine {
			e.from = s.lineEnd(s.commentsAbove(e.start, e.gap+1) - 1)
		}
		e.end = s.entryEnd(entryOf(n, i))
		e.afterComma = e.end
		if next := skipFiller(s.text, e.end); s.at(next) == ',' {
			e.afterComma = next + 1
		}
		e.to, e.commented = s.throughComment(e.afterComma)
		l.tail = e.to
	}
	return l
}

// throughComment returns the end of the line if it has only filler from offset on, or else offset.
func (s *source) throughComment(offset int) (end int, commented bool) {
	commented = s.restIsComment(offset)
	if commented || s.restIsBlank(offset) {
		return s.lineEnd(offset), commented
	}
	return offset, false
}

// endsOpen reports whether an entry ends in a colon or a tag, which needs white space after it.
func (s *source) endsOpen(entry []*yaml.Node) bool {
	last := entry[len(entry)-1]
	switch {
	case last.Kind == yaml.MappingNode && !s.hasBrackets(last):
		return s.endsOpen(last.Content)
	case len(entry) == 2 && isMissing(last):
		_, hasColon := s.colonEnd(entry[0])
		return hasColon || isEmptyScalar(entry[0])
	}
	return isEmptyScalar(last)
}
