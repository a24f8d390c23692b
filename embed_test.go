package upsert_test

import (
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// The race detector is the main assertion.
func TestSharedBetweenGoroutines(t *testing.T) {
	u := must(config(`{target: {name: "w.*", namespace: default, labelSelector: "!a"}, path: containers,
		remove: [{name: old}], values: [{name: a, args: [--b], env: [{name: A}], tty: null}]},
		{path: text.yaml(), values: [a]}`))
	const input = `{metadata: {name: web}, x: &x {args: [--a], tty: true}, containers: [{<<: *x, name: a}, &o {name: old}], z: *o}`
	shared, stream := parse(t, input), u.Stream()
	want := fmt.Sprint(lines(must(u.Plan(shared))), encode(must(u.Filter(parse(t, input)))...))
	var workers sync.WaitGroup
	for range 8 {
		own := parse(t, input)
		workers.Add(1)
		go func() {
			defer workers.Done()
			must(stream.Apply(own))
			if got := fmt.Sprint(lines(must(u.Plan(shared))), encode(own...)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}()
	}
	workers.Wait()
}

func TestOddNodes(t *testing.T) {
	key := func(name string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: name} }
	object := func(content ...*yaml.Node) *yaml.RNode {
		return yaml.NewRNode(&yaml.Node{Kind: yaml.MappingNode, Content: content})
	}
	u := must(upsert.New("l", upsert.Target(upsert.Labels("!a"), upsert.Name(".*")), upsert.Values(1, 2)))

	skipped := []*yaml.RNode{nil, {}, yaml.NewRNode(&yaml.Node{}), yaml.NewRNode(&yaml.Node{Kind: yaml.DocumentNode}), yaml.MakeNullNode(), yaml.NewListRNode("a")}
	same(t, "unmatched", []int{0}, unmatched(must(u.Apply(skipped)).Warnings))
	same(t, "nodes", len(skipped), len(must(u.Filter(skipped))))

	for _, node := range []*yaml.RNode{
		object(),
		object(key("l"), nil),
		object(key("l"), &yaml.Node{}),
		object(key("l"), &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{key("1")}}),
	} {
		must(apply(t, u, []*yaml.RNode{node}, true))
		same(t, "result", "l:\n- 1\n- 2\n", encode(node))
	}

	_, err := u.Filter([]*yaml.RNode{object(key("l"), &yaml.Node{Kind: yaml.AliasNode})})
	mentions(t, err, "names no anchor")
	_, err = u.Filter([]*yaml.RNode{object(key("l"))})
	mentions(t, err, "key without a value")
}

func TestZeroValues(t *testing.T) {
	for _, u := range []*upsert.Upsert{nil, {}, upsert.Chain(), upsert.Chain(nil, &upsert.Upsert{})} {
		nodes := parse(t, "a: 1")
		same(t, "changes", nil, lines(must(apply(t, u, nodes, true))))
		same(t, "result", "a: 1\n", encode(must(u.Filter(nodes))...))
	}
	_, err := upsert.FromConfig(nil)
	mentions(t, err, "no spec.operations")

	var stream upsert.Stream
	text, _, err := stream.Rewrite(nil)
	same(t, "result", "<nil>", fmt.Sprint(string(text), err))
	same(t, "unmatched", nil, unmatched(must(stream.Finish())))
}

// kyaml's SetField puts one node in every resource that it is applied to.
func TestSharedSubtree(t *testing.T) {
	nodes, spec := parse(t, "kind: A\n---\nkind: B"), yaml.MustParse("l: [1]")
	for _, node := range nodes {
		must(node.Pipe(yaml.SetField("spec", spec)))
	}
	must(apply(t, must(config(`{target: {kind: A}, path: spec.l, values: [2]}`)), nodes, true))
	same(t, "result", "kind: A\nspec:\n  l: [1, 2]\n---\nkind: B\nspec:\n  l: [1]\n", encode(nodes...))
}

func TestCopiedNodeWithAliases(t *testing.T) {
	const input = "a: &a [1]\nb: *a\nc: &c [1]\nd: *c\n"
	original := yaml.MustParse(input)
	copied := original.Copy()
	must(apply(t, must(config(`{path: a, values: [2]}`)), []*yaml.RNode{copied}, true))
	same(t, "copy", "a: &a [1, 2]\nb: [1]\nc: &c [1]\nd: *c\n", encode(copied))
	same(t, "original", input, encode(original))
}

func TestUnwrappedItemsShareAnchors(t *testing.T) {
	var out strings.Builder
	rw := &kio.ByteReadWriter{Writer: &out, OmitReaderAnnotations: true, Reader: strings.NewReader(`
apiVersion: v1
kind: List
items:
- &a {kind: A, l: &l [1]}
- {<<: *a, kind: B}
- {kind: C, l: *l}`)}
	must(0, rw.Write(must(must(config(`{target: {kind: A}, path: l, values: [2]}`)).Filter(must(rw.Read())))))
	same(t, "result", data(t, `{apiVersion: v1, kind: List, items: [{kind: A, l: [1, 2]}, {kind: B, l: [1]}, {kind: C, l: [1]}]}`), data(t, out.String()))
}

func TestLimits(t *testing.T) {
	bomb := func(level string) string {
		text := "a0: &a0 {k: v}\n"
		for i := 1; i <= 12; i++ {
			text += fmt.Sprintf("a%d: &a%[1]d "+level+"\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
		}
		return text
	}
	deep := strings.Repeat("[", 2000) + strings.Repeat("]", 2000)
	for _, c := range []struct{ why, operation, input, word string }{
		{"a bomb that is compared", `path: a12, values: [{a: 1}]`, bomb("[%[2]s]"), "million nodes"},
		{"a bomb that is walked", `path: "a12` + strings.Repeat("[*]", 12) + `.l", remove: [a]`, bomb("[%[2]s]"), "million nodes"},
		{"a bomb of merges", `path: a12.l, values: [a]`, bomb("{<<: [%[2]s]}"), "million nodes"},
		{"a bomb of wrappers", `path: l, remove: [a]`, bomb("{kind: List, items: [%[2]s]}") + "<<: *a12", "million nodes"},
		{"a bomb beside the path", `path: l, values: [a]`, bomb("[%[2]s]"), ""},
		{"a bomb whose anchor is edited", `path: a1, values: [{a: 1}]`, bomb("[%[2]s]"), ""},
		{"a long text, many times", `path: l, values: [a]`, "s: &s " + strings.Repeat("x", 1<<20) + "\nl: [" + strings.Repeat("*s,", 2000) + "]", "million nodes"},
		{"a large key, many times", `path: env, values: [{name: a}]`, "s: &s {name: [" + strings.Repeat("x,", 2000) + "]}\nenv: [" + strings.Repeat("*s,", 2000) + "]", "million nodes"},
		{"a cycle that is compared", `path: l, values: [{a: 1}]`, "l: &l [*l]", "cyclic"},
		{"a cycle in the labels", `target: {labelSelector: a}, path: l, values: [a]`, "metadata: {labels: &l {<<: *l}}", "cyclic"},
		{"a cycle beside the path", `path: a.l, values: [a]`, "a: &a {self: *a}", ""},
		{"depth that is compared", `path: l, values: [{a: 1}]`, "l: " + deep, "1,000 levels"},
		{"depth beside the path", `path: l, values: [a]`, "m: " + deep, ""},
	} {
		t.Run(c.why, func(t *testing.T) {
			nodes := parse(t, c.input)
			report, err := apply(t, must(config("{"+c.operation+"}")), nodes, true)
			if c.word != "" {
				mentions(t, err, c.word)
				return
			}
			same(t, "error", nil, err)
			same(t, "changes", 1, len(report.Changes))
			out := encode(nodes...)
			same(t, "the output parses and has not grown", true, len(parse(t, out)) == 1 && len(out) < 2*len(c.input)+50)
		})
	}
	_, err := upsert.FromConfig(yaml.MustParse(bomb("[%[2]s]") + "spec: {operations: [{path: l, values: *a12}]}"))
	mentions(t, err, "million nodes")
}

func TestUnselectedResourcesAllocateNothing(t *testing.T) {
	u := must(config(`{target: {kind: "Pod|Job", name: db}, path: l, values: [a]},
		{target: {namespace: shop}, path: l, values: [a]}, {target: {name: "(db|cache)-.*"}, path: l, values: [a]},
		{target: {labelSelector: "tier in (db)"}, path: l, values: [a]}, {exclude: [{version: v1}], path: l, values: [a]}`))
	nodes := parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {tier: web}}}")
	same(t, "allocations", 0, testing.AllocsPerRun(10, func() { must(u.Filter(nodes)) }))
}

// These tests check that state lasts as long as it should, and no longer.

func TestChangeNamesItsInput(t *testing.T) {
	nodes := parse(t, "kind: B\n---\nkind: A\n---\n{kind: List, items: [{kind: B}, {kind: A}]}")
	var inputs []int
	for _, change := range must(apply(t, must(config(`{target: {kind: A}, path: l, values: [a]}`)), nodes, true)).Changes {
		inputs = append(inputs, change.Input)
	}
	same(t, "inputs", []int{1, 2}, inputs)
}

func TestChangeShowsItemAfterItsAliasesAreFixed(t *testing.T) {
	nodes := parse(t, `{kind: List, items: [{l: &l [1], m: *l}]}`)
	report := must(apply(t, must(config(`{path: l, values: [2]}`)), nodes, true))
	item := must(nodes[0].Pipe(yaml.Lookup("items", "0")))
	same(t, "whether the change's node is the item", true, report.Changes[0].Node.YNode() == item.YNode())
	same(t, "item", data(t, `{l: [1, 2], m: [1]}`), data(t, encode(report.Changes[0].Node)))
}

func TestExpansionLimitSpansOneDocument(t *testing.T) {
	// Comparing one item's list reads about 400,000 nodes through aliases.
	anchors := fmt.Sprintf("a: &a [%s], b: &b [%s]", strings.Repeat("x,", 1000), strings.Repeat("*a,", 400))
	list := func(items int) []*yaml.RNode {
		return parse(t, fmt.Sprintf("{kind: List, %s, items: [%s]}", anchors, strings.Repeat("{l: [*b]},", items)))
	}
	const compare = `{path: l, values: [[a]]},`
	_, err := must(config(strings.Repeat(compare, 3))).Filter(append(list(2), list(2)...))
	same(t, "error, where operations and documents each stay within the limit", nil, err)
	_, err = must(config(compare + `{path: other, remove: [a]}`)).Filter(list(3))
	mentions(t, err, "million nodes")
}

func TestEmbeddedDocumentHasItsOwnAnchors(t *testing.T) {
	runEdits(t, []edit{
		{"an anchor that was edited before", `{path: a, values: [2]}, {path: s.yaml(), values: [x]}`,
			`{a: &a [1], b: *a, s: ""}`, `{a: [1, 2], b: [1], s: "- x\n"}`, nil},
		{"a string inside an alias, and a list after it", `{path: "b.*.yaml().l", values: [x]}, {path: c, values: [2]}`,
			`{a: &a {s: "l: &l [a]\nm: *l\n"}, b: *a, c: &c [1], d: *c}`,
			`{a: {s: "l: &l [a]\nm: *l\n"}, b: {s: "l: &l [a, x]\nm: [a]\n"}, c: [1, 2], d: [1]}`, nil},
	})
	nodes := must(must(config(`{path: b.s.yaml(), values: [x]}`)).Filter(parse(t, `{a: &a {s: ""}, b: *a}`)))
	same(t, "definitions of the anchor", 1, strings.Count(encode(nodes...), "&a"))
}

func TestSecondRunIsCheckedForSeveralKeys(t *testing.T) {
	runEdits(t, []edit{
		{"two keys that match one element", `{path: ports, values: [{containerPort: 1, port: 2, name: a}, {port: 2, name: b}]}`,
			`ports: []`, `second run`, upsert.ErrAmbiguous},
	})
}

func TestReferenceInsideAnEmbeddedDocument(t *testing.T) {
	runEdits(t, []edit{
		{"to a later variable", `{path: "env[name=A].value.json().l", values: ["$(B)"]}`,
			`env: [{name: A, value: '{"l": []}'}, {name: B, value: b}]`, "$(B)|stands later", upsert.ErrAmbiguous},
	})
}

// Several operations on one string must write what they write one by one, and keep its other bytes.
func TestOperationsOnOneString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := `s: "a: [p] # \u00e9\nm: \x41\nb:\n- p\n- q\nz: \x42\nc: [p, q]\n"` + "\n"
		want := input
		var chain []*upsert.Upsert
		for range 4 {
			u := must(config("{path: s.yaml()." + pick(t, "a", "b", "c") + ", " +
				pick(t, "values: [x]", "values: [w], position: start", "remove: [p]", "remove: [x]", "values: [v], after: p") + "}"))
			chain, want = append(chain, u), must(rewrite(u, want))
		}
		got := must(rewrite(upsert.Chain(chain...), input))
		same(t, "data", data(t, want), data(t, got))
		same(t, "escapes in "+got, 3, strings.Count(got, `\x4`)+strings.Count(got, `\u00e9`))
	})
}

func TestPanicReachesTheCaller(t *testing.T) {
	u := must(upsert.New("l", upsert.Values("a"), upsert.Target(upsert.Where(func(n *yaml.RNode) bool {
		if n.GetKind() == "B" {
			panic("in Where")
		}
		return true
	}))))
	defer func() { same[any](t, "the panic", "in Where", recover()) }()
	_, _ = rewrite(u, "kind: B\n"+strings.Repeat("---\nkind: A\n", 1000))
}

func TestMemoryLimit(t *testing.T) {
	many := strings.Repeat("a,", 200_000) + "a"
	cases := []struct{ operations, text string }{
		{addToA, "kind: A\nm: [" + many + "]"},
		{addToA, `{"kind": "A", "m": [` + strings.ReplaceAll(many, "a", "1") + "]}"},
		{addToA, "kind: List\nitems:\n- &a {kind: B}\n" + strings.Repeat("- {<<: *a}\n", 70_000)},
		{`{path: 's.split(",")', values: [x]}`, "s: " + many},
		{`{path: s.yaml(), values: [x]}`, "s: '[" + many + "]'"},
		{`{path: "m[*]", values: [x]}`, "a: &a [" + many[:1999] + "]\nm: [" + strings.Repeat("*a,", 200) + "]"},
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	for _, c := range cases {
		_, err := rewrite(must(config(c.operations)), c.text)
		mentions(t, err, "more memory")
	}
	text := "kind: A\ns: |\n  " + many + "\n"
	same(t, "whether a long string is edited around", text+"l:\n- x\n", must(rewrite(must(config(addToA)), text)))
}
