package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/upsert/upsert"
)

const maxInput = 128 << 20

// piece is a stretch of an input file: one document, or the markers between documents.
type piece struct {
	file string
	line int // The number of lines before it.
	text []byte

	marker bool // It is only a "---" or "..." line.
}

// locate adds the file and line to an error about p.
func (p piece) locate(err error) error {
	line := 1
	if cause := new(upsert.Error); errors.As(err, &cause) {
		line = max(line, cause.Line)
	}
	return fmt.Errorf("%s: line %d: %w", p.file, p.line+line, err)
}

// readPieces reads a file, or standard input for "-", as UTF-8 with LF line ends.
func (c *command) readPieces(name string) ([]piece, error) {
	in := c.stdin
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(in, int64(maxInput-c.read+1)))
	if c.read += len(text); err == nil && c.read > maxInput {
		err = errors.New("the input is past the limit of 128 MiB; split it")
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// A BOM turns up at the start of a line when files are joined.
	for _, spelling := range []string{"\r\n", "\r", "\n\ufeff"} {
		if bytes.Contains(text, []byte(spelling)) {
			text = bytes.ReplaceAll(text, []byte(spelling), []byte("\n"))
		}
	}
	return split(name, text), nil
}

// split cuts text at its document markers. YAML forbids "---" and "..." at the start of a line
// inside a document, so this needs no parsing. The pieces add up to text.
func split(file string, text []byte) (pieces []piece) {
	start, offset, line := 0, 0, 0
	cut := func(end int, marker bool) {
		for _, part := range splitJSON(text[start:end]) {
			pieces = append(pieces, piece{file, line, part, marker})
			line += bytes.Count(part, []byte("\n"))
		}
		start = end
	}
	for l := range bytes.Lines(text) {
		// A directive such as %TAG belongs to the document that the next "---" opens.
		if rest, opens := afterMarker(l, "---"); opens && !isDirectives(text[start:offset]) {
			if cut(offset, false); isEmpty(rest) {
				cut(offset+len(l), true)
			}
		} else if rest, ends := afterMarker(l, "..."); ends && isEmpty(rest) {
			cut(offset, false)
			cut(offset+len(l), true)
		}
		offset += len(l)
	}
	cut(offset, false)
	return pieces
}

func afterMarker(line []byte, marker string) (rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte(marker))
	return rest, ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

func isEmpty(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

func isDirectives(text []byte) (found bool) {
	for line := range bytes.Lines(text) {
		if line[0] == '%' {
			found = true
		} else if !isEmpty(line) {
			return false
		}
	}
	return found
}

// splitJSON parts JSON objects that follow each other without a marker, as jq writes them.
func splitJSON(text []byte) (parts [][]byte) {
	for bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(&struct{}{}) != nil {
			break
		}
		next := bytes.TrimLeft(text[decoder.InputOffset():], " \t\n")
		if !bytes.HasPrefix(next, []byte("{")) {
			break
		}
		parts, text = append(parts, text[:len(text)-len(next)]), next
	}
	if len(text) > 0 {
		parts = append(parts, text)
	}
	return parts
}
