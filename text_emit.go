package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// emitter writes nodes that the source does not have, in the style of their neighbours.
// kyaml's encoder cannot: it has one indentation, one spacing and one line break.
type emitter struct {
	out      []byte
	err      error
	eol      string
	layout   blockLayout
	flow     flowStyle
	literals bool        // It may write | blocks.
	last     lastWritten // What its output ends with.
}

// jsonText shows an operation's values on one line.
func jsonText(values ...*yaml.Node) string {
	w := emitter{flow: compactJSON}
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
	cuddles := w.flow.trailingComma && w.flow.valueQuote != 0 && n.Kind == yaml.SequenceNode && holdsOnly(n.Content, mapping)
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
