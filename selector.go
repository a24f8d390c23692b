package upsert

// This file decides which resources an operation applies to. It reads as little of a resource as it
// can, since most resources meet most operations only here.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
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

// SelectorOption narrows a [Selector]. Patterns are case-sensitive regular expressions
// that must match the whole text. An empty pattern or label selector matches anything.
type SelectorOption interface {
	narrow(*Selector) error
}

type selectorOptionFunc func(*Selector) error

func (o selectorOptionFunc) narrow(s *Selector) error { return o(s) }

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
	return selectorOptionFunc(func(s *Selector) error {
		if test == nil {
			return errors.New("the test given to Where is nil")
		}
		s.tests = append(s.tests, test)
		return nil
	})
}

// FromKustomize matches what a kustomize target matches.
func FromKustomize(target types.Selector) SelectorOption {
	return selectorOptionFunc(func(s *Selector) error {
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

// Select returns the nodes that s picks, in a new slice. A node whose identity cannot be read is
// an [*Error], as is a Selector that failed to build.
//
// A Selector is no kio.Filter, since a pipeline that writes files deletes the resources that
// a filter drops. To edit only some resources, use [Upsert.For].
func (s Selector) Select(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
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
	matched := s.judge(&res, resid.DefaultNamespace) == accepted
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

// factPattern is a pattern for one part of the identity of a resource.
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
	if s.failure != nil {
		return rejected
	}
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
		if !q.Matches(oneLabel{res.scalar(yaml.MetadataField, q.metadata, q.Key())}) {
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

func (s *Selector) hasTests() bool { return len(s.tests) > 0 }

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

// fact is one part of a resource's identity. Selectors test them in this order, cheapest first.
type fact uint8

const (
	kindFact fact = iota
	groupFact
	versionFact
	nameFact
	namespaceFact
	originalNameFact
	originalNamespaceFact
	apiVersionFact
	factCount
)

// original returns the fact as it was before kustomize changed it.
func (f fact) original() fact {
	switch f {
	case nameFact:
		return originalNameFact
	case namespaceFact:
		return originalNamespaceFact
	default:
		return f
	}
}

// The annotations in which kustomize keeps earlier identities, oldest first.
const (
	previousNames      = "internal.config.kubernetes.io/previousNames"
	previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
)

// kustomizeGroup is the API group of a kustomization, which is in no namespace.
const kustomizeGroup = "kustomize.config.k8s.io"

// resource reads each fact about a node once, and only if it is asked for.
type resource struct {
	reader   reader
	root     view
	implied  yaml.TypeMeta                   // From a typed wrapper such as PodList.
	goScalar func(names []string) *yaml.Node // If it is not nil, it stands in for root, and reads a Go object.
	facts    [factCount]string
	known    [factCount]bool
	assumed  [factCount]bool
}

func (res *resource) fact(f fact) string {
	if !res.known[f] {
		res.facts[f] = res.read(f)
		res.known[f] = true
	}
	return res.facts[f]
}

// assume sets a fact that the node does not show.
func (res *resource) assume(f fact, text string) {
	res.facts[f], res.known[f], res.assumed[f] = text, true, true
}

// refresh forgets the facts if an edit has changed any of them, and reports whether it has.
func (res *resource) refresh() bool {
	now := resource{root: res.root, implied: res.implied}
	for _, f := range []fact{kindFact, apiVersionFact, nameFact, namespaceFact} {
		if res.known[f] && res.facts[f] != now.fact(f) && !res.assumed[f] {
			res.known = res.assumed
			return true
		}
	}
	return false
}

func (res *resource) read(f fact) string {
	switch f {
	case kindFact:
		return cmp.Or(res.text(yaml.KindField), res.implied.Kind)
	case apiVersionFact:
		return cmp.Or(res.text(yaml.APIVersionField), res.implied.APIVersion)
	case groupFact:
		group, _ := resid.ParseGroupVersion(res.fact(apiVersionFact))
		return group
	case versionFact:
		_, version := resid.ParseGroupVersion(res.fact(apiVersionFact))
		return version
	case nameFact:
		return res.text(yaml.MetadataField, yaml.NameField)
	case namespaceFact:
		if openapi.IsCertainlyClusterScoped(res.typeMeta()) || res.fact(groupFact) == kustomizeGroup {
			return resid.TotallyNotANamespace
		}
		return res.text(yaml.MetadataField, yaml.NamespaceField)
	case originalNameFact:
		return cmp.Or(res.oldest(previousNames), res.fact(nameFact))
	default:
		return cmp.Or(res.oldest(previousNamespaces), res.fact(namespaceFact))
	}
}

func (res *resource) text(names ...string) string { return textOf(res.scalar(names...)) }

// scalar returns the node at a path, or nil.
func (res *resource) scalar(names ...string) *yaml.Node {
	if res.goScalar != nil {
		return res.goScalar(slices.Clone(names)) // With the copy, names need not be on the heap for a node.
	}
	return res.reader.lookup(res.root, names...).node
}

func (res *resource) oldest(annotation string) string {
	oldest, _, _ := strings.Cut(res.text(yaml.MetadataField, yaml.AnnotationsField, annotation), ",")
	return oldest
}

func (res *resource) typeMeta() yaml.TypeMeta {
	return yaml.TypeMeta{APIVersion: res.fact(apiVersionFact), Kind: res.fact(kindFact)}
}

// id names the resource as well as it can, even one that cannot be read in full.
func (res *resource) id() resid.ResId {
	read := func(names ...string) string {
		var r reader
		return textOf(r.lookup(res.root, names...).node)
	}
	group, version := resid.ParseGroupVersion(cmp.Or(read(yaml.APIVersionField), res.implied.APIVersion))
	gvk := resid.NewGvk(group, version, cmp.Or(read(yaml.KindField), res.implied.Kind))
	return resid.NewResIdWithNamespace(gvk, read(yaml.MetadataField, yaml.NameField), read(yaml.MetadataField, yaml.NamespaceField))
}

const wrapperSuffix = "List"

// wraps reports whether the resource is only a wrapper of other resources,
// and the type that it implies for them.
func (res *resource) wraps() (implied yaml.TypeMeta, ok bool) {
	kind, ok := strings.CutSuffix(res.fact(kindFact), wrapperSuffix)
	if !ok || kind == "" {
		return implied, ok
	}
	if res.reader.field(res.root, itemsField).source == absent || res.fact(nameFact) != "" {
		return implied, false
	}
	return yaml.TypeMeta{APIVersion: res.fact(apiVersionFact), Kind: kind}, true
}

// isEncrypted reports whether SOPS has sealed a document with a checksum.
func isEncrypted(r *reader, document view) bool {
	return r.lookup(document, "sops", "mac").shape() != nullShape
}
