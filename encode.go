package upsert

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// In flow style the encoder quotes text with a colon, such as [http://a], although it was
// bare in the input. So such colons pass through it as a Unicode noncharacter.
const hiddenColon = "\ufdd0"

var innerColons = regexp.MustCompile(`^-{0,2}[\w/][\w/.=+-]*(:+[\w/.=+@-]+)+$`)

// encode writes n with kyaml's encoder, around the cases that it gets wrong.
func encode(n *yaml.Node, wide bool) (string, error) {
	options := yaml.EncoderOptions{SeqIndent: yaml.CompactSequenceStyle}
	if wide {
		options.SeqIndent = yaml.WideSequenceStyle
	}
	out, err := yaml.MarshalWithOptions(encodable(n, false, ":"), &options)
	if text := string(out); err != nil || !strings.Contains(text, "'") || strings.Contains(text, hiddenColon) {
		return text, err
	}
	out, err = yaml.MarshalWithOptions(encodable(n, false, hiddenColon), &options)
	return strings.ReplaceAll(string(out), hiddenColon, ":"), err
}

// encodable returns a copy of n that the encoder writes without changing its data.
func encodable(n *yaml.Node, inFlow bool, colon string) *yaml.Node {
	out := *n
	switch {
	case isMerge(n):
		out.Tag = "" // Or it is written as "!!merge <<".
	case n.Kind == yaml.ScalarNode && n.Value == "" && shapeOf(n) == null && inFlow:
		out.Value = "null" // Or it is written as ''.
	case n.Kind == yaml.ScalarNode && inFlow && n.Style == 0 && n.Line > 0 && innerColons.MatchString(n.Value):
		out.Tag, out.Value = "", strings.ReplaceAll(n.Value, ":", colon)
	case n.Kind == yaml.ScalarNode:
		out.Style = safeStyle(n.Value, n.Style)
	}
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		place(&out, i, encodable(child, inFlow || isKey || n.Style&yaml.FlowStyle != 0, colon))
	}
	return &out
}

// withoutOuterComments drops the comments above and below n, which are copied as lines.
func withoutOuterComments(n *yaml.Node) *yaml.Node {
	return withoutEdgeComments(n, true, true)
}

func withoutEdgeComments(n *yaml.Node, head, foot bool) *yaml.Node {
	out := *n
	if head {
		out.HeadComment = ""
	}
	if foot {
		out.FootComment = ""
	}
	if isBlock(n) {
		out.Content = slices.Clone(n.Content)
		for i, child := range n.Content {
			if first, last := head && i == 0, foot && i >= len(n.Content)-entryWidth(n); first || last {
				out.Content[i] = withoutEdgeComments(child, first, last)
			}
		}
	}
	return &out
}
