package upsert

import (
	"errors"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	maxDepth    = 1000
	maxExpanded = 1_000_000
)

var (
	errCycle    = errors.New("cyclic alias: an anchor contains an alias of itself")
	errDepth    = errors.New("nesting is past the limit of 1,000 levels")
	errExpanded = errors.New("aliases expand past the limit of a million nodes")
	errOdd      = errors.New("a mapping has a key without a value")
	errDangling = errors.New("an alias names no anchor; quote text that starts with *")
)

func isPastLimit(err error) bool {
	return errors.Is(err, errExpanded) || errors.Is(err, errDepth) || errors.Is(err, errCycle)
}

// view is a node as a reader has reached it. The zero view is an absent node.
type view struct {
	node  *yaml.Node // The data. Never an alias.
	slot  *yaml.Node // What its parent holds: the same node, or an alias of it.
	via   *aliasLink // The aliases and merges on the way here.
	depth int
}

// aliasLink is one alias or merge that a reader has followed, with those before it.
type aliasLink struct {
	target *yaml.Node
	outer  *aliasLink
}

func (v view) shape() shape { return shapeOf(v.node) }

// shared reports whether the node also stands in another place, where it must not change.
func (v view) shared() bool { return v.via != nil }

// elements returns the content of a list, and nothing for any other node.
func (v view) elements() []*yaml.Node {
	if v.node == nil || v.node.Kind != yaml.SequenceNode {
		return nil
	}
	return v.node.Content
}

// reader reads nodes as the data that they stand for, through aliases and << merges, within the
// limits. Like a bufio.Scanner, it keeps its first error for the caller to check. From then on it
// reads every node as absent, so that loops and recursion end.
type reader struct {
	err      error
	errLine  int // The line of the node at fault, or 0.
	expanded int // The number of nodes read through an alias.
}

// locatedError returns the error of a reader that has failed, with its line.
func (r *reader) locatedError() *Error { return errorAtLine(r.errLine, r.err) }

func (r *reader) fail(at *yaml.Node, err error) {
	if r.err != nil {
		return
	}
	r.err = err
	if at != nil {
		r.errLine = at.Line
	}
}

// open starts to read at n.
func (r *reader) open(n *yaml.Node) view { return r.child(view{}, n) }

// element reads element i of a list.
func (r *reader) element(parent view, i int) view { return r.child(parent, parent.node.Content[i]) }

// child reads slot, which parent holds. This is the one place where aliases are followed.
func (r *reader) child(parent view, slot *yaml.Node) view {
	v := view{node: slot, slot: slot, via: parent.via, depth: parent.depth + 1}
	if slot == nil {
		return v
	}
	if slot.Kind == yaml.AliasNode {
		v.node = slot.Alias
		v.via = r.follow(slot, parent.via)
	}
	switch {
	case r.err != nil:
	case v.depth > maxDepth:
		r.fail(slot, errDepth)
	case v.node.Kind == yaml.MappingNode && len(v.node.Content)%2 != 0:
		r.fail(slot, errOdd)
	case v.shared():
		// Wide nodes and long text cost time even where their parts are not read.
		r.expanded += 1 + len(v.node.Content)/16 + len(v.node.Value)/64
		if r.expanded > maxExpanded {
			r.fail(slot, errExpanded)
		}
	}
	if r.err != nil {
		return view{}
	}
	return v
}

func (r *reader) follow(alias *yaml.Node, outer *aliasLink) *aliasLink {
	if alias.Alias == nil || alias.Alias.Kind == yaml.AliasNode {
		r.fail(alias, errDangling)
	}
	for link := outer; link != nil; link = link.outer {
		if link.target == alias.Alias {
			r.fail(alias, errCycle)
		}
	}
	return &aliasLink{alias.Alias, outer}
}
