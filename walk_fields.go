package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// This file has the steps that start from a mapping.

// onCondition takes a filter on a mapping.
func (w *walker) onCondition(at place, s *step, rest []*step) (*yaml.Node, error) {
	holds, err := w.holds(&at, s.filter)
	if !holds {
		return nil, err
	}
	return w.descend(s, at, rest)
}

func (w *walker) intoEachField(at place, s *step, rest []*step) (out *yaml.Node, err error) {
	for _, f := range w.reader.fields(at.view) {
		out, err = w.intoField(&at, out, &f, s, rest)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (w *walker) intoNumberedField(at place, s *step, rest []*step) (*yaml.Node, error) {
	if w.reader.field(at.view, s.name).source == absent {
		return nil, refuse(ErrNotFound, "no key %s; write [%q] to create it", s.name, s.name)
	}
	return w.intoNamedField(at, s, rest)
}

func (w *walker) intoNamedField(at place, s *step, rest []*step) (*yaml.Node, error) {
	f := w.reader.field(at.view, s.name)
	if w.op.writesPorts && at.builtIn && at.typ != nil && at.typ.object.ownsHostPorts {
		return w.intoPorts(&at, &f, s, rest)
	}
	return w.intoField(&at, nil, &f, s, rest)
}

// intoPorts is intoField for a pod spec. The list edit cannot see the ports of other containers.
func (w *walker) intoPorts(at *place, f *field, s *step, rest []*step) (*yaml.Node, error) {
	before := sharedHostPorts(w.reader, at.view)
	out, err := w.intoField(at, nil, f, s, rest)
	if err == nil && sharedHostPorts(w.reader, at.holding(out)) > before {
		return nil, refuse(ErrAmbiguous, "two ports would take the same port of the host, which Kubernetes refuses; "+
			"choose another, or remove the old one in an earlier operation")
	}
	return out, err
}

// intoField walks into one field. Like place.setField, it takes and returns the mapping's writable
// copy, which is nil until something has changed.
func (w *walker) intoField(at *place, out *yaml.Node, f *field, s *step, rest []*step) (*yaml.Node, error) {
	wasSet := isSet(f.value.node)
	child := at.intoField(f)
	edited, err := w.descend(s, child, rest)
	if edited == nil && err == nil {
		return out, nil
	}
	if f.source == absent && !s.trusted && at.lacks(f.name) {
		return nil, at.typ.unknownField(f.name, w.rootType)
	}
	if err != nil {
		return nil, err
	}
	if !wasSet {
		if rival, found := at.typ.rivalIn(w.reader, at.view, f.name); found {
			return nil, refuse(ErrAmbiguous, "Kubernetes does not allow %s beside %s; narrow the path with [?(@.%[1]s)], "+
				"or upsert the whole element, which drops %[2]s", f.name, rival)
		}
	}
	out, err = at.setField(out, f, edited)
	return out, child.locate(w.reader, err)
}
