package upsert

// This file is an operation as it is after New has checked it, and a chain of them.

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// operation is a checked path and options, ready to run. Only its cache ever changes.
type operation struct {
	settings
	path string
	routes

	// namespace is that of a resource which names none. It is empty if it is not known.
	namespace string

	setsName    bool // Its fields may have a name.
	writesPorts bool // A value has a container's port, which may collide with one of another container.

	// edits holds a *compiledEdit for each typing of the lists that the operation has reached.
	edits *sync.Map
}

// settings is what the options of one operation add up to.
type settings struct {
	target   Selector
	exclude  []Selector
	required bool
	edit     editOptions

	sources   map[*yaml.Node]valueSource // By the node of the values that each one stands for.
	readPaths [][]*step                  // Those of $from.
	callsFunc bool                       // It has a ValuesFunc.
}

type compiledEdit struct {
	edit *listEdit
	err  error
}

// newOperation checks a path and its settings. It returns the path's error first, since that comes first in a call.
func newOperation(path string, configure func(*settings) error) (*operation, error) {
	op := &operation{path: path, namespace: resid.DefaultNamespace, edits: new(sync.Map)}
	op.edit.zeros, op.sources = zeroFields{}, map[*yaml.Node]valueSource{}
	badOption := configure(&op.settings)
	end := endsAtList
	if op.edit.fields != nil {
		end = endsAtMapping
	}
	steps, err := parsePath(path, end)
	if err := cmp.Or(err, badOption); err != nil {
		return nil, err
	}
	op.routes = newRoutes(steps)
	if err := op.findSources(op.edit.written()); err != nil {
		return nil, err
	}
	if err := op.edit.check(len(op.sources) > 0); err != nil {
		return nil, err
	}
	endsAtPorts := len(steps) == 0 || steps[len(steps)-1].kind != fieldStep || slices.Contains([]string{"containers", "ports"}, steps[len(steps)-1].name)
	op.setsName = op.edit.fields != nil && op.mayWrite(yaml.NameField)
	op.writesPorts = (endsAtPorts || op.edit.fields != nil) && op.mayWrite("containerPort", "hostPort", "hostNetwork", "hostIP")
	return op, op.checkValues()
}

// checkValues refuses values that would be refused whichever type the list turns out to have.
func (op *operation) checkValues() error {
	if len(op.sources) > 0 { // Only the patterns are known yet.
		patterns := *op
		patterns.edit.values, patterns.edit.fields, patterns.sources, patterns.edits = nil, nil, nil, new(sync.Map)
		return patterns.checkValues()
	}
	if op.edit.fields != nil {
		_, err := op.editFor(typing{})
		return err
	}
	var name string
	var guess typing
	if separator, splits := op.separator(); splits {
		guess = partsTyping(separator)
		if err := checkParts(op.edit.allNodes(), separator); err != nil {
			return err
		}
	} else if last := len(op.steps) - 1; last >= 0 && op.steps[last].kind == fieldStep {
		name = op.steps[last].name
		guess = guess.field(name)
	}
	_, err := op.editFor(guess)
	if err == nil {
		return nil
	}
	for owner := range typeNames {
		if t := typeOf(owner).child(name); t.is(listType) {
			if _, typedErr := op.editFor(typing{t, true}); typedErr == nil {
				return nil
			}
		}
	}
	return err
}

// editKey is what a compiledEdit is cached under.
type editKey struct {
	owner *sync.Map // The operation's own cache, which its copies share.
	typing
}

// editFor returns what the operation does to a list of the given typing.
func (op *operation) editFor(t typing) (*listEdit, error) {
	cache, key := op.edits, editKey{op.edits, t}
	if t.typ != nil && t.typ.edits != nil {
		cache = t.typ.edits
	}
	cached, ok := cache.Load(key)
	if !ok {
		edit, err := compileEdit(op.edit, t)
		cached, _ = cache.LoadOrStore(key, &compiledEdit{edit, err})
	}
	compiled := cached.(*compiledEdit)
	return compiled.edit, compiled.err
}

// adds reports whether the operation has a reason to create what is missing on its path.
func (op *operation) adds() bool { return len(op.edit.values) > 0 || op.edit.fields != nil }

// mayWrite reports whether any of the named fields can be in what the operation writes.
func (op *operation) mayWrite(names ...string) bool {
	return len(op.sources) > 0 || mentionsField(op.edit.written(), names...)
}

// separator returns that of the .split() which the path ends in, if it does. Only that step has an
// argument, and naming splitStep here would make an initialization cycle.
func (op *operation) separator() (string, bool) {
	if last := len(op.steps) - 1; last >= 0 && op.steps[last].kind.argument != nil {
		return op.steps[last].name, true
	}
	return "", false
}

// mayUndoItself reports whether what the operation writes can change what a second run would do:
// its fields may keep the element that a ? has created from fitting its filter.
func (op *operation) mayUndoItself() bool {
	return op.edit.fields != nil && slices.ContainsFunc(op.steps, func(s *step) bool { return s.creates })
}

// mayChangeIdentity reports whether the operation can give a resource another kind, name or namespace.
func (op *operation) mayChangeIdentity() bool {
	return op.edit.fields != nil && len(op.steps) <= 1 && !startsInPodSpec(op.steps)
}

func (op *operation) lendsNodes() bool { return op.callsFunc || op.anySelector((*Selector).hasTests) }

// mayRead reports whether the operation may look at or under a field of a resource.
func (op *operation) mayRead(names []string) bool {
	reaches := func(steps []*step) bool { return mayReach(steps, names) }
	return op.lendsNodes() || reaches(op.steps) || slices.ContainsFunc(op.readPaths, reaches)
}

// mayReach reports whether a path may lead to or through a field, or end above it.
func mayReach(steps []*step, names []string) bool {
	for i := 0; i < len(names) && i < len(steps); i++ {
		if startsInPodSpec(steps) || steps[i].kind == fieldStep && steps[i].name != names[i] {
			return false
		}
		if steps[i].kind != fieldStep {
			break
		}
	}
	return true
}

func (op *operation) judge(res *resource) verdict {
	result := op.target.judge(res, op.namespace)
	for i := 0; i < len(op.exclude) && result != rejected; i++ {
		switch op.exclude[i].judge(res, op.namespace) {
		case accepted:
			result = rejected
		case undecided:
			result = undecided
		case rejected:
		}
	}
	return result
}

// maySelect reports whether the operation may select a resource of which only the kind is known.
func (op *operation) maySelect(kind string) bool {
	excludesKind := func(s Selector) bool { return s.onlyAsksKind() && s.admits(kindFact, kind) }
	return op.target.admits(kindFact, kind) && !slices.ContainsFunc(op.exclude, excludesKind)
}

// anySelector reports whether the target, or any exclusion, passes the test.
func (op *operation) anySelector(test func(*Selector) bool) bool {
	for i := range op.exclude {
		if test(&op.exclude[i]) {
			return true
		}
	}
	return test(&op.target)
}

// operationChain is the operations of an Upsert, with what is worked out about them once.
type operationChain struct {
	operations     []*operation
	crds           []*crdSource // They come before those of the input.
	index          operationIndex
	anyRequired    bool
	selectsAnyKind bool // Some operation does not go by kind, so every document must be parsed.
}

func newChain(operations []*operation, crds []*crdSource) operationChain {
	return operationChain{
		crds:           crds,
		operations:     operations,
		index:          newOperationIndex(operations),
		anyRequired:    slices.ContainsFunc(operations, func(op *operation) bool { return op.required }),
		selectsAnyKind: slices.ContainsFunc(operations, func(op *operation) bool { return !op.anySelector((*Selector).asksType) }),
	}
}

// lendsNodes reports whether a caller's function gets to see the nodes, and so may keep them.
func (c *operationChain) lendsNodes() bool {
	return slices.ContainsFunc(c.operations, (*operation).lendsNodes)
}

// checkHasKind refuses a single node or object that a selector would skip only for lack of a kind.
func (c *operationChain) checkHasKind(root *yaml.Node) error {
	if textOf(valueAt(root, yaml.KindField)) != "" {
		return nil
	}
	for i, op := range c.operations {
		if op.anySelector((*Selector).asksType) {
			return &Error{Operation: i, Path: op.path, Input: -1, Err: refuse(ErrNotFound,
				"a selector asks for a kind, group or version, but the object has no kind; set its TypeMeta, or select by something else")}
		}
	}
	return nil
}

// skips reports whether the text of a resource has a kind that no operation can select.
func (c *operationChain) skips(text []byte, afterDash bool) bool {
	if c.selectsAnyKind {
		return false
	}
	o := outlineOf(text, afterDash)
	kind := o.knownKind()
	return kind != "" && !strings.HasSuffix(kind, wrapperSuffix) && c.skipsKind(kind)
}

// skipsKind reports whether no operation can select a resource of this kind.
func (c *operationChain) skipsKind(kind string) bool {
	return !c.selectsAnyKind && !slices.ContainsFunc(c.operations, func(op *operation) bool { return op.maySelect(kind) })
}

// targetsKind reports whether the target of any operation has a kind that matches this one.
func (c *operationChain) targetsKind(kind string) bool {
	return slices.ContainsFunc(c.operations, func(op *operation) bool { return op.target.asksKind() && op.target.admits(kindFact, kind) })
}

// maySelectAfterBuild reports whether an operation may select a resource once a build has given it
// other labels, another namespace and, if it renames, another name.
func (c *operationChain) maySelectAfterBuild(kind, name string, renames bool) bool {
	return slices.ContainsFunc(c.operations, func(op *operation) bool {
		return op.maySelect(kind) && (renames || op.target.admits(nameFact, name))
	})
}

// operationIndex lists a chain's operations under the literal names, or else kinds, that they
// target, so that a resource meets only those that may select it.
type operationIndex struct {
	byName, byKind map[string][]int
	others         []int
}

func newOperationIndex(operations []*operation) operationIndex {
	x := operationIndex{byName: map[string][]int{}, byKind: map[string][]int{}}
	add := func(table map[string][]int, words []string, index int) {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			table[word] = append(table[word], index)
		}
	}
	for i, op := range operations {
		names, kinds := op.target.literals(nameFact), op.target.literals(kindFact)
		switch {
		case names != nil:
			add(x.byName, names, i)
		case kinds != nil:
			add(x.byKind, kinds, i)
		default:
			x.others = append(x.others, i)
		}
	}
	return x
}

// candidates returns the indexes of the operations that may select res, in order.
func (x *operationIndex) candidates(res *resource) []int {
	found := union(x.others, x.byKind[res.fact(kindFact)])
	if len(x.byName) > 0 {
		found = union(found, x.byName[res.fact(nameFact)])
		found = union(found, x.byName[res.fact(originalNameFact)])
	}
	return found
}

// union joins two sorted sets. It may return one of them.
func union(a, b []int) []int {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0, slices.Equal(a, b):
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
