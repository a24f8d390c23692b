package upsert

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
)

// Join writes edited files to w as one UTF-8 stream that kubectl and kustomize can read.
//
// It keeps their text and line ends, and adds the "---" lines that a reader needs: between files,
// between JSON objects, and after "...". In a stream of several documents, it respells the JSON
// escapes that YAML parsers refuse. When it joins several files, it also drops their byte order
// marks, and turns lone carriage returns into line feeds.
func Join(w io.Writer, files ...*File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f == nil || len(f.text) == 0 })
	j := joiner{out: bufio.NewWriter(w), severalFiles: len(files) > 1}
	for _, f := range files {
		j.endLine()
		j.writeFile(f)
	}
	return j.out.Flush()
}

type joiner struct {
	out          *bufio.Writer // It keeps its first error for Flush.
	severalFiles bool

	started     bool // Something other than white space is written.
	midLine     bool
	needsMarker bool // A document has been written, or has been ended with "...".
	eol         string
	edits       []byteEdit // Those of the current file that are not written yet.
}

func (j *joiner) write(text []byte) {
	if j.severalFiles {
		text = withoutLoneReturns(text)
	}
	if len(text) > 0 {
		_, _ = j.out.Write(text)
		j.midLine = !endsInBreak(text)
	}
}

func (j *joiner) writeLine(text string) {
	j.endLine()
	j.write([]byte(text + j.eol))
}

func (j *joiner) endLine() {
	if j.midLine {
		j.write([]byte(j.eol))
	}
}

func (j *joiner) writeFile(f *File) {
	j.eol = firstLineBreak(f.text)
	j.edits = f.edits

	// A piece is written once the next is known, since that says whether JSON stands alone.
	var held *piece
	opensFile := true
	advance := func(next *piece) {
		if held != nil {
			j.writePiece(f.text, *held, opensFile, next)
			opensFile = false
		}
		held = next
	}
	for p := range splitFile(f.text) {
		if p.kind != bomPiece {
			advance(&p)
		} else if p.from == 0 && !j.severalFiles {
			_, _ = j.out.WriteString(byteOrderMark)
		}
	}
	advance(nil)
}

func (j *joiner) writePiece(file []byte, p piece, opensFile bool, next *piece) {
	text := file[p.from:p.to]
	trimmed := bytes.TrimLeft(text, whiteSpace)
	hasBrace := bytes.HasPrefix(trimmed, []byte("{"))
	alone := !j.started && !j.severalFiles && next == nil

	// kubectl takes a stream that starts with a brace for JSON, which has no markers.
	if !j.started && hasBrace && (j.severalFiles || next != nil && next.kind == documentPiece) {
		j.writeLine(documentStart)
	} else {
		j.separate(text, p.kind, opensFile)
	}
	j.started = j.started || len(trimmed) > 0
	if p.kind != documentPiece {
		j.write(text)
		return
	}
	j.needsMarker = true

	done := p.from
	if j.severalFiles && hasMarker(text, documentStart) {
		j.writeLine(documentStart) // kubectl allows only a comment on the marker's line.
		done = skipBlanks(file, done+len(documentStart))
	}
	write := j.write
	if hasBrace && !alone && json.Valid(text) {
		write = func(text []byte) { j.write(respellAsYAML(text)) }
	}
	for len(j.edits) > 0 && j.edits[0].to <= p.to {
		e := j.edits[0]
		j.edits = j.edits[1:]
		write(file[done:max(done, e.from)])
		j.write([]byte(e.text))
		done = max(done, e.to)
	}
	write(file[done:p.to])
}

// separate writes the marker that must come before a piece, if it has none of its own.
func (j *joiner) separate(text []byte, kind pieceKind, opensFile bool) {
	j.endLine()
	switch {
	case hasMarker(text, documentStart):
		j.needsMarker = false
	case kind == markerPiece:
		j.needsMarker = true
	case !j.needsMarker:
	case kind == documentPiece && startsWithDirective(text):
		if opensFile {
			j.writeLine(documentEnd)
		}
	case kind == documentPiece || opensFile: // A file's opening comments are no part of the file before.
		j.writeLine(documentStart)
		j.needsMarker = false
	}
}

// withoutLoneReturns turns CR line ends into LF. kubectl does not see a marker between them.
func withoutLoneReturns(text []byte) []byte {
	if bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) {
		return text
	}
	text = bytes.Clone(text)
	for i, c := range text {
		if c == '\r' && breakLength(text[i:]) == 1 {
			text[i] = '\n'
		}
	}
	return text
}
