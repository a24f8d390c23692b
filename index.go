package upsert

import "slices"

// index files a chain's operations under the literal names, or else kinds, that they target,
// so that a resource meets only those that may select it.
type index struct {
	byName, byKind map[string][]int
	others         []int
}

func newIndex(operations []*operation) index {
	x := index{byName: map[string][]int{}, byKind: map[string][]int{}}
	for i, op := range operations {
		file, words := x.byName, op.selector.literals(nameFact)
		if words == nil {
			file, words = x.byKind, op.selector.literals(kindFact)
		}
		if words == nil {
			x.others = append(x.others, i)
		}
		for _, word := range words {
			file[word] = append(file[word], i)
		}
	}
	return x
}

// literals returns the only values of f that s can match, or nil if they are not known.
func (s *Selector) literals(f fact) []string {
	for _, p := range s.patterns {
		if p.fact == f && p.regexp == nil {
			return slices.Compact(slices.Sorted(slices.Values(p.words)))
		}
	}
	return nil
}

// candidates returns the indexes of the operations that may select res, in order.
// It may use room for them.
func (x *index) candidates(r *reader, res *resource, room []int) []int {
	files := [4][]int{x.others, x.byKind[res.fact(r, kindFact)]}
	if len(x.byName) > 0 {
		files[2], files[3] = x.byName[res.fact(r, nameFact)], x.byName[res.fact(r, originalNameFact)]
	}
	filled := slices.DeleteFunc(files[:], func(file []int) bool { return len(file) == 0 })
	if len(filled) == 1 {
		return filled[0]
	}
	for _, file := range filled {
		room = append(room, file...)
	}
	slices.Sort(room)
	return slices.Compact(room)
}
