package upsert

// This file has the steps that go into a string: .yaml(), .json(), .split() and [--flag]. Each reads
// the string as a tree, walks on in that, and writes the string again if the tree has changed.

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// intoString returns the place of the tree that a step reads from a string. That is a document of
// its own, so it has its own draft. The caller gives it its view.
func (at *place) intoString(holder view, s *step, t typing) place {
	inner := at.child(holder, segment{form: speltSegment, name: s.spelling}, t)
	inner.draft, inner.inString = newDraft(new(anchorLog)), true
	return inner
}

func (w *walker) intoYAML(at place, s *step, rest []*step) (*yaml.Node, error) {
	return w.intoDocument(&at, s, rest, false)
}

func (w *walker) intoJSON(at place, s *step, rest []*step) (*yaml.Node, error) {
	return w.intoDocument(&at, s, rest, true)
}

// intoDocument parses the string, edits that document, and gives
// the string the document's new text.
func (w *walker) intoDocument(at *place, s *step, rest []*step, asJSON bool) (*yaml.Node, error) {
	if at.shape() == scalarShape && tagOf(at.node) != yaml.NodeTagString {
		return nil, refuse(ErrWrongType, "expected a string that holds a document, found another scalar; fix the path, or narrow the target")
	}
	doc, err := parseEmbedded(textOf(at.node), asJSON, at.draft.stringEdits[at.node].parsed)
	if err != nil {
		return nil, err
	}
	inner := at.intoString(view{}, s, typing{})
	inner.view = w.reader.open(doc.root)
	edited, err := w.descend(s, inner, rest)
	if edited == nil {
		return nil, err
	}
	if err := checkUnencrypted(w.reader, inner.view); err != nil {
		return nil, err
	}
	edited, err = inner.draft.replace(inner.view, edited)
	if err != nil {
		return nil, err
	}
	result, edits, err := doc.rewrite(edited, inner.draft)
	if err != nil {
		return nil, err
	}
	return at.draft.editString(at.view, string(result.text), stringEdit{edits: edits, parsed: result.root}), nil
}

// parseEmbedded reads the document in a string. If an earlier operation has written the string, it has
// also parsed it to check it, and that tree is used again.
func parseEmbedded(text string, asJSON bool, parsed *yaml.Node) (*Document, error) {
	if asJSON && strings.TrimSpace(text) == "" {
		return &Document{text: []byte(text), json: true}, nil
	}
	doc := &Document{text: []byte(text), root: parsed}
	var err *Error
	if parsed == nil {
		doc, err = parseDocument(doc.text)
	} else {
		doc.json = isJSON(doc.text)
	}
	switch {
	case err != nil && errors.Is(err, errMemory):
		return nil, errMemory
	case asJSON && (err != nil || !doc.json):
		return nil, refuse(ErrWrongType, "the string does not hold valid JSON; fix it, or use .yaml()")
	case err != nil && errors.Is(err, errSeveral):
		return nil, refuse(ErrAmbiguous, "the string holds several YAML documents; keep each under a key of its own")
	case err != nil:
		return nil, refuse(ErrWrongType, "line %d of the string: %v", err.Line, err.Err)
	}
	if !asJSON && doc.json && len(doc.root.Content) == 0 {
		doc.json = false // An empty collection is as much YAML as JSON, and the path says which is meant.
	}
	return doc, nil
}

// intoBase64 takes a .base64(), which leads to the text that a string encodes.
func (w *walker) intoBase64(at place, s *step, rest []*step) (*yaml.Node, error) {
	encoded := textOf(at.node)
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !utf8.Valid(text) {
		return nil, refuse(ErrWrongType, "the string is not text in base64; fix the path, or narrow the target")
	}
	inner := at.intoString(view{}, s, typing{})
	if at.shape() == scalarShape {
		inner.view = w.reader.open(newString(string(text), 0))
	}
	edited, err := w.descend(s, inner, rest)
	if edited == nil {
		return nil, err
	}
	return at.draft.editString(at.view, wrapLike(base64.StdEncoding.EncodeToString([]byte(edited.Value)), encoded), stringEdit{}), nil
}

// wrapLike breaks a long word into lines like those of an old one, as the base64 command does.
func wrapLike(word, old string) string {
	lines := strings.Fields(old)
	ending := old[len(strings.TrimRight(old, "\r\n")):]
	if len(lines) < 2 {
		return word + ending
	}
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(word), len(lines[0]))), []byte("\n"))) + ending
}

// checkUnencrypted refuses a change to a document that SOPS has encrypted. Its checksum covers
// every value, also those that are not encrypted.
func checkUnencrypted(r *reader, document view) error {
	if !isEncrypted(r, document) {
		return nil
	}
	return refuse(ErrAmbiguous, "the document is encrypted with SOPS, and would no longer decrypt after a change; "+
		"decrypt it, edit it and encrypt it again, or exclude it")
}

// splitString is a string as a list of parts. Blank parts are not in the list, but stay in the text.
type splitString struct {
	separator string
	parts     []*yaml.Node
	gaps      []string // The text before each part, and then that after the last.
}

func splitText(text, separator string) splitString {
	s := splitString{separator: separator}
	count := strings.Count(text, separator) + 1
	nodes := make([]yaml.Node, count)
	s.parts, s.gaps = make([]*yaml.Node, 0, count), make([]string, 0, count+1)
	start, gapStart := 0, 0
	for raw := range strings.SplitSeq(text, separator) {
		if part := strings.TrimSpace(raw); part != "" {
			from := start + len(raw) - len(strings.TrimLeftFunc(raw, unicode.IsSpace))
			n := &nodes[len(s.parts)]
			n.Kind, n.Tag, n.Style, n.Value = yaml.ScalarNode, yaml.NodeTagString, yaml.DoubleQuotedStyle, part // It is text, whatever it looks like.
			s.parts = append(s.parts, n)
			s.gaps = append(s.gaps, text[gapStart:from])
			gapStart = from + len(part)
		}
		start += len(raw) + len(separator)
	}
	s.gaps = append(s.gaps, text[gapStart:])
	return s
}

// usualGap is what goes before a new part: the last gap that has no blank part in it.
func (s *splitString) usualGap() string {
	for i := len(s.parts) - 1; i > 0; i-- {
		if gap := s.gaps[i]; strings.Count(gap, s.separator) == 1 || strings.TrimSpace(s.separator) == "" {
			return gap
		}
	}
	return s.separator
}

// join returns the text for the edited parts. Those that were there keep the spacing before them.
func (s *splitString) join(edited []*yaml.Node, d *draft) (string, error) {
	if len(edited) == 0 {
		return "", nil
	}
	origins, _ := d.align(newList(s.parts...), newList(edited...))
	usual := s.usualGap()
	var text strings.Builder
	if len(s.parts) > 0 {
		text.WriteString(s.gaps[0])
	}
	for i, part := range edited {
		gap := usual
		if origins[i] > 0 {
			gap = s.gaps[origins[i]]
		}
		if i > 0 {
			text.WriteString(gap)
		}
		text.WriteString(part.Value)
	}
	if len(s.parts) > 0 {
		text.WriteString(s.gaps[len(s.parts)])
	}
	if !splitsInto(text.String(), s.separator, edited) {
		return "", refuse(ErrWrongType, "a part would run into the separator %q beside it; change the value", s.separator)
	}
	return text.String(), nil
}

func splitsInto(text, separator string, parts []*yaml.Node) bool {
	for raw := range strings.SplitSeq(text, separator) {
		part := strings.TrimSpace(raw)
		if part == "" {
			continue
		}
		if len(parts) == 0 || parts[0].Value != part {
			return false
		}
		parts = parts[1:]
	}
	return len(parts) == 0
}

// lineAround is the white space that belongs to one line.
type lineAround struct {
	blanks   string // The blank lines above it.
	indent   string
	trailing string // Up to its line break.
}

func (s *splitString) around(i int) (line lineAround) {
	above := s.gaps[i]
	if i > 0 {
		_, above, _ = strings.Cut(above, "\n")
	}
	start := strings.LastIndex(above, "\n") + 1
	trailing, _, _ := strings.Cut(s.gaps[i+1], "\n")
	return lineAround{above[:start], above[start:], strings.TrimSuffix(trailing, "\r")}
}

// isDoubleSpaced reports whether a blank line stands between any two lines.
func (s *splitString) isDoubleSpaced() bool {
	return len(s.parts) > 1 && !slices.ContainsFunc(s.gaps[1:len(s.parts)], func(gap string) bool { return strings.Count(gap, "\n") < 2 })
}

// joinLines is join for lines. Those that were there keep their white space, and new ones are
// indented like the neighbour that the position names.
func (s *splitString) joinLines(edited []*yaml.Node, d *draft, position Position) string {
	if len(edited) == 0 {
		return ""
	}
	eol := firstLineBreak([]byte(strings.Join(s.gaps, "")))
	origins, kept := d.align(newList(s.parts...), newList(edited...))
	var text strings.Builder
	previous := noElement
	for j, i := range origins {
		var line lineAround
		if i == noElement {
			line.indent = s.indentAfter(previous, kept, position)
			if j > 0 && origins[j-1] != noElement && s.isDoubleSpaced() {
				line.blanks = eol
			}
		} else {
			line, previous = s.around(i), i
		}
		if j > 0 {
			text.WriteString(eol)
		}
		own := strings.TrimLeft(edited[j].Value, "\n")
		text.WriteString(line.blanks + strings.Repeat(eol, len(edited[j].Value)-len(own)) + line.indent + own + line.trailing)
	}
	if _, below, endsLine := strings.Cut(s.gaps[len(s.parts)], "\n"); endsLine && len(s.parts) > 0 {
		text.WriteString(eol + below)
	}
	return text.String()
}

// indentAfter returns the indentation for a new line after the old line previous, which may be noElement.
// A line that opens or closes a block is no example for the lines inside it.
func (s *splitString) indentAfter(previous int, kept []bool, position Position) string {
	next := previous + 1
	switch {
	case len(s.parts) == 0:
		return ""
	case previous == noElement, next < len(s.parts) && !kept[next] && position != "": // It takes the place of a removed line.
		return s.around(next).indent
	case !slices.Contains(kept[next:], true):
		return s.around(previous).indent
	}
	last := s.parts[previous].Value
	opens, closes := strings.ContainsAny(last[len(last)-1:], "{[("), strings.ContainsAny(s.parts[next].Value[:1], "}])")
	if !closes && (opens || position == PositionBefore) {
		return s.around(next).indent
	}
	return s.around(previous).indent
}

// intoParts takes a .split(",").
func (w *walker) intoParts(at place, s *step, rest []*step) (*yaml.Node, error) {
	if err := checkMemory(strings.Count(textOf(at.node), s.name)); err != nil {
		return nil, err
	}
	split := splitText(textOf(at.node), s.name)
	inner := at.intoString(view{}, s, partsTyping(s.name))
	if at.shape() == scalarShape {
		inner.view = w.reader.open(newList(split.parts...))
	}
	edited, err := w.descend(s, inner, rest)
	if edited == nil {
		return nil, err
	}
	var text string
	if s.name == "\n" {
		text = split.joinLines(edited.Content, inner.draft, w.op.edit.position)
	} else if text, err = split.join(edited.Content, inner.draft); err != nil {
		return nil, err
	}
	return at.draft.editString(at.view, text, stringEdit{}), nil
}

// intoFlag takes a [--flag], which leads to that flag's value in either spelling.
func (w *walker) intoFlag(at place, s *step, rest []*step) (*yaml.Node, error) {
	position, err := findFlag(at.elements(), s.name)
	if err != nil || position == noElement && (!s.creates || !w.op.adds()) {
		return nil, err
	}

	var word view // The element that holds the value.
	prefix := s.name + "="
	if position != noElement {
		if textOf(at.node.Content[position]) == s.name {
			position, prefix = position+1, ""
		} else {
			prefix = textOf(at.node.Content[position])[:len(prefix)] // It may end in a space.
		}
		word = w.reader.element(at.view, position)
	}
	inner := at.intoString(word, s, typing{})
	inner.view = w.reader.open(newString(strings.TrimPrefix(textOf(word.node), prefix), 0))
	inner.created = at.created || position == noElement
	edited, err := w.descend(s, inner, rest)
	if edited == nil {
		return nil, err
	}

	if prefix == "" && !isArgument(edited) {
		return nil, refuse(ErrAmbiguous, "the new value of %[1]s would be read as a flag; write it as %[1]s=... first", s.name)
	}
	replacement := at.draft.editString(word, prefix+edited.Value, stringEdit{})
	if position == noElement {
		return w.insertElement(&at, len(at.elements()), replacement), nil
	}
	return w.setElement(&at, nil, position, word, replacement)
}

// findFlag returns the position of the one occurrence of a flag that has a value, or noElement.
func findFlag(elements []*yaml.Node, name string) (position int, err error) {
	position = noElement
	for i, n := range elements {
		flag := parseFlag(textOf(n))
		switch {
		case flag.name != name:
		case position != noElement:
			return 0, refuse(ErrAmbiguous, "%s is given more than once; set it with byFlag first, or choose one by its index", name)
		case flag.isBare() && unitLength(elements[i:]) == 1:
			return 0, refuse(ErrWrongType, "%[1]s has no value; set it as %[1]s=... with byFlag first", name)
		default:
			position = i
		}
	}
	return position, nil
}
