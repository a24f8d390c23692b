package upsert_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	yaml11 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

const lined = `kind: A
metadata:
  name: a
base: &base
  l: [a]
spec:
  <<: *base
  containers:
  - name: a
    args:
    - --a=1
    - --b
    image: [a]
  - name: b
    name: c
  s: |
    # c
    l: a
`

func TestErrorLine(t *testing.T) {
	for operation, want := range map[string]string{
		`{path: spec.containers, mergeKey: image, remove: [{name: a}]}`:             "15 spec.containers",
		`{path: "spec.containers[0].name", values: [a]}`:                            "9 spec.containers[0].name",
		`{path: "spec.containers[0].args[5].l", values: [a]}`:                       "11 spec.containers[0].args",
		`{path: "spec.containers[name=b].args", values: [a]}`:                       "15 spec.containers[1]",
		`{path: spec.containers, mergeKey: image, values: [{image: [a], args: a}]}`: "11 spec.containers[0].args",
		`{path: spec.l.m, values: [a]}`:                                             "7 spec.l",
		`{path: spec.s.yaml().l, values: [a]}`:                                      "16 spec.s.yaml().l",
	} {
		_, err := must(config(`{path: z, values: [a]}, ` + operation)).Filter(parse(t, lined))
		failure := errorIn(t, err)
		same(t, operation, want, fmt.Sprint(failure.Line, " ", failure.At))
	}

	_, err := must(config(`{path: a.l, values: [a]}, {target: {labelSelector: a}, path: l, values: [a]}`)).
		Filter(parse(t, "a: {}\nmetadata:\n  labels:\n    a: b\n    a: c"))
	failure := errorIn(t, err)
	same(t, "a fault in selecting", "5 1 ", fmt.Sprint(failure.Line, " ", failure.Operation, " ", failure.At))
}

func TestChangeFields(t *testing.T) {
	u := must(config(`
		{path: "spec.containers[0].args", byFlag: true, remove: [--b], after: --a, values: [--a=2, --c]},
		{path: "spec.containers[0].env", position: start, values: [{name: A}]},
		{path: spec.containers, mergeKey: image, values: [{image: [a], tty: true}]},
		{path: "spec.m[k=v]?.l", values: [a]},
		{path: "spec.containers[0].args", exact: true, values: [--d, --c]}`))
	var got []string
	for _, c := range must(apply(t, u, parse(t, lined), false)).Changes {
		got = append(got, fmt.Sprint(c.Line, " ", c.Action, " ", c.Value, " ", c.Strategy, c.Position, " ", c.ByFlag, c.NewElement))
	}
	same(t, "changes", []string{
		`12 removed "--b"  true false`,
		`11 updated "--a=2" replace true false`,
		`11 added "--c" after false false`,
		`9 added {"name":"A"} start false false`,
		`9 updated {"image":["a"],"tty":true} merge false false`,
		`7 added "a" end false true`,
		`11 added "--d"  false false`,
		`11 removed   false false`,
	}, got)

	report := must(must(config(`{path: l, exact: true, values: [b, a]}`)).Plan(parse(t, "l: [a, hunter2, b]")))
	same(t, "exact", []string{`0 resource (no name): moved "a" in l`, `0 resource (no name): removed an element from l`}, lines(report))
}

func TestPlanGoesOn(t *testing.T) {
	nodes := parse(t, "l: a\n---\nkind: List\nitems:\n- {m: [], l: a}\n- {}\n---\nz: 1")
	report, err := must(config(`{path: m, values: [a]}, {path: l, values: [a]}`)).Plan(nodes)
	var got []string
	for _, c := range report.Changes {
		got = append(got, fmt.Sprint(c.Input, c.Line, " ", c.Path))
	}
	same(t, "changes", []string{"1 6 m", "1 6 l", "2 8 m", "2 8 l"}, got)
	failures := strings.Split(err.Error(), "\n")
	same(t, "failures", []string{"line 1", "line 5"}, []string{failures[0][:6], failures[1][:6]})
}

func TestWarningsSayWhy(t *testing.T) {
	for operation, reason := range map[string]string{
		`target: {kind: B}, path: l`:                   `no resource was selected by the target {kind: "B"}`,
		`exclude: [{kind: A}], path: l`:                "exclude",
		`path: "spec.contaners[*].args"`:               "stopped at spec.contaners, which is absent",
		`path: "$podSpec.containers[name=app].args"`:   "stopped at $podSpec.containers[name=app], since nothing there fits",
		`path: "$podSpec.containers[name=a.*].args"`:   "write =~",
		`path: 'spec.containers[0].args[--f].yaml()'`:  "stopped at spec.containers[0].args,",
		`target: {kind: A}, path: "[z=1].spec.absent"`: "stopped at [z=1],",
	} {
		nodes := parse(t, "{kind: A, spec: {containers: [{name: a}]}}")
		report := must(must(config("{values: [a], " + operation + "}")).Plan(nodes))
		same(t, "unmatched", []int{0}, unmatched(report.Warnings))
		mentions(t, fmt.Errorf("%s", report.Warnings[0]), "operations[0] (", reason)
		_, err := must(config("{required: true, values: [a], " + operation + "}")).Filter(nodes)
		mentions(t, err, "required", reason)
	}
	report := must(must(upsert.New("$podSpec.l", upsert.Values(1))).Plan(parse(t, "spec: {}")))
	mentions(t, fmt.Errorf("%s", report.Warnings[0]), "no selected resource has a pod spec")
}

func TestChangeNeverShowsData(t *testing.T) {
	report := must(must(config(`{path: metadata.finalizers, values: [a]}`)).Apply(parse(t, "kind: Secret\nstringData: {pin: hunter2}")))
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+[1]v %#[1]v %[2]v %#[2]v", report, &report.Changes[0])
	out.Write(must(json.Marshal(report)))
	out.Write(must(yaml.Marshal(report)))
	out.Write(must(yaml11.Marshal(report)))
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "report", report)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "report", report)
	mentions(t, errors.New(out.String()), "finalizers", "!hunter2", "!stringData")
}

func TestUpsertPrintsAsItsConfig(t *testing.T) {
	u := must(config(`{target: {kind: A}, path: l, values: [a, 1]}, {path: m, remove: [b], required: true}`))
	const want = `[{target: {"kind":"A"}, path: "l", values: ["a",1]}, {path: "m", remove: ["b"], required: true}]`
	same(t, "text", want+" "+want+" <nil>", fmt.Sprint(u, " ", *u, " ", (*upsert.Upsert)(nil)))
}

func TestKeysInsideAStringAreData(t *testing.T) {
	u := must(config(`{path: "s.yaml().*.hosts", values: [x]}`))
	for _, text := range []string{"hunter2: 1", "{hunter2: {}, hunter2: []}", "{a: &a {hunter2: {}}, hunter2: {host: []}}"} {
		_, err := apply(t, u, parse(t, fmt.Sprintf("s: %q", text)), true)
		mentions(t, err, "s.yaml()", "!hunter2", `!"host"`)
	}
	same(t, "report", []string{`0 resource (no name): added "x" to s.yaml()[*].hosts`}, lines(must(u.Plan(parse(t, `s: "hunter2: {}"`)))))
}
