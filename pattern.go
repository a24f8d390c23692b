package upsert

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// pattern is a regular expression for one fact about a resource. Most are a few words,
// or start with one, and comparing words is many times cheaper than running the expression.
type pattern struct {
	fact   fact
	words  []string       // A match starts with one of these.
	regexp *regexp.Regexp // Nil if a match is one of the words, and no more.
}

func matching(option string, f fact, text string) selectorOption {
	return func(s *Selector) error {
		if text == "" {
			return nil
		}
		p, whole := pattern{fact: f, words: []string{""}}, false
		if tree, err := syntax.Parse(text, syntax.Perl); err == nil {
			p.words, whole = leadingWords(tree)
		}
		if !whole {
			var err error
			if p.regexp, err = regexp.Compile("^(?:" + text + ")$"); err != nil {
				return fmt.Errorf("%s %q is not a regular expression: %w", option, text, err)
			}
		}
		s.patterns = append(s.patterns, p)
		return nil
	}
}

func (p *pattern) matches(text string) bool {
	for _, word := range p.words {
		if p.regexp == nil && text == word {
			return true
		}
		if p.regexp != nil && strings.HasPrefix(text, word) {
			return p.regexp.MatchString(text)
		}
	}
	return false
}

const maxWords = 32

// leadingWords returns the texts that a match of re starts with, and whether they are all of it.
func leadingWords(re *syntax.Regexp) (words []string, whole bool) {
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []string{string(re.Rune)}, true
	case re.Op == syntax.OpCapture:
		return leadingWords(re.Sub[0])
	case re.Op == syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			more, all := leadingWords(sub)
			words, whole = append(words, more...), whole && all
		}
		return words, whole
	case re.Op == syntax.OpConcat:
		words, whole = []string{""}, true
		for i := 0; i < len(re.Sub) && whole; i++ {
			ends, all := leadingWords(re.Sub[i])
			if len(words)*len(ends) > maxWords {
				return words, false
			}
			var longer []string
			for _, word := range words {
				for _, end := range ends {
					longer = append(longer, word+end)
				}
			}
			words, whole = longer, all
		}
		return words, whole
	}
	return []string{""}, re.Op == syntax.OpEmptyMatch
}
