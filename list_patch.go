package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// patch is a value, or a part of one, prepared for merging.
type patch struct {
	value *yaml.Node // As it is written where there is nothing to merge with.

	fields  []fieldPatch // For a mapping.
	deleted []string     // For a mapping: the fields that must go.

	list    *listEdit // For a list.
	listErr error     // Why the list's elements cannot be upserted. It can still be written as given.
}

type fieldPatch struct {
	name string
	*patch
}

func compilePatch(value *yaml.Node, t typing, byFlag bool) (*patch, error) {
	p := &patch{value: withoutNulls(value, t)}
	if shapeOf(value) == list {
		p.list = &listEdit{options: editOptions{values: value.Content, byFlag: byFlag}, typing: t.ofList(), nested: true}
		p.listErr = p.list.compile()
		if p.listErr != nil && !slices.ContainsFunc(value.Content, p.list.typing.cannotKey) {
			return nil, p.listErr
		}
	}
	if shapeOf(value) != mapping {
		return p, nil
	}

	for entry := range slices.Chunk(value.Content, 2) {
		name, given := entry[0].Value, entry[1]
		if shapeOf(given) == null {
			p.deleted = append(p.deleted, name)
			continue
		}
		inner, err := compilePatch(given, t.field(name), byFlag)
		if err != nil {
			return nil, within(name, err)
		}
		p.fields = append(p.fields, fieldPatch{name, inner})
		for _, other := range t.typ.displacedBy(name, given) {
			if valueAt(value, other) == nil {
				p.deleted = append(p.deleted, other)
			}
		}
	}
	return p, nil
}

// cannotKey reports whether Kubernetes' key for this list says nothing certain about a value.
func (t typing) cannotKey(value *yaml.Node) bool {
	list, typed := t.listTypeFor(value, true)
	return !typed || !list.identifies(value)
}

// displacedBy returns the fields that an object cannot keep when it is given a value for one field.
func (t *schemaType) displacedBy(name string, value *yaml.Node) []string {
	if t == nil || !isSet(value) {
		return nil
	}
	displaced := t.rivals(name)
	for dependent, needed := range t.object.onlyWith {
		if needed.field == name && needed.text != value.Value {
			displaced = append(displaced, dependent)
		}
	}
	return displaced
}

// withoutNulls returns a keyed value as it is added. There, a null is an order to delete, and not
// data. In the unkeyed elements of its lists, it is data.
func withoutNulls(value *yaml.Node, t typing) *yaml.Node {
	var content []*yaml.Node
	switch shapeOf(value) {
	case mapping:
		for entry := range slices.Chunk(value.Content, 2) {
			if shapeOf(entry[1]) != null {
				content = append(content, entry[0], withoutNulls(entry[1], t.field(entry[0].Value)))
			}
		}
	case list:
		var r reader
		for _, element := range value.Content {
			if list, _ := t.ofList().listTypeFor(element, true); list.identifies(element) {
				element = withoutNulls(element, t.element(&r, r.open(element)))
			}
			content = append(content, element)
		}
	default:
		return value
	}
	return withContent(value, content)
}
