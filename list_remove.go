package upsert

// remove takes out the elements that fit a pattern, except those that equal a value.
func (l *listEditor) remove() error {
	hits := l.find(&l.edit.unwanted)
	if len(hits) == 0 {
		return nil
	}
	spared := map[int]bool{}
	for _, h := range l.find(&l.edit.spared) {
		mark(spared, h)
	}

	var removed []hit
	var splices []splice
	gone := map[int]bool{}
	for _, h := range hits {
		pattern := &l.edit.unwanted.entries[h.entry]
		if pattern.identity == byName {
			h.to += pattern.argumentsToRemove(l.at.elements()[h.from:])
		}
		if covers(spared, h) {
			continue
		}
		removed = append(removed, h)
		if covers(gone, h) {
			continue
		}
		mark(gone, h)
		splices = append(splices, splice{from: h.from, to: h.to})
		l.record(Change{Action: Removed, Value: pattern.text, ByFlag: pattern.identity == byName, Line: l.element(h.from, typing{}).line})
	}

	for _, occurrences := range groupByEntry(removed) {
		if err := l.checkRemovedFlag(occurrences, gone); err != nil {
			return err
		}
	}
	l.apply(splices...)
	return nil
}

func mark(positions map[int]bool, h hit) {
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

// groupByEntry groups hits by their entry, in the order of each entry's first hit.
func groupByEntry(hits []hit) (groups [][]hit) {
	indexes := map[int]int{}
	for _, h := range hits {
		i, seen := indexes[h.entry]
		if !seen {
			i = len(groups)
			indexes[h.entry] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], h)
	}
	return groups
}
