package upsert

import (
	"cmp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// editor runs one operation on one resource.
type editor struct {
	writer
	op      *operation
	reached bool   // The operation has found, or made, a list.
	trail   []step // The concrete path to here. After an error, to the node at fault.
	line    int    // The line of that node, or of its nearest parent that has one.
	created bool   // A ? made the element that the walk is in.

	reporting bool
	changes   []Change
}

func (e *editor) push(s step) {
	if e.err == nil {
		e.trail = append(e.trail, s)
	}
}

func (e *editor) pop() {
	if e.err == nil {
		e.trail = e.trail[:len(e.trail)-1]
	}
}

func (e *editor) record(l *listEdit, action Action, value *entry, detail string) {
	if !e.reporting || l.nested {
		return
	}
	if e.created {
		detail = strings.TrimSuffix("in a new element, "+detail, ", ")
	}
	e.changes = append(e.changes, Change{Path: formatPath(e.trail), Action: action, Value: value.text, Detail: detail})
}

// descend walks on into child, which lies one concrete step from here.
func (e *editor) descend(taken step, child *yaml.Node, rest []step) *yaml.Node {
	e.push(taken)
	out := e.walk(child, rest)
	e.pop()
	return out
}

// walk follows steps down from n and edits the lists at their end. Parents are made
// on the way back up, so a walk that changes no list leaves no trace.
func (e *editor) walk(n *yaml.Node, steps []step) (out *yaml.Node) {
	if n != nil && n.Line > 0 && e.err == nil {
		e.line = n.Line
	}
	switch n = e.enter(n); {
	case e.err != nil:
	case len(steps) == 0:
		out = e.arrive(n)
	default:
		out = e.take(n, &steps[0], steps[1:])
	}
	e.leave()
	return out
}

func (e *editor) take(n *yaml.Node, s *step, rest []step) *yaml.Node {
	switch has := shapeOf(n); {
	case s.kind == fieldStep && e.expect(has, mapping):
		return e.intoField(n, nil, e.field(n, s.name), rest)
	case s.kind == numberStep && has == mapping:
		if f := e.field(n, s.name); f.value != nil {
			return e.intoField(n, nil, f, rest)
		}
		e.fail(refuse(ErrNotFound, "no key %s; write [%q] to create it", s.name, s.name))
	case (s.kind == indexStep || s.kind == numberStep) && e.expect(has, list):
		return e.intoIndex(n, s.index, rest)
	case s.kind == wildcardStep && has == mapping && (s.create == nil || len(n.Content) > 0):
		var out *yaml.Node
		for _, f := range e.fields(n) {
			out = e.intoField(n, out, f, rest)
		}
		return out
	case (s.kind == wildcardStep || s.kind == filterStep) && e.expect(has, list):
		return e.intoElements(n, s, rest)
	case s.kind == podSpecStep:
		return e.intoPodSpec(n, rest)
	case (s.kind == yamlStep || s.kind == jsonStep) && e.expect(has, scalar):
		return e.intoText(n, s, rest)
	}
	return nil
}

// expect reports whether a node has the wanted shape, or is null and can be given it.
func (e *editor) expect(has, want shape) bool {
	if has == want || has == null {
		return true
	}
	advice := "fix the path, or narrow the target"
	if has == scalar {
		advice += "; for a document held in a string, add .yaml() or .json()"
	} else if has == list && want == mapping {
		advice = "choose its elements with [0], [*] or [name=...]"
	}
	e.fail(refuse(ErrWrongType, "expected %s, found %s; %s", want, has, advice))
	return false
}

func (e *editor) arrive(n *yaml.Node) *yaml.Node {
	if !e.expect(shapeOf(n), list) || shapeOf(n) == null && len(e.op.values) == 0 {
		return nil
	}
	e.reached = true
	l := e.op.edit
	// Only now does a path that ends in * show the list's name, and with it the list's rule.
	if e.op.steps[len(e.op.steps)-1].kind == wildcardStep {
		name := e.trail[len(e.trail)-1].name
		if _, special := listRules[name]; special {
			var err error
			if l, err = compileEdit(name, &e.op.settings, false); err != nil {
				e.fail(err)
				return nil
			}
		}
	}
	return e.editList(n, l)
}

// intoField walks into a field of n, and puts any change in out, the draft of n.
func (e *editor) intoField(n, out *yaml.Node, f field, rest []step) *yaml.Node {
	if value := e.descend(step{name: f.name}, f.value, rest); value != nil {
		out = e.draft(out, n)
		e.set(out, f, value)
	}
	return out
}

// intoElement is intoField for the element of a list.
func (e *editor) intoElement(n, out *yaml.Node, i int, rest []step) *yaml.Node {
	if value := e.descend(step{kind: indexStep, index: i}, n.Content[i], rest); value != nil {
		out = e.draft(out, n)
		place(out, i, e.replacing(n.Content[i], value))
	}
	return out
}

func (e *editor) intoIndex(n *yaml.Node, index int, rest []step) *yaml.Node {
	if shapeOf(n) == null {
		e.fail(refuse(ErrNotFound, "no element [%d], since there is no list; narrow the target, or use [*] or [name=...] to skip such resources", index))
		return nil
	}
	i := index
	if i < 0 {
		i += len(n.Content)
	}
	if i < 0 || i >= len(n.Content) {
		e.fail(refuse(ErrNotFound, "no element [%d] in a list of %d; narrow the target, or use [*] or [name=...] to skip such resources", index, len(n.Content)))
		return nil
	}
	return e.intoElement(n, nil, i, rest)
}

func (e *editor) intoElements(n *yaml.Node, s *step, rest []step) (out *yaml.Node) {
	if shapeOf(n) == null {
		n = newList()
	}
	selected := false
	for i, element := range n.Content {
		if s.kind == filterStep {
			if value := deref(e.lookup(element, s.key...)); value == nil || value.Kind != yaml.ScalarNode || value.Value != s.name {
				continue
			}
		}
		selected, out = true, e.intoElement(n, out, i, rest)
	}
	if selected || s.create == nil || len(e.op.values) == 0 {
		return out
	}
	outer := e.created
	e.created = true
	if element := e.descend(step{kind: indexStep, index: len(n.Content)}, clone(s.create), rest); element != nil {
		out = e.draft(out, n)
		out.Content = append(out.Content, element)
	}
	e.created = outer
	return out
}

func (e *editor) intoPodSpec(n *yaml.Node, rest []step) *yaml.Node {
	for _, path := range yaml.ConventionalContainerPaths {
		if shapeOf(e.lookup(n, path...)) == null {
			continue
		}
		steps := make([]step, 0, 12)
		for _, name := range path[:len(path)-1] {
			steps = append(steps, step{name: name})
		}
		return e.walk(n, append(steps, rest...))
	}
	return nil
}

// intoText walks into the document that the string n holds.
func (e *editor) intoText(n *yaml.Node, s *step, rest []step) *yaml.Node {
	if shapeOf(n) == scalar && tagOf(n) != yaml.NodeTagString {
		e.fail(refuse(ErrWrongType, "expected a string that holds a document, found another scalar; fix the path, or narrow the target"))
		return nil
	}
	doc, err := parseEmbedded(textOf(n), s.kind == jsonStep)
	if err != nil {
		e.fail(err)
		return nil
	}

	// The inner document has anchors and lines of its own.
	line, unsettled, aliases := e.line, e.unsettled, e.aliases
	e.unsettled, e.aliases = nil, nil
	root := e.descend(step{kind: s.kind}, doc.root, rest)
	if root != nil {
		roots := []*yaml.Node{e.replacing(doc.root, root)}
		e.relink(roots)
		root = roots[0]
	}
	e.line, e.unsettled, e.aliases = line, unsettled, aliases
	if root == nil || e.err != nil {
		return nil
	}

	text, err := doc.render(root)
	e.fail(err)
	var style yaml.Style
	if doc.root != nil {
		style = n.Style &^ yaml.TaggedStyle
	}
	if strings.Contains(string(text), "\n") {
		style = cmp.Or(style, yaml.LiteralStyle)
	}
	return newString(string(text), style)
}
