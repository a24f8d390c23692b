package upsert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// FuzzPath checks that a path is refused with a column, or reports a path that leads to the same list.
func FuzzPath(f *testing.F) {
	for _, path := range []string{`a.b`, `$.l[-1]["a.b"]`, `l.[k="v"]?.m.*`, `l[?(@.k=='v')].a\.b`, `$podSpec.l`, `s.yaml().t.json()`, `/a/0/-`,
		`l[k!=w][k=~"v|[ab]"].n`, `l[?(@.m)].m[?(@.a!~/b/)].a`, `f[--a]?.split(",")`, `f[0].split("\n")[*].split(';')`, `$`} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		u, err := upsert.New(path, upsert.Values("x"))
		if err != nil {
			if !strings.Contains(err.Error(), "holds the separator") {
				mentions(t, err, "column")
			}
			return
		}
		nodes := parse(t, `{l: [{k: v, m: {a: []}}], s: "t: '[]'", f: [--a, "b,c"], spec: {containers: []}}`)
		report, _ := apply(t, u, nodes, false)
		for _, change := range report.Changes {
			again := must(must(upsert.New(change.Path, upsert.Remove("x"))).Plan(nodes))
			same(t, "removals at "+change.Path, 1, len(again.Changes))
		}
	})
}

func FuzzConfig(f *testing.F) {
	for _, files := range goldenCases() {
		f.Add(files["config.yaml"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := upsert.ParseDocument([]byte(text))
		if err != nil {
			return
		}
		nodes := parse(t, `{kind: Pod, spec: {containers: [{name: app, args: [--a, b], env: [{name: A}]}]}}`)
		if u, err := upsert.FromConfig(doc.Node()); err == nil {
			_, _ = apply(t, u, nodes, len(u.Paths()) == 1 && !strings.Contains(text, "allowDuplicates"))
			parse(t, encode(nodes...))
		}
	})
}

func fuzzOperations() (operations []*upsert.Upsert) {
	for _, operation := range []string{
		`path: l, values: [x, "y\n\n"]`,
		`path: l, remove: [a, {k: a}]`,
		`path: "*.l", position: start, values: [{k: "x\n"}]`,
		`path: "l[*].l", byFlag: true, values: [--a=1]`,
		`path: l, mergeKey: k, values: [{k: a, m: null, l: [x], s: "x\n"}]`,
		`path: l, mergeKey: k, onMatch: replace, values: [{k: a}]`,
		`path: s.yaml().l, values: [x]`,
		`path: l, exact: true, values: [b, {k: a}, a]`,
		`path: 's.split(",")', remove: [a], values: [x]`,
		`target: {kind: A}, path: l, values: [x]`,
	} {
		operations = append(operations, must(config("{"+operation+"}")))
	}
	return operations
}

// FuzzFilter checks the promises on any document, and that its rewritten text holds the edited nodes.
func FuzzFilter(f *testing.F) {
	operations := fuzzOperations()
	for i := range operations {
		for _, text := range []string{
			"l:\n- a # c\n- |+\n  b\n\n# d\nm: >\n  e\n",
			"m: &m\n  l: [--a, b]\nl:\n  - m: 1\n    k: a\n  -\n    <<: *m\n    k: &k a\no: *k",
			"s: |\n  l:\n  - - a\n    - \"b\n    # c\"\n  ? k\n  : v\n",
			"--- !t\n{l: [{k: a, m: }, # c\n  ]}\n...\n",
			`{"l": [{"k": "a", "l": []}]}`,
			"l: [ # c\n  a, # d\n  # e\n  {k: a,\n  m}, b: c,\n]\ns: 'a,\n\n  b'\r\n",
			"kind: List\nitems:\n- kind: B\n  s: \"a\n- kind: A\"\n- kind: A # c\n  l: [&a a]\n- {kind: A}\n",
		} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		checkFilter(t, operations[int(choice)%len(operations)], text)
	})
}

func checkFilter(t failer, u *upsert.Upsert, text string) {
	doc, err := upsert.ParseDocument([]byte(text))
	if err != nil || doc.Node() == nil {
		return
	}
	out, _, rewriteErr := u.Stream().Rewrite(doc)
	if _, err := apply(t, u, []*yaml.RNode{doc.Node()}, true); err != nil || rewriteErr != nil {
		same(t, fmt.Sprint("whether both fail: ", err, rewriteErr), err != nil, rewriteErr != nil)
		return
	}
	back, err := upsert.ParseDocument(out)
	if err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	same(t, "nodes of "+string(out), outline(doc.Node().YNode()), outline(back.Node().YNode()))

	// Skipping documents and splitting Lists must not change the result.
	// A file is split at markers, and at byte order marks, before anything is parsed.
	if !strings.Contains(text, "---") && !strings.Contains(text, "...") && !strings.Contains(text, "\ufeff") {
		split, err := rewrite(u, text)
		same(t, "error of the whole file", nil, err)
		same(t, "nodes of "+split, outline(back.Node().YNode()), outline(must(upsert.ParseDocument([]byte(split))).Node().YNode()))
	}
}

func outlines(nodes []*yaml.RNode) (all [][]string) {
	for _, node := range nodes {
		all = append(all, outline(node.YNode()))
	}
	return all
}

// outline lists a tree's structure and scalars, without its layout or the order of its keys.
func outline(n *yaml.Node) []string {
	switch {
	case n.Kind == yaml.AliasNode:
		return []string{"*" + n.Value}
	case n.ShortTag() == yaml.NodeTagNull:
		return []string{n.Anchor, "null"}
	}
	all := []string{n.Anchor, n.ShortTag(), n.Value}
	for _, child := range n.Content {
		all = append(all, fmt.Sprintf("%s", outline(child)))
	}
	if n.Kind == yaml.MappingNode {
		entries := slices.SortedFunc(slices.Chunk(all[3:], 2), slices.Compare)
		return slices.Concat(all[:3], slices.Concat(entries...))
	}
	return all
}
