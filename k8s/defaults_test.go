package k8s

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/upsert/upsert"
)

// eachList calls visit for each list that is not inside another one.
func eachList(o object, path string, visit func(path string, parent object, name string)) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		switch value := o[name].(type) {
		case []any:
			visit(path+"."+name, o, name)
		case object:
			eachList(value, path+"."+name, visit)
		}
	}
}

// eachField calls visit for each field at any depth.
func eachField(value any, path string, visit func(path string, parent object, name string)) {
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			eachField(element, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	case object:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			visit(path, value, name)
			eachField(value[name], fmt.Sprintf("%s[%q]", path, name), visit)
		}
	}
}

// Without one of its fields, an element must be equal for the library exactly if the server
// makes the same of it. So we know every default, and claim none that is not one.
func TestDefaultsAreThoseOfKubernetes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	compared, equal := 0, 0
	wrong := map[string]bool{}
	for _, kind := range kinds() {
		for range 40 {
			live := stored(sample(random, kind))
			eachList(live, "", func(path string, parent object, name string) {
				// The other fields only cost time.
				whole := maps.Clone(parent)
				maps.DeleteFunc(parent, func(other string, value any) bool { _, isList := value.([]any); return isList && other != name })
				defer maps.Copy(parent, whole)
				before := stored(live)
				eachField(parent[name], path, func(at string, element object, field string) {
					value := element[field]
					delete(element, field)
					defer func() { element[field] = value }()

					want := reflect.DeepEqual(before, stored(live))
					u := must(upsert.New(path, upsert.Exact(), upsert.OnMatch(upsert.Replace), upsert.Values(parent[name].([]any)...)))
					report, err := u.ApplyTo(maps.Clone(before))
					if err != nil { // It lacks its key, or has two fields that exclude each other.
						return
					}
					compared++
					if want {
						equal++
					}
					if got := len(report.Changes) == 0; got != want && !differsOnPurpose(at, field) && !wrong[kind.Kind+field] {
						wrong[kind.Kind+field] = true
						t.Errorf("%s %s: without %s: %v, equal is %t, but %t for Kubernetes", kind.Kind, at, field, value, got, want)
					}
				})
			})
		}
	}
	t.Logf("%d compared, %d equal", compared, equal)
	if equal < 500 || compared-equal < 500 {
		t.Error("that is too few")
	}
}

// differsOnPurpose is for requests that equal their limits. The server fills those in only once
// a template has become a pod, and only in some kinds of container, but they mean the same anywhere.
func differsOnPurpose(at, field string) bool {
	return field == "requests" || strings.HasSuffix(at, `["requests"]`)
}

// Apply, let the server default the object, and apply again: the second report must be empty.
func TestApplyToSettles(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	ways := map[string][]upsert.Option{
		"merge": nil, "replace": {upsert.OnMatch(upsert.Replace)}, "keep": {upsert.OnMatch(upsert.Keep)}, "exact": {upsert.Exact()},
	}
	edits := 0
	for _, kind := range kinds() {
		for range 30 {
			live, donor := stored(sample(random, kind)), sample(random, kind)
			eachField(donor, "", func(path string, parent object, name string) {
				values, isList := parent[name].([]any)
				if !isList {
					return
				}
				path = fmt.Sprintf("%s[%q]", path, name)
				way := []string{"merge", "replace", "keep", "exact"}[random.IntN(4)]
				if random.IntN(8) == 0 {
					values = nil
				}
				u, err := upsert.New(path, append(ways[way], upsert.Values(values...))...)
				if err != nil {
					return
				}
				as := func(o object) any { return *convert(o, new(object)) }
				if random.IntN(2) == 0 {
					as = func(o object) any { return typed(o) }
				}
				edited := as(live)
				if report, err := u.ApplyTo(edited); err != nil || len(report.Changes) == 0 {
					return
				}
				edits++
				again, err := u.ApplyTo(as(stored(*convert(edited, new(object)))))
				if err != nil || len(again.Changes) > 0 {
					t.Errorf("%s of %s in a %s as a %T: %v %v", way, path, kind.Kind, edited, again.Changes, err)
				}
			})
		}
	}
	t.Logf("%d edits", edits)
	if edits < 2000 {
		t.Error("that is too few")
	}
}
