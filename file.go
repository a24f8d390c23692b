package upsert

import (
	"bytes"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is the result of [Stream.RewriteFile]: a file's text, and the edits to it.
type File struct {
	original []byte
	text     []byte // As UTF-8.
	batches  []editBatch
	path     string // Of the Manifest that it comes from, if there is one.
}

// editBatch is the edits of one stretch of a file, packed, since a file may have millions.
type editBatch struct {
	start int
	edits []packedEdit
	texts []string
}

// packedEdit has offsets from the start of its batch, and the index of its text.
type packedEdit struct{ from, to, text uint32 }

func (b *editBatch) add(offset int, e byteEdit) {
	if len(b.texts) == 0 || b.texts[len(b.texts)-1] != e.text { // Many resources get the same text.
		b.texts = append(b.texts, e.text)
	}
	offset -= b.start
	b.edits = append(b.edits, packedEdit{uint32(offset + e.from), uint32(offset + e.to), uint32(len(b.texts) - 1)})
}

// edits yields the file's edits in order.
func (f *File) edits(yield func(byteEdit) bool) {
	for _, b := range f.batches {
		for _, e := range b.edits {
			if !yield(byteEdit{b.start + int(e.from), b.start + int(e.to), b.texts[e.text]}) {
				return
			}
		}
	}
}

// Changed reports whether the operations have changed the file.
func (f *File) Changed() bool {
	return slices.ContainsFunc(f.batches, func(b editBatch) bool { return len(b.edits) > 0 })
}

// Bytes returns the edited file as UTF-8 or, if it has not changed, the bytes that were given.
func (f *File) Bytes() []byte {
	if !f.Changed() {
		return f.original
	}
	return applyEdits(f.text, slices.Collect(f.edits))
}

// toUTF8 decodes UTF-16, which its byte order mark gives away. Other text is returned as it is.
func toUTF8(text []byte) ([]byte, error) {
	if !bytes.HasPrefix(text, []byte("\xff\xfe")) && !bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return text, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}
