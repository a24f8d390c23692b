package upsert

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// fromGo converts a Go value through its JSON form, without the struct fields that omit picks.
func fromGo(value any, omit fieldFilter) (*yaml.Node, error) {
	v := reflect.ValueOf(value)
	kind := reflect.Indirect(v).Kind()
	if (kind == reflect.Slice || kind == reflect.Array) && !marshalsItself(v.Type()) {
		return nil, refuse(ErrWrongType, "a %T is not one value; spread it with ..., or pass a *yaml.RNode to add a list to a list", value)
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("cannot be written as JSON: %w", err)
	}
	n, err := parseJSON(text, nil)
	if err != nil {
		return nil, err
	}
	dropQuotes(n)
	return n, omitFields(v, n, omit)
}

// A fieldFilter picks the fields of a struct that count as absent.
type fieldFilter func(v reflect.Value, omitEmpty bool) bool

// isUnset picks nil fields, and zero structs that are tagged omitempty. Kubernetes' types use
// both for "not set", but encoding/json writes them, and so they would delete or overwrite.
func isUnset(v reflect.Value, omitEmpty bool) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice:
		return v.IsNil()
	default:
		return omitEmpty && v.IsZero()
	}
}

func isZero(v reflect.Value, _ bool) bool { return v.IsZero() }

func marshalsItself(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// omitFields takes struct fields out of n, the JSON form of v.
// It also refuses invalid UTF-8, which encoding/json replaces in silence.
func omitFields(v reflect.Value, n *yaml.Node, omit fieldFilter) error {
	if n == nil || !v.IsValid() || marshalsItself(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return errNotUTF8
		}
	case reflect.Pointer, reflect.Interface:
		return omitFields(v.Elem(), n, omit)
	case reflect.Slice, reflect.Array:
		for i := range min(v.Len(), len(n.Content)) {
			if err := omitFields(v.Index(i), n.Content[i], omit); err != nil {
				return err
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			if err := omitFields(key, n, omit); err != nil {
				return err
			}
			if err := omitFields(value, valueAt(n, fmt.Sprint(key)), omit); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return omitStructFields(v, n, omit)
	default:
	}
	return nil
}

func omitStructFields(v reflect.Value, n *yaml.Node, omit fieldFilter) error {
	var kept []*yaml.Node
	for entry := range slices.Chunk(n.Content, 2) {
		if f, found := findJSONField(v.Type(), entry[0].Value); found {
			value := v.FieldByIndex(f.index)
			if omit(value, f.omitEmpty) {
				continue
			}
			if err := omitFields(value, entry[1], omit); err != nil {
				return err
			}
		}
		kept = append(kept, entry...)
	}
	n.Content = kept
	return nil
}

// jsonField is the struct field behind one key of its JSON form.
type jsonField struct {
	index     []int
	tagged    bool
	omitEmpty bool
}

// findJSONField chooses as encoding/json does: the least deeply embedded field of that name,
// and among those the one that a tag names.
func findJSONField(t reflect.Type, key string) (best jsonField, found bool) {
	type embedded struct {
		typ   reflect.Type
		index []int
	}
	seen := map[reflect.Type]bool{t: true}
	queue := []embedded{{typ: t}}
	for i := 0; i < len(queue); i++ {
		outer := queue[i]
		if found && len(outer.index) >= len(best.index) {
			break
		}
		for j := range outer.typ.NumField() {
			f := outer.typ.Field(j)
			tag := f.Tag.Get("json")
			name, options, _ := strings.Cut(tag, ",")
			inner := f.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			switch {
			case tag == "-":
			case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
				if !seen[inner] {
					seen[inner] = true
					queue = append(queue, embedded{inner, append(slices.Clip(outer.index), j)})
				}
			case !f.IsExported(), best.tagged:
			case name == key, name == "" && f.Name == key:
				best = jsonField{append(slices.Clip(outer.index), j), name != "", strings.Contains(options, "omitempty")}
				found = true
			}
		}
	}
	return best, found
}
