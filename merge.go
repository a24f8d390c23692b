package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// patch says how to merge a value. A value without one replaces what it meets.
type patch struct {
	fields map[string]*patch // For a mapping: how to merge each field.
	remove []string          // For a mapping: the fields that must go.
	list   *listEdit         // For a list.
}

// compilePatch prepares a mapping, given with and without its nulls.
// An element may have only one of the fields in oneOf.
func compilePatch(value, written *yaml.Node, oneOf []string) (p *patch, err error) {
	var r reader
	p = &patch{fields: map[string]*patch{}}
	for _, f := range r.fields(value) {
		switch s := shapeOf(f.value); {
		case s == null:
			p.remove = append(p.remove, f.name)
			continue
		case s == mapping:
			p.fields[f.name], err = compilePatch(f.value, r.lookup(written, f.name), nil)
		case s == list && !listRules[f.name].wholeList:
			p.fields[f.name] = new(patch)
			p.fields[f.name].list, err = compileEdit(f.name, &settings{values: f.value.Content}, true)
		}
		if err != nil {
			return nil, within(f.name, err)
		}
		if slices.Contains(oneOf, f.name) {
			p.remove = append(p.remove, slices.DeleteFunc(slices.Clone(oneOf), func(name string) bool { return r.lookup(written, name) != nil })...)
		}
	}
	return p, nil
}

// withoutNulls returns the value of the named field as it is added. In a keyed value,
// a null is an order to delete and not data.
func withoutNulls(value *yaml.Node, name string) *yaml.Node {
	if shapeOf(value) < list {
		return value
	}
	out, rule := *value, listRules[name]
	out.Content = make([]*yaml.Node, 0, len(value.Content))
	for i, child := range value.Content {
		switch {
		case shapeOf(value) == list && rule.keyFor(child) == nil:
			out.Content = append(out.Content, child)
		case shapeOf(value) == list:
			out.Content = append(out.Content, withoutNulls(child, ""))
		case i%2 == 1 && shapeOf(child) != null:
			key := value.Content[i-1]
			out.Content = append(out.Content, key, withoutNulls(child, key.Value))
		}
	}
	return &out
}

// overlay lays value over old: by p, or if p is nil so that the result equals value.
// Either way, the parts of old that are already right keep their comments and order.
func (e *editor) overlay(old, value *yaml.Node, p *patch) *yaml.Node {
	n := e.enter(old)
	defer e.leave()
	switch has, given := shapeOf(n), shapeOf(value); {
	case has == mapping && given == mapping:
		return e.overlayFields(n, value, p)
	case old != nil && e.equal(n, value):
		return nil
	case p != nil && has == list && given == list:
		return e.editList(n, p.list)
	}
	if n == old {
		e.discard(old)
	}
	return clone(value)
}

func (e *editor) overlayFields(n, value *yaml.Node, p *patch) (out *yaml.Node) {
	for i := 1; i < len(value.Content); i += 2 {
		f, given := e.field(n, value.Content[i-1].Value), value.Content[i]
		e.push(step{name: f.name})
		var inner *patch
		if p != nil {
			inner = p.fields[f.name]
			if has := shapeOf(f.value); has != null && has != shapeOf(given) && !listRules[f.name].wholeList {
				e.fail(refuse(ErrWrongType, "cannot merge %s into %s; fix the value, or use onMatch: replace", shapeOf(given), has))
			}
		}
		if updated := e.overlay(f.value, given, inner); updated != nil {
			out = e.draft(out, n)
			e.set(out, f, updated)
		}
		e.pop()
	}

	var gone []string
	if p != nil {
		for _, name := range p.remove {
			if e.field(n, name).value != nil {
				gone = append(gone, name)
			}
		}
	} else {
		for _, f := range e.fields(n) {
			if e.field(value, f.name).value == nil {
				gone = append(gone, f.name)
			}
		}
	}
	if len(gone) > 0 {
		out = e.draft(out, n)
		e.unset(out, gone)
	}
	return out
}
