package upsert

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError gives a parser's error its line and, where it can, its cause.
func syntaxError(s *source, err error) *Error {
	line := s.faultyLine(err)
	switch message := err.Error(); {
	case strings.Contains(message, "unknown anchor"):
		err = errDangling // The parser's message quotes what may be a password.
	case strings.Contains(message, "exceeded max depth"):
		err = errDepth
	case parserPrefix.MatchString(message):
		err = errors.New(parserPrefix.ReplaceAllString(message, "invalid YAML: ") + s.hint(line))
	}
	return errorAtLine(line, err)
}

// lines returns the text from one line up to another. They count from 0.
func (s *source) lines(from, to int) []byte {
	offset := func(line int) int {
		if line >= len(s.lineStarts) {
			return len(s.text)
		}
		return s.lineStarts[max(line, 0)]
	}
	return s.text[offset(from):offset(to)]
}

// hint names the slips, in or just before a line, that the parser's words leave obscure.
func (s *source) hint(line int) string {
	switch last := s.lines(line-1, line); {
	case bytes.HasPrefix(bytes.TrimLeft(last, " "), []byte("\t")):
		return "; indent with spaces, not tabs"
	case bytes.HasPrefix(last, []byte("```")):
		return "; delete the Markdown fence"
	case bytes.Contains(s.lines(line-2, line), []byte("\u00a0")):
		return "; replace the non-breaking space on this line or the one before"
	}
	return ""
}

// faultyLine returns the first line with which the text fails as it does. The parser's own
// message has the line where the enclosing block starts, or none.
func (s *source) faultyLine(err error) int {
	for line := 0; errors.Is(err, errNotUTF8); line++ {
		if !utf8.Valid(s.lines(line, line+1)) {
			return line + 1
		}
	}
	if errors.Is(err, errInnerBOM) {
		return s.lineOf(bytes.Index(s.text, []byte("\n"+byteOrderMark))+1) + 1
	}

	// Fed a line at a time, the parser stops at the fault or soon after it.
	try := func(count int) (read int, alike bool) {
		feed := lineFeed{source: s, count: count}
		_, partial := parseYAML(&feed)
		return feed.read, partial != nil && partial.Error() == err.Error()
	}
	line, _ := try(s.lineOf(len(s.text)-1) + 1)
	for back := 1; back > 0; {
		if _, alike := try(max(line-back, 0)); alike {
			line -= back
			back *= 2
		} else {
			back /= 2
		}
	}
	return line
}

// lineFeed is an io.Reader of the first lines of a source.
type lineFeed struct {
	source      *source
	count, read int
	current     []byte
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if len(f.current) == 0 {
		if f.read >= f.count {
			return 0, io.EOF
		}
		f.current = f.source.lines(f.read, f.read+1)
		f.read++
	}
	n := copy(p, f.current)
	f.current = f.current[n:]
	return n, nil
}
