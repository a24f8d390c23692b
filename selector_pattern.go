package upsert

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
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
