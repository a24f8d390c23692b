package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// An index pays only for a long list that is searched again and again.
const (
	minIndexedLength   = 64
	minIndexedSearches = 4
)

// Reading the whole list is cheaper than looking up many tokens, or than finding many elements
// that have moved.
const (
	manyTokens = 64
	maxMoved   = 4
)

// listIndexes spares thousands of operations on one list from each reading all of it.
// An index only narrows the positions to test, so what is stale in it does no harm.
type listIndexes map[*yaml.Node]*listIndex

type listIndex struct {
	searches int
	columns  map[columnID]*columnIndex
}

type columnIndex struct {
	column   *column
	elements map[string][]sighting // By token.
}

// sighting is an element, and where it stood when it was last seen.
type sighting struct {
	slot     *yaml.Node
	position int
}

// search notes a search of a list. It returns the list's index, or nil if it has none yet.
func (all listIndexes) search(list view) *listIndex {
	if len(list.elements()) < minIndexedLength {
		return nil
	}
	x := all[list.node]
	if x == nil {
		x = &listIndex{columns: map[columnID]*columnIndex{}}
		all[list.node] = x
	}
	x.searches++
	if x.searches < minIndexedSearches {
		return nil
	}
	return x
}

// noteWritten must be told of the elements from:to of a list after they are added or changed.
func (all listIndexes) noteWritten(r *reader, list view, from, to int) {
	if x := all[list.node]; x != nil {
		for _, c := range x.columns {
			c.read(r, list, from, to)
		}
	}
}

func (c *columnIndex) read(r *reader, list view, from, to int) {
	for i := from; i < to; i++ {
		element := r.element(list, i)
		token, ok := c.column.token(r, element)
		seen := sighting{element.slot, i}
		if others := c.elements[token]; ok && (others == nil || others[len(others)-1] != seen) {
			c.elements[token] = append(others, seen)
		}
	}
}

// appendPositions appends the positions of the elements that may have the token in the column.
func (x *listIndex) appendPositions(positions []int, r *reader, list view, col *column, token string) []int {
	content := list.elements()
	c := x.columns[col.id]
	if c == nil {
		c = &columnIndex{col, map[string][]sighting{}}
		c.read(r, list, 0, len(content))
		x.columns[col.id] = c
	}
	moved := map[*yaml.Node]bool{}
	for _, seen := range c.elements[token] {
		if seen.position < len(content) && content[seen.position] == seen.slot {
			positions = append(positions, seen.position)
		} else {
			moved[seen.slot] = true
		}
	}
	if len(moved) > maxMoved {
		return appendAllPositions(positions, len(content))
	}
	for slot := range moved {
		for i, n := range content {
			if n == slot {
				positions = append(positions, i)
			}
		}
	}
	return positions
}

func appendAllPositions(positions []int, length int) []int {
	positions = slices.Grow(positions, length)
	for i := range length {
		positions = append(positions, i)
	}
	return positions
}

// candidates appends the positions at which an entry of the lookups may start, in order.
func (l *listEditor) candidates(positions []int, lookups []lookup) []int {
	length := len(l.at.elements())
	tokens := 0
	for _, one := range lookups {
		tokens += len(one.root.next)
	}
	var x *listIndex
	if tokens < manyTokens {
		x = l.indexes.search(l.at.view)
	}
	if x == nil {
		return appendAllPositions(positions, length)
	}
	for _, one := range lookups {
		for token := range one.root.next {
			positions = x.appendPositions(positions, l.reader, l.at.view, &one.columns[0], token)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}
