package upsert

// This file finds things in a document's text. The parser says only where a node starts. From that,
// sourceText works out where it ends, and which comments and blank lines go with it.
//
// Filler is white space and comments. An entry is an element of a list, or a key with its value.

import (
	"bytes"
	"errors"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const byteOrderMark = "\ufeff"

// span is a stretch of a text.
type span struct{ from, to int }

// sourceText is the text of one document. It turns the parser's lines and columns into byte offsets.
type sourceText struct {
	text       []byte
	lineStarts []int      // By line, from 0.
	wide       []wideRune // Columns count characters, so these make them differ from offsets.
}

// wideRune is a character of several bytes.
type wideRune struct {
	end   int // The offset after it.
	extra int // The bytes beyond one for each character, from the start of the text to there.
}

func newSource(text []byte) *sourceText {
	s := &sourceText{text: text, lineStarts: make([]int, 1, bytes.Count(text, []byte("\n"))+2)}
	if bytes.HasPrefix(text, []byte(byteOrderMark)) {
		s.lineStarts[0] = len(byteOrderMark)
	}
	lines := lineCursor{text: text}
	for offset := 0; offset < len(text); {
		end, next := lines.lineEnd(offset)
		s.noteWideRunes(offset, end)
		if next > end {
			s.lineStarts = append(s.lineStarts, next)
		}
		offset = next
	}
	return s
}

// noteWideRunes looks at the characters of one line that are not ASCII. For the parser, three of them end a line too.
func (s *sourceText) noteWideRunes(from, to int) {
	for i := from; i < to; i++ {
		if s.text[i] < utf8.RuneSelf {
			continue
		}
		r, length := utf8.DecodeRune(s.text[i:])
		if strings.ContainsRune(unicodeBreaks, r) {
			s.lineStarts = append(s.lineStarts, i+length)
		} else if length > 1 {
			extraBefore := i - s.characters(i)
			s.wide = append(s.wide, wideRune{i + length, extraBefore + length - 1})
		}
		i += length - 1
	}
}

// breakLength is the length of the line break that text starts with, or 0.
func breakLength(text []byte) int {
	switch {
	case len(text) == 0:
		return 0
	case text[0] == '\r' && len(text) > 1 && text[1] == '\n':
		return 2
	case text[0] == '\r', text[0] == '\n':
		return 1
	case text[0] >= utf8.RuneSelf:
		if r, size := utf8.DecodeRune(text); strings.ContainsRune(unicodeBreaks, r) {
			return size
		}
	}
	return 0
}

// characters is the number of characters before an offset.
func (s *sourceText) characters(offset int) int {
	before := sort.Search(len(s.wide), func(i int) bool { return s.wide[i].end > offset })
	if before == 0 {
		return offset
	}
	return offset - s.wide[before-1].extra
}

// offset returns where n starts, with its anchor and tag.
func (s *sourceText) offset(n *yaml.Node) int {
	if n.Line < 1 || n.Line > len(s.lineStarts) {
		return len(s.text)
	}
	offset := s.characters(s.lineStarts[n.Line-1]) + n.Column - 1
	before := sort.Search(len(s.wide), func(i int) bool { return s.wide[i].end-s.wide[i].extra > offset })
	if before > 0 {
		offset += s.wide[before-1].extra
	}
	return min(offset, len(s.text))
}

// setPosition is the reverse of offset.
func (s *sourceText) setPosition(n *yaml.Node, offset int) {
	line := s.lineOf(offset)
	n.Line = line + 1
	n.Column = s.characters(offset) - s.characters(s.lineStarts[line]) + 1
}

func (s *sourceText) lineOf(offset int) int {
	line, exact := slices.BinarySearch(s.lineStarts, offset)
	if exact {
		return line
	}
	return max(line-1, 0)
}

func (s *sourceText) sameLine(a, b int) bool { return s.lineOf(a) == s.lineOf(b) }

func (s *sourceText) lineStart(offset int) int { return s.lineStarts[s.lineOf(offset)] }

func (s *sourceText) column(offset int) int { return offset - s.lineStart(offset) }

// nextLine returns the start of the line after the one that holds offset, or the end of the text.
func (s *sourceText) nextLine(offset int) int {
	if next := s.lineOf(offset) + 1; next < len(s.lineStarts) {
		return s.lineStarts[next]
	}
	return len(s.text)
}

// lineEnd returns the offset of the break that ends a line, or the end of the text.
func (s *sourceText) lineEnd(offset int) int {
	start := s.lineStart(offset)
	return start + len(trimBreak(s.text[start:s.nextLine(offset)]))
}

func trimBreak(text []byte) []byte {
	for length := min(3, len(text)); length > 0; length-- {
		if start := len(text) - length; breakLength(text[start:]) == length {
			return text[:start]
		}
	}
	return text
}

func endsInBreak(text []byte) bool { return len(trimBreak(text)) < len(text) }

// lineBreakAt returns the break of the line that holds offset or, if that has none, of the one
// before. It returns "" if neither is CR, LF or both.
func (s *sourceText) lineBreakAt(offset int) string {
	for _, at := range [...]int{offset, max(s.lineStart(offset)-1, 0)} {
		switch string(s.text[s.lineEnd(at):s.nextLine(at)]) {
		case "\n":
			return "\n"
		case "\r\n":
			return "\r\n"
		case "\r":
			return "\r"
		}
	}
	return ""
}

// at returns the byte at offset, or 0 past the end.
func (s *sourceText) at(offset int) byte {
	if offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

func skipBlanks(text []byte, offset int) int {
	for offset < len(text) && (text[offset] == ' ' || text[offset] == '\t') {
		offset++
	}
	return offset
}

// indentation returns the white space at the start of the line that holds offset.
func (s *sourceText) indentation(offset int) string {
	start := s.lineStart(offset)
	return string(s.text[start:skipBlanks(s.text, start)])
}

// leadingSpaces counts the spaces at the start of the line that holds offset.
func (s *sourceText) leadingSpaces(offset int) int {
	line := s.text[s.lineStart(offset):]
	return len(line) - len(bytes.TrimLeft(line, " "))
}

// startsLine reports whether only white space stands before offset on its line.
func (s *sourceText) startsLine(offset int) bool {
	return skipBlanks(s.text, s.lineStart(offset)) >= offset
}

// restIsBlank and restIsComment are about the rest of the line from offset.
func (s *sourceText) restIsBlank(offset int) bool {
	offset = skipBlanks(s.text, offset)
	return offset >= len(s.text) || breakLength(s.text[offset:]) > 0
}

func (s *sourceText) restIsComment(offset int) bool { return s.at(skipBlanks(s.text, offset)) == '#' }

// commentsAbove returns the start of the comment lines directly above the line that holds offset,
// or of that line itself. It takes no line that starts before limit.
func (s *sourceText) commentsAbove(offset, limit int) int {
	line := s.lineOf(offset)
	for line > 0 && s.lineStarts[line-1] >= limit && s.restIsComment(s.lineStarts[line-1]) {
		line--
	}
	return s.lineStarts[line]
}

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

const (
	documentStart = "---"
	documentEnd   = "..."
)

// hasMarker reports whether a line starts with the document marker.
func hasMarker(line []byte, marker string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(marker))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || breakLength(rest) > 0)
}

// lineCursor finds the ends of lines, in order, whether they are LF, CRLF or CR.
type lineCursor struct {
	text []byte
	// The first of each at or after the last line asked for, or the end of the text.
	// Without them, a file that has only one kind would be searched to its end for the other.
	nextLF, nextCR int
}

// lineEnd returns the end of the line that holds offset, and the start of the next.
func (c *lineCursor) lineEnd(offset int) (end, next int) {
	if c.nextLF <= offset {
		c.nextLF = c.find('\n', offset)
	}
	if c.nextCR <= offset {
		c.nextCR = c.find('\r', offset)
	}
	end = min(c.nextLF, c.nextCR)
	return end, end + breakLength(c.text[end:])
}

func (c *lineCursor) find(b byte, offset int) int {
	if i := bytes.IndexByte(c.text[offset:], b); i >= 0 {
		return offset + i
	}
	return len(c.text)
}

// countLines counts the line breaks in text.
func countLines(text []byte) int {
	count := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return count
}

// firstLineBreak returns the first line break in text, or LF.
func firstLineBreak(text []byte) string {
	c := lineCursor{text: text}
	if end, next := c.lineEnd(0); next > end {
		return string(text[end:next])
	}
	return "\n"
}

const whiteSpace = " \t\r\n" + unicodeBreaks

// skipFiller returns the offset of the next token, from an offset between tokens.
func skipFiller(text []byte, offset int) int {
	inComment := false
	for offset < len(text) {
		c := text[offset]
		length := breakLength(text[offset:])
		switch {
		case length > 0:
			inComment = false
		case c == '#':
			inComment = true
		case c != ' ' && c != '\t' && !inComment:
			return offset
		}
		offset += max(length, 1)
	}
	return offset
}

// quotedEnd returns the offset after the quoted scalar that starts at offset, and whether it ends.
func quotedEnd(text []byte, offset int) (end int, closed bool) {
	quote := text[offset]
	for end = offset + 1; ; {
		distance := bytes.IndexByte(text[end:], quote)
		if distance < 0 {
			return len(text), false
		}
		backslashes := distance - len(bytes.TrimRight(text[end:end+distance], `\`))
		end += distance + 1
		switch {
		case quote == '"' && backslashes%2 == 1:
		case quote == '\'' && end < len(text) && text[end] == '\'':
			end++
		default:
			return end, true
		}
	}
}

// propertyEnd returns the offset after the anchor, alias or tag that starts at offset.
func propertyEnd(text []byte, offset int) int {
	ends := " \t,[]{}:?"
	if text[offset] == '!' {
		ends = " \t"
	}
	for offset < len(text) && breakLength(text[offset:]) == 0 && strings.IndexByte(ends, text[offset]) < 0 {
		offset++
	}
	return offset
}

// isEmptyScalar reports whether n is a scalar with no text of its own, as in "key:".
func isEmptyScalar(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}

// isMissing reports whether n takes no room at all.
func isMissing(n *yaml.Node) bool { return isEmptyScalar(n) && n.Anchor == "" && n.Style == 0 }

// contentStart returns the offset of n after its anchor and tag.
func (s *sourceText) contentStart(n *yaml.Node) int {
	offset := s.offset(n)
	hasTag := n.Style&yaml.TaggedStyle != 0 || s.mayHaveBareTag(n)
	hasAnchor := n.Anchor != ""
	for next := offset; ; {
		switch {
		case hasAnchor && s.at(next) == '&':
			hasAnchor = false
		case hasTag && s.at(next) == '!':
			hasTag = false
		case isEmptyScalar(n):
			return offset
		default:
			return next
		}
		offset = propertyEnd(s.text, next)
		next = skipFiller(s.text, offset)
	}
}

// mayHaveBareTag is about the tag "!", which leaves no trace in the node. After an empty scalar or at
// the start of a block mapping, a tag may be that of the next key instead.
func (s *sourceText) mayHaveBareTag(n *yaml.Node) bool {
	startsWithTag := s.at(s.offset(n)) == '!'
	if isBlockCollection(n) {
		return startsWithTag && s.offset(n.Content[0]) > s.offset(n)
	}
	return startsWithTag || !isEmptyScalar(n)
}

// end returns the offset after the last character of n.
func (s *sourceText) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return s.offset(n) + len("*") + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n)
	case !s.hasBrackets(n):
		return s.entryEnd(lastEntry(n))
	}
	offset := s.contentStart(n) + 1
	if len(n.Content) > 0 {
		offset = s.entryEnd(lastEntry(n))
	}
	offset = skipFiller(s.text, offset)
	if s.at(offset) == ',' {
		offset = skipFiller(s.text, offset+1)
	}
	return min(offset+1, len(s.text))
}

// hasBrackets is false for a block collection, and for the mapping in [key: value].
func (s *sourceText) hasBrackets(n *yaml.Node) bool {
	if isBlockCollection(n) || !shapeOf(n).isCollection() || n.Kind == yaml.AliasNode {
		return false
	}
	if n.Kind == yaml.SequenceNode || len(n.Content) == 0 {
		return true
	}
	start := s.contentStart(n)
	return s.at(start) == '{' && s.offset(n.Content[0]) > start
}

// entryEnd is end for an element, or for a key and its value.
func (s *sourceText) entryEnd(entry []*yaml.Node) int {
	if len(entry) == 2 && isMissing(entry[1]) {
		end, hasColon := s.colonEnd(entry[0])
		if !hasColon || s.at(s.offset(entry[1])) != '!' {
			return end
		}
	}
	return s.end(entry[len(entry)-1])
}

// colonEnd returns the offset after the colon of a key or, if it has none, after the key.
func (s *sourceText) colonEnd(key *yaml.Node) (offset int, found bool) {
	end := s.end(key)
	if next := skipFiller(s.text, end); s.at(next) == ':' {
		return next + 1, true
	}
	return end, false
}

// scalarEnd is end for a scalar.
func (s *sourceText) scalarEnd(n *yaml.Node) int {
	start := s.contentStart(n)
	switch {
	case start >= len(s.text):
		return start
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		end, _ := quotedEnd(s.text, start)
		return end
	case !isBlockScalar(n):
		return s.matchText(start, n.Value)
	}

	// The white space at the end of a block scalar's value says how many further lines are its own.
	if n.Value == "" {
		return s.lineEnd(start)
	}
	body := strings.TrimRight(n.Value, whiteSpace)
	end := s.matchText(s.nextLine(start), body)
	for _, r := range trimBreakString(n.Value[len(body):]) {
		if r != ' ' && r != '\t' {
			end = s.nextLine(end)
		}
	}
	return s.lineEnd(end)
}

func trimBreakString(text string) string { return text[:len(trimBreak([]byte(text)))] }

// matchText returns the offset after the value of a plain or block scalar.
// The two differ only in their white space.
func (s *sourceText) matchText(offset int, value string) int {
	for i := 0; i < len(value) && offset < len(s.text); {
		if c := value[i]; c == s.text[offset] && c > ' ' && c != 0xC2 && c != 0xE2 {
			i++
			offset++
			continue
		}
		i = len(value) - len(strings.TrimLeft(value[i:], whiteSpace))
		offset = len(s.text) - len(bytes.TrimLeft(s.text[offset:], whiteSpace))
		i++
		offset++
	}
	return min(offset, len(s.text))
}

// lastLeaf returns the node whose text comes last in n.
func lastLeaf(n *yaml.Node) *yaml.Node {
	for isBlockCollection(n) {
		last := len(n.Content) - 1
		if n.Kind == yaml.MappingNode && isMissing(n.Content[last]) {
			last--
		}
		n = n.Content[last]
	}
	return n
}

// blockHeader returns the indicators that open the block scalar n, such as "|-", and their offset.
func (s *sourceText) blockHeader(n *yaml.Node) (header string, offset int) {
	offset = s.contentStart(n)
	end := offset + 1
	for strings.IndexByte("+-123456789", s.at(end)) >= 0 {
		end++
	}
	return string(s.text[offset:end]), offset
}

// blockIndent returns the indentation of the lines of the block scalar n, or 0 if it has no text.
func (s *sourceText) blockIndent(n *yaml.Node) int {
	body := strings.TrimLeft(n.Value, whiteSpace)
	if body == "" {
		return 0
	}
	lead := n.Value[:len(n.Value)-len(body)]
	ownIndent := len(lead) - len(strings.TrimRight(lead, " \t"))
	first := s.matchText(s.nextLine(s.contentStart(n)), body[:1]) - 1
	return s.column(first) - ownIndent
}

// blockEntry is where an entry of a block collection stands in the source:
//
//	# about a      head
//	- a: 1         start is at the dash
//	  # more       end
//	               tail
//	# about b      next, which is the head of the next entry
//	- b: 1
type blockEntry struct {
	head  int // The comments directly above it. Without any, its own line, or start if a dash is before it.
	start int // Its key or its dash.
	end   int // The line after its content.
	tail  int // The line after the comments that are indented under it.
	next  int // The end of the lines after that, which belong to no entry.
}

// blockEntries finds the entries of n. The first one's comments do not start before limit.
func (s *sourceText) blockEntries(n *yaml.Node, limit int) []blockEntry {
	entries := make([]blockEntry, entryCount(n))
	start := s.contentStart(n)
	column := s.column(start)
	for i := range entries {
		e := &entries[i]
		e.head, e.start = start, start
		if s.startsLine(start) {
			e.head = s.commentsAbove(start, limit)
			if n.Kind == yaml.SequenceNode {
				e.head = s.afterCommentedOut(e.head, s.lineStart(start))
			}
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

// afterCommentedOut skips those of some comment lines that are elements which someone has commented
// out. They are not about the element below them:
//
//	# - name: old
//	#   image: old
//	# The result is the start of this line.
func (s *sourceText) afterCommentedOut(from, to int) (end int) {
	end, dashColumn := from, -1
	for line := from; line < to; line = s.nextLine(line) {
		text := skipBlanks(s.text, skipBlanks(s.text, line)+len("#"))
		switch {
		case s.at(text) == '-' && s.at(text+1) == ' ' && (dashColumn < 0 || s.column(text) <= dashColumn):
			end, dashColumn = s.nextLine(line), s.column(text)
		case line == end && dashColumn >= 0 && s.column(text) >= dashColumn+len("- "):
			end = s.nextLine(line)
		}
	}
	return end
}

// indentedComments returns the line after the comments from line on that are indented past column.
func (s *sourceText) indentedComments(line, column int) (end int) {
	for end = line; line < len(s.text); line = s.nextLine(line) {
		if s.restIsComment(line) && s.leadingSpaces(line) > column {
			end = s.nextLine(line)
		} else if !s.restIsBlank(line) {
			break
		}
	}
	return end
}

// hasComment looks at a stretch of the source that holds no scalar.
func (s *sourceText) hasComment(from, to int) bool { return slices.Contains(s.text[from:to], '#') }

// comments finds the comments in a stretch of the source that holds no scalar.
// Each offset is that of the white space before the #.
func (s *sourceText) comments(from, to int) (offsets []int) {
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

// flowEntry is where an entry of a flow collection stands in the source. JSON is flow style too.
// For the entry b, the offsets are in this order:
//
//	a,<gap><from> <start>b<end>,<afterComma> # comment<to>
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

func (s *sourceText) flowLayout(n *yaml.Node) flowLayout {
	l := flowLayout{entries: make([]flowEntry, entryCount(n)), end: s.end(n)}
	l.opening, l.commented = s.throughComment(s.contentStart(n) + 1)
	l.tail = l.opening
	for i := range l.entries {
		e := &l.entries[i]
		e.gap, e.from = l.tail, l.tail
		e.start = skipFiller(s.text, e.gap)
		e.ownLine = !s.sameLine(e.gap, e.start)
		if e.ownLine {
			head, above := s.commentsAbove(e.start, e.gap+1), s.lineEnd(s.lineStart(e.start)-1)
			if head < above && s.at(above-1) == ',' { // That comment is an entry which is commented out.
				head = s.lineStart(e.start)
			}
			e.from = s.lineEnd(head - 1)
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
func (s *sourceText) throughComment(offset int) (end int, commented bool) {
	commented = s.restIsComment(offset)
	if commented || s.restIsBlank(offset) {
		return s.lineEnd(offset), commented
	}
	return offset, false
}

// endsOpen reports whether an entry ends in a colon or a tag, which needs white space after it.
func (s *sourceText) endsOpen(entry []*yaml.Node) bool {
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

// findExpansion decides whether new collections get a line for each entry. They follow the last
// collection beside them or, in JSON and KYAML, the one that they are in.
func (s *sourceText) findExpansion(style *flowStyle, around []*yaml.Node) {
	around = slices.DeleteFunc(slices.Clone(around), func(n *yaml.Node) bool { return len(n.Content) == 0 })
	if len(around) == 0 {
		return
	}
	var example *yaml.Node
	if style.valueQuote != 0 || style.keyQuote != 0 {
		example = around[0]
	}
	for _, sibling := range around[0].Content[max(len(around[0].Content)-32, 0):] {
		if len(sibling.Content) > 0 {
			example = sibling
		}
	}
	// KYAML opens a list of mappings as "[{", so the first line break may be further in.
	for example != nil && len(example.Content) > 0 && example.Kind == yaml.SequenceNode && !s.startsLine(s.offset(example.Content[0])) {
		example = example.Content[0]
	}
	if example == nil || len(example.Content) == 0 || !s.hasBrackets(example) {
		return
	}
	first, bracket := s.offset(example.Content[0]), s.end(example)-1
	if !s.startsLine(first) || !s.startsLine(bracket) {
		return
	}
	style.expand = true
	style.indent = strings.TrimPrefix(s.indentation(first), s.indentation(bracket))
	lastEnd := s.entryEnd(lastEntry(example))
	style.trailingComma = s.at(skipFiller(s.text, lastEnd)) == ','
}

// lines returns the text from one line up to another. They count from 0.
func (s *sourceText) lines(from, to int) []byte {
	offset := func(line int) int {
		if line >= len(s.lineStarts) {
			return len(s.text)
		}
		return s.lineStarts[max(line, 0)]
	}
	return s.text[offset(from):offset(to)]
}

// hint names the slips, in or just before a line, that the parser's words leave obscure.
func (s *sourceText) hint(line int) string {
	switch last := s.lines(line-1, line); {
	case bytes.HasPrefix(bytes.TrimLeft(last, " "), []byte("\t")):
		return "; indent with spaces, not tabs"
	case bytes.HasPrefix(last, []byte("```")):
		return "; delete the Markdown fence"
	case bytes.Contains(s.lines(line-2, line), []byte("\u00a0")):
		return "; replace the non-breaking space on this line or the one before"
	}
	return ""
}

// faultyLine returns the line that causes a syntax error. The parser's message has only the line where
// the enclosing block starts, or none. So this looks for the fewest lines from the top that give
// the same error.
func (s *sourceText) faultyLine(err error) int {
	for line := 0; errors.Is(err, errNotUTF8); line++ {
		if !utf8.Valid(s.lines(line, line+1)) {
			return line + 1
		}
	}
	if errors.Is(err, errInnerBOM) {
		return s.lineOf(bytes.Index(s.text, []byte("\n"+byteOrderMark))+1) + 1
	}

	// Fed a line at a time, the parser stops at the fault or soon after it.
	try := func(count int) (read int, alike bool) {
		feed := lineFeed{source: s, count: count}
		_, partial := parseYAML(&feed)
		return feed.read, partial != nil && partial.Error() == err.Error()
	}
	line, _ := try(s.lineOf(len(s.text)-1) + 1)
	for back := 1; back > 0; {
		if _, alike := try(max(line-back, 0)); alike {
			line -= back
			back *= 2
		} else {
			back /= 2
		}
	}
	return line
}

func (s *sourceText) newStringCursor(n *yaml.Node, column int) *stringCursor {
	c := &stringCursor{sourceText: s, node: n, indent: column + 2, offset: s.contentStart(n) + 1}
	if isBlockScalar(n) {
		c.indent = s.blockIndent(n)
		c.nextBlockLine()
	}
	return c
}

// stringCursor moves through the value of a quoted or block scalar and its source together.
// They differ in escapes and indentation: position 2 in the value of "a\nb" is offset 4 in its source.
type stringCursor struct {
	*sourceText
	node     *yaml.Node
	indent   int // Of the scalar's lines.
	offset   int // In the source.
	position int // In the value.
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
