package upsert

// This file has the options of New.

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Option describes an operation to [New].
type Option interface {
	apply(*settings) error
}

type optionFunc func(*settings) error

func (o optionFunc) apply(s *settings) error { return o(s) }

// allOf joins options into one.
func allOf(opts []Option) optionFunc {
	return func(s *settings) error {
		for _, opt := range opts {
			if opt == nil {
				return errors.New("an option is nil")
			}
			if err := opt.apply(s); err != nil {
				return err
			}
		}
		return nil
	}
}

// Target limits the operation to the resources that meet all of opts.
// Without it, the operation applies to every resource.
func Target(opts ...SelectorOption) Option {
	return optionFunc(func(s *settings) error { return within("target", s.target.add(opts)) })
}

// Exclude leaves alone the resources that meet all of opts. Repeat it to exclude more.
func Exclude(opts ...SelectorOption) Option {
	return optionFunc(func(s *settings) error {
		var excluded Selector
		err := excluded.add(opts)
		s.exclude = append(s.exclude, excluded)
		return within("exclude", err)
	})
}

// Values gives the elements that the list must have. Repeat it to mix Go types.
//
// A value is a scalar, a map, a struct or a *yaml.RNode. Structs are read by their json tags.
// A nil field of a struct is absent, and so is a zero struct that is tagged omitempty; to delete
// a field, use a map with a nil value. Any other zero field is written into a new element, but
// overwrites nothing in a merge. A node may also stand inside a value.
//
// A slice is refused, since it is nearly always a forgotten "..."; to add a list to a list,
// pass a *yaml.RNode. [New] copies the values.
func Values[T any](values ...T) Option {
	return optionFunc(func(s *settings) error {
		s.edit.hasValues = true
		for _, v := range values {
			n, err := toValue(v, s.edit.zeros)
			if err != nil {
				return within(fmt.Sprintf("values[%d]", len(s.edit.values)), err)
			}
			s.edit.values = append(s.edit.values, n)
		}
		return nil
	})
}

// From stands, in a value or in [Fields], for a copy of what a path selects in the same resource.
// As a whole value, each match is a value. Inside one, there must be exactly one match.
// Finding nothing is an error, except through [*] or a filter in a whole value.
//
// It is read only in the resources where the operation reaches its list. Reports show it as it is
// written, which in a config is {$from: path}.
func From(path string) map[string]string { return map[string]string{fromKey: path} }

// ValuesFunc gives values that depend on the resource. Each is read as by [Values]. The function is
// called where the operation reaches its list, and again on the result, to check that a second run
// would change nothing. It must only read the node, and may be called from several goroutines.
// Reports do not show its values, since they may be the resource's data.
func ValuesFunc(values func(*yaml.RNode) ([]any, error)) Option {
	return optionFunc(func(s *settings) error {
		if values == nil {
			return errors.New("the function given to ValuesFunc is nil")
		}
		marker := newMapping()
		s.edit.hasValues, s.edit.values = true, append(s.edit.values, marker)
		s.sources[marker] = sourceOfFunc(values)
		s.callsFunc = true
		return nil
	})
}

// Fields takes the place of [Values] for a path that ends at a mapping. That gets the fields of
// a map, a struct or a node by the rules of [Merge], and is created if the path may create it.
// With [Keep], only absent fields are written, and with [Replace], each field becomes just as given.
//
// It adds no element to a list on its path, unless a ? says so, and it refuses to give two elements one key.
func Fields(fields any) Option {
	return optionFunc(func(s *settings) error {
		if s.edit.fields != nil {
			return errors.New("fields: it is given twice; join the two")
		}
		var err error
		s.edit.fields, err = toValue(fields, s.edit.zeros)
		if err == nil && shapeOf(s.edit.fields) != mappingShape {
			err = refuse(ErrWrongType, "expected a mapping, found %s", shapeOf(s.edit.fields))
		}
		return within("fields", err)
	})
}

// Remove takes out every element that fits one of the patterns, before values are added,
// but never one that equals one of the operation's values. It creates nothing.
//
// A scalar pattern fits an equal element. An object fits an element that has all of its fields;
// the zero fields of a struct do not count. A flag and its arguments are removed together.
// In the place of a scalar, a pattern may have a [Regex].
func Remove[T any](patterns ...T) Option {
	return optionFunc(func(s *settings) error {
		s.edit.hasRemove = true
		for _, p := range patterns {
			n, err := toPattern(p)
			if err != nil {
				return within(fmt.Sprintf("remove[%d]", len(s.edit.remove)), err)
			}
			s.edit.remove = append(s.edit.remove, n)
		}
		return nil
	})
}

// Regex stands, in a pattern or as one, for any scalar whose text matches the regular expression.
// It must match the whole text. In a config, it is {$regex: expression}.
func Regex(expression string) map[string]string { return map[string]string{regexKey: expression} }

// MergeKey names the fields that identify an element. Dots reach inside, as in "metadata.name".
// The lists that Kubernetes keys, such as env, volumes and ports, do not need it.
func MergeKey(fields ...string) Option {
	return optionFunc(func(s *settings) error {
		if len(fields) == 0 {
			return errors.New("mergeKey: no field is named")
		}
		for _, name := range fields {
			path, err := parseKey(name)
			if err != nil {
				return within(fmt.Sprintf("mergeKey %q", name), err)
			}
			s.edit.mergeKey = append(s.edit.mergeKey, path)
		}
		return nil
	})
}

// NewFields takes the named fields on trust, wherever they stand in a value, a pattern or the path.
// It is for a Kubernetes, or a CRD, that is newer than the types that the library has.
func NewFields(names ...string) Option {
	return optionFunc(func(s *settings) error { s.edit.newFields = append(s.edit.newFields, names...); return nil })
}

// OnMatch chooses what happens to an element that is already there.
func OnMatch(strategy Strategy) Option {
	return optionFunc(func(s *settings) error {
		if strategy != Merge && strategy != Replace && strategy != Keep {
			return fmt.Errorf("onMatch: expected merge, replace or keep, found %q", strategy)
		}
		if s.edit.onMatch != "" && s.edit.onMatch != strategy {
			return fmt.Errorf("onMatch: both %s and %s are given; choose one", s.edit.onMatch, strategy)
		}
		s.edit.onMatch = strategy
		return nil
	})
}

// ByFlag makes a flag's name its key: every occurrence, as --f=v or as --f v, gives way to the
// operation's values for that flag, at the place of the first. It keys NAME=value by its name too,
// and reaches the lists inside a merged value. [Remove], [Before] and [After] then go by name.
func ByFlag() Option {
	return optionFunc(func(s *settings) error { s.edit.byFlag = true; return nil })
}

// Exact makes the list equal to the values, in their order and with their repeats. Elements that
// stay keep their comments. A value that is only the key of a larger element is refused, unless
// [OnMatch] says what is meant: [Keep] sets the order and leaves the elements as they are, and
// [Replace] drops their other fields. With either, a [MergeKey] may be given.
func Exact() Option {
	return optionFunc(func(s *settings) error { s.edit.exact = true; return nil })
}

// AllowDuplicates adds every value, there or not. Such an operation is not idempotent.
func AllowDuplicates() Option {
	return optionFunc(func(s *settings) error { s.edit.allowDuplicates = true; return nil })
}

// Required makes it an [ErrNotFound] if the operation reaches no list in the whole input.
// With [Fields], that goes for a mapping.
func Required() Option {
	return optionFunc(func(s *settings) error { s.required = true; return nil })
}

// AtStart puts new elements first instead of last.
func AtStart() Option { return atPosition(PositionStart) }

// Before puts new elements before the first element that fits the pattern (see [Remove]), or last
// if none fits. The place is found before anything is removed.
func Before(pattern any) Option { return beside(PositionBefore, pattern) }

// After puts new elements after the last element that fits the pattern (see [Remove]), or last if
// none fits. After a flag means after its arguments too.
func After(pattern any) Option { return beside(PositionAfter, pattern) }

func atPosition(p Position) optionFunc {
	return func(s *settings) error {
		if s.edit.position != "" {
			return errors.New("two positions are given; choose one of position, before and after")
		}
		s.edit.position = p
		return nil
	}
}

func beside(p Position, pattern any) optionFunc {
	return func(s *settings) error {
		neighbour, err := toPattern(pattern)
		if err != nil {
			return within(string(p), err)
		}
		s.edit.neighbour = neighbour
		return atPosition(p)(s)
	}
}
