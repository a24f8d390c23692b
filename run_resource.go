package upsert

import (
	"cmp"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// workspace is the memory that the edits of one run use in turn, so that each need not allocate it.
// Only the anchors carry meaning from one input to the next.
type workspace struct {
	anchors anchorLog
	draft   draft
	reader  reader
	changes []Change
	path    [16]segment
}

// startEditing readies the run and the input for the first operation that selects a resource.
func (r *run) startEditing(in *input) *workspace {
	if r.space == nil {
		r.space = new(workspace)
	}
	space := r.space
	if in.draft == nil {
		space.draft = draft{originals: emptied(space.draft.originals), anchors: &space.anchors}
		in.draft = &space.draft
	}
	space.changes = space.changes[:0]
	return space
}

// emptied returns an empty map, and reuses m unless clearing it would cost more than a new one.
func emptied[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil || len(m) > 64 {
		return M{}
	}
	clear(m)
	return m
}

// resourceEdit is the operations of a chain at work on one resource.
type resourceEdit struct {
	space  *workspace // Nil until an operation has selected the resource.
	typing typing
	edited *yaml.Node
}

// visitResource runs the operations on one resource, and returns its replacement.
func (r *run) visitResource(in *input, res *resource, parent view) *yaml.Node {
	original := res.root.node
	var e resourceEdit
	candidates := r.chain.index.candidates(res)
	// Operations read the same aliases again, so the limit is on what any one of them expands.
	spent, most := res.reader.expanded, res.reader.expanded
	for _, i := range candidates {
		if res.reader.err != nil {
			break
		}
		res.reader.expanded = spent
		if failure := r.runOperation(in, res, &e, parent, i); failure != nil {
			r.fail(in, res, failure)
			return nil
		}
		most = max(most, res.reader.expanded)
	}
	in.expanded = most

	if res.reader.err != nil {
		r.fail(in, res, res.reader.locatedError())
		return nil
	}
	if e.edited != nil && r.reports {
		r.report(in, res, original, &e)
	}
	return e.edited
}

var errNoNamespace = refuse(ErrAmbiguous, "the operation goes by namespace, but the resource names none, and gets one only later; "+
	"say which with --namespace, or select by something else")

// runOperation runs operation i, if it selects the resource.
func (r *run) runOperation(in *input, res *resource, e *resourceEdit, parent view, i int) *Error {
	op := r.chain.operations[i]
	if r.scope.onlyByKind && !op.target.asksKind() {
		return nil
	}
	selection := op.judge(res)
	selected := selection != rejected
	var meta yaml.TypeMeta
	if selected {
		meta = res.typeMeta()
	}
	if res.reader.err != nil {
		return &Error{Operation: i, Path: op.path, Line: res.reader.errLine, Err: res.reader.err}
	}
	if !selected {
		return nil
	}
	if e.space == nil {
		e.space, e.typing = r.startEditing(in), r.typingOf(meta)
	}

	root := place{view: res.root, typing: e.typing, draft: in.draft, path: e.space.path[:0]}
	if root.slot != nil {
		root.line = root.slot.Line
	}
	e.space.reader = res.reader
	edited, err := r.walk(e.space, i, &root, meta)
	res.reader = e.space.reader
	if selection == undecided && (edited != nil || err != nil) {
		edited, err = nil, errNoNamespace
	}
	if edited != nil {
		edited, err = in.draft.replace(res.root, edited)
		err = cmp.Or(err, checkUnencrypted(&res.reader, res.root))
	}
	if err := root.locate(&res.reader, err); err != nil {
		failure := asError(err)
		failure.Operation, failure.Path = i, op.path
		return failure
	}
	if edited != nil {
		e.edited = edited
		res.root = res.reader.child(parent, edited)
	}
	return nil
}

func (r *run) typingOf(meta yaml.TypeMeta) typing {
	if t := loadSchema().kinds[meta]; t != nil {
		return typing{t, true}
	}
	return r.rootType
}

func (r *run) walk(space *workspace, i int, root *place, meta yaml.TypeMeta) (*yaml.Node, error) {
	w := walker{
		listTools: listTools{&space.reader},
		op:        r.chain.operations[i],
		rootType:  root.typ,
	}
	if r.reports {
		w.log = &space.changes
	}
	logged := len(space.changes)
	edited, err := w.start(root, meta)
	for j := logged; j < len(space.changes); j++ {
		space.changes[j].Operation = i
	}
	r.tally.note(i, w.progress)
	return edited, err
}

// report adds the changes of a resource, once all its operations have succeeded.
func (r *run) report(in *input, res *resource, original *yaml.Node, e *resourceEdit) {
	node := in.node
	if original != deref(rootOf(node)) {
		node = yaml.NewRNode(original)
		r.items = append(r.items, editedItem{node, e.edited})
	}
	id := res.id()
	for _, c := range e.space.changes {
		c.Input, c.Resource, c.Node = in.index, id, node
		r.changes = append(r.changes, c)
	}
}
