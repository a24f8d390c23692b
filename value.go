package upsert

import (
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// toValue turns a user's value into a tree of our own, without aliases, merges or comments.
func toValue(value any) (*yaml.Node, error) { return toNode(value, isUnset) }

func toPattern(pattern any) (*yaml.Node, error) {
	n, err := toNode(pattern, isZero)
	if err != nil {
		return nil, err
	}
	if shapeOf(n) == list || shapeOf(n) == mapping && len(n.Content) == 0 {
		return nil, refuse(ErrWrongType, "a pattern is a scalar or an object with at least one field, not %s", jsonText(n))
	}
	return n, nil
}

func toNode(value any, omit fieldFilter) (n *yaml.Node, err error) {
	switch v := value.(type) {
	case *yaml.RNode:
		n = rootOf(v)
	case yaml.RNode:
		n = rootOf(&v)
	case *yaml.Node:
		n = rootOf(yaml.NewRNode(v))
	case yaml.Node:
		n = rootOf(yaml.NewRNode(&v))
	default:
		n, err = fromGo(value, omit)
	}
	if err != nil {
		return nil, err
	}
	var r reader
	n = copyValue(&r, r.open(n))
	if r.err == nil && shapeOf(n) == null {
		return nil, refuse(ErrWrongType, `null is not a value; write "null" or "" for text`)
	}
	return n, r.err
}

// copyValue copies v, spelt so that it keeps its type in any document.
func copyValue(r *reader, v view) *yaml.Node {
	var out *yaml.Node
	switch v.shape() {
	case null:
		return newNull()
	case scalar:
		return copyScalar(r, v.node)
	case list:
		out = newList()
		for i := range v.elements() {
			out.Content = append(out.Content, copyValue(r, r.element(v, i)))
		}
	case mapping:
		out = newMapping()
		for _, f := range r.fields(v) {
			key := newString(f.name, 0)
			if f.source == explicit && tagOf(deref(v.node.Content[f.index-1])) == yaml.NodeTagInt {
				key = newScalar(yaml.NodeTagInt, f.name)
			}
			out.Content = append(out.Content, copyScalar(r, key), copyValue(r, f.value))
		}
	}
	out.Tag = v.node.ShortTag()
	out.Style = v.node.Style & yaml.TaggedStyle
	return out
}

func copyScalar(r *reader, n *yaml.Node) *yaml.Node {
	if !utf8.ValidString(n.Value) {
		r.fail(n, errNotUTF8)
	}
	// A bare yes is text, as kustomize reads it: a config must mean the same through every host.
	if tagOf(n) == yaml.NodeTagString || n.ShortTag() == yaml.NodeTagString {
		return newString(n.Value, n.Style&^(yaml.TaggedStyle|yaml.FlowStyle))
	}
	out := newScalar(n.ShortTag(), n.Value)
	out.Style = encodableStyle(n.Value, n.Style)
	return out
}

// dropQuotes takes from a tree the quotes that JSON needs, so that they do not spread into YAML.
func dropQuotes(n *yaml.Node) {
	if n.Style == yaml.DoubleQuotedStyle {
		n.Style = stringStyle(n.Value, 0)
	}
	for _, child := range n.Content {
		dropQuotes(child)
	}
}
