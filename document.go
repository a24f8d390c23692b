package upsert

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Document is one YAML or JSON document together with its text,
// which lets [Stream.Rewrite] keep the lines that it does not change.
type Document struct {
	text []byte
	root *yaml.Node // Nil if there is only white space and comments.
	json bool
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
	root, err := doc.parse(text)
	if err == nil {
		doc.root = root
		return doc, nil
	}
	// The parser gives the line where the enclosing block starts, or none. The line at fault
	// is the first with which the text fails in the same way.
	ends := lineEnds(text)
	line := sort.Search(len(ends)-1, func(i int) bool {
		_, partial := doc.parse(text[:ends[i]])
		return partial != nil && partial.Error() == err.Error()
	})
	if strings.Contains(err.Error(), "unknown anchor") {
		err = errDangling // The parser's message quotes what may be a password.
	} else if prefix := parserPrefix.FindString(err.Error()); prefix != "" {
		err = errors.New("invalid YAML: " + strings.TrimPrefix(err.Error(), prefix))
	}
	failure := newError(err)
	failure.Line = line + 1
	return nil, failure
}

var (
	parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	errSeveral   = refuse(ErrAmbiguous, "expected one document, found several")
)

func (d *Document) parse(text []byte) (root *yaml.Node, err error) {
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	if d.json {
		return parseJSON(text)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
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
		doc.root, err = doc.parse(doc.text)
		return doc, within("the string", err)
	}
	return doc, nil
}

// notYAML finds what JSON allows and YAML parsers refuse, once escaped backslashes are gone.
var notYAML = regexp.MustCompile(`\\/|\\u[dD][89a-fA-F]|[\x7f-\x9f\x{fffe}\x{ffff}]`)

// render writes root, which is the document's own or an edit of it.
func (d *Document) render(root *yaml.Node) ([]byte, error) {
	switch {
	case d.json && (root != d.root || notYAML.Match(bytes.ReplaceAll(d.text, []byte(`\\`), nil))):
		return renderJSON(root, d.text)
	case root == d.root:
		return d.text, nil
	}
	return splice(d.text, d.root, root)
}

// lineEnds returns the offset after each line, counting lines as the YAML parser does.
func lineEnds(text []byte) []int {
	ends := make([]int, 0, bytes.Count(text, []byte("\n"))+1)
	for i, c := range text {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n")) || c >= utf8.RuneSelf && endsInUnicodeBreak(text[:i+1]) || i == len(text)-1 {
			ends = append(ends, i+1)
		}
	}
	return ends
}

func endsInUnicodeBreak(text []byte) bool {
	r, _ := utf8.DecodeLastRune(text)
	return r == '\u0085' || r == '\u2028' || r == '\u2029'
}
