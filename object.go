package upsert

// This file edits Go objects. An object becomes a tree, and the edits of the tree are carried back to it.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// unstructuredObject is the part of apimachinery's runtime.Unstructured that ApplyTo needs.
type unstructuredObject interface {
	UnstructuredContent() map[string]any
	SetUnstructuredContent(map[string]any)
}

// ApplyTo edits a pointer to a typed object such as an appsv1.Deployment, an
// *unstructured.Unstructured, or a map[string]any. New integers in maps are int64.
//
// Only the fields on the way to a change are replaced, and by copies, so a slice that the object
// shares with another stays as it is. If the object ends up equal, as with cpu: 0.5 on 500m, the
// report has no changes, and a reconciler can skip its update.
//
// A typed client leaves TypeMeta empty. If a selector then asks for a kind, group or version, that
// is an error. The types of k8s.io/api are known either way.
func (u *Upsert) ApplyTo(object any) (Report, error) {
	target, store, err := openObject(object)
	if err != nil {
		return Report{}, asError(err)
	}
	before, err := json.Marshal(target.Interface())
	if err != nil {
		return Report{}, asError(fmt.Errorf("the object cannot be written as JSON: %w", err))
	}
	root, err := parseJSON(before, nil)
	if err != nil {
		return Report{}, asError(err)
	}

	r := run{chain: u.orZero(), reports: true, rootType: typingOfGoType(target.Type())}
	if err := r.chain.checkHasKind(root); err != nil {
		return Report{}, err
	}
	nodes := []*yaml.RNode{yaml.NewRNode(root)}
	report, err := r.planAll(nodes)
	if err != nil || r.roots == nil {
		return Report{Warnings: report.Warnings}, err
	}

	edited, err := grafter{r.draft}.graft(target, root, r.roots[0])
	var after []byte
	if err == nil {
		after, err = json.Marshal(edited.Interface())
	}
	if err != nil {
		return Report{}, &Error{Operation: -1, Resource: report.Changes[0].Resource, Err: err}
	}
	if bytes.Equal(before, after) {
		report.Changes = nil
		return report, nil
	}
	store(edited)
	r.commit(nodes)
	return report, nil
}

// openObject returns the value to edit, and the function that stores its replacement.
func openObject(object any) (target reflect.Value, store func(reflect.Value), err error) {
	target = reflect.ValueOf(object)
	if kind := target.Kind(); kind != reflect.Pointer && kind != reflect.Map || target.IsNil() {
		return target, nil, refuse(ErrWrongType, "expected a pointer to an object, or a map[string]any, and not nil; found %T", object)
	}
	switch o := object.(type) {
	case unstructuredObject:
		return reflect.ValueOf(o.UnstructuredContent()), func(v reflect.Value) { o.SetUnstructuredContent(v.Interface().(map[string]any)) }, nil
	case map[string]any:
		return target, func(v reflect.Value) { maps.Copy(o, v.Interface().(map[string]any)) }, nil
	case *yaml.RNode, *yaml.Node:
	default:
		if target.Kind() == reflect.Pointer {
			return target, func(v reflect.Value) { target.Elem().Set(v.Elem()) }, nil
		}
	}
	return target, nil, refuse(ErrWrongType, "a %T is not an object; pass a pointer to one or a map[string]any, or use Apply for nodes", object)
}

// typingOfGoType knows the types of k8s.io/api by their names.
func typingOfGoType(t reflect.Type) typing {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	folder, ok := strings.CutPrefix(t.PkgPath(), "k8s.io/api/")
	if !ok {
		return typing{}
	}
	name := strings.TrimSuffix(folder, "/v1") + "." + t.Name()
	if _, known := tableLine(name); !known {
		return typing{}
	}
	return typing{typeOf(name), true}
}

// grafter carries the edits of an object's nodes back to the object. It copies what is on the way to
// a change and shares the rest, so that what JSON does not show, such as unexported fields, stays.
type grafter struct{ draft *draft }

// graft returns the replacement of v, whose nodes old have become edited. Old is nil for a new value.
func (g grafter) graft(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	t := v.Type()
	if old == edited {
		return v, nil
	}
	if shapeOf(old) != shapeOf(edited) {
		v, old = reflect.Zero(t), new(yaml.Node)
	}
	shape := shapeOf(edited)
	switch {
	case shape == nullShape:
		return reflect.Zero(t), nil
	case t.Kind() == reflect.Interface:
		return g.graftInterface(v, old, edited)
	case t.Kind() == reflect.Pointer:
		return g.graftPointer(v, old, edited)
	case marshalsItself(t):
	case t.Kind() == reflect.Slice && shape == listShape:
		return g.graftSlice(v, old, edited)
	case t.Kind() == reflect.Map && shape == mappingShape && t.Key().Kind() == reflect.String:
		return g.graftMap(v, old, edited)
	case t.Kind() == reflect.Struct && shape == mappingShape:
		return g.graftStruct(v, old, edited)
	}

	text, err := marshalJSON(edited, nil)
	out := reflect.New(t)
	if err != nil || json.Unmarshal(text, out.Interface()) != nil {
		return v, refuse(ErrWrongType, "Go's %s cannot hold what would be written there, which is %s; fix the value or the path", t, shape)
	}
	return out.Elem(), nil
}

func (g grafter) graftInterface(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	inner := v.Elem()
	switch shape := shapeOf(edited); {
	case shape == scalarShape:
		value, err := goScalar(edited)
		return assignable(reflect.ValueOf(value), v.Type(), err)
	case inner.IsValid():
	case shape == listShape:
		inner = reflect.ValueOf([]any(nil))
	default:
		inner = reflect.ValueOf(map[string]any(nil))
	}
	out, err := g.graft(inner, old, edited)
	return assignable(out, v.Type(), err)
}

func assignable(v reflect.Value, to reflect.Type, err error) (reflect.Value, error) {
	if err == nil && !v.Type().AssignableTo(to) {
		err = refuse(ErrWrongType, "Go's %s cannot be given a value from JSON; edit the object as unstructured", to)
	}
	return v, err
}

// goScalar returns a scalar as one of the types of an unstructured object.
func goScalar(n *yaml.Node) (value any, err error) {
	switch tagOf(n) {
	case yaml.NodeTagNull, yaml.NodeTagBool, yaml.NodeTagFloat:
		err = n.Decode(&value)
	case yaml.NodeTagInt:
		var number int64
		if n.Decode(&number) != nil {
			return nil, refuse(ErrWrongType, "%s does not fit an int64; quote it", n.Value)
		}
		value = number
	default:
		value = n.Value
	}
	return value, err
}

func (g grafter) graftPointer(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	out := copyPointer(v)
	inner, err := g.graft(out.Elem(), old, edited)
	if err == nil {
		out.Elem().Set(inner)
	}
	return out, err
}

// copyPointer returns a pointer to a copy of what v points at, or to a zero value.
func copyPointer(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		out.Elem().Set(v.Elem())
	}
	return out
}

func (g grafter) graftSlice(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	out := reflect.MakeSlice(v.Type(), len(edited.Content), len(edited.Content))
	origins, _ := g.draft.align(old, edited)
	for j, i := range origins {
		element, before := out.Index(j), (*yaml.Node)(nil)
		if i != noElement {
			element, before = v.Index(i), old.Content[i]
		}
		element, err := g.graft(element, before, edited.Content[j])
		if err != nil {
			return v, err
		}
		out.Index(j).Set(element)
	}
	return out, nil
}

// eachChange calls visit for each field that differs between two mappings.
// A node is nil on the side that lacks the field.
func (g grafter) eachChange(old, edited *yaml.Node, visit func(name string, old, edited *yaml.Node) error) error {
	origins, kept := g.draft.align(old, edited)
	for i := range kept {
		if entry := entryOf(old, i); !kept[i] {
			if err := visit(entry[0].Value, entry[1], nil); err != nil {
				return within(entry[0].Value, err)
			}
		}
	}
	for j, i := range origins {
		entry, before := entryOf(edited, j), (*yaml.Node)(nil)
		if i != noElement {
			before = entryOf(old, i)[1]
		}
		if before != entry[1] {
			if err := visit(entry[0].Value, before, entry[1]); err != nil {
				return within(entry[0].Value, err)
			}
		}
	}
	return nil
}

func (g grafter) graftMap(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	out := reflect.MakeMapWithSize(v.Type(), len(edited.Content)/2)
	for key, value := range v.Seq2() {
		out.SetMapIndex(key, value)
	}
	return out, g.eachChange(old, edited, func(name string, old, edited *yaml.Node) (err error) {
		key := reflect.ValueOf(name).Convert(v.Type().Key())
		var value reflect.Value // The zero Value deletes the key.
		if edited != nil {
			value = v.MapIndex(key)
			if !value.IsValid() {
				value = reflect.Zero(v.Type().Elem())
			}
			value, err = g.graft(value, old, edited)
		}
		if err == nil {
			out.SetMapIndex(key, value)
		}
		return err
	})
}

func (g grafter) graftStruct(v reflect.Value, old, edited *yaml.Node) (reflect.Value, error) {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	return out, g.eachChange(old, edited, func(name string, old, edited *yaml.Node) error {
		f, found := findJSONField(v.Type(), name)
		if !found {
			return refuse(ErrNotFound, "Go's %s has no such field, and would drop it; fix its name, or edit the object as unstructured", v.Type())
		}
		field := out
		for _, i := range f.index {
			if field.Kind() == reflect.Pointer && field.CanSet() { // An embedded struct, which v shares.
				field.Set(copyPointer(field))
				field = field.Elem()
			}
			if field.Kind() != reflect.Struct {
				return refuse(ErrWrongType, "the field is in an unexported embedded pointer of Go's %s, and cannot be set", v.Type())
			}
			field = field.Field(i)
		}
		value, err := g.graft(field, old, edited)
		if err == nil {
			field.Set(value)
		}
		return err
	})
}
