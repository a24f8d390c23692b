package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func (l *listEditor) makeExact() error {
	var values []*yaml.Node
	for i := range l.edit.additions {
		values = append(values, l.edit.additions[i].nodes...)
	}
	return l.makeEqual(values)
}

// makeEqual makes the list equal to values. It keeps the elements that it can, with their comments.
func (l *listEditor) makeEqual(values []*yaml.Node) error {
	partners, used := l.pair(values)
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
		edited, err := l.replace(at, value)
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

// pair gives each value an element of its own, if there is one: an equal one, or else one with the
// same key. It also returns which elements are taken.
func (l *listEditor) pair(values []*yaml.Node) (partners []int, used []bool) {
	partners = slices.Repeat([]int{noElement}, len(values))
	used = make([]bool, len(l.at.elements()))
	pairBy := func(token func(view) string) {
		free := map[string][]int{}
		for i := range used {
			if !used[i] {
				t := token(l.reader.element(l.at.view, i))
				free[t] = append(free[t], i)
			}
		}
		for i, value := range values {
			if partners[i] != noElement {
				continue
			}
			if t := token(l.reader.open(value)); len(free[t]) > 0 {
				partners[i], free[t] = free[t][0], free[t][1:]
				used[partners[i]] = true
			}
		}
	}

	pairBy(func(v view) string { return l.at.element(l.reader, v).typ.token(l.reader, v) })
	if paths := l.at.typ.traits().key; paths != nil && slices.Contains(partners, noElement) {
		columns := newKey(paths, l.at.typ)
		pairBy(func(v view) string {
			var token []byte
			for i := range columns {
				token = appendCounted(token, columns[i].fieldToken(l.reader, v))
			}
			return string(token)
		})
	}
	return partners, used
}
