package upsert

// This file takes in a user's values and patterns. Each becomes a tree of our own when the operation
// is built, and is checked against a type when the operation first reaches a list of that type.

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// zeroFields holds the keys, in some values, of the struct fields that were zero. Go gives a struct
// all of its fields, so those are written into a new element, but overwrite nothing in an old one.
type zeroFields map[*yaml.Node]bool

// dropFrom returns a value without its zero fields.
func (z zeroFields) dropFrom(value *yaml.Node) *yaml.Node {
	if len(z) == 0 || len(value.Content) == 0 {
		return value
	}
	var content []*yaml.Node
	for entry := range slices.Chunk(value.Content, entryWidth(value)) {
		if last := len(entry) - 1; !z[entry[0]] {
			content = append(append(content, entry[:last]...), z.dropFrom(entry[last]))
		}
	}
	return withContent(value, content)
}

// toValue turns a user's value into a tree of our own, without aliases, merges or comments.
func toValue(value any, zeros zeroFields) (*yaml.Node, error) {
	return goReader{isUnset, zeros}.toNode(value)
}

func toPattern(pattern any) (*yaml.Node, error) {
	n, err := goReader{omit: isZero}.toNode(pattern)
	if err != nil {
		return nil, err
	}
	if holdsDirective(n, fromKey) {
		return nil, refuse(ErrWrongType, "%s goes in a value or in fields, and not in a pattern", fromKey)
	}
	if shapeOf(n) == listShape || shapeOf(n) == mappingShape && len(n.Content) == 0 {
		return nil, refuse(ErrWrongType, "a pattern is a scalar or an object with at least one field, not %s", jsonText(n))
	}
	return n, nil
}

// These keys make a mapping, of which they are the only one, stand for something else.
const (
	regexKey = "$regex"
	fromKey  = "$from"
)

// directive returns the value of a mapping whose only key is the given one, or nil.
func directive(n *yaml.Node, key string) *yaml.Node {
	if n.Kind != yaml.MappingNode || len(n.Content) != 2 || n.Content[0].Value != key {
		return nil
	}
	return n.Content[1]
}

func holdsDirective(n *yaml.Node, key string) bool {
	return directive(n, key) != nil || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return holdsDirective(child, key) })
}

// regexTag marks the scalar that a {$regex: ...} becomes. Its text is the expression.
const regexTag = "!upsert-regex"

func isRegex(n *yaml.Node) bool { return n != nil && n.Tag == regexTag }

func holdsRegex(n *yaml.Node) bool { return isRegex(n) || slices.ContainsFunc(n.Content, holdsRegex) }

// conformRegex turns a {$regex: ...} into a scalar, for a place of the type t.
func conformRegex(pattern *yaml.Node, t typing) (*yaml.Node, error) {
	expression := directive(pattern, regexKey)
	if shapeOf(expression) != scalarShape {
		return nil, refuse(ErrWrongType, "%s needs a regular expression, found %s; quote it", regexKey, shapeOf(expression))
	}
	if t.certain && t.typ != nil && t.typ.kind.shape() != scalarShape {
		return nil, refuse(ErrWrongType, "%s stands for a scalar, but this is %s; put it in a field, as in {name: %s}", regexKey, t.typ.kind, jsonText(pattern))
	}
	_, err := compileTextPattern(expression.Value)
	return showAs(newScalar(regexTag, expression.Value), jsonText(pattern)), err
}

// goReader turns Go values into nodes.
type goReader struct {
	omit  fieldFilter // The fields of a struct that count as absent.
	zeros zeroFields  // It gets the other zero ones.
}

// asNode returns the node that a value is, if it is of one of kyaml's types.
func asNode(value any) (n *yaml.Node, isNode bool) {
	switch v := value.(type) {
	case *yaml.RNode:
		return rootOf(v), true
	case yaml.RNode:
		return rootOf(&v), true
	case *yaml.Node:
		return rootOf(yaml.NewRNode(v)), true
	case yaml.Node:
		return rootOf(yaml.NewRNode(&v)), true
	}
	return nil, false
}

func (g goReader) toNode(value any) (*yaml.Node, error) {
	n, isNode := asNode(value)
	var err error
	if !isNode {
		n, err = jsonForm(value)
	}
	var r reader
	n = copyValue(&r, r.open(n))
	err = cmp.Or(err, r.err)
	if err == nil && !isNode {
		err = g.correct(reflect.ValueOf(value), n)
	}
	if err == nil && shapeOf(n) == nullShape {
		err = refuse(ErrWrongType, `null is not a value; write "null" or "" for text`)
	}
	return n, err
}

// copyValue copies v, spelt so that it keeps its type in any document.
func copyValue(r *reader, v view) *yaml.Node {
	var out *yaml.Node
	switch v.shape() {
	case nullShape:
		return newNull()
	case scalarShape:
		return copyScalar(r, v.node)
	case listShape:
		out = newList()
		for i := range v.elements() {
			out.Content = append(out.Content, copyValue(r, r.element(v, i)))
		}
	case mappingShape:
		out = newMapping()
		for _, f := range r.fields(v) {
			key := newString(f.name, 0)
			if f.source == explicit && tagOf(deref(v.node.Content[f.index-1])) == yaml.NodeTagInt {
				key = newScalar(yaml.NodeTagInt, f.name)
			}
			out.Content = append(out.Content, copyScalar(r, key), copyValue(r, f.value))
		}
	}
	out.Tag = v.node.ShortTag()
	out.Style = v.node.Style & yaml.TaggedStyle
	return out
}

func copyScalar(r *reader, n *yaml.Node) *yaml.Node {
	if !utf8.ValidString(n.Value) {
		r.fail(n, errNotUTF8)
	}
	// A bare yes is text, as kustomize reads it: a config must mean the same through every host.
	if tagOf(n) == yaml.NodeTagString || n.ShortTag() == yaml.NodeTagString {
		return newString(n.Value, n.Style&^(yaml.TaggedStyle|yaml.FlowStyle))
	}
	out := newScalar(n.ShortTag(), n.Value)
	out.Style = encodableStyle(n.Value, n.Style)
	return out
}

// dropQuotes takes from a tree the quotes that JSON needs, so that they do not spread into YAML.
func dropQuotes(n *yaml.Node) {
	if n.Style == yaml.DoubleQuotedStyle {
		n.Style = stringStyle(n.Value, 0)
	}
	for _, child := range n.Content {
		dropQuotes(child)
	}
}

// jsonForm returns a Go value as encoding/json sees it.
func jsonForm(value any) (*yaml.Node, error) {
	v := reflect.ValueOf(value)
	kind := reflect.Indirect(v).Kind()
	if (kind == reflect.Slice || kind == reflect.Array) && !marshalsItself(v.Type()) {
		return nil, refuse(ErrWrongType, "a %T is not one value; spread it with ..., or pass a *yaml.RNode to add a list to a list", value)
	}
	text, err := json.Marshal(withoutNodes(value, maxDepth))
	if err != nil {
		return nil, fmt.Errorf("cannot be written as JSON: %w", err)
	}
	n, err := parseJSON(text, nil)
	if err == nil {
		dropQuotes(n)
	}
	return n, err
}

// withoutNodes blanks out the nodes in plain maps and slices, since an RNode that is a scalar has no JSON form.
func withoutNodes(value any, depth int) any {
	if _, isNode := asNode(value); isNode {
		return nil
	}
	if fields, ok := value.(map[string]any); ok && depth > 0 {
		fields = maps.Clone(fields)
		for name, inner := range fields {
			fields[name] = withoutNodes(inner, depth-1)
		}
		return fields
	}
	if elements, ok := value.([]any); ok && depth > 0 {
		elements = slices.Clone(elements)
		for i, inner := range elements {
			elements[i] = withoutNodes(inner, depth-1)
		}
		return elements
	}
	return value
}

// A fieldFilter picks the fields of a struct that count as absent.
type fieldFilter func(v reflect.Value, omitEmpty bool) bool

// isUnset picks nil fields, and zero structs that are tagged omitempty. Kubernetes' types use
// both for "not set", but encoding/json writes them, and so they would delete or overwrite.
func isUnset(v reflect.Value, omitEmpty bool) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice:
		return v.IsNil()
	default:
		return omitEmpty && v.IsZero()
	}
}

func isZero(v reflect.Value, _ bool) bool { return v.IsZero() }

// knownMarshalers holds the result of marshalsItself, which is slow for a type with many methods.
var knownMarshalers sync.Map

func marshalsItself(t reflect.Type) bool {
	known, ok := knownMarshalers.Load(t)
	if !ok {
		pointer := t
		if t.Kind() != reflect.Pointer {
			pointer = reflect.PointerTo(t)
		}
		known = pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
		knownMarshalers.Store(t, known)
	}
	return known.(bool)
}

// correct mends n, the JSON form of v. It takes out the struct fields that count as absent, puts in
// the nodes that v holds, and refuses invalid UTF-8, which encoding/json replaces in silence.
func (g goReader) correct(v reflect.Value, n *yaml.Node) error {
	if n == nil || !v.IsValid() {
		return nil
	}
	if v.CanInterface() {
		if inner, isNode := asNode(v.Interface()); isNode {
			var r reader
			*n = *copyValue(&r, r.open(inner))
			return r.err
		}
	}
	if marshalsItself(v.Type()) {
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return errNotUTF8
		}
	case reflect.Pointer, reflect.Interface:
		return g.correct(v.Elem(), n)
	case reflect.Slice, reflect.Array:
		for i := range min(v.Len(), len(n.Content)) {
			if err := g.correct(v.Index(i), n.Content[i]); err != nil {
				return err
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			if err := g.correct(key, newNull()); err != nil {
				return err
			}
			if err := g.correct(value, valueAt(n, fmt.Sprint(key))); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return g.correctStruct(v, n)
	default:
	}
	return nil
}

func (g goReader) correctStruct(v reflect.Value, n *yaml.Node) error {
	var kept []*yaml.Node
	for entry := range slices.Chunk(n.Content, 2) {
		if f, found := findJSONField(v.Type(), entry[0].Value); found {
			value := v.FieldByIndex(f.index)
			if g.omit(value, f.omitEmpty) {
				continue
			}
			if value.IsZero() {
				g.zeros[entry[0]] = true
			}
			if err := g.correct(value, entry[1]); err != nil {
				return err
			}
		}
		kept = append(kept, entry...)
	}
	n.Content = kept
	return nil
}

// jsonField is the struct field behind one key of its JSON form.
type jsonField struct {
	index     []int
	tagged    bool
	omitEmpty bool
	asString  bool         // It has the option "string".
	owner     reflect.Type // The struct that declares it.
}

func findJSONField(t reflect.Type, key string) (jsonField, bool) {
	f, found := jsonFields(t)[key]
	return f, found
}

// knownJSONFields holds the result of jsonFields for each type, since ApplyTo asks on every call.
var knownJSONFields sync.Map

// jsonFields returns the fields of a struct by their keys. It chooses as encoding/json does: the least
// deeply embedded field of each name, and among those the one that a tag names.
func jsonFields(t reflect.Type) map[string]jsonField {
	if known, ok := knownJSONFields.Load(t); ok {
		return known.(map[string]jsonField)
	}
	type embedded struct {
		typ   reflect.Type
		index []int
	}
	fields := map[string]jsonField{}
	seen := map[reflect.Type]bool{t: true}
	queue := []embedded{{typ: t}}
	for i := 0; i < len(queue); i++ {
		outer := queue[i]
		for j := range outer.typ.NumField() {
			f, index := outer.typ.Field(j), append(slices.Clip(outer.index), j)
			tag := f.Tag.Get("json")
			name, options, _ := strings.Cut(tag, ",")
			inner := f.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			rival, taken := fields[cmp.Or(name, f.Name)]
			switch {
			case tag == "-":
			case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
				if !seen[inner] {
					seen[inner] = true
					queue = append(queue, embedded{inner, index})
				}
			case !f.IsExported(), taken && (rival.tagged || len(rival.index) < len(index)):
			default:
				fields[cmp.Or(name, f.Name)] = jsonField{index, name != "", strings.Contains(options, "omitempty"), strings.Contains(options, "string"), outer.typ}
			}
		}
	}
	knownJSONFields.Store(t, fields)
	return fields
}

// conformer is the one place where values meet types. It converts the scalars of the lists that
// convert and, in a built-in kind, refuses what Kubernetes would reject.
type conformer struct {
	// patterns is set for values that describe elements, and so need not be whole.
	patterns  bool
	nested    bool     // It is inside a value, where a mergeKey does not reach.
	newFields []string // The fields that are taken on trust.
}

// elements conforms the elements of a list of the typing t, which messages call name.
// With ownKey, the user has said what identifies them.
func (c conformer) elements(values []*yaml.Node, t typing, name string, ownKey bool) ([]*yaml.Node, error) {
	out := make([]*yaml.Node, len(values))
	for i, value := range values {
		conformed, err := c.element(value, t, ownKey)
		if err != nil {
			return nil, within(fmt.Sprintf("%s[%d]", name, i), err)
		}
		out[i] = conformed
	}
	return out, nil
}

// element conforms one element of a list of the typing t.
func (c conformer) element(value *yaml.Node, t typing, ownKey bool) (*yaml.Node, error) {
	if t.typ.traits().converts && !isRegex(value) {
		if shapeOf(value) == scalarShape {
			return convertValue(value, t.typ.element)
		}
		if lacksQuotes(value) && !ownKey {
			return nil, refuse(ErrWrongType, "expected a scalar, but %s is a mapping; quote it", jsonText(value))
		}
	}
	var r reader
	value, err := c.value(value, t.element(&r, r.open(value)))
	if err != nil || !t.certain || c.patterns || ownKey || !t.typ.is(listType) {
		return value, err
	}
	if name, missing := t.typ.missingKey(value); missing {
		advice := "add it or, to update an element by another field, give a mergeKey"
		if c.nested {
			advice = "add it"
		}
		return nil, refuse(ErrWrongType, "%s has no %s, which Kubernetes requires; %s", jsonText(value), name, advice)
	}
	return value, nil
}

// lacksQuotes reports whether value looks like a word that YAML read as a mapping, such as "echo a: b".
func lacksQuotes(value *yaml.Node) bool {
	if shapeOf(value) != mappingShape || len(value.Content) != 2 {
		return false
	}
	key := value.Content[0].Value
	return nameOf(key) != "" || strings.Contains(key, " ")
}

// value conforms a value, or a part of one, to its own typing t.
func (c conformer) value(value *yaml.Node, t typing) (*yaml.Node, error) {
	switch {
	case isRegex(value):
		return value, nil
	case c.patterns && directive(value, regexKey) != nil:
		return conformRegex(value, t)
	}
	if t.certain && t.typ != nil && shapeOf(value) != nullShape && !t.typ.kind.admits(value) {
		return nil, wrongType(value, t.typ)
	}
	if shapeOf(value) == mappingShape {
		return c.object(value, t)
	}
	if shapeOf(value) != listShape {
		return value, nil
	}
	c.nested = true
	elements, err := c.elements(value.Content, t, "elements", false)
	return withContent(value, elements), err
}

func (c conformer) object(value *yaml.Node, t typing) (*yaml.Node, error) {
	var r reader
	out := value
	for i := 1; i < len(value.Content); i += 2 {
		key := value.Content[i-1]
		if t.lacks(key.Value) && !slices.Contains(c.newFields, key.Value) {
			return nil, t.typ.unknownField(key.Value, nil, fmt.Sprintf("add newFields: [%s]", key.Value))
		}
		child, err := c.value(value.Content[i], t.field(key.Value))
		if err != nil {
			return nil, within(key.Value, err)
		}
		if t.certain && !c.patterns && isSet(child) {
			if rival, found := t.typ.rivalIn(&r, r.open(value), key.Value); found {
				return nil, refuse(ErrAmbiguous, "Kubernetes allows only one of %s and %s; delete one", key.Value, rival)
			}
		}
		if child != value.Content[i] {
			if out == value {
				out = withContent(value, slices.Clone(value.Content))
			}
			out.Content[i] = child
		}
	}
	return out, nil
}

// wrongType refuses a value, with the spelling that works.
func wrongType(value *yaml.Node, want *schemaType) error {
	text := textOf(value)
	truth, isBool := boolean(text)
	number, notNumber := strconv.ParseFloat(text, 64)
	advice := "fix the value"
	switch {
	case shownAs(value) != "":
		advice = "a value is copied as it is, so take it from a field of that type"
	case want.is(listType):
		advice = "write [" + jsonText(value) + "]"
	case shapeOf(value) != scalarShape && want.is(stringType):
		advice = "quote it"
	case shapeOf(value) != scalarShape:
	case want.is(stringType), want.is(bytesType), want.is(intOrStringType):
		advice = fmt.Sprintf("write %q", text)
	case want.is(boolType) && isBool:
		advice = fmt.Sprintf("write %t", truth)
	case want.is(intType) && notNumber == nil && number == float64(int64(number)):
		advice = fmt.Sprintf("write %d", int64(number))
	case want.is(quantityType):
		advice = "write an amount such as 500m or 1Gi"
	case want.field(yaml.NameField) != nil:
		advice = fmt.Sprintf("write {name: %s}, with any other fields", jsonText(value))
	}
	return refuse(ErrWrongType, "expected %s, found %s; %s", want.kind, jsonText(value), advice)
}

// convertValue converts one of an operation's scalars to the element type t.
func convertValue(value *yaml.Node, t *schemaType) (*yaml.Node, error) {
	if t.is(stringType) && tagOf(value) == yaml.NodeTagFloat && strings.ContainsAny(value.Value, ".eE") && shownAs(value) == "" {
		return nil, refuse(ErrWrongType, "a bare %s may not be what you typed, since kustomize turns 1.10 into 1.1 "+
			"before a plugin sees it; quote it", value.Value)
	}
	converted := convertScalar(value, t)
	if !t.kind.admits(converted) {
		return nil, refuse(ErrWrongType, "the list holds integers, and %s is not one; write the number", jsonText(value))
	}
	if converted != value {
		showAs(converted, shownAs(value))
	}
	return converted, nil
}

// convertScalar returns n as a string or an integer, whichever t is, or n itself if it cannot.
func convertScalar(n *yaml.Node, t *schemaType) *yaml.Node {
	if t.kind.admits(n) {
		return n
	}
	if t.is(stringType) {
		return newString(n.Value, 0)
	}
	number, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil {
		return n
	}
	return newScalar(yaml.NodeTagInt, strconv.FormatInt(number, 10))
}

// checkParts refuses values that cannot be one part of a string, and takes the spaces off the rest.
func checkParts(values []*yaml.Node, separator string) error {
	for _, value := range values {
		if shapeOf(value) != scalarShape || tagOf(value) != yaml.NodeTagString {
			continue
		}
		if separator == "\n" {
			value.Value = unindented(value.Value)
		}
		value.Value = strings.TrimSpace(value.Value)
		if value.Value == "" {
			return refuse(ErrWrongType, "a part of a split string cannot be blank; delete it")
		}
		if separator != "\n" && strings.Contains(value.Value, separator) {
			return refuse(ErrWrongType, "%s holds the separator %q; give each part by itself", jsonText(value), separator)
		}
	}
	return nil
}

// unindented takes the indentation of the first line off all the lines of a text, and the white space off their ends.
func unindented(text string) string {
	lines := strings.Split(strings.TrimLeft(text, "\r\n"), "\n")
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.TrimPrefix(line, indent), " \t\r")
	}
	return strings.Join(lines, "\n")
}

// splitLines gives each line of some values a node of its own. That keeps the line's indentation,
// and any blank lines before it.
func splitLines(values []*yaml.Node) (lines []*yaml.Node) {
	for _, value := range values {
		if isRegex(value) || !strings.Contains(value.Value, "\n") {
			lines = append(lines, value)
			continue
		}
		blanks := ""
		for line := range strings.SplitSeq(value.Value, "\n") {
			if line == "" {
				blanks += "\n"
				continue
			}
			lines = append(lines, showAs(newString(blanks+line, 0), shownAs(value)))
			blanks = ""
		}
	}
	return lines
}

// mentionsField reports whether any mapping in the value has one of the fields.
func mentionsField(value *yaml.Node, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return valueAt(value, name) != nil }) ||
		slices.ContainsFunc(value.Content, func(child *yaml.Node) bool { return mentionsField(child, names...) })
}
