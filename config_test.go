package upsert_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	yaml11 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	jsonyaml "sigs.k8s.io/yaml"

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
		ok + "exact: true, onMatch: merge":          "exact|onMatch",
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
			if field == "fields" && value != nil {
				operation = map[string]any{"path": "l"}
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

type holder struct {
	Edits  upsert.Upsert    `json:"edits"          yaml:"edits"`
	Only   upsert.Selector  `json:"only"           yaml:"only"`
	Except *upsert.Selector `json:"except,omitempty" yaml:"except,omitempty"`
}

var codecs = map[string]struct {
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
}{
	"JSON":                 {json.Marshal, json.Unmarshal},
	"kyaml":                {yaml.Marshal, yaml.Unmarshal},
	"another YAML library": {yaml11.Marshal, yaml11.Unmarshal},
	"YAML through JSON":    {jsonyaml.Marshal, func(text []byte, v any) error { return jsonyaml.Unmarshal(text, v) }},
}

func TestMarshalling(t *testing.T) {
	const text = `{"edits":{"operations":[` +
		`{"target":{"kind":"A","labelSelector":"a"},"exclude":[{"name":"b"}],"path":"l","values":[{"a.b":"on","b,c":[1,1.5,null,true]}],` +
		`"remove":[],"mergeKey":["[\"a.b\"]","m.k"],"onMatch":"keep","newFields":["later"],"required":true,"before":{"a":"1"}},` +
		`{"path":"args","values":["--a"],"byFlag":true,"position":"end"},` +
		`{"path":"m","values":["010"],"exact":true},` +
		`{"path":"o","values":["a"],"allowDuplicates":true,"after":"b"}]},"only":{"name":"web-.*"}}`
	for name, codec := range codecs {
		t.Run(name, func(t *testing.T) {
			var first, second holder
			must(0, codec.unmarshal([]byte(text), &first))
			must(0, codec.unmarshal(must(codec.marshal(first)), &second))
			same(t, "after a round trip", text, string(must(json.Marshal(&second))))
			same(t, "matches", false, second.Only.Matches(yaml.MustParse("metadata: {name: db}")))
			same(t, "changes", 3, len(must(second.Edits.Plan(parse(t, "{kind: A, l: [{a.b: 'on'}], metadata: {labels: {a: b}}}"))).Changes))

			for bad, word := range map[string]string{
				`{"only": {"names": "a"}}`:                   `"names"`,
				`{"only": {"name": null}}`:                   "target.name",
				`{"except": "a"}`:                            "expected a mapping",
				`{"edits": {"operations": [{"path": "l"}]}}`: "neither values nor remove",
				`{"edits": {}}`:                              "operations",
			} {
				mentions(t, codec.unmarshal([]byte(bad), new(holder)), word)
			}
			for word, option := range map[string]upsert.SelectorOption{
				"Where":        upsert.Where(func(*yaml.RNode) bool { return true }),
				"two patterns": upsert.Name("b"),
			} {
				_, err := codec.marshal(must(upsert.New("l", upsert.Values(1), upsert.Exclude(upsert.Name("a"), option))))
				mentions(t, err, word)
			}
		})
	}
}

func TestMarshallingKeepsKeyOrder(t *testing.T) {
	text := must(yaml.Marshal(must(config(`{path: l, values: [{name: a, image: b}]}`))))
	same(t, "text", "operations:\n- path: l\n  values:\n  - name: a\n    image: b\n", string(text))
}

func TestSelectorThatFailsToUnmarshalMatchesNothing(t *testing.T) {
	var s upsert.Selector
	mentions(t, json.Unmarshal([]byte("null"), &s), "found null")
	same(t, "matches", false, s.Matches(yaml.MustParse("kind: A")))
}

func TestParseConfig(t *testing.T) {
	const first = "# c\n---\nspec: {operations: [{path: a, values: [a]}]}\n---\n"
	u := must(upsert.ParseConfig([]byte(first + `{"spec": {"operations": [{"path": "b", "values": ["b"]}]}}`)))
	same(t, "result", "z: 1\na:\n- a\nb:\n- b\n", must(rewrite(u, "z: 1\n")))

	_, err := upsert.ParseConfig([]byte(first + "spec:\n  operations:\n  - path: b\n    value: [b]"))
	mentions(t, errorIn(t, err), "line 8: operations[1]: ", `"value"`)
	_, err = upsert.ParseConfig([]byte("# c"))
	mentions(t, errorIn(t, err), "empty")
	_, err = upsert.ParseFunctionConfig([]byte("kind: ResourceList\nitems:\n- a: 1\n- b: 1\nfunctionConfig:\n  spec: {operations: [{path: b}]}"))
	mentions(t, errorIn(t, err), "line 6", "functionConfig")
}
