package upsert

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Option describes an operation to [New].
type Option interface {
	apply(*settings) error
}

type option func(*settings) error

func (o option) apply(s *settings) error { return o(s) }

// settings is what the options of one operation add up to.
type settings struct {
	target  []SelectorOption
	exclude []Selector

	values, remove []*yaml.Node
	hasWork        bool // Values or Remove was given, if only with nothing in it.

	mergeKey        key
	onMatch         Strategy
	byFlag          bool
	allowDuplicates bool
	required        bool

	position position
	beside   *yaml.Node // The pattern of Before or After.
}

type position uint8

const (
	unspecified position = iota
	atEnd
	atStart
	before
	after
)

// check refuses options that contradict each other.
func (s *settings) check() error {
	switch {
	case !s.hasWork:
		return errors.New("the operation has neither values nor remove")
	case s.allowDuplicates && (s.mergeKey != nil || s.onMatch != "" || s.byFlag):
		return errors.New("allowDuplicates never looks for a match, so it cannot go with mergeKey, onMatch or byFlag")
	case s.byFlag && s.mergeKey != nil:
		return errors.New("byFlag makes the flag the key, so it cannot go with mergeKey")
	}
	return nil
}

// Target limits the operation to the resources that meet all of opts.
// Without it, the operation applies to every resource.
func Target(opts ...SelectorOption) Option {
	return option(func(s *settings) error {
		target, err := NewSelector(opts...)
		s.target = append(s.target, target)
		return within("target", err)
	})
}

// Exclude leaves alone the resources that meet all of opts. Repeat it to exclude more.
func Exclude(opts ...SelectorOption) Option {
	return option(func(s *settings) error {
		excluded, err := NewSelector(opts...)
		s.exclude = append(s.exclude, excluded)
		return within("exclude", err)
	})
}

// Values gives the elements that the list must have. Repeat it to mix Go types.
//
// A value is a scalar, a map, a struct or a *yaml.RNode. Structs are read by their json tags,
// and omitempty also leaves out a zero struct, so that the unset TargetPort of a
// corev1.ServicePort does not overwrite a port. A slice is refused, since it is nearly always a
// forgotten "..."; to add a list to a list, pass a *yaml.RNode. [New] copies the values.
func Values[T any](values ...T) Option {
	return option(func(s *settings) error {
		s.hasWork = true
		for _, v := range values {
			n, err := toNode(v)
			if err != nil {
				return within(fmt.Sprintf("values[%d]", len(s.values)), err)
			}
			s.values = append(s.values, n)
		}
		return nil
	})
}

// Remove takes out every element that fits one of the patterns, before values are added,
// but never one that equals one of the operation's values. It creates nothing.
//
// A scalar pattern fits an equal element. An object fits an element that has all of its
// fields. A flag and its arguments are removed together.
func Remove[T any](patterns ...T) Option {
	return option(func(s *settings) error {
		s.hasWork = true
		for _, p := range patterns {
			n, err := toPattern(p)
			if err != nil {
				return within(fmt.Sprintf("remove[%d]", len(s.remove)), err)
			}
			s.remove = append(s.remove, n)
		}
		return nil
	})
}

// MergeKey names the fields that identify an element. Dots reach inside, as in "metadata.name".
// The lists that Kubernetes keys, such as env, volumes and ports, do not need it.
func MergeKey(fields ...string) Option {
	return option(func(s *settings) error {
		if len(fields) == 0 {
			return errors.New("mergeKey: no field is named")
		}
		for _, name := range fields {
			path, err := parseKey(name)
			if err != nil {
				return within(fmt.Sprintf("mergeKey %q", name), err)
			}
			s.mergeKey = append(s.mergeKey, keyField{path: path})
		}
		return nil
	})
}

// Strategy is what happens to an element that a value matches.
type Strategy string

const (
	// Merge is the default. It lays the value over the element: mappings merge, scalars overwrite,
	// a null deletes its field, and nested lists are upserted. A nested command and an env entry
	// are replaced whole, and a volume that is given another source drops its old one.
	Merge Strategy = "merge"
	// Replace swaps the element for the value.
	Replace Strategy = "replace"
	// Keep leaves the element as it is.
	Keep Strategy = "keep"
)

// OnMatch chooses what happens to an element that is already there.
func OnMatch(strategy Strategy) Option {
	return option(func(s *settings) error {
		if strategy != Merge && strategy != Replace && strategy != Keep {
			return fmt.Errorf("onMatch: expected merge, replace or keep, found %q", strategy)
		}
		if s.onMatch != "" && s.onMatch != strategy {
			return fmt.Errorf("onMatch: both %s and %s are given; choose one", s.onMatch, strategy)
		}
		s.onMatch = strategy
		return nil
	})
}

// ByFlag makes a flag's name its key: every occurrence, as --f=v or as --f v, gives way to the
// operation's values for that flag, at the place of the first. [Remove] goes by name too.
func ByFlag() Option {
	return option(func(s *settings) error { s.byFlag = true; return nil })
}

// AllowDuplicates adds every value, there or not. Such an operation is not idempotent.
func AllowDuplicates() Option {
	return option(func(s *settings) error { s.allowDuplicates = true; return nil })
}

// Required makes it an [ErrNotFound] if the operation reaches no list in the whole input.
func Required() Option {
	return option(func(s *settings) error { s.required = true; return nil })
}

// AtStart puts new elements first instead of last.
func AtStart() Option { return at(atStart) }

// Before puts new elements before the first element that fits the pattern (see [Remove]),
// or last if none fits.
func Before(pattern any) Option { return beside("before", before, pattern) }

// After puts new elements after the last element that fits the pattern (see [Remove]),
// or last if none fits. After a flag means after its arguments too.
func After(pattern any) Option { return beside("after", after, pattern) }

func at(p position) option {
	return func(s *settings) error {
		if s.position != unspecified {
			return errors.New("two positions are given; choose one of position, before and after")
		}
		s.position = p
		return nil
	}
}

func beside(name string, p position, pattern any) option {
	return func(s *settings) (err error) {
		if s.beside, err = toPattern(pattern); err != nil {
			return within(name, err)
		}
		return at(p)(s)
	}
}

// within says which field err, if there is one, is about.
func within(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", field, err)
}
