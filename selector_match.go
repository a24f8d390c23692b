package upsert

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

type factPattern struct {
	fact fact
	*textPattern
}

// requirement is one clause of a label or annotation selector.
type requirement struct {
	labels.Requirement
	metadata string // The field of metadata that it is about.
}

// verdict is whether a resource is selected.
type verdict uint8

const (
	rejected verdict = iota
	accepted
	undecided // It depends on a namespace that the resource does not name.
)

// judge applies s to a resource. One without a namespace counts as being in the assumed one,
// which is empty if it is not known.
func (s *Selector) judge(res *resource, assumed string) verdict {
	result := accepted
	for _, p := range s.patterns {
		current := res.fact(p.fact)
		if p.fact == namespaceFact {
			current = cmp.Or(current, assumed)
		}
		unknown := p.fact == namespaceFact && current == ""
		if !unknown && p.matches(current) {
			continue
		}
		if original := res.fact(p.fact.original()); original != "" && original != current && p.matches(original) {
			continue
		}
		if !unknown {
			return rejected
		}
		if !p.matchesAnyWord {
			result = undecided
		}
	}
	for i := range s.requirements {
		q := &s.requirements[i]
		label := res.reader.lookup(res.root, yaml.MetadataField, q.metadata, q.Key())
		if !q.Matches(oneLabel{label.node}) {
			return rejected
		}
	}
	for _, test := range s.tests {
		if res.root.node == nil || !test(yaml.NewRNode(res.root.node)) {
			return rejected
		}
	}
	return result
}

// admits reports whether s may match a resource of which only one fact is known.
func (s *Selector) admits(f fact, text string) bool {
	return !slices.ContainsFunc(s.patterns, func(p factPattern) bool { return p.fact == f && !p.matches(text) })
}

// onlyAsksKind reports whether the kind alone decides a match.
func (s *Selector) onlyAsksKind() bool {
	return len(s.tests) == 0 && !slices.ContainsFunc(s.clauses, func(c clause) bool { return c.field != kindField })
}

func (s *Selector) asksKind() bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool { return c.field == kindField })
}

// asksType reports whether s asks for a kind, a group or a version.
func (s *Selector) asksType() bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool {
		return c.field == kindField || c.field == groupField || c.field == versionField
	})
}

// literals returns the only values of f that s can match, or nil if they are not known.
func (s *Selector) literals(f fact) []string {
	for _, p := range s.patterns {
		if words := p.literals(); p.fact == f && words != nil {
			return words
		}
	}
	return nil
}

// oneLabel shows a requirement the one label that it asks about, without building a map.
type oneLabel struct{ value *yaml.Node }

func (l oneLabel) Has(string) bool { return l.value != nil }

func (l oneLabel) Get(string) string {
	if l.value == nil {
		return ""
	}
	return l.value.Value
}

// Lookup is part of labels.Labels in newer versions of apimachinery.
func (l oneLabel) Lookup(key string) (string, bool) { return l.Get(key), l.Has(key) }
