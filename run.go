package upsert

// This file is one call: it takes each resource through the operations that select it, and then commits.

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// run is one call: every operation over every node and then, if all went well, the commit.
type run struct {
	chain *operationChain
	tally tally // Nil if nobody will ask.

	reports   bool   // Changes are wanted.
	keepGoing bool   // A resource that fails does not end the run.
	bareNodes bool   // Paths start at the nodes themselves, of any shape, even if they are wrappers.
	rootType  typing // What is known of a node whose own type is unknown.
	scope     fileScope

	inputs   []*yaml.RNode
	changes  []Change
	failures []*Error
	roots    []*yaml.Node // By input: its replacement, or nil.
	items    []editedItem
	editing  *resourceEdit // Of the resource at hand.
	anchors  *anchorLog    // Nil until an operation selects something. Inputs may share their anchors.
}

// fileScope is what the surroundings of a document say about it.
type fileScope struct {
	crds *crdSource // Those of the whole input. If it is nil, that is the run's own nodes.

	// fillsBlank is set if a file without any document counts as one empty document.
	fillsBlank bool

	// The rest is for a kustomization.
	implied    yaml.TypeMeta // Its type, which it may leave out.
	onlyByKind bool          // Only the operations whose target has a kind may edit it.
}

// editedItem is a changed resource inside a wrapper, with the node that its changes show.
type editedItem struct {
	node   *yaml.RNode
	edited *yaml.Node
}

// input is one node that the run was given.
type input struct {
	index     int
	node      *yaml.RNode
	expanded  int    // The nodes read through its aliases, for the limit.
	draft     *draft // Nil until an operation selects something in it.
	abandoned bool   // A failure has ended the work on it.
}

// planAll plans nodes as the whole input.
func (r *run) planAll(nodes []*yaml.RNode) (Report, error) {
	if r.reports || r.chain.anyRequired {
		r.tally = r.chain.newTally()
	}
	r.plan(nodes)
	if len(r.failures) > 0 {
		// Operations that a failure kept from running are not known to be unmatched.
		return Report{Changes: r.changes}, joinErrors(r.failures)
	}
	report, failures := r.tally.report(r.chain)
	report.Changes = r.changes
	return report, joinErrors(failures)
}

// plan works out every edit, and writes nothing.
func (r *run) plan(nodes []*yaml.RNode) {
	if len(r.chain.operations) == 0 {
		return
	}
	r.inputs = nodes
	for i, node := range nodes {
		in := input{index: i, node: node}
		if edited := r.visit(&in, view{}, rootOf(node), yaml.TypeMeta{}); edited != nil {
			if r.roots == nil {
				r.roots = make([]*yaml.Node, len(nodes))
			}
			r.roots[i] = edited
		}
		if len(r.failures) > 0 && !r.keepGoing {
			return
		}
	}
}

// fixAliases completes the planned roots.
func (r *run) fixAliases(nodes []*yaml.RNode) {
	if r.roots == nil || !r.anchors.needsFixing() {
		return
	}
	for i, edited := range r.roots {
		if edited == nil {
			r.roots[i] = rootOf(nodes[i])
		}
	}
	copies := newDraft(r.anchors).fixAliases(r.roots)
	for i, item := range r.items {
		if copied := copies[item.edited]; copied != nil {
			r.items[i].edited = copied
		}
	}
}

// commit is the only code that writes to the input, and it cannot fail.
func (r *run) commit(nodes []*yaml.RNode) {
	r.fixAliases(nodes)
	for i, edited := range r.roots {
		if root := rootOf(nodes[i]); edited != nil && edited != root {
			*root = *edited
		}
	}
	for _, item := range r.items {
		*item.node = *yaml.NewRNode(item.edited)
	}
}

// visit edits the resource or the wrapper that parent holds in slot, and returns its replacement.
func (r *run) visit(in *input, parent view, slot *yaml.Node, implied yaml.TypeMeta) *yaml.Node {
	res := resource{reader: reader{expanded: in.expanded}, implied: implied}
	res.root = res.reader.child(parent, slot)
	itemType, isWrapper := res.wraps()
	switch {
	case res.reader.err != nil:
		r.fail(in, &res, res.reader.locatedError())
		return nil
	case r.bareNodes:
		return r.visitResource(in, &res, parent)
	case isWrapper:
		return r.visitWrapper(in, &res, itemType)
	case res.root.shape() == mappingShape:
		return r.visitResource(in, &res, parent)
	}
	return nil
}

func (r *run) visitWrapper(in *input, wrapper *resource, itemType yaml.TypeMeta) *yaml.Node {
	items := wrapper.reader.field(wrapper.root, itemsField)
	in.expanded = wrapper.reader.expanded
	if wrapper.reader.err != nil {
		r.fail(in, wrapper, wrapper.reader.locatedError())
		return nil
	}
	edited := r.visitItems(in, items.value, itemType)
	if edited == nil {
		return nil
	}
	out := in.draft.writable(wrapper.root, mappingShape)
	err := cmp.Or(checkUnencrypted(&wrapper.reader, wrapper.root), in.draft.setField(out, &items, edited))
	if err == nil {
		out, err = in.draft.replace(wrapper.root, out)
	}
	if err != nil {
		r.fail(in, wrapper, errorAtLine(wrapper.root.slot.Line, err))
		return nil
	}
	return out
}

// visitItems edits the resources in a list, and returns its writable copy if any has changed.
func (r *run) visitItems(in *input, items view, itemType yaml.TypeMeta) (out *yaml.Node) {
	for i, slot := range items.elements() {
		edited := r.visit(in, items, slot, itemType)
		if in.abandoned {
			return nil
		}
		if edited == nil {
			continue
		}
		if out == nil {
			out = in.draft.writable(items, listShape)
		}
		setChild(out, i, edited)
	}
	return out
}

// fail records a failure of a resource.
func (r *run) fail(in *input, res *resource, failure *Error) {
	failure.Input, failure.Resource = in.index, res.id()
	r.failures = append(r.failures, failure)
	// Past a limit, each further item would cost as much again.
	in.abandoned = !r.keepGoing || isPastLimit(failure)
}

// resourceEdit is the operations of a chain at work on one resource, from when the first selects it.
type resourceEdit struct {
	walker  walker
	reader  reader
	typing  typing
	typed   bool      // The typing has been looked up.
	path    []segment // Room for the concrete path.
	changes []Change
	edited  *yaml.Node
}

// visitResource runs the operations on one resource, and returns its replacement.
func (r *run) visitResource(in *input, res *resource, parent view) *yaml.Node {
	original := res.root.node
	var e *resourceEdit
	// Operations read the same aliases again, so the limit is on what any one of them expands.
	spent, most := res.reader.expanded, res.reader.expanded
	candidates := r.chain.index.candidates(res)
	for len(candidates) > 0 && res.reader.err == nil {
		i := candidates[0]
		candidates = candidates[1:]
		op := r.chain.operations[i]
		res.reader.expanded = spent
		selection := r.judge(op, res)
		var err error
		switch {
		case res.reader.err != nil:
			err = res.reader.locatedError()
		case selection != rejected:
			if e == nil {
				e = r.startEditing(in)
			}
			err = r.runOperation(in, res, e, parent, i, selection)
		}
		if err != nil {
			failure := asError(err)
			failure.Operation, failure.Path = i, op.path
			r.fail(in, res, failure)
			return nil
		}
		most = max(most, res.reader.expanded)
		if selection != rejected && op.mayChangeIdentity() && res.refresh() {
			e.typed = false
			candidates = r.chain.index.candidates(res)
			done, _ := slices.BinarySearch(candidates, i+1)
			candidates = candidates[done:]
		}
	}
	in.expanded = most

	switch {
	case res.reader.err != nil:
		r.fail(in, res, res.reader.locatedError())
		return nil
	case e == nil || e.edited == nil:
		return nil
	case r.reports:
		r.report(in, res, original, e)
	}
	return e.edited
}

func (r *run) judge(op *operation, res *resource) verdict {
	if r.scope.onlyByKind && !op.target.asksKind() {
		return rejected
	}
	return op.judge(res)
}

// startEditing makes the state that an edit needs. Until here, a run has allocated nothing.
func (r *run) startEditing(in *input) *resourceEdit {
	if r.anchors == nil {
		r.anchors = new(anchorLog)
	}
	if in.draft == nil {
		in.draft = newDraft(r.anchors)
	}
	// One resource is edited at a time, and making this anew for each costs a tenth of a filter's time.
	if r.editing == nil {
		r.editing = &resourceEdit{path: make([]segment, 0, 16)}
	}
	*r.editing = resourceEdit{path: r.editing.path}
	return r.editing
}

var errNoNamespace = refuse(ErrAmbiguous, "the operation goes by namespace, but the resource names none, and gets one only later; "+
	"say which with --namespace, or select by something else")

// runOperation runs operation i on a resource that it selects, or may select.
func (r *run) runOperation(in *input, res *resource, e *resourceEdit, parent view, i int, selection verdict) error {
	op, kind := r.chain.operations[i], groupKind{res.fact(groupFact), res.fact(kindFact)}
	all := op.routesIn(&res.reader, res.root, kind)
	var err error
	if len(all) > 0 && !e.typed { // A CRD is not read for a kind that has no pod spec.
		e.typed = true
		e.typing, err = r.typingOf(res.typeMeta())
	}
	if err != nil {
		return errorAtLine(lineOf(res.root.slot), err)
	}
	root := place{view: res.root, typing: e.typing, draft: in.draft, path: e.path}
	root.line = lineOf(root.slot)
	root.hasUnknownDefaults = !e.typing.knowsDefaults() && res.text(yaml.MetadataField, "resourceVersion") != ""
	// The walker gets a copy of the reader, since a pointer into res would put every resource on the heap.
	e.reader = res.reader
	e.walker = walker{reader: &e.reader, op: op, rootType: root.typ}
	if r.reports {
		e.walker.log = &e.changes
	}
	logged := len(e.changes)
	edited, err := e.walker.start(root, all, kind)
	if edited != nil {
		root.node = edited
		err = e.walker.checkSecondRun(root, all, kind)
	}
	if err != nil {
		edited = nil
	}
	res.reader = e.reader
	r.tally.note(i, e.walker.progress)
	for j := logged; j < len(e.changes); j++ {
		e.changes[j].Operation = i
	}

	if selection == undecided && (edited != nil || err != nil) {
		edited, err = nil, errNoNamespace
	}
	if edited != nil {
		edited, err = in.draft.replace(res.root, edited)
		err = cmp.Or(err, checkUnencrypted(&res.reader, res.root))
	}
	err = root.locate(&res.reader, err)
	if err == nil && edited != nil {
		e.edited = edited
		res.root = res.reader.child(parent, edited)
	}
	return err
}

// typingOf returns the type of a resource: from the table, or else from its CRD.
func (r *run) typingOf(meta yaml.TypeMeta) (typing, error) {
	if t := builtInType(meta); t != nil {
		return typing{t, true}, nil
	}
	if meta.Kind == "" || !strings.Contains(meta.APIVersion, "/") {
		return r.rootType, nil
	}
	if r.scope.crds == nil {
		r.scope.crds = crdsInNodes(r.inputs)
	}
	for _, source := range append(slices.Clip(r.chain.crds), r.scope.crds) {
		if t, err := source.typeOf(meta); t != nil || err != nil {
			return typing{t, true}, err
		}
	}
	return r.rootType, nil
}

// report adds the changes of a resource, once all its operations have succeeded.
func (r *run) report(in *input, res *resource, original *yaml.Node, e *resourceEdit) {
	node := in.node
	if original != deref(rootOf(node)) {
		node = yaml.NewRNode(original)
		r.items = append(r.items, editedItem{node, e.edited})
	}
	id := res.id()
	for _, c := range e.changes {
		c.Input, c.Resource, c.Node = in.index, id, node
		r.changes = append(r.changes, c)
	}
}

// tally holds the furthest progress of each operation of a chain. Goroutines may share it.
type tally []atomic.Int32

func (c *operationChain) newTally() tally { return make(tally, len(c.operations)) }

func (t tally) note(index int, p walkProgress) {
	if t == nil {
		return
	}
	for known := t[index].Load(); known < int32(p); known = t[index].Load() {
		t[index].CompareAndSwap(known, int32(p))
	}
}

// report lists the operations that reached no list. Those that are required are failures instead.
func (t tally) report(chain *operationChain) (report Report, failures []*Error) {
	for i := range t {
		p := walkProgress(t[i].Load())
		if p == reachedList {
			continue
		}
		op := chain.operations[i]
		reason := op.whyUnmatched(p)
		if op.required {
			err := refuse(ErrNotFound, "the operation is required, but reached no list: %s", reason)
			failures = append(failures, &Error{Operation: i, Path: op.path, Input: -1, Err: err})
			continue
		}
		report.Warnings = append(report.Warnings, Warning{i, op.path, reason})
	}
	return report, failures
}

func (op *operation) whyUnmatched(p walkProgress) string {
	if p == nothingSelected {
		if len(op.exclude) > 0 {
			return "no resource was selected by the target " + op.target.String() + " and left by exclude"
		}
		return "no resource was selected by the target " + op.target.String()
	}
	for _, s := range op.steps {
		if stepsPassed(s.number) != p {
			continue
		}
		reason := "the path stopped at " + strings.TrimSpace(op.path[:s.end])
		switch {
		case s.kind.inPodSpec != nil:
			return reason + ", since no selected resource has a pod spec"
		case s.filter.looksLikeRegexp():
			return reason + ", since = compares exact text; write =~ for a regular expression"
		case s.kind == filterStep:
			return reason + ", since nothing there fits the filter"
		}
		return reason + ", which is absent or empty in every selected resource"
	}
	return "the list is absent in every selected resource"
}

// rewrite runs the operations on a document, which is the given part of a file. It returns the new
// text, and the edits that lead there. After a failure, both are incomplete.
func (r *run) rewrite(doc *Document, part resourceText) ([]byte, []byteEdit) {
	if doc.root == nil && !part.blank || len(r.chain.operations) == 0 {
		return doc.text, nil
	}
	in := input{index: part.document, node: yaml.NewRNode(doc.root)}
	r.inputs = []*yaml.RNode{in.node}
	itemType := r.scope.implied
	if part.itemOf != nil {
		itemType = *part.itemOf
	}
	var edited *yaml.Node
	switch {
	case part.afterDash:
		edited = r.visitItems(&in, new(reader).open(doc.root), itemType)
	case part.blank:
		edited = r.visitResource(&in, &resource{implied: itemType}, view{})
	default:
		edited = r.visit(&in, view{}, doc.root, itemType)
	}
	if edited == nil {
		return doc.text, nil
	}

	result, edits, err := doc.rewrite(edited, in.draft)
	if err != nil {
		res := resource{implied: itemType}
		res.root = res.reader.open(doc.root)
		if part.afterDash {
			res.root = res.reader.element(res.root, 0)
		}
		r.fail(&in, &res, errorAtLine(lineOf(doc.root), err))
		return nil, nil
	}
	return result.text, edits
}

// workers runs functions on every core. They may call a caller's function, so a panic in one of them
// is raised again by wait, in the goroutine that can recover from it.
type workers struct {
	slots   chan struct{}
	running sync.WaitGroup
	cause   atomic.Pointer[any] // Of the first panic.
}

func newWorkers() *workers { return &workers{slots: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// start waits for a free core, and runs work there.
func (w *workers) start(work func()) {
	w.slots <- struct{}{}
	w.running.Add(1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				w.cause.CompareAndSwap(nil, &cause)
			}
			<-w.slots
			w.running.Done()
		}()
		if w.cause.Load() == nil {
			work()
		}
	}()
}

func (w *workers) wait() {
	w.running.Wait()
	if cause := w.cause.Swap(nil); cause != nil {
		panic(*cause)
	}
}
