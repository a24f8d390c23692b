package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file merges a list that is inside a matched element.

const nestedAdvice = "use onMatch: replace, or give this list an operation of its own, with or without exact: true"

func (t listTools) mergeList(at place, p *patch) (*yaml.Node, error) {
	at.typing = at.ofList()
	values := p.value.Content
	if len(at.elements()) == 0 {
		if err := checkPolicy(&at, 0, len(values)); err != nil {
			return nil, err
		}
		return t.replace(at, p.value)
	}
	switch {
	case len(values) == 0:
		return nil, nil
	case isCommandLine(&at, p):
		return t.mergeArguments(at, p)
	case p.listErr != nil:
		return t.takeSuperset(at, p)
	case t.canJoin(&at, p.list):
		return t.editList(at, p.list, nil)
	}
	return t.takeSuperset(at, p)
}

// canJoin reports whether a value that is not in the list is certain to be an addition,
// and not a changed version of an element.
func (t listTools) canJoin(at *place, edit *listEdit) bool {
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
		if element := t.reader.element(at.view, i); element.shape() == mapping && variableName(t.reader, element) == "" {
			return false
		}
	}
	return true
}

// takeSuperset keeps the list if it holds all the values, and takes them if they hold all of it.
func (t listTools) takeSuperset(at place, p *patch) (*yaml.Node, error) {
	tokens := func(list view) map[string]bool {
		set := map[string]bool{}
		for i := range list.elements() {
			set[at.typ.elementType().token(t.reader, t.reader.element(list, i))] = true
		}
		return set
	}
	old, given := tokens(at.view), tokens(t.reader.open(p.value))
	switch {
	case isSubset(given, old):
		return nil, nil
	case isSubset(old, given):
		return t.replace(at, p.value)
	}
	return nil, refuse(ErrAmbiguous, "the list and the value each have an element that the other lacks, "+
		"and a new one may be an addition or a changed version of an old one; "+nestedAdvice)
}

func isSubset(part, whole map[string]bool) bool {
	for token := range part {
		if !whole[token] {
			return false
		}
	}
	return true
}

func isCommandLine(at *place, p *patch) bool {
	return at.typ.traits().merge == mergeArguments && holdsOnly(at.elements(), scalar) && holdsOnly(p.value.Content, scalar)
}

// commandUnit is a flag with its arguments, or a plain word. It spells --f=v as --f v.
type commandUnit []string

func commandUnits(nodes []*yaml.Node) (units []commandUnit) {
	for _, group := range splitUnits(nodes) {
		var unit commandUnit
		for _, n := range group {
			unit = append(unit, textOf(n))
		}
		if flag := parseFlag(unit[0]); flag.joined {
			unit = commandUnit{flag.name, flag.value}
		}
		units = append(units, unit)
	}
	return units
}

// lacking returns the indexes of the units that others does not hold. A repeat counts each time.
// A flag's unit may run on into plain words, so a unit also holds what it starts with.
func lacking(units, others []commandUnit) (indexes []int) {
	held := map[string]int{}
	for _, other := range others {
		for length := range min(len(other), 16) {
			held[strings.Join(other[:length], "\x00")]++
		}
		held[strings.Join(other, "\x00")]++
	}
	for i, unit := range units {
		text := strings.Join(unit, "\x00")
		held[text]--
		if held[text] < 0 {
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

func (t listTools) mergeArguments(at place, p *patch) (*yaml.Node, error) {
	fresh, holdsAll := compareArguments(&at, p)
	if len(fresh) == 0 {
		return nil, nil
	}
	if holdsAll {
		return t.replace(at, p.value)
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
			return nil, refuse(ErrAmbiguous, "%s is there with another value; add byFlag: true to replace it, or "+nestedAdvice, name)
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
	return t.editList(at, edit, nil)
}

// checkCommand refuses to join new args to the old ones of a container whose command changes,
// since the old ones were meant for the old command.
func (t listTools) checkCommand(at *place, p *patch) error {
	args := slices.IndexFunc(p.fields, func(f fieldPatch) bool { return f.name == "args" })
	command := valueAt(p.value, "command")
	if args < 0 || command == nil && !slices.Contains(p.deleted, "command") {
		return nil
	}
	var untyped *schemaType
	if untyped.token(t.reader, t.reader.lookup(at.view, "command")) == untyped.valueToken(command) {
		return nil
	}
	f := t.reader.field(at.view, "args")
	child := at.intoField(&f)
	if !isCommandLine(&child, p.fields[args].patch) {
		return nil
	}
	if fresh, holdsAll := compareArguments(&child, p.fields[args].patch); len(fresh) == 0 || holdsAll {
		return nil
	}
	return child.locate(t.reader, refuse(ErrAmbiguous, "the command changes, so the old args may not suit it; "+nestedAdvice))
}
