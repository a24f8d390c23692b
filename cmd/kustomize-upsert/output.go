package main

import "bytes"

func (c *command) printDue(pieces []piece, results []result) (err error) {
	for i, r := range results {
		for _, change := range r.due {
			c.print(pieces[i].file + ": " + change + "\n")
			err = errChangesDue
		}
	}
	return err
}

// printDocuments joins the results, adding the markers that a reader needs and the input lacks:
// between files, between JSON objects, and after "...".
func (c *command) printDocuments(pieces []piece, results []result) {
	// kubectl takes a stream that starts with a brace for JSON, which has no markers.
	if len(pieces) > 1 && pieces[0].text[0] == '{' && !pieces[1].marker {
		c.print("---\n")
	}
	needsMarker, midLine := false, false
	for i, r := range results {
		if midLine {
			c.print("\n")
		}
		_, opens := afterMarker(r.text, "---")
		switch {
		case opens || !needsMarker || pieces[i].marker:
		case r.document && hasDirective(r.text):
			if pieces[i].line == 0 {
				c.print("...\n")
			}
		case r.document || pieces[i].line == 0: // A file's opening comments are no part of the file before.
			c.print("---\n")
			opens = true
		}
		_, _ = c.stdout.Write(r.text)
		needsMarker = r.document || !opens && (needsMarker || pieces[i].marker)
		midLine = !bytes.HasSuffix(r.text, []byte("\n"))
	}
}

func hasDirective(text []byte) bool {
	before, _, _ := bytes.Cut(text, []byte("\n---"))
	return isDirectives(before)
}
