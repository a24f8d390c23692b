package upsert_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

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
		{"!= takes an element without the field", add(`a[k!=v].l`), `a: [{k: v}, {k: w}, {}, null]`, `a: [{k: v}, {k: w, l: [x]}, {l: [x]}, null]`, nil},
		{"a regex keeps its backslashes", add(`a[k=~\d\.].l`), `a: [{k: 1.}, {k: 1x}]`, `a: [{k: 1., l: [x]}, {k: 1x}]`, nil},
		{"a quoted regex", add(`a[k!~"[ab]+"].l`), `a: [{k: ab}, {k: abc}]`, `a: [{k: ab}, {k: abc, l: [x]}]`, nil},
		{"JSONPath's operators", add(`a[?(@.k != "v")][?(@.k =~ /(v|w)+/)].l`), `a: [{k: v}, {k: vw}, {k: z}]`, `a: [{k: v}, {k: vw, l: [x]}, {k: z}]`, nil},
		{"a null field is not there", add(`a[?(@.k)].l`), `a: [{k: null}, {k: []}]`, `a: [{k: null}, {k: [], l: [x]}]`, nil},
		{"any member of a list", add(`a[r=s].l`), `a: [{r: [p, s]}, {r: [p]}]`, `a: [{r: [p, s], l: [x]}, {r: [p]}]`, nil},
		{"no member of a list", add(`a[r!=s].l`), `a: [{r: [p, s]}, {r: [p]}]`, `a: [{r: [p, s]}, {r: [p], l: [x]}]`, nil},
		{"a condition on the root", add(`[k=v].l`), "k: v\n---\nk: w", "{k: v, l: [x]}\n---\nk: w", nil},
		{"two filters create one element", add(`a[k=v][m.p=1][m.q=w]?.l`), `a: [{k: v}]`, `a: [{k: v}, {k: v, m: {p: 1, q: w}, l: [x]}]`, nil},
		{"a new part copies the spacing", add(`s.split(",")`), `s: " a , b, "`, `s: " a , b , x, "`, nil},
		{"parts compare without spaces", add(`s.split(",")`), `s: "a,  x "`, `s: "a,  x "`, nil},
		{"a number as the string", add(`s.split(",")`), `s: 80`, `s: "80,x"`, nil},
		{"lines as parts", add(`s.split("\n")`), `s: "a\n\nb\n"`, `s: "a\n\nb\n\nx\n"`, nil},
		{"a created string stays text", `{path: 's.split(",")', values: [80]}`, `z: 1`, `{z: 1, s: "80"}`, nil},
		{"the last part is removed", `{path: 's.split(",")', remove: [a]}`, `s: a`, `s: ""`, nil},
		{"a command line in a string", `{path: 's.split(" ")', byFlag: true, values: [-Dmode=b, --x]}`, `s: "-ea  -Dmode=a"`, `s: "-ea  -Dmode=b  --x"`, nil},
		{"a value with the separator", `{path: 's.split(",")', values: ["a,b"]}`, `z: 1`, `separator|each part`, upsert.ErrWrongType},
		{"a value that runs into the separator", `{path: 's.split("::")', position: start, values: ["b:"]}`, `s: a`, `separator`, upsert.ErrWrongType},
		{"an object as a part", `{path: 's.split(",")', values: [{a: 1}]}`, `z: 1`, `expected a string`, upsert.ErrWrongType},
		{"a flag's word", add(`a[--f].split(",")`), `a: [--f, p, --g]`, `a: [--f, "p,x", --g]`, nil},
		{"a flag that is not there", add(`a[--f].split(",")`), `a: [--ff=p]`, `a: [--ff=p]`, nil},
		{"a flag is created, with its list", add(`a[-f]?.split(",")`), `z: 1`, `{z: 1, a: [-f=x]}`, nil},
		{"a flag that holds JSON", add(`a[--f].json().l`), `a: ['--f={"l":[]}']`, `a: ['--f={"l":["x"]}']`, nil},
		{"a repeated flag", add(`a[--f].split(",")`), `a: [--f=p, --f, q]`, `more than once`, upsert.ErrAmbiguous},
		{"a flag without a value", add(`a[--f].split(",")`), `a: [--f, --g]`, `no value`, upsert.ErrWrongType},
		{"a string is read as edited", `{path: s.json(), values: [x]}, {path: 's.yaml()', values: [z]}, {path: '[s=~".*z.*"].t.json()', values: [x]}`,
			`s: '[1]'`, `{s: '[1,"x","z"]', t: '["x"]'}`, nil},
		{"a string that two places share", `{path: a.yaml(), values: [x]}, {path: b.yaml(), values: [z]}`, `{a: &s "[p]", b: *s}`, `{a: "[p, x]", b: "[p, z]"}`, nil},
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

func TestFlagWithItsValueInOneWord(t *testing.T) {
	runEdits(t, []edit{{"its parts", `{path: 'args[--hosts].split(",")', values: [b]}`, `args: [--hosts a]`, `args: ["--hosts a,b"]`, nil}})
}

func TestPodSpecsOfCustomKinds(t *testing.T) {
	const ray = `{headGroupSpec: {template: @}, workerGroupSpecs: [{template: @}, {template: @}]}`
	const jobs = `{replicatedJobs: [{template: {spec: {template: @}}}]}`
	for kind, spec := range map[string]string{
		"kubeflow.org/v1, kind: PyTorchJob":                    `{pytorchReplicaSpecs: {Master: {template: @}, Worker: {template: @}}}`,
		"kubeflow.org/v1, kind: TFJob":                         `{tfReplicaSpecs: {PS: {template: @}}}`,
		"ray.io/v1, kind: RayJob":                              `{rayClusterSpec: ` + ray + `, submitterPodTemplate: @}`,
		"ray.io/v1, kind: RayService":                          `{rayClusterConfig: ` + ray + `}`,
		"jobset.x-k8s.io/v1alpha2, kind: JobSet":               jobs,
		"trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime": `{template: {spec: ` + jobs + `}}`,
		"leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet":   `{leaderWorkerTemplate: {workerTemplate: @}}`,
		"flink.apache.org/v1beta1, kind: FlinkDeployment":      `{podTemplate: @, jobManager: {replicas: 1}, taskManager: {podTemplate: @}}`,
	} {
		with := func(podSpec string) string {
			return "{apiVersion: " + kind + ", spec: " + strings.ReplaceAll(spec, "@", "{spec: {"+podSpec+"}}") + "}"
		}
		runEdits(t, []edit{{kind, `{path: $podSpec.volumes, values: [{name: a}]}`, with("hostname: a"), with("hostname: a, volumes: [{name: a}]"), nil}})
	}

	prometheus := func(containers string) string {
		return `{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, spec: {containers: [` + containers + `]}}`
	}
	runEdits(t, []edit{
		{"a new patch", `{path: spec.containers, values: [{name: prometheus, command: [a]}]}`, prometheus(""), "command|operator", upsert.ErrAmbiguous},
		{"a sidecar, and a patch that has args", `{path: "spec.containers[*].args", values: [b]}`,
			prometheus("{name: a, image: a}, {name: b, args: [a]}"), prometheus("{name: a, image: a, args: [b]}, {name: b, args: [a, b]}"), nil},
	})
}

func TestQuote(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a1.[]\"'\\=~!?*$() \né"))).Draw(t, "text")
		u := must(upsert.New("m["+upsert.Quote(text)+"][k="+upsert.Quote(text)+"]?.l", upsert.Values("x")))
		want := map[any]any{"m": map[any]any{text: []any{map[any]any{"k": text, "l": []any{"x"}}}}}
		same[any](t, "data", want, data(t, must(rewrite(u, "{}")))[0])
	})
}

func TestBase64(t *testing.T) {
	const add = `{path: 'data.k.base64().split(",")', values: [bbb]}`
	runEdits(t, []edit{
		{"a new key", add, `{apiVersion: v1, kind: Secret}`, `{apiVersion: v1, kind: Secret, data: {k: YmJi}}`, nil},
		{"lines", add, "data:\n  k: |\n    YWFh\n    YWE=\n", `data: {k: "YWFh\nYWEs\nYmJi\n"}`, nil},
		{"other text", add, `data: {k: hunter2}`, "not text in base64|!hunter2", upsert.ErrWrongType},
		{"binary data", add, `data: {k: /w==}`, "not text in base64", upsert.ErrWrongType},
		{"a key that stringData hides", add, `{apiVersion: v1, kind: Secret, stringData: {k: a}}`, "stringData", upsert.ErrAmbiguous},
	})
}

func TestLines(t *testing.T) {
	const input = `s: "a {\r\n  b \r\n\r\n  c\r\n}\r\n"`
	lines := func(options string) string { return `{path: 's.split("\n")', ` + options + "}" }
	runEdits(t, []edit{
		{"after a line that opens a block", lines(`after: "a {", values: [x]`), input, `s: "a {\r\n  x\r\n  b \r\n\r\n  c\r\n}\r\n"`, nil},
		{"before one that closes it", lines(`before: "}", values: ["  x {\n\n    y\n  }\n"]`), input, `s: "a {\r\n  b \r\n\r\n  c\r\n  x {\r\n\r\n    y\r\n  }\r\n}\r\n"`, nil},
		{"at the start", lines(`position: start, values: [x]`), `s: "\n  a\nb"`, `s: "  x\n\n  a\nb"`, nil},
		{"in the place of another", lines(`remove: [{$regex: b.*}], before: {$regex: b.*}, values: [bb]`), `s: "a\n  b\nc"`, `s: "a\n  bb\nc"`, nil},
		{"found with other indentation", lines(`values: ["b\nc\n  }"]`), input, input, nil},
		{"removed whole", lines(`remove: ["x {\n  b\n}"]`), `s: "a {\n b\n}\nx {\n b\n}\n"`, `s: "a {\n b\n}\n"`, nil},
		{"after several lines", lines(`after: "a {\nb", values: [x]`), `s: "a {\n b\n c\n}"`, `s: "a {\n b\n x\n c\n}"`, nil},
	})
}
