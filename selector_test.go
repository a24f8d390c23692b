package upsert_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

func TestSelectorAgreesWithKustomize(t *testing.T) {
	resources := must(resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(`
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: web, n: "2"}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-1, namespace: shop, annotations: {team: red}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default, labels: {tier: db, empty: ""}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: db, namespace: shop}}
---
{apiVersion: example.test/v1alpha1, kind: Thing, metadata: {name: db}}`)))
	for _, r := range resources.DeepCopy().Resources() {
		for _, prefix := range []string{"eu", "prod"} {
			r.StorePreviousId()
			same(t, "error", nil, r.SetName(prefix+"-"+r.GetName()))
			same(t, "error", nil, r.SetNamespace(prefix))
		}
		same(t, "error", nil, resources.Append(r))
	}

	rapid.Check(t, func(t *rapid.T) {
		maybe := func(choices ...string) string { return pick(t, "", "", "", pick(t, choices...)) }
		var target types.Selector
		target.Group = maybe("apps", "app", ".*", "rbac.*|example.test", "^$")
		target.Version = maybe("v1", "v1.+")
		target.Kind = maybe("Deployment", "deployment", "Service|Thing", ".*Role", "(?i)service")
		target.Name = maybe("web", "eu-web", "prod-eu-web", "web-.*", "we|db", "(web|db)-?.*", "^web$", "d.", "web-[12]", "web(-1)?", "d.*|web")
		target.Namespace = maybe("default", "shop", "eu", "prod", ".*", "d.*")
		target.LabelSelector = maybe("tier", "!tier", "tier=web", "tier!=web", "tier notin (db),n>1", "empty=")
		target.AnnotationSelector = maybe("team", "team in (red,blue)", "team!=red")

		want := must(resources.Select(target))
		selector := must(upsert.NewSelector(upsert.FromKustomize(target)))
		u := must(upsert.New("metadata.finalizers", upsert.Target(selector), upsert.Values("a")))
		for _, r := range resources.Resources() {
			what := fmt.Sprintf("%v on %v", &target, r.CurId())
			same(t, what, slices.Contains(want, r), selector.Matches(&r.RNode))
			same(t, what, slices.Contains(want, r), len(must(u.Plan([]*yaml.RNode{&r.RNode})).Changes) > 0)
		}
	})
}

func TestSelectorOptionsAllHold(t *testing.T) {
	base := must(upsert.NewSelector(upsert.Name("web-.*")))
	narrow := must(upsert.NewSelector(base, upsert.Name(".*-1")))
	node := yaml.MustParse("metadata: {name: web-2}")
	same(t, "matches", []bool{true, true, false, false},
		[]bool{upsert.Selector{}.Matches(node), base.Matches(node), narrow.Matches(node), base.Matches(nil)})
}

func TestWrappers(t *testing.T) {
	runEdits(t, []edit{
		{"an empty List is no resource", `{path: l, values: [a]}`, "kind: List\n---\n{kind: PodList, items: null}", "kind: List\n---\n{kind: PodList, items: null}", nil},
		{"an item's own kind wins", `{target: {kind: Pod, version: v1}, path: '["l"]', values: [a]}`, `{apiVersion: v1, kind: PodList, items: [{kind: Job}, {}, a]}`,
			`{apiVersion: v1, kind: PodList, items: [{kind: Job}, {l: [a]}, a]}`, nil},
		{"without items it is a resource", `{path: l, values: [a]}`, `kind: AllowList`, `{kind: AllowList, l: [a]}`, nil},
		{"literal names keep the chain's order", `{target: {name: a}, path: l, values: [1]}, {path: l, values: [2]}, {target: {name: a}, path: l, values: [3]}`,
			`metadata: {name: a}`, `{metadata: {name: a}, l: [1, 2, 3]}`, nil},
	})
}

func TestSelect(t *testing.T) {
	nodes := parse(t, "{kind: A, x: 1}\n---\nkind: B\n---\nkind: A")
	s := must(upsert.NewSelector(upsert.Kind("A"), upsert.Labels("!a"), upsert.Where(func(n *yaml.RNode) bool { return n.Field("x") == nil })))
	same(t, "kept", "kind: A\n", encode(must(s.Select(nodes))...))
	same(t, "the caller's slice", "{kind: A, x: 1}\n", encode(nodes[0]))
	same(t, "text", `{kind: "A", labelSelector: "!a", where: func}`, s.String())

	_, err := s.Select(parse(t, "kind: B\n---\n{kind: A, kind: B}"))
	same(t, "input", 1, errorIn(t, err).Input)
}

func TestFailedSelectorMatchesNothing(t *testing.T) {
	s, err := upsert.NewSelector(upsert.Name("("))
	mentions(t, errorIn(t, err), "name", "regular expression")
	same(t, "matches", false, s.Matches(yaml.MustParse("kind: A")))
	_, err = s.Select(parse(t, "kind: A"))
	mentions(t, err, "regular expression")
	_, err = upsert.New("l", upsert.Exclude(s), upsert.Values(1))
	mentions(t, err, "exclude", "regular expression")
}

func TestWhereSeesEarlierOperations(t *testing.T) {
	edited := upsert.Where(func(n *yaml.RNode) bool { return yaml.GetValue(n.Field("s").Value) == "[1,2]" })
	u := upsert.Chain(must(config(`{path: s.json(), values: [2]}`)), must(upsert.New("l", upsert.Target(edited), upsert.Values(1))))
	same(t, "result", "s: '[1,2]'\nl:\n- 1\n", must(rewrite(u, "s: '[1]'\n")))
}

func TestUnknownNamespace(t *testing.T) {
	for _, c := range []struct{ selectors, input, want string }{
		{`target: {namespace: a}`, `{kind: A}`, "refused"},
		{`exclude: [{namespace: a}]`, `{kind: A}`, "refused"},
		{`target: {namespace: a}`, `{kind: A, l: [x]}`, "left"},
		{`target: {namespace: a, kind: B}`, `{kind: A}`, "left"},
		{`target: {namespace: a}, exclude: [{kind: A}]`, `{kind: A}`, "left"},
		{`exclude: [{namespace: a}, {kind: A}]`, `{kind: A}`, "left"},
		{`exclude: [{namespace: a, kind: B}]`, `{kind: A}`, "edited"},
		{`target: {namespace: ".*"}`, `{kind: A}`, "edited"},
		{`exclude: [{namespace: a}]`, `{kind: A, metadata: {namespace: b}}`, "edited"},
	} {
		u := must(config("{path: l, values: [x], " + c.selectors + "}"))
		report, err := apply(t, u.InNamespace(""), parse(t, c.input), true)
		got := "left"
		if err != nil {
			got = "refused"
			mentions(t, err, "--namespace")
		} else if len(report.Changes) > 0 {
			got = "edited"
		}
		same(t, c.selectors+" on "+c.input, c.want, got)
	}

	u := must(config(`{target: {namespace: a}, path: l, values: [x]}`))
	report := must(upsert.Chain(u, u.InNamespace("a")).Plan(parse(t, "kind: A")))
	same(t, "each operation keeps its namespace in a chain", []string{`1 A (no name): added "x" to l`}, lines(report))
}

func TestFor(t *testing.T) {
	_, isFilter := any(upsert.Selector{}).(kio.Filter)
	same(t, "whether a Selector is a filter, which would delete files", false, isFilter)

	const input = "{kind: A, metadata: {name: a}}\n---\n{kind: A, metadata: {name: b}}\n---\n{kind: B, metadata: {name: a}}"
	u := must(config(`{target: {kind: A}, path: l, values: [x]}`))
	failed, _ := upsert.NewSelector(upsert.Name("("))
	same(t, "narrowed", []string{`0 A a: added "x" to l`}, lines(must(u.For(must(upsert.NewSelector(upsert.Name("a")))).Plan(parse(t, input)))))
	same(t, "by a failed selector", nil, lines(must(u.For(failed).Plan(parse(t, input)))))
	same(t, "the original", 2, len(must(u.Plan(parse(t, input))).Changes))
}
