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

// encode writes n, in the place of some lines, around the cases that kyaml's encoder gets wrong.
func encode(n *yaml.Node, replaced lines, wide bool) (string, error) {
	options := yaml.EncoderOptions{SeqIndent: yaml.CompactSequenceStyle}
	if wide {
		options.SeqIndent = yaml.WideSequenceStyle
	}
	p := preparer{colon: ":"}
	for _, line := range replaced {
		if strings.Contains(line, "#") {
			p.commented = append(p.commented, strings.TrimRight(line, whiteSpace))
		}
	}
	out, err := yaml.MarshalWithOptions(p.prepare(n, false), &options)
	if text := string(out); err != nil || !p.hasColons || strings.Contains(text, hiddenColon) {
		return text, err
	}
	p.colon = hiddenColon
	out, err = yaml.MarshalWithOptions(p.prepare(n, false), &options)
	return strings.ReplaceAll(string(out), hiddenColon, ":"), err
}

type preparer struct {
	commented []string // The replaced lines that may end in a comment.
	colon     string
	hasColons bool
}

// prepare returns a copy of n that the encoder writes without changing its data.
func (p *preparer) prepare(n *yaml.Node, inFlow bool) *yaml.Node {
	out := *n
	out.HeadComment, out.LineComment, out.FootComment = p.own(n.HeadComment), p.own(n.LineComment), p.own(n.FootComment)
	switch {
	case n.Kind != yaml.ScalarNode:
	case isMerge(n):
		out.Tag = "" // Or it is written as "!!merge <<".
	case inFlow && n.Value == "" && shapeOf(n) == null:
		out.Value = "null" // Or it is written as ''.
	case inFlow && n.Style == 0 && n.Line > 0 && innerColons.MatchString(n.Value):
		out.Tag, out.Value, p.hasColons = "", strings.ReplaceAll(n.Value, ":", p.colon), true
	default:
		out.Style = safeStyle(n.Value, n.Style)
	}
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		place(&out, i, p.prepare(child, inFlow || isKey || n.Style&yaml.FlowStyle != 0))
	}
	return &out
}

// own keeps the comments that stood in the replaced lines. Others are copied with their own lines.
func (p *preparer) own(comments string) string {
	if comments == "" {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Split(comments, "\n"), func(comment string) bool {
		comment = strings.TrimRight(comment, whiteSpace)
		return comment == "" || !slices.ContainsFunc(p.commented, func(line string) bool { return strings.HasSuffix(line, comment) })
	}), "\n")
}
