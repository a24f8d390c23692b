package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// findInsertionPoint runs before anything is removed, so that an element can be swapped in place.
func (l *listEditor) findInsertionPoint() {
	elements := l.at.elements()
	hits := l.find(&l.edit.neighbour)
	l.position = l.edit.options.position
	switch {
	case l.position == PositionStart:
		l.insertAt = 0
	case len(hits) == 0:
		l.position = PositionEnd
		l.insertAt = len(elements)
	case l.position == PositionBefore:
		l.insertAt = hits[0].from
	default:
		last := hits[len(hits)-1].from
		l.insertAt = last + unitLength(elements[last:])
	}
}

// add inserts the values that are missing.
func (l *listEditor) add(outcomes []outcome) {
	if !slices.Contains(outcomes, missing) {
		return
	}
	if l.position == PositionEnd {
		l.findInsertionPoint() // An update may have made an element fit the pattern.
	}
	if o := &l.edit.options; l.edit.typing.typ.traits().expands && o.position == "" && !o.allowDuplicates {
		l.addVariables(outcomes)
		return
	}
	var nodes []*yaml.Node
	for i := range outcomes {
		if outcomes[i] == missing {
			nodes = l.appendValue(nodes, i, outcomes)
		}
	}
	l.apply(splice{l.insertAt, l.insertAt, nodes})
}

// appendValue appends a copy of the missing value i.
func (l *listEditor) appendValue(nodes []*yaml.Node, i int, outcomes []outcome) []*yaml.Node {
	value := &l.edit.additions[i]
	outcomes[i] = written
	for _, n := range value.nodes {
		nodes = append(nodes, clone(n))
	}
	l.record(Change{Action: Added, Value: value.text, Position: l.position, Line: l.at.line})
	return nodes
}

// checkNames refuses a written value whose name another element has.
func (l *listEditor) checkNames(outcomes []outcome) error {
	hits := l.find(&l.edit.names)
	if len(hits) < 2 {
		return nil
	}
	counts := map[string]int{}
	for _, h := range hits {
		counts[l.edit.names.entries[h.entry].uniqueName]++
	}
	for i := range l.edit.additions {
		if value := &l.edit.additions[i]; outcomes[i] == written && counts[value.uniqueName] > 1 {
			return refuse(ErrAmbiguous, "a different element is already named %q; %swrite mergeKey: name to update it; %s",
				valueAt(value.given, yaml.NameField).Value, l.ownOperation(), l.edit.keepBoth(value))
		}
	}
	return nil
}
