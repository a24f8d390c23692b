package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// merge lays a patch over the node at the place.
func (t listTools) merge(at place, p *patch) (edited *yaml.Node, err error) {
	has, given := at.shape(), shapeOf(p.value)
	switch {
	case at.typ.traits().merge == mergeWhole, has == scalar && given == scalar:
		edited, err = t.replace(at, p.value)
	case has != null && has != given:
		err = refuse(ErrWrongType, "cannot merge %s into %s; fix the value, or use onMatch: replace", given, has)
	case given == list:
		edited, err = t.mergeList(at, p)
	case has == mapping:
		edited, err = t.mergeFields(at, p)
	default:
		edited = overwrite(&at, p.value)
	}
	return edited, at.locate(t.reader, err)
}

// overwrite returns a copy of value to take the place of a node that has nothing in common with it.
func overwrite(at *place, value *yaml.Node) *yaml.Node {
	at.draft.anchors.noteMoved(at.slot)
	return clone(value)
}

func (t listTools) mergeFields(at place, p *patch) (out *yaml.Node, err error) {
	wasValid := at.typ.violation(t.reader, at.view) == ""
	if err := t.checkCommand(&at, p); err != nil {
		return nil, err
	}
	for _, inner := range p.fields {
		out, err = t.editField(&at, out, inner.name, func(child place) (*yaml.Node, error) { return t.merge(child, inner.patch) })
		if err != nil {
			return nil, err
		}
	}

	var gone []string
	for _, name := range p.deleted {
		if f := t.reader.field(at.view, name); f.source != absent {
			child := at.intoField(&f)
			if err := checkPolicy(&child, len(child.elements()), 0); err != nil {
				return nil, child.locate(t.reader, err)
			}
			gone = append(gone, name)
		}
	}
	out, err = t.deleteFields(&at, out, gone)
	if err != nil || out == nil || !wasValid {
		return out, err
	}
	if broken := at.typ.violation(t.reader, at.holding(out)); broken != "" {
		return nil, refuse(ErrAmbiguous, "the merged result would have %s, which Kubernetes refuses; "+
			"give both sides of that in the value, delete one with null, or use onMatch: replace", broken)
	}
	return out, nil
}

// editField edits one field of the mapping at the place. Like place.setField, it takes and returns
// the mapping's writable copy, which is nil until something has changed.
func (t listTools) editField(at *place, out *yaml.Node, name string, edit func(place) (*yaml.Node, error)) (*yaml.Node, error) {
	f := t.reader.field(at.view, name)
	child := at.intoField(&f)
	edited, err := edit(child)
	if edited != nil && err == nil {
		out, err = at.setField(out, &f, edited)
	}
	return out, child.locate(t.reader, err)
}

func (t listTools) deleteFields(at *place, out *yaml.Node, names []string) (*yaml.Node, error) {
	if len(names) == 0 {
		return out, nil
	}
	if out == nil {
		out = at.draft.writable(at.view, mapping)
	}
	return out, at.draft.deleteFields(t.reader, at.holding(out), names)
}

// replace makes the node at the place equal to value.
// The parts of it that are right already keep their comments and their order.
func (t listTools) replace(at place, value *yaml.Node) (edited *yaml.Node, err error) {
	switch has := at.shape(); {
	case at.node == nil || has != shapeOf(value):
		edited = overwrite(&at, value)
	case has == list:
		at.typing = at.ofList()
		l := listEditor{listTools: t, at: at}
		err = l.makeEqual(value.Content)
		if l.changed {
			edited = l.at.node
		}
	case at.typ.token(t.reader, at.view) == at.typ.valueToken(value):
	case has == mapping:
		edited, err = t.replaceFields(at, value)
	default:
		edited = overwrite(&at, value)
	}
	return edited, at.locate(t.reader, err)
}

func (t listTools) replaceFields(at place, value *yaml.Node) (out *yaml.Node, err error) {
	var gone []string
	for _, f := range t.reader.fields(at.view) {
		if valueAt(value, f.name) == nil {
			gone = append(gone, f.name)
		}
	}
	for entry := range slices.Chunk(value.Content, 2) {
		out, err = t.editField(&at, out, entry[0].Value, func(child place) (*yaml.Node, error) { return t.replace(child, entry[1]) })
		if err != nil {
			return nil, err
		}
	}
	return t.deleteFields(&at, out, gone)
}
