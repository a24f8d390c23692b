package upsert

// This file is the model of Kubernetes' types, and loads it from the generated table.
// The walk carries a type down beside each node, and the list edit asks it for keys and defaults.

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/resid"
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

func (k typeKind) shape() nodeShape {
	switch k {
	case listType:
		return listShape
	case mapType, objectType:
		return mappingShape
	default:
		return scalarShape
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
		if value.shape() != nullShape && !t.element.fieldAt(path).typ.kind.admits(value.node) {
			return false
		}
	}
	return true
}

// resembles reports whether element looks like one of the list type t: it has no foreign field,
// and its key fits.
func (t *schemaType) resembles(r *reader, element view) bool {
	if element.shape() != mappingShape || !t.elementType().is(objectType) {
		return false
	}
	isForeign := func(f mapField) bool { return t.element.field(f.name) == nil }
	return !slices.ContainsFunc(r.resolveFields(element), isForeign) && t.keyFits(r, element)
}

// identifies reports whether the key of the list type t can identify a value. It needs the first
// key field, unless that has a default, as a toleration's has.
func (t *schemaType) identifies(value *yaml.Node) bool {
	key := t.traits().key
	if key == nil || shapeOf(value) != mappingShape {
		return false
	}
	return shapeOf(valueAt(value, key[0]...)) != nullShape || t.element.fieldAt(key[0]).fallback != nil
}

// typing is what is known of the type of a node.
type typing struct {
	typ *schemaType
	// builtIn is true inside a built-in kind, where the type is certain and writes are checked
	// against it. Elsewhere, the type is a guess from the name of a list.
	builtIn bool
}

// field returns the typing of a field.
func (t typing) field(name string) typing {
	if child := t.typ.child(name); child != nil {
		return typing{child, t.builtIn}
	}
	return typing{typ: listNamed(name)}
}

// element returns the typing of an element of a list.
func (t typing) element(r *reader, element view) typing {
	if t.builtIn {
		return typing{t.typ.elementType(), true}
	}
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		if guess.resembles(r, element) {
			return typing{typ: guess.element}
		}
	}
	return typing{}
}

// ofList returns the typing of a node that is known to be a list.
func (t typing) ofList() typing {
	if !t.typ.is(listType) {
		return typing{}
	}
	return t
}

// listTypeFor returns the list type whose rules may hold for a value in this list, and whether
// the value is of that type. With byKey, the type is chosen by the key that the value has.
func (t typing) listTypeFor(value *yaml.Node, keyDecides bool) (list *schemaType, typed bool) {
	if t.builtIn {
		return t.typ, true
	}
	var r reader
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		typed = guess.resembles(&r, r.open(value))
		if keyDecides && guess.identifies(value) && hasAnyField(value, guess.list.key) || !keyDecides && typed {
			return guess, typed
		}
	}
	return nil, false
}

// lacks reports whether the type is certain, and has no field of this name.
func (t typing) lacks(name string) bool {
	return t.builtIn && t.typ.is(objectType) && t.typ.field(name) == nil
}

// listNamed returns the list type that a field of this name usually has, or nil.
// Charts add to a list with a field such as extraVolumeMounts.
func listNamed(name string) *schemaType {
	if rest, ok := strings.CutPrefix(name, "extra"); ok && rest != "" && unicode.IsUpper(rune(rest[0])) {
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	if listsByName[name] == nil {
		return nil
	}
	return loadSchema().listsByName[name]
}

// partsTyping is that of a split string, whose values all become text.
var partsTyping = typing{
	typ:     &schemaType{kind: listType, element: &schemaType{kind: stringType}, list: listTraits{converts: true}},
	builtIn: true,
}

// schemaTable is the generated table with the corrections applied.
//
// A line of kindTable is an apiVersion and the type of one kind. A line of typeTable is an object
// type and its fields, each as name:type. A type may start with [] for a list or {} for a map, and
// may end in ! if the field is required, =text for its default, or @a,b for the key of a list.
type schemaTable struct {
	types       map[string]*schemaType
	kinds       map[yaml.TypeMeta]*schemaType
	groupKinds  map[groupKind]bool // Every kind, both with its group and with none.
	listsByName map[string]*schemaType
}

// loadSchema reads the tables on first use, so that importing the package costs nothing.
var loadSchema = sync.OnceValue(func() *schemaTable {
	s := &schemaTable{
		types: map[string]*schemaType{
			"any": {kind: anyType}, "string": {kind: stringType}, "bytes": {kind: bytesType}, "int": {kind: intType},
			"bool": {kind: boolType}, "intOrString": {kind: intOrStringType}, "quantity": {kind: quantityType},
		},
		kinds:       map[yaml.TypeMeta]*schemaType{},
		groupKinds:  map[groupKind]bool{},
		listsByName: map[string]*schemaType{},
	}
	for line := range strings.Lines(typeTable) {
		words := strings.Fields(line)
		t := s.typeOf(words[0])
		t.fields = make([]schemaField, len(words)-1)
		for i, word := range words[1:] {
			t.fields[i] = s.parseField(word)
		}
	}
	for line := range strings.Lines(kindTable) {
		apiVersion, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		t := s.types[name]
		group, _ := resid.ParseGroupVersion(apiVersion)
		s.kinds[yaml.TypeMeta{APIVersion: apiVersion, Kind: t.shortName()}] = t
		s.groupKinds[groupKind{group, t.shortName()}] = true
		s.groupKinds[groupKind{"", t.shortName()}] = true
	}
	s.correct()
	s.nameLists()
	return s
})

// typeOf returns the type that the table's notation stands for. Each list is a type of its own.
func (s *schemaTable) typeOf(notation string) *schemaType {
	if element, ok := strings.CutPrefix(notation, "[]"); ok {
		return &schemaType{kind: listType, element: s.typeOf(element)}
	}
	if element, ok := strings.CutPrefix(notation, "{}"); ok {
		return &schemaType{kind: mapType, element: s.typeOf(element)}
	}
	t := s.types[notation]
	if t == nil {
		t = &schemaType{kind: objectType, name: notation}
		s.types[notation] = t
	}
	return t
}

func (s *schemaTable) parseField(word string) schemaField {
	name, notation, _ := strings.Cut(word, ":")
	notation, fallback, hasDefault := strings.Cut(notation, "=")
	notation, key, hasKey := strings.Cut(notation, "@")
	notation, required := strings.CutSuffix(notation, "!")
	f := schemaField{name: name, typ: s.typeOf(notation), required: required}
	if hasDefault {
		f.fallback = newString(fallback, 0)
	}
	if hasKey {
		f.typ.list.key = keyOf(strings.Split(key, ",")...)
	}
	return f
}

// keyOf reads field names in which dots reach inside.
func keyOf(names ...string) (paths [][]string) {
	for _, name := range names {
		paths = append(paths, strings.Split(name, "."))
	}
	return paths
}

// fieldNamed finds a field by the corrections' notation: a type, a space and a field.
func (s *schemaTable) fieldNamed(notation string) *schemaField {
	owner, name, _ := strings.Cut(notation, " ")
	return s.types[owner].field(name)
}

func (s *schemaTable) correct() {
	for notation, traits := range listCorrections {
		t := s.fieldNamed(notation).typ
		if traits.key == nil {
			traits.key = t.list.key
		}
		t.list = traits
	}
	for name, traits := range objectCorrections {
		s.types[name].object = traits
	}
	for notation, text := range defaultCorrections {
		s.fieldNamed(notation).fallback = newString(text, 0)
	}
	for _, notation := range requiredCorrections {
		f := s.fieldNamed(notation)
		f.required, f.fallback = true, nil
	}

	container, ephemeral := s.types["core.Container"], s.types["core.EphemeralContainer"]
	ephemeral.object = container.object
	for _, f := range container.fields {
		ephemeral.field(f.name).typ = f.typ
	}
}

func (s *schemaTable) nameLists() {
	for name, owners := range listsByName {
		for i := len(owners) - 1; i >= 0; i-- {
			guess := *s.types[owners[i]].child(name)
			guess.list.alternative = s.listsByName[name]
			s.listsByName[name] = &guess
		}
	}
}
