package upsert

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
	known := loadSchema().types[strings.TrimSuffix(folder, "/v1")+"."+t.Name()]
	return typing{known, known != nil}
}
