package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file merges the args of a matched container.

func isCommandLine(at *place, p *patch) bool {
	return at.typ.traits().merge == mergeArguments && holdsOnly(at.elements(), scalar) && holdsOnly(p.value.Content, scalar)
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
		wanted[i], _ = m.add(typing{}, entry{nodes: unit.words})
	}
	var r reader
	held := make([]int, len(m.entries))
	for _, other := range others {
		for _, h := range m.appendHits(nil, &r, r.open(newList(other.words...)), 0) {
			if !other.joined || h.to == len(other.words) {
				held[h.entry]++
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
