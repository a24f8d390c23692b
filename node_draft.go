package upsert

// This file edits trees without writing to them. A draft copies the nodes on the way to a change, and
// remembers which node each copy stands for. Afterwards it rewrites the aliases whose anchored node
// was edited or removed, and keeps comments where kyaml's encoder can write them.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// draft is the edits to one document. It never writes to the input: an edit copies the nodes from
// the root down to the change, and shares the rest. So there is nothing to undo after an error,
// and an alias, which still points at the original, keeps its old data.
//
// Throughout the package, a function that edits a node returns its replacement, or nil if nothing
// changes.
type draft struct {
	// originals links each copy or replacement to the node whose place it took.
	// The keys are the nodes that the draft may write to.
	originals map[*yaml.Node]*yaml.Node
	anchors   *anchorLog
	inlined   int // The number of nodes copied out of aliases.

	// stringEdits holds the strings of which only a part was changed.
	stringEdits map[*yaml.Node]stringEdit
}

// byteEdit replaces the bytes from:to of a text.
type byteEdit struct {
	from, to int
	text     string
}

func applyEdits(text []byte, edits []byteEdit) []byte {
	length := len(text)
	for _, e := range edits {
		length += len(e.text) - (e.to - e.from)
	}
	out := make([]byte, 0, length)
	done := 0
	for _, e := range edits {
		out = append(out, text[done:e.from]...)
		out = append(out, e.text...)
		done = e.to
	}
	return append(out, text[done:]...)
}

// singleEdit returns one edit that turns before into after.
func singleEdit(before, after string) byteEdit {
	start, tail := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start < len(before) && start > 0 && !utf8.RuneStart(before[start]) {
		start--
	}
	for tail < min(len(before), len(after))-start && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(before[len(before)-tail]) {
		tail--
	}
	return byteEdit{start, len(before) - tail, after[start : len(after)-tail]}
}

// stringEdit is how a string came from one of the input.
type stringEdit struct {
	before *yaml.Node
	edits  []byteEdit
	parsed *yaml.Node // The document that it now holds, or nil.
}

func newDraft(anchors *anchorLog) *draft {
	return &draft{originals: map[*yaml.Node]*yaml.Node{}, anchors: anchors}
}

// originalOf returns the node whose place n took, or n itself if it took none.
func (d *draft) originalOf(n *yaml.Node) *yaml.Node {
	return cmp.Or(d.originals[n], n)
}

// link notes that n takes the place of old, or of whatever old had replaced.
func (d *draft) link(n, old *yaml.Node) { d.originals[n] = d.originalOf(old) }

// noElement stands for an index that there is not.
const noElement = -1

// align returns, for each entry of edited, the index of the entry of old that it is or stands for,
// or noElement. It also returns which entries of old are still there.
func (d *draft) align(old, edited *yaml.Node) (origins []int, kept []bool) {
	width := entryWidth(edited)
	kept = make([]bool, len(old.Content)/width)
	origins = make([]int, len(edited.Content)/width)
	valueOf := func(n *yaml.Node, i int) *yaml.Node { return n.Content[(i+1)*width-1] }
	var indexes map[*yaml.Node]int // Most entries are where the one before suggests, so this is rarely made.
	next := 0
	for j := range origins {
		value, i := valueOf(edited, j), next
		if i == len(kept) || valueOf(old, i) != value && valueOf(old, i) != d.originalOf(value) {
			if indexes == nil && slices.Contains(kept, false) {
				indexes = make(map[*yaml.Node]int, len(kept))
				for i := range kept {
					indexes[valueOf(old, i)] = i
				}
			}
			var found bool
			if i, found = indexes[d.originalOf(value)]; !found {
				origins[j] = noElement
				continue
			}
		}
		origins[j], kept[i], next = i, true, i+1
	}
	return origins, kept
}

// writable returns the collection at v in a form that may be written to: the node itself if it is
// a copy already, and otherwise a new copy. A null becomes an empty collection of the given shape.
func (d *draft) writable(v view, s nodeShape) *yaml.Node {
	if v.shape() == nullShape {
		if s == listShape {
			return newList()
		}
		return newMapping()
	}
	n := v.node
	if d.originals[n] == nil {
		n = d.copyOf(v)
	}
	if len(n.Content) == 0 && n.LineComment == "" {
		n.Style &^= yaml.FlowStyle // [] and {} are flow only because nothing else can be empty.
	}
	return n
}

// copyOf copies one node that is not a copy yet, and shares its children.
func (d *draft) copyOf(v view) *yaml.Node {
	n := new(yaml.Node)
	*n = *v.node
	n.Content = slices.Clone(n.Content)
	if v.shared() {
		n.Anchor = "" // The original stays where it is, with the anchor.
	}
	d.originals[n] = v.node
	return n
}

// editString returns the replacement of the string at v, for a change to a part of its text.
// The change may be zero if nothing is known of it.
func (d *draft) editString(v view, text string, change stringEdit) *yaml.Node {
	n := newScalar(yaml.NodeTagString, text)
	if v.shape() == scalarShape {
		n.Style = v.node.Style &^ yaml.TaggedStyle
		if tag := v.node.ShortTag(); !strings.HasPrefix(tag, "!!") { // A tag of the user's own, such as !Sub.
			n.Tag, n.Style = tag, v.node.Style
		}
		if !v.shared() {
			n.Anchor = v.node.Anchor
		}
	}
	before := textOf(v.node)
	if before == "" {
		n.Style &= yaml.TaggedStyle // Its quotes were there only because nothing else can be empty.
	}
	n.Style = stringStyle(text, n.Style)

	change.before = v.node
	if change.edits == nil {
		change.edits = []byteEdit{singleEdit(before, text)}
	}
	if earlier, edited := d.stringEdits[v.node]; edited {
		change.before, change.edits = earlier.before, composeEdits(earlier.edits, change.edits, before)
		delete(d.stringEdits, v.node)
	}
	if d.stringEdits == nil {
		d.stringEdits = map[*yaml.Node]stringEdit{}
	}
	d.stringEdits[n] = change
	return n
}

// composeEdits returns the edits that do what first and then second do. The text between them is middle.
func composeEdits(first, second []byteEdit, middle string) (all []byteEdit) {
	// Edits that overlap in the middle text become one. shift is how much longer that text is
	// than the original, up to the point that has been reached.
	shift := 0
	for len(first) > 0 || len(second) > 0 {
		start := len(middle)
		if len(first) > 0 {
			start = first[0].from + shift
		}
		if len(second) > 0 {
			start = min(start, second[0].from)
		}
		from, end := start-shift, start
		var inside []byteEdit
		for {
			if len(first) > 0 && first[0].from+shift <= end {
				end = max(end, first[0].from+shift+len(first[0].text))
				shift += len(first[0].text) - (first[0].to - first[0].from)
				first = first[1:]
				continue
			}
			if len(second) == 0 || second[0].from > end {
				break
			}
			end = max(end, second[0].to)
			inside = append(inside, byteEdit{second[0].from - start, second[0].to - start, second[0].text})
			second = second[1:]
		}
		all = append(all, byteEdit{from, end - shift, string(applyEdits([]byte(middle[start:end]), inside))})
	}
	return all
}

// replace readies n, which is not part of the input, to stand in the place of old.
func (d *draft) replace(old view, n *yaml.Node) (*yaml.Node, error) {
	if old.slot == nil || old.slot == n {
		return n, nil
	}
	if old.slot.Kind == yaml.AliasNode {
		inlined, err := d.inline(n)
		if err != nil {
			return nil, err
		}
		n = inlined
		d.anchors.noteExpanded(n, old.slot)
	} else if alias := d.anchors.expanded[old.slot]; alias != nil {
		d.anchors.noteExpanded(n, alias)
	} else if old.slot.Anchor != "" && !old.shared() {
		d.anchors.noteEdited(n)
	}
	takePlace(old.slot, n)
	if d.originals[n] != old.slot {
		d.link(n, old.slot)
	}
	if old.slot.Kind == yaml.ScalarNode && !old.shared() {
		delete(d.originals, old.slot) // Many edits of one string must not keep all its versions alive.
	}
	return n, nil
}

// inline copies data that was reached through an alias or a merge, to stand by itself.
func (d *draft) inline(n *yaml.Node) (*yaml.Node, error) {
	n = clone(n)
	d.anchors.unchecked = true
	return n, d.noteCopied(n)
}

// noteCopied counts data that an edit copies within the document, by which a small one can grow very large.
func (d *draft) noteCopied(n *yaml.Node) error {
	d.inlined += countNodes(n)
	if d.inlined > maxExpanded {
		return errExpanded
	}
	return checkMemory(d.inlined)
}

// setElement puts the replacement of old, which is element i, in a writable list.
func (d *draft) setElement(list *yaml.Node, i int, old view, value *yaml.Node) error {
	value, err := d.replace(old, value)
	if err == nil {
		setChild(list, i, value)
	}
	return err
}

// setField puts the edited or new value of f in the writable mapping m.
func (d *draft) setField(m *yaml.Node, f *mapField, value *yaml.Node) (err error) {
	if err := f.checkWritable(); err != nil {
		return err
	}
	if f.source == explicit {
		return d.setElement(m, f.index, f.value, value)
	}
	if f.source == merged {
		value, err = d.inline(value)
	}
	// It goes last, and so after any <<, which Kubernetes lets override the keys before it.
	m.Content = append(m.Content, newString(f.name, 0), value)
	return err
}

// checkWritable refuses a write that some reader would not see.
func (f *mapField) checkWritable() error {
	switch {
	case f.repeat != nil && f.source == explicit:
		return duplicateKey(f.name)
	case f.shadowed:
		return refuseKey(ErrAmbiguous, "a later << also supplies %q, and Kubernetes would read that value "+
			"and never see the edit; put << first in its mapping", f.name)
	}
	return nil
}

// deleteFields takes the named fields out of the writable mapping m.
func (d *draft) deleteFields(r *reader, m view, names []string) error {
	// A field that << supplies can only go if the merge is spelt out.
	spellOut := false
	for i := 1; i < len(m.node.Content); i += 2 {
		if isMergeKey(deref(m.node.Content[i-1])) {
			supplied := r.mergedFields(r.child(m, m.node.Content[i]))
			spellOut = spellOut || slices.ContainsFunc(supplied, func(f mapField) bool { return slices.Contains(names, f.name) })
		}
	}
	var fields []mapField
	if spellOut {
		fields = r.fields(m)
	}

	var kept []*yaml.Node
	for entry := range slices.Chunk(m.node.Content, 2) {
		if spellOut && isMergeKey(deref(entry[0])) || slices.Contains(names, textOf(entry[0])) {
			d.anchors.noteMoved(entry...)
		} else {
			kept = append(kept, entry...)
		}
	}
	m.node.Content = kept

	for _, f := range fields {
		if err := f.checkWritable(); err != nil {
			return err
		}
		if f.source == merged && !slices.Contains(names, f.name) {
			if err := d.setField(m.node, &f, cmp.Or(f.value.node, newNull())); err != nil {
				return err
			}
		}
	}
	return nil
}

// anchorLog is what edits have done to the anchors of some documents.
type anchorLog struct {
	edited    map[*yaml.Node]bool       // Replacements of anchored nodes. They do not hold the anchor's data.
	expanded  map[*yaml.Node]*yaml.Node // The alias whose place each edited copy of its data has taken.
	lost      bool                      // An anchored node was edited, moved or removed.
	unchecked bool                      // An alias was copied to where its name may mean something else.
}

func (a *anchorLog) needsFixing() bool { return a.lost || a.unchecked }

func (a *anchorLog) noteEdited(replacement *yaml.Node) {
	if a.edited == nil {
		a.edited = map[*yaml.Node]bool{}
	}
	a.edited[replacement] = true
	a.lost = true
}

func (a *anchorLog) noteExpanded(replacement, alias *yaml.Node) {
	if a.expanded == nil {
		a.expanded = map[*yaml.Node]*yaml.Node{}
	}
	a.expanded[replacement] = alias
}

// noteMoved is told of nodes that leave their place, with any anchors inside them.
func (a *anchorLog) noteMoved(nodes ...*yaml.Node) {
	for _, n := range nodes {
		if n != nil && !a.lost {
			a.lost = n.Anchor != ""
			a.noteMoved(n.Content...)
		}
	}
}

// fixAliases rewrites the aliases whose anchored node was edited or removed. The first such alias
// is replaced by the old data, and any others become aliases of that, so that no document grows by
// more than one copy of each anchor.
//
// It takes all roots at once, since the items of an unwrapped List share their anchors. It updates
// roots, and returns the replacement of each collection that it had to copy.
func (d *draft) fixAliases(roots []*yaml.Node) map[*yaml.Node]*yaml.Node {
	if !d.anchors.needsFixing() {
		return nil
	}
	f := aliasFixer{
		draft:  d,
		scope:  map[string]definition{},
		copies: map[*yaml.Node]*yaml.Node{},
		homes:  map[*yaml.Node]*yaml.Node{},
	}
	for i, root := range roots {
		roots[i] = f.visit(root, i)
		delete(f.copies, root) // A root is overwritten in place, so aliases of it stay good.
	}
	f.nameHomes()
	return f.copies
}

type aliasFixer struct {
	draft  *draft
	reader reader
	scope  map[string]definition     // What each anchor's name stands for at this point.
	copies map[*yaml.Node]*yaml.Node // Collections that were copied, with their data unchanged.
	homes  map[*yaml.Node]*yaml.Node // The new place of each lost anchor's data.
	users  []*yaml.Node              // The aliases of those places.
}

type definition struct {
	node *yaml.Node
	root int
}

// visit returns n, or its replacement if it holds an alias that needs fixing.
func (f *aliasFixer) visit(n *yaml.Node, root int) *yaml.Node {
	if n == nil {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return f.alias(n, root)
	}
	if alias := f.draft.anchors.expanded[n]; alias != nil {
		if again := f.aliasOfSame(alias, n); again != nil {
			takePlace(n, again)
			return again
		}
	}
	if n.Anchor != "" {
		f.scope[n.Anchor] = definition{n, root}
	}
	if sharing := f.withSameMerge(n); sharing != nil {
		f.copies[n] = f.visitChildren(sharing, root)
		return f.copies[n]
	}
	return f.visitChildren(n, root)
}

// current returns the node that an alias would stand for at this point, or nil.
func (f *aliasFixer) current(alias *yaml.Node) *yaml.Node {
	target := f.scope[alias.Value].node
	for f.copies[target] != nil {
		target = f.copies[target]
	}
	return target
}

// aliasOfSame returns an alias of the same name, if that now stands for the given data, and else nil.
// So the users of an anchor that all get the same edit still share it.
func (f *aliasFixer) aliasOfSame(alias, data *yaml.Node) *yaml.Node {
	if target := f.current(alias); target != nil && f.reader.sameData(f.reader.open(target), f.reader.open(data)) {
		return pointAt(alias, target)
	}
	return nil
}

// withSameMerge returns a mapping with its << pointed at the edited anchors, and without the new keys that
// those now supply. It returns nil if that would be other data, or if there is nothing to do.
//
//	a: &a {l: [p]}      a: &a {l: [p, x]}
//	b: {<<: *a}     =>  b: {<<: *a}
func (f *aliasFixer) withSameMerge(n *yaml.Node) *yaml.Node {
	at := slices.IndexFunc(n.Content, isMergeKey)
	if n.Kind != yaml.MappingNode || at < 0 || at%2 != 0 || at+1 == len(n.Content) {
		return nil
	}
	merge := f.repointed(n.Content[at+1])
	if merge == nil {
		return nil
	}
	out := *n
	out.Content = slices.Clone(n.Content[:at+2])
	out.Content[at+1] = merge
	r := &f.reader
	supplied := r.open(newMapping(n.Content[at], merge))
	for entry := range slices.Chunk(n.Content[at+2:], 2) {
		isNew := len(entry) == 2 && lineOf(entry[0]) == 0 && n.Content[at].Line > 0
		if inherited := r.lookup(supplied, textOf(entry[0])); !isNew || inherited.node == nil || !r.sameData(inherited, r.open(entry[1])) {
			out.Content = append(out.Content, entry...)
		}
	}
	if !r.sameData(r.open(&out), r.open(n)) {
		return nil
	}
	f.draft.link(merge, n.Content[at+1])
	return &out
}

// repointed returns the value of a << with its aliases pointed at the edited anchors, or nil if none is edited.
func (f *aliasFixer) repointed(merge *yaml.Node) *yaml.Node {
	if merge == nil {
		return nil
	}
	if merge.Kind == yaml.AliasNode && f.draft.anchors.edited[f.scope[merge.Value].node] {
		return pointAt(merge, f.scope[merge.Value].node)
	}
	var out *yaml.Node
	for i := 0; i < len(merge.Content) && merge.Kind == yaml.SequenceNode; i++ {
		if alias := f.repointed(merge.Content[i]); alias != nil {
			if out == nil {
				out = withContent(merge, slices.Clone(merge.Content))
			}
			f.draft.link(alias, merge.Content[i])
			out.Content[i] = alias
		}
	}
	return out
}

func (f *aliasFixer) visitChildren(n *yaml.Node, root int) *yaml.Node {
	out := n
	for i, child := range n.Content {
		fixed := f.visit(child, root)
		if fixed == child {
			continue
		}
		if out == n {
			out = new(yaml.Node)
			*out = *n
			out.Content = slices.Clone(n.Content)
			f.copies[n] = out
		}
		f.draft.link(fixed, child)
		setChild(out, i, fixed)
	}
	return out
}

// alias returns n, or what must stand in its place. Here, x is added to a:
//
//	a: &l [p]      a: &l [p, x]
//	b: *l      =>  b: &l-1 [p]
//	c: *l          c: *l-1
func (f *aliasFixer) alias(n *yaml.Node, root int) *yaml.Node {
	target := n.Alias
	switch {
	case target == nil:
		return n
	case f.inScope(n, root):
		if f.copies[target] != nil {
			return pointAt(n, f.current(n))
		}
		return n
	case f.aliasOfSame(n, target) != nil: // The edits of the anchor have undone each other.
		return pointAt(n, f.current(n))
	case f.homes[target] != nil:
		alias := pointAt(n, f.homes[target])
		f.users = append(f.users, alias)
		return alias
	}
	home := clone(target)
	takePlace(n, home)
	f.homes[target] = home
	*home = *f.visit(home, root)
	return home
}

func pointAt(alias, target *yaml.Node) *yaml.Node {
	out := *alias
	out.Alias = target
	return &out
}

// inScope reports whether the alias, written by its name, still means its target.
func (f *aliasFixer) inScope(alias *yaml.Node, root int) bool {
	defined, target := f.scope[alias.Value], alias.Alias
	if defined.node == target {
		return true
	}
	// RNode.Copy leaves aliases pointing into the original tree, so compare positions too.
	return defined.node != nil && defined.root == root && !f.draft.anchors.edited[defined.node] &&
		target.Line > 0 && defined.node.Line == target.Line && defined.node.Column == target.Column
}

// nameHomes runs last, when all the names are known that a new anchor must not hide.
func (f *aliasFixer) nameHomes() {
	numbers := map[string]int{}
	for _, alias := range f.users {
		home := alias.Alias
		stem := cmp.Or(alias.Value, "anchor")
		for home.Anchor == "" {
			numbers[stem]++
			name := stem + "-" + strconv.Itoa(numbers[stem])
			if f.scope[name].node == nil {
				home.Anchor = name
				f.scope[name] = definition{node: home}
			}
		}
		alias.Value = home.Anchor
	}
}

// takePlace gives n the position and comments of old.
func takePlace(old, n *yaml.Node) {
	n.Line, n.Column = old.Line, old.Column
	n.HeadComment, n.LineComment = old.HeadComment, old.LineComment
	n.FootComment = cmp.Or(n.FootComment, old.FootComment)
}

// setChild puts n, which is not part of the input, at Content[i] of a writable collection.
// The encoder puts a line comment on another entry, or breaks the output, if the comment is on
// a block collection or on the key of anything else. So such comments are moved.
func setChild(parent *yaml.Node, i int, n *yaml.Node) {
	parent.Content[i] = n
	isValue := parent.Kind == yaml.MappingNode && i%2 == 1 && parent.Content[i-1] != nil
	block := isBlockCollection(n) && isBlockCollection(parent)
	if isValue {
		parent.Content[i-1] = arrangeComments(parent.Content[i-1], n, block)
	} else if n.LineComment != "" && block {
		n.HeadComment = joinComments(n.HeadComment, n.LineComment)
		n.LineComment = ""
	}
}

// arrangeComments moves comments between a key and its value, which may be a block collection.
// It returns the key, or a copy of it if its comments change.
func arrangeComments(oldKey, value *yaml.Node, block bool) *yaml.Node {
	keyTakesComment := block && value.Anchor == "" && value.Style&yaml.TaggedStyle == 0
	valueIsFine := value.FootComment == "" && (!block || value.LineComment == "")
	keyIsFine := keyTakesComment || oldKey.LineComment == ""
	if valueIsFine && keyIsFine {
		return oldKey
	}

	key := *oldKey
	key.FootComment = joinComments(value.FootComment, key.FootComment)
	value.FootComment = ""
	comment := cmp.Or(value.LineComment, key.LineComment)
	if value.LineComment != "" {
		key.HeadComment = joinComments(key.HeadComment, key.LineComment)
	}
	key.LineComment, value.LineComment = "", ""
	switch {
	case !block:
		value.LineComment = comment
		if shapeOf(value).isCollection() {
			value.Style |= yaml.FlowStyle
		}
	case keyTakesComment:
		key.LineComment = comment
	default:
		key.HeadComment = joinComments(key.HeadComment, comment)
	}
	return &key
}

func joinComments(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
