package upsert

// This file prepares an operation for the lists of one type. It decides once what identifies each value,
// and how the value merges, so that the work on each resource is little more than a lookup.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// editOptions is the options that say what happens to a list.
type editOptions struct {
	values, remove       []*yaml.Node
	fields               *yaml.Node // In the place of those two, for a mapping.
	zeros                zeroFields // Of the values.
	hasValues, hasRemove bool       // The option was given, if only with nothing in it.

	mergeKey        [][]string
	onMatch         Strategy // Empty if it is not given.
	byFlag          bool
	allowDuplicates bool
	exact           bool
	newFields       []string

	position  Position   // Empty if it is not given.
	neighbour *yaml.Node // The pattern of Before or After.
}

// check refuses options that contradict each other. With sources, the values are not known yet.
func (o *editOptions) check(hasSources bool) error {
	matches := o.mergeKey != nil || o.onMatch != "" || o.byFlag
	switch {
	case o.fields != nil && (o.hasValues || o.hasRemove || o.mergeKey != nil || o.exact || o.allowDuplicates || o.position != ""):
		return errors.New("fields edits a mapping, so it cannot go with values, remove, mergeKey, exact, allowDuplicates or a position")
	case !o.hasValues && !o.hasRemove && o.fields == nil:
		return errors.New("the operation has neither values nor remove, nor fields")
	case o.exact && (o.byFlag || o.allowDuplicates || o.hasRemove || o.position != ""):
		return errors.New("exact makes the list equal to the values, so it cannot go with byFlag, allowDuplicates, remove or a position")
	case o.exact && (o.onMatch == Merge || o.onMatch == "" && o.mergeKey != nil):
		return errors.New("with exact, onMatch is keep or replace, and a mergeKey needs one of those")
	case o.allowDuplicates && matches:
		return errors.New("allowDuplicates never looks for a match, so it cannot go with mergeKey, onMatch or byFlag")
	case o.position != "" && !o.byFlag && o.removesAValue():
		return errors.New("remove never takes out one of the values, and an element that is there does not move; " +
			"to set the order, write the whole list with exact: true")
	case o.byFlag && !hasSources && !o.hasNames():
		return errors.New("byFlag has nothing to key, since no value is a flag or NAME=value, " +
			"or merges a list that has one; delete byFlag")
	}
	return nil
}

// removesAValue reports whether a pattern is one of the values, which with a position asks for a move.
func (o *editOptions) removesAValue() bool {
	values := map[string]bool{}
	for _, unit := range splitUnits(o.values) {
		values[untyped.valueFingerprint(newList(unit...))] = true
	}
	return slices.ContainsFunc(splitUnits(o.remove), func(unit []*yaml.Node) bool {
		return values[untyped.valueFingerprint(newList(unit...))]
	})
}

// allNodes lists the values and the patterns.
func (o *editOptions) allNodes() []*yaml.Node {
	return slices.Concat(o.values, o.remove, []*yaml.Node{o.neighbour})
}

// written returns a node that holds all that the operation may write.
func (o *editOptions) written() *yaml.Node { return cmp.Or(o.fields, newList(o.values...)) }

// hasNames reports whether byFlag has something to key, or the operation is empty.
func (o *editOptions) hasNames() bool {
	isWord := func(pattern *yaml.Node) bool { return shapeOf(pattern) == scalarShape }
	if o.fields != nil {
		return holdsName(o.fields)
	}
	return len(o.values)+len(o.remove) == 0 || holdsName(newList(o.values...)) ||
		slices.ContainsFunc(o.remove, isWord) || isWord(o.neighbour)
}

// holdsName reports whether any list in the value has a flag or a NAME=value.
func holdsName(value *yaml.Node) bool {
	return slices.ContainsFunc(value.Content, func(child *yaml.Node) bool {
		return value.Kind == yaml.SequenceNode && nameOf(textOf(child)) != "" || holdsName(child)
	})
}

// listEdit is what an operation does to the lists of one typing. It never changes.
type listEdit struct {
	options editOptions // With the values and patterns conformed to the type.
	typing  typing
	nested  bool // It is part of a merge.

	fields     *patch // For an operation on a mapping, in the place of all that follows.
	fieldsText string

	wanted    matcher // The values, by identity.
	additions []term  // What a list that has none of the values gets.
	spared    matcher // The values, by equality: what remove must leave.
	unwanted  matcher
	neighbour matcher // The pattern of Before or After.
	names     matcher // The names that a written value must not share with another element.

	hasShape [mappingShape + 1]bool // The shapes among the values.
	recheck  bool                   // Its parts could undo each other.
}

// term is one unit of an operation's values or patterns.
type term struct {
	nodes    []*yaml.Node // One element, or flags with their arguments.
	text     string       // For reports and errors.
	identity identity
	key      listKey // For byKey.
	name     string  // For byName.

	// list is the type that the term has its key or its defaults from, or nil.
	list *schemaType
	// typed is set if the term is, or looks like, an element of that type.
	typed bool

	// For an env entry: its name, and those that it refers to.
	variable string
	refersTo []string

	given      *yaml.Node // The value with its nulls.
	patch      *patch     // How to merge it into an element of its type. Nil to replace.
	plainPatch *patch     // How to merge it into any other element. Nil to replace.
	uniqueName string     // The fingerprint of its name, if no other element may have that.
}

// identity is what makes an element an occurrence of a term.
type identity uint8

const (
	byValue identity = iota // They are equal.
	byKey                   // Their key fields are equal.
	byName                  // They are the same flag, or NAME=value of the same name.
)

// compileEdit checks the values and patterns against the type of a list, and prepares them for it.
func compileEdit(o editOptions, t typing) (e *listEdit, err error) {
	if o.fields != nil {
		return compileFields(o, t)
	}
	if !t.typ.is(listType) {
		t = typing{}
	}
	o.values, err = conformer{newFields: o.newFields}.elements(o.values, t, "values", o.mergeKey != nil)
	if err != nil {
		return nil, err
	}
	o.remove, err = conformer{patterns: true, newFields: o.newFields}.elements(o.remove, t, "remove", false)
	if err != nil {
		return nil, err
	}
	if o.neighbour != nil {
		o.neighbour, err = conformer{patterns: true, newFields: o.newFields}.element(o.neighbour, t, false)
		if err != nil {
			return nil, within(string(o.position), err)
		}
	}
	if guess := t.ofList(); guess != t {
		return compileEdit(o, guess)
	}
	e = &listEdit{options: o, typing: t}
	return e, within("values", e.compile())
}

// compileFields is compileEdit for the mappings of one type.
func compileFields(o editOptions, t typing) (*listEdit, error) {
	fields, err := conformer{nested: true, newFields: o.newFields}.value(o.fields, t)
	if err != nil {
		return nil, within("fields", err)
	}
	e := &listEdit{options: o, typing: t, fieldsText: jsonText(fields)}
	e.fields, err = compilePatch(fields, t, &o)
	return e, within("fields", err)
}

func (e *listEdit) compile() error {
	o := &e.options
	var values []term
	for _, unit := range e.units(o.values) {
		value, err := e.newValue(unit)
		if err != nil {
			return err
		}
		if err := e.addValue(value); err != nil {
			return err
		}
		values = append(values, value)
	}
	e.additions = e.wanted.terms
	if o.allowDuplicates || o.exact {
		e.additions = values
	}

	for _, unit := range e.units(o.remove) {
		e.addPattern(&e.unwanted, unit)
	}
	if o.neighbour != nil {
		e.addPattern(&e.neighbour, e.units([]*yaml.Node{o.neighbour})[0])
	}
	e.recheck = !o.allowDuplicates && (len(o.remove) > 0 || o.byFlag || o.neighbour != nil || e.wanted.keyCount() > 1)
	return nil
}

// units groups values or patterns into terms.
func (e *listEdit) units(nodes []*yaml.Node) [][]*yaml.Node {
	if e.typing.typ.traits().standAlone {
		return slices.Collect(slices.Chunk(nodes, 1))
	}
	units := splitUnits(nodes)
	for i := 0; i < len(units) && e.typing.typ == linesType; i++ {
		units[i] = splitLines(units[i])
	}
	return units
}

// newValue gives a value its identity, and prepares it for merging.
func (e *listEdit) newValue(unit []*yaml.Node) (value term, err error) {
	o, node := &e.options, unit[0]
	value = term{nodes: unit, text: jsonText(unit...), given: node}
	value.list, value.typed = e.typing.listTypeFor(node, o.mergeKey == nil)
	switch {
	case o.mergeKey != nil:
		value.identity, value.key = byKey, newKey(o.mergeKey, value.list)
		if !hasAnyField(node, o.mergeKey) {
			return value, fmt.Errorf("%s has no field of the mergeKey (%s); add one", value.text, value.key)
		}
	case o.byFlag && nameOf(textOf(node)) != "" && unitLength(unit) == len(unit):
		value.identity, value.name = byName, nameOf(node.Value)
	case !o.allowDuplicates && value.list.identifies(node):
		value.identity, value.key = byKey, newKey(value.list.list.key, value.list)
	}
	if value.typed && value.list.list.expands {
		value.variable, value.refersTo = textOf(valueAt(node, yaml.NameField)), references(textOf(valueAt(node, "value")))
	}
	if e.needsUniqueName(&value) {
		value.uniqueName = scalarFingerprint(valueAt(node, yaml.NameField))
	}
	if value.identity != byKey {
		return value, nil
	}

	value.nodes = []*yaml.Node{withoutNulls(node, e.elementTyping(&value))}
	if cmp.Or(o.onMatch, Merge) != Merge || o.exact {
		return value, nil
	}
	if value.typed && !value.list.element.object.whole {
		value.patch, err = compilePatch(node, e.elementTyping(&value), o)
	}
	if err == nil && o.mergeKey != nil && !e.typing.certain {
		value.plainPatch, err = compilePatch(node, typing{}, o)
	}
	return value, err
}

func (e *listEdit) elementTyping(value *term) typing {
	if !value.typed {
		return typing{}
	}
	return typing{value.list.element, e.typing.certain}
}

// needsUniqueName reports whether another element with the value's name is a fault: Kubernetes
// refuses it, or the list has no key and the user may have meant an update.
func (e *listEdit) needsUniqueName(value *term) bool {
	o := &e.options
	if o.allowDuplicates || textOf(valueAt(value.given, yaml.NameField)) == "" {
		return false
	}
	if value.typed && value.list.list.uniqueNames {
		return e.typing.certain || o.mergeKey == nil && !o.exact
	}
	return o.mergeKey == nil && !o.exact && (value.identity != byKey || !value.typed)
}

// addValue takes a value in, and checks it against the earlier ones.
func (e *listEdit) addValue(value term) error {
	o := &e.options
	e.hasShape[shapeOf(value.given)] = true
	if len(o.remove) > 0 || value.identity == byName {
		_, equal := e.spared.add(e.typing, term{nodes: value.nodes})
		if equal != nil && value.identity == byName && !e.nested {
			return nil // Equal values count once.
		}
	}
	differs := func(twin *term) bool {
		t := e.elementTyping(&value).typ
		if holdsNull(twin.given) || holdsNull(value.given) {
			t = untyped // In a value, a null is an order to delete, and so differs from no field.
		}
		return t.valueFingerprint(twin.given) != t.valueFingerprint(value.given)
	}

	if !o.allowDuplicates && !o.exact {
		_, twin := e.wanted.add(e.typing, value)
		switch {
		case twin == nil:
		case value.identity == byName:
			twin.nodes = slices.Concat(twin.nodes, value.nodes)
			twin.text += " " + value.text
		case value.identity == byKey && differs(twin):
			return refuse(ErrAmbiguous, "%s and %s have the same key (%s); keep one, or give a wider mergeKey",
				twin.text, value.text, value.key)
		}
	}
	if value.uniqueName != "" {
		named := value
		named.identity, named.key, named.list = byKey, newKey(keyOf(yaml.NameField), nil), nil
		_, twin := e.names.add(e.typing, named)
		if twin != nil && differs(twin) {
			return refuse(ErrAmbiguous, "%s and %s have the same name; %s", twin.text, value.text, e.keepBoth(&value))
		}
	}
	return nil
}

func holdsNull(value *yaml.Node) bool {
	return shapeOf(value) == nullShape || slices.ContainsFunc(value.Content, holdsNull)
}

// keepBoth says how to have a value beside an element of the same name.
func (e *listEdit) keepBoth(value *term) string {
	if e.typing.certain && value.list.list.uniqueNames {
		return "Kubernetes needs another name to keep both"
	}
	return "a wider mergeKey keeps both"
}

// addPattern gives a pattern of remove, before or after its identity, and puts it in a matcher.
func (e *listEdit) addPattern(m *matcher, unit []*yaml.Node) {
	node := unit[0]
	pattern := term{nodes: unit, text: jsonText(unit...)}
	switch {
	case shapeOf(node) == mappingShape:
		pattern.list, pattern.typed = e.typing.listTypeFor(node, false)
		pattern.identity, pattern.key = byKey, patternKey(node, pattern.list)
	case slices.ContainsFunc(unit, isRegex), unitLength(unit) < len(unit): // The second is several lines.
	case e.options.byFlag:
		if nameOf(node.Value) == "" {
			m.add(e.typing, pattern) // A bare NAME fits itself as well as NAME=value.
		}
		pattern.identity, pattern.name = byName, cmp.Or(nameOf(node.Value), node.Value)
	}
	_, twin := m.add(e.typing, pattern)
	if twin != nil && pattern.identity == byName {
		twin.nodes = slices.Concat(twin.nodes, pattern.nodes)
	}
}

// patch is a value, or a part of one, prepared for merging.
type patch struct {
	value *yaml.Node // As it is written where there is nothing to merge with.

	fields  []fieldPatch // For a mapping.
	deleted []string     // For a mapping: the fields that must go.

	list    *listEdit // For a list.
	listErr error     // Why the list's elements cannot be upserted. It can still be written as given.
}

type fieldPatch struct {
	name string
	*patch
}

// compilePatch prepares a value for merging into a node of the typing t.
func compilePatch(value *yaml.Node, t typing, o *editOptions) (*patch, error) {
	p := &patch{value: withoutNulls(value, t)}
	if shapeOf(value) == listShape {
		p.list = &listEdit{options: editOptions{values: value.Content, zeros: o.zeros, byFlag: o.byFlag}, typing: t.ofList(), nested: true}
		p.listErr = p.list.compile()
		if p.listErr != nil && !slices.ContainsFunc(value.Content, p.list.typing.cannotKey) {
			return nil, p.listErr
		}
	}
	if shapeOf(value) != mappingShape {
		return p, nil
	}

	for entry := range slices.Chunk(value.Content, 2) {
		name, given := entry[0].Value, entry[1]
		if o.zeros[entry[0]] {
			continue
		}
		if shapeOf(given) == nullShape {
			p.deleted = append(p.deleted, name)
			continue
		}
		inner, err := compilePatch(given, t.field(name), o)
		if err != nil {
			return nil, within(name, err)
		}
		p.fields = append(p.fields, fieldPatch{name, inner})
		for _, other := range t.typ.displacedBy(name, given) {
			if valueAt(value, other) == nil {
				p.deleted = append(p.deleted, other)
			}
		}
	}
	return p, nil
}

// cannotKey reports whether Kubernetes' key for this list says nothing certain about a value.
func (t typing) cannotKey(value *yaml.Node) bool {
	list, typed := t.listTypeFor(value, true)
	return !typed || !list.identifies(value)
}

// displacedBy returns the fields that an object cannot keep when it is given a value for one field.
func (t *schemaType) displacedBy(name string, value *yaml.Node) []string {
	if t == nil || !isSet(value) {
		return nil
	}
	displaced := t.rivals(name)
	for dependent, needed := range t.object.onlyWith {
		if needed.field == name && needed.text != value.Value {
			displaced = append(displaced, dependent)
		}
	}
	return displaced
}

// withoutNulls returns a keyed value as it is added. There, a null is an order to delete, and not
// data. In the unkeyed elements of its lists, it is data.
func withoutNulls(value *yaml.Node, t typing) *yaml.Node {
	if !holdsNull(value) {
		return value
	}
	var content []*yaml.Node
	switch shapeOf(value) {
	case mappingShape:
		for entry := range slices.Chunk(value.Content, 2) {
			if shapeOf(entry[1]) != nullShape {
				content = append(content, entry[0], withoutNulls(entry[1], t.field(entry[0].Value)))
			}
		}
	case listShape:
		var r reader
		for _, element := range value.Content {
			if list, _ := t.ofList().listTypeFor(element, true); list.identifies(element) {
				element = withoutNulls(element, t.element(&r, r.open(element)))
			}
			content = append(content, element)
		}
	default:
		return value
	}
	return withContent(value, content)
}
