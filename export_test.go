package upsert

// These let the tests, which share their generators in package upsert_test, reach inside.

// ScannedKind returns the kind that the scanner finds in a document, or "" if it is in doubt.
func ScannedKind(text string) string {
	o := outlineOf([]byte(text), false)
	return o.knownKind()
}

// ScannedItems returns the text of each item of a List, and whether the scanner is certain of them.
func ScannedItems(text string) (items []string, certain bool) {
	o := outlineOf([]byte(text), false)
	for _, item := range o.items {
		items = append(items, text[item.from:item.to])
	}
	return items, o.certain && o.itemLists == 1
}

// SpliceBlind writes a document whose tree was changed without a draft, which the splicer cannot see.
func (d *Document) SpliceBlind() error {
	_, _, err := d.rewrite(d.root, newDraft(new(anchorLog)))
	return err
}
