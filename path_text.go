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

func (p *pathParser) fail(format string, args ...any) {
	if p.err == nil {
		read := strings.TrimSuffix(strings.TrimRightFunc(p.text, unicode.IsSpace), p.rest)
		p.err = fmt.Errorf("column %d: %s", utf8.RuneCountInString(read)+1, fmt.Sprintf(format, args...))
	}
	p.rest = ""
}

func (p *pathParser) unexpected(want string) {
	if r, size := utf8.DecodeRuneInString(p.rest); size > 0 {
		p.fail(`expected %s, found %q; quote a field that holds punctuation, as in ["a.b"]`, want, r)
	}
	p.fail("expected %s, found the end", want)
}

func (p *pathParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *pathParser) expect(token string) {
	if p.skipSpace(); !p.take(token) {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *pathParser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " ") }

func (p *pathParser) name() string {
	name := p.until(endsName)
	if name == "" {
		p.unexpected("a field name")
	}
	return name
}

func endsName(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(punctuation, r)
}

func (p *pathParser) atQuote() bool { return strings.IndexAny(p.rest, `"'`) == 0 }

func (p *pathParser) quoted() string {
	if !p.atQuote() {
		p.unexpected("a quote")
		return ""
	}
	quote := p.rest[:1]
	p.take(quote)
	text := p.until(func(r rune) bool { return r == rune(quote[0]) })
	p.expect(quote)
	return text
}

// until reads up to a rune that ends the text. A backslash takes the next rune as it is.
func (p *pathParser) until(ends func(rune) bool) string {
	var text strings.Builder
	for p.rest != "" {
		escaped := len(p.rest) > 1 && p.take(`\`)
		r, size := utf8.DecodeRuneInString(p.rest)
		if r == utf8.RuneError && size == 1 {
			p.fail("the path is not valid UTF-8")
			break
		}
		if !escaped && ends(r) {
			break
		}
		text.WriteRune(r)
		p.rest = p.rest[size:]
	}
	return text.String()
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// fromPointer respells a JSON pointer or a kustomize field spec as a path.
func fromPointer(pointer string) string {
	var steps []step
	for name := range strings.SplitSeq(strings.TrimSuffix(strings.Trim(pointer, "/"), "/-"), "/") {
		name, each := strings.CutSuffix(name, "[]")
		if index, err := strconv.Atoi(name); err == nil {
			steps = append(steps, step{kind: indexStep, index: index})
		} else {
			steps = append(steps, step{name: pointerEscapes.Replace(name)})
		}
		if each {
			steps = append(steps, step{kind: wildcardStep})
		}
	}
	return formatPath(steps)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// needsBrackets reports whether a field's name could be read as anything else after a dot.
func needsBrackets(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'
		if !letter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return true
		}
	}
	return name == ""
}

// formatPath spells steps so that parsePath reads them back.
func formatPath(steps []step) string {
	b := make([]byte, 0, 64)
	for _, s := range steps {
		switch {
		case s.kind == indexStep:
			b = append(strconv.AppendInt(append(b, '['), int64(s.index), 10), ']')
		case s.kind == wildcardStep:
			b = append(b, "[*]"...)
		case s.kind == yamlStep:
			b = append(b, ".yaml()"...)
		case s.kind == jsonStep:
			b = append(b, ".json()"...)
		case !needsBrackets(s.name):
			b = append(append(b, '.'), s.name...)
		default:
			b = append(b, `["`+quoteEscapes.Replace(s.name)+`"]`...)
		}
	}
	return strings.TrimPrefix(string(b), ".")
}
