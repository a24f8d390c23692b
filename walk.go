package upsert

// This file follows a path through one resource. On the way down it only reads. On the way back up,
// each node whose child has changed is copied, so a path that changes nothing creates nothing.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// walker follows the path of one operation through one resource, and edits the lists at its end.
// Parents are made on the way back up, so a walk that changes no list leaves no trace.
type walker struct {
	reader   *reader
	op       *operation
	rootType *schemaType // Of a built-in kind.
	log      *[]Change   // Nil if nobody asks.
	progress walkProgress

	// These are for the values that depend on the resource.
	root     place
	kind     groupKind
	resolved *resolvedEdit
	found    *[]*yaml.Node // If it is not nil, the walker only reads, and copies here what it arrives at.
}

// walkProgress is how far an operation has come: not to a resource, to a step, or to a list.
type walkProgress int32

const (
	nothingSelected walkProgress = 0
	reachedList     walkProgress = math.MaxInt32
)

// stepsPassed is the progress of a walk whose first steps have found something.
func stepsPassed(count int) walkProgress { return walkProgress(count + 1) }

// descend walks on from the node that the step s has led to.
func (w *walker) descend(s *step, at place, rest []*step) (*yaml.Node, error) {
	if at.shape() != nullShape {
		w.progress = max(w.progress, stepsPassed(s.number+1))
	} else if s.mustExist {
		return nil, at.locate(w.reader, nil)
	}
	return w.walk(&at, rest)
}

// walk takes some steps from a place, and returns the replacement of the node there.
func (w *walker) walk(at *place, steps []*step) (edited *yaml.Node, err error) {
	switch {
	case w.reader.err != nil:
	case len(steps) == 0:
		edited, err = w.arrive(at)
	default:
		edited, err = w.take(at, steps[0], steps[1:])
		if edited != nil && at.certain && at.typ != nil {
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
func wantedShape(at *place, s *step) nodeShape {
	switch {
	case s.kind.onString != nil:
		return scalarShape
	case s.kind.onList == nil:
		return mappingShape
	case s.kind.onMapping == nil:
		return listShape
	}
	usable := at.shape() == mappingShape
	if s.filter != nil { // On a mapping, it is a condition, and cannot create anything.
		isAbsentObject := at.shape() == nullShape && at.certain && at.typ.is(objectType)
		usable = (usable || isAbsentObject) && !s.creates
	} else if s.creates { // In {}, a [*]? would have to make up a key.
		usable = usable && len(at.node.Content) > 0
	}
	if usable {
		return mappingShape
	}
	return listShape
}

// take takes one step, and then the rest.
func (w *walker) take(at *place, s *step, rest []*step) (*yaml.Node, error) {
	has, want := at.shape(), wantedShape(at, s)
	if has != want && has != nullShape {
		if s.mustExist {
			return nil, nil
		}
		return nil, wrongShape(has, want)
	}

	switch want {
	case scalarShape:
		return s.kind.onString(w, *at, s, rest)
	case mappingShape:
		return s.kind.onMapping(w, *at, s, rest)
	default:
	}
	if w.op.edit.fields != nil {
		return w.watchKeys(at, s, rest)
	}
	return s.kind.onList(w, *at, s, rest)
}

func wrongShape(has, want nodeShape) error {
	advice := "fix the path, or narrow the target"
	if has == scalarShape {
		advice += `; for a list held in a string, add .yaml(), .json() or .split(",")`
	} else if has == listShape && want == mappingShape {
		advice = "choose its elements with [0], [*] or [name=...]"
	}
	return refuse(ErrWrongType, "expected %s, found %s; %s", want, has, advice)
}

// checkStep refuses what a step has written, if Kubernetes has another type in that place.
func checkStep(s *step, t *schemaType, edited *yaml.Node) error {
	switch {
	case t.is(bytesType) && s.kind.decodes:
		return nil
	case t.is(bytesType):
		return refuse(ErrWrongType, "Kubernetes holds base64 here; add .base64() to the path to edit the text that it encodes")
	case t.is(anyType), shapeOf(edited) == t.kind.shape() && (!s.readsString() || t.is(stringType)):
		return nil
	}
	return refuse(ErrWrongType, "the path needs %s here, but in Kubernetes this is %s; fix the path", shapeOf(edited), t.kind)
}

// arrive edits the list at the end of the path.
func (w *walker) arrive(at *place) (*yaml.Node, error) {
	if w.found != nil {
		if at.shape() != nullShape {
			*w.found = append(*w.found, copyValue(w.reader, at.view))
		}
		return nil, nil
	}
	if w.op.edit.fields != nil {
		return w.arriveAtMapping(at)
	}
	if has := at.shape(); has != listShape && has != nullShape {
		return nil, fmt.Errorf("%w; %s", wrongShape(has, listShape), fieldsAdvice(has))
	}
	if at.certain && at.typ != nil && !at.typ.is(listType) && !at.typ.is(anyType) {
		return nil, refuse(ErrWrongType, "expected a list, but in Kubernetes this is %s; %s", at.typ.kind, fieldsAdvice(at.typ.kind.shape()))
	}
	if at.shape() == nullShape && !w.op.adds() {
		return nil, nil
	}
	w.progress = reachedList
	edit, err := w.editFor(at)
	at.typing = at.ofList()
	if err != nil {
		return nil, err
	}
	return editList(w.reader, *at, edit, w.log)
}

// fieldsAdvice says how to set what is not a list.
func fieldsAdvice(has nodeShape) string {
	if has == mappingShape {
		return "values edits only lists, so give fields in its place, or use a kustomize patch"
	}
	return "values edits only lists, so end the path at the mapping above and give fields, or use a kustomize patch"
}

// arriveAtMapping gives the mapping at the end of the path the operation's fields.
func (w *walker) arriveAtMapping(at *place) (*yaml.Node, error) {
	has := at.shape()
	if has == nullShape && at.certain && at.typ != nil && !at.typ.is(anyType) {
		has = at.typ.kind.shape()
	}
	switch has {
	case listShape:
		return nil, refuse(ErrWrongType, "expected a mapping, found a list; choose its elements with [*] or [name=...], or give values in the place of fields")
	case scalarShape:
		return nil, refuse(ErrWrongType, "expected a mapping, found a scalar; end the path at the mapping above it, or narrow the target")
	default:
	}
	if !at.typ.is(objectType) && !at.typ.is(mapType) {
		at.typing = typing{}
	}
	w.progress = reachedList
	edit, err := w.editFor(at)
	if err != nil {
		return nil, err
	}
	return w.watchHostPorts(at, func() (*yaml.Node, error) { return setFields(w.reader, *at, edit, w.log) })
}

// watchKeys takes a step into a list, and refuses fields that give two of its elements one key.
func (w *walker) watchKeys(at *place, s *step, rest []*step) (*yaml.Node, error) {
	keys := keysOf(at.ofList(), w.op.edit.fields)
	before := make([]int, len(keys))
	for i, key := range keys {
		before[i] = key.countRepeats(w.reader, at.view)
	}
	edited, err := s.kind.onList(w, *at, s, rest)
	for i := 0; i < len(keys) && edited != nil; i++ {
		if keys[i].countRepeats(w.reader, at.holding(edited)) > before[i] {
			return nil, refuse(ErrAmbiguous, "two elements would have the same %s; narrow the path to one of them", keys[i])
		}
	}
	return edited, err
}

// podSpecSteps holds the []*step for each path to a pod spec that has been needed, by its text.
var podSpecSteps sync.Map

func stepsToPodSpec(path, ending string) []*step {
	known, ok := podSpecSteps.Load([2]string{path, ending})
	if !ok {
		steps, _ := parsePath(path+ending, endsAnywhere)
		for i, s := range steps {
			s.mustExist = true
			s.number = i - (len(steps) - 1) // Together they are step 0 of the operation's path.
		}
		known, _ = podSpecSteps.LoadOrStore([2]string{path, ending}, steps)
	}
	return known.([]*step)
}

// conventionalPodSpecs is the paths of yaml.ConventionalContainerPaths, without their last field.
var conventionalPodSpecs = func() (paths []string) {
	for _, names := range yaml.ConventionalContainerPaths {
		paths = append(paths, strings.Join(names[:len(names)-1], "."))
	}
	return paths
}()

// routes is the ways that a path can take from the root of a resource. That is the path itself,
// unless it starts with $podSpec or $containers: a resource may have no pod spec, or several.
type routes struct {
	steps        []*step
	plain        [][]*step   // The path itself, if it is the only way.
	conventional [][][]*step // The ways through each of conventionalPodSpecs.
}

func newRoutes(steps []*step) routes {
	all := routes{steps: steps}
	if !startsInPodSpec(steps) {
		all.plain = [][]*step{steps}
		return all
	}
	for _, path := range conventionalPodSpecs {
		all.conventional = append(all.conventional, all.through(path))
	}
	return all
}

func (all *routes) through(podSpecs ...string) (ways [][]*step) {
	for _, path := range podSpecs {
		for _, ending := range all.steps[0].kind.inPodSpec {
			ways = append(ways, slices.Concat(stepsToPodSpec(path, ending), all.steps[1:]))
		}
	}
	return ways
}

// routesIn returns the steps of each way in one resource.
func (all *routes) routesIn(r *reader, root view, kind groupKind) [][]*step {
	if all.plain != nil {
		return all.plain
	}
	if paths := customPodSpecs[kind]; paths != nil {
		return all.through(paths...)
	}
	for i, names := range yaml.ConventionalContainerPaths {
		if r.lookup(root, names...).shape() != nullShape {
			return all.conventional[i]
		}
	}
	return nil
}

// start walks each route of the operation's path from the root of a resource of the given kind.
func (w *walker) start(root place, all [][]*step, kind groupKind) (out *yaml.Node, err error) {
	w.progress, w.root, w.kind = stepsPassed(0), root, kind
	var patched map[patchedList]bool
	if slices.Contains(groupsThatPatchContainers, kind.group) && !w.op.edit.exact {
		patched = patchedLists(w.reader, root.view)
	}
	for _, steps := range all {
		edited, err := w.walk(&root, steps)
		if err != nil {
			return nil, err
		}
		if edited != nil {
			out, root.node = edited, edited
		}
	}

	// A Prometheus has a pod spec, and may yet have no containers.
	lacksPodSpec := startsInPodSpec(w.op.steps) && w.progress == stepsPassed(0) && (len(all) == 0 || w.op.steps[0].name == "$podSpec")
	switch {
	case lacksPodSpec && slices.Contains(w.op.target.literals(kindFact), kind.kind) && !loadKinds().groupKinds[kind]:
		err = refuse(ErrNotFound, "the target names %s, but $podSpec finds no pod spec in it; "+
			"write out the path for this kind, or take it out of the target", kind.kind)
	case out != nil && patched != nil:
		err = checkPatchedLists(patched, patchedLists(w.reader, root.view))
	}
	if err := root.locate(w.reader, err); err != nil {
		return nil, err
	}
	return out, nil
}

// checkSecondRun refuses the operation's result if a second run would change it again.
func (w *walker) checkSecondRun(root place, all [][]*step, kind groupKind) error {
	if !w.op.mayUndoItself() && !w.sourcesChanged(root, all) {
		return nil
	}
	again := walker{reader: w.reader, op: w.op, rootType: w.rootType}
	if edited, err := again.start(root, all, kind); edited != nil || err != nil {
		return refuse(ErrAmbiguous, "a second run would not leave the result alone, since the operation writes what it reads; "+
			"write to another place, or narrow the path")
	}
	return nil
}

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
	return w.watchHostPorts(&at, func() (*yaml.Node, error) { return w.intoField(&at, nil, &f, s, rest) })
}

// watchHostPorts makes an edit in a mapping. If that is a pod spec, it refuses a second claim on
// a port of the host, since the list edit cannot see the ports of other containers.
func (w *walker) watchHostPorts(at *place, edit func() (*yaml.Node, error)) (*yaml.Node, error) {
	if !w.op.writesPorts || !at.certain || at.typ == nil || !at.typ.object.ownsHostPorts {
		return edit()
	}
	before := sharedHostPorts(w.reader, at.view)
	out, err := edit()
	if err == nil && sharedHostPorts(w.reader, at.holding(out)) > before {
		return nil, refuse(ErrAmbiguous, "two ports would take the same port of the host, which Kubernetes refuses; "+
			"choose another, or remove the old one in an earlier operation")
	}
	return out, err
}

// intoField walks into one field. Like place.setField, it takes and returns the mapping's writable
// copy, which is nil until something has changed.
func (w *walker) intoField(at *place, out *yaml.Node, f *mapField, s *step, rest []*step) (*yaml.Node, error) {
	wasSet := isSet(f.value.node)
	watched := at.typ.watches(f.name) && (at.typ.object.sharedNames == nil || w.mayName(rest))
	var before view
	if watched {
		before = at.snapshot(f)
	}
	child := at.intoField(f)
	if at.inString && s.name == "" { // The key is the string's data, and not the path's own.
		child.path[len(child.path)-1] = segment{form: speltSegment, name: "[*]"}
	}
	edited, err := w.descend(s, child, rest)
	// A misspelt field matters once something is written there. For $from, it would pass for an absent one.
	isIdle := edited == nil && err == nil
	if (!isIdle || w.found != nil) && f.source == absent && at.lacks(f.name) && !w.trusts(f.name, s.trusted) {
		return nil, w.unknownField(at.typing, f.name)
	}
	if isIdle {
		return out, nil
	}
	if !wasSet {
		if rival, found := at.typ.rivalIn(w.reader, at.view, f.name); found {
			return nil, refuse(ErrAmbiguous, "Kubernetes does not allow %s beside %s; narrow the path with [?(@.%[1]s)], "+
				"or upsert the whole element, which drops %[2]s", f.name, rival)
		}
	}
	if err != nil {
		return nil, err
	}
	if f.source == absent && at.typ.field(f.name) == nil && !w.trusts(f.name, s.trusted) {
		if err := checkNotNear(w.reader, at.view, f.name, shapeOf(edited)); err != nil {
			return nil, err
		}
	}
	if watched {
		err = at.typ.checkChange(w.reader, at.view, f.name, before, child.holding(edited))
	}
	if err == nil {
		out, err = at.setField(out, f, edited)
	}
	return out, child.locate(w.reader, err)
}

// mayName reports whether the rest of a path from a list can add an element to it, or rename one.
func (w *walker) mayName(rest []*step) bool {
	if len(rest) == 0 || rest[0].creates {
		return true
	}
	return slices.ContainsFunc(rest, func(s *step) bool { return s.name == yaml.NameField }) || w.op.setsName
}

const indexAdvice = "narrow the target, or use [*] or [name=...] to skip such resources"

func (w *walker) intoIndex(at place, s *step, rest []*step) (*yaml.Node, error) {
	if at.shape() == nullShape {
		return nil, refuse(ErrNotFound, "no element [%d], since there is no list; "+indexAdvice, s.index)
	}
	i, length := s.index, len(at.elements())
	if i < 0 {
		i += length
	}
	if i < 0 || i >= length {
		return nil, refuse(ErrNotFound, "no element [%d] in a list of %d; "+indexAdvice, s.index, length)
	}
	element := w.elementAt(&at, i)
	return w.intoElement(&at, nil, i, &element, s, rest)
}

// intoElement is intoField for element i of a list.
func (w *walker) intoElement(at *place, out *yaml.Node, i int, element *place, s *step, rest []*step) (*yaml.Node, error) {
	var before string
	if at.typ.traits().expands {
		before = variableValue(w.reader, element.view)
	}
	edited, err := w.descend(s, *element, rest)
	if edited == nil {
		return out, err
	}
	if err := w.checkNewReferences(at, i, before, edited); err != nil {
		return nil, element.locate(w.reader, err)
	}
	return w.setElement(at, out, i, element.view, edited)
}

// checkNewReferences refuses an edit that makes the env entry at a position refer to a later one.
func (w *walker) checkNewReferences(at *place, position int, before string, edited *yaml.Node) error {
	if !at.typ.traits().expands {
		return nil
	}
	old := references(before)
	added := slices.DeleteFunc(references(variableValue(w.reader, w.reader.open(edited))), func(name string) bool {
		return slices.Contains(old, name)
	})
	if len(added) == 0 {
		return nil
	}
	return checkOrder(variablePositions(w.reader, at.view), position, added, "the variable")
}

func (w *walker) elementAt(at *place, i int) place {
	v := w.reader.element(at.view, i)
	return at.intoElement(v, i, at.element(w.reader, v))
}

// setElement is place.setField for element i of a list.
func (w *walker) setElement(at *place, out *yaml.Node, i int, old view, edited *yaml.Node) (*yaml.Node, error) {
	if out == nil {
		out = at.draft.writable(at.view, listShape)
	}
	return out, at.draft.setElement(out, i, old, edited)
}

// insertElement returns the writable copy of a list, with a new element at position i.
func (w *walker) insertElement(at *place, i int, element *yaml.Node) *yaml.Node {
	out := at.draft.writable(at.view, listShape)
	out.Content = slices.Insert(out.Content, i, element)
	return out
}

// intoElements takes a [*] or a filter.
func (w *walker) intoElements(at place, s *step, rest []*step) (out *yaml.Node, err error) {
	selected := false
	for i := range at.elements() {
		element := w.elementAt(&at, i)
		if s.filter != nil {
			holds, err := w.holds(&element, s.filter)
			if err := element.locate(w.reader, err); err != nil {
				return nil, err
			}
			if !holds || element.shape() != mappingShape {
				continue
			}
		}
		selected = true
		out, err = w.intoElement(&at, out, i, &element, s, rest)
		if err != nil {
			return nil, err
		}
	}
	if selected || !s.creates || !w.op.adds() {
		return out, nil
	}
	return w.intoNewElement(&at, s, rest)
}

// holds applies a filter. A misspelt field would pass a negated test everywhere, so that is refused.
func (w *walker) holds(at *place, f condition) (bool, error) {
	for i := range f {
		if p := &f[i]; p.negated && w.reader.lookup(at.view, p.key[0]).node == nil {
			if err := w.checkFilterKey(at.typing, p); err != nil {
				return false, err
			}
		}
	}
	return f.holds(w.reader, at.view), nil
}

// checkFilterKey refuses a predicate on a field that a built-in type lacks.
func (w *walker) checkFilterKey(t typing, p *predicate) error {
	for _, name := range p.key {
		if t.typ.is(listType) {
			t.typ = t.typ.element
		}
		if t.lacks(name) && !w.trusts(name, p.trusted) {
			return w.unknownField(t, name)
		}
		t = t.field(name)
	}
	return nil
}

// trusts reports whether the user vouches for a field, by quoting it or with NewFields.
func (w *walker) trusts(name string, quoted bool) bool {
	return quoted || slices.Contains(w.op.edit.newFields, name)
}

func (w *walker) unknownField(t typing, name string) error {
	return t.typ.unknownField(name, w.rootType, fmt.Sprintf("write [%q]", name))
}

// intoNewElement walks into the element that a ? describes, and adds it if a list in it changes.
func (w *walker) intoNewElement(at *place, s *step, rest []*step) (*yaml.Node, error) {
	var known *schemaType
	if at.certain {
		known = at.typ.elementType()
	}
	v := w.reader.child(at.view, s.filter.element(known))
	position := len(at.elements())
	if at.typ.traits().expands {
		position = firstReferrer(w.reader, at.view, elementName(w.reader, v))
	}
	element := at.intoElement(v, position, at.element(w.reader, v))
	element.created = true
	edited, err := w.descend(s, element, rest)
	if edited == nil {
		return nil, err
	}
	if known != nil {
		if err := w.checkNewElement(at.typing, s.filter, v.node, edited); err != nil {
			return nil, err
		}
	}
	if err := checkAbsence(at, len(at.elements()), len(at.elements())+1); err != nil {
		return nil, err
	}
	// The entries from that position on are about to move down by one.
	if err := w.checkNewReferences(at, position-1, "", edited); err != nil {
		return nil, err
	}
	return w.insertElement(at, position, edited), nil
}

// checkNewElement holds what a ? adds to a built-in list to the rules for a value.
func (w *walker) checkNewElement(t typing, f condition, described, edited *yaml.Node) error {
	element := typing{t.typ.element, true}
	var checked conformer
	for i := range f {
		if err := w.checkFilterKey(element, &f[i]); err != nil {
			return err
		}
		checked.newFields = append(checked.newFields, f[i].key...)
	}
	if _, err := checked.value(described, element); err != nil {
		return within("the element that ? adds", err)
	}
	if name, missing := t.typ.missingKey(edited); missing {
		return refuse(ErrWrongType, "the element that ? adds has no %s, which Kubernetes requires; write [%[1]s=...]?", name)
	}
	return nil
}
