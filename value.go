package upsert

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// toNode turns a user's value into a tree of our own, without aliases, merges or comments.
func toNode(value any) (n *yaml.Node, err error) {
	switch v := value.(type) {
	case *yaml.RNode:
		n = rootOf(v)
	case yaml.RNode:
		n = rootOf(&v)
	case *yaml.Node:
		n = rootOf(yaml.NewRNode(v))
	case yaml.Node:
		n = rootOf(yaml.NewRNode(&v))
	default:
		if n, err = fromGo(value); err != nil {
			return nil, err
		}
	}
	var r reader
	if n = r.adopt(n, ""); shapeOf(n) == null {
		r.fail(refuse(ErrWrongType, `null is not a value; write "null" or "" for text`))
	}
	return n, r.err
}

func toPattern(pattern any) (*yaml.Node, error) {
	n, err := toNode(pattern)
	if err == nil && shapeOf(n) != scalar && (shapeOf(n) != mapping || len(n.Content) == 0) {
		err = refuse(ErrWrongType, "a pattern is a scalar or an object with at least one field, not %s", jsonText(n))
	}
	return n, err
}

// adopt copies the value n of the named field, spelt so that it keeps its type in any document.
func (r *reader) adopt(n *yaml.Node, name string) *yaml.Node {
	n = r.enter(n)
	defer r.leave()
	switch shapeOf(n) {
	case mapping:
		out := newMapping()
		for _, f := range r.fields(n) {
			key := newString(f.name, 0)
			if f.at > 0 && tagOf(deref(n.Content[f.at-1])) == yaml.NodeTagInt {
				key = r.adopt(n.Content[f.at-1], "")
			}
			if !utf8.ValidString(f.name) {
				r.fail(errNotUTF8)
			}
			out.Content = append(out.Content, key, r.adopt(f.value, f.name))
		}
		return withTag(out, n)
	case list:
		out := newList()
		for _, item := range n.Content {
			item, err := typed(r.adopt(item, ""), name)
			r.fail(err)
			out.Content = append(out.Content, item)
		}
		return withTag(out, n)
	case scalar:
		if !utf8.ValidString(n.Value) {
			r.fail(errNotUTF8)
		}
		// A bare yes is text, as kustomize reads it: a config must mean the same through every host.
		if tagOf(n) == yaml.NodeTagString || n.ShortTag() == yaml.NodeTagString {
			return newString(n.Value, n.Style&^(yaml.TaggedStyle|yaml.FlowStyle))
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: n.ShortTag(), Value: n.Value, Style: safeStyle(n.Value, n.Style)}
	default:
		return newNull()
	}
}

func withTag(out, n *yaml.Node) *yaml.Node {
	out.Tag, out.Style = n.ShortTag(), n.Style&yaml.TaggedStyle
	return out
}

// typed converts a value to the element type of the named list.
func typed(value *yaml.Node, name string) (*yaml.Node, error) {
	rule := listRules[name]
	value, ok := rule.convert(value)
	if !ok {
		return value, refuse(ErrWrongType, "%s holds integers, and %s is not one", name, jsonText(value))
	}
	return value, nil
}

func fromGo(value any) (*yaml.Node, error) {
	v := reflect.ValueOf(value)
	if kind := reflect.Indirect(v).Kind(); (kind == reflect.Slice || kind == reflect.Array) && !marshalsItself(v) {
		return nil, refuse(ErrWrongType, "a %T is not one value; spread it with ..., or pass a *yaml.RNode to add a list to a list", value)
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("cannot be written as JSON: %w", err)
	}
	n, err := parseJSON(text, map[*yaml.Node][]byte{})
	if err != nil {
		return nil, err
	}
	return n, omitZero(v, n)
}

func marshalsItself(v reflect.Value) bool {
	t := v.Type()
	if v.CanAddr() {
		t = reflect.PointerTo(t)
	}
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// omitZero takes out of n, the JSON form of v, the zero structs that are tagged omitempty.
// encoding/json writes them, and Kubernetes types use them for "unset". It also refuses
// invalid UTF-8, which encoding/json replaces in silence.
func omitZero(v reflect.Value, n *yaml.Node) (err error) {
	if n == nil || !v.IsValid() || marshalsItself(v) {
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return errNotUTF8
		}
	case reflect.Pointer, reflect.Interface:
		return omitZero(v.Elem(), n)
	case reflect.Slice, reflect.Array:
		for i := range min(v.Len(), len(n.Content)) {
			err = cmp.Or(err, omitZero(v.Index(i), n.Content[i]))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			err = cmp.Or(err, omitZero(key, n), omitZero(value, new(reader).lookup(n, fmt.Sprint(key))))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			err = cmp.Or(err, omitZeroField(v.Type().Field(i), v.Field(i), n))
		}
	default:
	}
	return err
}

func omitZeroField(f reflect.StructField, v reflect.Value, n *yaml.Node) error {
	tag := strings.Split(f.Tag.Get("json"), ",")
	if f.Anonymous && tag[0] == "" && reflect.Indirect(v).Kind() == reflect.Struct {
		return omitZero(v, n)
	}
	written := new(reader).field(n, cmp.Or(tag[0], f.Name))
	if written.at == 0 || !f.IsExported() {
		return nil
	}
	if v.Kind() == reflect.Struct && v.IsZero() && slices.Contains(tag[1:], "omitempty") {
		n.Content = slices.Delete(n.Content, written.at-1, written.at+1)
		return nil
	}
	return omitZero(v, written.value)
}
