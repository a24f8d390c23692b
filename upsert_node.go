package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// NodeFilter returns the operations as a filter for [yaml.RNode.Pipe] and the like. Paths start at
// the node that it is given, which may be a list; the path "$" is that node itself. The node is
// edited in place and returned, so it stays part of its resource.
//
// From inside a resource, the filter cannot see the aliases of an anchor, so there it refuses to
// edit or remove an anchored node.
func (u *Upsert) NodeFilter() yaml.Filter {
	return yaml.FilterFunc(func(node *yaml.RNode) (*yaml.RNode, error) {
		if rootOf(node) == nil {
			return node, nil
		}
		r := run{chain: u.orZero(), bareNodes: true}
		if path := node.FieldPath(); len(path) > 0 {
			r.rootType = r.rootType.field(path[len(path)-1])
		}
		if err := r.chain.checkHasKind(rootOf(node)); err != nil {
			return nil, err
		}
		nodes := []*yaml.RNode{node}
		if _, err := r.planAll(nodes); err != nil {
			return nil, err
		}
		if r.roots != nil && r.anchors.lost && !isWholeResource(node.YNode()) {
			return nil, errorAtLine(node.YNode().Line, refuse(ErrAmbiguous, "the edit changes an anchored node, "+
				"whose aliases may lie outside this one; run the filter on the whole resource"))
		}
		r.commit(nodes)
		return node, nil
	})
}

// isWholeResource goes by the look of n, since Pipe does not pass on the document around it.
func isWholeResource(n *yaml.Node) bool {
	hasType := valueAt(n, yaml.KindField) != nil && valueAt(n, yaml.APIVersionField) != nil
	return hasType || n.Kind == yaml.MappingNode && n.Column == 1
}

// checkHasKind refuses a single node or object that a selector would skip only for lack of a kind.
func (u *Upsert) checkHasKind(root *yaml.Node) error {
	if textOf(valueAt(root, yaml.KindField)) != "" {
		return nil
	}
	for i, op := range u.operations {
		if op.anySelector((*Selector).asksType) {
			return &Error{Operation: i, Path: op.path, Input: -1, Err: refuse(ErrNotFound,
				"a selector asks for a kind, group or version, but the object has no kind; set its TypeMeta, or select by something else")}
		}
	}
	return nil
}
