package upsert

import (
	"cmp"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// resourceEdit is the operations of a chain at work on one resource, from when the first selects it.
type resourceEdit struct {
	walker  walker
	reader  reader
	typing  typing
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
	for _, i := range r.chain.index.candidates(res) {
		if res.reader.err != nil {
			break
		}
		op := r.chain.operations[i]
		res.reader.expanded = spent
		selection := r.judge(op, res)
		var err error
		switch {
		case res.reader.err != nil:
			err = res.reader.locatedError()
		case selection != rejected:
			if e == nil {
				e = r.startEditing(in, res)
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
func (r *run) startEditing(in *input, res *resource) *resourceEdit {
	if r.anchors == nil {
		r.anchors = new(anchorLog)
	}
	if in.draft == nil {
		in.draft = newDraft(r.anchors)
	}
	return &resourceEdit{typing: r.typingOf(res.typeMeta()), path: make([]segment, 0, 8)}
}

var errNoNamespace = refuse(ErrAmbiguous, "the operation goes by namespace, but the resource names none, and gets one only later; "+
	"say which with --namespace, or select by something else")

// runOperation runs operation i on a resource that it selects, or may select.
func (r *run) runOperation(in *input, res *resource, e *resourceEdit, parent view, i int, selection verdict) error {
	root := place{view: res.root, typing: e.typing, draft: in.draft, path: e.path}
	if root.slot != nil {
		root.line = root.slot.Line
	}
	// The walker gets a copy of the reader, since a pointer into res would put every resource on the heap.
	e.reader = res.reader
	e.walker = walker{listTools: listTools{&e.reader}, op: r.chain.operations[i], rootType: root.typ}
	if r.reports {
		e.walker.log = &e.changes
	}
	logged := len(e.changes)
	edited, err := e.walker.start(&root, res.typeMeta())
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

func (r *run) typingOf(meta yaml.TypeMeta) typing {
	if t := loadSchema().kinds[meta]; t != nil {
		return typing{t, true}
	}
	return r.rootType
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
