package upsert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Selector picks the resources that kustomize's own target: would pick. A resource must meet
// every option. The zero Selector matches everything, and one that failed to build matches
// nothing. A Selector is immutable, is safe to share between goroutines, and is itself
// a [SelectorOption]. In JSON and YAML, it is a config's target.
type Selector struct {
	clauses []clause // The options as they were written.
	failure error

	patterns     []factPattern
	requirements []requirement
	tests        []func(*yaml.RNode) bool
}

var _ kio.Filter = Selector{}

// SelectorOption narrows a [Selector]. Patterns are case-sensitive regular expressions
// that must match the whole text. An empty pattern or label selector matches anything.
type SelectorOption interface {
	narrow(*Selector) error
}

type selectorOption func(*Selector) error

func (o selectorOption) narrow(s *Selector) error { return o(s) }

// NewSelector returns the Selector that meets all of opts. Its error is an [*Error].
func NewSelector(opts ...SelectorOption) (Selector, error) {
	var s Selector
	if err := s.add(opts); err != nil {
		return Selector{failure: err}, asError(err)
	}
	return s, nil
}

func (s *Selector) add(opts []SelectorOption) error {
	for _, opt := range opts {
		if opt == nil {
			return errors.New("a selector option is nil")
		}
		if err := opt.narrow(s); err != nil {
			return err
		}
	}
	slices.SortStableFunc(s.patterns, func(a, b factPattern) int { return cmp.Compare(a.fact, b.fact) })
	return nil
}

func (s Selector) narrow(other *Selector) error {
	other.clauses = append(other.clauses, s.clauses...)
	other.patterns = append(other.patterns, s.patterns...)
	other.requirements = append(other.requirements, s.requirements...)
	other.tests = append(other.tests, s.tests...)
	return s.failure
}

// Group matches the API group, such as "apps".
func Group(pattern string) SelectorOption { return clause{groupField, pattern} }

// Version matches the API version without its group, such as "v1".
func Version(pattern string) SelectorOption { return clause{versionField, pattern} }

// Kind matches the kind.
func Kind(pattern string) SelectorOption { return clause{kindField, pattern} }

// Name matches the current name, or the original one from before kustomize changed it.
func Name(pattern string) SelectorOption { return clause{nameField, pattern} }

// Namespace matches the current or the original namespace. No namespace counts as "default",
// except on the built-in kinds that are cluster-scoped. See also [Upsert.InNamespace].
func Namespace(pattern string) SelectorOption { return clause{namespaceField, pattern} }

// Labels matches by a Kubernetes label selector, such as "tier in (web,api),!canary".
func Labels(selector string) SelectorOption { return clause{labelsField, selector} }

// Annotations matches annotations, in the syntax of a label selector.
func Annotations(selector string) SelectorOption { return clause{annotationsField, selector} }

// Where matches the resources for which test returns true. It is asked last, and sees the result of
// earlier operations. The test must only read the node, and may be called from several goroutines.
func Where(test func(*yaml.RNode) bool) SelectorOption {
	return selectorOption(func(s *Selector) error {
		if test == nil {
			return errors.New("the test given to Where is nil")
		}
		s.tests = append(s.tests, test)
		return nil
	})
}

// FromKustomize matches what a kustomize target matches.
func FromKustomize(target types.Selector) SelectorOption {
	return selectorOption(func(s *Selector) error {
		return s.add([]SelectorOption{
			Group(target.Group), Version(target.Version), Kind(target.Kind), Name(target.Name),
			Namespace(target.Namespace), Labels(target.LabelSelector), Annotations(target.AnnotationSelector),
		})
	})
}

// Matches reports whether s picks node. It does not look inside a List. A node whose
// identity cannot be read, for a duplicate key or a cyclic alias, does not match.
func (s Selector) Matches(node *yaml.RNode) bool {
	matched, err := s.test(node)
	return matched && err == nil
}

// Filter returns the nodes that s picks, in a new slice. A pipeline may delete the others, so a
// node whose identity cannot be read is an [*Error], as is a Selector that failed to build.
func (s Selector) Filter(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
	if s.failure != nil {
		return nil, asError(s.failure)
	}
	var kept []*yaml.RNode
	for i, node := range nodes {
		matched, err := s.test(node)
		if err != nil {
			err.Input = i
			return nil, err
		}
		if matched {
			kept = append(kept, node)
		}
	}
	return kept, nil
}

func (s *Selector) test(node *yaml.RNode) (bool, *Error) {
	var res resource
	res.root = res.reader.open(rootOf(node))
	matched := s.failure == nil && s.judge(&res, resid.DefaultNamespace) == accepted
	if res.reader.err != nil {
		failure := res.reader.locatedError()
		failure.Resource = res.id()
		return false, failure
	}
	return matched, nil
}

// String shows the options as a config would, such as {kind: "Deployment", name: "web-.*"}.
func (s Selector) String() string {
	if s.failure != nil {
		return "{invalid: " + s.failure.Error() + "}"
	}
	var parts []string
	for _, c := range s.clauses {
		parts = append(parts, fmt.Sprintf("%s: %q", c.field.name, c.text))
	}
	for range s.tests {
		parts = append(parts, "where: func")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// selectorField is one field of a config's target.
type selectorField struct {
	name     string
	fact     fact   // What its pattern is about.
	metadata string // Instead, for a label selector: the field of metadata that it is about.
}

var (
	groupField       = &selectorField{name: "group", fact: groupFact}
	versionField     = &selectorField{name: "version", fact: versionFact}
	kindField        = &selectorField{name: "kind", fact: kindFact}
	nameField        = &selectorField{name: "name", fact: nameFact}
	namespaceField   = &selectorField{name: "namespace", fact: namespaceFact}
	labelsField      = &selectorField{name: "labelSelector", metadata: yaml.LabelsField}
	annotationsField = &selectorField{name: "annotationSelector", metadata: yaml.AnnotationsField}

	selectorFields = []*selectorField{groupField, versionField, kindField, nameField, namespaceField, labelsField, annotationsField}
)

// clause is a field of a selector with its text.
type clause struct {
	field *selectorField
	text  string
}

func (c clause) narrow(s *Selector) error {
	if c.text == "" {
		return nil
	}
	s.clauses = append(s.clauses, c)
	if c.field.metadata == "" {
		pattern, err := compileTextPattern(c.text)
		s.patterns = append(s.patterns, factPattern{c.field.fact, pattern})
		return within(c.field.name, err)
	}
	parsed, err := labels.ParseToRequirements(c.text)
	for _, one := range parsed {
		s.requirements = append(s.requirements, requirement{one, c.field.metadata})
	}
	return within(fmt.Sprintf("%s %q", c.field.name, c.text), err)
}
