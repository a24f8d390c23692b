package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// editList applies l to the entered node n, which is a list or null.
func (e *editor) editList(n *yaml.Node, l *listEdit) *yaml.Node {
	if shapeOf(n) == null {
		n = newList()
	}
	e.checkShape(n.Content, l)
	edited := e.editItems(n.Content, l)
	if !edited.changed {
		return nil
	}
	if l.recheck && e.editItems(edited.nodes, l).changed {
		e.fail(refuse(ErrAmbiguous, "a second run would change the result again, since the operation's parts work against "+
			"each other; narrow remove or the position, use onMatch: replace, or split the operation"))
	}
	out := e.withContent(n, edited.nodes)
	out.FootComment = joinComments(edited.comments, out.FootComment)
	return out
}

// items is the content of a list as it is being edited. Until it has changed, it is the input's.
type items struct {
	nodes    []*yaml.Node
	changed  bool
	comments string // Those that stood below a removed element, and are not about it.
}

// editItems is the one list edit: remove, update what is there, add what is not.
func (e *editor) editItems(nodes []*yaml.Node, l *listEdit) items {
	s := items{nodes: nodes}
	e.remove(&s, l)
	var room [16]hit
	hits := l.wanted.find(&e.reader, s.nodes, room[:0])
	if l.onMatch != Keep && len(hits) > 0 {
		e.update(&s, l, hits)
	}
	e.add(&s, l, hits)
	return s
}

func (e *editor) checkShape(nodes []*yaml.Node, l *listEdit) {
	for _, pair := range [...][2]shape{{scalar, mapping}, {mapping, scalar}} {
		if value, other := pair[0], pair[1]; l.shapes[value] && holdsOnly(nodes, other) {
			e.fail(refuse(ErrWrongType, "a value is %s, but each element of this list is %s; write the value as one too", value, other))
		}
	}
}

func holdsOnly(nodes []*yaml.Node, want shape) (found bool) {
	for _, n := range nodes {
		if s := shapeOf(n); s == want {
			found = true
		} else if s != null {
			return false
		}
	}
	return found
}

func (e *editor) remove(s *items, l *listEdit) {
	hits := l.unwanted.find(&e.reader, s.nodes, nil)
	if len(hits) == 0 {
		return
	}
	spared := make([]bool, len(s.nodes))
	for _, h := range l.exact.find(&e.reader, s.nodes, nil) {
		for i := h.from; i < h.to; i++ {
			spared[i] = true
		}
	}
	swaps := swaps{}
	for _, h := range hits {
		if !slices.Contains(spared[h.from:h.to], false) {
			continue
		}
		pattern := &l.unwanted.entries[h.entry]
		if _, bare := flagOf(pattern.nodes[0]); bare && pattern.flag != "" && pattern.arity == 0 && unitLength(s.nodes[h.from:], 1) > 1 {
			e.fail(refuse(ErrAmbiguous, "%[1]s is followed by a word that may be its argument; "+
				"remove %[1]s=x to take the word too, or %[1]s=true to leave it", pattern.flag))
		}
		if swaps.drop(h) {
			e.record(l, Removed, pattern, byName(pattern))
		}
	}
	e.rebuild(s, swaps)
}

func (e *editor) update(s *items, l *listEdit, hits []hit) {
	swaps := swaps{}
	var flags map[int][]hit
	for _, h := range hits {
		switch value := &l.wanted.entries[h.entry]; {
		case value.flag != "":
			if flags == nil {
				flags = map[int][]hit{}
			}
			flags[h.entry] = append(flags[h.entry], h)
		case value.key != nil:
			old := s.nodes[h.from]
			if earlier := swaps[h.from]; earlier != nil {
				old = earlier[0]
			}
			e.push(step{kind: indexStep, index: h.from})
			updated := e.overlay(old, value.nodes[0], value.patch)
			if e.pop(); updated != nil {
				swaps[h.from] = []*yaml.Node{e.replacing(old, updated)}
				e.record(l, Updated, value, how(value))
			}
		}
	}
	for _, h := range hits {
		if all := flags[h.entry]; all != nil && all[0] == h {
			e.updateFlag(s.nodes, l, all, swaps)
		}
	}
	e.rebuild(s, swaps)
}

// updateFlag puts a flag's values in the place of the first of its occurrences.
func (e *editor) updateFlag(nodes []*yaml.Node, l *listEdit, occurrences []hit, swaps swaps) {
	first := occurrences[0]
	value := &l.wanted.entries[first.entry]
	same := func(a, b *yaml.Node) bool { return l.wanted.token(&e.reader, a) == l.wanted.token(&e.reader, b) }
	var present []*yaml.Node
	for _, h := range occurrences {
		present = append(present, nodes[h.from:h.to]...)
	}
	if slices.EqualFunc(present, value.nodes, same) {
		return
	}
	for _, h := range occurrences {
		swaps.drop(h)
	}
	for i, n := range value.nodes {
		at := min(first.from+i, first.to-1)
		switch old := nodes[at]; {
		case at < first.from+i:
			n = clone(n)
		case same(old, n):
			n = old
		default:
			n = e.replacing(old, clone(n))
		}
		swaps[at] = append(swaps[at], n)
	}
	e.record(l, Updated, value, byName(value))
}

// swaps maps an index in a list to the nodes that take its place: none, to remove it.
type swaps map[int][]*yaml.Node

// drop removes an occurrence, and reports whether any of it was still there.
func (s swaps) drop(h hit) bool {
	before := len(s)
	for i := h.from; i < h.to; i++ {
		s[i] = nil
	}
	return len(s) > before
}

func (e *editor) rebuild(s *items, swaps swaps) {
	if len(swaps) == 0 {
		return
	}
	out := newList(make([]*yaml.Node, 0, len(s.nodes))...)
	var comments []string
	for i, old := range s.nodes {
		nodes, swapped := swaps[i]
		if !swapped {
			out.Content = append(out.Content, old)
		} else if len(nodes) == 0 && old != nil {
			if e.discard(old); old.FootComment != "" {
				comments = append(comments, old.FootComment)
			}
		}
		for _, n := range nodes {
			if out.Content = append(out.Content, n); n != old {
				place(out, len(out.Content)-1, n)
			}
		}
	}
	*s = items{out.Content, true, joinComments(s.comments, strings.Join(comments, "\n"))}
}

func how(value *entry) string {
	if value.patch != nil {
		return "merged"
	}
	return "replaced"
}

func byName(value *entry) string {
	if value.flag != "" {
		return "by flag"
	}
	return ""
}
