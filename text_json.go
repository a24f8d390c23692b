package upsert

import (
	"bytes"
	"encoding/json"
	"regexp"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// parseJSON turns valid JSON into nodes, in its key order. With a source, they get their positions.
// The YAML parser cannot stand in, since it refuses \/ and surrogate pairs.
func parseJSON(text []byte, positions *source) (*yaml.Node, error) {
	p := jsonReader{text: text, positions: positions}
	if positions != nil {
		p.offset = positions.lineStarts[0]
	}
	root := p.node()
	return root, p.err
}

// jsonReader relies on encoding/json to have validated the text, and to unquote strings.
type jsonReader struct {
	text      []byte
	positions *source
	offset    int
	err       error

	spare []yaml.Node  // Nodes are allocated several at a time.
	stack []*yaml.Node // The children of the open collections.
}

// peek moves on to the next value or closing bracket, and returns its first byte.
func (p *jsonReader) peek() byte {
	for c := p.text[p.offset]; c <= ' ' || c == ',' || c == ':'; c = p.text[p.offset] {
		p.offset++
	}
	return p.text[p.offset]
}

func (p *jsonReader) node() *yaml.Node {
	if len(p.spare) == 0 {
		p.spare = make([]yaml.Node, min((len(p.text)-p.offset)/8+1, 64))
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	first := p.peek()
	if p.positions != nil {
		p.positions.setPosition(n, p.offset)
	}
	switch first {
	case '[':
		n.Kind, n.Tag = yaml.SequenceNode, yaml.NodeTagSeq
		p.children(n)
	case '{':
		n.Kind, n.Tag = yaml.MappingNode, yaml.NodeTagMap
		p.children(n)
	case '"':
		n.Kind, n.Tag, n.Style = yaml.ScalarNode, yaml.NodeTagString, yaml.DoubleQuotedStyle
		n.Value = p.unquote()
	default:
		p.literal(n)
	}
	return n
}

func (p *jsonReader) children(n *yaml.Node) {
	n.Style = yaml.FlowStyle
	p.offset++
	start := len(p.stack)
	for c := p.peek(); c != ']' && c != '}'; c = p.peek() {
		child := p.node()
		p.stack = append(p.stack, child)
	}
	p.offset++
	n.Content = append(n.Content, p.stack[start:]...)
	p.stack = p.stack[:start]
}

func (p *jsonReader) unquote() string {
	start := p.offset
	p.offset, _ = quotedEnd(p.text, start)
	quoted := p.text[start:p.offset]
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var text string
	if err := json.Unmarshal(quoted, &text); err != nil {
		p.err = err
	}
	return text
}

// literal reads a number, true, false or null.
func (p *jsonReader) literal(n *yaml.Node) {
	rest := p.text[p.offset:]
	length := bytes.IndexAny(rest, ",]} \t\r\n")
	if length < 0 {
		length = len(rest)
	}
	p.offset += length
	n.Kind, n.Value = yaml.ScalarNode, string(rest[:length])
	n.Tag = n.ShortTag()
	if n.Tag == yaml.NodeTagString {
		n.Tag = yaml.NodeTagFloat // It is too large for a float64.
	}
}

var jsonOnly = regexp.MustCompile(`^(?:\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]..|\\/|[\x7f-\x9f\x{2028}\x{2029}\x{fffe}\x{ffff}])`)

// respellAsYAML respells what YAML parsers refuse in JSON: \/, surrogates and some control characters.
func respellAsYAML(text []byte) []byte {
	var edits []byteEdit
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' && text[i] < 0x7f {
			continue
		}
		var char string
		found := jsonOnly.Find(text[i:])
		if found != nil && json.Unmarshal([]byte(`"`+string(found)+`"`), &char) == nil {
			edits = append(edits, byteEdit{i, i + len(found), string(appendEscaped(nil, char))})
			i += len(found) - 1
		} else if text[i] == '\\' {
			i++
		}
	}
	if edits == nil {
		return text
	}
	return applyEdits(text, edits)
}
