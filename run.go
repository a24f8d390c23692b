package upsert

import (
	"cmp"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// run is one call: every operation over every node and then, if all went well, the commit.
type run struct {
	chain *Upsert
	tally tally // Nil if nobody will ask.

	reports   bool   // Changes are wanted.
	keepGoing bool   // A resource that fails does not end the run.
	bareNodes bool   // Paths start at the nodes themselves, of any shape, even if they are wrappers.
	rootType  typing // What is known of a node whose own type is unknown.
	scope     fileScope

	changes  []Change
	failures []*Error
	roots    []*yaml.Node // By input: its replacement, or nil.
	draft    *draft       // Of the last input that has one.
	items    []editedItem
	anchors  *anchorLog // Nil until an operation selects something. Inputs may share their anchors.
}

// fileScope is what a file's place in a repository says about it. It is zero except for a kustomization.
type fileScope struct {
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

// plan works out every edit, and writes nothing.
func (r *run) plan(nodes []*yaml.RNode) {
	if len(r.chain.operations) == 0 {
		return
	}
	for i, node := range nodes {
		in := input{index: i, node: node}
		if edited := r.visit(&in, view{}, rootOf(node), yaml.TypeMeta{}); edited != nil {
			if r.roots == nil {
				r.roots = make([]*yaml.Node, len(nodes))
			}
			r.roots[i], r.draft = edited, in.draft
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
	case res.root.shape() == mapping:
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
	out := in.draft.writable(wrapper.root, mapping)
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
			out = in.draft.writable(items, list)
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
