package upsert_test

import (
	"strings"
	"testing"

	"github.com/upsert/upsert"
)

func TestPathSteps(t *testing.T) {
	add := func(path string) string { return "{values: [x], path: '" + path + "'}" }
	runEdits(t, []edit{
		{"an escaped dot", add(`a\.b.c/d`), `z: 1`, `{z: 1, a.b: {c/d: [x]}}`, nil},
		{"a created key stays text", add(`on.["1"]`), `z: 1`, `{z: 1, "on": {"1": [x]}}`, nil},
		{"a number is a key of a mapping", add(`a.0`), `a: {0: []}`, `a: {0: [x]}`, nil},
		{"a number creates nothing", add(`a.0`), `a: {}`, `["0"]`, upsert.ErrNotFound},
		{"an index into nothing", add(`a[0].l`), `z: 1`, `no list`, upsert.ErrNotFound},
		{"the last of none", add(`a[-1].l`), `a: []`, `[-1]`, upsert.ErrNotFound},
		{"a field of a list", add(`a.l`), `a: []`, `[*]`, upsert.ErrWrongType},
		{"a ? on a mapping", add(`a[k=v]?.l`), `a: {}`, `expected a list`, upsert.ErrWrongType},
		{"a filter takes every match", add(`a[m.k="v w"].l`), `a: [{m: {k: v w}}, b, {m: {k: v w}}]`, `a: [{m: {k: v w}, l: [x]}, b, {m: {k: v w}, l: [x]}]`, nil},
		{"a filter compares text", add(`a[?(@.port == 80)].l`), `a: [{port: "80"}, {port: 80}]`, `a: [{port: "80", l: [x]}, {port: 80, l: [x]}]`, nil},
		{"a created port is a number", add(`a[port=80]?.l`), `a: []`, `a: [{port: 80, l: [x]}]`, nil},
		{"quoted, it is text", add(`a[port="80"]?.l`), `a: []`, `a: [{port: "80", l: [x]}]`, nil},
		{"a created name is text", add(`a[metadata.name=80]?.b[k=no]?.l`), `a: []`, `a: [{metadata: {name: "80"}, b: [{k: "no", l: [x]}]}]`, nil},
		{"a ? above a dead end", add(`a[k=v]?.b[*].l`), `z: 1`, `z: 1`, nil},
		{"a PodTemplate", add(`$podSpec.l`), `template: {spec: {containers: []}}`, `template: {spec: {containers: [], l: [x]}}`, nil},
		{"no pod spec", add(`$podSpec.l`), `spec: {template: text}`, `spec: {template: text}`, nil},
		{"a new YAML string", add(`a.yaml().l`), `z: 1`, `{z: 1, a: "l:\n- x\n"}`, nil},
		{"a new JSON string", add(`a.json().l`), `a: ""`, `a: '{"l":["x"]}'`, nil},
		{"YAML keeps its comments", add(`a.yaml().l`), `a: "# c\n\nl: # d\n  - a\nz:   1"`, `a: "# c\n\nl: # d\n  - a\n  - x\nz:   1"`, nil},
		{"YAML of comments alone", add(`a.yaml()`), `a: "# c"`, `a: "# c\n- x"`, nil},
		{"an empty YAML list", add(`a.yaml()`), `a: "[]\n"`, `a: "- x\n"`, nil},
		{"YAML with anchors", add(`a.yaml().l`), `a: "l: &l [a]\nm: *l\n"`, `a: "l: &l [a, x]\nm: [a]\n"`, nil},
		{"JSON keeps its indentation and numbers", add(`a.json().l`), `a: "{\n\t\"n\": 1.0e3,\n\t\"s\": \"<\\/\"\n}\n"`,
			`a: "{\n\t\"n\": 1.0e3,\n\t\"s\": \"<\\/\",\n\t\"l\": [\n\t\t\"x\"\n\t]\n}\n"`, nil},
		{"JSON in YAML in a string", add(`a.yaml().b.json()`), `a: "b: '[1]'\n"`, `a: "b: '[1,\"x\"]'\n"`, nil},
		{"an unchanged string", add(`a.json()`), `a: '[ "x" ]'`, `a: '[ "x" ]'`, nil},
		{"a value that JSON lacks", `{path: a.json(), values: [.inf]}`, `a: "[]"`, `.inf|no JSON form`, upsert.ErrWrongType},
		{"not JSON", add(`a.json()`), `a: hunter2`, `valid JSON|!hunter2`, upsert.ErrWrongType},
		{"not YAML", add(`a.yaml()`), `a: "a: 1\nb: *hunter2"`, `line 2|!hunter2`, upsert.ErrWrongType},
		{"several documents", add(`a.yaml()`), `a: "- a\n---\n- b"`, `several`, upsert.ErrAmbiguous},
		{"not a string", add(`a.yaml()`), `a: 1`, `expected a string`, upsert.ErrWrongType},
	})
}

func TestBadPaths(t *testing.T) {
	for path, words := range map[string]string{
		"":                      "column 1|end at a list",
		"$podSpec":              "end at a list",
		"a[name=b]":             "end at a list",
		"$podspec.a":            "column 1|$podSpec",
		"a..b":                  "column 2|recursive",
		"{.spec.a}":             "write .spec.a",
		"/spec/a~1b/0/c/-":      `write spec["a/b"][0].c`,
		"spec/containers[]/env": "column 5|write spec.containers[*].env",
		"a.-":                   "end the path at the list",
		"a.":                    "column 3|the end",
		"é b":                   "column 2",
		"a[]":                   "[*]",
		"a.[b.c/d]":             `["b.c/d"]`,
		"a[0":                   "column 4",
		"a[0]?.b":               "column 5",
		`a["b]`:                 "the end",
		"a[b!=c]?.d":            "column 8|? goes only after",
		"a[b=~c]?.d":            "? goes only after",
		"a[?(@.b)]?.d":          "? goes only after",
		"a[b=1][b=2]?.d":        "? goes only after",
		"a[b=~(].d":             "regular expression",
		"a[b=~[0-9]].d":         "quote a regular expression",
		"a[b!c=d].e":            "column 4|=~ or",
		"args[--f]":             ".split|byFlag",
		"args[--f].b":           "column 10|.split",
		`a.split("")`:           "separator is empty",
		`a.split(,)`:            "a quote",
		"a[b==c].d":             "exact text",
		"a[=c].d":               "field name",
		"a.toml()":              "column 7",
		"a*":                    "column 2",
	} {
		t.Run(path, func(t *testing.T) {
			_, err := upsert.New(path, upsert.Values("a"))
			mentions(t, err, strings.Split(words, "|")...)
		})
	}
}
