package upsert

// This file reads YAML trees as the data that Kubernetes sees: through aliases and << merges, within
// limits, and with scalars typed as in YAML 1.1. kyaml's own accessors do none of that.

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// nodeShape is what a node is, once aliases are resolved. An absent node is null.
type nodeShape uint8

const (
	nullShape nodeShape = iota
	scalarShape
	listShape
	mappingShape
)

func (s nodeShape) String() string {
	return [...]string{"null", "a scalar", "a list", "a mapping"}[s]
}

func (s nodeShape) isCollection() bool { return s == listShape || s == mappingShape }

func shapeOf(n *yaml.Node) nodeShape {
	n = deref(n)
	switch {
	case n == nil:
		return nullShape
	case n.Kind == yaml.MappingNode:
		return mappingShape
	case n.Kind == yaml.SequenceNode:
		return listShape
	case n.Kind == yaml.ScalarNode && (n.Tag == yaml.NodeTagString || tagOf(n) != yaml.NodeTagNull):
		return scalarShape
	}
	return nullShape
}

// deref looks at the node that n stands for. To go on into its children, use a reader.
func deref(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// textOf is the text of a scalar, and empty for anything else.
func textOf(n *yaml.Node) string {
	if shapeOf(n) != scalarShape {
		return ""
	}
	return deref(n).Value
}

// lineOf is the line of a node, which may be nil.
func lineOf(n *yaml.Node) int {
	if n == nil {
		return 0
	}
	return n.Line
}

// rootOf is RNode.YNode, without its panic on an empty document.
func rootOf(node *yaml.RNode) *yaml.Node {
	if node == nil {
		return nil
	}
	if doc := node.Document(); doc != nil && doc.Kind == yaml.DocumentNode && len(doc.Content) == 0 {
		return nil
	}
	return node.YNode()
}

// entryWidth is the number of nodes in one entry of a collection: an element, or a key and a value.
func entryWidth(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

func entryCount(collection *yaml.Node) int { return len(collection.Content) / entryWidth(collection) }

func entryOf(collection *yaml.Node, i int) []*yaml.Node {
	width := entryWidth(collection)
	return collection.Content[i*width : (i+1)*width]
}

func lastEntry(collection *yaml.Node) []*yaml.Node {
	return entryOf(collection, entryCount(collection)-1)
}

func isBlockCollection(n *yaml.Node) bool {
	return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
}

func isBlockScalar(n *yaml.Node) bool {
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func newList(elements ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq, Content: elements}
}

func newMapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap, Content: content}
}

// withContent returns a copy of a collection that has other children.
func withContent(collection *yaml.Node, content []*yaml.Node) *yaml.Node {
	out := *collection
	out.Content = content
	return &out
}

func newNull() *yaml.Node { return newScalar(yaml.NodeTagNull, "null") }

func newScalar(tag, text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

// clone copies n for use in a second place, without comments or positions.
// An anchor cannot be defined twice, so anchored collections inside n become aliases.
func clone(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias}
	if len(n.Content) > 0 {
		out.Content = make([]*yaml.Node, len(n.Content))
	}
	for i, child := range n.Content {
		switch {
		case child == nil:
			out.Content[i] = newNull()
		case child.Anchor != "" && child.Kind != yaml.ScalarNode:
			out.Content[i] = &yaml.Node{Kind: yaml.AliasNode, Value: child.Anchor, Alias: child}
		default:
			out.Content[i] = clone(child)
		}
	}
	return out
}

// countNodes counts long text as several nodes, since it is written out with each copy.
func countNodes(n *yaml.Node) int {
	count := 1 + len(n.Value)/64
	for _, child := range n.Content {
		count += countNodes(child)
	}
	return count
}

// valueAt follows field names down from a node. It returns nil for a field that is absent or cannot
// be read, so it is for an operation's values, and for a look at a resource that a run will read.
func valueAt(value *yaml.Node, names ...string) *yaml.Node {
	var r reader
	return r.lookup(r.open(value), names...).node
}

func elementName(r *reader, element view) string { return textOf(r.lookup(element, "name").node) }

// holdsOnly reports whether some nodes have the wanted shape, and all others are null.
func holdsOnly(nodes []*yaml.Node, want nodeShape) (found bool) {
	for _, n := range nodes {
		switch shapeOf(n) {
		case want:
			found = true
		case nullShape:
		default:
			return false
		}
	}
	return found
}

// hasAnyField reports whether a value has something other than null at any of the paths.
func hasAnyField(value *yaml.Node, paths [][]string) bool {
	return slices.ContainsFunc(paths, func(path []string) bool { return shapeOf(valueAt(value, path...)) != nullShape })
}

const (
	maxDepth    = 1000
	maxExpanded = 1_000_000
)

var errNotUTF8 = errors.New("the text is not valid UTF-8")

var (
	errCycle    = errors.New("cyclic alias: an anchor contains an alias of itself")
	errDepth    = errors.New("nesting is past the limit of 1,000 levels")
	errExpanded = errors.New("aliases expand past the limit of a million nodes")
	errOdd      = errors.New("a mapping has a key without a value")
	errDangling = errors.New("an alias names no anchor; quote text that starts with *")
)

func isPastLimit(err error) bool {
	return errors.Is(err, errExpanded) || errors.Is(err, errDepth) || errors.Is(err, errCycle) || errors.Is(err, errMemory)
}

// A node takes about this many bytes: it is parsed twice, and the collector needs some room.
const bytesPerNode = 600

// fewNodes is a number of nodes that always fits. Real resources have far fewer.
const fewNodes = 100_000

var errMemory = errors.New("this would need more memory than the process's limit allows; split the input, or raise that limit")

// checkMemory refuses a number of nodes that would not fit in the memory limit of the Go runtime, if it has one.
// Running out of memory cannot be recovered from.
func checkMemory(nodes int) error {
	if nodes > fewNodes && int64(nodes) > debug.SetMemoryLimit(-1)/bytesPerNode { // With -1, it only reads.
		return errMemory
	}
	return nil
}

// view is a node as a reader has reached it. The zero view is an absent node.
type view struct {
	node  *yaml.Node // The data. Never an alias.
	slot  *yaml.Node // What its parent holds: the same node, or an alias of it.
	via   *aliasLink // The aliases and merges on the way here.
	depth int
}

// aliasLink is one alias or merge that a reader has followed, with those before it.
type aliasLink struct {
	target *yaml.Node
	outer  *aliasLink
}

func (v view) shape() nodeShape { return shapeOf(v.node) }

// shared reports whether the node also stands in another place, where it must not change.
func (v view) shared() bool { return v.via != nil }

// elements returns the content of a list, and nothing for any other node.
func (v view) elements() []*yaml.Node {
	if v.node == nil || v.node.Kind != yaml.SequenceNode {
		return nil
	}
	return v.node.Content
}

// reader reads nodes as the data that they stand for, through aliases and << merges, within the
// limits. Like a bufio.Scanner, it keeps its first error for the caller to check. From then on it
// reads every node as absent, so that loops and recursion end.
type reader struct {
	err      error
	errLine  int // The line of the node at fault, or 0.
	expanded int // The number of nodes read through an alias.
}

// locatedError returns the error of a reader that has failed, with its line.
func (r *reader) locatedError() *Error { return errorAtLine(r.errLine, r.err) }

func (r *reader) fail(at *yaml.Node, err error) {
	if r.err != nil {
		return
	}
	r.err = err
	if at != nil {
		r.errLine = at.Line
	}
}

// open starts to read at n.
func (r *reader) open(n *yaml.Node) view { return r.child(view{}, n) }

// element reads element i of a list.
func (r *reader) element(parent view, i int) view { return r.child(parent, parent.node.Content[i]) }

// child reads slot, which parent holds. This is the one place where aliases are followed.
func (r *reader) child(parent view, slot *yaml.Node) view {
	v := view{node: slot, slot: slot, via: parent.via, depth: parent.depth + 1}
	if slot == nil {
		return v
	}
	if slot.Kind == yaml.AliasNode {
		v.node = slot.Alias
		v.via = r.follow(slot, parent.via)
	}
	switch {
	case r.err != nil:
	case v.depth > maxDepth:
		r.fail(slot, errDepth)
	case v.node.Kind == yaml.MappingNode && len(v.node.Content)%2 != 0:
		r.fail(slot, errOdd)
	case v.shared():
		// Wide nodes and long text cost time even where their parts are not read.
		r.expanded += 1 + len(v.node.Content)/16 + len(v.node.Value)/64
		if r.expanded > maxExpanded {
			r.fail(slot, errExpanded)
		}
	}
	if r.err != nil {
		return view{}
	}
	return v
}

func (r *reader) follow(alias *yaml.Node, outer *aliasLink) *aliasLink {
	if alias.Alias == nil || alias.Alias.Kind == yaml.AliasNode {
		r.fail(alias, errDangling)
	}
	for link := outer; link != nil; link = link.outer {
		if link.target == alias.Alias {
			r.fail(alias, errCycle)
		}
	}
	return &aliasLink{alias.Alias, outer}
}

// fieldSource is where a mapping gets a field from.
type fieldSource uint8

const (
	absent   fieldSource = iota
	explicit             // A key of the mapping itself.
	merged               // A mapping that its << names.
)

// mapField is one entry of a mapping.
type mapField struct {
	name   string
	value  view
	source fieldSource

	index    int        // For an explicit field, the index of its value in Content.
	repeat   *yaml.Node // A second value for the same key, or nil.
	conflict bool       // The second value is not the same text, and parsers disagree on which counts.
	shadowed bool       // A later << supplies the key too. Kubernetes reads that; kustomize does not.
}

func (f *mapField) addRepeat(second *yaml.Node) {
	f.repeat = second
	same := f.value.shape() == scalarShape && shapeOf(second) == scalarShape && textOf(f.value.node) == textOf(second)
	f.conflict = f.conflict || !same
}

func duplicateKey(name string) error {
	return refuseKey(ErrAmbiguous, "duplicate key %q; delete one of the two", name)
}

func isMergeKey(key *yaml.Node) bool {
	return key != nil && key.Value == "<<" && (key.Tag == yaml.MergeTag || key.Tag == "" && key.Style == 0)
}

// lookup follows field names down from v.
func (r *reader) lookup(v view, names ...string) view {
	for _, name := range names {
		v = r.field(v, name).value
	}
	return v
}

// field finds a field of m. A node that is not a mapping has no fields.
func (r *reader) field(m view, name string) mapField {
	found := mapField{name: name}
	if m.node == nil || m.node.Kind != yaml.MappingNode {
		return found
	}
	content := m.node.Content
	hasMerge := false
	for i := 1; i < len(content); i += 2 {
		key := deref(content[i-1])
		switch {
		case isMergeKey(key):
			hasMerge = true
		case key == nil || key.Value != name:
		case found.source == absent:
			found.source, found.index = explicit, i
			found.value = r.child(m, content[i])
		default:
			found.addRepeat(content[i])
		}
	}
	if hasMerge {
		for _, f := range r.resolveFields(m) {
			if f.name == name {
				found = f
			}
		}
	}
	if found.conflict {
		r.fail(found.repeat, duplicateKey(name))
	}
	return found
}

// fields lists all the fields of the mapping m, with merged ones in the place of their <<.
func (r *reader) fields(m view) []mapField {
	for i := 0; i < len(m.node.Content); i += 2 {
		if key := deref(m.node.Content[i]); key == nil || key.Kind != yaml.ScalarNode {
			r.fail(key, refuse(ErrWrongType, "expected a scalar as a mapping key, found %s; quote it", shapeOf(key)))
		}
	}
	all := r.resolveFields(m)
	for i := range all {
		if all[i].conflict {
			r.fail(all[i].repeat, duplicateKey(all[i].name))
		}
	}
	return all
}

// resolveFields is the one place that knows the precedence of <<: an explicit key beats a merged
// one, wherever they stand.
func (r *reader) resolveFields(m view) []mapField {
	content := m.node.Content
	all := make([]mapField, 0, len(content)/2)
	positions := make(map[string]int)
	add := func(f mapField) {
		at, seen := positions[f.name]
		switch {
		case !seen:
			positions[f.name] = len(all)
			all = append(all, f)
		case all[at].source == f.source:
			all[at].addRepeat(f.value.slot)
		case f.source == explicit:
			all[at] = f
		default:
			all[at].shadowed = true
		}
	}
	for i := 1; i < len(content) && r.err == nil; i += 2 {
		key := deref(content[i-1])
		if isMergeKey(key) {
			for _, f := range r.mergedFields(r.child(m, content[i])) {
				add(mapField{name: f.name, value: f.value, source: merged, repeat: f.repeat, conflict: f.conflict})
			}
		} else if key != nil && key.Kind == yaml.ScalarNode {
			add(mapField{name: key.Value, value: r.child(m, content[i]), source: explicit, index: i})
		}
	}
	return all
}

// mergedFields lists what the value of a << supplies. In a list of mappings, the first wins.
func (r *reader) mergedFields(source view) (all []mapField) {
	switch source.shape() {
	case mappingShape:
		if !source.shared() {
			source.via = &aliasLink{} // A mapping written in place is copied on a write, like an alias.
		}
		return r.resolveFields(source)
	case listShape:
		seen := make(map[string]bool)
		for i := range source.elements() {
			for _, f := range r.mergedFields(r.element(source, i)) {
				if !seen[f.name] {
					seen[f.name] = true
					all = append(all, f)
				}
			}
		}
	case scalarShape:
		r.fail(source.slot, refuse(ErrWrongType, "expected a mapping after <<, found a scalar"))
	case nullShape:
	}
	return all
}

// sameData reports whether two nodes hold the same data, with no regard to any type. It stops at the
// first difference, and past a limit, nothing is the same.
func (r *reader) sameData(a, b view) bool {
	switch {
	case r.err != nil, a.shape() != b.shape():
		return false
	case a.node == b.node:
		return true
	case a.shape() == mappingShape:
		fields := r.fields(a)
		differs := func(f mapField) bool {
			other := r.lookup(b, f.name)
			return other.node == nil || !r.sameData(f.value, other)
		}
		return len(fields) == len(r.fields(b)) && !slices.ContainsFunc(fields, differs) && r.err == nil
	case a.shape() == listShape:
		same := len(a.elements()) == len(b.elements())
		for i := 0; same && i < len(a.elements()); i++ {
			same = r.sameData(r.element(a, i), r.element(b, i))
		}
		return same && r.err == nil
	}
	return scalarFingerprint(a.node) == scalarFingerprint(b.node)
}

// unicodeBreaks are the characters beyond CR and LF at which the YAML parser ends a line.
const unicodeBreaks = "\u0085\u2028\u2029"

// tagOf is the type that Kubernetes reads a scalar as. Kubernetes reads YAML 1.1,
// where a bare "on" is a boolean; kyaml has tagged the node by YAML 1.2.
func tagOf(n *yaml.Node) string {
	if n.Style != 0 && n.Style&yaml.TaggedStyle == 0 && n.Style != yaml.FlowStyle {
		return yaml.NodeTagString
	}
	tag := n.Tag
	if tag != yaml.NodeTagString {
		tag = n.ShortTag()
	}
	switch tag {
	case yaml.NodeTagString:
		// A string "true" was built by hand, and the encoder will quote it. It leaves "yes" bare.
		if _, ok := boolean(n.Value); ok && n.Style == 0 && !isTrueOrFalse(n.Value) {
			return yaml.NodeTagBool
		}
	case "!!timestamp", yaml.MergeTag:
		return yaml.NodeTagString
	}
	return tag
}

// boolean reads the YAML 1.1 spellings of true and false.
func boolean(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

func isTrueOrFalse(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// canonical spells equal scalars of one type alike: 0x50 and 80.0 as 80, yes as true.
// It is empty for what is not a scalar.
func canonical(n *yaml.Node) string {
	if shapeOf(n) != scalarShape {
		return ""
	}
	switch tagOf(n) {
	case yaml.NodeTagBool:
		if value, ok := boolean(n.Value); ok {
			return strconv.FormatBool(value)
		}
	case yaml.NodeTagInt, yaml.NodeTagFloat:
		if isDecimal(n.Value) {
			return n.Value
		}
		var number any
		if n.Decode(&number) != nil {
			break
		}
		if fraction, isFloat := number.(float64); isFloat && fraction == math.Trunc(fraction) && math.Abs(fraction) < 1<<63 {
			number = int64(fraction)
		}
		return fmt.Sprint(number)
	}
	return n.Value
}

// A fingerprint is a string that two nodes share exactly when they hold the same data, so that equality
// is one comparison or one map lookup. The fingerprint of a YAML string is its own text. All others
// start with the byte 0xff, which no UTF-8 text has, so the number 80 differs from the string "80".
// That byte alone is the fingerprint of null.
const nullFingerprint = "\xff"

// scalarFingerprint is the fingerprint of a scalar or a null.
func scalarFingerprint(n *yaml.Node) string {
	if shapeOf(n) == nullShape {
		return nullFingerprint
	}
	tag := tagOf(n)
	if tag == yaml.NodeTagString {
		return n.Value
	}
	if tag == yaml.NodeTagFloat {
		tag = yaml.NodeTagInt // JSON has one kind of number.
	}
	return nullFingerprint + tag + " " + canonical(n)
}

// isDecimal reports whether text is a whole number in its usual spelling.
func isDecimal(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return text == "0" || digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// newString returns a node that every YAML reader takes for this text.
func newString(text string, style yaml.Style) *yaml.Node {
	n := newScalar(yaml.NodeTagString, text)
	n.Style = stringStyle(text, style)
	return n
}

// stringStyle returns the wanted style, or another where text would not stay the same text in it.
func stringStyle(text string, wanted yaml.Style) yaml.Style {
	if wanted == 0 && needsQuotes(text) {
		return yaml.DoubleQuotedStyle
	}
	return encodableStyle(text, wanted)
}

var sexagesimal = regexp.MustCompile(`^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$`)

// needsQuotes reports whether YAML 1.1 or 1.2 would read bare text as another type.
func needsQuotes(text string) bool {
	if _, isBool := boolean(text); isBool || text == "<<" || text == "=" {
		return true
	}
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	return bare.ShortTag() != yaml.NodeTagString || strings.Contains(text, ":") && sexagesimal.MatchString(text)
}

// encodableStyle returns style, unless kyaml's encoder would garble text in it: the encoder
// adds newlines to folded scalars, and miswrites leading white space and Unicode line breaks.
func encodableStyle(text string, style yaml.Style) yaml.Style {
	tagged := style & yaml.TaggedStyle
	folded := style&yaml.FoldedStyle != 0
	block := folded || style&yaml.LiteralStyle != 0 || strings.Contains(text, "\n")
	switch {
	case block && strings.IndexAny(text, " \t\n") == 0, strings.ContainsAny(text, unicodeBreaks):
		return tagged | yaml.DoubleQuotedStyle
	case folded:
		return tagged | yaml.LiteralStyle
	}
	return style
}
