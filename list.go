package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// listTools is what the edits of lists use, for one operation on one resource.
type listTools struct {
	reader *reader
}

// listEditor is one edit of one list.
type listEditor struct {
	listTools
	edit *listEdit
	at   place     // The list as it stands now.
	log  *[]Change // Nil if nobody asks.

	changed  bool
	insertAt int      // Where new elements go.
	position Position // How that place was chosen.
}

// editList is the one list edit. The node at the place is a list or null.
func (t listTools) editList(at place, edit *listEdit, log *[]Change) (*yaml.Node, error) {
	lengthBefore := len(at.elements())
	l := listEditor{listTools: t, edit: edit, at: at, log: log}
	if err := l.run(); err != nil || !l.changed {
		return nil, err
	}
	if !edit.options.exact {
		if err := checkPolicy(&at, lengthBefore, len(l.at.elements())); err != nil {
			return nil, err
		}
	}
	if edit.recheck {
		again := listEditor{listTools: t, edit: edit, at: l.at}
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
	missing outcome = iota
	present
	written
)

// find returns every occurrence of m's entries, in list order.
func (l *listEditor) find(m *matcher) (hits []hit) {
	if len(m.entries) == 0 {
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

// writable returns the list in a form that may be written to.
func (l *listEditor) writable() *yaml.Node {
	if !l.changed {
		l.at.node = l.at.draft.writable(l.at.view, list)
		l.changed = true
	}
	return l.at.node
}

// record logs a change, of which the caller gives what happened to which value on which line.
func (l *listEditor) record(c Change) {
	if l.log == nil {
		return
	}
	c.Path, c.NewElement = formatPath(l.at.path), l.at.created
	neighbour := ""
	if entries := l.edit.neighbour.entries; len(entries) > 0 {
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

func (l *listEditor) checkShape() error {
	for _, pair := range [...][2]shape{{scalar, mapping}, {mapping, scalar}} {
		value, other := pair[0], pair[1]
		if l.edit.hasShape[value] && holdsOnly(l.at.elements(), other) {
			return refuse(ErrWrongType, "a value is %s, but each element of this list is %s; write the value as one too", value, other)
		}
	}
	return nil
}

// checkPolicy refuses to turn around the meaning of a NetworkPolicy's rule.
func checkPolicy(at *place, lengthBefore, lengthAfter int) error {
	switch {
	case !at.typ.traits().emptyIsAll:
	case lengthBefore > 0 && lengthAfter == 0:
		return refuse(ErrAmbiguous, "an empty list here allows everything; remove the whole rule, "+
			"or give this list exact: true and no values if you mean that")
	case lengthBefore == 0 && lengthAfter > 0 && !at.created:
		return refuse(ErrAmbiguous, "an empty list here allows everything, so a first element would narrow the rule; "+
			"add a new rule, or give this list exact: true if you mean that")
	}
	return nil
}
