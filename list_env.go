package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// In an env list, $(NAME) sees only the variables before it.

func elementName(r *reader, element view) string { return textOf(r.lookup(element, "name").node) }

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
	return elementName(l.reader, element), references(variableValue(l.reader, element))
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
	for at := range l.at.elements() {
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
	var positions map[string]int
	for i := range outcomes {
		name, refersTo := l.variable(i)
		if outcomes[i] != written || len(refersTo) == 0 {
			continue
		}
		if positions == nil {
			positions = variablePositions(l.reader, l.at.view)
		}
		position := positions[name]
		if l.edit.options.allowDuplicates { // The first of that name may be an old one.
			position = l.insertAt - len(outcomes) + i
		}
		if err := checkOrder(positions, position, refersTo, name); err != nil {
			return err
		}
	}
	return nil
}

// checkOrder refuses references from a position to variables after it. The subject is for the message.
func checkOrder(positions map[string]int, position int, refersTo []string, subject string) error {
	later := slices.IndexFunc(refersTo, func(name string) bool {
		at, defined := positions[name]
		return defined && at > position
	})
	if later < 0 {
		return nil
	}
	return refuse(ErrAmbiguous, "%s refers to $(%s), which stands later and so would not be expanded; "+
		"remove it in an earlier operation, and add it with after: {name: %[2]s}", subject, refersTo[later])
}

// variablePositions returns the first position of each name.
func variablePositions(r *reader, list view) map[string]int {
	positions := map[string]int{}
	for i := len(list.elements()) - 1; i >= 0; i-- {
		positions[elementName(r, r.element(list, i))] = i
	}
	return positions
}

// firstReferrer returns the position of the first entry that refers to name, or else the list's length.
func firstReferrer(r *reader, list view, name string) int {
	for i := range list.elements() {
		if slices.Contains(references(variableValue(r, r.element(list, i))), name) {
			return i
		}
	}
	return len(list.elements())
}
