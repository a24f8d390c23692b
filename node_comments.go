package upsert

import (
	"cmp"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file keeps comments where kyaml's encoder can write them, for callers who encode the nodes.
// The text layer does not need it: it keeps comments by copying their bytes.

// takePlace gives n the position and comments of old.
func takePlace(old, n *yaml.Node) {
	n.Line, n.Column = old.Line, old.Column
	n.HeadComment, n.LineComment = old.HeadComment, old.LineComment
	n.FootComment = cmp.Or(n.FootComment, old.FootComment)
}

// setChild puts n, which is not part of the input, at Content[i] of a writable collection.
// The encoder puts a line comment on another entry, or breaks the output, if the comment is on
// a block collection or on the key of anything else. So such comments are moved.
func setChild(parent *yaml.Node, i int, n *yaml.Node) {
	parent.Content[i] = n
	isValue := parent.Kind == yaml.MappingNode && i%2 == 1 && parent.Content[i-1] != nil
	block := isBlockCollection(n) && isBlockCollection(parent)
	if isValue {
		parent.Content[i-1] = arrangeComments(parent.Content[i-1], n, block)
	} else if n.LineComment != "" && block {
		n.HeadComment = joinComments(n.HeadComment, n.LineComment)
		n.LineComment = ""
	}
}

// arrangeComments moves comments between a key and its value, which may be a block collection.
// It returns the key, or a copy of it if its comments change.
func arrangeComments(oldKey, value *yaml.Node, block bool) *yaml.Node {
	keyTakesComment := block && value.Anchor == "" && value.Style&yaml.TaggedStyle == 0
	valueIsFine := value.FootComment == "" && (!block || value.LineComment == "")
	keyIsFine := keyTakesComment || oldKey.LineComment == ""
	if valueIsFine && keyIsFine {
		return oldKey
	}

	key := *oldKey
	key.FootComment = joinComments(value.FootComment, key.FootComment)
	value.FootComment = ""
	comment := cmp.Or(value.LineComment, key.LineComment)
	if value.LineComment != "" {
		key.HeadComment = joinComments(key.HeadComment, key.LineComment)
	}
	key.LineComment, value.LineComment = "", ""
	switch {
	case !block:
		value.LineComment = comment
		if shapeOf(value).isCollection() {
			value.Style |= yaml.FlowStyle
		}
	case keyTakesComment:
		key.LineComment = comment
	default:
		key.HeadComment = joinComments(key.HeadComment, comment)
	}
	return &key
}

func joinComments(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
