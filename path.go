package upsert

// This file parses a path into steps. walk.go follows them.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// stepKind says, in one place, what a kind of step needs and what it does.
type stepKind struct {
	// A step has a function for each shape that it can start from. Null counts as any of them.
	onMapping, onList, onString stepFunc

	call string // For a step that is written as a call, such as .yaml(), its name.
	// argument reads what stands between the parentheses of the call. It is nil if nothing does.
	argument func(*pathParser) string

	// needsCall is set if the step leads to a bare string, so that a call must follow.
	// It is the message for a path in which none does.
	needsCall string
	// inPodSpec is set for a first step that stands for places in each pod spec. routes replaces it.
	inPodSpec   []string
	decodes     bool // It may go into a field that Kubernetes holds as base64.
	givesObject bool // It leads to a mapping, so a path to a list cannot end with it.
}

// A stepFunc takes the step s from a place, walks the rest, and returns the node's replacement.
type stepFunc func(w *walker, at place, s *step, rest []*step) (*yaml.Node, error)

var (
	fieldStep    = &stepKind{onMapping: (*walker).intoNamedField}                                                 // .name
	indexStep    = &stepKind{onList: (*walker).intoIndex}                                                         // [0]
	numberStep   = &stepKind{onMapping: (*walker).intoNumberedField, onList: (*walker).intoIndex}                 // .0
	wildcardStep = &stepKind{onMapping: (*walker).intoEachField, onList: (*walker).intoElements}                  // [*]
	filterStep   = &stepKind{onMapping: (*walker).onCondition, onList: (*walker).intoElements, givesObject: true} // [name=app]
	flagStep     = &stepKind{onList: (*walker).intoFlag, needsCall: afterFlag}                                    // [--flag]

	firstSteps = map[string]*stepKind{
		"$podSpec":    {givesObject: true, inPodSpec: []string{""}},
		"$containers": {givesObject: true, inPodSpec: []string{".containers[*]", ".initContainers[*]"}},
	}

	callSteps = []*stepKind{
		{call: "yaml", onString: (*walker).intoYAML},
		{call: "json", onString: (*walker).intoJSON},
		splitStep,
		{call: "base64", onString: (*walker).intoBase64, needsCall: afterBase64, decodes: true},
	}
	splitStep = &stepKind{call: "split", argument: (*pathParser).separator, onString: (*walker).intoParts}
)

// step is one part of a parsed path.
type step struct {
	kind     *stepKind
	name     string // The field, the flag or the separator.
	index    int
	filter   condition
	trusted  bool   // The field is quoted, so a Kubernetes type need not have it.
	creates  bool   // A ? follows.
	spelling string // Of a call or a flag, as a concrete path shows it.

	number    int  // The step's index in its path.
	end       int  // The offset in the path's text at which the step ends.
	mustExist bool // The field is on the way to a pod spec, and is never created.
}

// readsString reports whether the step goes into the text of a string.
func (s *step) readsString() bool { return s.kind.onString != nil }

func startsInPodSpec(steps []*step) bool { return len(steps) > 0 && steps[0].kind.inPodSpec != nil }

// Quote puts any text in the quotes of a path, for a field in brackets or the value of a filter:
//
//	"metadata.annotations[" + Quote(key) + "]"
//	"$podSpec.containers[name=" + Quote(name) + "].args"
func Quote(text string) string { return `"` + quoteEscapes.Replace(text) + `"` }

// pathEnd is what a path must lead to.
type pathEnd uint8

const (
	endsAtList pathEnd = iota
	endsAtMapping
	endsAnywhere
)

// parsePath returns the steps of a path. Its error says how to write what was meant.
func parsePath(text string, end pathEnd) ([]*step, error) {
	p := newPathParser(text)
	var steps []*step
	add := func(s *step) {
		s.number, s.end = len(steps), p.offset()
		steps = append(steps, s)
	}
	if first := p.firstStep(); first != nil {
		add(first)
	}
	for p.rest != "" {
		if last := len(steps) - 1; last >= 0 && steps[last].kind.needsCall != "" && !p.atCall() {
			p.fail("%s", steps[last].kind.needsCall)
		}
		add(p.step())
		if len(steps) == 2 && startsInPodSpec(steps) && steps[1].creates {
			p.fail("? cannot create anything here; name the list, as in $podSpec.containers[name=app]?")
		}
	}

	switch last := len(steps) - 1; {
	case strings.TrimSpace(text) == "$":
	case last < 0:
		p.fail("the path must end at a list; add the list's field")
	case end == endsAnywhere:
	case steps[last].kind.needsCall != "":
		p.fail("%s", steps[last].kind.needsCall)
	case end == endsAtMapping && slices.ContainsFunc(steps, func(s *step) bool { return s.kind == splitStep }):
		p.fail("the parts of a string have no fields; give values")
	case end == endsAtList && (steps[last].kind.givesObject || steps[last].creates):
		p.fail("the path must end at a list; add the list's field, or give fields in the place of values")
	}
	return steps, p.err
}

const afterFlag = `a flag's value is a string, not a list; add .split(",") to edit its parts, ` +
	"or end the path at the list and use byFlag to set it"

const afterBase64 = `.base64() leads to text; add .yaml(), .json() or .split(",") to edit a list in it`

// firstStep reads what may stand only at the start. It returns nil if that is no step.
func (p *pathParser) firstStep() *step {
	first := p.rest[:strings.IndexAny(p.rest+".", `.[\`)]
	beforeSlash, _, hasSlash := strings.Cut(first, "/")
	switch {
	case firstSteps[first] != nil:
		p.take(first)
		return &step{kind: firstSteps[first], name: first}
	case first == "$":
		p.take(first)
	case strings.HasPrefix(first, "$"):
		p.fail(`unknown start %s; write $podSpec, $containers, or [%q] for a field`, first, first)
	case strings.HasPrefix(first, "{"):
		p.fail("braces are not part of a path; write %s", strings.Trim(p.rest, "{}"))
	case hasSlash && !strings.HasPrefix(first, "split("):
		pointer := p.rest
		p.take(beforeSlash)
		p.fail("a slash does not separate steps; write %s, or quote a field that holds a slash", fromPointer(pointer))
	case first != "" || strings.HasPrefix(p.rest, `\`):
		return p.dotted()
	}
	return nil
}

func (p *pathParser) atCall() bool {
	return slices.ContainsFunc(callSteps, func(kind *stepKind) bool { return strings.HasPrefix(p.rest, "."+kind.call+"(") })
}

func (p *pathParser) step() *step {
	if strings.HasPrefix(p.rest, "..") {
		p.fail("recursive descent (..) is not supported; name each field, as in a.b, or use * or $podSpec")
	}
	if p.takeBracket() {
		return p.bracketed()
	}
	if !p.take(".") {
		p.unexpected(`"." or "["`)
	}
	return p.dotted()
}

func (p *pathParser) takeBracket() bool { return p.take("[") || p.take(".[") }

// dotted reads the step after a dot.
func (p *pathParser) dotted() *step {
	if p.take("*") {
		return &step{kind: wildcardStep, creates: p.take("?")}
	}
	for _, kind := range callSteps {
		if p.take(kind.call + "(") {
			return p.call(kind)
		}
	}
	if p.rest == "-" || strings.HasPrefix(p.rest, "-.") {
		p.fail(`"-" is not a step; end the path at the list, or write [-1] for its last element`)
	}
	name := p.name()
	if index, err := strconv.Atoi(name); err == nil && isDecimal(name) {
		return &step{kind: numberStep, name: name, index: index}
	}
	return &step{kind: fieldStep, name: name}
}

// call reads a call from after its opening parenthesis.
func (p *pathParser) call(kind *stepKind) *step {
	s := &step{kind: kind, spelling: "." + kind.call + "()"}
	if kind.argument != nil {
		s.name = kind.argument(p)
		s.spelling = "." + kind.call + `("` + separatorEscapes.Replace(s.name) + `")`
	}
	p.expect(")")
	return s
}

func (p *pathParser) separator() string {
	p.skipSpace()
	separator := p.quoted(separatorEscape)
	if separator == "" {
		p.fail(`the separator is empty; write one, as in .split(",")`)
	}
	return separator
}

// bracketed reads the step after a "[".
func (p *pathParser) bracketed() *step {
	p.skipSpace()
	if p.atFilter() {
		return p.filterStep()
	}
	inside, _, _ := strings.Cut(p.rest, "]")
	word := strings.TrimSpace(inside)
	index, notIndex := strconv.Atoi(word)
	s := &step{kind: fieldStep}
	switch {
	case p.atQuote():
		*s = step{kind: fieldStep, name: p.quoted(literalEscape), trusted: true}
	case notIndex == nil:
		*s = step{kind: indexStep, index: index}
		p.take(word)
	case word == "*":
		*s = step{kind: wildcardStep}
		p.take(word)
	case parseFlag(word).isBare() && !strings.ContainsAny(word, " [\"'"):
		*s = step{kind: flagStep, name: word, spelling: "[" + word + "]"}
		p.take(word)
	default:
		p.fail(`expected [0], [*], [field=text], [--flag] or a quoted field such as [%q]`, inside)
	}
	p.expect("]")
	if s.kind == wildcardStep || s.kind == flagStep {
		s.creates = p.take("?")
	}
	return s
}

// parseKey reads the path of a field inside an element, such as metadata.name.
func parseKey(text string) ([]string, error) {
	p := pathParser{text: text, rest: text}
	key, _ := p.key()
	if p.rest != "" {
		p.unexpected("a field name")
	}
	return key, p.err
}

// key reads field names that dots join. It reports whether any of them is quoted.
func (p *pathParser) key() (names []string, quoted bool) {
	for {
		if p.take("[") {
			names = append(names, p.quoted(literalEscape))
			quoted = true
			p.expect("]")
		} else {
			names = append(names, p.name())
		}
		if !p.take(".") && !strings.HasPrefix(p.rest, "[") {
			return names, quoted
		}
	}
}

// element returns the element that a ? adds, for a list whose elements have the type t.
func (f condition) element(t *schemaType) *yaml.Node {
	element := newMapping()
	for _, p := range f {
		parent, typ := element, t
		for _, name := range p.key[:len(p.key)-1] {
			if shapeOf(valueAt(parent, name)) != mappingShape {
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
	s := &step{kind: filterStep, filter: condition{p.predicate()}}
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
func (p *pathParser) checkCreates(f condition) {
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
		pattern := p.pattern(end)
		out.pattern = func() *textPattern { return pattern }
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

var (
	pointerEscapes   = strings.NewReplacer("~1", "/", "~0", "~")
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
