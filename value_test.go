package upsert_test

import (
	"encoding/json"
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// These have the shapes of the Kubernetes API types, without the dependency.
type (
	intOrString struct{ number int }
	reference   struct {
		Name string `json:"name,omitempty"`
	}
	port struct {
		reference `json:",inline"`
		Port      int         `json:"containerPort"`
		HostPort  intOrString `json:"hostPort,omitempty"`
		Empty     *struct{}   `json:"empty,omitempty"`
		Hidden    string      `json:"-"`
	}
	container struct {
		Name      string    `json:"name"`
		Ports     []port    `json:"ports,omitempty"`
		Resources reference `json:"resources,omitempty"`
	}
)

func (v intOrString) MarshalJSON() ([]byte, error) { return []byte{byte('0' + v.number)}, nil }

func TestPositionOptions(t *testing.T) {
	for want, position := range map[string]upsert.Option{
		"[x, a, b, c]": upsert.AtStart(),
		"[a, x, b, c]": upsert.Before("b"),
		"[a, b, x, c]": upsert.After("b"),
	} {
		got, err := rewriteWhole(must(upsert.New("list", upsert.Values("x"), position)), "list: [a, b, c]\n")
		if err != nil {
			t.Fatal(err)
		}
		same(t, "text", "list: "+want+"\n", got)
	}
}

func TestGoValues(t *testing.T) {
	for _, c := range []struct {
		why         string
		values      upsert.Option
		input, want string
	}{
		{"scalars keep their types", upsert.Values[any]("1", 1, 1.5, true, uint64(math.MaxUint64)), `[]`, `["1", 1, 1.5, true, 18446744073709551615]`},
		{"keys stay text", upsert.Values(map[string]any{"on": "no", "<<": "a"}), `[]`, `[{"on": "no", "<<": a}]`},
		{"json tags", upsert.Values(&port{reference{"a"}, 1, intOrString{2}, &struct{}{}, "x"}), `[]`, `[{name: a, containerPort: 1, hostPort: 2, empty: {}}]`},
		{"an unset struct overwrites nothing", upsert.Values(container{Name: "a", Ports: []port{{Port: 1}}}),
			`[{name: a, ports: [{containerPort: 1, hostPort: 8}]}]`, `[{name: a, ports: [{containerPort: 1, hostPort: 8}]}]`},
		{"a nil field deletes nothing", upsert.Values(struct {
			Name  string  `json:"name"`
			Image *string `json:"image"`
		}{Name: "a"}), `[{name: a, image: b}]`, `[{name: a, image: b}]`},
		{"a nil in a map deletes", upsert.Values(map[string]any{"name": "a", "image": nil}), `[{name: a, image: b}]`, `[{name: a}]`},
		{"a field that shadows an unset one", upsert.Values(struct {
			container
			Resources string `json:"resources"`
		}{container{Name: "a"}, "b"}), `[]`, `[{name: a, resources: b}]`},
		{"a zero field is no part of a pattern", upsert.Remove(port{reference: reference{"a"}}), `[{name: a, containerPort: 1}, {name: b}]`, `[{name: b}]`},
		{"a string node stays text", upsert.Values(yaml.NewStringRNode("yes")), `[]`, `["yes"]`},
		{"parsed nodes are typed as kyaml types them", upsert.Values(yaml.MustParse("yes"), yaml.MustParse("[true]")), `[]`, `["yes", [true]]`},
	} {
		t.Run(c.why, func(t *testing.T) {
			nodes := parse(t, "containers: "+c.input)
			must(apply(t, must(upsert.New("containers", c.values)), nodes, true))
			same(t, "result", data(t, "containers: "+c.want), data(t, encode(nodes...)))
		})
	}
}

func TestBadGoValues(t *testing.T) {
	for word, opt := range map[string]upsert.Option{
		"spread it":     upsert.Values([]string{"a"}),
		"[]uint8":       upsert.Values([]byte("a")),
		"null":          upsert.Values[*port](nil),
		"not a value":   upsert.Values[*yaml.RNode](nil),
		"before":        upsert.Before(nil),
		"JSON":          upsert.Values(func() {}),
		"NaN":           upsert.Values(math.NaN()),
		"UTF-8":         upsert.Values(reference{"\xff"}),
		"option is nil": nil,
		"selector":      upsert.Target(nil),
		"Where":         upsert.Target(upsert.Where(nil)),
		"one field":     upsert.Remove(port{}),
	} {
		t.Run(word, func(t *testing.T) {
			_, err := upsert.New("l", opt)
			mentions(t, errorIn(t, err), word)
		})
	}
}

func TestValuesAreCopied(t *testing.T) {
	object, node, key := map[string]string{"k": "a"}, yaml.MustParse("k: b"), []string{"k"}
	u := must(upsert.New("l", upsert.Values(object), upsert.Values(node), upsert.MergeKey(key...)))
	object["k"], node.YNode().Content[1].Value, key[0] = "changed", "changed", "changed"
	for range 2 {
		nodes := must(u.Filter(parse(t, "l:")))
		same(t, "result", "l:\n- k: a\n- k: b\n", encode(nodes...))
		must(nodes[0].Pipe(yaml.Lookup("l", "0", "k"))).YNode().Value = "changed"
	}
}

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(1, 4).Draw(t, "parts") {
			text += pick(t, "", "on", "N", "~", "null", "1", "0x", "e3", ".", "_", ":30", "<<", "=", "- ", "#", ": ", "'", `"`, `\`,
				" ", "\t", "\n", "\n\n", "\r", "\u0085", "\u2028", "\ufeff", "\x00", "😀", "---", "*a", "2024-01-01", "|")
		}
		u := must(upsert.New("a.l", upsert.Values(map[string]string{text: text})))
		input := pick(t, "a:\n\n   # c\nz: 1\n", "a: {b: null}\nz: 1\n", "a:\n  l:\n    - {}\n\n\nz: 1", `{"z": 1}`)
		for _, out := range []string{must(rewrite(u, input)), encode(must(u.Filter(parse(t, input)))...)} {
			list := dig(data(t, out)[0], "a", "l").([]any)
			same[any](t, out, map[any]any{text: text}, list[len(list)-1])
		}
	})
}

func TestZeroFieldsOverwriteNothing(t *testing.T) {
	type route struct {
		Path string `json:"path"`
		Port int    `json:"port"`
		TLS  *bool  `json:"tls"`
	}
	type server struct {
		Name   string `json:"name"`
		Weight int    `json:"weight"`
		Route  route  `json:"route"`
	}
	u := must(upsert.New("l", upsert.MergeKey("name"), upsert.Values(server{Name: "a", Route: route{Path: "/a", TLS: new(bool)}}, server{Name: "b"})))
	const input = `l: [{name: a, weight: 1, route: {path: /, port: 80, tls: true}}]`
	same(t, "result", data(t, `l: [{name: a, weight: 1, route: {path: /a, port: 80, tls: false}}, {name: b, weight: 0, route: {path: "", port: 0}}]`),
		data(t, must(rewrite(u, input))))
	same(t, "as a config", `[{path: "l", values: [{"name":"a","route":{"path":"/a","tls":false}},{"name":"b"}], mergeKey: ["name"]}]`, u.String())
}

func TestNodesInsideAValue(t *testing.T) {
	node := yaml.MustParse("{z: &a 0x1, a: *a}")
	value := map[string]any{"a": node.YNode(), "b": []any{yaml.NewStringRNode("on")}, "c": struct{ N *yaml.Node }{node.YNode()}}
	same(t, "text", "l: [{}, {a: {z: 0x1, a: 0x1}, b: [\"on\"], c: {\"N\": {z: 0x1, a: 0x1}}}]",
		must(rewrite(must(upsert.New("l", upsert.Values(value))), "l: [{}]")))
}

func TestFrom(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Pod, metadata: {annotations: {pin: hunter2, flag: --hunter=2, f: 1.50}}, spec: {containers: [{name: a, args: [--hunter, b], ports: [{containerPort: 80}]}]}}`
	runEdits(t, []edit{
		{"nothing through [*]", `{path: a.b, values: [{$from: "l[*].k"}]}`, `l: [{}]`, `l: [{}]`, nil},
		{"several inside a value", `{path: m, values: [{k: {$from: "l[*]"}}]}`, `l: [a, b]`, "finds 2", upsert.ErrAmbiguous},
		{"a flag and a part of a string", `{path: m, fields: {port: {$from: "args[--port]"}, host: {$from: 's.split(",")[0]'}}}`,
			`{args: [--port=80], s: "a,b"}`, `{args: [--port=80], s: "a,b", m: {port: "80", host: a}}`, nil},
		{"into a string", `{path: 's.split(",")', values: [{$from: a}]}`, `{a: 1.50, s: b}`, `{a: 1.5, s: "b,1.50"}`, nil},
		{"through an alias", `{path: l, values: [{$from: b}]}`, `{a: &a {k: v}, b: *a}`, `{a: {k: v}, b: {k: v}, l: [{k: v}]}`, nil},
		{"what it writes, harmlessly", `{path: "l[*].m", values: [{$from: "l[*].m[*]"}]}`, `l: [{m: [a]}, {m: [b]}]`, `l: [{m: [a, b]}, {m: [b, a]}]`, nil},
		{"what it writes, for ever", `{path: l, values: [{all: {$from: l}}]}`, `l: [{}]`, "second run", upsert.ErrAmbiguous},
		{"a misspelt path", `{path: metadata.finalizers, values: [{$from: "spec.container[*].name"}]}`, secret, "did you mean containers", upsert.ErrNotFound},
		{"of the wrong type", `{path: "$containers.ports", values: [{containerPort: {$from: metadata.annotations.pin}}]}`, secret, "an integer|$from|!hunter", upsert.ErrWrongType},
		{"as a flag", `{path: "$containers.args", byFlag: true, values: [{$from: metadata.annotations.flag}]}`, secret, "followed by a word|!hunter", upsert.ErrAmbiguous},
	})
	u := must(upsert.New("$containers.args", upsert.Values[any]("--pin", upsert.From("metadata.annotations.pin"))))
	same(t, "report", []string{`0 Pod (no name): added "--pin" {"$from":"metadata.annotations.pin"} to spec.containers[0].args`}, lines(must(u.Plan(parse(t, secret)))))
	for _, bad := range []upsert.Option{upsert.Values(upsert.From("a..b")), upsert.Values(upsert.From("a[b=c]?")), upsert.Remove(upsert.From("a"))} {
		_, err := upsert.New("l", bad)
		mentions(t, err, "$from")
	}
}

func TestValuesFunc(t *testing.T) {
	errNoName := errors.New("no name")
	u := must(upsert.New("m[*].l", upsert.Values("a"), upsert.ValuesFunc(func(n *yaml.RNode) ([]any, error) {
		if n.GetName() == "" {
			return nil, errNoName
		}
		return []any{n.GetName() + ".svc"}, nil
	})))
	nodes := parse(t, "{metadata: {name: web}, m: [{l: [b]}]}\n---\nkind: A")
	report := must(apply(t, u, nodes, true))
	same(t, "result", data(t, "{metadata: {name: web}, m: [{l: [b, a, web.svc]}]}"), data(t, encode(nodes[0])))
	same(t, "the value that is shown", "a value of ValuesFunc", report.Changes[1].Value)
	_, err := apply(t, u, parse(t, "m: [{}]"), true)
	same(t, "whether its error is the cause", true, errors.Is(err, errNoName))
	_, err = json.Marshal(u)
	mentions(t, err, "no form in a config")
}
