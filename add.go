package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// add inserts the values that have no hit.
func (e *editor) add(s *items, l *listEdit, hits []hit) {
	present := make([]bool, len(l.additions))
	for _, h := range hits {
		present[h.entry] = true
	}
	if !slices.Contains(present, false) {
		return
	}
	at, where := e.insertionPoint(s.nodes, l)
	var names map[string]bool
	nodes := append(make([]*yaml.Node, 0, len(s.nodes)+len(l.values)), s.nodes[:at]...)
	for i := range l.additions {
		if value := &l.additions[i]; !present[i] {
			names = e.checkName(s.nodes, l, value, names)
			for _, n := range value.nodes {
				nodes = append(nodes, clone(n))
			}
			e.record(l, Added, value, where)
		}
	}
	s.nodes, s.changed = append(nodes, s.nodes[at:]...), true
}

// checkName refuses a new object whose name is taken, where the user may have meant an update.
// It takes and returns the names in the list, which it reads on first need.
func (e *editor) checkName(nodes []*yaml.Node, l *listEdit, value *entry, names map[string]bool) map[string]bool {
	if shapeOf(value.nodes[0]) != mapping || l.mergeKey != nil || l.allowDuplicates || value.key != nil && !l.rule.uniqueNames {
		return names
	}
	name := e.lookup(value.nodes[0], yaml.NameField)
	if shapeOf(name) != scalar || name.Value == "" {
		return names
	}
	if names == nil {
		names = map[string]bool{}
		for _, n := range nodes {
			names[e.token(borrowed(e.lookup(n, yaml.NameField)))] = true
		}
	}
	if names[e.token(name)] {
		var advice string
		if l.nested {
			advice = "give this list an operation of its own, and there "
		}
		e.fail(refuse(ErrAmbiguous, "a different element is already named %q; %swrite mergeKey: name to update it, "+
			"or a wider mergeKey to keep both", name.Value, advice))
	}
	return names
}

func (e *editor) insertionPoint(nodes []*yaml.Node, l *listEdit) (at int, where string) {
	if l.position == atStart {
		return 0, "at the start"
	}
	switch hits := l.neighbour.find(&e.reader, nodes, nil); {
	case len(hits) == 0:
		return len(nodes), ""
	case l.position == before:
		return hits[0].from, "before " + l.neighbour.entries[0].text
	default:
		last := hits[len(hits)-1].from
		return last + unitLength(nodes[last:], len(nodes)), "after " + l.neighbour.entries[0].text
	}
}
