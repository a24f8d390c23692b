package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// fieldSource is where a mapping gets a field from.
type fieldSource uint8

const (
	absent   fieldSource = iota
	explicit             // A key of the mapping itself.
	merged               // A mapping that its << names.
)

// field is one entry of a mapping.
type field struct {
	name   string
	value  view
	source fieldSource

	index    int        // For an explicit field, the index of its value in Content.
	repeat   *yaml.Node // A second value for the same key, or nil.
	conflict bool       // The second value is not the same text, and parsers disagree on which counts.
	shadowed bool       // A later << supplies the key too. Kubernetes reads that; kustomize does not.
}

func (f *field) addRepeat(second *yaml.Node) {
	f.repeat = second
	same := f.value.shape() == scalar && shapeOf(second) == scalar && textOf(f.value.node) == textOf(second)
	f.conflict = f.conflict || !same
}

func duplicateKey(name string) error {
	return refuse(ErrAmbiguous, "duplicate key %q; delete one of the two", name)
}

func isMergeKey(key *yaml.Node) bool {
	return key != nil && key.Value == "<<" && (key.Tag == yaml.MergeTag || key.Tag == "" && key.Style == 0)
}

// lookup follows field names down from v.
func (r *reader) lookup(v view, names ...string) view {
	for _, name := range names {
		v = r.field(v, name).value
	}
	return v
}

// field finds a field of m. A node that is not a mapping has no fields.
func (r *reader) field(m view, name string) field {
	found := field{name: name}
	if m.node == nil || m.node.Kind != yaml.MappingNode {
		return found
	}
	content := m.node.Content
	hasMerge := false
	for i := 1; i < len(content); i += 2 {
		key := deref(content[i-1])
		switch {
		case isMergeKey(key):
			hasMerge = true
		case key == nil || key.Value != name:
		case found.source == absent:
			found.source, found.index = explicit, i
			found.value = r.child(m, content[i])
		default:
			found.addRepeat(content[i])
		}
	}
	if hasMerge {
		for _, f := range r.resolveFields(m) {
			if f.name == name {
				found = f
			}
		}
	}
	if found.conflict {
		r.fail(found.repeat, duplicateKey(name))
	}
	return found
}

// fields lists all the fields of the mapping m, with merged ones in the place of their <<.
func (r *reader) fields(m view) []field {
	for i := 0; i < len(m.node.Content); i += 2 {
		if key := deref(m.node.Content[i]); key == nil || key.Kind != yaml.ScalarNode {
			r.fail(key, refuse(ErrWrongType, "expected a scalar as a mapping key, found %s; quote it", shapeOf(key)))
		}
	}
	all := r.resolveFields(m)
	for i := range all {
		if all[i].conflict {
			r.fail(all[i].repeat, duplicateKey(all[i].name))
		}
	}
	return all
}

// resolveFields is the one place that knows the precedence of <<: an explicit key beats a merged
// one, wherever they stand.
func (r *reader) resolveFields(m view) []field {
	content := m.node.Content
	all := make([]field, 0, len(content)/2)
	positions := make(map[string]int)
	add := func(f field) {
		at, seen := positions[f.name]
		switch {
		case !seen:
			positions[f.name] = len(all)
			all = append(all, f)
		case all[at].source == f.source:
			all[at].addRepeat(f.value.slot)
		case f.source == explicit:
			all[at] = f
		default:
			all[at].shadowed = true
		}
	}
	for i := 1; i < len(content) && r.err == nil; i += 2 {
		key := deref(content[i-1])
		if isMergeKey(key) {
			for _, f := range r.mergedFields(r.child(m, content[i])) {
				add(field{name: f.name, value: f.value, source: merged, repeat: f.repeat, conflict: f.conflict})
			}
		} else if key != nil && key.Kind == yaml.ScalarNode {
			add(field{name: key.Value, value: r.child(m, content[i]), source: explicit, index: i})
		}
	}
	return all
}

// mergedFields lists what the value of a << supplies. In a list of mappings, the first wins.
func (r *reader) mergedFields(source view) (all []field) {
	switch source.shape() {
	case mapping:
		if !source.shared() {
			source.via = &aliasLink{} // A mapping written in place is copied on a write, like an alias.
		}
		return r.resolveFields(source)
	case list:
		seen := make(map[string]bool)
		for i := range source.elements() {
			for _, f := range r.mergedFields(r.element(source, i)) {
				if !seen[f.name] {
					seen[f.name] = true
					all = append(all, f)
				}
			}
		}
	case scalar:
		r.fail(source.slot, refuse(ErrWrongType, "expected a mapping after <<, found a scalar"))
	case null:
	}
	return all
}
