package upsert

// This file turns an edited tree into byte edits. It walks the old tree and the new one together,
// keeps the bytes of each entry that is the same in both, and writes only the rest:
//
//	args:               args:
//	- serve # first  => - serve # first
//	                    - --trace
//
// Block style is here, and flow style in text_flow.go.

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// splicer turns an edited tree into byte edits of the document's text. It goes through the new text
// in order, and either keeps a stretch of the source or adds text; what it does not keep is deleted.
type splicer struct {
	*sourceText
	draft *draft
	json  bool
	eol   string // The line break of the place being edited.
	err   error

	edits []byteEdit
	done  int    // The source before this offset is kept or deleted.
	added []byte // Text added since.

	midLine bool        // The last line of the output is not ended yet.
	last    lastWritten // What the next filler will follow.

	// realEnd is the length of the document. The source is longer if a final line break was added.
	realEnd int
	parents []*yaml.Node // The collections of the source that lead to the place being edited.
	layouts map[*yaml.Node]blockLayout
}

// spliceDocument returns the edits that turn the text of d into that of the edited root.
func spliceDocument(d *Document, edited *yaml.Node, changes *draft) ([]byteEdit, error) {
	s := splicer{sourceText: d.source, draft: changes, json: d.json, realEnd: len(d.text)}
	if s.sourceText == nil {
		s.sourceText = newSource(d.text)
	}
	s.eol = cmp.Or(s.lineBreakAt(len(d.text)), d.lineBreak, "\n")
	// Block text is simplest to edit in whole lines, so it gets a last line break for now.
	if len(d.text) > s.lineStarts[0] && !endsInBreak(d.text) && !d.json {
		s.text = slices.Concat(d.text, []byte(s.eol))
		s.lineStarts = append(slices.Clip(s.lineStarts), len(s.text))
	}
	s.root(d.root, edited)
	s.flush(len(s.text))
	if len(s.text) > s.realEnd {
		s.dropAddedLineBreak()
		s.checkLastScalar(d.root, edited)
	}
	return s.edits, s.err
}

// keep copies a stretch of the source.
func (s *splicer) keep(from, to int) {
	if from >= to {
		return
	}
	if from < s.done { // It has moved down.
		s.added = append(s.added, s.text[from:to]...)
	} else {
		s.flush(from)
		s.done = to
	}
	s.midLine = !endsInBreak(s.text[from:to]) && to != s.lineStarts[0]
}

// keepSpaced is keep for a stretch that may start with a comment. A # needs no space after
// a comma or a quote, but does after a bare word:
//
//	[a,# c      [a # c
//	 b]     =>   ]
func (s *splicer) keepSpaced(from, to int) {
	if from < to && s.text[from] == '#' && (from != s.done || len(s.added) > 0) {
		s.add(" ")
	}
	s.keep(from, to)
}

// add writes new text.
func (s *splicer) add(text string) {
	if text != "" {
		s.added = append(s.added, text...)
		s.midLine = !endsInBreak(s.added)
		s.last.edited = true
	}
}

// flush ends the current edit, if there is one, at the offset where the source is kept again.
func (s *splicer) flush(offset int) {
	if offset > s.done || len(s.added) > 0 {
		s.edits = append(s.edits, byteEdit{s.done, offset, string(s.added)})
		s.added = s.added[:0]
	}
}

// keepFiller copies whole lines of filler. It changes them only where they would otherwise not parse,
// or become part of a block scalar. Here, b is removed:
//
//   - |            - |
//     a              a
//   - b        =>  # c
//     # c
func (s *splicer) keepFiller(from, to int) {
	for line := from; line < to; line = s.nextLine(line) {
		start := line
		text := skipBlanks(s.text, line)
		blank := s.restIsBlank(line)
		indent := s.leadingSpaces(line)
		edited := s.last.edited || line != s.done
		switch {
		case blank && (s.midLine || s.last.keepsBlanks):
			continue
		case s.midLine:
			start = text
		case edited && bytes.Contains(s.text[line:text], []byte("\t")): // A tab parses only after some scalars.
			start = text
		case s.last.blockScalar && blank && indent > s.last.indent:
			start = text
		case s.last.blockScalar && !blank && indent >= s.last.indent:
			start = text - max(s.last.indent-2, 0)
		}
		s.keep(start, s.nextLine(line))
		s.last.edited = edited
		if !blank {
			s.last = lastWritten{edited: edited}
		}
	}
}

// noteKept is told of the last leaf of the source that the output now ends with.
// The column is that of a collection above it.
func (s *splicer) noteKept(leaf *yaml.Node, column int) {
	s.last = lastWritten{}
	if isBlockScalar(leaf) {
		header, _ := s.blockHeader(leaf)
		s.last = lastWritten{
			blockScalar: true,
			indent:      cmp.Or(s.blockIndent(leaf), column+1),
			keepsBlanks: strings.Contains(header, "+"),
			needsBreak:  strings.HasSuffix(leaf.Value, "\n"),
		}
	}
}

// openEndedScalar returns the block scalar that runs to the end of a document without a final line
// break, if text after it would add a newline to its value. Otherwise it returns nil.
func (s *splicer) openEndedScalar(n *yaml.Node) *yaml.Node {
	leaf := lastLeaf(n)
	if len(s.text) == s.realEnd || !isBlockScalar(leaf) || leaf.Value == "" || s.end(leaf) != s.realEnd {
		return nil
	}
	if header, _ := s.blockHeader(leaf); strings.Contains(header, "-") {
		return nil
	}
	return leaf
}

var errOpenEnded = refuse(ErrAmbiguous, "the text ends in a | or > block without a line break, and the edit would put something after it; "+
	"kubectl and kustomize disagree on whether that block has a final newline, so end the file with a line break")

// checkLastScalar refuses an edit that keeps the openEndedScalar, but not at the end.
func (s *splicer) checkLastScalar(old, edited *yaml.Node) {
	if old == nil {
		return
	}
	leaf := s.openEndedScalar(old)
	var holdsLeaf func(n *yaml.Node) bool
	holdsLeaf = func(n *yaml.Node) bool {
		return n == leaf || s.draft.stringEdits[n].before == leaf || slices.ContainsFunc(n.Content, holdsLeaf)
	}
	if leaf != nil && holdsLeaf(edited) && !holdsLeaf(lastLeaf(edited)) {
		s.err = errOpenEnded
	}
}

// dropAddedLineBreak is for a document that has no final line break. It was spliced with one added,
// so this removes that again, and the output ends without one too:
//
//	l:          l:
//	- a<end> => - a
//	            - x<end>
func (s *splicer) dropAddedLineBreak() {
	if len(s.edits) == 0 || s.edits[len(s.edits)-1].to <= s.realEnd {
		return
	}
	last := &s.edits[len(s.edits)-1]
	if last.from > s.realEnd {
		last.text = string(s.text[s.realEnd:]) + last.text
	}
	last.from, last.to = min(last.from, s.realEnd), s.realEnd
	switch {
	case s.last.needsBreak:
	case last.text != "":
		last.text = trimBreakString(last.text)
	default:
		last.from = len(trimBreak(s.text[:last.from]))
	}
}

// sameText reports whether edited is written just as old is. It may be a copy with other comments,
// or an alias of the same name that points at a copy.
func sameText(old, edited *yaml.Node) bool {
	return old == edited || old.Kind == edited.Kind && old.Value == edited.Value && old.Tag == edited.Tag &&
		old.Style == edited.Style && old.Anchor == edited.Anchor && slices.Equal(old.Content, edited.Content)
}

// sameCollection reports whether edited can be written by changing the entries of old.
func sameCollection(old, edited *yaml.Node) bool {
	return old.Kind == edited.Kind && old.Anchor == edited.Anchor && old.Tag == edited.Tag &&
		(old.Kind == yaml.MappingNode || old.Kind == yaml.SequenceNode)
}

// key writes an entry of a mapping from its start up to its colon, and returns the offset after
// that. If the source has no colon, it adds the given one.
func (s *splicer) key(old, edited *yaml.Node, start int, colon string) int {
	end, hasColon := s.colonEnd(old)
	if !sameText(old, edited) {
		s.keep(start, s.offset(old))
		s.addFlow(edited, plainFlow, "")
		start = s.end(old)
	}
	s.keep(start, end)
	if !hasColon {
		s.add(colon)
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
	between := blockGaps{splicer: s, entries: entries, kept: kept, needsNoBlank: true}
	reorders := isReordered(origins)
	neighbour, last := entries[0], noElement
	for j, i := range origins {
		switch {
		case reorders: // The gaps stay where they are, and the entries move between them.
			between.passTo(min(j, len(entries)-1), false)
		case i != noElement:
			between.passTo(i, false)
		case last+1 < len(entries) && !kept[last+1]: // It takes the place of a removed entry.
			between.passTo(last+1, false)
		}
		between.needsNoBlank = false
		if i == noElement {
			s.eol = cmp.Or(s.lineBreakAt(neighbour.start), s.eol)
			s.addBlockEntry(edited.Kind, entryOf(edited, j), column, neighbour)
			continue
		}
		s.blockEntry(entryOf(old, i), entryOf(edited, j), entries[i], column)
		neighbour, last = entries[i], i
	}
	between.passTo(len(entries), true)
	return entries[len(entries)-1].tail
}

func (s *splicer) leaveParent() { s.parents = s.parents[:len(s.parents)-1] }

// isReordered reports whether the old entries among some origins have changed their order.
func isReordered(origins []int) bool {
	last := noElement
	for _, i := range origins {
		if i != noElement && i < last {
			return true
		}
		last = max(last, i)
	}
	return false
}

// blockGaps writes the filler between the entries of a block collection. Its comments all stay.
// Its blank lines only separate entries, so a removed entry takes one separator along:
//
//   - a      - a
//
//   - b  =>  - c
//
//   - c
type blockGaps struct {
	*splicer
	entries []blockEntry
	kept    []bool

	passed       int  // The gaps after the entries before this one are written.
	needsNoBlank bool // The output is at the start of the collection, or after a blank line.
}

// passTo writes the gaps up to the entry end. At the end of the collection, no entry follows them.
func (g *blockGaps) passTo(end int, atEnd bool) {
	var stretches []span
	for ; g.passed < end; g.passed++ {
		e := &g.entries[g.passed]
		gap := span{e.tail, e.next}
		if !g.kept[g.passed] {
			gap.from = e.end // The comments that are indented under it stay too.
		}
		for g.needsNoBlank && gap.from < gap.to && g.restIsBlank(gap.from) {
			gap.from = g.nextLine(gap.from)
		}
		if gap.from < gap.to {
			stretches = append(stretches, gap)
			g.needsNoBlank = g.restIsBlank(g.lineStart(gap.to - 1))
		}
	}
	for last := len(stretches) - 1; atEnd && last >= 0; last-- {
		gap := &stretches[last]
		for gap.from < gap.to && g.restIsBlank(g.lineStart(gap.to-1)) {
			gap.to = g.lineStart(gap.to - 1)
		}
		atEnd = gap.from >= gap.to
	}
	for _, gap := range stretches {
		g.keepFiller(gap.from, gap.to)
	}
}

// keepLastScalarLast moves new keys of the edited mapping before a block scalar that ends the
// document without a line break. Readers disagree on that scalar's value, so it is best left alone:
//
//	a: |           l: [x]
//	  b<end>   =>  a: |
//	                 b<end>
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
	case s.midLine:
		// When the first key is removed, the next one takes over the dash:
		//
		//	- a: 1      - b: 2
		//	  b: 2  =>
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

// addBlockEntry writes a new entry like its neighbour, down to the space after the dash:
//
//   - a  =>  -   a
//   - x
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
// into block style, as it does in kyaml, unless it has comments:
//
//	l: [a]  =>  l: [a, x]        l: []  =>  l:
//	                                        - x
func (s *splicer) staysFlow(old, edited *yaml.Node) bool {
	if !s.hasBrackets(old) || !sameCollection(old, edited) {
		return false
	}
	return len(old.Content) > 0 || s.hasComment(s.offset(old), s.end(old))
}

// replaceValue writes edited in the place of old, which stands at start:end.
// It keeps the comments around old, and those between its entries:
//
//	l: ~ # c  =>  l: # c
//	              - x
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

// blockLayout returns how new block text is indented here. The nearest example wins.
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

// flow writes a flow collection, from its opening bracket to its closing one.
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
	reorders := isReordered(origins)
	for j, i := range origins {
		needsComma := j < len(origins)-1 || trailingComma
		if reorders { // As in a block, the gaps stay where they are.
			w.passTo(min(j, len(w.entries)-1))
		} else if i != noElement {
			w.passTo(i)
		}
		if i == noElement {
			w.addEntry(entryOf(edited, j), needsComma)
		} else {
			w.keepLead(i)
			w.keepEntry(entryOf(old, i), entryOf(edited, j), &w.entries[i], needsComma)
			w.neighbour = i
		}
		w.first = false
	}
	w.atEnd = true
	w.passTo(len(w.entries) - 1)
	w.close()
}

// addFlow writes a new node in flow style. Its lines, if it has several, start with indent.
func (s *splicer) addFlow(n *yaml.Node, style flowStyle, indent string) {
	w := emitter{eol: s.eol, flow: style}
	w.flowNode(n, indent)
	s.add(s.finish(&w))
}

// flowStyle returns the style of the innermost flow collection.
func (s *splicer) flowStyle() flowStyle {
	var survey flowSurvey
	var around []*yaml.Node
	for _, parent := range slices.Backward(s.parents) {
		if !isBlockCollection(parent) {
			around = append(around, parent)
			survey.budget = 16
			survey.visit(s.sourceText, parent)
		}
	}

	style := plainFlow
	if s.json {
		style = compactJSON
	} else {
		style.keyQuote, style.valueQuote = commonQuote(around, true), commonQuote(around, false)
	}
	s.findExpansion(&style, around)
	switch {
	case survey.colon != "":
		style.colon = survey.colon
		style.afterComma = survey.colon[len(strings.TrimRight(survey.colon, " ")):]
	case survey.separator != "" && s.json:
		style.colon += survey.separator[strings.Index(survey.separator, ",")+1:]
	case style.expand || survey.pads[yaml.SequenceNode] != "":
		style.colon, style.afterComma = ": ", " "
	}
	if before, after, found := strings.Cut(survey.separator, ","); found {
		style.comma, style.afterComma = before+",", after
	}
	style.listPad, style.mapPad = survey.pads[yaml.SequenceNode], survey.pads[yaml.MappingNode]
	return style
}

// stringEdits carries an edit inside a string over to the string's own text, so that it keeps its
// style and its other bytes:
//
//	s: "\u00e9,a"  =>  s: "\u00e9,a,b"
//
// It reports false if the old style cannot hold the new text. The column is that of the string's key or dash.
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
	// In a | scalar, a newline in the value is one line break in the source. In a > scalar or in single
	// quotes it is usually two, since one alone reads as a space. Try both, and parse the result.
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

// beforeNewline shifts an edit of whole lines to start at the newline before them, so that inserting
// "b\n" after "a\n" becomes inserting "\nb" after "a". In the source, the start of the next line may
// be outside the string.
func beforeNewline(e byteEdit, value string) byteEdit {
	if e.from == 0 || value[e.from-1] != '\n' || value[e.to-1] != '\n' || e.text != "" && !strings.HasSuffix(e.text, "\n") {
		return e
	}
	return byteEdit{e.from - 1, e.to - 1, ("\n" + e.text)[:len(e.text)]}
}
