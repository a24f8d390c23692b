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
// It may use buffer to hold them.
func (x *operationIndex) candidates(res *resource, buffer []int) []int {
	groups := [4][]int{x.others, x.byKind[res.fact(kindFact)]}
	if len(x.byName) > 0 {
		groups[2] = x.byName[res.fact(nameFact)]
		groups[3] = x.byName[res.fact(originalNameFact)]
	}
	filled := slices.DeleteFunc(groups[:], func(group []int) bool { return len(group) == 0 })
	if len(filled) == 1 {
		return filled[0]
	}
	for _, group := range filled {
		buffer = append(buffer, group...)
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}
