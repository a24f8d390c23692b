package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// key is the fields that identify an element.
type key []keyField

type keyField struct {
	path       []string
	anyMapping bool // Any mapping here will do: a pattern's {}.
}

// in reports whether one of an operation's values has the field.
func (f keyField) in(value *yaml.Node) bool {
	return shapeOf(new(reader).lookup(value, f.path...)) != null
}

// patternKey is the key under which an element that has all of pattern's fields equals it.
func patternKey(pattern *yaml.Node, path []string) (k key) {
	if shapeOf(pattern) != mapping || len(pattern.Content) == 0 {
		return key{{path, shapeOf(pattern) == mapping}}
	}
	for i := 1; i < len(pattern.Content); i += 2 {
		k = append(k, patternKey(pattern.Content[i], append(slices.Clip(path), pattern.Content[i-1].Value))...)
	}
	return k
}

// entry is one unit of an operation's values or patterns.
type entry struct {
	nodes []*yaml.Node // One element, or flags with their arguments.
	key   key          // Nil unless fields identify it.
	flag  string       // Empty unless a flag's name identifies it.
	arity int          // The arguments that an occurrence of that flag takes along.
	patch *patch       // How to merge it. Nil to replace.
	text  string       // For reports.
}

// matcher finds entries in a list. Every kind of identity is a sequence of tokens: a plain
// value is one, a flag and its arguments are one each, and so are the fields of a key.
// The sequences are held in tries, so that one pass over a list finds all the entries.
type matcher struct {
	rule        *listRule
	entries     []entry
	plain       trie // Scalars, flags with their arguments, and whole collections.
	flags       trie // Flags by name.
	keyed       []keyedTrie
	collections bool // Whether plain holds any collection.
}

type trie struct {
	next  map[string]*trie
	entry int // 1 more than the index of the entry that ends here, or 0.
}

type keyedTrie struct {
	key  key
	root *trie
}

func (t *trie) grow(token string) *trie {
	if t.next[token] == nil {
		if t.next == nil {
			t.next = map[string]*trie{}
		}
		t.next[token] = new(trie)
	}
	return t.next[token]
}

// add takes in e, unless it has an entry of that identity, which it then returns.
func (m *matcher) add(e entry) (twin *entry) {
	var r reader
	t := &m.plain
	switch {
	case e.flag != "":
		t = m.flags.grow(e.flag)
	case e.key != nil:
		t = m.trieFor(e.key)
		for _, f := range e.key {
			t = t.grow(m.fieldToken(&r, e.nodes[0], f))
		}
	default:
		m.collections = m.collections || shapeOf(e.nodes[0]) >= list
		for _, n := range e.nodes {
			t = t.grow(m.token(&r, n))
		}
	}
	if t.entry > 0 {
		return &m.entries[t.entry-1]
	}
	m.entries = append(m.entries, e)
	t.entry = len(m.entries)
	return nil
}

func (m *matcher) trieFor(k key) *trie {
	for _, other := range m.keyed {
		if slices.EqualFunc(k, other.key, func(a, b keyField) bool { return a.anyMapping == b.anyMapping && slices.Equal(a.path, b.path) }) {
			return other.root
		}
	}
	m.keyed = append(m.keyed, keyedTrie{k, new(trie)})
	return m.keyed[len(m.keyed)-1].root
}

// hit is an occurrence of an entry in a list, at items[from:to].
type hit struct{ entry, from, to int }

// find appends every occurrence of m's entries in items to hits, in list order.
func (m *matcher) find(r *reader, items []*yaml.Node, hits []hit) []hit {
	for i := 0; i < len(items) && len(m.entries) > 0; i++ {
		s := shapeOf(items[i])
		if s == mapping {
			for _, k := range m.keyed {
				t := k.root
				for j := 0; j < len(k.key) && t != nil; j++ {
					t = t.next[m.fieldToken(r, items[i], k.key[j])]
				}
				if t != nil {
					hits = append(hits, hit{t.entry - 1, i, i + 1})
				}
			}
		}
		if m.flags.next != nil {
			if name, _ := flagOf(items[i]); m.flags.next[name] != nil {
				found := m.flags.next[name].entry - 1
				hits = append(hits, hit{found, i, i + unitLength(items[i:], m.entries[found].arity)})
			}
		}
		if s >= list && !m.collections {
			continue
		}
		for t, j := &m.plain, i; t.next != nil && j < len(items) && (j == i || shapeOf(items[j]) == scalar); j++ {
			if t = t.next[m.token(r, items[j])]; t == nil {
				break
			}
			if t.entry > 0 {
				hits = append(hits, hit{t.entry - 1, i, j + 1})
			}
		}
	}
	return hits
}

// token reads an element as the list's type, so that a bare 80 in args is the value "80".
func (m *matcher) token(r *reader, n *yaml.Node) string {
	if shapeOf(n) == scalar {
		n, _ = m.rule.convert(deref(n))
	}
	return r.token(n)
}

func (m *matcher) fieldToken(r *reader, element *yaml.Node, f keyField) string {
	n := r.lookup(element, f.path...)
	switch s := shapeOf(n); {
	case f.anyMapping && s == mapping:
		return mappingToken
	case m.rule.defaultTCP && s == null && len(f.path) == 1 && f.path[0] == "protocol":
		return "TCP"
	}
	return r.token(borrowed(n)) // The element may have been an alias.
}
