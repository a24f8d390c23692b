package upsert

// This file splices a flow collection, which includes JSON. Unlike in block style, entries share lines
// and need commas, so adding or removing one can change its neighbour:
//
//	[            [
//	  a # c  =>    a, # c
//	]              b
//	             ]

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// flowWriter writes one flow collection entry by entry.
type flowWriter struct {
	*splicer
	flowLayout
	kept  []bool
	style *flowStyle // Nil until new text needs it.

	passed    int  // How many of the old entries passTo has dealt with.
	neighbour int  // The entry that new ones follow in their layout.
	first     bool // No entry is written yet.
	atEnd     bool // Every entry is written.
	mustBreak bool // The output may end in a comment.
}

// flowStyle works out the style when new text first needs it.
func (w *flowWriter) flowStyle() *flowStyle {
	if w.style == nil {
		style := w.splicer.flowStyle()
		w.style = &style
	}
	return w.style
}

// passTo deals with the old entries up to i. It keeps the comments and blank lines between them, and
// drops those that belong to a removed entry. Here, b is removed:
//
//	[a, b, # c      [a, # c
//	  d]        =>    d]
func (w *flowWriter) passTo(i int) {
	needsNoBlank := w.first && i > 0 || w.atEnd // Blank lines only separate entries, and one gap of them is enough.
	for ; w.passed <= i; w.passed++ {
		e := &w.entries[w.passed]
		if e.gap < e.from && (w.hasComment(e.gap, e.from) || !needsNoBlank || w.passed == 0) {
			w.keep(e.gap, e.from)
			w.mustBreak = true
			needsNoBlank = needsNoBlank || w.restIsBlank(w.lineStart(e.from))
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

// breakIfNeeded ends a line that ends in a comment, which would hide what follows.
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

// keepEntry writes an entry that the source has, and adds or drops its comma.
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

// addEntry writes a new entry, on a line of its own if its neighbour has one.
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

// close writes the closing bracket, and the filler before it.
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

// flowSurvey collects the first example of each kind of spacing within a line.
type flowSurvey struct {
	budget           int // The entries that it may still look at.
	separator, colon string
	pads             map[yaml.Kind]string
}

func (f *flowSurvey) visit(s *sourceText, n *yaml.Node) {
	if len(n.Content) == 0 || !s.hasBrackets(n) {
		return
	}
	between := func(from, to int, allowed string) (string, bool) {
		if from > to || to-from > 8 {
			return "", false
		}
		text := string(s.text[from:to])
		return text, strings.Trim(text, allowed) == ""
	}
	if _, known := f.pads[n.Kind]; !known {
		if pad, ok := between(s.contentStart(n)+1, s.offset(n.Content[0]), " "); ok {
			if f.pads == nil {
				f.pads = map[yaml.Kind]string{}
			}
			f.pads[n.Kind] = pad
		}
	}
	count := min(entryCount(n), f.budget)
	f.budget -= count
	for i := range count {
		entry := entryOf(n, i)
		if f.separator == "" && i > 0 && !isEmptyScalar(n.Content[i*len(entry)-1]) {
			if text, ok := between(s.entryEnd(entryOf(n, i-1)), s.offset(entry[0]), " ,"); ok {
				f.separator = text
			}
		}
		if f.colon == "" && len(entry) == 2 && !isMissing(entry[1]) {
			if text, ok := between(s.end(entry[0]), s.offset(entry[1]), " :"); ok {
				before, after, _ := strings.Cut(text, ":") // More than one space is there to align values.
				f.colon = spaces(min(len(before), 1)) + ":" + spaces(min(len(after), 1))
			}
		}
	}
	for _, child := range n.Content[:count*entryWidth(n)] {
		f.visit(s, child)
	}
}

// commonQuote returns the quote that all the keys, or all the other strings, have in the innermost
// collection that has any. It returns 0 if one of them is bare.
func commonQuote(around []*yaml.Node, ofKeys bool) (quote yaml.Style) {
	for _, collection := range around {
		bare, budget := false, 256
		var visit func(n *yaml.Node)
		visit = func(n *yaml.Node) {
			for i := 0; i < len(n.Content) && !bare && budget > 0; i++ {
				budget--
				child, isKey := n.Content[i], n.Kind == yaml.MappingNode && i%2 == 0
				if isKey == ofKeys && child.Kind == yaml.ScalarNode && tagOf(child) == yaml.NodeTagString {
					quote = child.Style &^ yaml.TaggedStyle
					bare = quote == 0
				}
				visit(child)
			}
		}
		visit(collection)
		if bare || quote != 0 {
			break
		}
	}
	return quote
}
