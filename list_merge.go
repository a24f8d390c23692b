package upsert

// This file updates one element that a value has matched, by merging or by replacing. The lists inside
// the element are the hard part: a new item there may be an addition, or a changed version of an old one.

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// merger updates an element that a value has matched. All else that an update needs goes down with the place.
type merger struct {
	reader *reader
	// strategy is set for an operation with fields. With Keep, only what is absent is written.
	// With Replace, each field is written as given.
	strategy Strategy
}

// setFields is the edit of the mapping at the end of a path, which may be null.
func setFields(r *reader, at place, edit *listEdit, log *[]Change) (*yaml.Node, error) {
	m := merger{r, cmp.Or(edit.options.onMatch, Merge)}
	edited, err := m.mergeFields(at, edit.fields)
	if edited != nil && err == nil && log != nil {
		c := Change{Action: Added, Value: edit.fieldsText, Path: formatPath(at.path), Line: at.line, NewElement: at.created}
		if at.shape() != nullShape && !at.created && m.strategy != Keep {
			c.Action, c.Strategy = Updated, m.strategy
		}
		c.Detail = c.detail("")
		*log = append(*log, c)
	}
	return edited, err
}

// merge lays a patch over the node at the place.
func (m merger) merge(at place, p *patch) (edited *yaml.Node, err error) {
	has, given := at.shape(), shapeOf(p.value)
	switch {
	case m.strategy == Keep && has != nullShape && (has != mappingShape || given != mappingShape):
	case m.strategy == Replace, at.typ.traits().merge == mergeWhole, has == scalarShape && given == scalarShape:
		edited, err = m.replace(at, p.value)
	case has != nullShape && has != given:
		err = refuse(ErrWrongType, "cannot merge %s into %s; fix the value, or use onMatch: replace", given, has)
	case given == listShape:
		edited, err = m.mergeList(at, p)
	case has == mappingShape:
		edited, err = m.mergeFields(at, p)
	default:
		edited = overwrite(&at, p.value)
	}
	return edited, at.locate(m.reader, err)
}

// overwrite returns a copy of value to take the place of a node that has nothing in common with it.
func overwrite(at *place, value *yaml.Node) *yaml.Node {
	at.draft.anchors.noteMoved(at.slot)
	return clone(value)
}

// mergeFields merges two mappings, and refuses a result that Kubernetes would, unless the old one was no better.
func (m merger) mergeFields(at place, p *patch) (out *yaml.Node, err error) {
	wasValid := at.typ.violation(m.reader, at.view) == ""
	outdated, deleted := m.outdatedField(&at, p), p.deleted
	if m.strategy == Keep {
		outdated, deleted = "", nil
	} else if err := m.checkCommand(&at, p); err != nil && m.strategy != Replace {
		return nil, err
	}
	for _, inner := range p.fields {
		if _, hasRival := at.typ.rivalIn(m.reader, at.view, inner.name); hasRival && m.strategy == Keep {
			continue
		}
		if m.addsNothing(&at, inner.name, inner.patch) {
			continue
		}
		out, err = m.editField(&at, out, inner.name, func(child place) (*yaml.Node, error) {
			if inner.name == outdated {
				return m.replace(child, inner.value)
			}
			return m.merge(child, inner.patch)
		})
		if err != nil {
			return nil, err
		}
	}

	if outdated != "" && valueAt(p.value, outdated) == nil {
		deleted = append(slices.Clip(deleted), outdated)
	}
	var gone []string
	for _, name := range deleted {
		if f := m.reader.field(at.view, name); f.source != absent {
			child := at.intoField(&f)
			if err := checkAbsence(&child, len(child.elements()), 0); err != nil {
				return nil, child.locate(m.reader, err)
			}
			gone = append(gone, name)
		}
	}
	// fields names what it deletes one by one, as in replicas: null for an autoscaler, so it is taken at its word.
	if out == nil && m.strategy == "" && m.onlyDefaults(&at, gone) {
		return nil, nil
	}
	out, err = m.deleteFields(&at, out, gone)
	if err != nil || out == nil || !wasValid {
		return out, err
	}
	if broken := at.typ.violation(m.reader, at.holding(out)); broken != "" {
		return nil, refuse(ErrAmbiguous, "the merged result would have %s, which Kubernetes refuses; "+
			"give both sides of that in the value, delete one with null, or use onMatch: replace", broken)
	}
	return out, nil
}

// outdatedField returns the field whose old value a patch makes meaningless, or "".
// The values of "In [a]" are not to be joined with those of "NotIn [b]".
func (m merger) outdatedField(at *place, p *patch) string {
	if at.typ == nil || at.typ.object.belongsTo.field == "" {
		return ""
	}
	pair := at.typ.object.belongsTo
	for _, f := range p.fields {
		if f.name == pair.other && textOf(f.value) != textOf(m.reader.lookup(at.view, pair.other).node) {
			return pair.field
		}
	}
	return ""
}

// addsNothing reports whether a value is empty, for a field that is as good as absent already.
// The server would drop it, and so it would be written again on every run.
func (m merger) addsNothing(at *place, name string, p *patch) bool {
	spec, value := at.typ.field(name), p.value
	if len(p.deleted) > 0 && len(p.fields) == 0 { // It only deletes, so it creates nothing.
		return m.reader.lookup(at.view, name).shape() == nullShape && m.strategy != ""
	}
	if !at.certain || len(value.Content) > 0 && shapeOf(value) == mappingShape || !spec.isUnset(m.reader, m.reader.open(value)) {
		return false
	}
	return spec.equalsAbsent(m.reader, at.view, m.reader.lookup(at.view, name))
}

// onlyDefaults reports whether the server would put all of these fields back just as they are.
func (m merger) onlyDefaults(at *place, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !at.certain || !at.typ.field(name).equalsAbsent(m.reader, at.view, m.reader.lookup(at.view, name))
	})
}

// editField edits one field of the mapping at the place. Like place.setField, it takes and returns
// the mapping's writable copy, which is nil until something has changed.
func (m merger) editField(at *place, out *yaml.Node, name string, edit func(place) (*yaml.Node, error)) (*yaml.Node, error) {
	f := m.reader.field(at.view, name)
	child := at.intoField(&f)
	var before view
	if at.typ.watches(name) {
		before = at.snapshot(&f)
	}
	edited, err := edit(child)
	if edited != nil && err == nil && at.typ.watches(name) {
		err = at.typ.checkChange(m.reader, at.view, name, before, child.holding(edited))
	}
	if edited != nil && err == nil {
		out, err = at.setField(out, &f, edited)
	}
	return out, child.locate(m.reader, err)
}

func (m merger) deleteFields(at *place, out *yaml.Node, names []string) (*yaml.Node, error) {
	if len(names) == 0 {
		return out, nil
	}
	if out == nil {
		out = at.draft.writable(at.view, mappingShape)
	}
	return out, at.draft.deleteFields(m.reader, at.holding(out), names)
}

// replace makes the node at the place equal to value.
// The parts of it that are right already keep their comments and their order.
func (m merger) replace(at place, value *yaml.Node) (edited *yaml.Node, err error) {
	switch has := at.shape(); {
	case at.node == nil || has != shapeOf(value):
		edited = overwrite(&at, value)
	case has == listShape:
		at.typing = at.ofList()
		l := listEditor{merger: m, at: at}
		err = l.makeEqual(value.Content)
		if l.changed {
			edited = l.at.node
		}
	case at.typ.fingerprint(m.reader, at.view) == at.typ.valueFingerprint(value):
	case has == mappingShape:
		edited, err = m.replaceFields(at, value)
	default:
		edited = overwrite(&at, value)
	}
	return edited, at.locate(m.reader, err)
}

func (m merger) replaceFields(at place, value *yaml.Node) (out *yaml.Node, err error) {
	var gone []string
	for _, f := range m.reader.fields(at.view) {
		if valueAt(value, f.name) == nil {
			gone = append(gone, f.name)
		}
	}
	for entry := range slices.Chunk(value.Content, 2) {
		out, err = m.editField(&at, out, entry[0].Value, func(child place) (*yaml.Node, error) { return m.replace(child, entry[1]) })
		if err != nil {
			return nil, err
		}
	}
	return m.deleteFields(&at, out, gone)
}

const nestedAdvice = "use onMatch: replace, or give this list an operation of its own, with or without exact: true"

// mergeList merges a list that is inside a matched element. docs/merging.md has the rules.
func (m merger) mergeList(at place, p *patch) (*yaml.Node, error) {
	at.typing = at.ofList()
	values := p.value.Content
	if len(at.elements()) == 0 {
		if err := checkAbsence(&at, 0, len(values)); err != nil {
			return nil, err
		}
		return m.replace(at, p.value)
	}
	switch {
	case len(values) == 0, at.mayBeDefaulted() && isPartOf(m.reader, p.value, at.view):
		return nil, nil
	case isCommandLine(&at, p):
		return m.mergeArguments(at, p)
	case p.listErr == nil && m.canJoin(&at, p.list):
		return editList(m.reader, at, p.list, nil)
	}
	return m.takeSuperset(at, p)
}

// canJoin reports whether a value that is not in the list is certain to be an addition,
// and not a changed version of an element.
func (m merger) canJoin(at *place, edit *listEdit) bool {
	if merge := at.typ.traits().merge; merge == mergeJoin || merge == mergeSuperset {
		return merge == mergeJoin
	}
	needsNames := false
	for i := range edit.additions {
		value := &edit.additions[i]
		switch {
		case !shapeOf(value.given).isCollection(), value.identity == byKey && value.typed:
		case value.uniqueName != "":
			needsNames = true
		default:
			return false
		}
	}
	for i := 0; needsNames && i < len(at.elements()); i++ {
		if element := m.reader.element(at.view, i); element.shape() == mappingShape && elementName(m.reader, element) == "" {
			return false
		}
	}
	return true
}

// takeSuperset keeps the list if it holds all the values, and takes them if they hold all of it.
func (m merger) takeSuperset(at place, p *patch) (*yaml.Node, error) {
	fingerprints := func(list view) map[string]bool {
		set := map[string]bool{}
		for i := range list.elements() {
			set[at.typ.elementType().fingerprint(m.reader, m.reader.element(list, i))] = true
		}
		return set
	}
	old, given := fingerprints(at.view), fingerprints(m.reader.open(p.value))
	switch {
	case isSubset(given, old):
		return nil, nil
	case isSubset(old, given):
		return m.replace(at, p.value)
	}
	return nil, refuse(ErrAmbiguous, "the list and the value each have an element that the other lacks, "+
		"and a new one may be an addition or a changed version of an old one; "+nestedAdvice)
}

func isSubset(part, whole map[string]bool) bool {
	for fingerprint := range part {
		if !whole[fingerprint] {
			return false
		}
	}
	return true
}

func isCommandLine(at *place, p *patch) bool {
	return at.typ.traits().merge == mergeArguments && holdsOnly(at.elements(), scalarShape) && holdsOnly(p.value.Content, scalarShape)
}

// commandUnit is a flag with its arguments, or a plain word. It spells --f=v as --f v.
type commandUnit struct {
	words  []*yaml.Node
	joined bool
}

func commandUnits(nodes []*yaml.Node) (units []commandUnit) {
	for _, group := range splitUnits(nodes) {
		var unit commandUnit
		for _, n := range group {
			unit.words = append(unit.words, newString(textOf(n), 0))
		}
		if flag := parseFlag(textOf(group[0])); flag.joined {
			unit = commandUnit{[]*yaml.Node{newString(flag.name, 0), newString(flag.value, 0)}, true}
		}
		units = append(units, unit)
	}
	return units
}

// lacking returns the indexes of the units that others does not hold. A repeat counts each time.
//
// Nothing says where a flag's arguments end: in "--port 80 serve", the last word may be a subcommand.
// So that unit also holds "--port 80" and "--port". "--port=80" holds only itself.
func lacking(units, others []commandUnit) (indexes []int) {
	var m matcher
	wanted := make([]int, len(units))
	for i, unit := range units {
		wanted[i], _ = m.add(typing{}, term{nodes: unit.words})
	}
	var r reader
	held := make([]int, len(m.terms))
	for _, other := range others {
		for _, h := range m.appendHits(nil, &r, r.open(newList(other.words...)), 0) {
			if !other.joined || h.to == len(other.words) {
				held[h.term]++
			}
		}
	}
	for i, index := range wanted {
		held[index]--
		if held[index] < 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// compareArguments returns the indexes of the value's units that the list lacks,
// and whether the value holds all of the list's.
func compareArguments(at *place, p *patch) (fresh []int, holdsAll bool) {
	old, given := commandUnits(at.elements()), commandUnits(p.value.Content)
	return lacking(given, old), len(lacking(old, given)) == 0
}

// mergeArguments merges the args of a matched container. New flags are added:
//
//	[serve, --port=80] and [serve, --trace]  =>  [serve, --port=80, --trace]
//
// A new plain word is refused, since it may be meant to replace an old one.
func (m merger) mergeArguments(at place, p *patch) (*yaml.Node, error) {
	fresh, holdsAll := compareArguments(&at, p)
	if len(fresh) == 0 {
		return nil, nil
	}
	if holdsAll {
		return m.replace(at, p.value)
	}

	oldNames := map[string]bool{}
	for _, n := range at.elements() {
		oldNames[nameOf(textOf(n))] = true
	}
	byFlag := p.list.options.byFlag
	units := splitUnits(p.value.Content)
	freshNames := map[string]bool{}
	for _, i := range fresh {
		word := units[i][0].Value
		name := nameOf(word)
		switch {
		case name == "", !byFlag && !parseFlag(word).isFlag():
			return nil, refuse(ErrAmbiguous, "%s is a plain word, such as a subcommand or a script, "+
				"that may be an addition or stand for an old one; "+nestedAdvice, jsonText(units[i][0]))
		case !byFlag && oldNames[name]:
			return nil, refuse(ErrAmbiguous, "%s is there with another value; add byFlag: true to replace it, or "+nestedAdvice, cmp.Or(shownAs(units[i][0]), name))
		}
		freshNames[name] = true
	}

	// Only these names are edited, so that a flag which is there in its other spelling stays.
	edit := &listEdit{options: editOptions{byFlag: true}, typing: at.typing, nested: true}
	for _, unit := range units {
		if freshNames[nameOf(unit[0].Value)] {
			edit.options.values = append(edit.options.values, unit...)
		}
	}
	if err := edit.compile(); err != nil {
		return nil, err
	}
	return editList(m.reader, at, edit, nil)
}

// checkCommand refuses to keep old args that the value lacks in a container whose command changes,
// since they were meant for the old command.
func (m merger) checkCommand(at *place, p *patch) error {
	args := slices.IndexFunc(p.fields, func(f fieldPatch) bool { return f.name == "args" })
	command := valueAt(p.value, "command")
	if args < 0 || command == nil && !slices.Contains(p.deleted, "command") {
		return nil
	}
	if untyped.fingerprint(m.reader, m.reader.lookup(at.view, "command")) == untyped.valueFingerprint(command) {
		return nil
	}
	f := m.reader.field(at.view, "args")
	child := at.intoField(&f)
	if child.typ.traits().merge != mergeArguments || !holdsOnly(child.elements(), scalarShape) {
		return nil
	}
	if _, holdsAll := compareArguments(&child, p.fields[args].patch); holdsAll {
		return nil
	}
	return child.locate(m.reader, refuse(ErrAmbiguous, "the command changes, so the old args may not suit it; "+nestedAdvice))
}
