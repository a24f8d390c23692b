package upsert_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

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
