package upsert

import (
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// conformer is the one place where values meet types. It converts the scalars of the lists that
// convert and, in a built-in kind, refuses what Kubernetes would reject.
type conformer struct {
	// patterns is set for values that describe elements, and so need not be whole.
	patterns bool
	nested   bool // It is inside a value, where a mergeKey does not reach.
}

// elements conforms the elements of a list of the typing t, which messages call name.
// With ownKey, the user has said what identifies them.
func (c conformer) elements(values []*yaml.Node, t typing, name string, ownKey bool) ([]*yaml.Node, error) {
	out := make([]*yaml.Node, len(values))
	for i, value := range values {
		conformed, err := c.element(value, t, ownKey)
		if err != nil {
			return nil, within(fmt.Sprintf("%s[%d]", name, i), err)
		}
		out[i] = conformed
	}
	return out, nil
}

func (c conformer) element(value *yaml.Node, t typing, ownKey bool) (*yaml.Node, error) {
	if t.typ.traits().converts {
		if shapeOf(value) == scalar {
			return convertValue(value, t.typ.element)
		}
		if lacksQuotes(value) && !ownKey {
			return nil, refuse(ErrWrongType, "expected a scalar, but %s is a mapping; quote it", jsonText(value))
		}
	}
	var r reader
	value, err := c.value(value, t.element(&r, r.open(value)))
	if err != nil || !t.builtIn || c.patterns || ownKey || !t.typ.is(listType) {
		return value, err
	}
	if name, missing := t.typ.missingKey(value); missing {
		advice := "add it or, to update an element by another field, give a mergeKey"
		if c.nested {
			advice = "add it"
		}
		return nil, refuse(ErrWrongType, "%s has no %s, which Kubernetes requires; %s", jsonText(value), name, advice)
	}
	return value, nil
}

// lacksQuotes reports whether value looks like a word that YAML read as a mapping, such as "echo a: b".
func lacksQuotes(value *yaml.Node) bool {
	if shapeOf(value) != mapping || len(value.Content) != 2 {
		return false
	}
	key := value.Content[0].Value
	return nameOf(key) != "" || strings.Contains(key, " ")
}

func (c conformer) value(value *yaml.Node, t typing) (*yaml.Node, error) {
	if t.builtIn && t.typ != nil && shapeOf(value) != null && !t.typ.kind.admits(value) {
		return nil, wrongType(value, t.typ)
	}
	if shapeOf(value) == mapping {
		return c.object(value, t)
	}
	if shapeOf(value) != list {
		return value, nil
	}
	c.nested = true
	elements, err := c.elements(value.Content, t, "elements", false)
	return withContent(value, elements), err
}

func (c conformer) object(value *yaml.Node, t typing) (*yaml.Node, error) {
	var r reader
	var content []*yaml.Node
	for i := 1; i < len(value.Content); i += 2 {
		key := value.Content[i-1]
		child, err := c.value(value.Content[i], t.field(key.Value))
		if err != nil {
			return nil, within(key.Value, err)
		}
		if t.builtIn && !c.patterns && isSet(child) {
			if rival, found := t.typ.rivalIn(&r, r.open(value), key.Value); found {
				return nil, refuse(ErrAmbiguous, "Kubernetes allows only one of %s and %s; delete one", key.Value, rival)
			}
		}
		content = append(content, key, child)
	}
	return withContent(value, content), nil
}

func withContent(collection *yaml.Node, content []*yaml.Node) *yaml.Node {
	out := *collection
	out.Content = content
	return &out
}

// wrongType refuses a value, with the spelling that works.
func wrongType(value *yaml.Node, want *schemaType) error {
	text := textOf(value)
	truth, isBool := boolean(text)
	number, notNumber := strconv.ParseFloat(text, 64)
	advice := "fix the value"
	switch {
	case want.is(listType):
		advice = "write [" + jsonText(value) + "]"
	case shapeOf(value) != scalar && want.is(stringType):
		advice = "quote it"
	case shapeOf(value) != scalar:
	case want.is(stringType), want.is(bytesType), want.is(intOrStringType):
		advice = fmt.Sprintf("write %q", text)
	case want.is(boolType) && isBool:
		advice = fmt.Sprintf("write %t", truth)
	case want.is(intType) && notNumber == nil && number == float64(int64(number)):
		advice = fmt.Sprintf("write %d", int64(number))
	case want.is(quantityType):
		advice = "write an amount such as 500m or 1Gi"
	case want.field(yaml.NameField) != nil:
		advice = fmt.Sprintf("write {name: %s}, with any other fields", jsonText(value))
	}
	return refuse(ErrWrongType, "expected %s, found %s; %s", want.kind, jsonText(value), advice)
}

// convertValue converts one of an operation's scalars to the element type t.
func convertValue(value *yaml.Node, t *schemaType) (*yaml.Node, error) {
	if t.is(stringType) && tagOf(value) == yaml.NodeTagFloat && strings.ContainsAny(value.Value, ".eE") {
		return nil, refuse(ErrWrongType, "a bare %s may not be what you typed, since kustomize turns 1.10 into 1.1 "+
			"before a plugin sees it; quote it", value.Value)
	}
	converted := convertScalar(value, t)
	if !t.kind.admits(converted) {
		return nil, refuse(ErrWrongType, "the list holds integers, and %s is not one; write the number", jsonText(value))
	}
	return converted, nil
}

// convertScalar returns n as a string or an integer, whichever t is, or n itself if it cannot.
func convertScalar(n *yaml.Node, t *schemaType) *yaml.Node {
	if t.kind.admits(n) {
		return n
	}
	if t.is(stringType) {
		return newString(n.Value, 0)
	}
	number, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil {
		return n
	}
	return newScalar(yaml.NodeTagInt, strconv.FormatInt(number, 10))
}

// checkParts refuses values that cannot be one part of a string, and takes the spaces off the rest.
func checkParts(values []*yaml.Node, separator string) error {
	for _, value := range values {
		if shapeOf(value) != scalar || tagOf(value) != yaml.NodeTagString {
			continue
		}
		value.Value = strings.TrimSpace(value.Value)
		if value.Value == "" {
			return refuse(ErrWrongType, "a part of a split string cannot be blank; delete it")
		}
		if strings.Contains(value.Value, separator) {
			return refuse(ErrWrongType, "%s holds the separator %q; give each part by itself", jsonText(value), separator)
		}
	}
	return nil
}
