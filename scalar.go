package upsert

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// tagOf is the type that Kubernetes reads a scalar as. Kubernetes reads YAML 1.1,
// where a bare "on" is a boolean; kyaml has tagged the node by YAML 1.2.
func tagOf(n *yaml.Node) string {
	if n.Style != 0 && n.Style&yaml.TaggedStyle == 0 && n.Style != yaml.FlowStyle {
		return yaml.NodeTagString
	}
	switch tag := n.ShortTag(); tag {
	case yaml.NodeTagString:
		// A string "true" is hand-built, and the encoder will quote it; it leaves "yes" bare.
		if _, ok := boolean(n.Value); ok && n.Style == 0 && !strings.EqualFold(n.Value, "true") && !strings.EqualFold(n.Value, "false") {
			return yaml.NodeTagBool
		}
		return tag
	case "!!timestamp", yaml.MergeTag:
		return yaml.NodeTagString
	default:
		return tag
	}
}

// boolean reads the YAML 1.1 spellings of true and false.
func boolean(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// canonical spells equal scalars of one type alike: 0x50 as 80, yes as true.
func canonical(n *yaml.Node, tag string) string {
	switch tag {
	case yaml.NodeTagBool:
		if value, ok := boolean(n.Value); ok {
			return strconv.FormatBool(value)
		}
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		var number any
		if !isDecimal(n.Value) && n.Decode(&number) == nil {
			return fmt.Sprint(number)
		}
	}
	return n.Value
}

// isDecimal reports whether text is a whole number in its usual spelling.
func isDecimal(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// newString returns a node that every YAML reader takes for this text.
func newString(text string, style yaml.Style) *yaml.Node {
	if style == 0 && needsQuotes(text) {
		style = yaml.DoubleQuotedStyle
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: text, Style: safeStyle(text, style)}
}

var sexagesimal = regexp.MustCompile(`^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$`)

// needsQuotes reports whether YAML 1.1 or 1.2 would read bare text as something else.
func needsQuotes(text string) bool {
	_, isBool := boolean(text)
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	return isBool || text == "<<" || text == "=" || bare.ShortTag() != yaml.NodeTagString ||
		strings.Contains(text, ":") && sexagesimal.MatchString(text)
}

// safeStyle returns style, unless kyaml's encoder would garble text in it: the encoder
// adds newlines to folded scalars, and miswrites leading white space and Unicode line breaks.
func safeStyle(text string, style yaml.Style) yaml.Style {
	tagged, folded := style&yaml.TaggedStyle, style&yaml.FoldedStyle != 0
	block := folded || style&yaml.LiteralStyle != 0 || strings.Contains(text, "\n")
	switch {
	case block && strings.IndexAny(text, " \t\n") == 0, strings.ContainsAny(text, unicodeBreaks):
		return tagged | yaml.DoubleQuotedStyle
	case folded:
		return tagged | yaml.LiteralStyle
	}
	return style
}
