package upsert

import (
	"bytes"
	"encoding/json"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	documentStart = "---"
	documentEnd   = "..."
)

// toUTF8 decodes UTF-16, which its byte order mark gives away. Other text is returned as it is.
func toUTF8(text []byte) ([]byte, error) {
	if !bytes.HasPrefix(text, []byte("\xff\xfe")) && !bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return text, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// lineCursor finds the ends of lines, in order, whether they are LF, CRLF or CR.
type lineCursor struct {
	text   []byte
	nextLF int // The first LF at or after the last line asked for, or the end of the text.
}

// lineEnd returns the end of the line that holds offset, and the start of the next.
func (c *lineCursor) lineEnd(offset int) (end, next int) {
	if c.nextLF <= offset {
		c.nextLF = len(c.text)
		if i := bytes.IndexByte(c.text[offset:], '\n'); i >= 0 {
			c.nextLF = offset + i
		}
	}
	end = c.nextLF
	if i := bytes.IndexByte(c.text[offset:end], '\r'); i >= 0 {
		end = offset + i
	}
	return end, end + breakLength(c.text[end:])
}

// countLines counts the line breaks in text.
func countLines(text []byte) int {
	count := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return count
}

// firstLineBreak returns the first line break in text, or LF.
func firstLineBreak(text []byte) string {
	c := lineCursor{text: text}
	if end, next := c.lineEnd(0); next > end {
		return string(text[end:next])
	}
	return "\n"
}

// span is a stretch of a text.
type span struct{ from, to int }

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

// hasMarker reports whether a line starts with the document marker.
func hasMarker(line []byte, marker string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(marker))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || breakLength(rest) > 0)
}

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
