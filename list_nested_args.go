package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file merges the args of a matched container.

func isCommandLine(at *place, p *patch) bool {
	return at.typ.traits().merge == mergeArguments && holdsOnly(at.elements(), scalar) && holdsOnly(p.value.Content, scalar)
}

// commandUnit is a flag with its arguments, or a plain word. It spells --f=v as --f v.
type commandUnit struct {
	words  []string
	joined bool
}

func commandUnits(nodes []*yaml.Node) (units []commandUnit) {
	for _, group := range splitUnits(nodes) {
		var unit commandUnit
		for _, n := range group {
			unit.words = append(unit.words, textOf(n))
		}
		if flag := parseFlag(unit.words[0]); flag.joined {
			unit = commandUnit{[]string{flag.name, flag.value}, true}
		}
		units = append(units, unit)
	}
	return units
}

// maxArguments bounds the work on a flag that thousands of words follow.
const maxArguments = 16

// lacking returns the indexes of the units that others does not hold. A repeat counts each time.
// The unit of a bare flag may run on into plain words, so it also holds what it starts with.
func lacking(units, others []commandUnit) (indexes []int) {
	held := map[string]int{}
	for _, other := range others {
		held[strings.Join(other.words, "\x00")]++
		for length := 1; length < min(len(other.words), maxArguments) && !other.joined; length++ {
			held[strings.Join(other.words[:length], "\x00")]++
		}
	}
	for i, unit := range units {
		text := strings.Join(unit.words, "\x00")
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
