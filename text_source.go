package upsert

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const byteOrderMark = "\ufeff"

// span is a stretch of a text.
type span struct{ from, to int }

// source is the text of one document. It turns the parser's lines and columns into byte offsets.
type source struct {
	text       []byte
	lineStarts []int      // By line, from 0.
	wide       []wideRune // Columns count characters, so these make them differ from offsets.
}

// wideRune is a character of several bytes.
type wideRune struct {
	end   int // The offset after it.
	extra int // The bytes beyond one for each character, from the start of the text to there.
}

func newSource(text []byte) *source {
	s := &source{text: text, lineStarts: make([]int, 1, bytes.Count(text, []byte("\n"))+2)}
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
func (s *source) noteWideRunes(from, to int) {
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
func (s *source) characters(offset int) int {
	before := sort.Search(len(s.wide), func(i int) bool { return s.wide[i].end > offset })
	if before == 0 {
		return offset
	}
	return offset - s.wide[before-1].extra
}

// offset returns where n starts, with its anchor and tag.
func (s *source) offset(n *yaml.Node) int {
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
func (s *source) setPosition(n *yaml.Node, offset int) {
	line := s.lineOf(offset)
	n.Line = line + 1
	n.Column = s.characters(offset) - s.characters(s.lineStarts[line]) + 1
}

func (s *source) lineOf(offset int) int {
	line, exact := slices.BinarySearch(s.lineStarts, offset)
	if exact {
		return line
	}
	return max(line-1, 0)
}

func (s *source) sameLine(a, b int) bool { return s.lineOf(a) == s.lineOf(b) }

func (s *source) lineStart(offset int) int { return s.lineStarts[s.lineOf(offset)] }

func (s *source) column(offset int) int { return offset - s.lineStart(offset) }

// nextLine returns the start of the line after the one that holds offset, or the end of the text.
func (s *source) nextLine(offset int) int {
	if next := s.lineOf(offset) + 1; next < len(s.lineStarts) {
		return s.lineStarts[next]
	}
	return len(s.text)
}

// lineEnd returns the offset of the break that ends a line, or the end of the text.
func (s *source) lineEnd(offset int) int {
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
func (s *source) lineBreakAt(offset int) string {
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
func (s *source) at(offset int) byte {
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
func (s *source) indentation(offset int) string {
	start := s.lineStart(offset)
	return string(s.text[start:skipBlanks(s.text, start)])
}

// leadingSpaces counts the spaces at the start of the line that holds offset.
func (s *source) leadingSpaces(offset int) int {
	line := s.text[s.lineStart(offset):]
	return len(line) - len(bytes.TrimLeft(line, " "))
}

// startsLine reports whether only white space stands before offset on its line.
func (s *source) startsLine(offset int) bool {
	return skipBlanks(s.text, s.lineStart(offset)) >= offset
}

// restIsBlank and restIsComment are about the rest of the line from offset.
func (s *source) restIsBlank(offset int) bool {
	offset = skipBlanks(s.text, offset)
	return offset >= len(s.text) || breakLength(s.text[offset:]) > 0
}

func (s *source) restIsComment(offset int) bool { return s.at(skipBlanks(s.text, offset)) == '#' }

// commentsAbove returns the start of the comment lines directly above the line that holds offset,
// or of that line itself. It takes no line that starts before limit.
func (s *source) commentsAbove(offset, limit int) int {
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
