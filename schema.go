package upsert

// This file is the model of Kubernetes' types, and loads it from the generated table.
// The walk carries a type down beside each node, and the list edit asks it for keys and defaults.

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// typeKind is what JSON shows of a Kubernetes type.
type typeKind uint8

const (
	anyType typeKind = iota
	stringType
	bytesType // Text in base64.
	intType
	numberType
	boolType
	intOrStringType
	quantityType
	listType
	mapType
	objectType
)

func (k typeKind) String() string {
	return [...]string{
		"anything", "a string", "base64 text", "an integer", "a number", "true or false",
		"an integer or a string", "a quantity", "a list", "a mapping", "a mapping",
	}[k]
}

func (k typeKind) shape() nodeShape {
	switch k {
	case listType:
		return listShape
	case mapType, objectType:
		return mappingShape
	default:
		return scalarShape
	}
}

// admits reports whether Kubernetes can decode n, which is not null, as this kind of type.
func (k typeKind) admits(n *yaml.Node) bool {
	if k == anyType {
		return true
	}
	if shapeOf(n) != k.shape() {
		return false
	}
	switch k {
	case stringType, bytesType:
		return tagOf(n) == yaml.NodeTagString
	case intType:
		return tagOf(n) == yaml.NodeTagInt
	case numberType:
		return tagOf(n) == yaml.NodeTagInt || tagOf(n) == yaml.NodeTagFloat
	case boolType:
		return tagOf(n) == yaml.NodeTagBool
	case intOrStringType:
		return stringType.admits(n) || intType.admits(n)
	case quantityType:
		return parseQuantity(n) != nil
	default:
		return true
	}
}

// schemaType is a Kubernetes type. It never changes once the schema is loaded.
// Its methods also work on untyped, which is nil.
type schemaType struct {
	kind    typeKind
	name    string               // Of an object: such as core.Container.
	fields  func() []schemaField // Of an object. They are read when they are first needed.
	element *schemaType          // Of a list or a map.

	list   listTraits
	object objectTraits

	// These are for a type that is made from a Go type.
	fromGo  bool
	respell func(*yaml.Node) *yaml.Node // It returns a scalar in the form in which it is compared. It may be nil.

	// The rest is for a type from a CRD, and some of it for one from Go too.
	title        string      // Of an object: such as Prometheus.spec.alerting.
	keepsUnknown bool        // An object may have any other field too.
	guess        *schemaType // For a list without a key: what its name suggests.
	// edits holds what operations have compiled for the type. If they held it, a long-lived operation
	// would keep the CRDs of every call alive.
	edits *sync.Map
}

// untyped is the type of which nothing is known.
var untyped *schemaType

type schemaField struct {
	name     string
	typ      *schemaType
	required bool

	// zeroIsAbsent is set if Go holds the field without a pointer, so that the server cannot tell
	// "", 0, false, [] or {} from no value.
	zeroIsAbsent bool
	defaults     []defaultRule // The first that holds gives the default.
	filling      filling
}

// defaultRule is one way in which the server gives an absent field a value.
type defaultRule struct {
	when  condition  // On the object that has the field. It may be nil.
	value *yaml.Node // The value, unless from is set.
	from  string     // A field of the same object whose value is copied.
}

// filling is how the server completes a map: it copies each key that the map lacks from the first
// of some other maps that has it.
type filling struct {
	when condition
	from []string
}

// defaultIn returns the value that the field gets in an object that lacks it, or nil.
func (f *schemaField) defaultIn(r *reader, object view) *yaml.Node {
	for _, rule := range f.defaults {
		switch {
		case !rule.when.holds(r, object):
		case rule.from != "":
			return r.lookup(object, rule.from).node
		default:
			return rule.value
		}
	}
	return nil
}

// isUnset reports whether the server reads a value of the field as no value at all.
func (f *schemaField) isUnset(r *reader, value view) bool {
	switch shape := value.shape(); {
	case f == nil:
		return false
	case shape == nullShape:
		return true
	case !f.zeroIsAbsent || f.typ.is(anyType) || !f.typ.kind.admits(value.node):
		return false
	case shape == listShape:
		return len(value.elements()) == 0
	case shape == mappingShape:
		return !slices.ContainsFunc(r.fields(value), func(inner mapField) bool { return !f.typ.field(inner.name).isUnset(r, inner.value) })
	case f.typ.is(quantityType):
		return parseQuantity(value.node).Sign() == 0
	case tagOf(value.node) == yaml.NodeTagString:
		return value.node.Value == ""
	}
	return canonical(value.node) == "0" || canonical(value.node) == "false"
}

func (t *schemaType) is(kind typeKind) bool { return t != nil && t.kind == kind }

// shortName is the name of an object type without its package or its variant.
func (t *schemaType) shortName() string {
	name, _, _ := strings.Cut(t.name[strings.LastIndex(t.name, ".")+1:], "#")
	return cmp.Or(t.title, name)
}

// field returns a field of an object type, or nil.
func (t *schemaType) field(name string) *schemaField {
	fields := t.allFields()
	for i := range fields {
		if fields[i].name == name {
			return &fields[i]
		}
	}
	return nil
}

func (t *schemaType) allFields() []schemaField {
	if !t.is(objectType) {
		return nil
	}
	return t.fields()
}

// fieldAt follows field names down through object types.
func (t *schemaType) fieldAt(names []string) (f *schemaField) {
	for _, name := range names {
		f = t.field(name)
		if f == nil {
			return nil
		}
		t = f.typ
	}
	return f
}

// child returns the type of a field of an object, or of a value of a map.
func (t *schemaType) child(name string) *schemaType {
	if t.is(mapType) {
		return t.element
	}
	if f := t.field(name); f != nil {
		return f.typ
	}
	return nil
}

// elementType returns the type of the elements of a list.
func (t *schemaType) elementType() *schemaType {
	if !t.is(listType) {
		return nil
	}
	return t.element
}

// traits returns what is special about a list type. The caller must not change it.
func (t *schemaType) traits() *listTraits {
	if t == nil {
		return &plainList
	}
	return &t.list
}

var plainList listTraits

// keyFits reports whether the key fields that an element has are of the scalar types that the
// list type t gives them.
func (t *schemaType) keyFits(r *reader, element view) bool {
	for _, path := range t.list.key {
		value := r.lookup(element, path...)
		kind := t.element.fieldAt(path).typ.kind
		isWhole := kind == intType && numberType.admits(value.node) && isDecimal(canonical(value.node))
		if value.shape() != nullShape && !kind.admits(value.node) && !isWhole {
			return false
		}
	}
	return true
}

// resembles reports whether element looks like one of the list type t: it has no foreign field,
// and its key fits.
func (t *schemaType) resembles(r *reader, element view) bool {
	if element.shape() != mappingShape || !t.elementType().is(objectType) {
		return false
	}
	isForeign := func(f mapField) bool { return t.element.field(f.name) == nil }
	return !slices.ContainsFunc(r.resolveFields(element), isForeign) && t.keyFits(r, element)
}

// identifies reports whether the key of the list type t can identify a value. It needs the first
// key field, unless that has a default, as a toleration's has.
func (t *schemaType) identifies(value *yaml.Node) bool {
	key := t.traits().key
	if key == nil || shapeOf(value) != mappingShape {
		return false
	}
	return shapeOf(valueAt(value, key[0]...)) != nullShape || t.element.fieldAt(key[0]).defaults != nil
}

// typing is what is known of the type of a node.
type typing struct {
	typ *schemaType
	// certain is true inside a kind whose type we know, where writes are checked
	// against it. Elsewhere, the type is a guess from the name of a list.
	certain bool
}

// field returns the typing of a field.
func (t typing) field(name string) typing {
	child := t.typ.child(name)
	if child == nil || child.kind == anyType && listNamed(name) != nil {
		return typing{typ: listNamed(name)}
	}
	return typing{child, t.certain}
}

// element returns the typing of an element of a list.
func (t typing) element(r *reader, element view) typing {
	if t.certain {
		return typing{t.typ.elementType(), true}
	}
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		if guess.resembles(r, element) {
			return typing{typ: guess.element}
		}
	}
	return typing{}
}

// ofList returns the typing by which a node that is known to be a list is edited.
func (t typing) ofList() typing {
	switch {
	case !t.typ.is(listType):
		return typing{}
	case t.typ.guess != nil:
		return typing{typ: t.typ.guess}
	}
	return t
}

// listTypeFor returns the list type whose rules may hold for a value in this list, and whether
// the value is of that type. With byKey, the type is chosen by the key that the value has.
func (t typing) listTypeFor(value *yaml.Node, keyDecides bool) (list *schemaType, typed bool) {
	if t.certain {
		return t.typ, true
	}
	var r reader
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		typed = guess.resembles(&r, r.open(value))
		if keyDecides && guess.identifies(value) && hasAnyField(value, guess.list.key) || !keyDecides && typed {
			return guess, typed
		}
	}
	return nil, false
}

// lacks reports whether the type is certain, and has no field of this name.
func (t typing) lacks(name string) bool {
	return t.certain && t.typ.is(objectType) && !t.typ.keepsUnknown && t.typ.field(name) == nil
}

// knowsDefaults reports whether the type of a resource says what the server adds to it.
func (t typing) knowsDefaults() bool { return t.certain && !t.typ.fromGo }

// listNamed returns the list type that a field of this name usually has, or nil.
// Charts add to a list with a field such as extraVolumeMounts.
func listNamed(name string) *schemaType {
	if rest, ok := strings.CutPrefix(name, "extra"); ok && rest != "" && unicode.IsUpper(rune(rest[0])) {
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	if guess := guessedLists[name]; guess != nil {
		return guess()
	}
	return nil
}

// guessedLists has, for each of listsByName, a chain of the types to try.
var guessedLists = func() map[string]func() *schemaType {
	lists := map[string]func() *schemaType{}
	for name, owners := range listsByName {
		lists[name] = sync.OnceValue(func() (first *schemaType) {
			for _, owner := range slices.Backward(owners) {
				guess := *typeOf(owner).child(name)
				guess.list.alternative = first
				guess.list.absence = "" // That is too much to tell from a name such as items.
				first = &guess
			}
			return first
		})
	}
	return lists
}()

// The parts of a split string all become text. Only white space parts the words of a command line.
var (
	wordsType = &schemaType{kind: listType, element: scalarTypes["string"], list: listTraits{converts: true}}
	partsType = &schemaType{kind: listType, element: scalarTypes["string"], list: listTraits{converts: true, standAlone: true}}

	// A line of a value keeps its indentation, which does not count when lines are compared.
	linesType = &schemaType{kind: listType, element: &schemaType{kind: stringType, respell: trimLine}, list: listTraits{converts: true}}
)

func trimLine(line *yaml.Node) *yaml.Node {
	text := strings.TrimSpace(line.Value)
	if text == line.Value {
		return line
	}
	return newString(text, 0)
}

func partsTyping(separator string) typing {
	if separator == "\n" {
		return typing{linesType, true}
	}
	if strings.TrimSpace(separator) == "" {
		return typing{wordsType, true}
	}
	return typing{partsType, true}
}

// The generated table has two parts. A line of kindTable is an apiVersion and the type of one kind,
// and then the kind if that is not the name of the type.
// A line of typeTable is an object type and its fields, each as name:type. A type may start with
// * for a pointer, [] for a list or {} for a map, and may end in ! if the field is required, =text for its default,
// or @a,b for the key of a list.
//
// A run needs a few of these types, so each is read on first use.

var scalarTypes = map[string]*schemaType{
	"any": {kind: anyType}, "string": {kind: stringType}, "bytes": {kind: bytesType}, "int": {kind: intType},
	"number": {kind: numberType}, "bool": {kind: boolType}, "intOrString": {kind: intOrStringType}, "quantity": {kind: quantityType},
}

// objectTypes holds each *schemaType of the table that has been asked for, by its name.
var objectTypes sync.Map

// builtInKinds is the kinds of the table.
type builtInKinds struct {
	names      map[yaml.TypeMeta]string // Of their types.
	groupKinds map[groupKind]bool       // Every kind, both with its group and with none.
}

var loadKinds = sync.OnceValue(func() builtInKinds {
	kinds := builtInKinds{map[yaml.TypeMeta]string{}, map[groupKind]bool{}}
	for line := range strings.Lines(kindTable + kindCorrections) {
		apiVersion, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		name, kind, _ := strings.Cut(rest, " ")
		kind = cmp.Or(kind, name[strings.LastIndex(name, ".")+1:])
		group, _ := resid.ParseGroupVersion(apiVersion)
		kinds.names[yaml.TypeMeta{APIVersion: apiVersion, Kind: kind}] = name
		kinds.groupKinds[groupKind{group, kind}] = true
		kinds.groupKinds[groupKind{"", kind}] = true
	}
	return kinds
})

// builtInType returns the type of a kind in the table, or nil.
func builtInType(meta yaml.TypeMeta) *schemaType {
	if name := loadKinds().names[meta]; name != "" {
		return typeOf(name)
	}
	return nil
}

// typeOf returns the type that the table's notation stands for. Each list is a type of its own.
func typeOf(notation string) *schemaType {
	if element, ok := strings.CutPrefix(notation, "[]"); ok {
		return &schemaType{kind: listType, element: typeOf(element)}
	}
	if element, ok := strings.CutPrefix(notation, "{}"); ok {
		return &schemaType{kind: mapType, element: typeOf(element)}
	}
	if t := scalarTypes[notation]; t != nil {
		return t
	}
	known, ok := objectTypes.Load(notation)
	if !ok {
		t := &schemaType{kind: objectType, name: notation}
		t.object, _ = correction(objectCorrections, notation, "")
		t.fields = sync.OnceValue(func() []schemaField { return readFields(notation) })
		known, _ = objectTypes.LoadOrStore(notation, t)
	}
	return known.(*schemaType)
}

// tableLine returns the fields of a type as the table spells them, and whether it has that type.
func tableLine(name string) (string, bool) {
	name, _, _ = strings.Cut(name, "#")
	_, rest, found := strings.Cut(typeTable, "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return line, found
}

// typeNames yields the name of each object type in the table.
func typeNames(yield func(string) bool) {
	for line := range strings.Lines(strings.TrimSpace(typeTable)) {
		if name, _, _ := strings.Cut(line, " "); !yield(strings.TrimSpace(name)) {
			return
		}
	}
}

func readFields(owner string) (fields []schemaField) {
	line, _ := tableLine(owner)
	for word := range strings.FieldsSeq(line) {
		f := parseField(word)
		f.correct(owner)
		fields = append(fields, f)
	}
	return fields
}

func parseField(word string) schemaField {
	name, notation, _ := strings.Cut(word, ":")
	notation, fallback, hasDefault := strings.Cut(notation, "=")
	notation, key, hasKey := strings.Cut(notation, "@")
	notation, required := strings.CutSuffix(notation, "!")
	notation, isPointer := strings.CutPrefix(notation, "*")
	f := schemaField{name: name, typ: typeOf(notation), required: required, zeroIsAbsent: !isPointer}
	if hasDefault {
		f.defaults = []defaultRule{{value: f.typ.parseDefault(fallback)}}
	}
	if hasKey {
		f.typ.list.key = keyOf(strings.Split(key, ",")...)
	}
	return f
}

// keyOf reads field names in which dots reach inside.
func keyOf(names ...string) (paths [][]string) {
	for _, name := range names {
		paths = append(paths, strings.Split(name, "."))
	}
	return paths
}

// correction looks up what is known of a type or, after a space, one of its fields.
// A type that has nothing of its own gets what is known of its model.
func correction[T any](table map[string]T, owner, field string) (T, bool) {
	value, found := table[owner+field]
	if model := modelOf(owner); !found && model != "" {
		return correction(table, model, field)
	}
	return value, found
}

// modelOf returns the type whose corrections hold for the named one too, or "".
func modelOf(name string) string {
	if name == "core.EphemeralContainer" {
		return "core.Container"
	}
	if model, _, isVariant := strings.Cut(name, "#"); isVariant {
		return model
	}
	folder, typeName, _ := strings.Cut(name, ".")
	group, _, isBeta := strings.Cut(folder, "/v1beta")
	if !isBeta {
		return ""
	}
	if group != "extensions" {
		return group + "." + typeName
	}
	if _, isWorkload := tableLine("apps." + typeName); isWorkload { // That group was split in two.
		return "apps." + typeName
	}
	return "networking." + typeName
}

func (f *schemaField) correct(owner string) {
	if name, found := correction(typeCorrections, owner, " "+f.name); found {
		f.typ = typeOf(name)
	}
	if traits, found := correction(listCorrections, owner, " "+f.name); found {
		if traits.key == nil {
			traits.key = f.typ.list.key
		}
		f.typ.list = traits
	}
	if slices.Contains(requiredCorrections, owner+" "+f.name) {
		f.required, f.defaults = true, nil
	}
	if folder, _, _ := strings.Cut(owner, "."); slices.Contains(otherDefaults, folder) {
		return
	}
	if text, found := correction(defaultCorrections, owner, " "+f.name); found {
		f.defaults = []defaultRule{{value: f.typ.parseDefault(text)}}
	}
	rules, _ := correction(conditionalDefaults, owner, " "+f.name)
	for _, rule := range rules {
		f.defaults = append(f.defaults, defaultRule{rule.when, f.typ.parseDefault(rule.text), rule.from})
	}
	f.filling, _ = correction(filledMaps, owner, " "+f.name)
}

// parseDefault reads a default of the type t: a string as it is, and anything else as JSON.
func (t *schemaType) parseDefault(text string) *yaml.Node {
	if t.is(stringType) || text == "" {
		return newString(text, 0)
	}
	value, _ := parseJSON([]byte(text), nil)
	return value
}
