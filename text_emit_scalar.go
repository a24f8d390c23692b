package upsert

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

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
