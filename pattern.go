package upsert

// This file matches text: regular expressions, the conditions in a path such as [name=app], and flags.

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// textPattern is a regular expression that must match a whole text. Most are a few words, or start
// with one, and comparing words is many times cheaper than running the expression.
type textPattern struct {
	words  []string // A match starts with one of these.
	rest   patternRest
	regexp *regexp.Regexp // For restMatches.

	matchesAnyWord bool // It is .* or .+
}

// patternRest is what may follow a pattern's words.
type patternRest uint8

const (
	restIsEmpty   patternRest = iota
	restIsAnyLine             // The pattern ends in .*
	restMatches
)

func compileTextPattern(text string) (*textPattern, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	p := &textPattern{matchesAnyWord: text == ".*" || text == ".+"}
	if err == nil {
		p.words, p.rest = leadingWords(tree)
	}
	if err == nil && p.rest == restMatches {
		p.regexp, err = regexp.Compile("^(?:" + text + ")$")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", text, err)
	}
	return p, nil
}

func (p *textPattern) matches(text string) bool {
	for _, word := range p.words {
		rest, ok := strings.CutPrefix(text, word)
		switch {
		case !ok:
		case p.rest == restMatches:
			return p.regexp.MatchString(text)
		case rest == "", p.rest == restIsAnyLine && !strings.Contains(rest, "\n"):
			return true
		}
	}
	return false
}

// literals returns the only texts that match, or nil if they are not a few known words.
func (p *textPattern) literals() []string {
	if p.rest != restIsEmpty {
		return nil
	}
	return p.words
}

const maxWords = 64

// leadingWords returns the texts that a match of re starts with, and what may follow them.
func leadingWords(re *syntax.Regexp) (words []string, rest patternRest) {
	switch {
	case re.Op == syntax.OpEmptyMatch:
		return []string{""}, restIsEmpty
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []string{string(re.Rune)}, restIsEmpty
	case re.Op == syntax.OpStar && re.Sub[0].Op == syntax.OpAnyCharNotNL:
		return []string{""}, restIsAnyLine
	case re.Op == syntax.OpCapture:
		return leadingWords(re.Sub[0])
	case re.Op == syntax.OpCharClass: // The parser turns Kind1|Kind2 into Kind[12].
		return classWords(re.Rune)
	case re.Op == syntax.OpQuest:
		return alternativeWords([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case re.Op == syntax.OpAlternate:
		return alternativeWords(re.Sub)
	case re.Op == syntax.OpConcat:
		return sequenceWords(re.Sub)
	}
	return []string{""}, restMatches
}

func classWords(ranges []rune) (words []string, rest patternRest) {
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if len(words) == 10 {
				return []string{""}, restMatches
			}
			words = append(words, string(r))
		}
	}
	return words, restIsEmpty
}

func alternativeWords(choices []*syntax.Regexp) (words []string, rest patternRest) {
	for i, choice := range choices {
		more, itsRest := leadingWords(choice)
		words = append(words, more...)
		if i == 0 {
			rest = itsRest
		} else if rest != itsRest {
			rest = restMatches
		}
	}
	return words, rest
}

func sequenceWords(parts []*syntax.Regexp) (words []string, rest patternRest) {
	words = []string{""}
	for _, part := range parts {
		endings, itsRest := leadingWords(part)
		if rest != restIsEmpty || len(words)*len(endings) > maxWords {
			return words, restMatches
		}
		var longer []string
		for _, word := range words {
			for _, ending := range endings {
				longer = append(longer, word+ending)
			}
		}
		words, rest = longer, itsRest
	}
	return words, rest
}

// condition is one or more predicates in a row, as in [a=1][b=2]. All must hold.
type condition []predicate

// predicate is a test of one field, whichever way the path spells it.
type predicate struct {
	key     []string
	trusted bool // The key is quoted, so a Kubernetes type need not have it.
	test    fieldTest
	negated bool

	text    string              // The text, or the source of the pattern.
	quoted  bool                // The text is quoted, so a ? writes it as a string.
	pattern func() *textPattern // For matchesPattern.
}

type fieldTest uint8

const (
	isPresent fieldTest = iota
	hasElements
	equalsText
	matchesPattern
)

func (f condition) holds(r *reader, object view) bool {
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

func fieldPasses(path string, test fieldTest) predicate {
	return predicate{key: strings.Split(path, "."), test: test}
}

// fieldMatches is for the package's own patterns, which compile.
func fieldMatches(path, pattern string) predicate {
	p := fieldIs(path, pattern)
	p.test = matchesPattern
	p.pattern = sync.OnceValue(func() *textPattern { // Most runs never need it.
		compiled, _ := compileTextPattern(pattern)
		return compiled
	})
	return p
}

// String spells a filter that the functions above have made, as a path would.
func (f condition) String() (text string) {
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
		return v.shape() != nullShape
	case len(key) == 0 && p.test == hasElements:
		return len(v.elements()) > 0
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
	return p.pattern().matches(v.node.Value)
}

// looksLikeRegexp reports whether a predicate compares exact text with what may be meant as a pattern.
func (f condition) looksLikeRegexp() bool {
	return slices.ContainsFunc(f, func(p predicate) bool {
		return p.test == equalsText && strings.ContainsAny(p.text, "*+?|^$([")
	})
}

// flagWord is a word of a command line that starts with one or two dashes and a letter.
// For any other word, it is zero.
type flagWord struct {
	name   string // With its dashes.
	value  string
	joined bool // Its value follows an "=" or a space in the same word, so it takes no arguments.
}

func parseFlag(word string) flagWord {
	rest, dashed := strings.CutPrefix(word, "-")
	first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "-"))
	if !dashed || !unicode.IsLetter(first) {
		return flagWord{}
	}
	end := strings.IndexAny(word, "= \t")
	if end < 0 {
		return flagWord{name: word}
	}
	return flagWord{word[:end], word[end+1:], true}
}

func (f flagWord) isFlag() bool { return f.name != "" }

// isBare reports whether it is a flag that may take the words after it as its arguments.
func (f flagWord) isBare() bool { return f.isFlag() && !f.joined }

// nameOf returns the name of a flag or of NAME=value, and "" for any other word.
func nameOf(word string) string {
	if flag := parseFlag(word); flag.isFlag() {
		return flag.name
	}
	name, _, assigns := strings.Cut(word, "=")
	if !assigns || strings.ContainsFunc(name, unicode.IsSpace) {
		return ""
	}
	return name
}
