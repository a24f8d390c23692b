package upsert

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

type stepKind uint8

const (
	fieldStep    stepKind = iota // .name
	indexStep                    // [0]
	numberStep                   // .0, an index or a key
	wildcardStep                 // [*]
	filterStep                   // [name=app]
	podSpecStep                  // $podSpec
	yamlStep                     // .yaml()
	jsonStep                     // .json()
)

// step is one part of a path.
type step struct {
	kind   stepKind
	name   string     // The field, or the text that a filter looks for.
	index  int        // The element.
	key    []string   // The field that a filter reads.
	create *yaml.Node // The element that a ? adds.
}

func parsePath(text string) ([]step, error) {
	p := pathParser{text: text, rest: strings.TrimSpace(text)}
	var steps []step
	first := p.rest[:strings.IndexAny(p.rest+".", `.[\`)]
	beforeSlash, _, hasSlash := strings.Cut(first, "/")
	switch {
	case first == "$podSpec":
		p.take(first)
		steps = append(steps, step{kind: podSpecStep})
	case first == "$":
		p.take(first)
	case strings.HasPrefix(first, "$"):
		p.fail(`unknown start %s; write $podSpec, or [%q] for a field`, first, first)
	case strings.HasPrefix(first, "{"):
		p.fail("braces are not part of a path; write %s", strings.Trim(p.rest, "{}"))
	case hasSlash:
		pointer := p.rest
		p.take(beforeSlash)
		p.fail("a slash does not separate steps; write %s, or quote a field that holds a slash", fromPointer(pointer))
	case first != "" || strings.HasPrefix(p.rest, `\`):
		steps = append(steps, p.dotted())
	}
	for p.rest != "" {
		steps = append(steps, p.step())
	}
	if n := len(steps); n == 0 || steps[n-1].kind == podSpecStep || steps[n-1].kind == filterStep || steps[n-1].create != nil {
		p.fail("the path must end at a list; add the list's field")
	}
	return steps, p.err
}

// parseKey reads the path of a field inside an element, such as metadata.name.
func parseKey(text string) ([]string, error) {
	p := pathParser{text: text, rest: text}
	key := p.key()
	if p.rest != "" {
		p.unexpected("a field name")
	}
	return key, p.err
}

func (p *pathParser) step() step {
	switch {
	case strings.HasPrefix(p.rest, ".."):
		p.fail("recursive descent (..) is not supported; name each field, as in a.b, or use * or $podSpec")
	case p.take("["), p.take(".["):
		return p.bracketed()
	case p.take("."):
		return p.dotted()
	default:
		p.unexpected(`"." or "["`)
	}
	return step{}
}

func (p *pathParser) dotted() step {
	switch {
	case p.take("*"):
		return p.optional(step{kind: wildcardStep}, newMapping())
	case p.take("yaml()"):
		return step{kind: yamlStep}
	case p.take("json()"):
		return step{kind: jsonStep}
	case p.rest == "-" || strings.HasPrefix(p.rest, "-."):
		p.fail(`"-" is not a step; end the path at the list, or write [-1] for its last element`)
	}
	name := p.name()
	if index, err := strconv.Atoi(name); err == nil && isDecimal(name) {
		return step{kind: numberStep, name: name, index: index}
	}
	return step{kind: fieldStep, name: name}
}

func (p *pathParser) bracketed() step {
	p.skipSpace()
	inside, _, _ := strings.Cut(p.rest, "]")
	index, notIndex := strconv.Atoi(strings.TrimSpace(inside))
	switch {
	case notIndex == nil:
		p.take(inside)
		p.expect("]")
		return step{kind: indexStep, index: index}
	case p.take("*"):
		p.expect("]")
		return p.optional(step{kind: wildcardStep}, newMapping())
	case p.atQuote():
		name := p.quoted()
		p.expect("]")
		return step{kind: fieldStep, name: name}
	case p.take("?("):
		p.expect("@")
		p.take(".")
		return p.filter("==", ")]")
	case !strings.Contains(p.rest, "=") || !strings.ContainsAny(inside, "=["):
		p.fail(`expected [0], [*], [field=text] or a quoted field such as [%q]`, inside)
	}
	return p.filter("=", "]")
}

func (p *pathParser) filter(operator, end string) step {
	s := step{kind: filterStep, key: p.key()}
	p.expect(operator)
	p.skipSpace()
	quoted := p.atQuote()
	switch {
	case quoted:
		s.name = p.quoted()
	case strings.IndexAny(p.rest, "=~") == 0:
		p.fail("a filter compares exact text; write [field=text], and quote text that starts with = or ~")
	default:
		s.name = strings.TrimSpace(p.until(func(r rune) bool { return r == rune(end[0]) || r == '[' || r == ']' }))
	}
	p.expect(end)

	element := newString(s.name, 0)
	// [port=80]? means the number, but a name is always text.
	if !quoted && !strings.HasSuffix(strings.ToLower(s.key[len(s.key)-1]), "name") &&
		(isDecimal(s.name) || s.name == "true" || s.name == "false") {
		element = &yaml.Node{Kind: yaml.ScalarNode, Value: s.name}
		element.Tag = element.ShortTag()
	}
	for i := len(s.key) - 1; i >= 0; i-- {
		element = newMapping(newString(s.key[i], 0), element)
	}
	return p.optional(s, element)
}

func (p *pathParser) optional(s step, element *yaml.Node) step {
	if p.take("?") {
		s.create = element
	}
	return s
}

func (p *pathParser) key() (names []string) {
	for {
		if p.take("[") {
			names = append(names, p.quoted())
			p.expect("]")
		} else {
			names = append(names, p.name())
		}
		if !p.take(".") && !strings.HasPrefix(p.rest, "[") {
			return names
		}
	}
}
