package upsert

import "sigs.k8s.io/kustomize/kyaml/yaml"

// This file merges a list that is inside a matched element.

const nestedAdvice = "use onMatch: replace, or give this list an operation of its own, with or without exact: true"

func (t listTools) mergeList(at place, p *patch) (*yaml.Node, error) {
	at.typing = at.ofList()
	values := p.value.Content
	if len(at.elements()) == 0 {
		if err := checkPolicy(&at, 0, len(values)); err != nil {
			return nil, err
		}
		return t.replace(at, p.value)
	}
	switch {
	case len(values) == 0:
		return nil, nil
	case isCommandLine(&at, p):
		return t.mergeArguments(at, p)
	case p.listErr == nil && t.canJoin(&at, p.list):
		return t.editList(at, p.list, nil)
	}
	return t.takeSuperset(at, p)
}

// canJoin reports whether a value that is not in the list is certain to be an addition,
// and not a changed version of an element.
func (t listTools) canJoin(at *place, edit *listEdit) bool {
	if merge := at.typ.traits().merge; merge == mergeJoin || merge == mergeSuperset {
		return merge == mergeJoin
	}
	needsNames := false
	for i := range edit.additions {
		value := &edit.additions[i]
		switch {
		case !shapeOf(value.given).isCollection(), value.identity == byKey && value.typed:
		case value.uniqueName != "":
			needsNames = true
		default:
			return false
		}
	}
	for i := 0; needsNames && i < len(at.elements()); i++ {
		if element := t.reader.element(at.view, i); element.shape() == mapping && elementName(t.reader, element) == "" {
			return false
		}
	}
	return true
}

// takeSuperset keeps the list if it holds all the values, and takes them if they hold all of it.
func (t listTools) takeSuperset(at place, p *patch) (*yaml.Node, error) {
	tokens := func(list view) map[string]bool {
		set := map[string]bool{}
		for i := range list.elements() {
			set[at.typ.elementType().token(t.reader, t.reader.element(list, i))] = true
		}
		return set
	}
	old, given := tokens(at.view), tokens(t.reader.open(p.value))
	switch {
	case isSubset(given, old):
		return nil, nil
	case isSubset(old, given):
		return t.replace(at, p.value)
	}
	return nil, refuse(ErrAmbiguous, "the list and the value each have an element that the other lacks, "+
		"and a new one may be an addition or a changed version of an old one; "+nestedAdvice)
}

func isSubset(part, whole map[string]bool) bool {
	for token := range part {
		if !whole[token] {
			return false
		}
	}
	return true
}
