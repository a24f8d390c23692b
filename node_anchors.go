package upsert

import (
	"cmp"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// anchorLog is what edits have done to the anchors of some documents.
type anchorLog struct {
	edited    map[*yaml.Node]bool // Replacements of anchored nodes. They do not hold the anchor's data.
	lost      bool                // An anchored node was edited, moved or removed.
	unchecked bool                // An alias was copied to where its name may mean something else.
}

func (a *anchorLog) needsFixing() bool { return a.lost || a.unchecked }

func (a *anchorLog) noteEdited(replacement *yaml.Node) {
	if a.edited == nil {
		a.edited = map[*yaml.Node]bool{}
	}
	a.edited[replacement] = true
	a.lost = true
}

// noteMoved is told of nodes that leave their place, with any anchors inside them.
func (a *anchorLog) noteMoved(nodes ...*yaml.Node) {
	for _, n := range nodes {
		if n != nil && !a.lost {
			a.lost = n.Anchor != ""
			a.noteMoved(n.Content...)
		}
	}
}

// fixAliases rewrites the aliases whose anchored node was edited or removed. The first such alias
// is replaced by the old data, and any others become aliases of that, so that no document grows by
// more than one copy of each anchor.
//
// It takes all roots at once, since the items of an unwrapped List share their anchors. It updates
// roots, and returns the replacement of each collection that it had to copy.
func (d *draft) fixAliases(roots []*yaml.Node) map[*yaml.Node]*yaml.Node {
	if !d.anchors.needsFixing() {
		return nil
	}
	f := aliasFixer{
		draft:  d,
		scope:  map[string]definition{},
		copies: map[*yaml.Node]*yaml.Node{},
		homes:  map[*yaml.Node]*yaml.Node{},
	}
	for i, root := range roots {
		roots[i] = f.visit(root, i)
		delete(f.copies, root) // A root is overwritten in place, so aliases of it stay good.
	}
	f.nameHomes()
	return f.copies
}

type aliasFixer struct {
	draft  *draft
	scope  map[string]definition     // What each anchor's name stands for at this point.
	copies map[*yaml.Node]*yaml.Node // Collections that were copied, with their data unchanged.
	homes  map[*yaml.Node]*yaml.Node // The new place of each lost anchor's data.
	users  []*yaml.Node              // The aliases of those places.
}

type definition struct {
	node *yaml.Node
	root int
}

// visit returns n, or its replacement if it holds an alias that needs fixing.
func (f *aliasFixer) visit(n *yaml.Node, root int) *yaml.Node {
	if n == nil {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return f.alias(n, root)
	}
	if n.Anchor != "" {
		f.scope[n.Anchor] = definition{n, root}
	}
	out := n
	for i, child := range n.Content {
		fixed := f.visit(child, root)
		if fixed == child {
			continue
		}
		if out == n {
			out = new(yaml.Node)
			*out = *n
			out.Content = slices.Clone(n.Content)
			f.copies[n] = out
		}
		f.draft.link(fixed, child)
		setChild(out, i, fixed)
	}
	return out
}

func (f *aliasFixer) alias(n *yaml.Node, root int) *yaml.Node {
	target := n.Alias
	switch {
	case target == nil:
		return n
	case f.inScope(n, root):
		if copied := f.copies[target]; copied != nil {
			return pointAt(n, copied)
		}
		return n
	case f.homes[target] != nil:
		alias := pointAt(n, f.homes[target])
		f.users = append(f.users, alias)
		return alias
	}
	home := clone(target)
	takePlace(n, home)
	f.homes[target] = home
	*home = *f.visit(home, root)
	return home
}

func pointAt(alias, target *yaml.Node) *yaml.Node {
	out := *alias
	out.Alias = target
	return &out
}

// inScope reports whether the alias, written by its name, still means its target.
func (f *aliasFixer) inScope(alias *yaml.Node, root int) bool {
	defined, target := f.scope[alias.Value], alias.Alias
	if defined.node == target {
		return true
	}
	// RNode.Copy leaves aliases pointing into the original tree, so compare positions too.
	return defined.node != nil && defined.root == root && !f.draft.anchors.edited[defined.node] &&
		target.Line > 0 && defined.node.Line == target.Line && defined.node.Column == target.Column
}

// nameHomes runs last, when all the names are known that a new anchor must not hide.
func (f *aliasFixer) nameHomes() {
	numbers := map[string]int{}
	for _, alias := range f.users {
		home := alias.Alias
		stem := cmp.Or(alias.Value, "anchor")
		for home.Anchor == "" {
			numbers[stem]++
			name := stem + "-" + strconv.Itoa(numbers[stem])
			if f.scope[name].node == nil {
				home.Anchor = name
				f.scope[name] = definition{node: home}
			}
		}
		alias.Value = home.Anchor
	}
}
