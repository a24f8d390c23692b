package upsert

import (
	"strconv"
	"strings"
)

type stepKind uint8

const (
	fieldStep    stepKind = iota // .name
	indexStep                    // [0]
	numberStep                   // .0, an index or a key
	wildcardStep                 // [*]
	filterStep                   // [name=app]
	flagStep                     // [--flag]
	podSpecStep                  // $podSpec
	yamlStep                     // .yaml()
	jsonStep                     // .json()
	splitStep                    // .split(",")
)

// step is one part of a parsed path.
type step struct {
	kind    stepKind
	name    string // The field, the flag or the separator.
	index   int
	filter  filter
	trusted bool // The field is quoted, so a Kubernetes type need not have it.
	creates bool // A ? follows.

	number    int  // The step's index in its path.
	end       int  // The offset in the path's text at which the step ends.
	mustExist bool // The field is on the way to a pod spec, and is never created.
}

// readsString reports whether the step goes into the text of a string.
func (s *step) readsString() bool {
	return s.kind == yamlStep || s.kind == jsonStep || s.kind == splitStep
}

func parsePath(text string) ([]*step, error) {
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
		if len(steps) > 0 && steps[len(steps)-1].kind == flagStep && !p.atStringStep() {
			p.fail(afterFlag)
		}
		add(p.step())
	}

	switch last := len(steps) - 1; {
	case strings.TrimSpace(text) == "$":
	case last >= 0 && steps[last].kind == flagStep:
		p.fail(afterFlag)
	case last < 0, steps[last].kind == podSpecStep, steps[last].kind == filterStep, steps[last].creates:
		p.fail("the path must end at a list; add the list's field")
	}
	return steps, p.err
}

const afterFlag = `a flag's value is a string, not a list; add .split(",") to edit its parts, ` +
	"or end the path at the list and use byFlag to set it"

// firstStep reads what may stand only at the start. It returns nil if that is no step.
func (p *pathParser) firstStep() *step {
	first := p.rest[:strings.IndexAny(p.rest+".", `.[\`)]
	beforeSlash, _, hasSlash := strings.Cut(first, "/")
	switch {
	case first == "$podSpec":
		p.take(first)
		return &step{kind: podSpecStep}
	case first == "$":
		p.take(first)
	case strings.HasPrefix(first, "$"):
		p.fail(`unknown start %s; write $podSpec, or [%q] for a field`, first, first)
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

func (p *pathParser) atStringStep() bool {
	return strings.HasPrefix(p.rest, ".split(") || strings.HasPrefix(p.rest, ".yaml()") || strings.HasPrefix(p.rest, ".json()")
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
	if p.take("yaml()") {
		return &step{kind: yamlStep}
	}
	if p.take("json()") {
		return &step{kind: jsonStep}
	}
	if p.take("split(") {
		return p.split()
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

func (p *pathParser) split() *step {
	p.skipSpace()
	separator := p.quoted(separatorEscape)
	if separator == "" {
		p.fail(`the separator is empty; write one, as in .split(",")`)
	}
	p.expect(")")
	return &step{kind: splitStep, name: separator}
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
	s := new(step)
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
		*s = step{kind: flagStep, name: word}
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
