package upsert

// This file reads the kind of a resource, and the bounds of a List's items, from bare text. It is why the
// command is fast: a document that no operation can select is never parsed. The scanner may give up
// on anything, but what it does say must be what the parser would say.

import (
	"bytes"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const itemsField = "items"

// outline is what the top level of a resource's text shows without parsing.
type outline struct {
	certain bool   // The text is one mapping with simple keys, so the rest can be trusted.
	kinds   int    // The number of kind keys.
	kind    []byte // The last of their values, if that is a simple word.

	nodes int // About how many the parser would make.

	itemLists  int // The number of items keys.
	items      []outlineItem
	blockItems bool // Each item is whole lines, and starts with its dash.
}

type outlineItem struct {
	span
	hasAlias bool
}

// knownKind returns the kind if the text leaves no doubt about it, and otherwise "".
func (o *outline) knownKind() string {
	if !o.certain || o.kinds != 1 || strings.EqualFold(string(o.kind), "null") {
		return ""
	}
	return string(o.kind)
}

// outlineOf scans a document or, with afterDash, the element of a block list.
func outlineOf(text []byte, afterDash bool) (o outline) {
	for _, r := range unicodeBreaks {
		if bytes.Contains(text, []byte(string(r))) {
			return o
		}
	}
	s := &scanner{lineCursor: lineCursor{text: text}, parent: -1}
	if !s.nextLine() {
		return o
	}
	if afterDash {
		s.offset = skipBlanks(text, s.offset+len("-"))
	}
	if s.peek() == '{' {
		o.scanFlow(s)
	} else {
		o.scanBlock(s)
	}
	o.certain, o.nodes = !s.doubt, s.tokens
	return o
}

// estimateNodes returns about how many nodes the parser would make of a text, or 0 if they are certain to be few.
func estimateNodes(text []byte) int {
	if len(text) <= fewNodes {
		return 0
	}
	indicators := 0
	for _, c := range []byte(":,-[{?") {
		indicators += bytes.Count(text, []byte{c})
	}
	if 2*indicators <= fewNodes {
		return 0
	}
	// Most of those may be inside strings, as in a ConfigMap that holds a dashboard.
	if o := outlineOf(text, bytes.HasPrefix(text[skipFiller(text, 0):], []byte("-"))); o.certain {
		return o.nodes
	}
	return 2 * indicators
}

func (o *outline) noteField(key, value []byte) {
	switch string(key) {
	case yaml.KindField:
		o.kinds++
		o.kind = simpleWord(value)
	case itemsField:
		o.itemLists++
	}
}

// scanBlock reads the keys of a block mapping, and skips what is under them.
func (o *outline) scanBlock(s *scanner) {
	column := s.column()
	for more := true; more; {
		start := s.offset
		if s.column() != column {
			s.doubt = true
			return
		}
		s.skipBlockToken()
		key := simpleWord(s.text[start:s.offset])
		if key == nil || s.peek() != ':' {
			s.doubt = true
			return
		}
		s.parent = column
		s.tokens += 2
		s.offset = skipBlanks(s.text, s.offset+len(":"))

		value := s.offset
		isItems := string(key) == itemsField
		if isItems && s.peek() == '[' {
			o.scanFlowItems(s)
		}
		isItems = isItems && value == s.offset && s.atLineEnd()
		s.skipLine()
		o.noteField(key, s.text[value:s.offset])

		more = s.nextLine()
		if more && isItems && s.atDash() && s.column() >= column {
			more = o.scanBlockItems(s)
		} else if more {
			more = s.skipDeeper(column, true)
		}
	}
}

// skipDeeper moves past the lines that are indented more than column, and reports whether any line
// follows. With dashes, it also passes a list that is not indented under its key.
func (s *scanner) skipDeeper(column int, dashes bool) bool {
	for s.column() > column || dashes && s.column() == column && s.atDash() {
		s.skipLine()
		if !s.nextLine() {
			return false
		}
	}
	return true
}

// scanBlockItems notes the bounds of each element of a block list, and reports whether any line follows.
func (o *outline) scanBlockItems(s *scanner) (more bool) {
	o.blockItems = true
	column := s.column()
	more = true
	for more && s.column() == column && s.atDash() {
		from, aliases := s.lineStart, s.aliases
		s.skipLine()
		more = s.nextLine() && s.skipDeeper(column, false)
		to := len(s.text)
		if more {
			to = s.lineStart
		}
		o.items = append(o.items, outlineItem{span{from, to}, s.aliases > aliases})
	}
	return more
}

// scanFlow is scanBlock for a flow mapping, or JSON.
func (o *outline) scanFlow(s *scanner) {
	s.offset++
	s.eachFlowEntry('}', func(start int) {
		s.skipFlowNode()
		key := simpleWord(s.text[start:s.offset])
		if key == nil || !s.take(':') {
			s.doubt = true
			return
		}
		value := skipFiller(s.text, s.offset)
		s.offset = value
		switch {
		case string(key) == itemsField && s.peek() == '[':
			o.scanFlowItems(s)
		case s.peek() != ',' && s.peek() != '}':
			s.skipFlowNode()
		}
		o.noteField(key, s.text[value:s.offset])
	})
	s.doubt = s.doubt || !isFiller(s.text[s.offset:])
}

func (o *outline) scanFlowItems(s *scanner) {
	s.offset++
	s.eachFlowEntry(']', func(start int) {
		aliases := s.aliases
		s.doubt = s.peek() != '{'
		s.skipFlowNode()
		o.items = append(o.items, outlineItem{span{start, s.offset}, s.aliases > aliases})
	})
}

// eachFlowEntry calls skip at the start of each entry of a flow collection, up to its closing bracket.
func (s *scanner) eachFlowEntry(closing byte, skip func(start int)) {
	for !s.doubt && !s.take(closing) {
		skip(s.offset)
		if !s.take(',') {
			s.doubt = s.doubt || s.peek() != closing
		}
	}
}

// scanner skips over YAML without reading it. It knows only where scalars and flow collections end,
// so that what stands inside them is not taken for structure. At anything unusual it gives up,
// and the text goes to the parser.
type scanner struct {
	lineCursor
	offset    int
	lineStart int  // Of the line that a block scan is on.
	parent    int  // The column of the last key or dash.
	doubt     bool // It has given up.
	tokens    int  // The number of scalars and indicators that it has passed.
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
		s.tokens++
		column := s.column()
		// A long key is written as "? key", with its value on a line that starts with ": ".
		if c := s.peek(); (c == '-' || c == '?' || c == ':') && s.blankAt(s.offset+1) {
			s.parent = column
			s.offset++
			continue
		}
		isText := s.skipBlockToken()
		s.offset = skipBlanks(s.text, s.offset)
		switch {
		case s.peek() == ':' && s.blankAt(s.offset+1):
			s.parent = column
			if s.offset+1 == len(s.text) || s.text[s.offset+1] != ' ' {
				s.tokens++ // Its value is a collection or a null.
			}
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
		if c := s.peek(); c != ',' && c != ':' && c != ']' && c != '}' {
			s.tokens++
		}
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

func isFiller(text []byte) bool { return skipFiller(text, 0) == len(text) }
