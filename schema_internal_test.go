package upsert

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
)

// A correction that names nothing would be ignored in silence.
func TestCorrectionsNameRealFields(t *testing.T) {
	fieldNamed := func(notation string) *schemaField {
		owner, name, _ := strings.Cut(notation, " ")
		f := typeOf(owner).field(name)
		if f == nil {
			t.Fatalf("the table lacks %s", notation)
		}
		return f
	}
	for _, notation := range slices.Concat(namesIn(defaultCorrections), namesIn(conditionalDefaults), namesIn(filledMaps), namesIn(typeCorrections), requiredCorrections) {
		fieldNamed(notation)
	}
	for name := range objectCorrections {
		if _, found := tableLine(name); !found {
			t.Errorf("the table lacks %s", name)
		}
	}
	for name := range listsByName {
		if !listNamed(name).is(listType) {
			t.Errorf("%s is not a list", name)
		}
	}
	has := func(owner *schemaType, path ...string) {
		t.Helper()
		for typ, rest := owner, path; len(rest) > 0; rest = rest[1:] {
			if typ.is(listType) {
				typ = typ.element
			}
			if typ.field(rest[0]) == nil {
				t.Errorf("%s has no field %v", owner.name, path)
				return
			}
			typ = typ.child(rest[0])
		}
	}
	for notation := range listCorrections {
		if !fieldNamed(notation).typ.is(listType) {
			t.Errorf("%s is not a list", notation)
		}
	}
	defined := slices.Collect(typeNames)
	for _, name := range defined {
		owner := typeOf(name)
		for _, f := range owner.allFields() {
			if inner := cmp.Or(f.typ.element, f.typ); inner.is(objectType) && modelOf(inner.name) == "" && !slices.Contains(defined, inner.name) {
				t.Errorf("the table names %s, but does not define it", inner.name)
			}
			for _, path := range f.typ.list.key {
				has(f.typ.element, path...)
			}
		}
		if modelOf(name) != "" { // A beta version may lack some of the fields that the stable one excludes.
			continue
		}
		for _, member := range strings.Fields(strings.ReplaceAll(owner.object.oneOf, "+", " ")) {
			has(owner, member)
		}
		traits := owner.object
		for _, name := range append(traits.sharedNames, traits.namedIfSeveral, traits.hiding.field, traits.hiding.other, traits.decidesDefault.field) {
			if name != "" {
				has(owner, name)
			}
		}
		for dependent, needed := range owner.object.onlyWith {
			has(owner, dependent)
			has(owner, needed.field)
		}
		for _, combination := range owner.object.invalid {
			for _, p := range combination {
				has(owner, p.key...)
			}
		}
	}
	for _, path := range slices.Concat(slices.Collect(maps.Values(customPodSpecs))...) {
		if steps, err := parsePath(path, endsAnywhere); err != nil || steps[len(steps)-1].name != "spec" {
			t.Errorf("%s is no path to a pod spec", path)
		}
	}
}

// A newer table may bring a new volume source.
func TestVolumeSourcesAreComplete(t *testing.T) {
	for _, name := range []string{"core.Volume", "core.VolumeProjection", "core.EnvVarSource", "core.LifecycleHandler"} {
		owner := typeOf(name)
		for _, f := range owner.allFields() {
			if f.typ.is(objectType) && owner.rivals(f.name) == nil {
				t.Errorf("%s.%s is in no one-of group", name, f.name)
			}
		}
	}
}

func namesIn[T any](table map[string]T) []string { return slices.Collect(maps.Keys(table)) }
