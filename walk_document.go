package upsert

import (
	"errors"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func (w *walker) intoYAML(at place, s *step, rest []*step) (*yaml.Node, error) {
	return w.intoDocument(&at, s, rest, false)
}

func (w *walker) intoJSON(at place, s *step, rest []*step) (*yaml.Node, error) {
	return w.intoDocument(&at, s, rest, true)
}

// intoDocument parses the string, edits that document, and gives
// the string the document's new text.
func (w *walker) intoDocument(at *place, s *step, rest []*step, asJSON bool) (*yaml.Node, error) {
	if at.shape() == scalar && tagOf(at.node) != yaml.NodeTagString {
		return nil, refuse(ErrWrongType, "expected a string that holds a document, found another scalar; fix the path, or narrow the target")
	}
	doc, err := parseEmbedded(textOf(at.node), asJSON, at.draft.stringEdits[at.node].parsed)
	if err != nil {
		return nil, err
	}
	inner := at.child(view{}, segment{form: speltSegment, name: s.spelling}, typing{})
	inner.view = w.reader.open(doc.root)
	inner.draft, inner.inString = newDraft(new(anchorLog)), true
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

// checkUnencrypted refuses a change to a document that SOPS has encrypted. Its checksum covers
// every value, also those that are not encrypted.
func checkUnencrypted(r *reader, document view) error {
	if !isEncrypted(r, document) {
		return nil
	}
	return refuse(ErrAmbiguous, "the document is encrypted with SOPS, and would no longer decrypt after a change; "+
		"decrypt it, edit it and encrypt it again, or exclude it")
}
