package upsert

import "slices"

// operationIndex lists a chain's operations under the literal names, or else kinds, that they
// target, so that a resource meets only those that may select it.
type operationIndex struct {
	byName, byKind map[string][]int
	others         []int
}

func newOperationIndex(operations []*operation) operationIndex {
	x := operationIndex{byName: map[string][]int{}, byKind: map[string][]int{}}
	add := func(table map[string][]int, words []string, operation int) {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			table[word] = append(table[word], operation)
		}
	}
	for i, op := range operations {
		names, kinds := op.target.literals(nameFact), op.target.literals(kindFact)
		switch {
		case names != nil:
			add(x.byName, names, i)
		case kinds != nil:
			add(x.byKind, kinds, i)
		default:
			x.others = append(x.others, i)
		}
	}
	return x
}

// candidates returns the indexes of the operations that may select res, in order.
func (x *operationIndex) candidates(res *resource) []int {
	found := union(x.others, x.byKind[res.fact(kindFact)])
	if len(x.byName) > 0 {
		found = union(found, x.byName[res.fact(nameFact)])
		found = union(found, x.byName[res.fact(originalNameFact)])
	}
	return found
}

// union joins two sorted sets. It may return one of them.
func union(a, b []int) []int {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0, slices.Equal(a, b):
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
