package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// update treats the elements that values have matched as onMatch says, and notes the outcomes.
func (l *listEditor) update(hits []hit, outcomes []outcome) error {
	var named, lookalikes []hit
	for _, h := range hits {
		value := &l.edit.wanted.entries[h.entry]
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
				outcomes[h.entry] = written
			}
		}
		if outcomes[h.entry] == missing {
			outcomes[h.entry] = present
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
func (l *listEditor) isTyped(value *entry, i int) bool {
	return l.edit.typing.builtIn || value.typed && value.list.resembles(l.reader, l.reader.element(l.at.view, i))
}

// checkLookalikes handles elements that have a value's key, although the key is only a guess from
// the list's name. Unless one of them equals the value, only the user can tell if it is the same.
func (l *listEditor) checkLookalikes(hits []hit, outcomes []outcome) error {
	for _, group := range groupByEntry(hits) {
		value := &l.edit.wanted.entries[group[0].entry]
		token := untyped.valueToken(value.nodes[0])
		isThere := false
		for _, h := range group {
			isThere = isThere || untyped.token(l.reader, l.reader.element(l.at.view, h.from)) == token
		}
		if !isThere {
			at := l.element(group[0].from, typing{})
			return at.locate(l.reader, refuse(ErrAmbiguous, "this element and %s have the same %s, but they do not both "+
				"look like Kubernetes' %s, so that may not identify them; %sgive a mergeKey",
				value.text, value.key, value.list.element.shortName(), l.ownOperation()))
		}
		if outcomes[group[0].entry] == missing {
			outcomes[group[0].entry] = present
		}
	}
	return nil
}

// ownOperation starts the advice for a nested list, which an operation's options do not reach.
func (l *listEditor) ownOperation() string {
	if l.edit.nested {
		return "give this list an operation of its own, and there "
	}
	return ""
}

func (l *listEditor) updateElement(i int, value *entry, typed bool) (changed bool, err error) {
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
