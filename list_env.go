package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// In an env list, $(NAME) sees only the variables before it.

// referrers finds the env entries that may refer to another.
var referrers = []lookup{{
	columns: key{{id: columnID{kind: referenceColumn}}},
	root:    &trie{next: map[string]*trie{"": {}}},
}}

func variableName(r *reader, element view) string { return textOf(r.lookup(element, "name").node) }

func variableValue(r *reader, element view) string { return textOf(r.lookup(element, "value").node) }

// references lists the names that text refers to. As in Kubernetes, $$ is a plain dollar sign.
func references(text string) (names []string) {
	for {
		_, rest, found := strings.Cut(text, "$")
		if !found {
			return names
		}
		text = strings.TrimPrefix(rest, "$")
		if inside, opens := strings.CutPrefix(rest, "("); opens {
			name, after, closes := strings.Cut(inside, ")")
			if !closes {
				return names
			}
			names = append(names, name)
			text = after
		}
	}
}

// variable returns the name of value i and the names that it refers to, if it is an env entry.
func (l *listEditor) variable(i int) (name string, refersTo []string) {
	value := &l.edit.additions[i]
	if !value.typed || !value.list.list.expands {
		return "", nil
	}
	element := l.reader.open(value.nodes[0])
	return variableName(l.reader, element), references(variableValue(l.reader, element))
}

// addVariables puts each missing variable before the first entry that refers to it, or else last.
func (l *listEditor) addVariables(outcomes []outcome) {
	undefined := map[string]int{}
	for i := range outcomes {
		if name, _ := l.variable(i); name != "" && outcomes[i] == missing {
			undefined[name] = i
		}
	}
	var nodes []*yaml.Node
	var define func(names []string)
	define = func(names []string) {
		for _, name := range names {
			if i, isNew := undefined[name]; isNew {
				delete(undefined, name)
				_, refersTo := l.variable(i)
				define(refersTo)
				nodes = l.appendValue(nodes, i, outcomes)
			}
		}
	}

	var splices []splice
	for _, at := range l.candidates(nil, referrers) {
		define(references(variableValue(l.reader, l.reader.element(l.at.view, at))))
		if len(nodes) > 0 {
			splices = append(splices, splice{at, at, nodes})
			nodes = nil
		}
	}
	for i := range outcomes {
		name, _ := l.variable(i)
		define([]string{name})
		if outcomes[i] == missing {
			nodes = l.appendValue(nodes, i, outcomes)
		}
	}
	l.apply(append(splices, splice{l.insertAt, l.insertAt, nodes})...)
}

// checkReferences refuses a written variable that refers to one which is defined only after it.
func (l *listEditor) checkReferences(outcomes []outcome) error {
	if !l.edit.typing.typ.traits().expands {
		return nil
	}
	var first, last map[string]int
	for i := range outcomes {
		name, refersTo := l.variable(i)
		if outcomes[i] != written || len(refersTo) == 0 {
			continue
		}
		if first == nil {
			first, last = l.variablePositions()
		}
		position := first[name]
		if l.edit.options.allowDuplicates {
			position = last[name]
		}
		if at := slices.IndexFunc(refersTo, func(other string) bool { return first[other] > position }); at >= 0 {
			return refuse(ErrAmbiguous, "%s refers to $(%s), which stands later and so would not be expanded; "+
				"%sput it after that one: remove it in an earlier operation, and add it with after: {name: %[2]s}",
				name, refersTo[at], l.ownOperation())
		}
	}
	return nil
}

// variablePositions returns the first and the last position of each name.
func (l *listEditor) variablePositions() (first, last map[string]int) {
	first, last = map[string]int{}, map[string]int{}
	for i := range l.at.elements() {
		name := variableName(l.reader, l.reader.element(l.at.view, i))
		if _, seen := first[name]; !seen {
			first[name] = i
		}
		last[name] = i
	}
	return first, last
}
