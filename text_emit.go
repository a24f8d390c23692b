package upsert

// This file writes the nodes that an edit has added, in a style that the splicer has read from their neighbours.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// emitter writes nodes that the source does not have, in the style of their neighbours.
// kyaml's encoder cannot: it has one indentation, one spacing and one line break.
type emitter struct {
	out        []byte
	err        error
	eol        string
	layout     blockLayout
	flow       flowStyle
	forMessage bool        // It heeds showAs.
	literals   bool        // It may write | blocks.
	last       lastWritten // What its output ends with.
}

// lastWritten describes the end of the output so far. The blank lines and comments that are copied
// next were harmless where they stood, but may not be after this.
type lastWritten struct {
	edited bool // An edit has changed what comes before those lines.

	blockScalar bool // The output ends in a | or > scalar, which would take in a line that is indented as far.
	indent      int  // Of that scalar's lines.
	keepsBlanks bool // It has the + indicator, and would take in blank lines too.
	needsBreak  bool // Its value ends with its last line break.
}

// blockLayout is how block collections are indented. An unknown width is negative.
type blockLayout struct {
	mappingIndent int // From a key to the keys under it.
	listIndent    int // From a key to the dashes under it.
	dashWidth     int // From a dash to its element.
}

var unknownLayout = blockLayout{-1, -1, -1}

func (l blockLayout) isKnown() bool { return l.mappingIndent >= 0 && l.listIndent >= 0 }

// or fills in what l does not know from other.
func (l blockLayout) or(other blockLayout) blockLayout {
	if l.mappingIndent < 0 {
		l.mappingIndent = other.mappingIndent
	}
	if l.listIndent < 0 {
		l.listIndent, l.dashWidth = other.listIndent, other.dashWidth
	}
	return l
}

// flowStyle is how flow collections are written.
type flowStyle struct {
	comma, afterComma string // The comma with any space before it, and the space after it.
	colon             string // With the spaces around it.
	listPad, mapPad   string // The space inside the brackets.

	keyQuote, valueQuote yaml.Style // 0 to quote only what needs it.
	json                 bool

	expand        bool   // Each entry is on a line of its own.
	indent        string // What such a line is indented by.
	trailingComma bool
}

var (
	plainFlow   = flowStyle{comma: ",", afterComma: " ", colon: ": ", indent: "  "}
	compactJSON = flowStyle{comma: ",", colon: ":", keyQuote: yaml.DoubleQuotedStyle, valueQuote: yaml.DoubleQuotedStyle, json: true}
)

// showAs gives a node of a value the text that messages and reports show in its place. A value has no
// comments, and none is written with it, so its comment can carry that text.
func showAs(n *yaml.Node, text string) *yaml.Node {
	n.HeadComment = text
	return n
}

// shownAs returns the text that showAs has given a node, or "".
func shownAs(n *yaml.Node) string { return n.HeadComment }

// jsonText shows an operation's values on one line.
func jsonText(values ...*yaml.Node) string {
	w := emitter{flow: compactJSON, forMessage: true}
	for i, value := range values {
		if i > 0 {
			w.write(" ")
		}
		w.flowNode(value, "")
	}
	return string(w.out)
}

func (w *emitter) write(texts ...string) {
	for _, text := range texts {
		w.out = append(w.out, text...)
	}
}

// blockEntries writes the entries of n, from a position in the given column.
func (w *emitter) blockEntries(n *yaml.Node, column int) {
	for i := range entryCount(n) {
		if i > 0 {
			w.write(spaces(column))
		}
		w.blockEntry(entryOf(n, i), column)
	}
}

func (w *emitter) blockEntry(entry []*yaml.Node, column int) {
	if len(entry) == 1 {
		w.write("-")
	} else {
		w.key(entry[0], ":", false)
	}
	w.blockValue(entry[len(entry)-1], column, len(entry) == 1)
}

// blockValue writes what follows a colon or a dash in the given column, up to a line break.
func (w *emitter) blockValue(n *yaml.Node, column int, inList bool) {
	w.last = lastWritten{edited: true}
	inner, gap := column+w.layout.mappingIndent, " "
	switch {
	case column < 0:
		inner = 0
	case inList:
		inner, gap = column+w.layout.dashWidth, spaces(w.layout.dashWidth-len("-"))
	case n.Kind == yaml.SequenceNode:
		inner = column + w.layout.listIndent
	}

	properties := w.properties(n)
	switch {
	case isBlockCollection(n) && inList && properties == "":
		w.write(gap)
		w.blockEntries(n, inner)
	case isBlockCollection(n):
		w.write(strings.TrimRight(gap+properties, " "), w.eol, spaces(inner))
		w.blockEntries(n, inner)
	case w.literals && column >= 0 && suitsLiteral(n):
		w.write(gap, properties)
		w.literal(n.Value, inner)
	case n.Kind == yaml.ScalarNode:
		w.write(gap, properties)
		w.scalar(n, 0, false)
		w.write(w.eol)
	default:
		w.write(gap)
		w.flowNode(n, "")
		w.write(w.eol)
	}
}

// properties returns the anchor and the tag of n, each with a space after it.
func (w *emitter) properties(n *yaml.Node) (text string) {
	if w.flow.json {
		return ""
	}
	if n.Anchor != "" {
		text = "&" + n.Anchor + " "
	}
	switch {
	case n.Style&yaml.TaggedStyle == 0:
		return text
	case strings.HasPrefix(n.Tag, "!"):
		return text + n.Tag + " "
	}
	return text + "!<" + n.Tag + "> "
}

func (w *emitter) key(n *yaml.Node, colon string, inFlow bool) {
	switch {
	case w.flow.json:
		w.out = appendQuoted(w.out, n.Value)
	case n.Kind == yaml.ScalarNode:
		w.write(w.properties(n))
		w.scalar(n, w.flow.keyQuote, inFlow)
	default:
		w.flowNode(n, "")
		w.write(" ")
	}
	w.write(colon)
}

func (w *emitter) flowEntry(entry []*yaml.Node, indent string) {
	if len(entry) == 2 {
		colon := w.flow.colon
		if w.flow.keyQuote == 0 || !w.flow.json && tagOf(entry[0]) != yaml.NodeTagString {
			colon = strings.TrimRight(colon, " ") + " " // Only a quoted key can do without the space.
		}
		w.key(entry[0], colon, true)
	}
	w.flowNode(entry[len(entry)-1], indent)
}

// flowNode writes n in flow style. If it takes several lines, they start with indent.
func (w *emitter) flowNode(n *yaml.Node, indent string) {
	if w.forMessage && shownAs(n) != "" {
		w.write(shownAs(n))
		return
	}
	w.write(w.properties(n))
	switch n.Kind {
	case yaml.AliasNode:
		w.write("*", n.Value)
	case yaml.SequenceNode:
		w.flowCollection(n, "[]", w.flow.listPad, indent)
	case yaml.MappingNode:
		w.flowCollection(n, "{}", w.flow.mapPad, indent)
	default:
		w.scalar(n, w.flow.valueQuote, true)
	}
}

func (w *emitter) flowCollection(n *yaml.Node, brackets, pad, indent string) {
	first, between, last := pad, w.flow.comma+w.flow.afterComma, pad
	// KYAML writes a list of mappings as "[{", "}, {" and "}]".
	cuddles := w.flow.trailingComma && w.flow.valueQuote != 0 && n.Kind == yaml.SequenceNode && holdsOnly(n.Content, mappingShape)
	if w.flow.expand && !cuddles {
		last = w.eol + indent
		indent += w.flow.indent
		first = w.eol + indent
		between = "," + first
		if w.flow.trailingComma {
			last = "," + last
		}
	}
	w.write(brackets[:1])
	lead := first
	for entry := range slices.Chunk(n.Content, entryWidth(n)) {
		w.write(lead)
		w.flowEntry(entry, indent)
		lead = between
	}
	if len(n.Content) > 0 {
		w.write(last)
	}
	w.write(brackets[1:])
}

// scalar writes n on one line. A string gets the given quote, if there is one.
func (w *emitter) scalar(n *yaml.Node, quote yaml.Style, inFlow bool) {
	tag, style := tagOf(n), n.Style&^yaml.TaggedStyle
	if tag == yaml.NodeTagString && quote != 0 && !isMergeKey(n) {
		style = quote
	}
	switch {
	case tag == yaml.NodeTagNull && (w.flow.json || n.Value == ""):
		w.write("null")
	case w.flow.json && (tag == yaml.NodeTagBool || tag == yaml.NodeTagInt || tag == yaml.NodeTagFloat):
		w.jsonLiteral(n)
	case !w.flow.json && style == 0 && canBePlain(n.Value, inFlow):
		w.write(n.Value)
	case style == yaml.SingleQuotedStyle && !strings.ContainsFunc(n.Value, needsEscape):
		w.write("'", strings.ReplaceAll(n.Value, "'", "''"), "'")
	default:
		w.out = appendQuoted(w.out, n.Value)
	}
}

func (w *emitter) jsonLiteral(n *yaml.Node) {
	text := n.Value
	if !json.Valid([]byte(text)) {
		text = canonical(n)
	}
	if !json.Valid([]byte(text)) {
		text = n.Value
		w.err = refuse(ErrWrongType, "the value %s has no JSON form; quote it", text)
	}
	w.write(text)
}

// canBePlain reports whether text parses as one scalar without quotes.
func canBePlain(text string, inFlow bool) bool {
	switch {
	case text == "", text == "-", strings.ContainsFunc(text, needsEscape):
	case strings.ContainsAny(text[:1], " ?:,[]{}#&*!|>'\"%@`"), strings.ContainsAny(text[len(text)-1:], " :"):
	case strings.HasPrefix(text, "- "), strings.HasPrefix(text, documentStart), strings.HasPrefix(text, documentEnd):
	case strings.Contains(text, ": "), strings.Contains(text, " #"):
	case inFlow && strings.ContainsAny(text, ",[]{}?:"): // Older parsers refuse any colon there.
	default:
		return true
	}
	return false
}

// needsEscape is true of what JSON must escape, and of what a YAML reader would refuse or fold.
func needsEscape(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
}

// appendQuoted writes a double-quoted string that is both YAML and JSON.
func appendQuoted(b []byte, text string) []byte {
	b = append(b, '"')
	b = appendEscaped(b, text)
	return append(b, '"')
}

func appendEscaped(b []byte, text string) []byte {
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			b = append(b, '\\', `"\nrt`[i])
		case needsEscape(r):
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = append(b, string(r)...)
		}
	}
	return b
}

// suitsLiteral reports whether n is best written as a | block, and can be without more indicators.
func suitsLiteral(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode || n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		return false
	}
	text := n.Value
	wanted := isBlockScalar(n) || strings.Contains(text, "\n")
	return wanted && text != "" && strings.IndexAny(text, " \t\n") != 0 && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return needsEscape(r) && r != '\n' && r != '\t' })
}

func (w *emitter) literal(text string, indent int) {
	text, endsLine := strings.CutSuffix(text, "\n")
	w.write("|")
	if !endsLine {
		w.write("-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		w.write(w.eol)
		if line != "" {
			w.write(spaces(indent), line)
		}
	}
	w.write(w.eol)
	w.last = lastWritten{edited: true, blockScalar: true, indent: indent, needsBreak: endsLine}
}
