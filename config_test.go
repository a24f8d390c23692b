package upsert_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

func TestBadOperations(t *testing.T) {
	const ok = "path: l, values: [{a: 1}], "
	for fields, words := range map[string]string{
		"values: [a]":                               "no path",
		"path: l":                                   "neither values nor remove",
		"path: l, values: null":                     "neither values nor remove",
		"path: l, values: a":                        "values: expected a list",
		"path: l, values: [a, null]":                "values[1]|null",
		"path: l, remove: [{}]":                     "remove[0]|at least one field",
		"path: l, remove: [[a]]":                    "remove[0]|pattern",
		"path: [l], values: [a]":                    "path: expected a scalar",
		"path: l, values: [{a: 1, a: 2}]":           `values|duplicate key "a"`,
		ok + "path: m":                              `duplicate key "path"`,
		ok + "Target: {}":                           `"Target"|target, exclude, path`,
		ok + "target: null":                         "target: expected a mapping",
		ok + "target: {name: null}":                 "target.name",
		ok + "target: {name: '('}":                  "target|name|regular expression",
		ok + "target: {labelSelector: 'a in'}":      "labelSelector",
		ok + "target: {labelSelector: {a: b}}":      "target.labelSelector",
		ok + "exclude: {name: a}":                   "exclude: expected a list",
		ok + "exclude: [{}, {names: a}]":            `"names"|exclude[1]|labelSelector`,
		ok + "mergeKey: []":                         "mergeKey",
		ok + "mergeKey: a..b":                       "mergeKey|column 3",
		ok + "onMatch: skip":                        "merge, replace or keep",
		ok + "position: first":                      "start or end",
		ok + "position: end, before: a":             "two positions",
		ok + "before: a, after: a":                  "two positions",
		ok + "after: null":                          "after|null",
		ok + "required: 1":                          "required|true or false",
		ok + "byFlag: true, mergeKey: a":            "byFlag has nothing to key",
		ok + "remove: [{a: 1}], position: start":    "does not move|exact",
		ok + "exact: true, mergeKey: a":             "exact|mergeKey",
		ok + "exact: true, remove: []":              "exact|remove",
		ok + "exact: true, position: end":           "exact|position",
		ok + "exact: true, onMatch: keep":           "exact|onMatch",
		ok + "exact: true, allowDuplicates: true":   "exact|allowDuplicates",
		ok + "allowDuplicates: true, mergeKey: a":   "allowDuplicates",
		ok + "allowDuplicates: true, onMatch: keep": "allowDuplicates",
		ok + "allowDuplicates: true, byFlag: true":  "allowDuplicates",
	} {
		t.Run(fields, func(t *testing.T) {
			_, err := config("{path: l, values: []}, {" + fields + "}")
			mentions(t, err, strings.Split("operations[1]|"+words, "|")...)
		})
	}
}

func TestBadConfigs(t *testing.T) {
	for text, words := range map[string]string{
		"kind: UpsertTransformer":                 "no spec.operations",
		"[a]":                                     "no spec.operations",
		"spec: {operations: null}":                "no spec.operations",
		"spec: {operations: {}}":                  "spec.operations: expected a list",
		"spec: {operations: [null]}":              "operations[0]",
		"spec: {operations: [], target: {}}":      `"target"`,
		"spec: &s {<<: *s, operations: []}":       "cyclic",
		"spec: {operations: [{values: &v [*v]}]}": "cyclic",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := upsert.FromConfig(yaml.MustParse(text))
			mentions(t, err, words)
		})
	}
}

func TestConfigAsPeopleTypeIt(t *testing.T) {
	runEdits(t, []edit{
		{"no operations", ``, `a: 1`, `a: 1`, nil},
		{"false is as good as absent", `{path: l, values: [{a: 1}], mergeKey: a, byFlag: false, required: no}`, `l: []`, `l: [{a: 1}]`, nil},
		{"an emptied list", `{path: l, values: [a], exclude: null, remove: null}`, `l: []`, `l: [a]`, nil},
		{"a bare no is text, as under kustomize", `{path: l, values: [no, false]}`, `l: []`, `l: ["no", false]`, nil},
		{"a number as a name", `{target: {name: 1}, path: l, values: [a]}`, `metadata: {name: "1"}`, `{metadata: {name: "1"}, l: [a]}`, nil},
	})
}

// Each field of the schema must take exactly the types and words that the decoder takes.
func TestSchemaAgreesWithDecoder(t *testing.T) {
	var schema struct {
		Definitions map[string]struct {
			Properties map[string]struct {
				Type []string
				Enum []any
			}
		}
	}
	must(0, json.Unmarshal(must(os.ReadFile("config.schema.json")), &schema))
	samples := map[string][]any{
		"null": {nil}, "boolean": {true}, "number": {1}, "object": {map[string]string{"kind": "a"}},
		"array":  {[]any{"a"}, []any{map[string]string{"kind": "a"}}},
		"string": {"a", "merge", "replace", "keep", "start", "end"},
	}
	for name, definition := range schema.Definitions {
		decode := func(field string, value any) error {
			operation := map[string]any{"path": "l", "values": []any{}, "remove": []any{}}
			if field == "exact" {
				delete(operation, "remove")
			}
			if name == "selector" {
				field, value = "target", map[string]any{field: value}
			}
			operation[field] = value
			_, err := config(string(must(json.Marshal(operation))))
			return err
		}
		_, fields, _ := strings.Cut(decode("unknown", 1).Error(), "the fields are ")
		same(t, "fields of "+name, slices.Sorted(strings.SplitSeq(fields, ", ")), slices.Sorted(maps.Keys(definition.Properties)))

		for field, property := range definition.Properties {
			for kind, values := range samples {
				taken := slices.DeleteFunc(slices.Clone(values), func(v any) bool { return decode(field, v) != nil })
				if property.Enum == nil {
					same(t, fmt.Sprintf("whether %s takes a %s", field, kind), slices.Contains(property.Type, kind), len(taken) > 0)
					continue
				}
				listed := slices.DeleteFunc(slices.Clone(values), func(v any) bool { return !slices.Contains(property.Enum, v) })
				same(t, "words of "+field, listed, taken)
			}
		}
	}
}
