package upsert

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// column is one thing that can be read from each element of a list, as a token.
type column struct {
	id   columnID
	path []string     // For the kinds that read a field.
	spec *schemaField // What Kubernetes knows of that field, or nil.
}

// columnID is equal for two columns that read the same tokens.
type columnID struct {
	kind columnKind
	list *schemaType // The type whose conversions and defaults hold, or nil.
	path string
}

type columnKind uint8

const (
	scalarColumn     columnKind = iota // An element that is a scalar.
	collectionColumn                   // An element that is a list or a mapping.
	nameColumn                         // The name of a flag or of NAME=value.
	fieldColumn                        // A field of an element.
	mappingColumn                      // Whether a field is a mapping, for the {} in a pattern.
)

// token reads the column, and reports whether the element has it.
func (c *column) token(r *reader, element view) (token string, ok bool) {
	list, shape := c.id.list, element.shape()
	switch c.id.kind {
	case scalarColumn:
		if shape == scalar && list != nil && list.list.converts {
			return scalarToken(convertScalar(element.node, list.element)), true
		}
		if shape.isCollection() {
			return "", false
		}
		return scalarToken(element.node), true
	case collectionColumn:
		if !shape.isCollection() {
			return "", false
		}
		return list.elementType().token(r, element), true
	case nameColumn:
		name := nameOf(textOf(element.node))
		return name, name != ""
	case mappingColumn:
		return "", r.lookup(element, c.path...).shape() == mapping
	default:
		return c.fieldToken(r, element), shape == mapping
	}
}

func (c *column) fieldToken(r *reader, element view) string {
	value := r.lookup(element, c.path...)
	switch {
	case c.spec == nil:
		return untyped.token(r, value)
	case value.shape() == null && c.spec.fallback != nil && c.id.list.keyFits(r, element):
		return c.spec.fallback.Value
	}
	return c.spec.typ.token(r, value)
}

// key is the fields that identify an element.
type key []column

func newKey(paths [][]string, list *schemaType) key {
	k := make(key, len(paths))
	for i, path := range paths {
		k[i] = column{columnID{fieldColumn, list, strings.Join(path, "\x00")}, path, list.elementType().fieldAt(path)}
	}
	return k
}

// patternKey is the key under which an element that has all of a pattern's fields equals it.
func patternKey(pattern *yaml.Node, list *schemaType) key {
	k := newKey(leafPaths(pattern, nil), list)
	for i := range k {
		if shapeOf(valueAt(pattern, k[i].path...)) == mapping {
			k[i].id.kind = mappingColumn
		}
	}
	return k
}

// leafPaths lists the paths to all in value that is not a mapping with fields.
func leafPaths(value *yaml.Node, path []string) (paths [][]string) {
	if shapeOf(value) != mapping || len(value.Content) == 0 {
		return [][]string{path}
	}
	for entry := range slices.Chunk(value.Content, 2) {
		paths = append(paths, leafPaths(entry[1], append(slices.Clip(path), entry[0].Value))...)
	}
	return paths
}

func (k key) String() string {
	names := make([]string, len(k))
	for i, c := range k {
		names[i] = strings.Join(c.path, ".")
	}
	return strings.Join(names, ", ")
}

// matcher finds entries in a list. Every identity is a sequence of tokens: a plain value is one,
// a flag and its arguments are one each, and so are the fields of a key. The sequences are held in
// tries, so that one pass over a list finds all the entries.
type matcher struct {
	entries []entry
	lookups []lookup
}

// lookup holds the entries that are identified by the same columns.
type lookup struct {
	columns key
	root    *trie
}

type trie struct {
	next  map[string]*trie
	ends  bool // An entry ends here.
	entry int
}

func (t *trie) grow(token string) *trie {
	if t.next == nil {
		t.next = map[string]*trie{}
	}
	if t.next[token] == nil {
		t.next[token] = new(trie)
	}
	return t.next[token]
}

// add takes in e, for a list of the typing t. It returns the index of the entry with e's identity
// and, if that is an earlier one, the entry too.
func (m *matcher) add(t typing, e entry) (index int, twin *entry) {
	columns := e.columns(t)
	node := m.trieFor(columns)
	if e.identity == byName {
		node = node.grow(e.name)
	} else {
		var r reader
		for _, n := range e.nodes {
			for i := range columns {
				token, _ := columns[i].token(&r, r.open(n))
				node = node.grow(token)
			}
		}
	}
	if node.ends {
		return node.entry, &m.entries[node.entry]
	}
	node.ends, node.entry = true, len(m.entries)
	m.entries = append(m.entries, e)
	return node.entry, nil
}

func (e *entry) columns(t typing) key {
	var id columnID
	switch {
	case e.identity == byKey:
		return e.key
	case e.identity == byName:
		id = columnID{kind: nameColumn}
	case !shapeOf(e.nodes[0]).isCollection():
		id = columnID{kind: scalarColumn, list: t.typ}
	case t.builtIn:
		id = columnID{kind: collectionColumn, list: t.typ}
	default:
		id = columnID{kind: collectionColumn}
	}
	return key{{id: id}}
}

func (m *matcher) trieFor(columns key) *trie {
	for _, other := range m.lookups {
		if slices.EqualFunc(columns, other.columns, func(a, b column) bool { return a.id == b.id }) {
			return other.root
		}
	}
	root := new(trie)
	m.lookups = append(m.lookups, lookup{columns, root})
	return root
}

// keyCount is the number of different keys among the entries.
func (m *matcher) keyCount() (count int) {
	for _, l := range m.lookups {
		if l.columns[0].path != nil {
			count++
		}
	}
	return count
}

// hit is an occurrence of an entry in a list, at the elements from:to.
type hit struct{ entry, from, to int }

// appendHits appends the occurrences that start at element i of a list.
func (m *matcher) appendHits(hits []hit, r *reader, list view, i int) []hit {
	element := r.element(list, i)
	for j := range m.lookups {
		columns, node := m.lookups[j].columns, m.lookups[j].root
		for c := 0; c < len(columns) && node != nil; c++ {
			node = node.follow(&columns[c], r, element)
		}
		// A flag's arguments carry its sequence on into the elements after it.
		for end := i + 1; node != nil; end++ {
			if node.ends {
				hits = append(hits, hit{node.entry, i, end})
			}
			if node.next == nil || end == len(list.node.Content) {
				break
			}
			node = node.follow(&columns[0], r, r.element(list, end))
		}
	}
	return hits
}

func (t *trie) follow(c *column, r *reader, element view) *trie {
	token, ok := c.token(r, element)
	if !ok {
		return nil
	}
	return t.next[token]
}

// endOfFlags is the word after which a program takes nothing for a flag of its own.
const endOfFlags = "--"

func isArgument(n *yaml.Node) bool {
	return shapeOf(n) == scalar && !parseFlag(textOf(n)).isFlag() && textOf(n) != endOfFlags
}

// unitLength is the number of nodes that belong with the first: itself and, if it is a bare flag,
// its arguments.
func unitLength(nodes []*yaml.Node) int {
	length := 1
	if parseFlag(textOf(nodes[0])).isBare() {
		for length < len(nodes) && isArgument(nodes[length]) {
			length++
		}
	}
	return length
}

// splitUnits groups each flag with its arguments.
func splitUnits(nodes []*yaml.Node) (units [][]*yaml.Node) {
	for len(nodes) > 0 {
		length := unitLength(nodes)
		units = append(units, nodes[:length:length])
		nodes = nodes[length:]
	}
	return units
}

// wordClass is a hint of whether a word could be the old value of a flag.
type wordClass uint8

const (
	textWord wordClass = iota
	numberWord
	switchWord // true or false
)

func classOf(word string) wordClass {
	_, notNumber := strconv.ParseFloat(word, 64)
	switch {
	case isTrueOrFalse(word):
		return switchWord
	case notNumber == nil && strings.ContainsFunc(word, unicode.IsDigit):
		return numberWord
	}
	return textWord
}

// flagSpelling is how an entry's values for one flag are written.
type flagSpelling struct {
	arguments int                  // The most that any "--f a b" has.
	joined    [switchWord + 1]bool // The classes of the values in "--f=v".
}

func (e *entry) spelling() (s flagSpelling) {
	for _, unit := range splitUnits(e.nodes) {
		s.arguments = max(s.arguments, len(unit)-1)
		if flag := parseFlag(unit[0].Value); flag.joined {
			s.joined[classOf(flag.value)] = true
		}
	}
	return s
}

// argumentsOf counts the words that go with an occurrence of a flag, which is the first of nodes.
// It is not certain if the flag has a word after it that is unlike the new value.
func (s flagSpelling) argumentsOf(nodes []*yaml.Node) (count int, certain bool) {
	words := unitLength(nodes) - 1
	switch {
	case words == 0 || s.arguments > 0:
		return min(words, s.arguments), true
	case s.joined[classOf(textOf(nodes[1]))]:
		return 1, true
	}
	return 0, !s.joined[textWord] && !s.joined[numberWord]
}

// argumentsToRemove is argumentsOf for a pattern, in which --f=x is the way to ask for the word.
func (e *entry) argumentsToRemove(nodes []*yaml.Node) int {
	count, certain := e.spelling().argumentsOf(nodes)
	if !certain {
		return 1
	}
	return count
}

// sameWord compares by text, as the program that gets the words does.
func sameWord(a, b *yaml.Node) bool { return textOf(a) == textOf(b) }

// In an env list, $(NAME) sees only the variables before it.

func elementName(r *reader, element view) string { return textOf(r.lookup(element, "name").node) }

func variableValue(r *reader, element view) string { return textOf(r.lookup(element, "value").node) }

// references lists the names that text refers to. As in Kubernetes, $$ is a plain dollar sign.
func references(text string) (names []string) {
	for {
		_, rest, found := strings.Cut(text, "$")
		if !found {
			return names
		}
		text = strings.TrimPrefix(rest, "$")
		if inside, opens := strings.CutPrefix(rest, "("); opens {
			name, after, closes := strings.Cut(inside, ")")
			if !closes {
				return names
			}
			names = append(names, name)
			text = after
		}
	}
}

// checkOrder refuses references from a position to variables after it. The subject is for the message.
func checkOrder(positions map[string]int, position int, refersTo []string, subject string) error {
	later := slices.IndexFunc(refersTo, func(name string) bool {
		at, defined := positions[name]
		return defined && at > position
	})
	if later < 0 {
		return nil
	}
	return refuse(ErrAmbiguous, "%s refers to $(%s), which stands later and so would not be expanded; "+
		"remove it in an earlier operation, and add it with after: {name: %[2]s}", subject, refersTo[later])
}

// variablePositions returns the first position of each name.
func variablePositions(r *reader, list view) map[string]int {
	positions := map[string]int{}
	for i := len(list.elements()) - 1; i >= 0; i-- {
		positions[elementName(r, r.element(list, i))] = i
	}
	return positions
}

// firstReferrer returns the position of the first entry that refers to name, or else the list's length.
func firstReferrer(r *reader, list view, name string) int {
	for i := range list.elements() {
		if slices.Contains(references(variableValue(r, r.element(list, i))), name) {
			return i
		}
	}
	return len(list.elements())
}
