package upsert

// This file finds an operation's terms in a list. It also knows the two kinds of list whose elements
// belong together: a command line, where a flag has arguments, and env, where a variable refers to others.

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// facet is one thing that can be read from each element of a list, as a fingerprint.
type facet struct {
	id   facetID
	path []string     // For the kinds that read a field.
	spec *schemaField // What Kubernetes knows of that field, or nil.
	test nodeTest     // For a regexFacet.
}

// facetID is equal for two facets that read the same fingerprints.
type facetID struct {
	kind facetKind
	list *schemaType // The type whose conversions and defaults hold, or nil.
	path string
}

type facetKind uint8

const (
	scalarFacet     facetKind = iota // An element that is a scalar.
	collectionFacet                  // An element that is a list or a mapping.
	nameFacet                        // The name of a flag or of NAME=value.
	fieldFacet                       // A field of an element.
	mappingFacet                     // Whether a field is a mapping, for the {} in a pattern.
	absentFacet                      // Whether a field is absent, for a null in a pattern.
	regexFacet                       // Whether a field fits a part of a pattern that holds a regular expression.
)

// fingerprint reads the facet, and reports whether the element has it.
func (c *facet) fingerprint(r *reader, element view) (fingerprint string, ok bool) {
	list, shape := c.id.list, element.shape()
	switch c.id.kind {
	case scalarFacet:
		if shape == scalarShape && list != nil && list.list.converts {
			return list.element.fingerprint(r, r.open(convertScalar(element.node, list.element))), true
		}
		if shape.isCollection() {
			return "", false
		}
		return scalarFingerprint(element.node), true
	case collectionFacet:
		if !shape.isCollection() {
			return "", false
		}
		return list.elementType().fingerprint(r, element), true
	case nameFacet:
		name := nameOf(textOf(element.node))
		return name, name != ""
	case mappingFacet:
		return "", r.lookup(element, c.path...).shape() == mappingShape
	case regexFacet:
		_, value := c.read(r, element)
		return "", c.test(r, value)
	case absentFacet:
		owner, value := c.read(r, element)
		return "", shape == mappingShape && (value.shape() == nullShape || c.spec.equalsAbsent(r, owner, value))
	default:
		return c.fieldFingerprint(r, element), shape == mappingShape
	}
}

// fieldFingerprint reads a field of an element. An absent one counts as its default.
func (c *facet) fieldFingerprint(r *reader, element view) string {
	owner, value := c.read(r, element)
	if c.spec == nil {
		return untyped.fingerprint(r, value)
	}
	if c.spec.isUnset(r, value) {
		if c.spec.defaults == nil || owner.shape() != mappingShape || !c.id.list.keyFits(r, element) {
			return nullFingerprint
		}
		value = r.open(c.spec.defaultIn(r, owner))
		if c.spec.isUnset(r, value) {
			return nullFingerprint
		}
	}
	return c.spec.typ.fingerprint(r, value)
}

// read returns the facet's field, and the object that has it.
func (c *facet) read(r *reader, element view) (owner, value view) {
	last := len(c.path) - 1
	owner = r.lookup(element, c.path[:last]...)
	return owner, r.lookup(owner, c.path[last])
}

// listKey is the fields that identify an element.
type listKey []facet

func newKey(paths [][]string, list *schemaType) listKey {
	k := make(listKey, len(paths))
	for i, path := range paths {
		k[i] = facet{id: facetID{fieldFacet, list, strings.Join(path, "\x00")}, path: path, spec: list.elementType().fieldAt(path)}
	}
	return k
}

// patternKey is the key under which an element that has all of a pattern's fields equals it.
func patternKey(pattern *yaml.Node, list *schemaType) listKey {
	k := newKey(leafPaths(pattern, nil), list)
	for i := range k {
		switch leaf := valueAt(pattern, k[i].path...); {
		case holdsRegex(leaf):
			k[i].id.kind, k[i].test = regexFacet, testOf(leaf)
			k[i].id.path += "\x00" + jsonText(leaf)
		case shapeOf(leaf) == mappingShape:
			k[i].id.kind = mappingFacet
		case shapeOf(leaf) == nullShape:
			k[i].id.kind = absentFacet
		}
	}
	return k
}

// A nodeTest stands in for equality, where a pattern holds a regular expression.
type nodeTest func(r *reader, v view) bool

// testOf returns the test for equality with a pattern, in which a regular expression equals any scalar that it matches.
func testOf(pattern *yaml.Node) nodeTest {
	if isRegex(pattern) {
		expression, _ := compileTextPattern(pattern.Value) // conformRegex has checked it.
		return func(_ *reader, v view) bool { return v.shape() == scalarShape && expression.matches(v.node.Value) }
	}
	if !holdsRegex(pattern) {
		want := untyped.valueFingerprint(pattern)
		return func(r *reader, v view) bool { return untyped.fingerprint(r, v) == want }
	}
	var tests []nodeTest
	for i := range entryCount(pattern) {
		tests = append(tests, testOf(pattern.Content[(i+1)*entryWidth(pattern)-1]))
	}
	return func(r *reader, v view) bool {
		fits := v.shape() == shapeOf(pattern) && len(v.node.Content) == len(pattern.Content)
		for i := 0; fits && i < len(tests); i++ {
			if pattern.Kind == yaml.MappingNode {
				fits = tests[i](r, r.lookup(v, pattern.Content[2*i].Value))
			} else {
				fits = tests[i](r, r.element(v, i))
			}
		}
		return fits
	}
}

// leafPaths lists the paths to all in value that is not a mapping with fields.
func leafPaths(value *yaml.Node, path []string) (paths [][]string) {
	if shapeOf(value) != mappingShape || len(value.Content) == 0 {
		return [][]string{path}
	}
	for entry := range slices.Chunk(value.Content, 2) {
		paths = append(paths, leafPaths(entry[1], append(slices.Clip(path), entry[0].Value))...)
	}
	return paths
}

func (k listKey) String() string {
	names := make([]string, len(k))
	for i, c := range k {
		names[i] = strings.Join(c.path, ".")
	}
	return strings.Join(names, ", ")
}

func (k listKey) equal(other listKey) bool {
	return slices.EqualFunc(k, other, func(a, b facet) bool { return a.id == b.id })
}

// fingerprint reads all the key's fields of an element.
func (k listKey) fingerprint(r *reader, element view) string {
	var all []byte
	for i := range k {
		all = appendCounted(all, k[i].fieldFingerprint(r, element))
	}
	return string(all)
}

// keysOf returns the keys that must stay unique in a list of the typing t, and that some fields may change.
// Without a key, a list's elements are known by their names.
func keysOf(t typing, fields *yaml.Node) (keys []listKey) {
	add := func(paths [][]string, list *schemaType) {
		if slices.ContainsFunc(paths, func(path []string) bool {
			return directive(fields, fromKey) != nil || mentionsField(fields, path[len(path)-1])
		}) {
			keys = append(keys, newKey(paths, list))
		}
	}
	for list := t.typ; list != nil; list = list.list.alternative {
		add(list.list.key, list)
	}
	if traits := t.typ.traits(); traits.key == nil || traits.uniqueNames {
		add([][]string{{yaml.NameField}}, nil)
	}
	return keys
}

// countRepeats counts the elements of a list whose key an earlier one has.
func (k listKey) countRepeats(r *reader, list view) (count int) {
	seen := map[string]bool{}
	for i := range list.elements() {
		element := r.element(list, i)
		if _, first := k[0].read(r, element); first.shape() == nullShape && (k[0].spec == nil || k[0].spec.defaults == nil) {
			continue
		}
		fingerprint := k.fingerprint(r, element)
		if seen[fingerprint] {
			count++
		}
		seen[fingerprint] = true
	}
	return count
}

// matcher finds terms in a list. Every identity is a sequence of fingerprints: a plain value is one,
// a flag and its arguments are one each, and so are the fields of a key. The sequences are held in
// tries, so that one pass over a list finds all the terms.
type matcher struct {
	terms []term
	tries []termTrie
	loose []looseTerm
}

// looseTerm is a term of words of which one is a regular expression, so that no trie can hold it.
type looseTerm struct {
	term  int
	words []nodeTest
}

// termTrie holds the terms that are identified by the same facets.
type termTrie struct {
	facets listKey
	root   *trie
}

// trie is a tree of fingerprints. The way from its root to a node spells the identity of a term.
type trie struct {
	next map[string]*trie
	ends bool // A term ends here.
	term int
}

func (t *trie) grow(fingerprint string) *trie {
	if t.next == nil {
		t.next = map[string]*trie{}
	}
	if t.next[fingerprint] == nil {
		t.next[fingerprint] = new(trie)
	}
	return t.next[fingerprint]
}

// add takes in e, for a list of the typing t. It returns the index of the term with e's identity
// and, if that is an earlier one, the term too.
func (m *matcher) add(t typing, e term) (index int, twin *term) {
	if slices.ContainsFunc(e.nodes, isRegex) {
		loose := looseTerm{term: len(m.terms)}
		for _, word := range e.nodes {
			loose.words = append(loose.words, testOf(word))
		}
		m.terms, m.loose = append(m.terms, e), append(m.loose, loose)
		return loose.term, nil
	}
	facets := e.facets(t)
	node := m.trieFor(facets)
	if e.identity == byName {
		node = node.grow(e.name)
	} else {
		var r reader
		for _, n := range e.nodes {
			for i := range facets {
				fingerprint, _ := facets[i].fingerprint(&r, r.open(n))
				node = node.grow(fingerprint)
			}
		}
	}
	if node.ends {
		return node.term, &m.terms[node.term]
	}
	node.ends, node.term = true, len(m.terms)
	m.terms = append(m.terms, e)
	return node.term, nil
}

// facets returns what must be read from an element to tell if it is an occurrence of e.
func (e *term) facets(t typing) listKey {
	var id facetID
	switch {
	case e.identity == byKey:
		return e.key
	case e.identity == byName:
		id = facetID{kind: nameFacet}
	case !shapeOf(e.nodes[0]).isCollection():
		id = facetID{kind: scalarFacet, list: t.typ}
	case t.certain:
		id = facetID{kind: collectionFacet, list: t.typ}
	default:
		id = facetID{kind: collectionFacet}
	}
	return listKey{{id: id}}
}

func (m *matcher) trieFor(facets listKey) *trie {
	for _, other := range m.tries {
		if facets.equal(other.facets) {
			return other.root
		}
	}
	root := new(trie)
	m.tries = append(m.tries, termTrie{facets, root})
	return root
}

// keyCount is the number of different keys among the terms.
func (m *matcher) keyCount() (count int) {
	for _, l := range m.tries {
		if l.facets[0].path != nil {
			count++
		}
	}
	return count
}

// hit is an occurrence of a term in a list, at the elements from:to.
type hit struct{ term, from, to int }

// appendHits appends the occurrences that start at element i of a list.
func (m *matcher) appendHits(hits []hit, r *reader, list view, i int) []hit {
	for _, loose := range m.loose {
		fits := i+len(loose.words) <= len(list.node.Content)
		for j := 0; fits && j < len(loose.words); j++ {
			fits = loose.words[j](r, r.element(list, i+j))
		}
		if fits {
			hits = append(hits, hit{loose.term, i, i + len(loose.words)})
		}
	}
	element := r.element(list, i)
	for j := range m.tries {
		facets, node := m.tries[j].facets, m.tries[j].root
		for c := 0; c < len(facets) && node != nil; c++ {
			node = node.follow(&facets[c], r, element)
		}
		// A flag's arguments carry its sequence on into the elements after it.
		for end := i + 1; node != nil; end++ {
			if node.ends {
				hits = append(hits, hit{node.term, i, end})
			}
			if node.next == nil || end == len(list.node.Content) {
				break
			}
			node = node.follow(&facets[0], r, r.element(list, end))
		}
	}
	return hits
}

func (t *trie) follow(c *facet, r *reader, element view) *trie {
	fingerprint, ok := c.fingerprint(r, element)
	if !ok {
		return nil
	}
	return t.next[fingerprint]
}

// endOfFlags is the word after which a program takes nothing for a flag of its own.
const endOfFlags = "--"

// isArgument reports whether a word can be the argument of the flag before it.
func isArgument(n *yaml.Node) bool {
	if isRegex(n) {
		return !strings.HasPrefix(strings.TrimLeft(n.Value, "^(?:"), "-")
	}
	return shapeOf(n) == scalarShape && !parseFlag(textOf(n)).isFlag() && textOf(n) != endOfFlags
}

// unitLength is the number of nodes that belong with the first: itself and, if it is a bare flag,
// its arguments.
func unitLength(nodes []*yaml.Node) int {
	length := 1
	if parseFlag(textOf(nodes[0])).isBare() && !isRegex(nodes[0]) {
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

// flagSpelling is how a term's values for one flag are written.
type flagSpelling struct {
	arguments int                  // The most that any "--f a b" has.
	joined    [switchWord + 1]bool // The classes of the values in "--f=v".
}

func (e *term) spelling() (s flagSpelling) {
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

// argumentsToRemove counts the words that go when a flag, the first of nodes, is removed by name.
// Unlike an update, it takes a word that it is not sure of: from [--port, "80"], the pattern --port=x
// removes both, since writing a value is how a user asks for that.
func (e *term) argumentsToRemove(nodes []*yaml.Node) int {
	count, certain := e.spelling().argumentsOf(nodes)
	if !certain {
		return 1
	}
	return count
}

// sameWord compares by text, as the program that gets the words does.
func sameWord(a, b *yaml.Node) bool { return textOf(a) == textOf(b) }

// In an env list, $(NAME) sees only the variables before it.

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

// firstReferrer returns the position of the first variable that refers to name, or else the list's length.
func firstReferrer(r *reader, list view, name string) int {
	for i := range list.elements() {
		if slices.Contains(references(variableValue(r, r.element(list, i))), name) {
			return i
		}
	}
	return len(list.elements())
}
