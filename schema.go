package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// typeKind is what JSON shows of a Kubernetes type.
type typeKind uint8

const (
	anyType typeKind = iota
	stringType
	bytesType // Text in base64.
	intType
	boolType
	intOrStringType
	quantityType
	listType
	mapType
	objectType
)

func (k typeKind) String() string {
	return [...]string{
		"anything", "a string", "base64 text", "an integer", "true or false",
		"an integer or a string", "a quantity", "a list", "a mapping", "a mapping",
	}[k]
}

func (k typeKind) shape() shape {
	switch k {
	case listType:
		return list
	case mapType, objectType:
		return mapping
	default:
		return scalar
	}
}

// admits reports whether Kubernetes can decode n, which is not null, as this kind of type.
func (k typeKind) admits(n *yaml.Node) bool {
	if k == anyType {
		return true
	}
	if shapeOf(n) != k.shape() {
		return false
	}
	switch k {
	case stringType, bytesType:
		return tagOf(n) == yaml.NodeTagString
	case intType:
		return tagOf(n) == yaml.NodeTagInt
	case boolType:
		return tagOf(n) == yaml.NodeTagBool
	case intOrStringType:
		return stringType.admits(n) || intType.admits(n)
	case quantityType:
		return parseQuantity(n) != nil
	default:
		return true
	}
}

// schemaType is a Kubernetes type. It never changes once the schema is loaded.
// Its methods also work on untyped, which is nil.
type schemaType struct {
	kind    typeKind
	name    string        // Of an object: such as core.Container.
	fields  []schemaField // Of an object.
	element *schemaType   // Of a list or a map.

	list   listTraits
	object objectTraits
}

// untyped is the type of which nothing is known.
var untyped *schemaType

type schemaField struct {
	name     string
	typ      *schemaType
	required bool
	fallback *yaml.Node // The default, or nil.
}

func (t *schemaType) is(kind typeKind) bool { return t != nil && t.kind == kind }

// shortName is the name of an object type without its package.
func (t *schemaType) shortName() string { return t.name[strings.LastIndex(t.name, ".")+1:] }

// field returns a field of an object type, or nil.
func (t *schemaType) field(name string) *schemaField {
	if t == nil {
		return nil
	}
	for i := range t.fields {
		if t.fields[i].name == name {
			return &t.fields[i]
		}
	}
	return nil
}

// fieldAt follows field names down through object types.
func (t *schemaType) fieldAt(names []string) (f *schemaField) {
	for _, name := range names {
		f = t.field(name)
		if f == nil {
			return nil
		}
		t = f.typ
	}
	return f
}

// child returns the type of a field of an object, or of a value of a map.
func (t *schemaType) child(name string) *schemaType {
	if t.is(mapType) {
		return t.element
	}
	if f := t.field(name); f != nil {
		return f.typ
	}
	return nil
}

// elementType returns the type of the elements of a list.
func (t *schemaType) elementType() *schemaType {
	if !t.is(listType) {
		return nil
	}
	return t.element
}

// traits returns what is special about a list type.
func (t *schemaType) traits() listTraits {
	if t == nil {
		return listTraits{}
	}
	return t.list
}

// keyFits reports whether the key fields that an element has are of the scalar types that the
// list type t gives them.
func (t *schemaType) keyFits(r *reader, element view) bool {
	for _, path := range t.list.key {
		value := r.lookup(element, path...)
		if value.shape() != null && !t.element.fieldAt(path).typ.kind.admits(value.node) {
			return false
		}
	}
	return true
}

// resembles reports whether element looks like one of the list type t: it has no foreign field,
// and its key fits.
func (t *schemaType) resembles(r *reader, element view) bool {
	if element.shape() != mapping || !t.elementType().is(objectType) {
		return false
	}
	isForeign := func(f field) bool { return t.element.field(f.name) == nil }
	return !slices.ContainsFunc(r.resolveFields(element), isForeign) && t.keyFits(r, element)
}

// identifies reports whether the key of the list type t can identify a value. It needs the first
// key field, unless that has a default, as a toleration's has.
func (t *schemaType) identifies(value *yaml.Node) bool {
	key := t.traits().key
	if key == nil || shapeOf(value) != mapping {
		return false
	}
	return shapeOf(valueAt(value, key[0]...)) != null || t.element.fieldAt(key[0]).fallback != nil
}
