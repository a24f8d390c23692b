package upsert

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// flagOf reads n as a flag: one or two dashes and a letter. It returns an empty name for
// anything else. A bare flag has no "=", and so may take the arguments that follow it.
func flagOf(n *yaml.Node) (name string, bare bool) {
	text := textOf(n)
	rest, dashed := strings.CutPrefix(text, "-")
	if first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "-")); !dashed || !unicode.IsLetter(first) {
		return "", false
	}
	name, _, joined := strings.Cut(text, "=")
	return name, !joined
}

func isArgument(n *yaml.Node) bool {
	name, _ := flagOf(n)
	return name == "" && shapeOf(n) == scalar && textOf(n) != "--"
}

// unitLength is the number of items that belong with the first: itself and, if it is
// a bare flag, up to most arguments.
func unitLength(items []*yaml.Node, most int) int {
	length := 1
	if _, bare := flagOf(items[0]); bare {
		for length <= most && length < len(items) && isArgument(items[length]) {
			length++
		}
	}
	return length
}

// arity is the number of arguments that a flag has when it is spelt without "=".
func arity(unit []*yaml.Node) int {
	_, value, joined := strings.Cut(unit[0].Value, "=")
	if joined && value != "true" && value != "false" {
		return 1
	}
	return len(unit) - 1
}
