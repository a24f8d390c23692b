package upsert_test

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// The module in k8s/ tests ApplyTo on Kubernetes' own types.

func TestApplyToMap(t *testing.T) {
	shared := []any{map[string]any{"name": "a", "weight": 1.0, "gone": "x"}}
	object := map[string]any{"kind": "A", "l": shared, "m": shared}
	u := must(config(`{target: {kind: A}, path: l, mergeKey: name, values: [{name: a, gone: null}, {name: b, port: 0x50, ratio: 0.5, "on": [true]}]}`))
	same(t, "changes", 2, len(must(u.ApplyTo(object)).Changes))
	same(t, "object", map[string]any{
		"kind": "A",
		"l":    []any{map[string]any{"name": "a", "weight": 1.0}, map[string]any{"name": "b", "port": int64(80), "ratio": 0.5, "on": []any{true}}},
		"m":    []any{map[string]any{"name": "a", "weight": 1.0, "gone": "x"}},
	}, object)
	same(t, "changes of a second run", 0, len(must(u.ApplyTo(&object)).Changes))
}

type (
	Common  struct{ Tags []string }
	element struct {
		Name    string `json:"name"`
		Enabled bool   `json:"enabled,omitempty"`
		Cache   int    `json:"-"`
	}
	custom struct {
		*Common
		Elements []element      `json:"elements"`
		Values   map[string]any `json:"values,omitempty"`
		hidden   int
	}
)

func TestApplyToStruct(t *testing.T) {
	object := custom{Elements: []element{{Name: "a", Cache: 1}, {Name: "b", Cache: 2}}, hidden: 3}
	must(must(config(`{path: elements, mergeKey: name, position: start, values: [{name: b, enabled: true}, {name: c}]},
		{path: Tags, values: [a]}, {path: values.l, values: [1]}`)).ApplyTo(&object))
	want := custom{&Common{[]string{"a"}}, []element{{Name: "c"}, {"a", false, 1}, {"b", true, 2}}, map[string]any{"l": []any{int64(1)}}, 3}
	same(t, "object", want, object)

	same(t, "changes that the type cannot show", 0, len(must(must(config(`{path: elements, mergeKey: name, values: [{name: a, enabled: false}]}`)).ApplyTo(&object)).Changes))
	for operation, cause := range map[string]error{
		`{path: elements, values: [{name: d, later: 1}]}`: upsert.ErrNotFound,
		`{path: elements, values: [{name: 1}]}`:           upsert.ErrWrongType,
		`{target: {kind: A}, path: Tags, values: [b]}`:    upsert.ErrNotFound,
		`{exclude: [{group: a}], path: Tags, values: []}`: upsert.ErrNotFound,
	} {
		_, err := must(config(`{path: Tags, values: [z]}, ` + operation)).ApplyTo(&object)
		same(t, "cause of "+errorIn(t, err).Error(), true, errors.Is(err, cause))
		same(t, "object after an error", want, object)
	}
}

func TestApplyToRefusesOtherThings(t *testing.T) {
	for _, object := range []any{nil, custom{}, (*custom)(nil), map[string]any(nil), map[string]string{}, yaml.MustParse("a: 1"), &struct{ F func() }{}} {
		_, err := must(config(`{path: l, values: [a]}`)).ApplyTo(object)
		mentions(t, errorIn(t, err), "object")
	}
}

func TestNodeFilter(t *testing.T) {
	root := yaml.MustParse("containers:\n- name: a\n  env: [{name: A, value: a}]\n- name: b\n")
	containers := must(root.Pipe(yaml.Lookup("containers")))
	must(0, containers.VisitElements(func(c *yaml.RNode) error {
		return c.PipeE(must(config(`{path: args, values: [--a]}`)).NodeFilter(), yaml.SetField("image", yaml.NewStringRNode("i")))
	}))
	must(containers.Pipe(must(config(`{path: "[name=b].args", values: [--b]}`)).NodeFilter()))
	must(root.Pipe(yaml.Lookup("containers", "0", "env"), must(config(`{path: $, values: [{name: A, value: b}]}`)).NodeFilter()))
	same(t, "result", data(t, `containers: [{name: a, env: [{name: A, value: b}], args: [--a], image: i}, {name: b, args: [--a, --b], image: i}]`), data(t, encode(root)))
	same(t, "an absent node", nil, must(must(config(`{path: l, values: [a]}`)).NodeFilter().Filter(nil)))
}

func TestNodeFilterAndAnchors(t *testing.T) {
	const input = "a: {l: &l [1]}\nb: *l\n"
	root := yaml.MustParse(input)
	_, err := root.Pipe(yaml.Lookup("a"), must(config(`{path: l, values: [2]}`)).NodeFilter())
	mentions(t, err, "whole resource")
	same(t, "after the refusal", input, encode(root))
	must(root.Pipe(must(config(`{path: a.l, values: [2]}`)).NodeFilter()))
	same(t, "on the whole resource", "a: {l: &l [1, 2]}\nb: [1]\n", encode(root))
}

func TestLiveObjectWithUnknownDefaults(t *testing.T) {
	const rules = "spec: {rules: [{name: a, refs: [{host: a, weight: 1}]}, {refs: [{host: b, weight: 1}]}]}"
	const live = "{metadata: {resourceVersion: '1'}, " + rules + "}"
	const value = `path: spec.rules, values: [{refs: [{host: b}]}]`
	runEdits(t, []edit{
		{"an unkeyed value", "{" + value + "}", live, "every reconcile|onMatch: keep", upsert.ErrAmbiguous},
		{"with keep", "{onMatch: keep, " + value + "}", live, live, nil},
		{"with exact", "{exact: true, " + value + "}", live, "every reconcile", upsert.ErrAmbiguous},
		{"with exact and keep", "{exact: true, onMatch: keep, " + value + "}", live, "{metadata: {resourceVersion: '1'}, spec: {rules: [{refs: [{host: b, weight: 1}]}]}}", nil},
		{"a nested list", `{path: spec.rules, mergeKey: name, values: [{name: a, refs: [{host: a}]}]}`, live, live, nil},
		{"a file", "{" + value + "}", rules, strings.Replace(rules, "]}]}", "]}, {refs: [{host: b}]}]}", 1), nil},
	})
}
