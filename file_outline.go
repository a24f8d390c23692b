package upsert

import (
	"bytes"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// outline is what the top level of a resource's text shows without parsing.
type outline struct {
	certain bool   // The text is one mapping with simple keys, so the rest can be trusted.
	kinds   int    // The number of kind keys.
	kind    []byte // The last of their values, if that is a simple word.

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
	o.certain = !s.doubt
	return o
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
