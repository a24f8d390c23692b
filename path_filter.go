package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// filter is one or more predicates in a row, as in [a=1][b=2]. All must hold.
type filter []predicate

// predicate is a test of one field, whichever way the path spells it.
type predicate struct {
	key     []string
	trusted bool // The key is quoted, so a Kubernetes type need not have it.
	test    fieldTest
	negated bool

	text    string       // The text, or the source of the pattern.
	quoted  bool         // The text is quoted, so a ? writes it as a string.
	pattern *textPattern // For matchesPattern.
}

type fieldTest uint8

const (
	isPresent fieldTest = iota
	equalsText
	matchesPattern
)

func (f filter) holds(r *reader, object view) bool {
	for i := range f {
		if p := &f[i]; p.passes(r, object, p.key) == p.negated {
			return false
		}
	}
	return true
}

func fieldIs(path, text string) predicate {
	return predicate{key: strings.Split(path, "."), test: equalsText, text: text}
}

func fieldIsNot(path, text string) predicate {
	p := fieldIs(path, text)
	p.negated = true
	return p
}

// fieldMatches is for the package's own patterns, which compile.
func fieldMatches(path, pattern string) predicate {
	p := fieldIs(path, pattern)
	p.test = matchesPattern
	p.pattern, _ = compileTextPattern(pattern)
	return p
}

// String spells a filter that the functions above have made, as a path would.
func (f filter) String() (text string) {
	for _, p := range f {
		operator := "="
		if p.test == matchesPattern {
			operator = "=~"
		} else if p.negated {
			operator = "!="
		}
		text += "[" + strings.Join(p.key, ".") + operator + p.text + "]"
	}
	return text
}

// passes applies the test to the field at key. A list on the way passes if any member does.
func (p *predicate) passes(r *reader, v view, key []string) bool {
	switch {
	case len(key) == 0 && p.test == isPresent:
		return v.shape() != null
	case v.node == nil:
		return false
	case v.node.Kind == yaml.SequenceNode:
		for i := range v.elements() {
			if p.passes(r, r.element(v, i), key) {
				return true
			}
		}
		return false
	case len(key) > 0:
		return p.passes(r, r.lookup(v, key[0]), key[1:])
	case v.node.Kind != yaml.ScalarNode:
		return false
	case p.test == equalsText:
		return v.node.Value == p.text || canonical(v.node) == p.text // As Kubernetes reads it, True is true.
	}
	return p.pattern.matches(v.node.Value)
}

// looksLikeRegexp reports whether a predicate compares exact text with what may be meant as a pattern.
func (f filter) looksLikeRegexp() bool {
	return slices.ContainsFunc(f, func(p predicate) bool {
		return p.test == equalsText && strings.ContainsAny(p.text, "*+?|^$([")
	})
}

// element returns the element that a ? adds, for a list whose elements have the type t.
func (f filter) element(t *schemaType) *yaml.Node {
	element := newMapping()
	for _, p := range f {
		parent, typ := element, t
		for _, name := range p.key[:len(p.key)-1] {
			if shapeOf(valueAt(parent, name)) != mapping {
				parent.Content = append(parent.Content, newString(name, 0), newMapping())
			}
			parent, typ = valueAt(parent, name), typ.child(name)
		}
		name := p.key[len(p.key)-1]
		parent.Content = append(parent.Content, newString(name, 0), p.value(typ.child(name)))
	}
	return element
}

// value gives the predicate's text the type t of its field. Where that leaves a choice,
// [port=80]? means the number, but a name is always text.
func (p *predicate) value(t *schemaType) *yaml.Node {
	if t.is(listType) {
		return newList(p.value(t.element))
	}
	isName := strings.HasSuffix(strings.ToLower(p.key[len(p.key)-1]), "name")
	mayConvert := t.is(intType) || t.is(boolType) || !t.is(stringType) && !p.quoted && !isName
	switch {
	case mayConvert && isDecimal(p.text):
		return newScalar(yaml.NodeTagInt, p.text)
	case mayConvert && (p.text == "true" || p.text == "false"):
		return newScalar(yaml.NodeTagBool, p.text)
	}
	return newString(p.text, 0)
}

// atFilter reports whether the text after a "[" is a predicate.
func (p *pathParser) atFilter() bool {
	inside, _, _ := strings.Cut(p.rest, "]")
	hasOperator := strings.Contains(inside, "=") || strings.Contains(inside, "!~")
	hasQuotedKey := strings.Contains(inside, "[") && strings.ContainsAny(p.rest, "=~")
	return !p.atQuote() && (strings.HasPrefix(inside, "?(") || hasOperator || hasQuotedKey)
}

// filterStep reads predicates in a row, and the ? after them.
func (p *pathParser) filterStep() *step {
	s := &step{kind: filterStep, filter: filter{p.predicate()}}
	for {
		ahead := *p
		opens := ahead.takeBracket()
		ahead.skipSpace()
		if !opens || !ahead.atFilter() {
			break
		}
		*p = ahead
		s.filter = append(s.filter, p.predicate())
	}
	if strings.HasPrefix(p.rest, "?") {
		p.checkCreates(s.filter)
		s.creates = p.take("?")
	}
	return s
}

// checkCreates refuses a ? after a filter that does not describe one element.
func (p *pathParser) checkCreates(f filter) {
	for i, one := range f {
		overlaps := func(other predicate) bool {
			common := min(len(one.key), len(other.key))
			return slices.Equal(one.key[:common], other.key[:common])
		}
		if one.test != equalsText || one.negated || slices.ContainsFunc(f[:i], overlaps) {
			p.fail("? goes only after [*], [field=text] and [--flag], which say what to create; delete it")
		}
	}
}

// predicate reads "field=text]" or, as in JSONPath, `?(@.field=="text")]`.
func (p *pathParser) predicate() (out predicate) {
	equals, end := "=", "]"
	if p.take("?(") {
		equals, end = "==", ")]"
		p.expect("@")
		p.take(".")
	}
	out.key, out.trusted = p.key()
	p.skipSpace()
	out.negated = strings.HasPrefix(p.rest, "!")
	operator := p.takeAny("=~", "!~", "!=", equals)
	switch {
	case strings.HasSuffix(operator, "~"):
		out.test = matchesPattern
		out.pattern = p.pattern(end)
	case operator != "":
		out.test = equalsText
		out.text, out.quoted = p.operand(end)
	case end == "]":
		p.unexpected("=, !=, =~ or !~")
	}
	p.expect(end)
	return out
}

func (p *pathParser) operand(end string) (text string, quoted bool) {
	p.skipSpace()
	if p.atQuote() {
		return p.quoted(literalEscape), true
	}
	if strings.IndexAny(p.rest, "=~") == 0 {
		p.fail("write [field=text] for exact text or [field=~regex] for a pattern, and quote text that starts with = or ~")
	}
	return strings.TrimSpace(p.until(end[:1]+"[]", literalEscape)), false
}

func (p *pathParser) pattern(end string) *textPattern {
	p.skipSpace()
	var text string
	if p.atQuote() {
		text = p.quoted(regexpEscape)
	} else {
		text, _, _ = strings.Cut(p.rest, end)
		if strings.ContainsAny(text, "[]") {
			p.fail(`quote a regular expression that holds brackets, as in [name=~"a[0-9]"]`)
		}
		p.take(text)
		text = strings.TrimSpace(text)
		if end != "]" && len(text) > 1 && text[0] == '/' && text[len(text)-1] == '/' {
			text = text[1 : len(text)-1] // JSONPath writes a pattern between slashes.
		}
	}
	pattern, err := compileTextPattern(text)
	if err != nil {
		p.fail("%v", err)
	}
	return pattern
}
