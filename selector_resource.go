package upsert

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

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
	reader  reader
	root    view
	implied yaml.TypeMeta // From a typed wrapper such as PodList.
	facts   [factCount]string
	known   [factCount]bool
}

func (res *resource) fact(f fact) string {
	if !res.known[f] {
		res.facts[f] = res.read(f)
		res.known[f] = true
	}
	return res.facts[f]
}

// assume sets a fact that the node does not show.
func (res *resource) assume(f fact, text string) { res.facts[f], res.known[f] = text, true }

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

func (res *resource) text(names ...string) string {
	return textOf(res.reader.lookup(res.root, names...).node)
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

const (
	wrapperSuffix = "List"
	itemsField    = "items"
)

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
	return r.lookup(document, "sops", "mac").shape() != null
}
