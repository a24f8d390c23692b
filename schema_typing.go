package upsert

import (
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// typing is what is known of the type of a node.
type typing struct {
	typ *schemaType
	// builtIn is true inside a built-in kind, where the type is certain and writes are checked
	// against it. Elsewhere, the type is a guess from the name of a list.
	builtIn bool
}

// field returns the typing of a field.
func (t typing) field(name string) typing {
	if child := t.typ.child(name); child != nil {
		return typing{child, t.builtIn}
	}
	return typing{typ: listNamed(name)}
}

// element returns the typing of an element of a list.
func (t typing) element(r *reader, element view) typing {
	if t.builtIn {
		return typing{t.typ.elementType(), true}
	}
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		if guess.resembles(r, element) {
			return typing{typ: guess.element}
		}
	}
	return typing{}
}

// ofList returns the typing of a node that is known to be a list.
func (t typing) ofList() typing {
	if !t.typ.is(listType) {
		return typing{}
	}
	return t
}

// listTypeFor returns the list type whose rules may hold for a value in this list, and whether
// the value is of that type. With byKey, the type is chosen by the key that the value has.
func (t typing) listTypeFor(value *yaml.Node, byKey bool) (list *schemaType, typed bool) {
	if t.builtIn {
		return t.typ, true
	}
	var r reader
	for guess := t.typ; guess != nil; guess = guess.list.alternative {
		typed = guess.resembles(&r, r.open(value))
		if byKey && guess.identifies(value) && hasAnyField(value, guess.list.key) || !byKey && typed {
			return guess, typed
		}
	}
	return nil, false
}

// lacks reports whether the type is certain, and has no field of this name.
func (t typing) lacks(name string) bool {
	return t.builtIn && t.typ.is(objectType) && t.typ.field(name) == nil
}

// listNamed returns the list type that a field of this name usually has, or nil.
// Charts add to a list with a field such as extraVolumeMounts.
func listNamed(name string) *schemaType {
	if rest, ok := strings.CutPrefix(name, "extra"); ok && rest != "" && unicode.IsUpper(rune(rest[0])) {
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	if listsByName[name] == nil {
		return nil
	}
	return loadSchema().listsByName[name]
}

// partsTyping is that of a split string, whose values all become text.
var partsTyping = typing{
	typ:     &schemaType{kind: listType, element: &schemaType{kind: stringType}, list: listTraits{converts: true}},
	builtIn: true,
}
