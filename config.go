package upsert

// This file reads and writes the UpsertTransformer config, which is the one stored format. Every later
// release must read what users have stored.

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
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
// An operation's other fields are exclude, fields, remove, mergeKey, onMatch, newFields, byFlag, exact,
// allowDuplicates, required, before and after, which each stand for the [Option] of that name, and position, which
// is start ([AtStart]) or end. Only spec is read, and an unknown field anywhere in it is an [*Error].
func FromConfig(config *yaml.RNode) (*Upsert, error) {
	var c configReader
	c.readDocument(rootOf(config))
	return c.result()
}

// ParseConfig is [FromConfig] for the text of a config file, in YAML or JSON.
// The operations of several documents make one chain.
func ParseConfig(text []byte) (*Upsert, error) {
	var c configReader
	count, err := eachDocument(text, func(text []byte) *Error {
		doc, failure := parseDocument(text)
		if failure == nil && doc.root != nil {
			failure = c.readParsed(doc, doc.root)
		}
		return failure
	})
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, asError(errors.New("the config is empty; it needs spec.operations"))
	}
	return c.result()
}

var errNoResourceList = errors.New("expected one ResourceList with a functionConfig")

// ParseFunctionConfig returns the chain in the functionConfig of a ResourceList, which is the input
// of a KRM function. It does not parse the items. To edit them, give the same text to [Upsert.Rewrite].
func ParseFunctionConfig(resourceList []byte) (*Upsert, error) {
	var c configReader
	seen := false
	_, err := eachDocument(resourceList, func(text []byte) *Error {
		doc, failure := parseWrapper(text)
		if failure != nil {
			return failure
		}
		config := valueAt(doc.root, "functionConfig")
		if seen || config == nil || textOf(valueAt(doc.root, yaml.KindField)) != "ResourceList" {
			return asError(errNoResourceList)
		}
		seen = true
		failure = c.readParsed(doc, config)
		if failure != nil {
			failure.Err = within("functionConfig", failure.Err)
		}
		return failure
	})
	if err != nil {
		return nil, err
	}
	return c.result()
}

// parseWrapper parses a document, without its items if it is a wrapper that can be split.
func parseWrapper(text []byte) (*Document, *Error) {
	list := splitList(text)
	switch {
	case list != nil && list.wrapper != nil:
		return list.wrapper, nil
	case list == nil && len(text) > maxResource:
		return nil, asError(errTooLarge)
	}
	return parseDocument(text)
}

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
	if spec.shape() != nullShape {
		c.object("spec", spec, []string{"operations"})
	}
	operations := c.lookup(spec, "operations")
	if operations.shape() == nullShape {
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
			op, err = newOperation(path, allOf(opts))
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
		case f.value.shape() != nullShape || spec.refusesNull: // A list whose entries are all commented out is null.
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

func (c *configReader) has(name string, v view, want nodeShape) bool {
	if v.shape() != want {
		c.fail(v.slot, refuse(ErrWrongType, "%s: expected %s, found %s", name, want, v.shape()))
	}
	return c.err == nil
}

func (c *configReader) text(name string, v view) string {
	c.has(name, v, scalarShape)
	return textOf(v.node)
}

func (c *configReader) list(name string, v view) (elements []view) {
	if !c.has(name, v, listShape) {
		return nil
	}
	for i := range v.elements() {
		elements = append(elements, c.element(v, i))
	}
	return elements
}

// names reads one name, or a list of them.
func (c *configReader) names(name string, v view) (names []string) {
	if v.shape() == scalarShape {
		return []string{v.node.Value}
	}
	for _, item := range c.list(name, v) {
		names = append(names, c.text(name, item))
	}
	return names
}

func (c *configReader) object(name string, v view, valid []string) []mapField {
	if !c.has(name, v, mappingShape) {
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

// operationField is one field of an operation in a config, both ways.
type operationField struct {
	name        string
	refusesNull bool // Elsewhere, null counts as absent.
	read        func(c *configReader, name string, v view) []Option
	write       func(op *operation) (*yaml.Node, error) // It returns nil to leave the field out.
}

// operationFields is the format. A test keeps the JSON Schema in step with it.
var operationFields = []operationField{
	{
		name:        "target",
		refusesNull: true,
		read: func(c *configReader, name string, v view) []Option {
			return []Option{Target(c.selector(name, v)...)}
		},
		write: func(op *operation) (*yaml.Node, error) {
			target, err := op.target.toNode()
			if err != nil || len(target.Content) == 0 {
				return nil, err
			}
			return target, nil
		},
	},
	{name: "exclude", read: readExclude, write: writeExclude},
	{
		name:  "path", // It is no option, so the reader takes it itself.
		write: func(op *operation) (*yaml.Node, error) { return newString(op.path, 0), nil },
	},
	valuesField("values", Values[*yaml.Node], func(o *editOptions) ([]*yaml.Node, bool) { return o.values, o.hasValues }),
	{
		name: "fields",
		read: func(c *configReader, name string, v view) []Option { return []Option{Fields(c.value(name, v))} },
		write: func(op *operation) (*yaml.Node, error) {
			if op.edit.fields == nil {
				return nil, nil
			}
			return op.edit.zeros.dropFrom(op.edit.fields), nil
		},
	},
	valuesField("remove", Remove[*yaml.Node], func(o *editOptions) ([]*yaml.Node, bool) { return o.remove, o.hasRemove }),
	{name: "mergeKey", read: readMergeKey, write: writeMergeKey},
	{
		name: "onMatch",
		read: func(c *configReader, name string, v view) []Option {
			return []Option{OnMatch(Strategy(c.text(name, v)))}
		},
		write: func(op *operation) (*yaml.Node, error) { return stringIf(op.edit.onMatch != "", op.edit.onMatch), nil },
	},
	{name: "newFields", read: readNewFields, write: writeNewFields},
	switchField("byFlag", ByFlag(), func(op *operation) bool { return op.edit.byFlag }),
	switchField("exact", Exact(), func(op *operation) bool { return op.edit.exact }),
	switchField("allowDuplicates", AllowDuplicates(), func(op *operation) bool { return op.edit.allowDuplicates }),
	switchField("required", Required(), func(op *operation) bool { return op.required }),
	{
		name: "position",
		read: readPosition,
		write: func(op *operation) (*yaml.Node, error) {
			return stringIf(op.edit.position != "" && op.edit.neighbour == nil, op.edit.position), nil
		},
	},
	neighbourField(PositionBefore),
	neighbourField(PositionAfter),
}

var operationFieldNames = func() (names []string) {
	for _, f := range operationFields {
		names = append(names, f.name)
	}
	return names
}()

func stringIf[T ~string](given bool, text T) *yaml.Node {
	if !given {
		return nil
	}
	return newString(string(text), 0)
}

func readExclude(c *configReader, name string, v view) (opts []Option) {
	for i, item := range c.list(name, v) {
		opts = append(opts, Exclude(c.selector(fmt.Sprintf("%s[%d]", name, i), item)...))
	}
	return opts
}

func writeExclude(op *operation) (*yaml.Node, error) {
	if len(op.exclude) == 0 {
		return nil, nil
	}
	out := newList()
	for _, excluded := range op.exclude {
		n, err := excluded.toNode()
		if err != nil {
			return nil, err
		}
		out.Content = append(out.Content, n)
	}
	return out, nil
}

func valuesField(name string, option func(...*yaml.Node) Option, get func(*editOptions) ([]*yaml.Node, bool)) operationField {
	return operationField{
		name: name,
		read: func(c *configReader, name string, v view) []Option {
			if !c.has(name, v, listShape) {
				return nil
			}
			return []Option{option(c.value(name, v).Content...)}
		},
		write: func(op *operation) (*yaml.Node, error) {
			if op.callsFunc && name == "values" {
				return nil, errors.New("ValuesFunc has no form in a config")
			}
			if values, given := get(&op.edit); given {
				return op.edit.zeros.dropFrom(newList(values...)), nil // In a config, they would overwrite.
			}
			return nil, nil
		},
	}
}

func readMergeKey(c *configReader, name string, v view) []Option {
	return []Option{MergeKey(c.names(name, v)...)}
}

func readNewFields(c *configReader, name string, v view) []Option {
	return []Option{NewFields(c.names(name, v)...)}
}

func writeNewFields(op *operation) (*yaml.Node, error) {
	if op.edit.newFields == nil {
		return nil, nil
	}
	out := newList()
	for _, name := range op.edit.newFields {
		out.Content = append(out.Content, newString(name, 0))
	}
	return out, nil
}

func writeMergeKey(op *operation) (*yaml.Node, error) {
	if op.edit.mergeKey == nil {
		return nil, nil
	}
	out := newList()
	for _, names := range op.edit.mergeKey {
		var path []segment
		for _, name := range names {
			path = append(path, segment{form: fieldSegment, name: name})
		}
		out.Content = append(out.Content, newString(formatPath(path), 0))
	}
	return out, nil
}

// switchField takes "yes" as well as yes, since kustomize quotes it on its way to a plugin.
func switchField(name string, option Option, get func(*operation) bool) operationField {
	return operationField{
		name: name,
		read: func(c *configReader, name string, v view) []Option {
			on, ok := boolean(c.text(name, v))
			if !ok {
				c.fail(v.slot, refuse(ErrWrongType, "%s: expected true or false, found %q", name, textOf(v.node)))
			}
			if !on {
				return nil
			}
			return []Option{option}
		},
		write: func(op *operation) (*yaml.Node, error) {
			if !get(op) {
				return nil, nil
			}
			return newScalar(yaml.NodeTagBool, "true"), nil
		},
	}
}

func readPosition(c *configReader, name string, v view) []Option {
	position := Position(c.text(name, v))
	if position != PositionStart && position != PositionEnd {
		c.fail(v.slot, fmt.Errorf("%s: expected start or end, found %q", name, position))
	}
	return []Option{atPosition(position)}
}

func neighbourField(position Position) operationField {
	return operationField{
		name:        string(position),
		refusesNull: true,
		read: func(c *configReader, name string, v view) []Option {
			return []Option{beside(position, c.value(name, v))}
		},
		write: func(op *operation) (*yaml.Node, error) {
			if op.edit.position != position {
				return nil, nil
			}
			return op.edit.neighbour, nil
		},
	}
}

// The YAML methods have the signatures that every Go YAML library knows. A library that does not
// know a method ignores it in silence, and a selector that is left empty would match everything.

// MarshalJSON writes u as the spec of a config. What a config cannot say, such as [Where], is an error.
func (u Upsert) MarshalJSON() ([]byte, error) { return marshalJSON(u.toNode()) }

// MarshalYAML is like [Upsert.MarshalJSON].
func (u Upsert) MarshalYAML() (any, error) { return marshalYAML(u.toNode()) }

// String shows the operations as a config would, on one line.
func (u Upsert) String() string {
	var operations []string
	for _, op := range u.chain.operations {
		var fields []string
		for _, f := range operationFields {
			if value, err := f.write(op); err != nil {
				fields = append(fields, fmt.Sprintf("%s: (%v)", f.name, err))
			} else if value != nil {
				fields = append(fields, f.name+": "+jsonText(value))
			}
		}
		operations = append(operations, "{"+strings.Join(fields, ", ")+"}")
	}
	return "[" + strings.Join(operations, ", ") + "]"
}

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
	for i, op := range u.chain.operations {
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
