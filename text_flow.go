package upsert

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// flowValue writes a node inside a flow collection, and returns the offset after the old one.
func (s *splicer) flowValue(old, edited *yaml.Node) (end int) {
	start, end := s.offset(old), s.end(old)
	edits, inString := s.stringEdits(old, edited, s.leadingSpaces(start))
	switch {
	case sameText(old, edited):
		s.keep(start, end)
	case inString:
		s.keepEdited(start, end, edits)
	case s.staysFlow(old, edited):
		s.flow(old, edited)
	default:
		s.addFlow(edited, s.flowStyle(), s.indentation(start))
	}
	return end
}

// flowWriter writes one flow collection entry by entry.
type flowWriter struct {
	*splicer
	flowLayout
	kept  []bool
	style *flowStyle // Nil until new text needs it.

	passed    int  // The gaps before the entries up to this one are written.
	neighbour int  // The entry that new ones follow in their layout.
	first     bool // No entry is written yet.
	mustBreak bool // The output may end in a comment.
}

func (s *splicer) flow(old, edited *yaml.Node) {
	s.parents = append(s.parents, old)
	defer s.leaveParent()
	origins, kept := s.draft.align(old, edited)
	w := flowWriter{splicer: s, flowLayout: s.flowLayout(old), kept: kept, first: true}
	w.mustBreak = w.commented
	trailingComma := false
	if count := len(w.entries); count > 0 {
		trailingComma = w.entries[count-1].afterComma > w.entries[count-1].end
	}

	s.keep(s.offset(old), w.opening)
	for j, i := range origins {
		needsComma := j < len(origins)-1 || trailingComma
		if i == noElement {
			w.addEntry(entryOf(edited, j), needsComma)
		} else {
			w.passTo(i)
			w.keepLead(i)
			w.keepEntry(entryOf(old, i), entryOf(edited, j), &w.entries[i], needsComma)
			w.neighbour = i
		}
		w.first = false
	}
	w.passTo(len(w.entries) - 1)
	w.close()
}

func (w *flowWriter) flowStyle() *flowStyle {
	if w.style == nil {
		style := w.splicer.flowStyle()
		w.style = &style
	}
	return w.style
}

// passTo writes the comments and blank lines before entry i, except those that go with an entry.
func (w *flowWriter) passTo(i int) {
	for ; w.passed <= i; w.passed++ {
		e := &w.entries[w.passed]
		if e.gap < e.from {
			w.keep(e.gap, e.from)
			w.mustBreak = true
		}
		if w.kept[w.passed] {
			continue
		}
		// A comment goes with a removed entry only if it is on that entry's line, and no other is.
		sharesLine := w.passed > 0 && !e.ownLine && w.sameLine(w.entries[w.passed-1].end, e.start)
		for _, comment := range w.comments(e.end, e.to) {
			if sharesLine || !w.sameLine(comment, e.end) {
				w.breakIfNeeded(e)
				w.keepSpaced(comment, w.lineEnd(comment))
				w.mustBreak = true
			}
		}
	}
}

func (w *flowWriter) breakIfNeeded(like *flowEntry) {
	if w.mustBreak {
		w.add(w.lineLead(like))
		w.mustBreak = false
	}
}

// lineLead starts a new line, at the column of an entry.
func (w *flowWriter) lineLead(like *flowEntry) string {
	w.eol = cmp.Or(w.lineBreakAt(like.start), w.eol)
	if like.ownLine {
		return w.eol + w.indentation(like.start)
	}
	return w.eol + spaces(w.column(like.start))
}

// lead returns the white space for an entry that cannot keep its own.
func (w *flowWriter) lead() string {
	if len(w.entries) == 0 { // It has only comments, so it has several lines.
		return w.eol + w.indentation(w.opening) + w.flowStyle().indent
	}
	like := &w.entries[w.neighbour]
	if !w.first && w.neighbour == 0 && len(w.entries) > 1 && !like.ownLine {
		like = &w.entries[1]
	}
	switch {
	case like.ownLine || w.mustBreak:
		return w.lineLead(like)
	case w.first:
		return string(w.text[like.from:like.start])
	}
	return w.flowStyle().afterComma
}

// keepLead writes the white space before entry i.
func (w *flowWriter) keepLead(i int) {
	own := &w.entries[i]
	lineOpener := own // If the entries before it on its line are gone, it takes the place of the first.
	for before := i - 1; before >= 0 && !w.kept[before] && !lineOpener.ownLine; before-- {
		lineOpener = &w.entries[before]
	}
	switch {
	case own.ownLine && (!w.first || i == 0 || w.mustBreak || w.hasComment(own.from, own.start)):
		w.keep(own.from, own.start)
	case w.first != (i == 0) || w.mustBreak:
		w.add(w.lead())
	case lineOpener.ownLine:
		w.add(w.lineLead(lineOpener))
	default:
		w.keep(own.from, own.start)
	}
}

func (w *flowWriter) keepEntry(old, edited []*yaml.Node, e *flowEntry, needsComma bool) {
	switch {
	case slices.EqualFunc(old, edited, sameText):
		w.keep(e.start, e.end)
	case len(old) == 1:
		w.flowValue(old[0], edited[0])
	case isMissing(old[1]):
		w.key(old[0], edited[0], e.start, ":")
		w.add(" ")
		w.addFlow(edited[1], *w.flowStyle(), w.indentation(e.start))
	default:
		w.keep(w.key(old[0], edited[0], e.start, ":"), w.offset(old[1]))
		w.flowValue(old[1], edited[1])
	}

	hasComma := e.afterComma > e.end
	switch {
	case hasComma && !needsComma:
		if w.hasComment(e.end, e.afterComma) || w.endsOpen(old) && len(w.added) == 0 {
			w.keepSpaced(e.end, e.afterComma-1)
		}
	case needsComma && !hasComma && w.endsOpen(old) && len(w.added) == 0:
		w.add(" ,")
	case needsComma && !hasComma:
		w.add(w.flowStyle().comma)
	default:
		w.keepSpaced(e.end, e.afterComma)
	}
	w.keepSpaced(e.afterComma, e.to)
	w.mustBreak = e.commented
}

func (w *flowWriter) addEntry(entry []*yaml.Node, needsComma bool) {
	lead := w.lead()
	indent := strings.TrimLeft(lead, "\r\n")
	if indent == lead { // It follows on the same line, as in "}, {".
		indent = w.indentation(w.entries[w.neighbour].end)
	}
	e := emitter{eol: w.eol, flow: *w.flowStyle()}
	e.flowEntry(entry, indent)
	w.add(lead + w.finish(&e))
	if needsComma {
		w.add(w.style.comma)
	}
	w.mustBreak = false
}

func (w *flowWriter) close() {
	bracket := w.end - 1
	switch {
	case w.first && !w.mustBreak && !w.hasComment(w.tail, bracket): // Nothing is left between the brackets.
	case w.mustBreak && w.sameLine(w.tail, bracket):
		w.breakIfNeeded(&w.entries[len(w.entries)-1])
	default:
		w.keep(w.tail, bracket)
	}
	w.keep(bracket, w.end)
}

// addFlow writes a new node in flow style. Its lines, if it has several, start with indent.
func (s *splicer) addFlow(n *yaml.Node, style flowStyle, indent string) {
	w := emitter{eol: s.eol, flow: style}
	w.flowNode(n, indent)
	s.add(s.finish(&w))
}
