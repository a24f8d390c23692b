package upsert

// This file turns the text of one document into a tree, and an edited tree back into text.
// It also reads JSON, and finds the line and the cause of a syntax error.

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Document is one YAML or JSON document together with its text,
// which lets [Stream.Rewrite] keep the bytes that it does not change.
type Document struct {
	text      []byte
	root      *yaml.Node // Nil if there is only white space and comments.
	json      bool
	source    *sourceText // Nil until it is needed.
	lineBreak string      // For new lines, if the text has none to follow. May be empty.

	lent atomic.Bool // Node has been called, so the root may have been changed.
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
// If the node is changed, it no longer fits the text, and [Stream.Rewrite] refuses the document.
func (d *Document) Node() *yaml.RNode {
	if d == nil || d.root == nil {
		return nil
	}
	d.lent.Store(true)
	return yaml.NewRNode(d.root)
}

var (
	errSeveral  = refuse(ErrAmbiguous, "expected one document, found several")
	errInnerBOM = refuse(ErrAmbiguous, "a byte order mark stands inside the document, as when files are joined; put --- before it, or delete it")
	errLent     = errors.New("the document's node was changed, and its text would lose that change; encode the node, and parse the result")
	errMismatch = errors.New("the edited text would not hold the edited data, so nothing is written; " +
		"this is a bug in upsert, and reformatting the document may avoid it")
)

func parseDocument(text []byte) (*Document, *Error) {
	if err := checkMemory(estimateNodes(text)); err != nil {
		return nil, asError(err)
	}
	body := bytes.TrimPrefix(text, []byte(byteOrderMark))
	doc := &Document{text: text, json: isJSON(text)}
	var err error
	switch {
	case !utf8.Valid(text):
		err = errNotUTF8
	case doc.json:
		doc.source = newSource(text)
		doc.root, err = parseJSON(text, doc.source)
	case bytes.Contains(body, []byte(byteOrderMark)) && bytes.Contains(body, []byte("\n"+byteOrderMark)):
		// The first search rules out most text without stopping at each line.
		err = errInnerBOM
	default:
		doc.root, err = parseYAML(bytes.NewReader(asYAML11(body)))
	}
	if err != nil {
		return nil, syntaxError(newSource(asYAML11(body)), err)
	}
	return doc, nil
}

func isJSON(text []byte) bool { return json.Valid(bytes.TrimPrefix(text, []byte(byteOrderMark))) }

// asYAML11 hides a %YAML 1.2 directive, which the parser refuses although it reads such text.
func asYAML11(text []byte) []byte {
	start := skipFiller(text, 0)
	if !bytes.HasPrefix(text[start:], []byte("%YAML 1.2")) {
		return text
	}
	return applyEdits(text, []byteEdit{{start, start + len("%YAML 1.2"), "%YAML 1.1"}})
}

func parseYAML(in io.Reader) (root *yaml.Node, err error) {
	decoder := yaml.NewDecoder(in)
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isMissing(doc.Content[0]):
		case root != nil:
			return nil, errSeveral
		default:
			root = doc.Content[0]
		}
	}
}

// checkUnchanged refuses a document whose node a caller has changed.
func (d *Document) checkUnchanged() error {
	if !d.lent.Load() {
		return nil
	}
	fresh, err := parseDocument(d.text)
	if err != nil || !sameTree(fresh.root, d.root, sameParse) {
		return errLent
	}
	return nil
}

// rewrite returns the document for an edited root, and the edits that lead there.
// The text is parsed again, so that a fault of the splicer cannot reach a user's file.
func (d *Document) rewrite(edited *yaml.Node, changes *draft) (*Document, []byteEdit, error) {
	roots := []*yaml.Node{edited}
	changes.fixAliases(roots)
	edited = roots[0]

	edits, err := spliceDocument(d, edited, changes)
	if err != nil {
		return nil, nil, err
	}
	done := 0
	for _, e := range edits {
		if e.from < done || e.to < e.from || e.to > len(d.text) {
			return nil, nil, errMismatch
		}
		done = e.to
	}
	result, failure := parseDocument(applyEdits(d.text, edits))
	if failure != nil && errors.Is(failure, errMemory) {
		return nil, nil, errMemory
	}
	if failure != nil || d.json && !result.json || !sameTree(result.root, edited, sameMeaning) {
		return nil, nil, errMismatch
	}
	return result, edits, nil
}

// sameTree compares two trees node by node, without following aliases.
func sameTree(a, b *yaml.Node, same func(a, b *yaml.Node, isKey bool) bool) bool {
	var visit func(a, b *yaml.Node, isKey bool) bool
	visit = func(a, b *yaml.Node, isKey bool) bool {
		if a == nil || b == nil || a.Kind != b.Kind || a.Anchor != b.Anchor || len(a.Content) != len(b.Content) || !same(a, b, isKey) {
			return false
		}
		for i := range a.Content {
			if !visit(a.Content[i], b.Content[i], a.Kind == yaml.MappingNode && i%2 == 0) {
				return false
			}
		}
		return true
	}
	return visit(a, b, false)
}

// sameMeaning reports whether a node that was read back stands for the one that was written.
func sameMeaning(read, written *yaml.Node, isKey bool) bool {
	switch {
	case read.Value == written.Value && read.Tag == written.Tag && read.Style == written.Style:
		return true
	case read.Kind != yaml.ScalarNode:
		return read.Value == written.Value && read.Tag == written.Tag
	case isKey && read.Value == written.Value: // JSON has only strings as keys.
		return isMergeKey(read) == isMergeKey(written)
	}
	return scalarFingerprint(read) == scalarFingerprint(written)
}

// sameParse reports whether a node is still as the parser made it.
func sameParse(a, b *yaml.Node, _ bool) bool {
	texts := func(n *yaml.Node) []string {
		return []string{n.Value, n.Tag, n.HeadComment, n.LineComment, n.FootComment}
	}
	return a.Style == b.Style && a.Line == b.Line && a.Column == b.Column && slices.Equal(texts(a), texts(b))
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError gives a parser's error its line and, where it can, its cause.
func syntaxError(s *sourceText, err error) *Error {
	line := s.faultyLine(err)
	switch message := err.Error(); {
	case strings.Contains(message, "unknown anchor"):
		err = errDangling // The parser's message quotes what may be a password.
	case strings.Contains(message, "exceeded max depth"):
		err = errDepth
	case parserPrefix.MatchString(message):
		err = errors.New(parserPrefix.ReplaceAllString(message, "invalid YAML: ") + s.hint(line))
	}
	return errorAtLine(line, err)
}

// lineFeed is an io.Reader of the first lines of a source.
type lineFeed struct {
	source      *sourceText
	count, read int
	current     []byte
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.current) == 0 {
		if f.read >= f.count {
			return 0, io.EOF
		}
		f.current = f.source.lines(f.read, f.read+1)
		f.read++
	}
	n := copy(p, f.current)
	f.current = f.current[n:]
	return n, nil
}

// parseJSON turns valid JSON into nodes, in its key order. With a source, they get their positions.
// The YAML parser cannot stand in, since it refuses \/ and surrogate pairs.
func parseJSON(text []byte, positions *sourceText) (*yaml.Node, error) {
	return new(nodeBlocks).parseJSON(text, positions)
}

// nodeBlocks allocates nodes, and their lists of children, several at a time.
type nodeBlocks struct {
	nodes    []yaml.Node // The length is how much of the newest block is in use.
	children []*yaml.Node
}

// reset lets the newest blocks be used again. Nothing may still refer to their nodes.
func (b *nodeBlocks) reset() {
	clear(b.nodes)
	b.nodes, b.children = b.nodes[:0], b.children[:0]
}

// grown returns a block with room for count more items. Each new one is larger, up to a limit.
func grown[T any](block []T, count int) []T {
	if len(block)+count <= cap(block) {
		return block
	}
	return make([]T, 0, max(count, min(2*cap(block)+4, 4096)))
}

func (b *nodeBlocks) parseJSON(text []byte, positions *sourceText) (*yaml.Node, error) {
	p := jsonReader{text: text, copied: string(text), positions: positions, blocks: b}
	if positions != nil {
		p.offset = positions.lineStarts[0]
	}
	root := p.node()
	return root, p.err
}

// jsonReader relies on encoding/json to have validated the text, and to unquote strings.
type jsonReader struct {
	text      []byte
	copied    string // The same, so that each scalar is a part of one string.
	positions *sourceText
	offset    int
	err       error

	blocks *nodeBlocks
	stack  []*yaml.Node // The children of the open collections.
}

// peek moves on to the next value or closing bracket, and returns its first byte.
func (p *jsonReader) peek() byte {
	for c := p.text[p.offset]; c <= ' ' || c == ',' || c == ':'; c = p.text[p.offset] {
		p.offset++
	}
	return p.text[p.offset]
}

func (p *jsonReader) node() *yaml.Node {
	block := grown(p.blocks.nodes, 1)
	p.blocks.nodes = block[:len(block)+1]
	n := &p.blocks.nodes[len(block)]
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
	block := grown(p.blocks.children, len(p.stack)-start)
	p.blocks.children = append(block, p.stack[start:]...) //nolint:gocritic // The block may be a new one.
	n.Content = slices.Clip(p.blocks.children[len(block):])
	p.stack = p.stack[:start]
}

func (p *jsonReader) unquote() string {
	start := p.offset
	p.offset, _ = quotedEnd(p.text, start)
	quoted := p.text[start:p.offset]
	if bytes.IndexByte(quoted, '\\') < 0 {
		return p.copied[start+1 : p.offset-1]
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
	n.Kind, n.Value = yaml.ScalarNode, p.copied[p.offset:p.offset+length]
	p.offset += length
	if length < 19 && isDecimal(n.Value) { // ShortTag is slow.
		n.Tag = yaml.NodeTagInt
		return
	}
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
