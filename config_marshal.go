package upsert

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// The YAML methods have the signatures that every Go YAML library knows. A library that does not
// know a method ignores it in silence, and a selector that is left empty would match everything.

// MarshalJSON writes u as the spec of a config. What a config cannot say, such as [Where], is an error.
func (u Upsert) MarshalJSON() ([]byte, error) { return marshalJSON(u.toNode()) }

// MarshalYAML is like [Upsert.MarshalJSON].
func (u Upsert) MarshalYAML() (any, error) { return marshalYAML(u.toNode()) }

// UnmarshalJSON reads the spec of a config, as strictly as [FromConfig] does.
func (u *Upsert) UnmarshalJSON(text []byte) error { return u.read(unmarshalJSON(text)) }

// UnmarshalYAML is like [Upsert.UnmarshalJSON].
func (u *Upsert) UnmarshalYAML(decode func(any) error) error { return u.read(unmarshalYAML(decode)) }

// MarshalJSON writes s as the target of a config. What a target cannot say, such as [Where]
// or two patterns for one field, is an error.
func (s Selector) MarshalJSON() ([]byte, error) { return marshalJSON(s.toNode()) }

// MarshalYAML is like [Selector.MarshalJSON].
func (s Selector) MarshalYAML() (any, error) { return marshalYAML(s.toNode()) }

// UnmarshalJSON reads the target of a config. After an error, s matches nothing.
func (s *Selector) UnmarshalJSON(text []byte) error { return s.read(unmarshalJSON(text)) }

// UnmarshalYAML is like [Selector.UnmarshalJSON].
func (s *Selector) UnmarshalYAML(decode func(any) error) error { return s.read(unmarshalYAML(decode)) }

func (u *Upsert) read(spec *yaml.Node, err error) error {
	if err != nil {
		return asError(err)
	}
	var c configReader
	c.readSpec(c.open(spec))
	result, err := c.result()
	if err == nil {
		*u = *result
	}
	return err
}

func (s *Selector) read(target *yaml.Node, err error) error {
	c := configReader{reader: reader{err: err}}
	opts := c.selector("target", c.open(target))
	if c.err != nil {
		*s = Selector{failure: c.err}
		return c.locatedError()
	}
	*s, err = NewSelector(opts...)
	return err
}

func (u *Upsert) toNode() (*yaml.Node, error) {
	operations := newList()
	for i, op := range u.operations {
		if op.namespace != resid.DefaultNamespace {
			return nil, &Error{Operation: i, Path: op.path, Input: -1, Err: errors.New("InNamespace has no form in a config")}
		}
		out := newMapping()
		for _, f := range operationFields {
			value, err := f.write(op)
			if err != nil {
				return nil, &Error{Operation: i, Path: op.path, Input: -1, Err: within(f.name, err)}
			}
			if value != nil {
				out.Content = append(out.Content, newString(f.name, 0), value)
			}
		}
		operations.Content = append(operations.Content, out)
	}
	return newMapping(newString("operations", 0), operations), nil
}

func (s *Selector) toNode() (*yaml.Node, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	if len(s.tests) > 0 {
		return nil, errors.New("a selector with Where has no form in a config")
	}
	out := newMapping()
	for _, c := range s.clauses {
		switch earlier := valueAt(out, c.field.name); {
		case earlier == nil:
			out.Content = append(out.Content, newString(c.field.name, 0), newString(c.text, 0))
		case c.field.metadata != "":
			earlier.Value += "," + c.text
		case earlier.Value != c.text:
			return nil, fmt.Errorf("a selector with two patterns for %s has no form in a config; join them in one", c.field.name)
		}
	}
	return out, nil
}

func marshalJSON(n *yaml.Node, err error) ([]byte, error) {
	if err != nil {
		return nil, asError(err)
	}
	w := emitter{flow: compactJSON}
	w.flowNode(n, "")
	if w.err != nil {
		return nil, asError(w.err)
	}
	return w.out, nil
}

func unmarshalJSON(text []byte) (*yaml.Node, error) {
	doc, err := ParseDocument(text)
	if err != nil || doc.root == nil {
		return nil, err
	}
	dropQuotes(doc.root)
	return doc.root, nil
}

func marshalYAML(n *yaml.Node, err error) (any, error) {
	if err != nil {
		return nil, asError(err)
	}
	return orderedValue(n)
}

// orderedValue returns n as Go values that any YAML library writes in n's key order.
// They would sort a map, so a mapping becomes a struct if its keys can stand in field tags.
func orderedValue(n *yaml.Node) (any, error) {
	if !shapeOf(n).isCollection() {
		return goScalar(n)
	}
	children := make([]any, len(n.Content))
	for i, child := range n.Content {
		value, err := orderedValue(child)
		if err != nil {
			return nil, err
		}
		children[i] = value
	}
	if n.Kind == yaml.SequenceNode {
		return children, nil
	}

	var fields []reflect.StructField
	unordered := map[any]any{}
	for entry := range slices.Chunk(children, 2) {
		unordered[entry[0]] = entry[1]
		if name, ok := entry[0].(string); ok && name != "-" && simpleWord([]byte(name)) != nil {
			tag := reflect.StructTag(fmt.Sprintf("yaml:%q", name))
			fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(len(fields)), Type: reflect.TypeFor[any](), Tag: tag})
		}
	}
	if len(fields) < len(unordered) {
		return unordered, nil
	}
	object := reflect.New(reflect.StructOf(fields)).Elem()
	for i := range fields {
		object.Field(i).Set(reflect.ValueOf(&children[2*i+1]).Elem())
	}
	return object.Interface(), nil
}

// nodeCatcher gets the node itself from kyaml's YAML library, with its spellings and lines.
type nodeCatcher struct{ node *yaml.Node }

func (c *nodeCatcher) UnmarshalYAML(n *yaml.Node) error {
	c.node = n
	return nil
}

func unmarshalYAML(decode func(any) error) (*yaml.Node, error) {
	var catcher nodeCatcher
	err := decode(&catcher)
	if err == nil && catcher.node != nil {
		return catcher.node, nil
	}
	// Other libraries have another type of node, and can give only Go values.
	var value any
	if err := decode(&value); err != nil {
		return nil, err
	}
	n := new(yaml.Node)
	return n, n.Encode(value)
}
