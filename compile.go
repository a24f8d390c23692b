package upsert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// operation is a checked path and options, ready to run. It never changes.
type operation struct {
	settings
	path     string
	steps    []step
	selector Selector
	edit     *listEdit
}

func compile(path string, opts []Option) (*operation, error) {
	op := &operation{path: path}
	var err error
	if op.steps, err = parsePath(path); err != nil {
		return nil, err
	}
	for _, opt := range opts {
		if opt == nil {
			return nil, errors.New("an option is nil")
		}
		if err := opt.apply(&op.settings); err != nil {
			return nil, err
		}
	}
	if err := op.check(); err != nil {
		return nil, err
	}
	if op.selector, err = NewSelector(op.target...); err != nil {
		return nil, err
	}
	op.edit, err = compileEdit(op.steps[len(op.steps)-1].name, &op.settings, false)
	return op, err
}

// listEdit is what an operation does to the lists of one field name.
type listEdit struct {
	*settings
	rule   listRule
	nested bool // It is part of a merge, which is reported as a whole.

	wanted    matcher // The values, by identity.
	exact     matcher // The values, by equality: what remove must spare.
	unwanted  matcher
	neighbour matcher // The pattern of Before or After.

	additions []entry           // What a list without any of the values gets.
	shapes    [mapping + 1]bool // The shapes among the values.
	recheck   bool              // Its parts could undo each other.
}

func compileEdit(name string, s *settings, nested bool) (*listEdit, error) {
	l := &listEdit{settings: s, rule: listRules[name], nested: nested}
	l.wanted.rule, l.exact.rule, l.unwanted.rule, l.neighbour.rule = &l.rule, &l.rule, &l.rule, &l.rule

	values, err := toEntries(s.values, name, s.byFlag)
	if err != nil {
		return nil, within("values", err)
	}
	for _, e := range values {
		if err := l.want(e, name); err != nil {
			return nil, within("values", err)
		}
	}
	for i, e := range l.wanted.entries {
		if e.flag != "" {
			l.wanted.entries[i].text = jsonText(e.nodes...) // All of the flag's values.
		}
	}
	if l.additions = l.wanted.entries; s.allowDuplicates {
		l.additions = values
	}
	if err := l.unwanted.addPatterns(s.remove, name, s.byFlag); err != nil {
		return nil, within("remove", err)
	}
	if s.beside != nil {
		if err := l.neighbour.addPatterns([]*yaml.Node{s.beside}, name, false); err != nil {
			return nil, within("position", err)
		}
	}
	l.recheck = !s.allowDuplicates && (len(s.remove) > 0 || s.byFlag || s.beside != nil || len(l.wanted.keyed) > 1)
	return l, nil
}

// toEntries converts nodes to the list's type, and groups each flag with its arguments.
func toEntries(nodes []*yaml.Node, name string, byFlag bool) (entries []entry, err error) {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		if nodes[i], err = typed(nodes[i], name); err != nil {
			return nil, err
		}
	}
	for len(nodes) > 0 {
		length := unitLength(nodes, len(nodes))
		e := entry{nodes: nodes[:length:length], text: jsonText(nodes[:length]...)}
		if flag, _ := flagOf(nodes[0]); flag != "" && byFlag {
			e.flag, e.arity = flag, arity(e.nodes)
		}
		entries, nodes = append(entries, e), nodes[length:]
	}
	return entries, nil
}

// want gives a value its identity and takes it in.
func (l *listEdit) want(e entry, name string) (err error) {
	value := e.nodes[0]
	l.shapes[shapeOf(value)] = true
	switch {
	case l.mergeKey != nil:
		if e.key = l.mergeKey; !slices.ContainsFunc(e.key, func(f keyField) bool { return f.in(value) }) {
			return fmt.Errorf("%s has no field of the mergeKey (%s); add one", e.text, e.key)
		}
	case l.rule.element != "" && shapeOf(value) != scalar && !l.nested:
		return refuse(ErrWrongType, "%s holds scalars, and %s is %s; quote it, or give a mergeKey if this list holds objects",
			name, e.text, shapeOf(value))
	case !l.allowDuplicates:
		e.key = l.rule.keyFor(value)
	}
	if e.key != nil {
		e.nodes = []*yaml.Node{withoutNulls(value, "")}
		if cmp.Or(l.onMatch, Merge) == Merge && !l.rule.wholeItems {
			if e.patch, err = compilePatch(value, e.nodes[0], l.rule.oneOf); err != nil {
				return err
			}
		}
	}
	if len(l.remove) > 0 || l.byFlag {
		if l.exact.add(entry{nodes: e.nodes}) != nil {
			return nil
		}
	}
	if l.allowDuplicates {
		return nil
	}
	switch twin := l.wanted.add(e); {
	case twin == nil:
	case e.flag != "":
		twin.nodes, twin.arity = append(twin.nodes, e.nodes...), max(twin.arity, e.arity)
	case e.key != nil && !new(reader).equal(twin.nodes[0], e.nodes[0]):
		return refuse(ErrAmbiguous, "%s and %s have the same key (%s); keep one, or give a wider mergeKey", twin.text, e.text, e.key)
	}
	return nil
}

func (m *matcher) addPatterns(patterns []*yaml.Node, name string, byFlag bool) error {
	entries, err := toEntries(patterns, name, byFlag)
	for _, e := range entries {
		if shapeOf(e.nodes[0]) == mapping {
			e.key = patternKey(e.nodes[0], nil)
		}
		if twin := m.add(e); twin != nil && e.arity > twin.arity {
			*twin = e
		}
	}
	return err
}

func (k key) String() string {
	names := make([]string, len(k))
	for i, f := range k {
		names[i] = strings.Join(f.path, ".")
	}
	return strings.Join(names, ", ")
}
