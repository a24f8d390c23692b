package upsert

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Document is one YAML or JSON document together with its text,
// which lets [Stream.Rewrite] keep the lines that it does not change.
type Document struct {
	text    []byte
	root    *yaml.Node // Nil if there is only white space and comments.
	json    bool
	sources map[*yaml.Node][]byte // In JSON, the text of each collection.
}

// ParseDocument reads one document from UTF-8 text, which must not change afterwards.
// A syntax error is an [*Error] with its Line.
func ParseDocument(text []byte) (*Document, error) {
	doc, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// Node returns the document for reading, or nil if it holds only white space and comments.
func (d *Document) Node() *yaml.RNode {
	if d == nil || d.root == nil {
		return nil
	}
	return yaml.NewRNode(d.root)
}

func parseDocument(text []byte) (*Document, *Error) {
	doc := &Document{text: text, json: json.Valid(text)}
	var err error
	switch {
	case !utf8.Valid(text):
		err = errNotUTF8
	case doc.json:
		doc.sources = map[*yaml.Node][]byte{}
		doc.root, err = parseJSON(text, doc.sources)
	default:
		doc.root, err = parseYAML(bytes.NewReader(text))
	}
	if err == nil {
		return doc, nil
	}
	return nil, syntaxError(splitLines(text), err)
}

var errSeveral = refuse(ErrAmbiguous, "expected one document, found several")

func parseYAML(in io.Reader) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(in)
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		if n := doc.Content[0]; n.Tag != yaml.NodeTagNull || n.Value != "" || n.Anchor != "" || n.Style != 0 {
			if root != nil {
				return nil, errSeveral
			}
			root = n
		}
	}
}

// parseEmbedded reads the document in a string of a resource.
func parseEmbedded(text string, wantJSON bool) (*Document, error) {
	if wantJSON && strings.TrimSpace(text) == "" {
		return &Document{json: true}, nil
	}
	doc, err := parseDocument([]byte(text))
	switch {
	case wantJSON && (err != nil || !doc.json):
		return nil, refuse(ErrWrongType, "the string does not hold valid JSON; fix it, or use .yaml()")
	case err != nil && errors.Is(err, errSeveral):
		return nil, refuse(ErrAmbiguous, "the string holds several YAML documents; keep each under a key of its own")
	case err != nil:
		return nil, refuse(ErrWrongType, "line %d of the string: %v", err.Line, err.Err)
	}
	// An empty collection is as much YAML as JSON, and the path says which was meant.
	if !wantJSON && doc.json && len(doc.root.Content) == 0 {
		doc.json = false
		var err error
		doc.root, err = parseYAML(strings.NewReader(text))
		return doc, within("the string", err)
	}
	return doc, nil
}

// render writes root, which is the document's own or an edit of it.
func (d *Document) render(root *yaml.Node) ([]byte, error) {
	switch {
	case root == d.root:
		return d.text, nil
	case d.json:
		return d.renderJSON(root)
	}
	return splice(d.text, d.root, root)
}
