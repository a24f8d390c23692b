package upsert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// parseJSON reads valid JSON into nodes, in its key order, and notes the text of each collection
// in sources. The YAML parser cannot stand in: it refuses \/ and surrogate pairs.
func parseJSON(text []byte, sources map[*yaml.Node][]byte) (*yaml.Node, error) {
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, sources: sources, line: 1}
	p.UseNumber()
	return p.node()
}

type jsonParser struct {
	*json.Decoder
	text         []byte
	sources      map[*yaml.Node][]byte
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
		p.sources[n] = p.text[end-1 : p.InputOffset()]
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

// renderJSON writes root with the indentation and the outer white space of the original.
func (d *Document) renderJSON(root *yaml.Node) ([]byte, error) {
	body := bytes.TrimSpace(d.text)
	start := bytes.Index(d.text, body)
	w := jsonWriter{out: append(make([]byte, 0, len(d.text)+256), d.text[:start]...), sources: d.sources}
	if _, second, multiline := bytes.Cut(body, []byte("\n")); multiline {
		w.newline, w.indent = "\n", string(second[:len(second)-len(bytes.TrimLeft(second, " \t"))])
	}
	w.write(root, 0)
	return append(w.out, d.text[start+len(body):]...), w.err
}

// jsonText shows an operation's values on one line.
func jsonText(values ...*yaml.Node) string {
	var w jsonWriter
	for _, value := range values {
		w.write(value, 0)
		w.out = append(w.out, ' ')
	}
	return strings.TrimSuffix(string(w.out), " ")
}

// jsonWriter writes a tree that has no aliases.
type jsonWriter struct {
	out             []byte
	err             error
	newline, indent string
	sources         map[*yaml.Node][]byte
}

func (w *jsonWriter) write(n *yaml.Node, depth int) {
	switch source, s := w.sources[n], shapeOf(n); {
	case source != nil:
		w.out = append(w.out, source...)
	case s == null:
		w.out = append(w.out, "null"...)
	case s == scalar:
		w.scalar(n)
	case s == list:
		w.collection(n, "[]", depth)
	default:
		w.collection(n, "{}", depth)
	}
}

func (w *jsonWriter) collection(n *yaml.Node, brackets string, depth int) {
	w.out = append(w.out, brackets[0])
	width := entryWidth(n)
	for i := 0; i < len(n.Content); i += width {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.startLine(depth + 1)
		if width == 2 {
			w.out = append(appendJSONString(w.out, n.Content[i].Value), ": "[:1+len(w.newline)]...)
		}
		w.write(n.Content[i+width-1], depth+1)
	}
	if len(n.Content) > 0 {
		w.startLine(depth)
	}
	w.out = append(w.out, brackets[1])
}

func (w *jsonWriter) startLine(depth int) {
	w.out = append(append(w.out, w.newline...), strings.Repeat(w.indent, depth)...)
}

func (w *jsonWriter) scalar(n *yaml.Node) {
	tag := tagOf(n)
	if tag != yaml.NodeTagBool && tag != yaml.NodeTagInt && tag != yaml.NodeTagFloat {
		w.out = appendJSONString(w.out, n.Value)
		return
	}
	text := n.Value
	if !json.Valid([]byte(text)) {
		if text = canonical(n, tag); !json.Valid([]byte(text)) {
			w.err = refuse(ErrWrongType, "the value %s has no JSON form; quote it", n.Value)
		}
	}
	w.out = append(w.out, text...)
}

var jsonOnly = regexp.MustCompile(`^(?:\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[dD][89a-fA-F]..|\\/|[\x7f-\x9f\x{2028}\x{2029}\x{fffe}\x{ffff}])`)

// asYAML respells what YAML parsers refuse in JSON text: \/, surrogates and some control characters.
func asYAML(text []byte) []byte {
	var out []byte
	done := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' && text[i] < 0x7f {
			continue
		}
		var char string
		if found := jsonOnly.Find(text[i:]); found != nil && json.Unmarshal([]byte(`"`+string(found)+`"`), &char) == nil {
			quoted := appendJSONString(nil, char)
			out = append(append(out, text[done:i]...), quoted[1:len(quoted)-1]...)
			done = i + len(found)
			i = done - 1
		} else if text[i] == '\\' {
			i++
		}
	}
	return append(out, text[done:]...)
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
