package upsert

// This file turns a CustomResourceDefinition into the same types that the table has for built-in
// kinds. CRDs are large and most runs need none, so one is looked for and read only when an operation
// reaches a resource of its kind.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const crdKind = "CustomResourceDefinition"

// crdSource is some input that may hold CRDs. Goroutines may share it.
type crdSource struct {
	documents func() []crdDocument
	kinds     sync.Map // By yaml.TypeMeta, a function that returns the kind's type, or why it has none.
}

// crdDocument is a document that may be, or wrap, a CRD.
type crdDocument struct {
	text  []byte // Nil if it came as a node.
	parse func() (*yaml.Node, error)
}

func crdsInNodes(nodes []*yaml.RNode) *crdSource {
	return &crdSource{documents: sync.OnceValue(func() (documents []crdDocument) {
		for _, node := range nodes {
			kind := textOf(valueAt(rootOf(node), yaml.KindField))
			if kind == crdKind || strings.HasSuffix(kind, wrapperSuffix) {
				documents = append(documents, crdDocument{parse: func() (*yaml.Node, error) { return rootOf(node), nil }})
			}
		}
		return documents
	})}
}

func crdsInFiles(texts ...[]byte) *crdSource {
	return &crdSource{documents: sync.OnceValue(func() (documents []crdDocument) {
		for _, text := range texts {
			text, _ := toUTF8(text)
			if !bytes.Contains(text, []byte(crdKind)) {
				continue
			}
			for part := range splitResources(text) {
				if own := text[part.from:part.to]; mentionsKind(own, crdKind) {
					documents = append(documents, crdDocument{own, sync.OnceValues(func() (*yaml.Node, error) { return parseCRD(own, part) })})
				}
			}
		}
		return documents
	})}
}

// isCRD reports whether the scanner is certain that a document is a CRD.
func isCRD(text []byte) bool {
	if !bytes.Contains(text, []byte(crdKind)) {
		return false
	}
	outlined := outlineOf(text, false)
	return outlined.knownKind() == crdKind
}

// parseCRD returns nil for a broken document that only mentions a CRD.
func parseCRD(text []byte, part resourceText) (*yaml.Node, error) {
	var doc *Document
	failure := asError(errTooLarge)
	if len(text) <= maxResource {
		doc, failure = parseDocument(text)
	}
	switch {
	case failure != nil && string(outlineOf(text, part.afterDash).kind) == crdKind:
		return nil, fmt.Errorf("line %d of its file: %w", part.line+max(failure.Line, 1), failure.Err)
	case doc == nil:
		return nil, nil
	case part.afterDash:
		return doc.root.Content[0], nil
	}
	return doc.root, nil
}

// typeOf returns the type of a kind, or nil if no CRD here defines it.
func (s *crdSource) typeOf(meta yaml.TypeMeta) (*schemaType, error) {
	read, known := s.kinds.Load(meta)
	if !known {
		read, _ = s.kinds.LoadOrStore(meta, sync.OnceValues(func() (*schemaType, error) { return s.read(meta) }))
	}
	return read.(func() (*schemaType, error))()
}

// read converts the CRDs of one kind. A repository may hold several, as when it has two releases of an
// operator. Then a field is known if any of them has it.
func (s *crdSource) read(meta yaml.TypeMeta) (*schemaType, error) {
	group, version := resid.ParseGroupVersion(meta.APIVersion)
	var c crdConverter
	var schemas []view
	var name string
	for _, document := range s.documents() {
		if document.text != nil && (!mentionsKind(document.text, meta.Kind) || !bytes.Contains(document.text, []byte(group))) {
			continue
		}
		root, err := document.parse()
		if err != nil {
			return nil, unusableCRD("of "+meta.Kind+"."+group, err)
		}
		for _, n := range resourcesIn([]*yaml.Node{root}) {
			crd := c.open(n)
			if c.text(crd, yaml.KindField) == crdKind && c.text(crd, "spec", "group") == group && c.text(crd, "spec", "names", "kind") == meta.Kind {
				name = cmp.Or(c.text(crd, yaml.MetadataField, yaml.NameField), "of "+meta.Kind)
				schemas = append(schemas, c.schemasOf(crd, version)...)
			}
		}
	}
	if name == "" || len(schemas) == 0 && c.keepsUnknown && c.err == nil {
		return nil, nil
	}
	if len(schemas) == 0 {
		c.fail(nil, fmt.Errorf("it has no schema for the version %s", version))
	}
	t := c.convertObject(schemas, meta.Kind, nil, true)
	if c.err != nil {
		return nil, unusableCRD(name, c.err)
	}
	return t, nil
}

func unusableCRD(name string, cause error) error {
	return refuse(ErrWrongType, "the %s %s cannot be used: %v; fix it, or leave it out of the input", crdKind, name, cause)
}

// crdConverter turns OpenAPI schemas into types. Its reader keeps the first error.
type crdConverter struct {
	reader
	keepsUnknown bool // The server prunes no field of this kind.
}

func (c *crdConverter) text(v view, names ...string) string {
	return canonical(c.lookup(v, names...).node)
}

// schemasOf returns the schema of one version of a CRD, if it has one.
func (c *crdConverter) schemasOf(crd view, version string) (schemas []view) {
	preserves := c.text(crd, "spec", "preserveUnknownFields")
	isBeta := strings.HasSuffix(c.text(crd, yaml.APIVersionField), "/v1beta1")
	c.keepsUnknown = c.keepsUnknown || preserves == "true" || isBeta && preserves != "false"

	candidates := []view{c.lookup(crd, "spec", "validation", "openAPIV3Schema")}
	versions := c.lookup(crd, "spec", "versions")
	for i := range versions.elements() {
		if one := c.element(versions, i); c.text(one, yaml.NameField) == version {
			candidates = append(candidates, c.lookup(one, "schema", "openAPIV3Schema"))
		}
	}
	return slices.DeleteFunc(candidates, func(v view) bool { return v.shape() != mappingShape })
}

// each returns a field from every schema that has it.
func (c *crdConverter) each(schemas []view, name string) (values []view) {
	for _, one := range schemas {
		if value := c.lookup(one, name); value.shape() != nullShape {
			values = append(values, value)
		}
	}
	return values
}

func (c *crdConverter) isTrue(schemas []view, name string) bool {
	return slices.ContainsFunc(c.each(schemas, name), func(v view) bool { return canonical(v.node) == "true" })
}

// texts returns the scalars in a field that is a list, from the first schema that has it.
func (c *crdConverter) texts(schemas []view, name string) (texts []string) {
	lists := c.each(schemas, name)
	if len(lists) == 0 {
		return nil
	}
	for i := range lists[0].elements() {
		texts = append(texts, textOf(c.element(lists[0], i).node))
	}
	return texts
}

var crdScalars = map[string]string{"string": "string", "integer": "int", "number": "number", "boolean": "bool", "": "any"}

// convert returns the type of one field. The title is for messages.
//
// CRDs embed Kubernetes' own types, such as containers, and lose what the corrections say of them.
// So like is the built-in type that the field may be, and the result takes over its rules if they fit.
func (c *crdConverter) convert(schemas []view, title string, like *schemaType) *schemaType {
	var kinds []string
	for _, one := range schemas {
		if one.shape() != mappingShape {
			c.fail(nil, fmt.Errorf("the schema of %s is %s", title, one.shape()))
		}
		kinds = append(kinds, c.text(one, "type"))
	}
	if len(slices.Compact(kinds)) != 1 {
		return scalarTypes["any"]
	}
	switch kind := kinds[0]; {
	case c.isTrue(schemas, "x-kubernetes-int-or-string"):
		return scalarTypes["intOrString"]
	case kind == "array":
		return c.convertList(schemas, title, like)
	case kind == "object":
		return c.convertObject(schemas, title, like, c.isTrue(schemas, "x-kubernetes-embedded-resource"))
	case kind == "string" && c.text(schemas[0], "format") == "byte":
		return scalarTypes["bytes"]
	case crdScalars[kind] == "":
		c.fail(nil, fmt.Errorf("%s has the unknown type %q", title, kind))
		return scalarTypes["any"]
	default:
		return scalarTypes[crdScalars[kind]]
	}
}

func (c *crdConverter) convertList(schemas []view, title string, like *schemaType) *schemaType {
	items := c.each(schemas, "items")
	named := like
	for like != nil && !c.resemblesList(items, like) {
		like = like.list.alternative
	}
	t := &schemaType{kind: listType, element: c.convert(items, title+"[*]", like.elementType()), edits: new(sync.Map)}
	if like != nil {
		t.list = like.list
		t.list.alternative = nil
	}

	if names := c.texts(schemas, "x-kubernetes-list-map-keys"); names != nil {
		t.list.key = nil
		for _, name := range names {
			t.list.key = append(t.list.key, []string{name})
			if t.element.field(name) == nil {
				c.fail(nil, fmt.Errorf("%s has the key %q, which its elements lack", title, name))
			}
		}
	} else if like == nil && named.is(listType) {
		t.guess = named
	}
	return t
}

// resemblesList reports whether the schemas of a list's elements describe those of a built-in list type.
func (c *crdConverter) resemblesList(items []view, like *schemaType) bool {
	if !like.is(listType) || len(items) == 0 {
		return false
	}
	if !like.element.is(objectType) {
		return scalarTypes[crdScalars[c.text(items[0], "type")]] == like.element
	}
	for _, path := range like.list.key {
		schemas := items
		for _, name := range path {
			schemas = c.each(c.each(schemas, "properties"), name)
		}
		if len(schemas) == 0 || c.text(schemas[0], "type") == "object" {
			return false
		}
	}
	return c.resembles(items, like.element)
}

// resembles reports whether the schemas describe a built-in object type. They may be from a newer
// Kubernetes, so a few of their fields may be foreign to it.
func (c *crdConverter) resembles(schemas []view, like *schemaType) bool {
	names := c.propertyNames(schemas)
	foreign := 0
	for _, name := range names {
		if like.field(name) == nil {
			foreign++
		}
	}
	return len(names) > 0 && 4*foreign <= len(names)
}

func (c *crdConverter) propertyNames(schemas []view) (names []string) {
	for _, properties := range c.each(schemas, "properties") {
		if properties.shape() != mappingShape {
			c.fail(nil, errors.New("a schema's properties are not a mapping"))
			return nil
		}
		for _, f := range c.fields(properties) {
			if !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	return names
}

// convertObject converts an object or a map. A resource has apiVersion, kind and metadata in any case.
func (c *crdConverter) convertObject(schemas []view, title string, like *schemaType, isResource bool) *schemaType {
	names := c.propertyNames(schemas)
	others := c.each(schemas, "additionalProperties")
	if len(names) == 0 && !isResource && len(others) > 0 && others[0].shape() == mappingShape {
		return &schemaType{kind: mapType, element: c.convert(others, title+".*", nil), edits: new(sync.Map)}
	}
	if slices.Contains(names, "containers") {
		like = typeOf("core.PodSpec")
	}
	if !c.resembles(schemas, like) {
		like = nil
	}

	var fields []schemaField
	if isResource {
		for _, name := range []string{yaml.APIVersionField, yaml.KindField, yaml.MetadataField} {
			fields = append(fields, *typeOf("core.Pod").field(name))
			names = slices.DeleteFunc(names, func(other string) bool { return other == name })
		}
	}
	required, properties := c.texts(schemas, "required"), c.each(schemas, "properties")
	for _, name := range names {
		f := c.convertField(c.each(properties, name), title, name, like.field(name))
		f.required = slices.Contains(required, name)
		fields = append(fields, f)
	}

	t := &schemaType{kind: objectType, title: title, fields: func() []schemaField { return fields }, edits: new(sync.Map)}
	t.keepsUnknown = c.keepsUnknown || c.isTrue(schemas, "x-kubernetes-preserve-unknown-fields") ||
		slices.ContainsFunc(others, func(v view) bool { return canonical(v.node) != "false" })
	if like != nil {
		t.object = like.object
	}
	return t
}

func (c *crdConverter) convertField(schemas []view, owner, name string, like *schemaField) schemaField {
	model := listNamed(name)
	if like != nil {
		model = like.typ
	}
	f := schemaField{name: name, typ: c.convert(schemas, owner+"."+name, model)}
	if like != nil && like.typ.kind == f.typ.kind {
		f.zeroIsAbsent, f.defaults, f.filling = like.zeroIsAbsent, like.defaults, like.filling
	}
	if defaults := c.each(schemas, "default"); len(defaults) > 0 {
		f.zeroIsAbsent = false // The server gives the default only to a field that is absent.
		f.defaults = []defaultRule{{value: copyValue(&c.reader, defaults[0])}}
	}
	return f
}
