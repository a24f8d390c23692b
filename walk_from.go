package upsert

// This file gives an operation the values that depend on the resource: those of $from and of ValuesFunc.
// They are the resource's data, so each node is marked with what messages show in its place.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A valueSource returns the values that one node of an operation stands for in a resource.
// It is whole if that node is a value by itself, and not a part of one.
type valueSource func(w *walker, zeros zeroFields, whole bool) ([]*yaml.Node, error)

// findSources notes a source for each {$from: path} in the operation's values.
func (op *operation) findSources(n *yaml.Node) error {
	path := directive(n, fromKey)
	if path == nil {
		for _, child := range n.Content {
			if err := op.findSources(child); err != nil {
				return err
			}
		}
		return nil
	}
	if shapeOf(path) != scalarShape {
		return refuse(ErrWrongType, "%s needs a path, found %s; quote it", fromKey, shapeOf(path))
	}
	steps, err := parsePath(path.Value, endsAnywhere)
	if err == nil && slices.ContainsFunc(steps, func(s *step) bool { return s.creates }) {
		err = errors.New("it only reads, so it cannot have a ?")
	}
	op.sources[n] = sourceOfPath(&operation{path: path.Value, routes: newRoutes(steps)}, jsonText(n))
	op.readPaths = append(op.readPaths, steps)
	return within(fromKey+" "+path.Value, err)
}

// sourceOfPath follows the path of an operation that has nothing to write.
func sourceOfPath(op *operation, shown string) valueSource {
	mayFindNothing := slices.ContainsFunc(op.steps, func(s *step) bool { return s.kind == wildcardStep || s.kind == filterStep }) ||
		startsInPodSpec(op.steps) && len(op.steps[0].kind.inPodSpec) > 1
	return func(w *walker, _ zeroFields, whole bool) (values []*yaml.Node, err error) {
		root := w.root
		root.path = nil // The walk that has led here is still using that array.
		reading := walker{reader: w.reader, op: op, found: &values}
		_, err = reading.start(root, op.routesIn(w.reader, root.view, w.kind), w.kind)
		switch {
		case err != nil:
			err = asError(err).Err
		case len(values) == 0 && (!whole || !mayFindNothing):
			err = refuse(ErrNotFound, "it finds nothing in this resource; fix it, or narrow the target")
		case len(values) > 1 && !whole:
			err = refuse(ErrAmbiguous, "it finds %d things, but inside a value it must find one; narrow it", len(values))
		}
		for _, value := range values {
			showAllAs(value, shown)
		}
		if err != nil {
			return nil, within(fromKey+" "+op.path, err)
		}
		return values, nil
	}
}

func sourceOfFunc(call func(*yaml.RNode) ([]any, error)) valueSource {
	return func(w *walker, zeros zeroFields, _ bool) (values []*yaml.Node, err error) {
		if w.root.node == nil { // It is an empty file.
			w.root.node = newMapping()
		}
		given, err := call(yaml.NewRNode(w.root.node))
		for i := 0; i < len(given) && err == nil; i++ {
			var value *yaml.Node
			value, err = toValue(given[i], zeros)
			if err == nil {
				values = append(values, showAllAs(value, "a value of ValuesFunc"))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("ValuesFunc: %w", err)
		}
		return values, nil
	}
}

func showAllAs(n *yaml.Node, text string) *yaml.Node {
	for _, child := range n.Content {
		showAllAs(child, text)
	}
	return showAs(n, text)
}

// resolvedEdit is an operation's options with the values for one resource.
type resolvedEdit struct {
	options editOptions

	// The lists that one operation reaches nearly always have one type, so only the last edit is kept.
	typing   typing
	compiled *listEdit
}

// editFor returns what the operation does to a list, or a mapping, of the given typing in this resource.
// It reads the sources at the first one, when the operation has not written anything yet.
func (w *walker) editFor(at *place) (*listEdit, error) {
	t := at.typing
	if len(w.op.sources) == 0 {
		return w.op.editFor(t)
	}
	if w.resolved == nil {
		options, err := w.resolve()
		if err != nil {
			return nil, err
		}
		w.resolved = &resolvedEdit{options: options}
	}
	if w.resolved.compiled == nil || w.resolved.typing != t {
		edit, err := compileEdit(w.resolved.options, t)
		if err != nil {
			return nil, err
		}
		w.resolved.typing, w.resolved.compiled = t, edit
	}
	return w.resolved.compiled, at.draft.noteCopied(w.resolved.options.written())
}

// resolve returns the operation's options, with the values of each source in its place.
func (w *walker) resolve() (o editOptions, err error) {
	o = w.op.edit
	if w.op.callsFunc {
		o.zeros = maps.Clone(o.zeros)
	}
	if o.fields != nil {
		o.fields, err = w.resolveInside(o.fields, o.zeros)
		if err == nil && shapeOf(o.fields) != mappingShape {
			err = refuse(ErrWrongType, "fields: expected a mapping, but %s finds %s", fromKey, shapeOf(o.fields))
		}
		return o, err
	}
	o.values = nil
	for _, value := range w.op.edit.values {
		values := []*yaml.Node{nil}
		if source := w.op.sources[value]; source != nil {
			values, err = source(w, o.zeros, true)
		} else {
			values[0], err = w.resolveInside(value, o.zeros)
		}
		if err != nil {
			return o, err
		}
		o.values = append(o.values, values...)
	}
	if separator, splits := w.op.separator(); splits {
		err = checkParts(o.values, separator)
	}
	return o, err
}

// resolveInside returns a copy of a value, with the one value of each source in its place.
func (w *walker) resolveInside(n *yaml.Node, zeros zeroFields) (*yaml.Node, error) {
	if source := w.op.sources[n]; source != nil {
		values, err := source(w, zeros, false)
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
	if len(n.Content) == 0 {
		return n, nil
	}
	out := withContent(n, slices.Clone(n.Content))
	for i := entryWidth(n) - 1; i < len(n.Content); i += entryWidth(n) {
		var err error
		out.Content[i], err = w.resolveInside(n.Content[i], zeros)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// sourcesChanged reports whether the sources give other values in the edited resource than they gave before.
func (w *walker) sourcesChanged(edited place, written [][]*step) bool {
	isRead := func(way []*step) bool {
		return slices.ContainsFunc(w.op.readPaths, func(read []*step) bool { return mayMeet(read, way) })
	}
	if w.resolved == nil || w.op.edit.allowDuplicates || !w.op.callsFunc && !slices.ContainsFunc(written, isRead) {
		return false
	}
	w.root = edited
	now, err := w.resolve()
	return err != nil || untyped.valueFingerprint(now.written()) != untyped.valueFingerprint(w.resolved.options.written())
}

// mayMeet reports whether one path can lead into what another leads to. They cannot if they part at a field.
func mayMeet(a, b []*step) bool {
	for i := 0; i < len(a) && i < len(b) && a[i].kind == fieldStep && b[i].kind == fieldStep; i++ {
		if a[i].name != b[i].name {
			return false
		}
	}
	return true
}
