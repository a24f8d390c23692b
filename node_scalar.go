package upsert

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// unicodeBreaks are the characters beyond CR and LF at which the YAML parser ends a line.
const unicodeBreaks = "\u0085\u2028\u2029"

// tagOf is the type that Kubernetes reads a scalar as. Kubernetes reads YAML 1.1,
// where a bare "on" is a boolean; kyaml has tagged the node by YAML 1.2.
func tagOf(n *yaml.Node) string {
	if n.Style != 0 && n.Style&yaml.TaggedStyle == 0 && n.Style != yaml.FlowStyle {
		return yaml.NodeTagString
	}
	tag := n.Tag
	if tag != yaml.NodeTagString {
		tag = n.ShortTag()
	}
	switch tag {
	case yaml.NodeTagString:
		// A string "true" was built by hand, and the encoder will quote it. It leaves "yes" bare.
		if _, ok := boolean(n.Value); ok && n.Style == 0 && !isTrueOrFalse(n.Value) {
			return yaml.NodeTagBool
		}
	case "!!timestamp", yaml.MergeTag:
		return yaml.NodeTagString
	}
	return tag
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

func isTrueOrFalse(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// canonical spells equal scalars of one type alike: 0x50 as 80, yes as true.
// It is empty for what is not a scalar.
func canonical(n *yaml.Node) string {
	if shapeOf(n) != scalar {
		return ""
	}
	switch tagOf(n) {
	case yaml.NodeTagBool:
		if value, ok := boolean(n.Value); ok {
			return strconv.FormatBool(value)
		}
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		if isDecimal(n.Value) {
			return n.Value
		}
		var number any
		if err := n.Decode(&number); err == nil {
			return fmt.Sprint(number)
		}
	}
	return n.Value
}

// A token is a string that two nodes share exactly when they hold the same data. A YAML string is
// its own token. Every other token starts with this one, which is a byte that UTF-8 never uses.
const nullToken = "\xff"

// scalarToken is the token of a scalar or a null.
func scalarToken(n *yaml.Node) string {
	if shapeOf(n) == null {
		return nullToken
	}
	tag := tagOf(n)
	if tag == yaml.NodeTagString {
		return n.Value
	}
	return nullToken + tag + " " + canonical(n)
}

// isDecimal reports whether text is a whole number in its usual spelling.
func isDecimal(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// newString returns a node that every YAML reader takes for this text.
func newString(text string, style yaml.Style) *yaml.Node {
	n := newScalar(yaml.NodeTagString, text)
	n.Style = stringStyle(text, style)
	return n
}

// stringStyle returns the wanted style, or another where text would not stay the same text in it.
func stringStyle(text string, wanted yaml.Style) yaml.Style {
	if wanted == 0 && needsQuotes(text) {
		return yaml.DoubleQuotedStyle
	}
	return encodableStyle(text, wanted)
}

var sexagesimal = regexp.MustCompile(`^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$`)

// needsQuotes reports whether YAML 1.1 or 1.2 would read bare text as another type.
func needsQuotes(text string) bool {
	if _, isBool := boolean(text); isBool || text == "<<" || text == "=" {
		return true
	}
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	return bare.ShortTag() != yaml.NodeTagString || strings.Contains(text, ":") && sexagesimal.MatchString(text)
}

// encodableStyle returns style, unless kyaml's encoder would garble text in it: the encoder
// adds newlines to folded scalars, and miswrites leading white space and Unicode line breaks.
func encodableStyle(text string, style yaml.Style) yaml.Style {
	tagged := style & yaml.TaggedStyle
	folded := style&yaml.FoldedStyle != 0
	block := folded || style&yaml.LiteralStyle != 0 || strings.Contains(text, "\n")
	switch {
	case block && strings.IndexAny(text, " \t\n") == 0, strings.ContainsAny(text, unicodeBreaks):
		return tagged | yaml.DoubleQuotedStyle
	case folded:
		return tagged | yaml.LiteralStyle
	}
	return style
}
