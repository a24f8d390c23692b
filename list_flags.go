package upsert

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// endOfFlags is the word after which a program takes nothing for a flag of its own.
const endOfFlags = "--"

func isArgument(n *yaml.Node) bool {
	return shapeOf(n) == scalar && !parseFlag(textOf(n)).isFlag() && textOf(n) != endOfFlags
}

// unitLength is the number of nodes that belong with the first: itself and, if it is a bare flag,
// its arguments.
func unitLength(nodes []*yaml.Node) int {
	length := 1
	if parseFlag(textOf(nodes[0])).isBare() {
		for length < len(nodes) && isArgument(nodes[length]) {
			length++
		}
	}
	return length
}

// splitUnits groups each flag with its arguments.
func splitUnits(nodes []*yaml.Node) (units [][]*yaml.Node) {
	for len(nodes) > 0 {
		length := unitLength(nodes)
		units = append(units, nodes[:length:length])
		nodes = nodes[length:]
	}
	return units
}

// wordClass is a hint of whether a word could be the old value of a flag.
type wordClass uint8

const (
	textWord wordClass = iota
	numberWord
	switchWord // true or false
)

func classOf(word string) wordClass {
	_, notNumber := strconv.ParseFloat(word, 64)
	switch {
	case isTrueOrFalse(word):
		return switchWord
	case notNumber == nil && strings.ContainsFunc(word, unicode.IsDigit):
		return numberWord
	}
	return textWord
}

// flagSpelling is how an entry's values for one flag are written.
type flagSpelling struct {
	arguments int                  // The most that any "--f a b" has.
	joined    [switchWord + 1]bool // The classes of the values in "--f=v".
}

func (e *entry) spelling() (s flagSpelling) {
	for _, unit := range splitUnits(e.nodes) {
		s.arguments = max(s.arguments, len(unit)-1)
		if flag := parseFlag(unit[0].Value); flag.joined {
			s.joined[classOf(flag.value)] = true
		}
	}
	return s
}

// argumentsOf counts the words that go with an occurrence of a flag, which is the first of nodes.
// It is not certain if the flag has a word after it that is unlike the new value.
func (s flagSpelling) argumentsOf(nodes []*yaml.Node) (count int, certain bool) {
	words := unitLength(nodes) - 1
	switch {
	case words == 0 || s.arguments > 0:
		return min(words, s.arguments), true
	case s.joined[classOf(textOf(nodes[1]))]:
		return 1, true
	}
	return 0, !s.joined[textWord] && !s.joined[numberWord]
}

// argumentsToRemove is argumentsOf for a pattern, in which --f=x is the way to ask for the word.
func (e *entry) argumentsToRemove(nodes []*yaml.Node) int {
	count, certain := e.spelling().argumentsOf(nodes)
	if !certain {
		return 1
	}
	return count
}

// checkRemovedFlag refuses to remove a bare flag from before a word that stays.
func (l *listEditor) checkRemovedFlag(occurrences []hit, gone map[int]bool) error {
	pattern := &l.edit.unwanted.entries[occurrences[0].entry]
	if pattern.identity == byName {
		if err := l.checkOneSide(pattern, occurrences); err != nil {
			return err
		}
	}
	flag := parseFlag(textOf(pattern.nodes[0]))
	if !flag.isBare() || pattern.spelling() != (flagSpelling{}) {
		return nil
	}
	for _, h := range occurrences {
		if unitLength(l.at.elements()[h.from:]) > 1 && !gone[h.from+1] {
			at := l.element(h.from, typing{})
			return at.locate(l.reader, refuse(ErrAmbiguous, "%[1]s is followed by a word that may be its argument; "+
				"with byFlag, remove %[1]s=x to take the word too, or %[1]s=true to leave it", flag.name))
		}
	}
	return nil
}

// checkOneSide refuses a name that stands on both sides of a "--", where it belongs to two programs.
func (l *listEditor) checkOneSide(e *entry, occurrences []hit) error {
	between := l.at.elements()[occurrences[0].from:occurrences[len(occurrences)-1].from]
	if slices.ContainsFunc(between, func(n *yaml.Node) bool { return textOf(n) == endOfFlags }) {
		return refuse(ErrAmbiguous, "%s stands on both sides of a --, and so may belong to two programs; "+
			"write the whole list with exact: true", e.name)
	}
	return nil
}

// updateFlags puts the values for each name in the place of its first occurrence.
func (l *listEditor) updateFlags(hits []hit) error {
	var splices []splice
	for _, occurrences := range groupByEntry(hits) {
		more, err := l.updateFlag(occurrences)
		if err != nil {
			return err
		}
		splices = append(splices, more...)
	}
	slices.SortFunc(splices, func(a, b splice) int { return a.from - b.from })
	l.apply(splices...)
	return nil
}

func (l *listEditor) updateFlag(occurrences []hit) (splices []splice, err error) {
	value, elements := &l.edit.wanted.entries[occurrences[0].entry], l.at.elements()
	if err := l.checkOneSide(value, occurrences); err != nil {
		return nil, err
	}
	var words []*yaml.Node
	spelling := value.spelling()
	for _, h := range occurrences {
		count, certain := spelling.argumentsOf(elements[h.from:])
		if !certain {
			at := l.element(h.from, typing{})
			return nil, at.locate(l.reader, refuse(ErrAmbiguous, "%[1]s is followed by a word that may or may not be its value; "+
				"write the value as %[1]s, %[2]q to replace the word, or first remove %[1]s=true to keep it",
				value.name, parseFlag(value.nodes[0].Value).value))
		}
		splices = append(splices, splice{from: h.from, to: h.to + count})
		words = append(words, elements[h.from:h.to+count]...)
	}
	if slices.EqualFunc(words, value.nodes, sameWord) {
		return nil, nil
	}

	first := &splices[0]
	for i, word := range value.nodes {
		var old view
		if first.from+i < first.to {
			old = l.reader.element(l.at.view, first.from+i)
		}
		node := old.slot
		if node == nil || !sameWord(node, word) {
			node, err = l.at.draft.replace(old, clone(word))
		}
		if err != nil {
			return nil, err
		}
		first.nodes = append(first.nodes, node)
	}
	l.record(Change{Action: Updated, Value: value.text, Strategy: Replace, ByFlag: true, Line: l.element(first.from, typing{}).line})
	return splices, nil
}

// sameWord compares by text, as the program that gets the words does.
func sameWord(a, b *yaml.Node) bool { return textOf(a) == textOf(b) }
