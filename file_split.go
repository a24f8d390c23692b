package upsert

import (
	"bytes"
	"encoding/json"
	"iter"
)

// piece is a stretch of a file. The pieces of a file add up to it.
type piece struct {
	span
	kind pieceKind
}

type pieceKind uint8

const (
	documentPiece pieceKind = iota
	fillerPiece             // Only white space and comments.
	markerPiece             // A line of only "---" or "...", and perhaps a comment.
	bomPiece                // A byte order mark, which turns up between documents when files are joined.
)

func isFiller(text []byte) bool { return skipFiller(text, 0) == len(text) }

// startsWithDirective reports whether text starts with a line such as %TAG.
func startsWithDirective(text []byte) bool {
	return bytes.HasPrefix(text[skipFiller(text, 0):], []byte("%"))
}

// splitFile cuts text at its document markers. YAML forbids "---" and "..." at the start of a line
// inside a document, so this needs no parsing.
func splitFile(text []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		s := splitter{text: text, yield: yield}
		lines := lineCursor{text: text}
		for offset := 0; offset < len(text) && !s.stopped; {
			_, next := lines.lineEnd(offset)
			if c := text[offset]; c == '-' || c == '.' || c == byteOrderMark[0] {
				s.line(offset, next)
			}
			offset = next
		}
		s.cutDocuments(len(text))
	}
}

type splitter struct {
	text    []byte
	yield   func(piece) bool
	start   int  // Of the piece that is not cut yet.
	opened  bool // That piece has directives, and has passed the "---" after them.
	stopped bool
}

// line looks at a line that may hold a marker.
func (s *splitter) line(offset, next int) {
	if rest, ok := bytes.CutPrefix(s.text[offset:next], []byte(byteOrderMark)); ok {
		between := hasMarker(rest, documentStart) || bytes.HasPrefix(rest, []byte("{")) || isFiller(s.text[s.start:offset])
		if !between {
			return
		}
		s.cutDocuments(offset)
		offset += len(byteOrderMark)
		s.cut(offset, bomPiece)
	}

	line := s.text[offset:next]
	opens := hasMarker(line, documentStart)
	if !opens && !hasMarker(line, documentEnd) {
		return
	}
	// A directive belongs to the document that the next "---" opens.
	if opens && !s.opened && startsWithDirective(s.text[s.start:offset]) {
		s.opened = true
		return
	}
	alone := isFiller(line[len(documentStart):])
	if opens || alone {
		s.cutDocuments(offset)
	}
	if alone {
		s.cut(next, markerPiece)
	}
}

// cutDocuments cuts the text up to end. That is one document, or JSON objects in a row as jq writes them.
func (s *splitter) cutDocuments(end int) {
	text := s.text[:end]
	first := skipFiller(text, s.start)
	if first == end {
		s.cut(end, fillerPiece)
		return
	}
	for text[first] == '{' && !s.stopped {
		scan := scanner{lineCursor: lineCursor{text: text}, offset: first}
		scan.skipFlowNode()
		next := end - len(bytes.TrimLeft(text[scan.offset:], whiteSpace))
		if next == end || text[next] != '{' || !json.Valid(text[first:next]) {
			break
		}
		s.cut(next, documentPiece)
		first = next
	}
	s.cut(end, documentPiece)
}

func (s *splitter) cut(end int, kind pieceKind) {
	if end > s.start && !s.stopped {
		s.stopped = !s.yield(piece{span{s.start, end}, kind})
	}
	s.start, s.opened = end, false
}
