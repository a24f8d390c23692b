package upsert

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

// Join writes files to w as one UTF-8 stream that kubectl and kustomize can read.
//
// It keeps their text and line ends, and adds the "---" lines that a reader needs: between files,
// between JSON objects, and after "...". In a stream of several documents, it respells the JSON
// escapes that YAML parsers refuse. When it joins several files, it also drops their byte order
// marks, and turns lone carriage returns into line feeds.
func Join(w io.Writer, files ...[]byte) error {
	var texts [][]byte
	for _, file := range files {
		text, err := toUTF8(file)
		if err != nil {
			return err
		}
		if len(text) > 0 {
			texts = append(texts, text)
		}
	}
	j := joiner{out: bufio.NewWriter(w), severalFiles: len(texts) > 1}
	for _, text := range texts {
		j.file(text)
	}
	return j.out.Flush()
}

type joiner struct {
	out          *bufio.Writer // It keeps its first error for Flush.
	severalFiles bool
	eol          string

	started     bool // Something other than white space is written.
	midLine     bool
	needsMarker bool // A document has been written, or has been ended with "...".
}

func (j *joiner) write(text []byte) {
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

func (j *joiner) file(text []byte) {
	if j.severalFiles {
		text = withoutLoneReturns(text)
	}
	j.endLine()
	j.eol = firstLineBreak(text)

	// A piece is written once the next is known, since that says whether JSON stands alone.
	var held *piece
	opensFile := true
	write := func(next *piece) {
		if held != nil {
			j.piece(text[held.from:held.to], held.kind, opensFile, next)
			opensFile = false
		}
		held = next
	}
	for p := range splitFile(text) {
		if p.kind != bomPiece {
			write(&p)
		} else if p.from == 0 && !j.severalFiles {
			_, _ = j.out.WriteString(byteOrderMark)
		}
	}
	write(nil)
}

func (j *joiner) piece(text []byte, kind pieceKind, opensFile bool, next *piece) {
	trimmed := bytes.TrimLeft(text, whiteSpace)
	opensWithBrace := bytes.HasPrefix(trimmed, []byte("{"))
	opens := hasMarker(text, documentStart)
	isDocument := kind == documentPiece
	j.endLine()
	switch {
	case !j.started && opensWithBrace && (j.severalFiles || next != nil && next.kind == documentPiece):
		j.writeLine(documentStart) // kubectl takes a stream that starts with a brace for JSON, which has no markers.
	case opens || kind == markerPiece || !j.needsMarker:
	case isDocument && startsWithDirective(text):
		if opensFile {
			j.writeLine(documentEnd)
		}
	case isDocument || opensFile: // A file's opening comments are no part of the file before.
		j.writeLine(documentStart)
		opens = true
	}
	if isDocument && j.severalFiles && hasMarker(text, documentStart) {
		j.writeLine(documentStart) // kubectl allows only a comment on the marker's line.
		text = bytes.TrimLeft(text[len(documentStart):], " \t")
	}

	alone := !j.started && !j.severalFiles && next == nil
	if opensWithBrace && !alone && json.Valid(text) {
		text = respellAsYAML(text)
	}
	j.write(text)
	j.started = j.started || len(trimmed) > 0
	j.needsMarker = isDocument || !opens && (j.needsMarker || kind == markerPiece)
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
