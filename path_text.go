package upsert

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file is how a path is spelt: reading its names and quotes, and writing them back.

// punctuation is what a field name cannot hold unless it is quoted or escaped.
const punctuation = `.[]{}()"'\?*=!<>|,`

// pathParser keeps its first error, and then has no more input.
type pathParser struct {
	text, rest string
	err        error
}

func newPathParser(text string) *pathParser {
	p := &pathParser{text: strings.TrimRightFunc(text, unicode.IsSpace), rest: strings.TrimSpace(text)}
	if !utf8.ValidString(text) {
		p.fail("the path is not valid UTF-8")
	}
	return p
}

func (p *pathParser) offset() int { return len(p.text) - len(p.rest) }

func (p *pathParser) fail(format string, args ...any) {
	if p.err == nil {
		column := utf8.RuneCountInString(p.text[:p.offset()]) + 1
		p.err = fmt.Errorf("column %d: %s", column, fmt.Sprintf(format, args...))
	}
	p.rest = ""
}

func (p *pathParser) unexpected(want string) {
	if r, size := utf8.DecodeRuneInString(p.rest); size > 0 {
		p.fail(`expected %s, found %q; quote a field that holds punctuation, as in ["a.b"]`, want, r)
	} else {
		p.fail("expected %s, found the end", want)
	}
}

// take reads prefix if it comes next, and reports whether it did.
func (p *pathParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// takeAny reads and returns the first of the prefixes that comes next, or "".
func (p *pathParser) takeAny(prefixes ...string) string {
	for _, prefix := range prefixes {
		if p.take(prefix) {
			return prefix
		}
	}
	return ""
}

func (p *pathParser) expect(token string) {
	p.skipSpace()
	if !p.take(token) {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *pathParser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " ") }

func (p *pathParser) name() string {
	name := p.untilFunc(endsName, literalEscape)
	if name == "" {
		p.unexpected("a field name")
	}
	return name
}

func endsName(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(punctuation, r)
}

// An escape says what a backslash and the character after it stand for.
type escape func(r rune) string

func literalEscape(r rune) string { return string(r) }

func regexpEscape(r rune) string { return `\` + string(r) }

func separatorEscape(r rune) string {
	if i := strings.IndexRune("nrt", r); i >= 0 {
		return "\n\r\t"[i : i+1]
	}
	return string(r)
}

func (p *pathParser) atQuote() bool { return strings.IndexAny(p.rest, `"'`) == 0 }

func (p *pathParser) quoted(unescape escape) string {
	quote := p.takeAny(`"`, `'`)
	if quote == "" {
		p.unexpected("a quote")
	}
	text := p.until(quote, unescape)
	p.expect(quote)
	return text
}

func (p *pathParser) until(characters string, unescape escape) string {
	return p.untilFunc(func(r rune) bool { return strings.ContainsRune(characters, r) }, unescape)
}

// untilFunc reads up to a character that ends the text and has no backslash before it.
func (p *pathParser) untilFunc(ends func(rune) bool, unescape escape) string {
	var text strings.Builder
	for p.rest != "" {
		escaped := len(p.rest) > 1 && p.take(`\`)
		r, size := utf8.DecodeRuneInString(p.rest)
		switch {
		case escaped:
			text.WriteString(unescape(r))
		case ends(r):
			return text.String()
		default:
			text.WriteRune(r)
		}
		p.rest = p.rest[size:]
	}
	return text.String()
}

// segment is one step of a concrete path, which leads to a single node.
type segment struct {
	form  segmentForm
	name  string
	index int
}

type segmentForm uint8

const (
	fieldSegment segmentForm = iota
	indexSegment
	speltSegment // Any other step. Its name is its whole spelling, such as .yaml().
)

var (
	pointerEscapes   = strings.NewReplacer("~1", "/", "~0", "~")
	quoteEscapes     = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	separatorEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
)

// fromPointer respells a JSON pointer or a kustomize field spec as a path.
func fromPointer(pointer string) string {
	var path []segment
	for name := range strings.SplitSeq(strings.TrimSuffix(strings.Trim(pointer, "/"), "/-"), "/") {
		name, each := strings.CutSuffix(name, "[]")
		if index, err := strconv.Atoi(name); err == nil {
			path = append(path, segment{form: indexSegment, index: index})
		} else {
			path = append(path, segment{form: fieldSegment, name: pointerEscapes.Replace(name)})
		}
		if each {
			path = append(path, segment{form: speltSegment, name: "[*]"})
		}
	}
	return formatPath(path)
}

// needsBrackets reports whether a field's name could be read as anything else after a dot.
func needsBrackets(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'
		digitOrDash := '0' <= c && c <= '9' || c == '-'
		if !letter && (i == 0 || !digitOrDash) {
			return true
		}
	}
	return name == ""
}

// formatPath spells a concrete path so that parsePath reads it back.
func formatPath(path []segment) string {
	b := make([]byte, 0, 64)
	for _, s := range path {
		switch {
		case s.form == indexSegment:
			b = append(b, "["+strconv.Itoa(s.index)+"]"...)
		case s.form == speltSegment:
			b = append(b, s.name...)
		case needsBrackets(s.name):
			b = append(b, `["`+quoteEscapes.Replace(s.name)+`"]`...)
		default:
			b = append(b, '.')
			b = append(b, s.name...)
		}
	}
	return strings.TrimPrefix(string(b), ".")
}
