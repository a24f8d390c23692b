package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file has the steps that choose among the elements of a list.

const indexAdvice = "narrow the target, or use [*] or [name=...] to skip such resources"

func (w *walker) intoIndex(at place, s *step, rest []*step) (*yaml.Node, error) {
	if at.shape() == null {
		return nil, refuse(ErrNotFound, "no element [%d], since there is no list; "+indexAdvice, s.index)
	}
	i, length := s.index, len(at.elements())
	if i < 0 {
		i += length
	}
	if i < 0 || i >= length {
		return nil, refuse(ErrNotFound, "no element [%d] in a list of %d; "+indexAdvice, s.index, length)
	}
	element := w.elementAt(&at, i)
	return w.intoElement(&at, nil, i, &element, s, rest)
}

// intoElement is intoField for element i of a list.
func (w *walker) intoElement(at *place, out *yaml.Node, i int, element *place, s *step, rest []*step) (*yaml.Node, error) {
	var before string
	if at.typ.traits().expands {
		before = variableValue(w.reader, element.view)
	}
	edited, err := w.descend(s, *element, rest)
	if edited == nil {
		return out, err
	}
	if err := w.checkNewReferences(at, i, before, edited); err != nil {
		return nil, element.locate(w.reader, err)
	}
	return w.setElement(at, out, i, element.view, edited)
}

// checkNewReferences refuses an edit that makes the env entry at a position refer to a later one.
func (w *walker) checkNewReferences(at *place, position int, before string, edited *yaml.Node) error {
	if !at.typ.traits().expands {
		return nil
	}
	old := references(before)
	added := slices.DeleteFunc(references(variableValue(w.reader, w.reader.open(edited))), func(name string) bool {
		return slices.Contains(old, name)
	})
	if len(added) == 0 {
		return nil
	}
	return checkOrder(variablePositions(w.reader, at.view), position, added, "the variable")
}

func (w *walker) elementAt(at *place, i int) place {
	v := w.reader.element(at.view, i)
	return at.intoElement(v, i, at.element(w.reader, v))
}

// setElement is place.setField for element i of a list.
func (w *walker) setElement(at *place, out *yaml.Node, i int, old view, edited *yaml.Node) (*yaml.Node, error) {
	if out == nil {
		out = at.draft.writable(at.view, list)
	}
	return out, at.draft.setElement(out, i, old, edited)
}

// insertElement returns the writable copy of a list, with a new element at position i.
func (w *walker) insertElement(at *place, i int, element *yaml.Node) *yaml.Node {
	out := at.draft.writable(at.view, list)
	out.Content = slices.Insert(out.Content, i, element)
	return out
}

// intoElements takes a [*] or a filter.
func (w *walker) intoElements(at place, s *step, rest []*step) (out *yaml.Node, err error) {
	selected := false
	for i := range at.elements() {
		element := w.elementAt(&at, i)
		if s.filter != nil {
			holds, err := w.holds(&element, s.filter)
			if err := element.locate(w.reader, err); err != nil {
				return nil, err
			}
			if !holds || element.shape() != mapping {
				continue
			}
		}
		selected = true
		out, err = w.intoElement(&at, out, i, &element, s, rest)
		if err != nil {
			return nil, err
		}
	}
	if selected || !s.creates || !w.op.adds() {
		return out, nil
	}
	return w.intoNewElement(&at, s, rest)
}

// holds applies a filter. A misspelt field would pass a negated test everywhere, so that is refused.
func (w *walker) holds(at *place, f filter) (bool, error) {
	for i := range f {
		if p := &f[i]; p.negated && w.reader.lookup(at.view, p.key[0]).node == nil {
			if err := w.checkFilterKey(at.typing, p); err != nil {
				return false, err
			}
		}
	}
	return f.holds(w.reader, at.view), nil
}

// checkFilterKey refuses a predicate on a field that a built-in type lacks.
func (w *walker) checkFilterKey(t typing, p *predicate) error {
	for _, name := range p.key {
		if t.typ.is(listType) {
			t.typ = t.typ.element
		}
		if t.lacks(name) && !p.trusted {
			return t.typ.unknownField(name, w.rootType)
		}
		t = t.field(name)
	}
	return nil
}

// intoNewElement walks into the element that a ? describes, and adds it if a list in it changes.
func (w *walker) intoNewElement(at *place, s *step, rest []*step) (*yaml.Node, error) {
	var known *schemaType
	if at.builtIn {
		known = at.typ.elementType()
	}
	v := w.reader.child(at.view, s.filter.element(known))
	position := len(at.elements())
	if at.typ.traits().expands {
		position = firstReferrer(w.reader, at.view, elementName(w.reader, v))
	}
	element := at.intoElement(v, position, at.element(w.reader, v))
	element.created = true
	edited, err := w.descend(s, element, rest)
	if edited == nil {
		return nil, err
	}
	if known != nil {
		if err := w.checkNewElement(at.typing, s.filter, v.node, edited); err != nil {
			return nil, err
		}
	}
	if err := checkPolicy(at, len(at.elements()), len(at.elements())+1); err != nil {
		return nil, err
	}
	// The entries from that position on are about to move down by one.
	if err := w.checkNewReferences(at, position-1, "", edited); err != nil {
		return nil, err
	}
	return w.insertElement(at, position, edited), nil
}

// checkNewElement holds what a ? adds to a built-in list to the rules for a value.
func (w *walker) checkNewElement(t typing, f filter, described, edited *yaml.Node) error {
	element := typing{t.typ.element, true}
	for i := range f {
		if err := w.checkFilterKey(element, &f[i]); err != nil {
			return err
		}
	}
	if _, err := (conformer{}).value(described, element); err != nil {
		return within("the element that ? adds", err)
	}
	if name, missing := t.typ.missingKey(edited); missing {
		return refuse(ErrWrongType, "the element that ? adds has no %s, which Kubernetes requires; write [%[1]s=...]?", name)
	}
	return nil
}
