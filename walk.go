package upsert

import (
	"math"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// walker follows the path of one operation through one resource, and edits the lists at its end.
// Parents are made on the way back up, so a walk that changes no list leaves no trace.
type walker struct {
	listTools
	op       *operation
	opIndex  int
	rootType *schemaType // Of a built-in kind.
	strings  *openStrings
	log      *[]Change // Nil if nobody asks.
	progress progress
}

// progress is how far an operation has come: not to a resource, to a step, or to a list.
type progress int32

const (
	nothingSelected progress = 0
	reachedList     progress = math.MaxInt32
)

// stepsPassed is the progress of a walk whose first steps have found something.
func stepsPassed(count int) progress { return progress(count + 1) }

// descend walks on from the node that the step s has led to.
func (w *walker) descend(s *step, at place, rest []*step) (*yaml.Node, error) {
	if at.shape() != null {
		w.progress = max(w.progress, stepsPassed(s.number+1))
	} else if s.mustExist {
		return nil, at.locate(w.reader, nil)
	}
	return w.walk(&at, rest)
}

func (w *walker) walk(at *place, steps []*step) (edited *yaml.Node, err error) {
	switch {
	case w.reader.err != nil:
	case len(steps) == 0:
		edited, err = w.arrive(at)
	default:
		edited, err = w.take(at, steps[0], steps[1:])
		if edited != nil && at.builtIn && at.typ != nil {
			err = checkStep(steps[0], at.typ, edited)
		}
	}
	if err := at.locate(w.reader, err); err != nil {
		return nil, err
	}
	return edited, nil
}

func (w *walker) take(at *place, s *step, rest []*step) (*yaml.Node, error) {
	has := at.shape()
	want := list
	switch {
	case s.readsString():
		want = scalar
	case s.kind == fieldStep:
		want = mapping
	case s.kind == filterStep && has == null && at.builtIn && at.typ.is(objectType):
		want = mapping
	case has == mapping && s.kind != indexStep && s.kind != flagStep && (!s.creates || s.kind == wildcardStep && len(at.node.Content) > 0):
		want = mapping
	}
	if has != want && has != null {
		if s.mustExist {
			return nil, nil
		}
		return nil, wrongShape(has, want)
	}

	switch {
	case s.kind == splitStep:
		return w.intoParts(at, s, rest)
	case want == scalar:
		return w.intoDocument(at, s, rest)
	case s.kind == flagStep:
		return w.intoFlag(at, s, rest)
	case want == mapping:
		return w.intoMapping(at, s, rest)
	case s.kind == indexStep || s.kind == numberStep:
		return w.intoIndex(at, s, rest)
	}
	return w.intoElements(at, s, rest)
}

func wrongShape(has, want shape) error {
	advice := "fix the path, or narrow the target"
	if has == scalar {
		advice += `; for a list held in a string, add .yaml(), .json() or .split(",")`
	} else if has == list && want == mapping {
		advice = "choose its elements with [0], [*] or [name=...]"
	}
	return refuse(ErrWrongType, "expected %s, found %s; %s", want, has, advice)
}

// checkStep refuses what a step has written, if Kubernetes has another type in that place.
func checkStep(s *step, t *schemaType, edited *yaml.Node) error {
	switch {
	case t.is(bytesType):
		return refuse(ErrWrongType, "Kubernetes holds base64 here, which cannot be edited; edit the text before it is encoded, as in stringData")
	case t.is(anyType), shapeOf(edited) == t.kind.shape() && (!s.readsString() || t.is(stringType)):
		return nil
	}
	return refuse(ErrWrongType, "the path needs %s here, but in Kubernetes this is %s; fix the path", shapeOf(edited), t.kind)
}

func (w *walker) arrive(at *place) (*yaml.Node, error) {
	if has := at.shape(); has != list && has != null {
		return nil, wrongShape(has, list)
	}
	if at.builtIn && at.typ != nil && !at.typ.is(listType) && !at.typ.is(anyType) {
		return nil, refuse(ErrWrongType, "expected a list, but in Kubernetes this is %s; "+
			"only lists can be edited, so set it with a kustomize patch", at.typ.kind)
	}
	if at.shape() == null && !w.op.adds() {
		return nil, nil
	}
	w.progress = reachedList
	at.typing = at.ofList()
	edit, err := w.op.editFor(at.typing)
	if err != nil {
		return nil, err
	}
	return w.editList(*at, edit, w.log)
}

func (w *walker) intoMapping(at *place, s *step, rest []*step) (out *yaml.Node, err error) {
	switch s.kind {
	case filterStep:
		if s.creates {
			return nil, wrongShape(mapping, list)
		}
		holds, err := w.holds(at, s.filter)
		if !holds {
			return nil, err
		}
		return w.descend(s, *at, rest)
	case wildcardStep:
		for _, f := range w.reader.fields(at.view) {
			out, err = w.intoField(at, out, &f, s, rest)
			if err != nil {
				return nil, err
			}
		}
		return out, nil
	default:
		f := w.reader.field(at.view, s.name)
		if s.kind == numberStep && f.source == absent {
			return nil, refuse(ErrNotFound, "no key %s; write [%q] to create it", s.name, s.name)
		}
		if w.op.writesPorts && at.builtIn && at.typ != nil && at.typ.object.ownsHostPorts {
			return w.intoPorts(at, &f, s, rest)
		}
		return w.intoField(at, nil, &f, s, rest)
	}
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
