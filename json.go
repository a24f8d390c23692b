package upsert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// parseJSON reads valid JSON into nodes, in its key order. The YAML parser cannot stand in:
// it refuses \/ and surrogate pairs.
func parseJSON(text []byte) (*yaml.Node, error) {
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	return p.node()
}

type jsonParser struct {
	*json.Decoder
	text         []byte
	offset, line int
}

func (p *jsonParser) node() (n *yaml.Node, err error) {
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	end := int(p.InputOffset())
	p.line += bytes.Count(p.text[p.offset:end], []byte("\n"))
	p.offset = end
	switch t := token.(type) {
	case json.Delim:
		if n = newList(); t == '{' {
			n = newMapping()
		}
		n.Line = p.line
		for p.More() {
			child, err := p.node()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = p.Token()
		return n, err
	case string:
		n = newString(t, 0)
	case nil:
		n = newNull()
	default:
		n = &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(t)}
		if n.Tag = n.ShortTag(); n.Tag == yaml.NodeTagString {
			n.Tag = yaml.NodeTagFloat // Too large for a float64.
		}
	}
	n.Line = p.line
	return n, nil
}

// renderJSON writes root with the indentation and the outer white space of original.
func renderJSON(root *yaml.Node, original []byte) ([]byte, error) {
	body := bytes.TrimSpace(original)
	start := bytes.Index(original, body)
	out := bytes.NewBuffer(bytes.Clone(original[:start]))
	text := appendJSON(make([]byte, 0, len(original)), root)
	var err error
	if _, second, multiline := bytes.Cut(body, []byte("\n")); multiline {
		err = json.Indent(out, text, "", string(second[:len(second)-len(bytes.TrimLeft(second, " \t"))]))
	} else {
		err = json.Compact(out, text)
	}
	if err != nil {
		return nil, errors.New("a value, such as .inf or .nan, has no JSON form; quote it")
	}
	return append(out.Bytes(), original[start+len(body):]...), nil
}

// jsonText shows an operation's values on one line.
func jsonText(values ...*yaml.Node) string {
	var b []byte
	for _, value := range values {
		b = append(appendJSON(b, value), ' ')
	}
	return strings.TrimSuffix(string(b), " ")
}

// appendJSON writes a tree that has no aliases.
func appendJSON(b []byte, n *yaml.Node) []byte {
	switch s := shapeOf(n); s {
	case null:
		return append(b, "null"...)
	case scalar:
		switch tag := tagOf(n); {
		case tag == yaml.NodeTagFloat && json.Valid([]byte(n.Value)), tag == yaml.NodeTagInt && n.Value == "-0":
			return append(b, n.Value...)
		case tag == yaml.NodeTagBool, tag == yaml.NodeTagInt, tag == yaml.NodeTagFloat:
			return append(b, canonical(n, tag)...)
		}
		return appendJSONString(b, n.Value)
	case list:
		b = append(b, '[')
		for i, item := range n.Content {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendJSON(b, item)
		}
		return append(b, ']')
	default:
		b = append(b, '{')
		for i := 1; i < len(n.Content); i += 2 {
			if i > 1 {
				b = append(b, ',')
			}
			b = appendJSON(append(appendJSONString(b, n.Content[i-1].Value), ':'), n.Content[i])
		}
		return append(b, '}')
	}
}

// appendJSONString escapes what JSON must, and also what a YAML reader would refuse or fold.
func appendJSONString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			b = append(b, '\\', `"\nrt`[i])
		case r < ' ', 0x7f <= r && r <= 0x9f, r == 0x2028, r == 0x2029, r == 0xfeff, r == 0xfffe, r == 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = append(b, string(r)...)
		}
	}
	return append(b, '"')
}
