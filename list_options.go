package upsert

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// editOptions is the options that say what happens to a list.
type editOptions struct {
	values, remove       []*yaml.Node
	hasValues, hasRemove bool // The option was given, if only with nothing in it.

	mergeKey        [][]string
	onMatch         Strategy // Empty if it is not given.
	byFlag          bool
	allowDuplicates bool
	exact           bool

	position  Position   // Empty if it is not given.
	neighbour *yaml.Node // The pattern of Before or After.
}

// check refuses options that contradict each other.
func (o *editOptions) check() error {
	matches := o.mergeKey != nil || o.onMatch != "" || o.byFlag
	switch {
	case !o.hasValues && !o.hasRemove:
		return errors.New("the operation has neither values nor remove")
	case o.exact && (matches || o.allowDuplicates || o.hasRemove || o.position != ""):
		return errors.New("exact makes the list equal to the values, so it cannot go with " +
			"mergeKey, onMatch, byFlag, allowDuplicates, remove or a position")
	case o.allowDuplicates && matches:
		return errors.New("allowDuplicates never looks for a match, so it cannot go with mergeKey, onMatch or byFlag")
	case o.position != "" && !o.byFlag && o.removesAValue():
		return errors.New("remove never takes out one of the values, and an element that is there does not move; " +
			"to set the order, write the whole list with exact: true")
	case o.byFlag && !o.hasNames():
		return errors.New("byFlag has nothing to key, since no value is a flag or NAME=value, " +
			"or merges a list that has one; delete byFlag")
	}
	return nil
}

// removesAValue reports whether a pattern is one of the values, which with a position asks for a move.
func (o *editOptions) removesAValue() bool {
	values := map[string]bool{}
	for _, unit := range splitUnits(o.values) {
		values[untyped.valueToken(newList(unit...))] = true
	}
	return slices.ContainsFunc(splitUnits(o.remove), func(unit []*yaml.Node) bool {
		return values[untyped.valueToken(newList(unit...))]
	})
}

// allNodes lists the values and the patterns.
func (o *editOptions) allNodes() []*yaml.Node {
	return slices.Concat(o.values, o.remove, []*yaml.Node{o.neighbour})
}

// hasNames reports whether byFlag has something to key, or the operation is empty.
func (o *editOptions) hasNames() bool {
	isWord := func(pattern *yaml.Node) bool { return shapeOf(pattern) == scalar }
	return len(o.values)+len(o.remove) == 0 || holdsName(newList(o.values...)) ||
		slices.ContainsFunc(o.remove, isWord) || isWord(o.neighbour)
}

// holdsName reports whether any list in the value has a flag or a NAME=value.
func holdsName(value *yaml.Node) bool {
	return slices.ContainsFunc(value.Content, func(child *yaml.Node) bool {
		return value.Kind == yaml.SequenceNode && nameOf(textOf(child)) != "" || holdsName(child)
	})
}
