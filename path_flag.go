package upsert

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// flagWord is a word of a command line that starts with one or two dashes and a letter.
// For any other word, it is zero.
type flagWord struct {
	name   string // With its dashes.
	value  string
	joined bool // It has an "=", and so takes no arguments.
}

func parseFlag(word string) flagWord {
	rest, dashed := strings.CutPrefix(word, "-")
	first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "-"))
	if !dashed || !unicode.IsLetter(first) {
		return flagWord{}
	}
	name, value, joined := strings.Cut(word, "=")
	return flagWord{name, value, joined}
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
