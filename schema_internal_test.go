package upsert

import (
	"strings"
	"testing"
)

// Loading the schema already fails on a correction for a type or a field that the table lacks.
// This checks the names inside the corrections.
func TestCorrectionsNameRealFields(t *testing.T) {
	s := loadSchema()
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
		if !s.fieldNamed(notation).typ.is(listType) {
			t.Errorf("%s is not a list", notation)
		}
	}
	for name, owner := range s.types {
		if owner.is(objectType) && owner.fields == nil && !strings.Contains(typeTable, "\n"+name+"\n") {
			t.Errorf("the table names %s, but does not define it", name)
		}
		for _, f := range owner.fields {
			for _, path := range f.typ.list.key {
				has(f.typ.element, path...)
			}
		}
		for _, member := range strings.Fields(strings.ReplaceAll(owner.object.oneOf, "+", " ")) {
			has(owner, member)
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
	for kind, steps := range loadPodSpecPaths().custom {
		if len(steps) == 0 || steps[len(steps)-1].name != "spec" {
			t.Errorf("the pod spec path of %v does not parse", kind)
		}
	}
}

// A newer table may bring a new volume source.
func TestVolumeSourcesAreComplete(t *testing.T) {
	for _, name := range []string{"core.Volume", "core.VolumeProjection", "core.EnvVarSource", "core.LifecycleHandler"} {
		owner := loadSchema().types[name]
		for _, f := range owner.fields {
			if f.typ.is(objectType) && owner.rivals(f.name) == nil {
				t.Errorf("%s.%s is in no one-of group", name, f.name)
			}
		}
	}
}
