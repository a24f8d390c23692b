package upsert

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// fact is one part of a resource's identity, in the order in which selectors test them.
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

func (f fact) original() fact { return f - nameFact + originalNameFact }

// The annotations in which kustomize keeps earlier identities, oldest first.
const (
	previousNames      = "internal.config.kubernetes.io/previousNames"
	previousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
)

// resource reads each fact about a node once, and only if it is asked for.
type resource struct {
	root    *yaml.Node
	implied yaml.TypeMeta // From a typed wrapper such as PodList.
	facts   [factCount]string
	known   [factCount]bool
}

func (res *resource) fact(r *reader, f fact) string {
	if !res.known[f] {
		res.facts[f], res.known[f] = res.read(r, f), true
	}
	return res.facts[f]
}

func (res *resource) read(r *reader, f fact) string {
	switch f {
	case kindFact:
		return cmp.Or(textOf(r.lookup(res.root, yaml.KindField)), res.implied.Kind)
	case apiVersionFact:
		return cmp.Or(textOf(r.lookup(res.root, yaml.APIVersionField)), res.implied.APIVersion)
	case groupFact:
		group, _ := resid.ParseGroupVersion(res.fact(r, apiVersionFact))
		return group
	case versionFact:
		_, version := resid.ParseGroupVersion(res.fact(r, apiVersionFact))
		return version
	case nameFact:
		return textOf(r.lookup(res.root, yaml.MetadataField, yaml.NameField))
	case namespaceFact:
		if openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: res.fact(r, apiVersionFact), Kind: res.fact(r, kindFact)}) {
			return resid.TotallyNotANamespace
		}
		return cmp.Or(res.writtenNamespace(r), resid.DefaultNamespace)
	case originalNameFact:
		return cmp.Or(res.oldest(r, previousNames), res.fact(r, nameFact))
	default:
		return cmp.Or(res.oldest(r, previousNamespaces), res.fact(r, namespaceFact))
	}
}

func (res *resource) writtenNamespace(r *reader) string {
	return textOf(r.lookup(res.root, yaml.MetadataField, yaml.NamespaceField))
}

func (res *resource) oldest(r *reader, annotation string) string {
	oldest, _, _ := strings.Cut(textOf(r.lookup(res.root, yaml.MetadataField, yaml.AnnotationsField, annotation)), ",")
	return oldest
}

// id names the resource as well as it can, even one that cannot be read in full.
func (res *resource) id() resid.ResId {
	gvk := resid.NewGvk(res.fact(new(reader), groupFact), res.fact(new(reader), versionFact), res.fact(new(reader), kindFact))
	return resid.NewResIdWithNamespace(gvk, res.fact(new(reader), nameFact), res.writtenNamespace(new(reader)))
}

// wraps reports whether the resource is only a wrapper of other resources,
// and the type that it implies for them.
func (res *resource) wraps(r *reader) (implied yaml.TypeMeta, ok bool) {
	kind, ok := strings.CutSuffix(res.fact(r, kindFact), "List")
	if !ok || kind == "" {
		return implied, ok
	}
	if r.lookup(res.root, "items") == nil || res.fact(r, nameFact) != "" {
		return implied, false
	}
	return yaml.TypeMeta{APIVersion: res.fact(r, apiVersionFact), Kind: kind}, true
}
