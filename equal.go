package upsert

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A token is a string that two nodes share exactly when they hold the same data.
// A YAML string is its own token; every other token starts with a byte that UTF-8 never uses.
const (
	nullToken    = "\xff"
	mappingToken = "\xff{" // Stands for any mapping, in a pattern.
)

func (r *reader) token(n *yaml.Node) string {
	switch shapeOf(n) {
	case null:
		return nullToken
	case scalar:
		n = deref(n)
		r.expand(len(n.Value) / 1024) // Long text is slow to look up, and aliases can repeat it.
		tag := tagOf(n)
		if tag == yaml.NodeTagString {
			return n.Value
		}
		return nullToken + tag + " " + canonical(n, tag)
	default:
		return string(r.appendToken(append(make([]byte, 0, 128), nullToken...), n))
	}
}

func (r *reader) appendToken(b []byte, n *yaml.Node) []byte {
	switch n = r.enter(n); shapeOf(n) {
	case list:
		b = append(b, '[')
		for _, item := range n.Content {
			b = r.appendToken(b, item)
		}
		b = append(b, ']')
	case mapping:
		fields := r.fields(n)
		slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
		b = append(b, '{')
		for _, f := range fields {
			b = r.appendToken(appendCounted(b, f.name), f.value)
		}
		b = append(b, '}')
	default:
		b = appendCounted(b, r.token(n))
	}
	r.leave()
	return b
}

func appendCounted(b []byte, text string) []byte {
	return append(append(strconv.AppendInt(b, int64(len(text)), 10), ':'), text...)
}

// equal reports whether n holds the same data as one of an operation's values.
// It reads no more of n than the value has.
func (r *reader) equal(n, value *yaml.Node) bool {
	n = r.enter(n)
	defer r.leave()
	switch s := shapeOf(n); {
	case s != shapeOf(value):
		return false
	case s == list:
		return slices.EqualFunc(n.Content, value.Content, r.equal)
	case s == mapping:
		for i := 1; i < len(value.Content); i += 2 {
			if got := r.field(n, value.Content[i-1].Value).value; got == nil || !r.equal(got, value.Content[i]) {
				return false
			}
		}
		return len(r.fields(n)) == len(value.Content)/2
	}
	return r.token(n) == r.token(value)
}
