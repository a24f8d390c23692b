package upsert

import (
	"bytes"
	"strings"
)

// scanner skips over YAML without reading it. It knows only where scalars and flow collections end,
// so that what stands inside them is not taken for structure. At anything unusual it gives up,
// and the text goes to the parser.
type scanner struct {
	lineCursor
	offset    int
	lineStart int  // Of the line that a block scan is on.
	parent    int  // The column of the last key or dash.
	doubt     bool // It has given up.
	aliases   int  // The number that it has passed.
}

func (s *scanner) peek() byte {
	if s.offset >= len(s.text) {
		return 0
	}
	return s.text[s.offset]
}

// blankAt reports whether white space, or the end, is at offset.
func (s *scanner) blankAt(offset int) bool { return offset >= len(s.text) || s.text[offset] <= ' ' }

// nextLine moves to the first token of the next line that has one, and reports whether there is any.
func (s *scanner) nextLine() bool {
	for s.offset < len(s.text) && !s.doubt {
		s.lineStart = s.offset
		s.skipSpaces()
		indented := s.offset
		s.offset = skipBlanks(s.text, s.offset)
		if !s.atLineEnd() {
			s.doubt = s.offset > indented // A tab.
			return !s.doubt
		}
		_, s.offset = s.lineEnd(s.offset)
	}
	return false
}

// skipSpaces takes eight at a time, since much of a CRD is indentation.
func (s *scanner) skipSpaces() {
	rest := s.text[s.offset:]
	for len(rest) >= 8 && string(rest[:8]) == "        " {
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	s.offset = len(s.text) - len(rest)
}

// atLineEnd reports whether the line has no further token.
func (s *scanner) atLineEnd() bool {
	c := s.peek()
	return s.offset >= len(s.text) || c == '\n' || c == '\r' || c == '#'
}

func (s *scanner) column() int { return s.offset - s.lineStart }

func (s *scanner) atDash() bool { return s.peek() == '-' && s.blankAt(s.offset+1) }

// skipLine moves past the rest of a line in block style, and past the further lines of a scalar or
// flow collection that starts on it.
func (s *scanner) skipLine() {
	for !s.doubt {
		s.offset = skipBlanks(s.text, s.offset)
		if s.atLineEnd() {
			_, s.offset = s.lineEnd(s.offset)
			return
		}
		column := s.column()
		if s.atDash() {
			s.parent = column
			s.offset++
			continue
		}
		isText := s.skipBlockToken()
		s.offset = skipBlanks(s.text, s.offset)
		switch {
		case s.peek() == ':' && s.blankAt(s.offset+1):
			s.parent = column
			s.offset++
		case isText:
			s.skipIndented()
			return
		case !s.atLineEnd():
			s.doubt = true
		}
	}
}

// skipBlockToken moves past a key or a value, with its anchor and tag. It reports whether that is
// a plain or block scalar, which goes on in the lines indented under it.
func (s *scanner) skipBlockToken() (isText bool) {
	for s.peek() == '&' || s.peek() == '!' {
		s.offset = skipBlanks(s.text, propertyEnd(s.text, s.offset))
	}
	switch c := s.peek(); {
	case s.atLineEnd():
	case c == '"', c == '\'', c == '[', c == '{', c == '*':
		s.skipFlowNode()
	case c == '|', c == '>':
		s.offset, _ = s.lineEnd(s.offset)
		return true
	case (c == '?' || c == ':') && s.blankAt(s.offset+1), c == '%':
		s.doubt = true
	default:
		s.skipPlain()
		return true
	}
	return false
}

// skipPlain moves to the colon of a plain key, or else to the end of the line.
func (s *scanner) skipPlain() {
	end, _ := s.lineEnd(s.offset)
	for ; s.offset < end; s.offset++ {
		switch c := s.text[s.offset]; {
		case c == ':' && s.blankAt(s.offset+1):
			return
		case c == '#' && s.blankAt(s.offset-1):
			s.offset = end
			return
		}
	}
}

// skipIndented moves past this line, and the lines after it that are blank or deeper than the parent.
func (s *scanner) skipIndented() {
	_, s.offset = s.lineEnd(s.offset)
	for s.offset < len(s.text) {
		start := s.offset
		s.skipSpaces()
		if s.offset-start <= s.parent && !s.blankAt(s.offset) {
			s.offset = start
			return
		}
		_, s.offset = s.lineEnd(s.offset)
	}
}

// skipFlowNode moves past one quoted scalar, alias, plain scalar or collection in flow style.
func (s *scanner) skipFlowNode() {
	for depth := 0; !s.doubt; {
		s.offset = skipFiller(s.text, s.offset)
		switch s.peek() {
		case 0:
			s.doubt = true
		case '[', '{':
			depth++
			s.offset++
		case ']', '}':
			depth--
			s.offset++
		case ',', ':', '?':
			s.offset++
		case '"', '\'':
			var closed bool
			s.offset, closed = quotedEnd(s.text, s.offset)
			s.doubt = !closed
		case '*':
			s.aliases++
			s.offset = propertyEnd(s.text, s.offset)
		case '&', '!':
			s.offset = propertyEnd(s.text, s.offset)
			continue
		default:
			s.skipFlowPlain()
		}
		if depth <= 0 {
			s.doubt = s.doubt || depth < 0
			return
		}
	}
}

func (s *scanner) skipFlowPlain() {
	for s.offset++; s.offset < len(s.text); s.offset++ {
		c := s.text[s.offset]
		if strings.IndexByte(",[]{}?", c) >= 0 || c == ':' && s.blankAt(s.offset+1) || c == '#' && s.blankAt(s.offset-1) {
			return
		}
	}
}

// take moves past the next token of a flow collection if it is c, and reports whether it did.
func (s *scanner) take(c byte) bool {
	s.offset = skipFiller(s.text, s.offset)
	if s.peek() != c {
		return false
	}
	s.offset++
	return true
}

// simpleWord returns the word that text is, with or without quotes and with any filler after it.
// It returns nil for all else, such as text with an escape, an anchor or a second line.
func simpleWord(text []byte) []byte {
	text = bytes.TrimLeft(text, " ")
	var quote []byte
	if len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
		quote, text = text[:1], text[1:]
	}
	length := 0
	for length < len(text) && isWordByte(text[length]) {
		length++
	}
	rest, closed := bytes.CutPrefix(text[length:], quote)
	if length == 0 || !closed || !isFiller(rest) || bytes.HasPrefix(rest, []byte("#")) {
		return nil
	}
	return text[:length]
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.' || c == '/'
}
