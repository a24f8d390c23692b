package upsert

import (
	"slices"
	"strconv"
	"strings"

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
	needsCall   string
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
	podSpecStep  = &stepKind{givesObject: true}                                                                   // $podSpec, which walker.start replaces.

	callSteps = []*stepKind{
		{call: "yaml", onString: (*walker).intoYAML},
		{call: "json", onString: (*walker).intoJSON},
		splitStep,
	}
	splitStep = &stepKind{call: "split", argument: (*pathParser).separator, onString: (*walker).intoParts}
)

// step is one part of a parsed path.
type step struct {
	kind     *stepKind
	name     string // The field, the flag or the separator.
	index    int
	filter   filter
	trusted  bool   // The field is quoted, so a Kubernetes type need not have it.
	creates  bool   // A ? follows.
	spelling string // Of a call or a flag, as a concrete path shows it.

	number    int  // The step's index in its path.
	end       int  // The offset in the path's text at which the step ends.
	mustExist bool // The field is on the way to a pod spec, and is never created.
}

// readsString reports whether the step goes into the text of a string.
func (s *step) readsString() bool { return s.kind.onString != nil }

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
		if last := len(steps) - 1; last >= 0 && steps[last].kind.needsCall != "" && !p.atCall() {
			p.fail("%s", steps[last].kind.needsCall)
		}
		add(p.step())
	}

	switch last := len(steps) - 1; {
	case strings.TrimSpace(text) == "$":
	case last >= 0 && steps[last].kind.needsCall != "":
		p.fail("%s", steps[last].kind.needsCall)
	case last < 0, steps[last].kind.givesObject, steps[last].creates:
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
