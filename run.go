package upsert

import (
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// run is one call: every operation over every node, and then, if all went well, the commit.
type run struct {
	editor
	chain   *Upsert
	matched []atomic.Bool // By operation. Nil if nobody will ask.
	failure *Error

	nodes []*yaml.RNode
	input int          // The node being visited.
	roots []*yaml.Node // By input: its new root, or nil.
	items []editedItem
}

// editedItem is a changed resource inside a wrapper, with the node that its changes show.
type editedItem struct {
	node  *yaml.RNode
	draft *yaml.Node
}

// plan works out every edit, and writes nothing.
func (r *run) plan(nodes []*yaml.RNode) error {
	if r.nodes = nodes; len(r.chain.operations) == 0 {
		return nil
	}
	for i, node := range nodes {
		r.input, r.expanded = i, 0
		if draft := r.visit(rootOf(node), yaml.TypeMeta{}, node); draft != nil {
			if r.roots == nil {
				r.roots = make([]*yaml.Node, len(nodes))
			}
			r.roots[i] = draft
		}
		if r.err != nil {
			return r.failure
		}
	}
	return nil
}

// settle mends the aliases that the edits have parted from their anchors.
func (r *run) settle() {
	if r.unsettled == nil {
		return
	}
	for i, draft := range r.roots {
		if draft == nil {
			r.roots[i] = rootOf(r.nodes[i])
		}
	}
	mended := r.relink(r.roots)
	for i, item := range r.items {
		if draft := mended[item.draft]; draft != nil {
			r.items[i].draft = draft
		}
	}
}

// commit is the only code that writes to the input, and it cannot fail.
func (r *run) commit() {
	r.settle()
	for i, draft := range r.roots {
		if draft != nil && draft != rootOf(r.nodes[i]) {
			*rootOf(r.nodes[i]) = *draft
		}
	}
	for _, item := range r.items {
		*item.node = *yaml.NewRNode(item.draft)
	}
}

// visit edits a resource, or the items of a wrapper. Inside a wrapper, node is nil.
func (r *run) visit(n *yaml.Node, implied yaml.TypeMeta, node *yaml.RNode) (out *yaml.Node) {
	res, first := resource{root: r.enter(n), implied: implied}, len(r.changes)
	if shapeOf(res.root) == mapping {
		r.trail, r.line = r.trail[:0], n.Line
		if implied, ok := res.wraps(&r.reader); ok {
			out = r.visitItems(res.root, implied)
		} else {
			out = r.visitResource(&res)
		}
	}
	if r.leave(); out != nil {
		out = r.replacing(n, out)
	}
	r.blame(&res, -1)

	// Changes that have no node yet are this resource's own.
	if r.err == nil && len(r.changes) > first && r.changes[first].Node == nil {
		if node == nil {
			node = yaml.NewRNode(deref(n))
			r.items = append(r.items, editedItem{node, out})
		}
		id := res.id()
		for i := first; i < len(r.changes); i++ {
			r.changes[i].Input, r.changes[i].Resource, r.changes[i].Node = r.input, id, node
		}
	}
	return out
}

func (r *run) visitItems(wrapper *yaml.Node, implied yaml.TypeMeta) (out *yaml.Node) {
	f := r.field(wrapper, "items")
	var draft *yaml.Node
	if items := r.enter(f.value); shapeOf(items) == list {
		for i, item := range items.Content {
			if edited := r.visit(item, implied, nil); edited != nil {
				draft = r.draft(draft, items)
				place(draft, i, edited)
			}
		}
	}
	if r.leave(); draft != nil {
		out = r.draft(nil, wrapper)
		r.set(out, f, draft)
	}
	return out
}

func (r *run) visitResource(res *resource) (out *yaml.Node) {
	// Operations read the same aliases again; the limit is on what any one of them expands.
	start, most := r.expanded, r.expanded
	var room [64]int
	for _, i := range r.chain.index.candidates(&r.reader, res, room[:0]) {
		r.op, r.reached, r.expanded = r.chain.operations[i], false, start
		if r.op.selects(&r.reader, res) {
			first := len(r.changes)
			if edited := r.walk(res.root, r.op.steps); edited != nil {
				res.root, out = edited, edited
			}
			for j := first; j < len(r.changes); j++ {
				r.changes[j].Operation = i
			}
		}
		if r.err != nil {
			r.blame(res, i)
			return nil
		}
		if r.reached && r.matched != nil && !r.matched[i].Load() {
			r.matched[i].Store(true)
		}
		most = max(most, r.expanded)
	}
	r.expanded = most
	return out
}

func (op *operation) selects(r *reader, res *resource) bool {
	if !op.selector.matches(r, res) {
		return false
	}
	for i := range op.exclude {
		if op.exclude[i].matches(r, res) {
			return false
		}
	}
	return true
}

// blame turns the first error, if there is one, into the run's failure.
func (r *run) blame(res *resource, operation int) {
	if r.err == nil || r.failure != nil {
		return
	}
	r.failure = &Error{Operation: operation, Input: r.input, Resource: res.id(), At: formatPath(r.trail), Line: r.line, Err: r.err}
	if operation >= 0 {
		r.failure.Path = r.op.path
	}
}

// unmatched lists the operations that reached no list, and fails if one of them is required.
func (u *Upsert) unmatched(matched []atomic.Bool) (indexes []int, err error) {
	for i := range matched {
		if matched[i].Load() {
			continue
		}
		if op := u.operations[i]; op.required {
			return nil, &Error{Operation: i, Path: op.path, Input: -1,
				Err: refuse(ErrNotFound, "the operation is required, but reached no list; check its target and path")}
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}
