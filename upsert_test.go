package upsert_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	yaml11 "go.yaml.in/yaml/v2"
	"golang.org/x/tools/txtar"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// failer is what the helpers need of a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(t failer, text string) (nodes []*yaml.RNode) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		doc := new(yaml.Node)
		if err := decoder.Decode(doc); errors.Is(err, io.EOF) {
			return nodes
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		nodes = append(nodes, yaml.NewRNode(doc))
	}
}

// encode writes nodes with kyaml's encoder, as a user's pipeline would.
func encode(nodes ...*yaml.RNode) string {
	docs := make([]string, len(nodes))
	for i, node := range nodes {
		docs[i] = string(must(yaml.Marshal(node.Document())))
	}
	return strings.Join(docs, "---\n")
}

// data reads text with the YAML 1.1 parser that Kubernetes uses.
func data(t failer, text string) (docs []any) {
	t.Helper()
	decoder := yaml11.NewDecoder(strings.NewReader(text))
	for {
		var doc any
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		if doc != nil {
			docs = append(docs, doc)
		}
	}
}

func same[T any](t failer, what string, want, got T) {
	t.Helper()
	if reflect.DeepEqual(want, got) { // Many times quicker, which the fuzzers need.
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// snapshot records every field and pointer of every node.
func snapshot(nodes []*yaml.RNode) string {
	var b strings.Builder
	var visit func(*yaml.Node)
	visit = func(n *yaml.Node) {
		if fmt.Fprintf(&b, "%p ", n); n != nil {
			fmt.Fprintln(&b, *n)
			for _, child := range n.Content {
				visit(child)
			}
		}
	}
	for _, node := range nodes {
		visit(node.Document())
	}
	return b.String()
}

func lines(report upsert.Report) (all []string) {
	for _, c := range report.Changes {
		all = append(all, fmt.Sprintf("%d %s", c.Operation, c))
	}
	return all
}

func unmatched(warnings []upsert.Warning) (operations []int) {
	for _, w := range warnings {
		operations = append(operations, w.Operation)
	}
	return operations
}

// config wraps operations, given as the inside of a flow list.
func config(operations string) (*upsert.Upsert, error) {
	return upsert.FromConfig(yaml.MustParse("spec: {operations: [" + operations + "]}"))
}

// errorIn returns the first *upsert.Error in err, which must have one.
func errorIn(t failer, err error) *upsert.Error {
	t.Helper()
	var failure *upsert.Error
	if !errors.As(err, &failure) {
		t.Fatalf("%v is a %[1]T", err)
	}
	return failure
}

// failureOf is the message of the first error, without its line.
func failureOf(t failer, err error) string {
	t.Helper()
	if err == nil {
		return ""
	}
	failure := *errorIn(t, err)
	failure.Line = 0
	return failure.Error()
}

// apply runs u and checks the promises that need no expected result: Plan writes nothing and
// equals Apply, an error leaves the input as it was, and a second run changes nothing.
func apply(t failer, u *upsert.Upsert, nodes []*yaml.RNode, idempotent bool) (upsert.Report, error) {
	t.Helper()
	before := snapshot(nodes)
	plan, planErr := u.Plan(nodes)
	same(t, "input after Plan", before, snapshot(nodes))
	report, err := u.Apply(nodes)
	same(t, "first errors of Plan and Apply", failureOf(t, planErr), failureOf(t, err))
	if err == nil {
		same(t, "changes of Plan and Apply", lines(plan), lines(report))
		same(t, "warnings of Plan and Apply", plan.Warnings, report.Warnings)
	}
	after := snapshot(nodes)
	same(t, "whether the input changed", len(report.Changes) > 0, before != after)
	if err == nil && idempotent {
		again, err := u.Apply(nodes)
		same(t, "error of a second run", nil, err)
		same(t, "changes of a second run", nil, lines(again))
		same(t, "input after a second run", after, snapshot(nodes))
	}
	return report, err
}

func rewrite(u *upsert.Upsert, text string) (string, error) {
	out, _, err := u.Rewrite([]byte(text))
	return string(out), err
}

// rewriteWhole is rewrite for one document, which is parsed whole.
func rewriteWhole(u *upsert.Upsert, text string) (string, error) {
	doc, err := upsert.ParseDocument([]byte(text))
	if err != nil {
		return "", err
	}
	out, _, err := u.Stream().Rewrite(doc)
	return string(out), err
}

// pod is a built-in resource with these fields in its spec.
func pod(fields string) string { return "{apiVersion: v1, kind: Pod, spec: {" + fields + "}}" }

// app is a pod with one container, which has these fields.
func app(fields string) string { return pod("containers: [{name: app, " + fields + "}]") }

// mentions checks an error for words. Those after a "!" must not be in it.
func mentions(t failer, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", words)
	}
	for _, word := range words {
		if word, banned := strings.CutPrefix(word, "!"); strings.Contains(err.Error(), word) == banned {
			t.Fatalf("error %q: holds %q is %v", err, word, banned)
		}
	}
}

func goldenCases() map[string]map[string]string {
	cases := map[string]map[string]string{}
	for _, path := range must(filepath.Glob("testdata/*/*.txtar")) {
		cases[path] = map[string]string{}
		for _, file := range must(txtar.ParseFile(path)).Files {
			cases[path][file.Name] = strings.TrimSuffix(string(file.Data), "\n\\\n") // That marks a missing final line break.
		}
	}
	return cases
}

// The command's tests run the same cases as text.
func TestGolden(t *testing.T) {
	cases := goldenCases()
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for path, files := range cases {
		t.Run(path, func(t *testing.T) {
			nodes := parse(t, files["input.yaml"])
			u, err := upsert.FromConfig(yaml.MustParse(files["config.yaml"]))
			if err == nil {
				u = u.InNamespace(strings.TrimSpace(strings.TrimPrefix(files["flags"], "--namespace"))) // As the command does.
				_, err = apply(t, u, nodes, !strings.Contains(files["config.yaml"], "allowDuplicates: true"))
			}
			if words, ok := files["error"]; ok {
				if err == nil { // The fault is in the text, which nodes do not have.
					_, err = rewrite(u, files["input.yaml"])
				}
				mentions(t, err, strings.Split(strings.TrimSpace(words), "\n")...)
				return
			}
			same(t, "error", nil, err)
			// Both sides go through kyaml's encoder, which changes some data by itself.
			if exact, ok := files["exact.yaml"]; ok {
				same(t, "nodes", outlines(parse(t, encode(parse(t, exact)...))), outlines(parse(t, encode(nodes...))))
				same(t, "text", exact, must(rewrite(u, files["input.yaml"])))
				return
			}
			same(t, "nodes", data(t, encode(parse(t, files["want.yaml"])...)), data(t, encode(nodes...)))
		})
	}
}

// edit is a table row: operations, an input, and the resulting data or the error.
type edit struct {
	why, operations, input string
	want                   string // The result; or with cause, the words of the message, parted by "|".
	cause                  error
}

func runEdits(t *testing.T, edits []edit) {
	t.Helper()
	for _, e := range edits {
		t.Run(e.why, func(t *testing.T) {
			nodes := parse(t, e.input)
			u, err := config(e.operations)
			if err == nil {
				_, err = apply(t, u, nodes, !strings.Contains(e.operations, "allowDuplicates"))
			}
			if e.cause != nil {
				mentions(t, err, strings.Split(e.want, "|")...)
				same(t, "cause of "+err.Error(), true, errors.Is(err, e.cause))
				return
			}
			same(t, "error", nil, err)
			same(t, "nodes", data(t, e.want), data(t, encode(nodes...)))
			if len(nodes) == 1 {
				same(t, "text", data(t, e.want), data(t, must(rewrite(u, e.input))))
			}
		})
	}
}

func TestReport(t *testing.T) {
	u := must(config(`
		{path: "$podSpec.containers[*].args", byFlag: true, remove: [--old], values: [--level, warn]},
		{target: {kind: Job}, path: a, values: [a]},
		{path: spec.containers, values: [{name: app, image: b}]},
		{path: spec.containers, position: start, values: [{name: proxy}]},
		{path: "spec.containers[-1].env", values: [{name: A, value: "2"}]},
		{path: "spec.tls[name=a]?.hosts", values: [a]},
		{path: 'metadata.annotations["a.b/c"].json().list', values: [2], after: 1},
		{path: spec.gone, remove: [a]}`))
	nodes := parse(t, `
kind: PodList
items:
- metadata: {name: web, namespace: shop, annotations: {a.b/c: '{"list":[1]}'}}
  spec: {containers: [{name: app, args: [--old=secret, --level=secret], env: [{name: A, value: secret}]}]}`)
	report := must(apply(t, u, nodes, false))
	same(t, "changes", []string{
		`0 Pod shop/web: removed "--old" from spec.containers[0].args (by flag)`,
		`0 Pod shop/web: updated "--level" "warn" in spec.containers[0].args (by flag)`,
		`2 Pod shop/web: updated {"name":"app","image":"b"} in spec.containers (merged)`,
		`3 Pod shop/web: added {"name":"proxy"} to spec.containers (at the start)`,
		`4 Pod shop/web: updated {"name":"A","value":"2"} in spec.containers[1].env (replaced)`,
		`5 Pod shop/web: added "a" to spec.tls[0].hosts (in a new element)`,
		`6 Pod shop/web: added 2 to metadata.annotations["a.b/c"].json().list (after 1)`,
	}, lines(report))
	same(t, "unmatched", []int{1, 7}, unmatched(report.Warnings))
	item := must(nodes[0].Pipe(yaml.Lookup("items", "0")))
	same(t, "the change's node is the item", true, report.Changes[0].Node.YNode() == item.YNode())
}

func TestError(t *testing.T) {
	u := must(config(`{path: a, values: [a]}, {path: "spec.l[*].b", values: [a]}`))
	_, err := apply(t, u, parse(t, "a: []\n---\nkind: Secret\nmetadata: {name: s}\nspec:\n  l:\n  - b: hunter2"), true)
	got := errorIn(t, err)
	same(t, "fields", "1 spec.l[*].b 1 s spec.l[0].b 7", fmt.Sprint(got.Operation, " ", got.Path, " ", got.Input, " ", got.Resource.Name, " ", got.At, " ", got.Line))
	mentions(t, err, "line 7: operations[1] (spec.l[*].b): Secret s: at spec.l[0].b: expected a list, found a scalar", "!hunter2")
}

func TestStream(t *testing.T) {
	u := must(config(`{target: {kind: A}, path: l, values: [a], required: true}, {target: {kind: C}, path: l, values: [c]}`))
	stream := u.Stream()
	same(t, "changes", 0, len(must(stream.Apply(parse(t, "kind: B")))))
	_, err := stream.Finish()
	same(t, "required, before its resource", true, errors.Is(err, upsert.ErrNotFound))

	part := parse(t, "kind: A")
	same(t, "changes", 1, len(must(stream.Apply(part))))
	same(t, "part", "kind: A\nl:\n- a\n", encode(part...))
	same(t, "unmatched", []int{1}, unmatched(must(stream.Finish())))
}
