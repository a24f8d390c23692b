package upsert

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
	*source
	draft *draft
	json  bool
	eol   string // The line break of the place being edited.
	err   error

	edits []byteEdit
	done  int    // The source before this offset is kept or deleted.
	added []byte // Text added since.

	midLine bool        // The last line of the output is not ended yet.
	last    lastWritten // What the next filler will follow.

	// realEnd is the length of the document. The source is longer if it was lent a final line break.
	realEnd int
	parents []*yaml.Node // The collections of the source that lead to the place being edited.
	layouts map[*yaml.Node]blockLayout
}

// lastWritten says what blank lines and comments have to beware of.
type lastWritten struct {
	edited bool // They may follow something else than they did.

	blockScalar bool // They follow one, and must not become a part of it.
	indent      int  // Of its lines.
	keepsBlanks bool // It has the + indicator.
	needsBreak  bool // Its value ends with its last line break.
}

// spliceDocument returns the edits that turn the text of d into that of the edited root.
func spliceDocument(d *Document, edited *yaml.Node, changes *draft) ([]byteEdit, error) {
	s := splicer{source: d.source, draft: changes, json: d.json, realEnd: len(d.text)}
	if s.source == nil {
		s.source = newSource(d.text)
	}
	s.eol = cmp.Or(s.lineBreakAt(len(d.text)), d.lineBreak, "\n")
	// Block text is simplest to edit in whole lines, so it is lent a last line break.
	if len(d.text) > 0 && !endsInBreak(d.text) && !d.json {
		s.text = slices.Concat(d.text, []byte(s.eol))
		s.lineStarts = append(slices.Clip(s.lineStarts), len(s.text))
	}
	s.root(d.root, edited)
	s.flush(len(s.text))
	if len(s.text) > s.realEnd {
		s.returnLineBreak(d.root)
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
// a comma or a quote, but does after the bare word that it may now follow.
func (s *splicer) keepSpaced(from, to int) {
	if from < to && s.text[from] == '#' && (from != s.done || len(s.added) > 0) {
		s.add(" ")
	}
	s.keep(from, to)
}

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

// keepFiller copies whole lines of filler. It changes them only where they would otherwise become
// part of a block scalar, or not parse.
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

// returnLineBreak takes the lent line break out of the edits, and the output's last one with it.
func (s *splicer) returnLineBreak(root *yaml.Node) {
	if len(s.edits) == 0 || s.edits[len(s.edits)-1].to <= s.realEnd {
		return
	}
	last := &s.edits[len(s.edits)-1]
	appends := last.from > s.realEnd
	if appends {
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
	if appends && root != nil {
		if leaf := s.openEndedScalar(root); leaf != nil {
			s.stripNewline(leaf)
		}
	}
}

// stripNewline gives a block scalar the - indicator, unless an edit has replaced it.
func (s *splicer) stripNewline(leaf *yaml.Node) {
	header, offset := s.blockHeader(leaf)
	after := slices.IndexFunc(s.edits, func(e byteEdit) bool { return e.to > offset })
	if s.edits[after].from > offset {
		edit := byteEdit{offset, offset + len(header), strings.ReplaceAll(header, "+", "") + "-"}
		s.edits = slices.Insert(s.edits, after, edit)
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

func applyEdits(text []byte, edits []byteEdit) []byte {
	length := len(text)
	for _, e := range edits {
		length += len(e.text) - (e.to - e.from)
	}
	out := make([]byte, 0, length)
	done := 0
	for _, e := range edits {
		out = append(out, text[done:e.from]...)
		out = append(out, e.text...)
		done = e.to
	}
	return append(out, text[done:]...)
}
