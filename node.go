package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// shape is what a node is, once aliases are resolved. An absent node is null.
type shape uint8

const (
	null shape = iota
	scalar
	list
	mapping
)

func (s shape) String() string {
	return [...]string{"null", "a scalar", "a list", "a mapping"}[s]
}

func (s shape) isCollection() bool { return s == list || s == mapping }

func shapeOf(n *yaml.Node) shape {
	n = deref(n)
	switch {
	case n == nil:
		return null
	case n.Kind == yaml.MappingNode:
		return mapping
	case n.Kind == yaml.SequenceNode:
		return list
	case n.Kind == yaml.ScalarNode && (n.Tag == yaml.NodeTagString || tagOf(n) != yaml.NodeTagNull):
		return scalar
	}
	return null
}

// deref looks at the node that n stands for. To go on into its children, use a reader.
func deref(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// textOf is the text of a scalar, and empty for anything else.
func textOf(n *yaml.Node) string {
	if shapeOf(n) != scalar {
		return ""
	}
	return deref(n).Value
}

// rootOf is RNode.YNode, without its panic on an empty document.
func rootOf(node *yaml.RNode) *yaml.Node {
	if node == nil {
		return nil
	}
	if doc := node.Document(); doc != nil && doc.Kind == yaml.DocumentNode && len(doc.Content) == 0 {
		return nil
	}
	return node.YNode()
}

// entryWidth is the number of nodes in one entry of a collection: an element, or a key and a value.
func entryWidth(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

func entryCount(collection *yaml.Node) int { return len(collection.Content) / entryWidth(collection) }

func entryOf(collection *yaml.Node, i int) []*yaml.Node {
	width := entryWidth(collection)
	return collection.Content[i*width : (i+1)*width]
}

func lastEntry(collection *yaml.Node) []*yaml.Node {
	return entryOf(collection, entryCount(collection)-1)
}

func isBlockCollection(n *yaml.Node) bool {
	return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
}

func isBlockScalar(n *yaml.Node) bool {
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func newList(elements ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq, Content: elements}
}

func newMapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap, Content: content}
}

func newNull() *yaml.Node { return newScalar(yaml.NodeTagNull, "null") }

func newScalar(tag, text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

// clone copies n for use in a second place, without comments or positions.
// An anchor cannot be defined twice, so anchored collections inside n become aliases.
func clone(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias}
	if len(n.Content) > 0 {
		out.Content = make([]*yaml.Node, len(n.Content))
	}
	for i, child := range n.Content {
		switch {
		case child == nil:
			out.Content[i] = newNull()
		case child.Anchor != "" && child.Kind != yaml.ScalarNode:
			out.Content[i] = &yaml.Node{Kind: yaml.AliasNode, Value: child.Anchor, Alias: child}
		default:
			out.Content[i] = clone(child)
		}
	}
	return out
}

func countNodes(n *yaml.Node) int {
	count := 1
	for _, child := range n.Content {
		count += countNodes(child)
	}
	return count
}

// valueAt follows field names down from a node. It returns nil for a field that is absent or cannot
// be read, so it is for an operation's values, and for a look at a resource that a run will read.
func valueAt(value *yaml.Node, names ...string) *yaml.Node {
	var r reader
	return r.lookup(r.open(value), names...).node
}

// holdsOnly reports whether some nodes have the wanted shape, and all others are null.
func holdsOnly(nodes []*yaml.Node, want shape) (found bool) {
	for _, n := range nodes {
		switch shapeOf(n) {
		case want:
			found = true
		case null:
		default:
			return false
		}
	}
	return found
}

// hasAnyField reports whether a value has something other than null at any of the paths.
func hasAnyField(value *yaml.Node, paths [][]string) bool {
	return slices.ContainsFunc(paths, func(path []string) bool { return shapeOf(valueAt(value, path...)) != null })
}
