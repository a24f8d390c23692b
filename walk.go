package upsert

import (
	"fmt"
	"math"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// walker follows the path of one operation through one resource, and edits the lists at its end.
// Parents are made on the way back up, so a walk that changes no list leaves no trace.
type walker struct {
	listTools
	op       *operation
	rootType *schemaType // Of a built-in kind.
	log      *[]Change   // Nil if nobody asks.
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

// wantedShape returns the shape of the node that a step starts from. Where a step can start from
// a mapping or a list, it takes a list unless it finds a mapping that it can use.
func wantedShape(at *place, s *step) shape {
	switch {
	case s.kind.onString != nil:
		return scalar
	case s.kind.onList == nil:
		return mapping
	case s.kind.onMapping == nil:
		return list
	}
	usable := at.shape() == mapping
	if s.filter != nil { // On a mapping, it is a condition, and cannot create anything.
		isAbsentObject := at.shape() == null && at.builtIn && at.typ.is(objectType)
		usable = (usable || isAbsentObject) && !s.creates
	} else if s.creates { // In {}, a [*]? would have to make up a key.
		usable = usable && len(at.node.Content) > 0
	}
	if usable {
		return mapping
	}
	return list
}

func (w *walker) take(at *place, s *step, rest []*step) (*yaml.Node, error) {
	has, want := at.shape(), wantedShape(at, s)
	if has != want && has != null {
		if s.mustExist {
			return nil, nil
		}
		return nil, wrongShape(has, want)
	}

	switch want {
	case scalar:
		return s.kind.onString(w, *at, s, rest)
	case mapping:
		return s.kind.onMapping(w, *at, s, rest)
	default:
		return s.kind.onList(w, *at, s, rest)
	}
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
		return nil, fmt.Errorf("%w; to set anything but a list, use a kustomize patch", wrongShape(has, list))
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
