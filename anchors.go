package upsert

import (
	"cmp"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// relinker mends aliases whose anchor was edited or removed. The first such alias is
// replaced by the old data, and any others become aliases of that, so no document grows
// by more than one copy of each anchor. Like every edit, it leaves its input alone.
type relinker struct {
	edited map[*yaml.Node]bool       // Nodes that have an anchor's name but not its old data.
	root   int                       // The document being visited.
	scope  map[string]definition     // What each anchor name stands for at this point.
	copies map[*yaml.Node]*yaml.Node // The nodes that relinking replaced, data unchanged.
	homes  map[*yaml.Node]*yaml.Node // Where each lost anchor's data went.
	users  []*yaml.Node              // The aliases of those homes.
}

type definition struct {
	node *yaml.Node
	root int
}

// relink replaces the roots that need mending, and returns every replacement that it made.
// It takes all roots at once, since the items of an unwrapped List share their anchors.
func (w *writer) relink(roots []*yaml.Node) map[*yaml.Node]*yaml.Node {
	if w.unsettled == nil {
		return nil
	}
	l := relinker{
		edited: w.unsettled,
		scope:  map[string]definition{},
		copies: map[*yaml.Node]*yaml.Node{},
		homes:  map[*yaml.Node]*yaml.Node{},
	}
	for i, root := range roots {
		l.root = i
		roots[i] = l.visit(root)
		delete(l.copies, root) // A root is overwritten in place, so its aliases stay good.
	}
	// Only now are all the names known that a new anchor must not hide.
	last := map[string]int{}
	for _, alias := range l.users {
		for home := alias.Alias; home.Anchor == ""; {
			last[alias.Value]++
			if name := alias.Value + "-" + strconv.Itoa(last[alias.Value]); l.scope[name].node == nil {
				home.Anchor, l.scope[name] = name, definition{node: home}
			}
		}
		alias.Value = alias.Alias.Anchor
	}
	return l.copies
}

func (l *relinker) visit(n *yaml.Node) *yaml.Node {
	if n == nil {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return l.alias(n)
	}
	if n.Anchor != "" {
		l.scope[n.Anchor] = definition{n, l.root}
	}
	out := n
	for i, child := range n.Content {
		if mended := l.visit(child); mended != child {
			if out == n {
				out = new(yaml.Node)
				*out = *n
				out.Content, l.copies[n] = slices.Clone(n.Content), out
			}
			place(out, i, mended)
		}
	}
	return out
}

func (l *relinker) alias(n *yaml.Node) *yaml.Node {
	target := n.Alias
	if target == nil {
		return n
	}
	pointAt := func(target *yaml.Node) *yaml.Node {
		alias := *n
		alias.Alias = target
		return &alias
	}
	if l.inScope(n) {
		if mended := l.copies[target]; mended != nil {
			return pointAt(mended)
		}
		return n
	}
	if home := l.homes[target]; home != nil {
		alias := pointAt(home)
		alias.Value = cmp.Or(alias.Value, "anchor")
		l.users = append(l.users, alias)
		return alias
	}
	home := takePlace(n, clone(target))
	l.homes[target] = home
	*home = *l.visit(home)
	return home
}

// inScope reports whether the alias, written by its name, still means its target.
func (l *relinker) inScope(alias *yaml.Node) bool {
	d, target := l.scope[alias.Value], alias.Alias
	// RNode.Copy leaves aliases pointing into the original tree, at the anchor's twin.
	return d.node == target || d.node != nil && d.root == l.root && !l.edited[d.node] &&
		target.Line > 0 && d.node.Line == target.Line && d.node.Column == target.Column
}
