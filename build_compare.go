package upsert

// This file compares a new build with what the operations make of the old one.
//
// kustomize rewrites values: a reference to "settings" is built as "prod-settings-5t7k2m9f4h".
// The operations were written for the files, so those rewrites are first undone in the old build.
// In the result, what the operations have not touched must be in the new build just as it was in
// the old. What they have written may have been rewritten.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// rewrites is what one build does to every value, whoever has written it.
type rewrites struct {
	names      map[[2]string]bool // Each original name with its final one.
	labels     map[[2]string]bool // The keys and values of labels and annotations that are added.
	namespaces map[string]bool
	images     []types.Image // In the order in which they are applied.
	vars       []string
}

func newRewrites(k *kustomization, build []builtResource) *rewrites {
	w := &rewrites{names: map[[2]string]bool{}, labels: map[[2]string]bool{}, namespaces: map[string]bool{}}
	for _, res := range build {
		w.names[[2]string{res.origin.name, res.id.Name}] = true
		w.namespaces[res.id.Namespace] = true
	}
	for _, part := range k.withBases() {
		w.read(part.root)
		for _, config := range part.configs {
			w.read(config)
		}
	}
	return w
}

// read takes in a kustomization, or the config of one of its built-in transformers.
func (w *rewrites) read(root *yaml.Node) {
	for _, path := range []string{"commonLabels", "commonAnnotations", "labels.*.pairs", "labels", "annotations"} {
		for _, pairs := range nodesAt(root, path) {
			for i := 1; i < len(pairs.Content) && shapeOf(pairs) == mappingShape; i += 2 {
				w.labels[[2]string{textOf(pairs.Content[i-1]), textOf(pairs.Content[i])}] = true
			}
		}
	}
	for _, namespace := range textsAt(root, "namespace") {
		w.namespaces[namespace] = true
	}
	for _, n := range append(nodesAt(root, "images.*"), nodesAt(root, "imageTag")...) {
		var image types.Image
		if n.Decode(&image) == nil {
			w.images = append(w.images, image)
		}
	}
	w.vars = append(w.vars, textsAt(root, "vars.*.name")...)
}

// explains reports whether the build may turn the text of the named field into the built one.
func (w *rewrites) explains(name, text, built string) bool {
	return text != built && (w.names[[2]string{text, built}] || w.adds(name, newString(built, 0)) ||
		w.retags(text, built) || w.expands(text, built))
}

// adds reports whether the build may give any object this field: a label, a mapping that only leads
// to labels, or the namespace in a reference.
func (w *rewrites) adds(name string, value *yaml.Node) bool {
	if shapeOf(value) != mappingShape {
		text := textOf(value)
		return w.labels[[2]string{name, text}] || name == yaml.NamespaceField && w.namespaces[text]
	}
	for pair := range slices.Chunk(value.Content, 2) {
		if !w.adds(pair[0].Value, pair[1]) {
			return false
		}
	}
	return len(value.Content) > 0
}

// retags reports whether some of the images: entries, one after another, turn an image into the built one.
func (w *rewrites) retags(image, built string) bool {
	reached := []string{image}
	for _, rule := range w.images {
		for _, from := range reached {
			if to := retag(from, rule); !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return slices.Contains(reached, built)
}

func retag(image string, rule types.Image) string {
	if _, err := regexp.Compile(rule.Name); err != nil {
		return image // The filter would panic.
	}
	value := newScalar(yaml.NodeTagString, image)
	holder := newMapping(newString("image", 0), value)
	filter := imagetag.Filter{ImageTag: rule, FsSlice: types.FsSlice{{Path: "image"}}}
	_, _ = filter.Filter([]*yaml.RNode{yaml.NewRNode(holder)})
	return textOf(valueAt(holder, "image"))
}

// expands reports whether text becomes the built one if each $(VAR) in it may stand for anything.
func (w *rewrites) expands(text, built string) bool {
	if len(w.vars) == 0 || !strings.Contains(text, "$") {
		return false
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(text), `\$\$`, `\$\$?`) // $$ escapes a dollar sign.
	for _, name := range w.vars {
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta("$("+name+")"), ".*")
	}
	matches, _ := regexp.MatchString("(?s)^"+pattern+"$", built)
	return matches
}

// What a BuildFault says.
const (
	lacksChange = "the build lacks a change; a patch may replace this list or add this element, " +
		"or the kustomization may give the resource what the target asks for"
	hasOtherChange = "the build has another change; a patch or a replacement may go by the index of an element that has moved, " +
		"or the kustomization may give the resource what an exclusion asks for"
)

// buildComparison compares the two builds of one kustomization.
type buildComparison struct {
	chain    *operationChain
	rewrites *rewrites

	// These are for the resource at hand.
	draft    *draft
	restored map[*yaml.Node]yaml.Node // Each scalar whose rewrite was undone, as it was built.
}

func newBuildComparison(chain *operationChain, k *kustomization, old []builtResource) *buildComparison {
	return &buildComparison{chain: chain, rewrites: newRewrites(k, old)}
}

func (c *buildComparison) compare(before, after []builtResource) (faults []*BuildFault) {
	built := map[resid.ResId]*yaml.Node{}
	for _, res := range after {
		built[res.id] = res.root
	}
	for _, res := range before {
		partner := res.id
		if built[partner] == nil { // The operations may have given it another name or namespace.
			if i := slices.IndexFunc(after, func(other builtResource) bool { return other.origin == res.origin && built[other.id] != nil }); i >= 0 {
				partner = after[i].id
			}
		}
		for _, fault := range c.compareResource(res, built[partner]) {
			fault.Resource = res.id
			faults = append(faults, fault)
		}
		delete(built, partner)
	}
	for _, res := range after {
		if built[res.id] != nil {
			faults = append(faults, &BuildFault{Resource: res.id, Problem: hasOtherChange})
		}
	}
	return faults
}

func (c *buildComparison) compareResource(res builtResource, built *yaml.Node) (faults []*BuildFault) {
	old, expected, failure := c.expect(res)
	if failure != nil {
		problem := "the build lacks a change, since the built resource is refused: " + failure.Err.Error()
		return []*BuildFault{{At: failure.At, Problem: problem}}
	}
	for _, d := range c.differences(old, expected, built, "", true) {
		slices.Reverse(d.path)
		faults = append(faults, &BuildFault{At: formatPath(d.path), Problem: d.problem})
	}
	return slices.CompactFunc(faults, func(a, b *BuildFault) bool { return *a == *b })
}

// blame returns the fault of a build that no longer works. It names the resources that change.
func (c *buildComparison) blame(before []builtResource, problem string) *BuildFault {
	var changed []string
	for _, res := range before {
		if old, expected, _ := c.expect(res); old != expected {
			changed = append(changed, describeResource(res.id))
		}
	}
	if len(changed) > 3 {
		changed = append(changed[:3], "others")
	}
	if len(changed) > 0 {
		problem += "; the run changes " + strings.Join(changed, ", ")
	}
	return &BuildFault{Problem: problem}
}

// expect returns a built resource with its rewrites undone, and what the operations make of that.
func (c *buildComparison) expect(built builtResource) (old, expected *yaml.Node, failure *Error) {
	c.draft, c.restored = newDraft(new(anchorLog)), map[*yaml.Node]yaml.Node{}
	if !built.origin.inRun || !c.chain.maySelectAfterBuild(built.origin.kind, built.origin.name, true) {
		return built.root, built.root, nil
	}
	var res resource
	old = copyValue(&res.reader, res.reader.open(built.root))
	for pair := range slices.Chunk(old.Content, 2) {
		restored, source := pair[1], valueAt(built.origin.root, pair[0].Value)
		if pair[0].Value == yaml.MetadataField { // Selectors must see the labels and the namespace as built.
			restored, source = valueAt(restored, yaml.NameField), valueAt(source, yaml.NameField)
		}
		c.restore(restored, source, pair[0].Value)
	}
	res.root = res.reader.open(old)

	// As under the plugin, a selector matches either name and either namespace.
	res.assume(nameFact, built.id.Name)
	res.assume(originalNameFact, built.origin.name)
	namespace := built.origin.namespace
	if c.chain.operations[0].namespace == resid.DefaultNamespace && built.id.Namespace != "" {
		namespace = cmp.Or(namespace, resid.DefaultNamespace)
	}
	res.assume(originalNamespaceFact, namespace)

	r := run{chain: c.chain}
	in := input{node: yaml.NewRNode(old)}
	expected = r.visitResource(&in, &res, view{})
	if len(r.failures) > 0 {
		return old, old, r.failures[0]
	}
	if expected == nil {
		return old, old, nil
	}
	c.draft = in.draft
	return old, expected, nil
}

// restore gives the scalars in built the text that they have in the source, where a rewrite explains
// the difference. The name is that of the nearest field.
func (c *buildComparison) restore(built, source *yaml.Node, name string) {
	if source == nil || shapeOf(built) != shapeOf(source) {
		return
	}
	switch shapeOf(built) {
	case scalarShape:
		if c.rewrites.explains(name, source.Value, built.Value) {
			c.restored[built] = *built
			*built = *source
		}
	case mappingShape:
		for pair := range slices.Chunk(built.Content, 2) {
			c.restore(pair[1], valueAt(source, pair[0].Value), pair[0].Value)
		}
	case listShape:
		for _, element := range built.Content {
			c.restore(element, c.sourceOf(element, source, name), name)
		}
	case nullShape:
	}
}

// sourceOf returns the element of a list in the source that a built element comes from, or nil.
func (c *buildComparison) sourceOf(built, source *yaml.Node, name string) *yaml.Node {
	for _, related := range []func(*yaml.Node) bool{
		func(n *yaml.Node) bool { return shapeOf(n) == scalarShape && textOf(n) == textOf(built) },
		func(n *yaml.Node) bool { return len(c.differences(nil, n, built, name, true)) == 0 },
		func(n *yaml.Node) bool { return c.sameName(n, built) },
	} {
		if i := slices.IndexFunc(source.Content, related); i >= 0 {
			return source.Content[i]
		}
	}
	return nil
}

func (c *buildComparison) sameName(expected, built *yaml.Node) bool {
	name, builtName := textOf(valueAt(expected, yaml.NameField)), textOf(valueAt(built, yaml.NameField))
	return name != "" && (name == builtName || c.rewrites.names[[2]string{name, builtName}])
}

// difference is a place where a build is not as expected.
type difference struct {
	path    []segment // From the place up to the root.
	problem string
}

func prefixed(s segment, differences []difference) []difference {
	for i := range differences {
		differences[i].path = append(differences[i].path, s)
	}
	return differences
}

// differences compares a built node with the expected one. Old is what that was before the
// operations: the same node if they have not touched it, and nil if they have added it.
//
// If lenient, a new element may have more fields than its value, since a patch may reach it too.
func (c *buildComparison) differences(old, expected, built *yaml.Node, name string, lenient bool) []difference {
	has, wanted := shapeOf(built), shapeOf(expected)
	switch {
	case has == mappingShape && wanted == mappingShape:
		return c.fieldDifferences(old, expected, built, lenient)
	case (has == listShape || has == nullShape) && (wanted == listShape || wanted == nullShape): // An empty list is as good as none.
		return c.elementDifferences(old, expected, built, name, lenient)
	case has == scalarShape && wanted == scalarShape && c.sameScalar(old, expected, built, name):
		return nil
	case old == expected:
		return []difference{{problem: hasOtherChange}}
	}
	return []difference{{problem: lacksChange}}
}

func (c *buildComparison) sameScalar(old, expected, built *yaml.Node, name string) bool {
	isWritten := old != expected
	if asBuilt, restored := c.restored[expected]; restored {
		expected = &asBuilt
	}
	// The tags are for a bare "on", which kustomize reads as text.
	if expected.Value == built.Value && expected.ShortTag() == built.ShortTag() || scalarFingerprint(expected) == scalarFingerprint(built) {
		return true
	}
	return isWritten && c.rewrites.explains(name, expected.Value, built.Value)
}

func (c *buildComparison) fieldDifferences(old, expected, built *yaml.Node, lenient bool) (all []difference) {
	compare := func(name string, value, builtValue *yaml.Node) {
		found := c.differences(valueAt(old, name), value, builtValue, name, lenient)
		all = append(all, prefixed(segment{form: fieldSegment, name: name}, found)...)
	}
	for pair := range slices.Chunk(expected.Content, 2) {
		// $from may have copied a label that the build has added, to a place where it adds none.
		name := pair[0].Value
		isCopiedLabel := c.rewrites.labels[[2]string{name, textOf(pair[1])}] && valueAt(old, name) == nil
		if builtValue := valueAt(built, name); builtValue != nil || !isCopiedLabel {
			compare(name, pair[1], builtValue)
		}
	}
	for pair := range slices.Chunk(built.Content, 2) {
		name := pair[0].Value
		isExplained := old == nil && lenient || old != expected && c.rewrites.adds(name, pair[1])
		if valueAt(expected, name) == nil && !isExplained {
			compare(name, nil, pair[1])
		}
	}
	return all
}

// elementDifferences compares two lists. The old elements must be in their order, and the new ones
// may be anywhere.
func (c *buildComparison) elementDifferences(old, expected, built *yaml.Node, name string, lenient bool) (all []difference) {
	old, expected, built = orEmptyList(old), orEmptyList(expected), orEmptyList(built)
	origins, kept := c.draft.align(old, expected)
	differ := func(i, j int, lenient bool) []difference {
		var before *yaml.Node
		if origins[i] != noElement {
			before = old.Content[origins[i]]
		}
		return c.differences(before, expected.Content[i], built.Content[j], name, lenient)
	}
	taken := make([]bool, len(built.Content))
	// take returns the first free element of built that passes the test. It starts at from, and wraps around.
	take := func(from int, test func(j int) bool) int {
		for distance := range taken {
			if j := (from + distance) % len(taken); !taken[j] && test(j) {
				taken[j] = true
				return j
			}
		}
		return noElement
	}
	problem := hasOtherChange
	if !slices.Equal(old.Content, expected.Content) {
		problem = lacksChange
	}

	var unmatched, added []int
	next := 0
	for i, from := range origins {
		if from == noElement {
			added = append(added, i)
			continue
		}
		j := take(next, func(j int) bool { return len(differ(i, j, lenient)) == 0 })
		if j == noElement {
			unmatched = append(unmatched, i)
			continue
		}
		if j < next {
			all = append(all, difference{problem: problem})
		}
		next = j + 1
	}
	for _, i := range added {
		if take(0, func(j int) bool { return len(differ(i, j, lenient)) == 0 }) != noElement {
			continue
		}
		// An object that the build has given a label or a namespace is added again, although it is there.
		isThere := false
		for j := 0; j < len(taken) && shapeOf(expected.Content[i]) == mappingShape; j++ {
			isThere = isThere || len(differ(i, j, false)) == 0
		}
		if !isThere {
			unmatched = append(unmatched, i)
		}
	}

	// What is left differs. Where an element has a partner, say where.
	for _, i := range unmatched {
		j := take(0, func(j int) bool { return c.sameName(expected.Content[i], built.Content[j]) })
		switch {
		case j != noElement:
			all = append(all, prefixed(segment{form: indexSegment, index: j}, differ(i, j, lenient))...)
		case origins[i] == noElement:
			all = append(all, difference{problem: lacksChange})
		default:
			all = append(all, difference{problem: problem})
		}
	}
	if len(all) == 0 && slices.Contains(taken, false) {
		if !slices.Contains(kept, false) {
			problem = hasOtherChange
		}
		all = append(all, difference{problem: problem})
	}
	return all
}

func orEmptyList(n *yaml.Node) *yaml.Node {
	if shapeOf(n) != listShape {
		return newList()
	}
	return n
}
