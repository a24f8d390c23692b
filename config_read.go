package upsert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// configReader turns configs into operations. Its reader keeps the first error.
type configReader struct {
	reader
	operations []*operation
	failure    *Error
}

func (c *configReader) result() (*Upsert, error) {
	if c.failure != nil {
		return nil, c.failure
	}
	return newUpsert(c.operations), nil
}

// readParsed reads a config that stands in doc.
func (c *configReader) readParsed(doc *Document, config *yaml.Node) *Error {
	if doc.json {
		dropQuotes(config)
	}
	c.readDocument(config)
	return c.failure
}

func (c *configReader) readDocument(root *yaml.Node) {
	spec := c.lookup(c.open(root), "spec")
	c.readSpec(spec)
}

func (c *configReader) readSpec(spec view) {
	if spec.shape() != null {
		c.object("spec", spec, []string{"operations"})
	}
	operations := c.lookup(spec, "operations")
	if operations.shape() == null {
		c.fail(spec.slot, errors.New("the config has no spec.operations"))
	}
	items := c.list("spec.operations", operations)
	if c.err != nil {
		c.failure = c.locatedError()
		return
	}

	for _, item := range items {
		path, opts := c.operation(item)
		var op *operation
		if c.err == nil {
			var err error
			op, err = newOperation(path, opts)
			if err != nil {
				c.fail(item.slot, err)
			}
		}
		if c.err != nil {
			c.failure = &Error{Operation: len(c.operations), Path: path, Input: -1, Line: c.errLine, Err: c.err}
			return
		}
		c.operations = append(c.operations, op)
	}
}

func (c *configReader) operation(item view) (path string, opts []Option) {
	for _, f := range c.object("the operation", item, operationFieldNames) {
		spec := &operationFields[slices.Index(operationFieldNames, f.name)]
		switch {
		case f.name == "path":
			path = c.text(f.name, f.value)
		case f.value.shape() != null || spec.refusesNull: // A list whose entries are all commented out is null.
			opts = append(opts, spec.read(c, f.name, f.value)...)
		}
	}
	if path == "" {
		c.fail(item.slot, errors.New("the operation has no path"))
	}
	return path, opts
}

// selector refuses nulls: an empty template variable must not come to mean "everything".
func (c *configReader) selector(name string, v view) (opts []SelectorOption) {
	var names []string
	for _, f := range selectorFields {
		names = append(names, f.name)
	}
	for _, f := range c.object(name, v, names) {
		opts = append(opts, clause{selectorFields[slices.Index(names, f.name)], c.text(name+"."+f.name, f.value)})
	}
	return opts
}

// value expands the aliases in v, so that one limit covers all of a config's values.
func (c *configReader) value(name string, v view) *yaml.Node {
	if c.err != nil {
		return nil
	}
	n := copyValue(&c.reader, v)
	c.err = within(name, c.err)
	return n
}

func (c *configReader) has(name string, v view, want shape) bool {
	if v.shape() != want {
		c.fail(v.slot, refuse(ErrWrongType, "%s: expected %s, found %s", name, want, v.shape()))
	}
	return c.err == nil
}

func (c *configReader) text(name string, v view) string {
	c.has(name, v, scalar)
	return textOf(v.node)
}

func (c *configReader) list(name string, v view) (elements []view) {
	if !c.has(name, v, list) {
		return nil
	}
	for i := range v.elements() {
		elements = append(elements, c.element(v, i))
	}
	return elements
}

func (c *configReader) object(name string, v view, valid []string) []field {
	if !c.has(name, v, mapping) {
		return nil
	}
	fields := c.fields(v)
	for _, f := range fields {
		if !slices.Contains(valid, f.name) {
			at := v.slot
			if f.source == explicit {
				at = v.node.Content[f.index-1]
			}
			c.fail(at, fmt.Errorf("unknown field %q in %s; the fields are %s", f.name, name, strings.Join(valid, ", ")))
			return nil
		}
	}
	return fields
}
