package upsert

// This file edits Go objects. An object becomes a tree, and the edits of the tree are carried back to it.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// unstructuredObject is the part of apimachinery's runtime.Unstructured that ApplyTo needs.
type unstructuredObject interface {
	UnstructuredContent() map[string]any
	SetUnstructuredContent(map[string]any)
}

// ApplyTo edits a pointer to a typed object such as an appsv1.Deployment, an
// *unstructured.Unstructured, or a map[string]any. A pointer to a typed list or to a slice stands
// for its items, and [Change.Input] is then the item's index. New integers in maps are int64.
//
// Only the fields on the way to a change are replaced, and by copies, so a slice that the object
// shares with another stays as it is. If the object would mean the same to the server, as with
// cpu: 0.5 on 500m or a dropped default, it stays as it is and the report has no changes. So
// a reconciler can skip its update.
//
// A struct is checked against its Go type. A type of k8s.io/api needs no TypeMeta, and keeps its
// keys and defaults as a field of your own type. For any other type without a kind, a selector that
// asks for a kind, group or version is an error.
//
// [Change.Node] lacks status and managedFields, unless an operation may read them.
func (u *Upsert) ApplyTo(object any) (Report, error) {
	objects, storeList, err := openObjects(object)
	if err != nil {
		return Report{}, asError(err)
	}
	chain := u.orZero()
	progress := chain.newTally()
	var changes []Change
	var stores []func()
	for i, o := range objects {
		r := run{chain: chain, tally: progress, reports: true}
		store, err := o.plan(&r, i)
		if err != nil {
			return Report{}, err
		}
		if store != nil {
			changes, stores = append(changes, r.changes...), append(stores, store)
		}
	}
	report, failures := progress.report(chain)
	if len(failures) > 0 {
		return report, joinErrors(failures)
	}
	for _, store := range stores {
		store()
	}
	if stores != nil && storeList != nil {
		storeList()
	}
	report.Changes = changes
	return report, nil
}

// goObject is one object to edit.
type goObject struct {
	value reflect.Value       // A pointer or a map.
	store func(reflect.Value) // It takes the edited copy of value.
}

// openObjects returns the object, or the items of a list. Items are edited in a copy of their slice,
// which storeList puts in the place of the old one.
func openObjects(object any) (objects []goObject, storeList func(), err error) {
	whole, err := openObject(object)
	if err != nil {
		return nil, nil, err
	}
	items := reflect.Indirect(whole.value)
	if items.Kind() == reflect.Struct && strings.HasSuffix(items.Type().Name(), wrapperSuffix) && !goField(items, yaml.MetadataField, yaml.NameField).IsValid() {
		items = goField(items, itemsField)
	}
	if items.Kind() != reflect.Slice {
		return []goObject{whole}, nil, nil
	}

	copied := reflect.AppendSlice(reflect.MakeSlice(items.Type(), 0, items.Len()), items)
	for i := range copied.Len() {
		item := copied.Index(i)
		if item.Kind() == reflect.Struct {
			item = item.Addr()
		}
		opened, err := openObject(item.Interface())
		if err != nil {
			return nil, nil, within(fmt.Sprintf("item %d", i), err)
		}
		objects = append(objects, opened)
	}
	return objects, func() { items.Set(copied) }, nil
}

func openObject(object any) (goObject, error) {
	v := reflect.ValueOf(object)
	if kind := v.Kind(); kind != reflect.Pointer && kind != reflect.Map || v.IsNil() {
		return goObject{}, refuse(ErrWrongType, "expected a pointer to an object, or a map[string]any, and not nil; found %T", object)
	}
	switch o := object.(type) {
	case unstructuredObject:
		return goObject{reflect.ValueOf(o.UnstructuredContent()), func(edited reflect.Value) { o.SetUnstructuredContent(edited.Interface().(map[string]any)) }}, nil
	case map[string]any:
		return goObject{v, func(edited reflect.Value) { replaceEntries(o, edited.Interface().(map[string]any)) }}, nil
	case *yaml.RNode, *yaml.Node:
	default:
		holders := []reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice, reflect.Pointer, reflect.Interface}
		if v.Kind() == reflect.Pointer && slices.Contains(holders, v.Elem().Kind()) {
			return goObject{v, func(edited reflect.Value) { v.Elem().Set(edited.Elem()) }}, nil
		}
	}
	return goObject{}, refuse(ErrWrongType, "a %T is not an object; pass a pointer to one or a map[string]any, or use Apply for nodes", object)
}

func replaceEntries(old, edited map[string]any) {
	clear(old)
	maps.Copy(old, edited)
}

// spareBlocks holds the nodes of objects that have not changed, which in a reconciler is nearly all.
var spareBlocks = sync.Pool{New: func() any { return new(nodeBlocks) }}

// plan runs the operations on the object, which is input i. If it changes, the result stores the change.
func (o goObject) plan(r *run, i int) (store func(), err error) {
	known := goKindOf(o.value)
	r.rootType, r.scope.implied = known.typing, known.meta
	if o.isPassedOver(r) {
		return nil, nil
	}
	before, err := json.Marshal(r.chain.readablePart(o.value).Interface())
	if err != nil {
		return nil, asError(fmt.Errorf("the object cannot be written as JSON: %w", err))
	}
	blocks := spareBlocks.Get().(*nodeBlocks)
	root, err := blocks.parseJSON(before, nil)
	if err == nil && shapeOf(root) != mappingShape {
		err = refuse(ErrWrongType, "a %s is %s in JSON, and so is not an object", o.value.Type(), shapeOf(root))
	}
	if err == nil && known.meta.Kind == "" {
		err = r.chain.checkHasKind(root)
	}
	if err != nil {
		return nil, asError(err)
	}

	in := input{index: i, node: yaml.NewRNode(root)}
	r.inputs = []*yaml.RNode{in.node}
	edited := r.visit(&in, view{}, root, known.meta)
	if len(r.failures) > 0 {
		return nil, r.failures[0]
	}
	if edited == nil && !r.chain.lendsNodes() {
		blocks.reset()
		spareBlocks.Put(blocks)
	}
	if edited == nil || r.meansTheSame(root, edited) {
		return nil, nil
	}

	grafted, err := grafter{in.draft}.graft(o.value, root, edited)
	var after []byte
	if err == nil {
		after, err = json.Marshal(r.chain.readablePart(grafted).Interface())
	}
	if err != nil {
		return nil, &Error{Operation: -1, Input: i, Resource: r.changes[0].Resource, Err: err}
	}
	if bytes.Equal(before, after) {
		return nil, nil
	}
	r.roots = []*yaml.Node{edited}
	return func() {
		o.store(grafted)
		r.commit(r.inputs)
	}, nil
}

// isPassedOver reports whether the identity of the object is enough to tell that nothing selects it.
func (o goObject) isPassedOver(r *run) bool {
	if marshalsItself(o.value.Type()) {
		return false
	}
	certain := true
	res := resource{implied: r.scope.implied, goScalar: func(names []string) *yaml.Node {
		v := goField(o.value, names...)
		if v.Kind() == reflect.String {
			return newScalar(yaml.NodeTagString, v.String())
		}
		certain = certain && !v.IsValid()
		return nil
	}}
	kind := res.fact(kindFact)
	for _, op := range r.chain.operations {
		if op.anySelector((*Selector).hasTests) || kind == "" && op.anySelector((*Selector).asksType) || op.judge(&res) != rejected {
			return false
		}
	}
	return certain && !strings.HasSuffix(kind, wrapperSuffix)
}

// meansTheSame reports whether the server would store the edited object just as the old one.
func (r *run) meansTheSame(old, edited *yaml.Node) bool {
	res := resource{implied: r.scope.implied}
	res.root = res.reader.open(old)
	t, _ := r.typingOf(res.typeMeta())
	return t.certain && t.typ.sameData(old, edited)
}

// unreadFields are often most of a live object, and an operation hardly ever looks at them.
var unreadFields = [][]string{{"status"}, {yaml.MetadataField, "managedFields"}}

// readablePart returns a shallow copy of an object without the unreadFields that no operation may read.
func (c *operationChain) readablePart(object reflect.Value) reflect.Value {
	for _, names := range unreadFields {
		if !slices.ContainsFunc(c.operations, func(op *operation) bool { return op.mayRead(names) }) {
			object = withoutGoField(object, names)
		}
	}
	return object
}

// withoutGoField returns v, or a copy of it in which the field at a path is zero or absent.
func withoutGoField(v reflect.Value, names []string) reflect.Value {
	if inner := goField(v, names...); !inner.IsValid() || marshalsItself(v.Type()) {
		return v
	}
	switch v.Kind() {
	case reflect.Interface:
		return withoutGoField(v.Elem(), names)
	case reflect.Pointer:
		out := reflect.New(v.Type().Elem())
		out.Elem().Set(withoutGoField(v.Elem(), names))
		return out
	case reflect.Map:
		out, key := copyMap(v), reflect.ValueOf(names[0]).Convert(v.Type().Key())
		var inner reflect.Value // The zero Value deletes the key.
		if len(names) > 1 {
			inner = withoutGoField(v.MapIndex(key), names[1:])
		}
		out.SetMapIndex(key, inner)
		return out
	default:
	}
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	f, _ := findJSONField(v.Type(), names[0])
	if field := out.Field(f.index[0]); len(f.index) == 1 && len(names) == 1 {
		field.SetZero()
	} else if len(f.index) == 1 {
		field.Set(withoutGoField(field, names[1:]))
	}
	return out
}

func copyMap(v reflect.Value) reflect.Value {
	out := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		out.SetMapIndex(key, value)
	}
	return out
}

// goField follows JSON's field names down from a Go value. It returns the zero Value if one is not there.
func goField(v reflect.Value, names ...string) reflect.Value {
	for {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer, kind == reflect.Interface:
			v = v.Elem()
			continue
		case len(names) == 0:
			return v
		case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
			v = v.MapIndex(reflect.ValueOf(names[0]).Convert(v.Type().Key()))
		case kind == reflect.Struct:
			f, found := findJSONField(v.Type(), names[0])
			if !found {
				return reflect.Value{}
			}
			v, _ = v.FieldByIndexErr(f.index)
		default:
			return reflect.Value{}
		}
		names = names[1:]
	}
}

// goKind is what the Go type of an object says about it.
type goKind struct {
	typing typing
	meta   yaml.TypeMeta // Of a kind of Kubernetes.
}

// goKinds and goTypes hold what has been worked out for each reflect.Type.
var goKinds, goTypes sync.Map

func goKindOf(object reflect.Value) goKind {
	v := goField(object)
	if v.Kind() != reflect.Struct {
		return goKind{}
	}
	known, ok := goKinds.Load(v.Type())
	if !ok {
		var kind goKind
		if t := typeOfGo(v.Type(), ""); t.is(objectType) {
			kind.typing = typing{t, true}
		}
		if _, isResource := findJSONField(v.Type(), yaml.KindField); isResource && goField(v, yaml.MetadataField).IsValid() {
			kind.meta = kubernetesKind(v.Type())
		}
		known, _ = goKinds.LoadOrStore(v.Type(), kind)
	}
	return known.(goKind)
}

// kubernetesFolder returns the group's folder and the version of a type of Kubernetes' APIs, as in apps and v1.
func kubernetesFolder(t reflect.Type) (folder, version string) {
	if !strings.HasPrefix(t.PkgPath(), "k8s.io/") {
		return "", ""
	}
	return path.Base(path.Dir(t.PkgPath())), path.Base(t.PkgPath())
}

// kubernetesKind returns the type of a resource of Kubernetes. Its version need not be in the table.
func kubernetesKind(t reflect.Type) yaml.TypeMeta {
	folder, version := kubernetesFolder(t)
	for meta, name := range loadKinds().names {
		if strings.HasPrefix(name, folder+".") || strings.HasPrefix(name, folder+"/") {
			group, _ := resid.ParseGroupVersion(meta.APIVersion)
			return yaml.TypeMeta{APIVersion: path.Join(group, version), Kind: t.Name()}
		}
	}
	return yaml.TypeMeta{}
}

// tableTypeOfGo returns the type in the table that a Go type is, or nil.
func tableTypeOfGo(t reflect.Type) *schemaType {
	folder, version := kubernetesFolder(t)
	name := strings.TrimSuffix(folder+"/"+version, "/v1") + "." + t.Name()
	if _, known := tableLine(name); !known {
		return nil
	}
	return typeOf(name)
}

// typeOfGo returns the type of a field of the given name and Go type.
func typeOfGo(t reflect.Type, name string) *schemaType {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return typeOfGo(t.Elem(), name)
	case marshalsItself(t):
		return &schemaType{kind: anyType, respell: func(n *yaml.Node) *yaml.Node { return asGoHolds(t, n) }}
	case kind == reflect.Struct:
		return cmp.Or(tableTypeOfGo(t), structTypeOfGo(t))
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return scalarTypes["bytes"]
	case t.Name() != "" && (kind == reflect.Map || kind == reflect.Slice) && t.Elem() == t: // It holds itself.
	case kind == reflect.Slice:
		return listTypeOfGo(typeOfGo(t.Elem(), ""), name)
	case kind == reflect.Map:
		return &schemaType{kind: mapType, element: typeOfGo(t.Elem(), "")}
	case kind == reflect.String:
		return scalarTypes["string"]
	case kind == reflect.Bool:
		return scalarTypes["bool"]
	case reflect.Zero(t).CanInt(), reflect.Zero(t).CanUint():
		return scalarTypes["int"]
	}
	return scalarTypes["any"]
}

// listTypeOfGo gives a list the rules that Kubernetes has for a list of such elements.
func listTypeOfGo(element *schemaType, name string) *schemaType {
	names := []string{name}
	if element.is(objectType) {
		names = append(names, slices.Sorted(maps.Keys(listsByName))...)
	}
	for _, usual := range names {
		for like := listNamed(usual); like != nil; like = like.list.alternative {
			if like.element == element {
				return like
			}
		}
	}
	return &schemaType{kind: listType, element: element, guess: listNamed(name)}
}

func structTypeOfGo(t reflect.Type) *schemaType {
	known, ok := goTypes.Load(t)
	if !ok {
		fields := sync.OnceValue(func() []schemaField { return fieldsOfGo(t) })
		known, _ = goTypes.LoadOrStore(t, &schemaType{kind: objectType, title: "Go's " + t.String(), fields: fields, fromGo: true})
	}
	return known.(*schemaType)
}

func fieldsOfGo(t reflect.Type) (fields []schemaField) {
	all := jsonFields(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		f := all[name]
		if embedded := tableTypeOfGo(f.owner).field(name); embedded != nil {
			fields = append(fields, *embedded)
			continue
		}
		fieldType := t.FieldByIndex(f.index).Type
		spec := schemaField{name: name, typ: typeOfGo(fieldType, name), zeroIsAbsent: fieldType.Kind() != reflect.Pointer}
		if f.asString {
			spec.typ = scalarTypes["any"]
		}
		if spec.typ.respell != nil && spec.zeroIsAbsent { // JSON shows it even if it was never set.
			spec.defaults = []defaultRule{{value: marshalledNode(reflect.New(fieldType).Interface())}}
		}
		fields = append(fields, spec)
	}
	return fields
}

// asGoHolds returns a scalar as it comes back from a Go type that marshals itself: "60s" as "1m0s".
func asGoHolds(t reflect.Type, n *yaml.Node) *yaml.Node {
	held := reflect.New(t).Interface()
	if json.Unmarshal([]byte(jsonText(n)), held) != nil {
		return n
	}
	return cmp.Or(marshalledNode(held), n)
}

// marshalledNode returns the JSON form of a value, or nil if it has none.
func marshalledNode(value any) *yaml.Node {
	text, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	n, _ := parseJSON(text, nil)
	return n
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
	out := copyMap(v)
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
