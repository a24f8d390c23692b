package upsert

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError gives a parser's error its line and, where it can, its cause.
func syntaxError(all lines, err error) *Error {
	line := faultyLine(all, err)
	switch message := err.Error(); {
	case strings.Contains(message, "unknown anchor"):
		err = errDangling // The parser's message quotes what may be a password.
	case strings.Contains(message, "exceeded max depth"):
		err = errDepth
	case parserPrefix.MatchString(message):
		err = errors.New(parserPrefix.ReplaceAllString(message, "invalid YAML: ") + hint(all[:line]))
	}
	failure := newError(err)
	failure.Line = line
	return failure
}

// hint names the slips, in or just before the last line, that the parser's words leave obscure.
func hint(read lines) string {
	switch last := strings.Join(read[max(len(read)-1, 0):], ""); {
	case strings.HasPrefix(strings.TrimLeft(last, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(last, "```"):
		return "; delete the Markdown fence"
	case strings.Contains(strings.Join(read[max(len(read)-2, 0):], ""), "\u00a0"):
		return "; replace the non-breaking space on this line or the one before"
	}
	return ""
}

// faultyLine returns the first line with which the text fails as it does. The parser's own
// message has the line where the enclosing block starts, or none.
func faultyLine(all lines, err error) int {
	if errors.Is(err, errNotUTF8) {
		return 1 + slices.IndexFunc(all, func(line string) bool { return !utf8.ValidString(line) })
	}
	// Fed a line at a time, the parser stops at the fault or soon after it.
	try := func(count int) (read int, alike bool) {
		feed := lineFeed{rest: all[:count]}
		_, partial := parseYAML(&feed)
		return count - len(feed.rest), partial != nil && partial.Error() == err.Error()
	}
	line, _ := try(len(all))
	for back := 1; back > 0; {
		if _, alike := try(max(line-back, 0)); alike {
			line, back = line-back, back*2
		} else {
			back /= 2
		}
	}
	return line
}

type lineFeed struct {
	current string
	rest    lines
}

func (f *lineFeed) Read(p []byte) (int, error) {
	if f.current == "" {
		if len(f.rest) == 0 {
			return 0, io.EOF
		}
		f.current, f.rest = f.rest[0], f.rest[1:]
	}
	n := copy(p, f.current)
	f.current = f.current[n:]
	return n, nil
}
