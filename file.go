package upsert

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is the result of [Stream.RewriteFile]: a file's text, and the edits to it.
type File struct {
	original []byte
	text     []byte     // As UTF-8.
	edits    []byteEdit // In order.
	path     string     // Of the Manifest that it comes from, if there is one.
}

// Changed reports whether the operations have changed the file.
func (f *File) Changed() bool { return len(f.edits) > 0 }

// Bytes returns the edited file as UTF-8 or, if it has not changed, the bytes that were given.
func (f *File) Bytes() []byte {
	if !f.Changed() {
		return f.original
	}
	return applyEdits(f.text, f.edits)
}

// toUTF8 decodes UTF-16, which its byte order mark gives away. Other text is returned as it is.
func toUTF8(text []byte) ([]byte, error) {
	if !bytes.HasPrefix(text, []byte("\xff\xfe")) && !bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return text, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}
