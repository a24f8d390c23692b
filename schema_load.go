package upsert

import (
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// schema is the generated table with the corrections applied.
//
// A line of kindTable is an apiVersion and the type of one kind. A line of typeTable is an object
// type and its fields, each as name:type. A type may start with [] for a list or {} for a map, and
// may end in ! if the field is required, =text for its default, or @a,b for the key of a list.
type schema struct {
	types       map[string]*schemaType
	kinds       map[yaml.TypeMeta]*schemaType
	groupKinds  map[groupKind]bool // Every kind, both with its group and with none.
	listsByName map[string]*schemaType
}

// loadSchema reads the tables on first use, so that importing the package costs nothing.
var loadSchema = sync.OnceValue(func() *schema {
	s := &schema{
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
func (s *schema) typeOf(notation string) *schemaType {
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

func (s *schema) parseField(word string) schemaField {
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
func (s *schema) fieldNamed(notation string) *schemaField {
	owner, name, _ := strings.Cut(notation, " ")
	return s.types[owner].field(name)
}

func (s *schema) correct() {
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

func (s *schema) nameLists() {
	for name, owners := range listsByName {
		for i := len(owners) - 1; i >= 0; i-- {
			guess := *s.types[owners[i]].child(name)
			guess.list.alternative = s.listsByName[name]
			s.listsByName[name] = &guess
		}
	}
}
