package upsert

import (
	"bytes"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// The parser says where nodes start. This file works out from that where they end.
// Filler is white space and comments.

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
func (s *source) contentStart(n *yaml.Node) int {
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
func (s *source) mayHaveBareTag(n *yaml.Node) bool {
	startsWithTag := s.at(s.offset(n)) == '!'
	if isBlockCollection(n) {
		return startsWithTag && s.offset(n.Content[0]) > s.offset(n)
	}
	return startsWithTag || !isEmptyScalar(n)
}

// end returns the offset after the last character of n.
func (s *source) end(n *yaml.Node) int {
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
func (s *source) hasBrackets(n *yaml.Node) bool {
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
func (s *source) entryEnd(entry []*yaml.Node) int {
	if len(entry) == 2 && isMissing(entry[1]) {
		end, hasColon := s.colonEnd(entry[0])
		if !hasColon || s.at(s.offset(entry[1])) != '!' {
			return end
		}
	}
	return s.end(entry[len(entry)-1])
}

// colonEnd returns the offset after the colon of a key or, if it has none, after the key.
func (s *source) colonEnd(key *yaml.Node) (offset int, found bool) {
	end := s.end(key)
	if next := skipFiller(s.text, end); s.at(next) == ':' {
		return next + 1, true
	}
	return end, false
}

func (s *source) scalarEnd(n *yaml.Node) int {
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
func (s *source) matchText(offset int, value string) int {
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
func (s *source) blockHeader(n *yaml.Node) (header string, offset int) {
	offset = s.contentStart(n)
	end := offset + 1
	for strings.IndexByte("+-123456789", s.at(end)) >= 0 {
		end++
	}
	return string(s.text[offset:end]), offset
}

// blockIndent returns the indentation of the lines of the block scalar n, or 0 if it has no text.
func (s *source) blockIndent(n *yaml.Node) int {
	body := strings.TrimLeft(n.Value, whiteSpace)
	if body == "" {
		return 0
	}
	lead := n.Value[:len(n.Value)-len(body)]
	ownIndent := len(lead) - len(strings.TrimRight(lead, " \t"))
	first := s.matchText(s.nextLine(s.contentStart(n)), body[:1]) - 1
	return s.column(first) - ownIndent
}
