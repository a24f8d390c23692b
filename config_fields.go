package upsert

import (
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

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
	valuesField("remove", Remove[*yaml.Node], func(o *editOptions) ([]*yaml.Node, bool) { return o.remove, o.hasRemove }),
	{name: "mergeKey", read: readMergeKey, write: writeMergeKey},
	{
		name: "onMatch",
		read: func(c *configReader, name string, v view) []Option {
			return []Option{OnMatch(Strategy(c.text(name, v)))}
		},
		write: func(op *operation) (*yaml.Node, error) { return stringIf(op.edit.onMatch != "", op.edit.onMatch), nil },
	},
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
			if !c.has(name, v, list) {
				return nil
			}
			return []Option{option(c.value(name, v).Content...)}
		},
		write: func(op *operation) (*yaml.Node, error) {
			if values, given := get(&op.edit); given {
				return newList(values...), nil
			}
			return nil, nil
		},
	}
}

func readMergeKey(c *configReader, name string, v view) []Option {
	if v.shape() == scalar {
		return []Option{MergeKey(v.node.Value)}
	}
	var names []string
	for _, item := range c.list(name, v) {
		names = append(names, c.text(name, item))
	}
	return []Option{MergeKey(names...)}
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
