package upsert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// The fields of a config. A test keeps the JSON Schema in step with them.
var (
	operationFields = []string{
		"target", "exclude", "path", "values", "remove", "mergeKey", "onMatch",
		"byFlag", "allowDuplicates", "required", "position", "before", "after",
	}
	selectorFields  = []string{"group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"}
	selectorOptions = []func(string) SelectorOption{Group, Version, Kind, Name, Namespace, Labels, Annotations}
)

// FromConfig returns the chain of operations in a config document:
//
//	apiVersion: groq.io/v1alpha1
//	kind: UpsertTransformer
//	metadata:
//	  name: rollout
//	spec:
//	  operations:
//	  - target: {kind: Deployment, name: "web-.*"}
//	    path: spec.template.spec.containers[0].args
//	    values: [--debug]
//
// An operation's other fields are exclude, remove, mergeKey, onMatch, byFlag, allowDuplicates,
// required, position (start or end), before and after; each stands for the [Option] of that name.
// Only spec is read, and an unknown field anywhere in it is an [*Error].
func FromConfig(config *yaml.RNode) (*Upsert, error) {
	var c configReader
	spec := c.lookup(rootOf(config), "spec")
	var items []*yaml.Node
	if shapeOf(spec) != null {
		c.object("spec", spec, []string{"operations"})
	}
	if n := c.lookup(spec, "operations"); shapeOf(n) == null {
		c.fail(errors.New("the config has no spec.operations"))
	} else {
		items = c.list("spec.operations", n)
	}
	if c.err != nil {
		return nil, c.failure(-1, "")
	}

	operations := make([]*operation, len(items))
	for i, item := range items {
		path, opts := c.operation(item)
		if c.err == nil {
			c.line = item.Line
			operations[i], c.err = compile(path, opts)
		}
		if c.err != nil {
			return nil, c.failure(i, path)
		}
	}
	return newUpsert(operations), nil
}

// configReader turns a config's fields into options.
type configReader struct {
	reader
	line int // Of the node being read.
}

func (c *configReader) failure(operation int, path string) error {
	return &Error{Operation: operation, Path: path, Input: -1, Line: c.line, Err: c.err}
}

func (c *configReader) operation(n *yaml.Node) (path string, opts []Option) {
	for _, f := range c.object("the operation", n, operationFields) {
		switch {
		case f.name == "path":
			path = c.text(f.name, f.value)
		case f.name == "target":
			opts = append(opts, Target(c.selector(f.name, f.value)...))
		case f.name == "before":
			opts = append(opts, Before(c.value(f.name, f.value)))
		case f.name == "after":
			opts = append(opts, After(c.value(f.name, f.value)))
		case shapeOf(f.value) != null: // A list whose entries are all commented out is null.
			opts = append(opts, c.options(f)...)
		}
	}
	if path == "" {
		c.fail(errors.New("the operation has no path"))
	}
	return path, opts
}

func (c *configReader) options(f field) (opts []Option) {
	switch f.name {
	case "exclude":
		for i, item := range c.list(f.name, f.value) {
			opts = append(opts, Exclude(c.selector(fmt.Sprintf("exclude[%d]", i), item)...))
		}
		return opts
	case "values":
		return []Option{Values(c.list(f.name, c.value(f.name, f.value))...)}
	case "remove":
		return []Option{Remove(c.list(f.name, c.value(f.name, f.value))...)}
	case "mergeKey":
		if shapeOf(f.value) == scalar {
			return []Option{MergeKey(textOf(f.value))}
		}
		var names []string
		for _, item := range c.list(f.name, f.value) {
			names = append(names, c.text(f.name, item))
		}
		return []Option{MergeKey(names...)}
	case "onMatch":
		return []Option{OnMatch(Strategy(c.text(f.name, f.value)))}
	case "position":
		text := c.text(f.name, f.value)
		if text == "start" {
			return []Option{AtStart()}
		}
		if text != "end" {
			c.fail(fmt.Errorf("position: expected start or end, found %q", text))
		}
		return []Option{at(atEnd)}
	case "byFlag":
		return c.when(f, ByFlag())
	case "allowDuplicates":
		return c.when(f, AllowDuplicates())
	default:
		return c.when(f, Required())
	}
}

// selector refuses nulls: an empty template variable must not come to mean "everything".
func (c *configReader) selector(name string, n *yaml.Node) (opts []SelectorOption) {
	for _, f := range c.object(name, n, selectorFields) {
		option := selectorOptions[slices.Index(selectorFields, f.name)]
		opts = append(opts, option(c.text(name+"."+f.name, f.value)))
	}
	return opts
}

// when returns opt if the field is true. It takes "yes" as well as yes,
// since kustomize quotes the one to the other on its way to a plugin.
func (c *configReader) when(f field, opt Option) []Option {
	on, ok := boolean(c.text(f.name, f.value))
	if !ok {
		c.fail(refuse(ErrWrongType, "%s: expected true or false, found %q", f.name, textOf(f.value)))
	}
	if !on {
		return nil
	}
	return []Option{opt}
}

// value expands the aliases in n, so that one limit covers all of a config's values.
func (c *configReader) value(name string, n *yaml.Node) *yaml.Node {
	if c.err != nil {
		return nil
	}
	c.is(name, n, shapeOf(n))
	n = c.adopt(n, "")
	c.err = within(name, c.err)
	return n
}

func (c *configReader) is(name string, n *yaml.Node, want shape) bool {
	if c.err == nil && n != nil && n.Line > 0 {
		c.line = n.Line
	}
	if has := shapeOf(n); has != want {
		c.fail(refuse(ErrWrongType, "%s: expected %s, found %s", name, want, has))
	}
	return c.err == nil
}

func (c *configReader) text(name string, n *yaml.Node) string {
	c.is(name, n, scalar)
	return textOf(n)
}

func (c *configReader) list(name string, n *yaml.Node) []*yaml.Node {
	if !c.is(name, n, list) {
		return nil
	}
	return deref(n).Content
}

func (c *configReader) object(name string, n *yaml.Node, valid []string) []field {
	if !c.is(name, n, mapping) {
		return nil
	}
	fields := c.fields(deref(n))
	for _, f := range fields {
		if !slices.Contains(valid, f.name) {
			if f.at > 0 {
				c.line = deref(n).Content[f.at-1].Line
			}
			c.fail(fmt.Errorf("unknown field %q in %s; the fields are %s", f.name, name, strings.Join(valid, ", ")))
			return nil
		}
	}
	return fields
}
