package upsert

// This file is the edit of one list: it removes what fits a pattern, updates the elements that the values
// match, and adds the other values. list_compile.go prepares the operation, list_match.go finds its
// terms in the list, and list_merge.go updates one element.

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// listEditor is one edit of one list.
type listEditor struct {
	merger
	edit *listEdit
	at   place     // The list as it stands now.
	log  *[]Change // Nil if nobody asks.

	changed  bool
	insertAt int      // Where new elements go.
	position Position // How that place was chosen.
}

// editList is the one list edit. The node at the place is a list or null.
func editList(r *reader, at place, edit *listEdit, log *[]Change) (*yaml.Node, error) {
	lengthBefore := len(at.elements())
	l := listEditor{merger: merger{reader: r}, edit: edit, at: at, log: log}
	if err := l.run(); err != nil || !l.changed {
		return nil, err
	}
	if !edit.options.exact {
		if err := checkAbsence(&at, lengthBefore, len(l.at.elements())); err != nil {
			return nil, err
		}
	}
	if edit.recheck {
		again := listEditor{merger: merger{reader: r}, edit: edit, at: l.at}
		if err := again.run(); err != nil || again.changed {
			return nil, refuse(ErrAmbiguous, "a second run would not leave the result alone, since the operation's parts work "+
				"against each other; narrow remove or the position, use onMatch: replace, or split the operation")
		}
	}
	return l.at.node, nil
}

// run removes, updates what is there, and adds what is not.
func (l *listEditor) run() error {
	if l.edit.options.exact {
		return l.makeExact()
	}
	if err := l.checkShape(); err != nil {
		return err
	}
	l.findInsertionPoint()
	if err := l.remove(); err != nil {
		return err
	}

	hits := l.find(&l.edit.wanted)
	outcomes := make([]outcome, len(l.edit.additions))
	if err := l.update(hits, outcomes); err != nil {
		return err
	}
	if err := l.findDefaulted(outcomes); err != nil {
		return err
	}
	l.add(outcomes)
	if !l.changed {
		return nil
	}
	if err := l.checkNames(outcomes); err != nil {
		return err
	}
	return l.checkReferences(outcomes)
}

// outcome is what has become of one of the values.
type outcome uint8

const (
	valueMissing outcome = iota
	valuePresent
	valueWritten
)

// find returns every occurrence of m's terms, in list order.
func (l *listEditor) find(m *matcher) (hits []hit) {
	if len(m.terms) == 0 {
		return nil
	}
	for i := range l.at.elements() {
		hits = m.appendHits(hits, l.reader, l.at.view, i)
	}
	return hits
}

// element returns the place of element i, with a typing that the caller chooses.
func (l *listEditor) element(i int, t typing) place {
	return l.at.intoElement(l.reader.element(l.at.view, i), i, t)
}

// wordsFrom returns element i, and those after it if they can be its arguments.
func (l *listEditor) wordsFrom(i int) []*yaml.Node {
	if l.edit.typing.typ.traits().standAlone {
		return l.at.elements()[i : i+1]
	}
	return l.at.elements()[i:]
}

// writable returns the list in a form that may be written to.
func (l *listEditor) writable() *yaml.Node {
	if !l.changed {
		l.at.node = l.at.draft.writable(l.at.view, listShape)
		l.changed = true
	}
	return l.at.node
}

// record adds a change to the report. The caller gives its action, value and line, and this fills in the rest.
func (l *listEditor) record(c Change) {
	if l.log == nil {
		return
	}
	c.Path, c.NewElement = formatPath(l.at.path), l.at.created
	neighbour := ""
	if entries := l.edit.neighbour.terms; len(entries) > 0 {
		neighbour = entries[0].text
	}
	c.Detail = c.detail(neighbour)
	*l.log = append(*l.log, c)
}

// splice puts nodes in the place of the elements from:to. The first nodes stand in for the first of
// those elements, and any other elements are removed.
type splice struct {
	from, to int
	nodes    []*yaml.Node
}

// apply makes splices that are in list order. Removals may overlap.
func (l *listEditor) apply(splices ...splice) {
	if len(splices) == 0 {
		return
	}
	list := l.writable()
	start, done, shift := splices[0].from, splices[0].from, 0
	var window []*yaml.Node
	for _, s := range splices {
		from := max(s.from, done)
		to := max(s.to, from)
		window = append(window, list.Content[done:from]...)
		window = append(window, s.nodes...)
		l.discard(list.Content[min(from+len(s.nodes), to):to])
		if to <= l.insertAt {
			shift += len(s.nodes) - (to - from)
		} else if from < l.insertAt {
			shift += from - l.insertAt
		}
		done = to
	}
	list.Content = slices.Replace(list.Content, start, done, window...)
	l.insertAt += shift
}

// discard is told of the elements that leave the writable list.
func (l *listEditor) discard(elements []*yaml.Node) {
	l.at.draft.anchors.noteMoved(elements...)
	for _, n := range elements {
		if n != nil { // A comment below an element is not about it.
			l.at.node.FootComment = joinComments(l.at.node.FootComment, n.FootComment)
		}
	}
}

// checkShape refuses a scalar for a list of objects, and the reverse. It is nearly always a wrong path.
func (l *listEditor) checkShape() error {
	for _, pair := range [...][2]nodeShape{{scalarShape, mappingShape}, {mappingShape, scalarShape}} {
		value, other := pair[0], pair[1]
		if l.edit.hasShape[value] && holdsOnly(l.at.elements(), other) {
			return refuse(ErrWrongType, "a value is %s, but each element of this list is %s; write the value as one too", value, other)
		}
	}
	return nil
}

// checkAbsence refuses to empty a list, or to give it its first element, if its absence means something.
// Without its last resourceNames, a rule grants every Secret.
func checkAbsence(at *place, lengthBefore, lengthAfter int) error {
	traits, name := at.typ.traits(), "field"
	if len(at.path) > 0 {
		name = at.path[len(at.path)-1].name
	}
	switch {
	case traits.absence == "":
	case lengthBefore > 0 && lengthAfter == 0:
		return refuse(ErrAmbiguous, "an empty list here %s; skip it with a filter such as [?(@.%s==\"other\")], remove the whole element, "+
			"or give this list exact: true and no values if you mean that", traits.absence, name)
	case lengthBefore == 0 && lengthAfter > 0 && !at.created && !traits.firstIsMeant:
		effect := "take the place of that"
		if traits.absence == policyList.absence {
			effect = "narrow the rule"
		}
		return refuse(ErrAmbiguous, "an empty list here %s, so a first element would %s; "+
			"skip such lists with [?(@.%s)], or give this list exact: true if you mean that", traits.absence, effect, name)
	}
	return nil
}

// remove takes out the elements that fit a pattern, except those that equal a value.
func (l *listEditor) remove() error {
	hits := l.find(&l.edit.unwanted)
	if len(hits) == 0 {
		return nil
	}
	spared := map[int]bool{}
	for _, h := range l.find(&l.edit.spared) {
		markHit(spared, h)
	}

	var removed []hit
	var splices []splice
	gone := map[int]bool{}
	for _, h := range hits {
		pattern := &l.edit.unwanted.terms[h.term]
		if pattern.identity == byName {
			h.to += pattern.argumentsToRemove(l.wordsFrom(h.from))
		}
		if covers(spared, h) {
			continue
		}
		removed = append(removed, h)
		if covers(gone, h) {
			continue
		}
		markHit(gone, h)
		splices = append(splices, splice{from: h.from, to: h.to})
		l.record(Change{Action: Removed, Value: pattern.text, ByFlag: pattern.identity == byName, Line: l.element(h.from, typing{}).line})
	}

	for _, occurrences := range groupByTerm(removed) {
		if err := l.checkRemovedFlag(occurrences, gone); err != nil {
			return err
		}
	}
	l.apply(splices...)
	return nil
}

func markHit(positions map[int]bool, h hit) {
	for i := h.from; i < h.to; i++ {
		positions[i] = true
	}
}

func covers(positions map[int]bool, h hit) bool {
	for i := h.from; i < h.to; i++ {
		if !positions[i] {
			return false
		}
	}
	return true
}

// groupByTerm groups hits by their term, in the order of each term's first hit.
func groupByTerm(hits []hit) (groups [][]hit) {
	indexes := map[int]int{}
	for _, h := range hits {
		i, seen := indexes[h.term]
		if !seen {
			i = len(groups)
			indexes[h.term] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], h)
	}
	return groups
}

// update treats the elements that values have matched as onMatch says, and notes the outcomes.
func (l *listEditor) update(hits []hit, outcomes []outcome) error {
	var named, lookalikes []hit
	for _, h := range hits {
		value := &l.edit.wanted.terms[h.term]
		switch value.identity {
		case byValue:
		case byName:
			named = append(named, h)
		case byKey:
			typed := l.isTyped(value, h.from)
			if !typed && l.edit.options.mergeKey == nil {
				lookalikes = append(lookalikes, h)
				continue
			}
			changed, err := l.updateElement(h.from, value, typed)
			if err != nil {
				return err
			}
			if changed {
				outcomes[h.term] = valueWritten
			}
		}
		if outcomes[h.term] == valueMissing {
			outcomes[h.term] = valuePresent
		}
	}
	if len(lookalikes) > 0 {
		if err := l.checkLookalikes(lookalikes, outcomes); err != nil {
			return err
		}
	}
	if len(named) == 0 || l.edit.options.onMatch == Keep {
		return nil
	}
	return l.updateFlags(named)
}

// isTyped reports whether a value and element i both are, or look like, the value's type.
func (l *listEditor) isTyped(value *term, i int) bool {
	return l.edit.typing.certain || value.typed && value.list.resembles(l.reader, l.reader.element(l.at.view, i))
}

// checkLookalikes handles elements that have a value's key, although the key is only a guess from
// the list's name. Unless one of them equals the value, only the user can tell if it is the same.
func (l *listEditor) checkLookalikes(hits []hit, outcomes []outcome) error {
	for _, group := range groupByTerm(hits) {
		value := &l.edit.wanted.terms[group[0].term]
		fingerprint := untyped.valueFingerprint(value.nodes[0])
		isThere := false
		for _, h := range group {
			isThere = isThere || untyped.fingerprint(l.reader, l.reader.element(l.at.view, h.from)) == fingerprint
		}
		if !isThere {
			at := l.element(group[0].from, typing{})
			return at.locate(l.reader, refuse(ErrAmbiguous, "this element and %s have the same %s, but they do not both "+
				"look like Kubernetes' %s, so that may not identify them; %sgive a mergeKey",
				value.text, value.key, value.list.element.shortName(), l.ownOperation()))
		}
		if outcomes[group[0].term] == valueMissing {
			outcomes[group[0].term] = valuePresent
		}
	}
	return nil
}

// findDefaulted looks for the unkeyed values that the server may have stored with more fields.
func (l *listEditor) findDefaulted(outcomes []outcome) error {
	if !l.at.mayBeDefaulted() || l.edit.options.allowDuplicates {
		return nil
	}
	for i := range outcomes {
		value := &l.edit.additions[i]
		if outcomes[i] != valueMissing || value.identity != byValue {
			continue
		}
		for j := range l.at.elements() {
			if isPartOf(l.reader, value.given, l.reader.element(l.at.view, j)) {
				outcomes[i] = valuePresent
				if err := l.checkKeeps(value.given, j); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkKeeps refuses a value that is a part of element i, unless the operation leaves such an element alone.
func (l *listEditor) checkKeeps(value *yaml.Node, i int) error {
	if l.edit.options.onMatch == Keep {
		return nil
	}
	at := l.element(i, typing{})
	return at.locate(l.reader, refuse(ErrAmbiguous, "this element has all of %s and more, which may be the server's defaults, "+
		"so the value could be written again on every reconcile; %sgive the CRD, a mergeKey, or onMatch: keep to count it as there",
		jsonText(value), l.ownOperation()))
}

// isPartOf reports whether an element is a value with more fields, at any depth.
func isPartOf(r *reader, value *yaml.Node, element view) bool {
	switch shape := shapeOf(value); {
	case shape != element.shape():
		return false
	case shape == mappingShape:
		for entry := range slices.Chunk(value.Content, 2) {
			if !isPartOf(r, entry[1], r.lookup(element, entry[0].Value)) {
				return false
			}
		}
		return true
	case shape == listShape:
		if len(value.Content) != len(element.elements()) {
			return false
		}
		for i, inner := range value.Content {
			if !isPartOf(r, inner, r.element(element, i)) {
				return false
			}
		}
		return true
	}
	return scalarFingerprint(value) == scalarFingerprint(element.node)
}

// ownOperation starts the advice for a nested list, which an operation's options do not reach.
func (l *listEditor) ownOperation() string {
	if l.edit.nested {
		return "give this list an operation of its own, and there "
	}
	return ""
}

// updateElement merges a value into element i, or replaces that, as onMatch says.
func (l *listEditor) updateElement(i int, value *term, typed bool) (changed bool, err error) {
	if l.edit.options.onMatch == Keep {
		return false, nil
	}
	at, p := l.element(i, typing{}), value.plainPatch
	if typed {
		at.typing, p = l.edit.elementTyping(value), value.patch
	}
	var edited *yaml.Node
	strategy := Merge
	if p != nil {
		edited, err = l.merge(at, p)
	} else {
		strategy = Replace
		edited, err = l.replace(at, value.nodes[0])
	}
	if err != nil || edited == nil {
		return false, err
	}
	if err := l.at.draft.setElement(l.writable(), i, at.view, edited); err != nil {
		return false, err
	}
	l.record(Change{Action: Updated, Value: value.text, Strategy: strategy, Line: at.line})
	return true, nil
}

// findInsertionPoint runs before anything is removed, so that an element can be swapped in place.
func (l *listEditor) findInsertionPoint() {
	elements := l.at.elements()
	hits := l.find(&l.edit.neighbour)
	l.position = l.edit.options.position
	switch {
	case l.position == PositionStart:
		l.insertAt = 0
	case len(hits) == 0:
		l.position = PositionEnd
		l.insertAt = len(elements)
	case l.position == PositionBefore:
		l.insertAt = hits[0].from
	default:
		last := hits[len(hits)-1]
		l.insertAt = max(last.to, last.from+unitLength(l.wordsFrom(last.from)))
	}
}

// add inserts the values that are missing.
func (l *listEditor) add(outcomes []outcome) {
	if !slices.Contains(outcomes, valueMissing) {
		return
	}
	if l.position == PositionEnd {
		l.findInsertionPoint() // An update may have made an element fit the pattern.
	}
	if o := &l.edit.options; l.edit.typing.typ.traits().expands && o.position == "" && !o.allowDuplicates {
		l.addVariables(outcomes)
		return
	}
	var nodes []*yaml.Node
	for i := range outcomes {
		if outcomes[i] == valueMissing {
			nodes = l.appendValue(nodes, i, outcomes)
		}
	}
	l.apply(splice{l.insertAt, l.insertAt, nodes})
}

// appendValue appends a copy of the missing value i.
func (l *listEditor) appendValue(nodes []*yaml.Node, i int, outcomes []outcome) []*yaml.Node {
	value := &l.edit.additions[i]
	outcomes[i] = valueWritten
	for _, n := range value.nodes {
		nodes = append(nodes, clone(n))
	}
	l.record(Change{Action: Added, Value: value.text, Position: l.position, Line: l.at.line})
	return nodes
}

// checkNames refuses a written value whose name another element has.
func (l *listEditor) checkNames(outcomes []outcome) error {
	hits := l.find(&l.edit.names)
	if len(hits) < 2 {
		return nil
	}
	counts := map[string]int{}
	for _, h := range hits {
		counts[l.edit.names.terms[h.term].uniqueName]++
	}
	for i := range l.edit.additions {
		if value := &l.edit.additions[i]; outcomes[i] == valueWritten && counts[value.uniqueName] > 1 {
			return refuse(ErrAmbiguous, "a different element is already named %s; %swrite mergeKey: name to update it; %s",
				jsonText(valueAt(value.given, yaml.NameField)), l.ownOperation(), l.edit.keepBoth(value))
		}
	}
	return nil
}

func (l *listEditor) makeExact() error {
	var values []*yaml.Node
	var keys []listKey
	for _, value := range l.edit.additions {
		for _, n := range value.nodes {
			values = append(values, n)
			keys = append(keys, value.key)
			if value.key == nil && textOf(valueAt(n, yaml.NameField)) != "" {
				keys[len(keys)-1] = newKey(keyOf(yaml.NameField), nil)
			}
		}
	}
	partners, used := l.pair(values, keys, l.edit.options.onMatch == Keep)
	if l.at.mayBeDefaulted() && l.edit.options.onMatch != Replace {
		if err := l.pairDefaulted(values, partners, used); err != nil {
			return err
		}
	}
	if l.edit.options.onMatch == "" {
		for i, partner := range partners {
			if err := l.checkNotOnlyKey(values[i], keys[i], partner); err != nil {
				return err
			}
		}
	}
	return l.arrange(values, partners, used, l.edit.options.onMatch == Keep)
}

// checkNotOnlyKey refuses a value that only names a larger element. Whoever writes the names of the
// containers in a new order does not mean to drop their images.
func (l *listEditor) checkNotOnlyKey(value *yaml.Node, key listKey, partner int) error {
	isKey := func(path []string) bool {
		return slices.ContainsFunc(key, func(f facet) bool { return slices.Equal(f.path, path) })
	}
	if partner == noElement || key == nil || slices.ContainsFunc(leafPaths(value, nil), func(path []string) bool { return !isKey(path) }) {
		return nil
	}
	at := l.element(partner, l.valueTyping(value))
	if at.typ.fingerprint(l.reader, at.view) == at.typ.valueFingerprint(value) {
		return nil
	}
	return at.locate(l.reader, refuse(ErrAmbiguous, "%s is only the key of this element, whose other fields would be dropped; "+
		"add onMatch: keep to set only the order, or onMatch: replace if you mean that", jsonText(value)))
}

// pairDefaulted is findDefaulted for an exact list. It adds to the pairs that there are.
func (l *listEditor) pairDefaulted(values []*yaml.Node, partners []int, used []bool) error {
	for i, value := range values {
		for j := 0; j < len(used) && partners[i] == noElement; j++ {
			if !used[j] && isPartOf(l.reader, value, l.reader.element(l.at.view, j)) {
				partners[i], used[j] = j, true
			}
		}
		if partners[i] == noElement {
			continue
		}
		at := l.element(partners[i], l.valueTyping(value))
		if isPartOf(l.reader, value, at.view) && at.typ.fingerprint(l.reader, at.view) != at.typ.valueFingerprint(value) {
			if err := l.checkKeeps(value, partners[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeEqual makes the list equal to values. It keeps the elements that it can, with their comments.
func (l *listEditor) makeEqual(values []*yaml.Node) error {
	var key listKey
	if paths := l.at.typ.traits().key; paths != nil {
		key = newKey(paths, l.at.typ)
	}
	partners, used := l.pair(values, slices.Repeat([]listKey{key}, len(values)), false)
	return l.arrange(values, partners, used, false)
}

// arrange gives the list one element for each value: its partner, which is made equal to it unless
// keep is set, or else a copy of it.
func (l *listEditor) arrange(values []*yaml.Node, partners []int, used []bool, keep bool) error {
	content := make([]*yaml.Node, len(values))
	furthest := noElement
	for i, value := range values {
		partner := partners[i]
		if partner == noElement {
			content[i] = clone(value)
			l.recordValue(Change{Action: Added, Line: l.at.line}, value)
			continue
		}
		at := l.element(partner, l.valueTyping(value))
		var edited *yaml.Node
		var err error
		if !keep {
			edited, err = l.replace(at, value)
		}
		content[i] = at.slot
		if edited != nil {
			content[i], err = at.draft.replace(at.view, edited)
			l.writable()
			l.recordValue(Change{Action: Updated, Strategy: Replace, Line: at.line}, value)
		}
		if err != nil {
			return err
		}
		if partner < furthest {
			at.draft.anchors.unchecked = true // An alias may now stand before its anchor.
			l.recordValue(Change{Action: Moved, Line: at.line}, value)
		}
		furthest = max(furthest, partner)
	}
	if !l.changed && slices.Equal(content, l.at.elements()) {
		return nil
	}

	list := l.writable()
	for i := range used {
		if !used[i] {
			l.record(Change{Action: Removed, Line: l.element(i, typing{}).line})
			l.discard(list.Content[i : i+1])
		}
	}
	before := list.Content
	list.Content = content
	for i, n := range content {
		if partners[i] != noElement && n != before[partners[i]] {
			setChild(list, i, n)
		}
	}
	return nil
}

func (l *listEditor) recordValue(c Change, value *yaml.Node) {
	if l.log != nil {
		c.Value = jsonText(value)
		l.record(c)
	}
}

func (l *listEditor) valueTyping(value *yaml.Node) typing {
	return l.at.element(l.reader, l.reader.open(value))
}

// pair gives each value an element of its own, if there is one: an equal one, or else one that agrees
// in the value's key, which may be nil. It also returns which elements are taken.
// Elements that are kept as they are go by their keys alone.
func (l *listEditor) pair(values []*yaml.Node, keys []listKey, keep bool) (partners []int, used []bool) {
	partners = slices.Repeat([]int{noElement}, len(values))
	used = make([]bool, len(l.at.elements()))
	pairBy := func(fingerprint func(view) string, applies func(value int) bool) {
		free := map[string][]int{}
		for i := range used {
			if !used[i] {
				t := fingerprint(l.reader.element(l.at.view, i))
				free[t] = append(free[t], i)
			}
		}
		for i, value := range values {
			if partners[i] != noElement || !applies(i) {
				continue
			}
			if t := fingerprint(l.reader.open(value)); len(free[t]) > 0 {
				partners[i], free[t] = free[t][0], free[t][1:]
				used[partners[i]] = true
			}
		}
	}

	pairBy(func(v view) string { return l.at.element(l.reader, v).typ.fingerprint(l.reader, v) },
		func(value int) bool { return !keep || keys[value] == nil })
	var tried []listKey
	for i, key := range keys {
		if partners[i] != noElement || key == nil || slices.ContainsFunc(tried, key.equal) {
			continue
		}
		tried = append(tried, key)
		pairBy(func(v view) string { return key.fingerprint(l.reader, v) }, func(value int) bool { return key.equal(keys[value]) })
	}
	return partners, used
}

// checkRemovedFlag refuses to remove a bare flag from before a word that stays.
func (l *listEditor) checkRemovedFlag(occurrences []hit, gone map[int]bool) error {
	pattern := &l.edit.unwanted.terms[occurrences[0].term]
	if pattern.identity == byName {
		if err := l.checkOneSide(pattern, occurrences); err != nil {
			return err
		}
	}
	flag, byRegex := parseFlag(textOf(pattern.nodes[0])), isRegex(pattern.nodes[0])
	if !byRegex && (!flag.isBare() || pattern.spelling() != (flagSpelling{})) {
		return nil
	}
	for _, h := range occurrences {
		if unitLength(l.wordsFrom(h.from)) > 1 && !gone[h.from+1] {
			at := l.element(h.from, typing{})
			if byRegex {
				return at.locate(l.reader, refuse(ErrAmbiguous, "%s matches a flag that is followed by a word, which may be its argument; "+
					"narrow it, or first remove that flag by its name, with byFlag", pattern.text))
			}
			return at.locate(l.reader, refuse(ErrAmbiguous, "%[1]s is followed by a word that may be its argument; "+
				"with byFlag, remove %[1]s=x to take the word too, or %[1]s=true to leave it", flag.name))
		}
	}
	return nil
}

// checkOneSide refuses a name that stands on both sides of a "--", where it belongs to two programs.
func (l *listEditor) checkOneSide(e *term, occurrences []hit) error {
	between := l.at.elements()[occurrences[0].from:occurrences[len(occurrences)-1].from]
	if slices.ContainsFunc(between, func(n *yaml.Node) bool { return textOf(n) == endOfFlags }) {
		return refuse(ErrAmbiguous, "%s stands on both sides of a --, and so may belong to two programs; "+
			"write the whole list with exact: true", cmp.Or(shownAs(e.nodes[0]), e.name))
	}
	return nil
}

// updateFlags puts the values for each name in the place of its first occurrence.
func (l *listEditor) updateFlags(hits []hit) error {
	var splices []splice
	for _, occurrences := range groupByTerm(hits) {
		more, err := l.updateFlag(occurrences)
		if err != nil {
			return err
		}
		splices = append(splices, more...)
	}
	slices.SortFunc(splices, func(a, b splice) int { return a.from - b.from })
	l.apply(splices...)
	return nil
}

// updateFlag returns the splices that give one flag its new values. For --level=debug:
//
//	[--level, info, --port=80, --level=warn]  =>  [--level=debug, --port=80]
func (l *listEditor) updateFlag(occurrences []hit) (splices []splice, err error) {
	value, elements := &l.edit.wanted.terms[occurrences[0].term], l.at.elements()
	if err := l.checkOneSide(value, occurrences); err != nil {
		return nil, err
	}
	var words []*yaml.Node
	spelling := value.spelling()
	for _, h := range occurrences {
		count, certain := spelling.argumentsOf(l.wordsFrom(h.from))
		if !certain {
			at := l.element(h.from, typing{})
			return nil, at.locate(l.reader, refuse(ErrAmbiguous, "%[1]s is followed by a word that may or may not be its value; "+
				"write the value as %[1]s, %[2]q to replace the word, or first remove %[1]s=true to keep it",
				cmp.Or(shownAs(value.nodes[0]), value.name), cmp.Or(shownAs(value.nodes[0]), parseFlag(value.nodes[0].Value).value)))
		}
		splices = append(splices, splice{from: h.from, to: h.to + count})
		words = append(words, elements[h.from:h.to+count]...)
	}
	if slices.EqualFunc(words, value.nodes, sameWord) {
		return nil, nil
	}

	first := &splices[0]
	for i, word := range value.nodes {
		var old view
		if first.from+i < first.to {
			old = l.reader.element(l.at.view, first.from+i)
		}
		node := old.slot
		if node == nil || !sameWord(node, word) {
			node, err = l.at.draft.replace(old, clone(word))
		}
		if err != nil {
			return nil, err
		}
		first.nodes = append(first.nodes, node)
	}
	l.record(Change{Action: Updated, Value: value.text, Strategy: Replace, ByFlag: true, Line: l.element(first.from, typing{}).line})
	return splices, nil
}

// variable returns the name of value i and the names that it refers to, if it is an env entry.
func (l *listEditor) variable(i int) (name string, refersTo []string) {
	return l.edit.additions[i].variable, l.edit.additions[i].refersTo
}

// addVariables puts each missing variable before the first variable that refers to it, or else last.
func (l *listEditor) addVariables(outcomes []outcome) {
	undefined := map[string]int{}
	for i := range outcomes {
		if name, _ := l.variable(i); name != "" && outcomes[i] == valueMissing {
			undefined[name] = i
		}
	}
	var nodes []*yaml.Node
	var define func(names []string)
	define = func(names []string) {
		for _, name := range names {
			if i, isNew := undefined[name]; isNew {
				delete(undefined, name)
				_, refersTo := l.variable(i)
				define(refersTo)
				nodes = l.appendValue(nodes, i, outcomes)
			}
		}
	}

	var splices []splice
	for at := range l.at.elements() {
		define(references(variableValue(l.reader, l.reader.element(l.at.view, at))))
		if len(nodes) > 0 {
			splices = append(splices, splice{at, at, nodes})
			nodes = nil
		}
	}
	for i := range outcomes {
		name, _ := l.variable(i)
		define([]string{name})
		if outcomes[i] == valueMissing {
			nodes = l.appendValue(nodes, i, outcomes)
		}
	}
	l.apply(append(splices, splice{l.insertAt, l.insertAt, nodes})...)
}

// checkReferences refuses a written variable that refers to one which is defined only after it.
func (l *listEditor) checkReferences(outcomes []outcome) error {
	if !l.edit.typing.typ.traits().expands {
		return nil
	}
	var positions map[string]int
	for i := range outcomes {
		name, refersTo := l.variable(i)
		if outcomes[i] != valueWritten || len(refersTo) == 0 {
			continue
		}
		if positions == nil {
			positions = variablePositions(l.reader, l.at.view)
		}
		position := positions[name]
		if l.edit.options.allowDuplicates { // The first of that name may be an old one.
			position = l.insertAt - len(outcomes) + i
		}
		if err := checkOrder(positions, position, refersTo, cmp.Or(shownAs(valueAt(l.edit.additions[i].given, yaml.NameField)), name)); err != nil {
			return err
		}
	}
	return nil
}
