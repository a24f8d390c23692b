package upsert

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Selector picks the resources that kustomize's own target: would pick. A resource must meet
// every option. The zero Selector matches everything. A Selector is immutable, is safe
// to share between goroutines, and is itself a [SelectorOption].
type Selector struct {
	patterns     []pattern
	requirements []requirement
}

// SelectorOption narrows a [Selector]. Patterns are case-sensitive regular expressions
// that must match the whole text. An empty pattern or label selector matches anything.
type SelectorOption interface {
	narrow(*Selector) error
}

type selectorOption func(*Selector) error

func (o selectorOption) narrow(s *Selector) error { return o(s) }

// NewSelector returns the Selector that meets all of opts.
func NewSelector(opts ...SelectorOption) (Selector, error) {
	var s Selector
	for _, opt := range opts {
		if opt == nil {
			return Selector{}, errors.New("a selector option is nil")
		}
		if err := opt.narrow(&s); err != nil {
			return Selector{}, err
		}
	}
	slices.SortStableFunc(s.patterns, func(a, b pattern) int { return int(a.fact) - int(b.fact) })
	return s, nil
}

func (s Selector) narrow(other *Selector) error {
	other.patterns = append(other.patterns, s.patterns...)
	other.requirements = append(other.requirements, s.requirements...)
	return nil
}

// Group matches the API group, such as "apps".
func Group(pattern string) SelectorOption { return matching("group", groupFact, pattern) }

// Version matches the API version without its group, such as "v1".
func Version(pattern string) SelectorOption { return matching("version", versionFact, pattern) }

// Kind matches the kind.
func Kind(pattern string) SelectorOption { return matching("kind", kindFact, pattern) }

// Name matches the current name, or the original one from before kustomize changed it.
func Name(pattern string) SelectorOption { return matching("name", nameFact, pattern) }

// Namespace matches the current or the original namespace. No namespace counts as "default",
// except on the built-in kinds that are cluster-scoped.
func Namespace(pattern string) SelectorOption { return matching("namespace", namespaceFact, pattern) }

// Labels matches by a Kubernetes label selector, such as "tier in (web,api),!canary".
func Labels(selector string) SelectorOption {
	return requiring("labelSelector", yaml.LabelsField, selector)
}

// Annotations matches annotations, in the syntax of a label selector.
func Annotations(selector string) SelectorOption {
	return requiring("annotationSelector", yaml.AnnotationsField, selector)
}

// FromKustomize matches what a kustomize target matches.
func FromKustomize(target types.Selector) SelectorOption {
	return selectorOption(func(s *Selector) error {
		all, err := NewSelector(Group(target.Group), Version(target.Version), Kind(target.Kind),
			Name(target.Name), Namespace(target.Namespace),
			Labels(target.LabelSelector), Annotations(target.AnnotationSelector))
		if err != nil {
			return err
		}
		return all.narrow(s)
	})
}

// Matches reports whether s picks node. It does not look inside a List. A node whose
// identity cannot be read, for a duplicate key or a cyclic alias, does not match.
func (s Selector) Matches(node *yaml.RNode) bool {
	var r reader
	return s.matches(&r, &resource{root: rootOf(node)}) && r.err == nil
}

func (s *Selector) matches(r *reader, res *resource) bool {
	for i := range s.patterns {
		p := &s.patterns[i]
		current := res.fact(r, p.fact)
		if p.matches(current) {
			continue
		}
		if p.fact < nameFact {
			return false
		}
		if original := res.fact(r, p.fact.original()); original == current || !p.matches(original) {
			return false
		}
	}
	for i := range s.requirements {
		q := &s.requirements[i]
		if !q.Matches(oneLabel{r.lookup(res.root, yaml.MetadataField, q.field, q.Key())}) {
			return false
		}
	}
	return true
}

// requirement is one clause of a label or annotation selector.
type requirement struct {
	labels.Requirement
	field string // Of metadata.
}

func requiring(option, field, selector string) selectorOption {
	return func(s *Selector) error {
		if selector == "" {
			return nil
		}
		clauses, err := labels.ParseToRequirements(selector)
		if err != nil {
			return fmt.Errorf("%s %q: %w", option, selector, err)
		}
		for _, clause := range clauses {
			s.requirements = append(s.requirements, requirement{clause, field})
		}
		return nil
	}
}

// oneLabel shows a requirement the one label that it asks about, without building a map.
type oneLabel struct{ value *yaml.Node }

func (l oneLabel) Has(string) bool { return deref(l.value) != nil }

func (l oneLabel) Get(key string) string {
	if !l.Has(key) {
		return ""
	}
	return deref(l.value).Value
}

// Lookup is part of labels.Labels in newer versions of apimachinery.
func (l oneLabel) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }
