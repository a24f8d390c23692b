package upsert_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/upsert/upsert"
)

func TestIdentity(t *testing.T) {
	runEdits(t, []edit{
		{"numbers are equal by value", `{path: l, values: [80, 1.5]}`, `l: [0x50, 1.50]`, `l: [80, 1.5]`, nil},
		{"a bare on is true to Kubernetes", `{path: l, values: [true, "on"]}`, `l: [on]`, `l: [true, "on"]`, nil},
		{"a date is a string to Kubernetes", `{path: l, values: ["2024-01-01"]}`, `l: [2024-01-01]`, `l: [2024-01-01]`, nil},
		{"key order and quoting do not count", `{path: l, values: [{a: 1, b: [x]}]}`, `l: [{"b": ['x'], a: 1}]`, `l: [{a: 1, b: [x]}]`, nil},
		{"null and {} elements stay", `{path: l, values: [{a: 1}]}`, `l: [null, {}]`, `l: [null, {}, {a: 1}]`, nil},
		{"a list is a value", `{path: l, values: [[a], [b]]}`, `l: [[a]]`, `l: [[a], [b]]`, nil},
		{"elements are read as the fixed type", `{path: args, values: [--port, 80]}`, `args: [--port, 80]`, `args: [--port, 80]`, nil},
		{"conversion keeps the text", `{path: args, values: ["1.10", on, 010]}`, `a: 1`, `{a: 1, args: ["1.10", "on", "010"]}`, nil},
		{"nested lists are converted", `{path: containers, values: [{name: a, args: [1]}]}`, `containers: []`, `containers: [{name: a, args: ["1"]}]`, nil},
		{"a group is a number", `{path: supplementalGroups, values: [wheel]}`, `a: 1`, `integers|wheel`, upsert.ErrWrongType},
		{"a forgotten quote makes an object", `{path: args, values: [{--a: b}]}`, `a: 1`, `quote it`, upsert.ErrWrongType},
		{"args of objects need a key", `{path: args, mergeKey: name, values: [{name: a, value: 2}]}`, `args: [{name: a, value: 1}]`, `args: [{name: a, value: 2}]`, nil},
		{"a wildcard finds the list's rule", `{path: "a.*", values: [1]}`, `a: {args: [], other: []}`, `a: {args: ["1"], other: [1]}`, nil},
		{"an object for a list of scalars", `{path: l, values: [{a: 1}]}`, `l: [a]`, `each element`, upsert.ErrWrongType},
		{"without the key field, equality decides", `{path: env, values: [{value: a}]}`, `env: [{name: A, value: a}]`, `env: [{name: A, value: a}, {value: a}]`, nil},
		{"absent equals absent", `{path: l, mergeKey: [a, b], values: [{a: 1, c: 1}]}`, `l: [{a: 1, b: 1}, {a: 1}]`, `l: [{a: 1, b: 1}, {a: 1, c: 1}]`, nil},
		{"a key reaches inside", `{path: l, mergeKey: 'm["a.b"]', values: [{m: {a.b: 1}, c: 1}]}`, `l: [{m: {a.b: 1}}]`, `l: [{m: {a.b: 1}, c: 1}]`, nil},
		{"TCP is the default with a mergeKey too", `{path: ports, mergeKey: [name, protocol], values: [{name: a, port: 2}]}`,
			`ports: [{name: a, protocol: TCP}]`, `ports: [{name: a, protocol: TCP, port: 2}]`, nil},
		{"a port's name is taken", `{path: ports, values: [{name: a, port: 2}]}`, `ports: [{name: a, port: 1}]`, `mergeKey: name|wider`, upsert.ErrAmbiguous},
		{"a port's name is freed first", `{path: ports, values: [{name: a, port: 2}, {name: b, port: 1}]}`,
			`ports: [{name: a, port: 1}]`, `ports: [{name: b, port: 1}, {name: a, port: 2}]`, nil},
		{"two values with one key", `{path: env, values: [{name: A, value: a}, {name: A, value: b}]}`, `a: 1`, `same key`, upsert.ErrAmbiguous},
		{"equal keyed values count once", `{path: env, values: [{name: A}, {name: A}]}`, `env: []`, `env: [{name: A}]`, nil},
		{"duplicates ignore keys", `{path: env, allowDuplicates: true, values: [{name: A}]}`, `env: [{name: A}]`, `env: [{name: A}, {name: A}]`, nil},
		{"no values create nothing", `{path: "a[*]?.l", values: []}`, `b: 1`, `b: 1`, nil},
	})
}

func TestFlags(t *testing.T) {
	runEdits(t, []edit{
		{"a bare -- ends a unit", `{path: l, values: [--a, --, x]}`, `l: [x, --a]`, `l: [x, --a, --]`, nil},
		{"a negative number is an argument", `{path: l, values: [--n, "-1"]}`, `l: ["-1", --n]`, `l: ["-1", --n, --n, "-1"]`, nil},
		{"= takes no arguments", `{path: l, values: [--a=1, x]}`, `l: [x]`, `l: [x, --a=1]`, nil},
		{"a repeated flag gives way as a whole", `{path: l, byFlag: true, values: [--w, a, --x, --w, b]}`, `l: [--x, --w=c, f, --w, d]`, `l: [--x, --w, a, --w, b, f]`, nil},
		{"a flag takes only its own arguments", `{path: l, byFlag: true, values: [--w=a]}`, `l: [--w, b, f, --w, --x]`, `l: [--w=a, f, --x]`, nil},
		{"flags that are right do not move", `{path: l, byFlag: true, values: [--w=a, --w=b]}`, `l: [--w=a, f, --w=b]`, `l: [--w=a, f, --w=b]`, nil},
		{"equal flags count once", `{path: l, byFlag: true, values: [--a=2, --a=2]}`, `l: [--a=1]`, `l: [--a=2]`, nil},
		{"keep leaves a flag", `{path: l, byFlag: true, onMatch: keep, values: [--a=2, --b=2]}`, `l: [--a, "1"]`, `l: [--a, "1", --b=2]`, nil},
		{"removal by name", `{path: l, byFlag: true, remove: [--a, --b=x]}`, `l: [--a=1, --a, --b, "2", --ab]`, `l: [--ab]`, nil},
		{"a word may be an argument", `{path: l, byFlag: true, remove: [--a]}`, `l: [--a, hunter2]`, `--a=x|--a=true|!hunter2`, upsert.ErrAmbiguous},
		{"without byFlag too", `{path: l, remove: [--a]}`, `l: [--a, hunter2]`, `byFlag|!hunter2`, upsert.ErrAmbiguous},
		{"a word that goes anyway", `{path: l, remove: [p, --a]}`, `l: [--a, p]`, `l: []`, nil},
		{"the way out takes the word", `{path: l, byFlag: true, remove: [--a=x]}`, `l: [--a, "80", f]`, `l: [f]`, nil},
		{"a number takes a number", `{path: l, byFlag: true, values: [--v=2]}`, `l: [--v, "1.5", run]`, `l: [--v=2, run]`, nil},
		{"a switch takes a switch", `{path: l, byFlag: true, values: [--v=true]}`, `l: [--v, "FALSE"]`, `l: [--v=true]`, nil},
		{"a switch leaves a number", `{path: l, byFlag: true, values: [--v=False]}`, `l: [--v, "1"]`, `l: [--v=False, "1"]`, nil},
		{"text does not take a number", `{path: l, byFlag: true, values: [--v=a]}`, `l: [--v, "1234"]`, `--v, "a"|!1234`, upsert.ErrAmbiguous},
		{"text does not take a switch", `{path: l, byFlag: true, values: [--v=a]}`, `l: [--v, "true"]`, `--v, "a"`, upsert.ErrAmbiguous},
		{"the way out replaces the word", `{path: l, byFlag: true, values: [--v, "2"]}`, `l: [--v, all]`, `l: [--v, "2"]`, nil},
		{"the way out keeps the word", `{path: l, byFlag: true, remove: [--v=true], values: [--v=2]}`, `l: [--v, serve]`, `l: [serve, --v=2]`, nil},
		{"both sides of --", `{path: l, byFlag: true, values: [--v=2]}`, `l: [--v=1, --, app, --v=1]`, `both sides|exact`, upsert.ErrAmbiguous},
		{"removal on both sides of --", `{path: l, byFlag: true, remove: [--v]}`, `l: [--v=1, --, --v=1]`, `both sides`, upsert.ErrAmbiguous},
		{"NAME=value", `{path: l, byFlag: true, values: [A=2, C=1]}`, `l: [A=1, AB=1, A]`, `l: [A=2, AB=1, A, C=1]`, nil},
		{"removal of NAME", `{path: l, byFlag: true, remove: [A, B=x]}`, `l: [A=1, AB=1, B=2, A]`, `l: [AB=1]`, nil},
		{"before a name", `{path: l, byFlag: true, before: B, values: [X=1]}`, `l: [A=1, B=2]`, `l: [A=1, X=1, B=2]`, nil},
		{"after a flag's name", `{path: l, byFlag: true, after: --a, values: [--x]}`, `l: [--a=1, --b]`, `l: [--a=1, --x, --b]`, nil},
		{"a fraction", `{path: command, values: [1e3]}`, `a: 1`, `quote it`, upsert.ErrWrongType},
		{"a nested fraction", `{path: containers, values: [{name: a, args: [1.0]}]}`, `a: 1`, `args|quote it`, upsert.ErrWrongType},
		{"the way out leaves the word", `{path: l, byFlag: true, remove: [--a=true]}`, `l: [--a, f]`, `l: [f]`, nil},
	})
}

func TestMerge(t *testing.T) {
	runEdits(t, []edit{
		{"every match is merged", `{path: containers, mergeKey: name, values: [{name: a, b: 1}]}`, `containers: [{name: a}, {name: a}]`, `containers: [{name: a, b: 1}, {name: a, b: 1}]`, nil},
		{"a nested null deletes", `{path: containers, mergeKey: name, values: [{name: a, m: {b: null, c: 2}}]}`, `containers: [{name: a, m: {a: 1, b: 1}}]`, `containers: [{name: a, m: {a: 1, c: 2}}]`, nil},
		{"nulls are not added", `{path: containers, values: [{name: a, m: {b: null}, env: [{name: A, value: null}]}]}`, `containers: []`, `containers: [{name: a, m: {}, env: [{name: A}]}]`, nil},
		{"a new nested list is added as written", `{path: containers, values: [{name: a, args: [-v, -v]}]}`, `containers: [{name: a}]`, `containers: [{name: a, args: [-v, -v]}]`, nil},
		{"a list is never clobbered", `{path: containers, mergeKey: name, values: [{name: a, l: x}]}`, `containers: [{name: a, l: [b]}]`, `containers[0].l|onMatch: replace`, upsert.ErrWrongType},
		{"a nested name is taken", `{path: containers, mergeKey: name, values: [{name: a, l: [{name: b, v: 2}]}]}`, `containers: [{name: a, l: [{name: b}]}]`, `operation of its own`, upsert.ErrAmbiguous},
		{"a volume keeps what is no source", `{path: spec.volumes, values: [{name: a, secret: {}}]}`,
			pod(`volumes: [{name: a, emptyDir: null, extra: {}}]`), pod(`volumes: [{name: a, secret: {}, extra: {}}]`), nil},
		{"replace drops nested fields", `{path: containers, mergeKey: name, onMatch: replace, values: [{name: a, m: {b: 1}, l: [b]}]}`,
			`containers: [{name: a, m: {a: 1}, l: [a]}]`, `containers: [{name: a, m: {b: 1}, l: [b]}]`, nil},
	})
}

func TestPositionAndRemoval(t *testing.T) {
	runEdits(t, []edit{
		{"before the first", `{path: l, before: a, values: [b, c]}`, `l: [x, a, a]`, `l: [x, b, c, a, a]`, nil},
		{"after the last", `{path: l, after: {a: 1}, values: [{b: 1}]}`, `l: [{a: 1}, {a: 1, c: 1}, {}]`, `l: [{a: 1}, {a: 1, c: 1}, {b: 1}, {}]`, nil},
		{"nothing fits", `{path: l, before: z, values: [b]}`, `l: [a]`, `l: [a, b]`, nil},
		{"what is there does not move", `{path: l, position: start, values: [b, c]}`, `l: [a, b]`, `l: [c, a, b]`, nil},
		{"a neighbour that the update makes", `{path: env, before: {value: b}, values: [{name: A, value: b}, {name: B}]}`, `env: [{name: A}]`, `env: [{name: B}, {name: A, value: b}]`, nil},
		{"a swap after", `{path: l, remove: [b], after: b, values: [x]}`, `l: [a, b, c]`, `l: [a, x, c]`, nil},
		{"a swap of a flag with its argument", `{path: l, remove: [--w, a], after: --w, values: [--x]}`, `l: [p, --w, a, --z]`, `l: [p, --x, --z]`, nil},
		{"a place behind a flag that shrinks", `{path: l, byFlag: true, before: --z, values: [--w=b, --x]}`, `l: [--w, a, --z]`, `l: [--w=b, --x, --z]`, nil},
		{"exact keeps order and repeats", `{path: l, exact: true, values: [b, a, b]}`, `l: [a, c, b]`, `l: [b, a, b]`, nil},
		{"exact empties", `{path: l, exact: true, values: []}`, `l: [a]`, `l: []`, nil},
		{"exact creates", `{path: args, exact: true, values: [1, 1]}`, `a: 1`, `{a: 1, args: ["1", "1"]}`, nil},
		{"exact does not merge", `{path: containers, exact: true, values: [{name: a, tty: true, image: null}]}`, `containers: [{name: b}, {name: a, image: a}]`, `containers: [{name: a, tty: true}]`, nil},
		{"exact moves an alias before its anchor", `{path: l, exact: true, values: [{b: [1]}, {a: [1]}]}`, `l: [{a: &x [1]}, {b: *x}]`, `l: [{b: [1]}, {a: [1]}]`, nil},
		{"a nested pattern", `{path: l, remove: [{m: {a: 1}}, {e: {}}]}`, `l: [{m: {a: 1, b: 1}}, {m: {a: 2}}, {e: {a: 1}}, {e: 1}]`, `l: [{m: {a: 2}}, {e: 1}]`, nil},
		{"a pattern knows TCP", `{path: ports, remove: [{port: 1, protocol: TCP}]}`, `ports: [{port: 1}, {port: 1, protocol: UDP}]`, `ports: [{port: 1, protocol: UDP}]`, nil},
		{"a value is spared", `{path: l, remove: [{k: a}], values: [{k: a, v: 1}]}`, `l: [{k: a, v: 1}, {k: a}, {}]`, `l: [{k: a, v: 1}, {}]`, nil},
		{"a unit is spared as a whole", `{path: l, remove: [--w, a], values: [--w, b]}`, `l: [--w, b, --w, a]`, `l: [--w, b]`, nil},
		{"a null list stays null", `{path: l, remove: [a]}`, `l: null`, `l: null`, nil},
		{"a merge that remove would undo", `{path: containers, remove: [{image: b}], values: [{name: a, image: b}]}`,
			`containers: [{name: a, args: [a]}]`, `second run|onMatch: replace`, upsert.ErrAmbiguous},
		{"a removal that forms a new pair", `{path: l, remove: [--w, a]}`, `l: [--w, --w, a, a]`, `second run`, upsert.ErrAmbiguous},
	})
}

func TestAliases(t *testing.T) {
	runEdits(t, []edit{
		{"many users keep the old data", `{path: a, values: [2]}`, `{a: &x [1], b: *x, c: *x}`, `{a: [1, 2], b: [1], c: [1]}`, nil},
		{"an anchor inside an edited anchor", `{path: a.l, values: [2]}`, `{a: &x {l: &y [1], m: &z [3]}, b: *x, c: *y, d: *z}`, `{a: {l: [1, 2], m: [3]}, b: {l: [1], m: [3]}, c: [1], d: [3]}`, nil},
		{"a name that is defined again", `{path: b.l, values: [3]}`, `{z: &y [1], a: &x {m: *y}, w: &y [2], b: *x}`, `{z: [1], a: {m: [1]}, w: [2], b: {m: [1], l: [3]}}`, nil},
		{"a new name hides no other", `{path: a, values: [2]}`, `{z: &x-1 [0], a: &x [1], b: *x, c: *x, d: *x-1}`, `{z: [0], a: [1, 2], b: [1], c: [1], d: [0]}`, nil},
		{"an anchored null", `{path: a, values: [1]}`, `{a: &x null, b: *x}`, `{a: [1], b: null}`, nil},
		{"an alias as a key", `{path: m.l, values: [2]}`, `{k: &k l, m: {*k : [1]}}`, `{k: l, m: {l: [1, 2]}}`, nil},
		{"the first merge wins", `{path: m.l, values: [3]}`, `{a: &a {l: [1]}, b: &b {l: [2]}, m: {<<: [*a, *b]}}`, `{a: {l: [1]}, b: {l: [2]}, m: {l: [1, 3]}}`, nil},
		{"two merges supply one key", `{path: m.l, values: [3]}`, `{a: &a {l: [1]}, m: {<<: *a, <<: {l: [2]}}}`, `duplicate key`, upsert.ErrAmbiguous},
		{"a merged field is deleted", `{path: containers, mergeKey: name, values: [{name: a, b: null}]}`, `{x: &x {b: 1, c: [1]}, containers: [{<<: *x, name: a}]}`, `{x: {b: 1, c: [1]}, containers: [{name: a, c: [1]}]}`, nil},
		{"an overwritten scalar's anchor", `{path: env, values: [{name: A, value: b}]}`, `{env: [{name: A, value: &v a}], x: *v}`, `{env: [{name: A, value: b}], x: a}`, nil},
		{"a merged element is compared as data", `{path: l, values: [{a: 1, b: 2}]}`, `{x: &x {a: 1, b: 1}, l: [{<<: *x, b: 2}]}`, `{x: {a: 1, b: 1}, l: [{a: 1, b: 2}]}`, nil},
		{"aliases in a config", `{path: a, values: &v [{<<: &m {k: 1}, j: 2}]}, {path: b, values: *v}, {path: c, values: [*m]}`, `z: 1`, `{z: 1, a: [{k: 1, j: 2}], b: [{k: 1, j: 2}], c: [{k: 1}]}`, nil},
		{"items share an anchor", `{target: {name: a}, path: l, values: [2]}`, `{kind: List, items: [&a {metadata: {name: a}, l: [1]}, {<<: *a, metadata: {name: b}}, *a]}`,
			`{kind: List, items: [{metadata: {name: a}, l: [1, 2]}, {metadata: {name: b}, l: [1]}, {metadata: {name: a}, l: [1, 2]}]}`, nil},
		{"a key that is called <<", `{path: '["<<"]', values: [a]}`, `z: 1`, `{z: 1, "<<": [a]}`, nil},
		{"a key above the list that a later << supplies", `{path: m.a.l, values: [x]}`, `{b: &b {a: {}}, m: {a: {}, <<: *b}}`, `put << first`, upsert.ErrAmbiguous},
		{"the way out", `{path: m.a.l, values: [x]}`, `{b: &b {a: {}}, m: {<<: *b, a: {}}}`, `{b: {a: {}}, m: {a: {l: [x]}}}`, nil},
		{"a merged field that a later << supplies", `{path: env, values: [{name: A, value: c}]}`, `{b: &b {value: b}, env: [{name: A, value: a, <<: *b}]}`, `<<`, upsert.ErrAmbiguous},
		{"a duplicate key off the path", `{path: l, values: [a]}`, `{m: {a: 1, a: 2}}`, `{m: {a: 2}, l: [a]}`, nil},
		{"a write to a repeated key", `{path: env, values: [{name: A, value: b}]}`, `env: [{name: A, value: a, value: a}]`, `duplicate key "value"`, upsert.ErrAmbiguous},
		{"two names", `{target: {name: b}, path: l, values: [a]}`, `metadata: {name: a, name: b}`, `duplicate key "name"`, upsert.ErrAmbiguous},
		{"a label that Helm repeats", `{target: {labelSelector: a=b}, path: l, values: [a]}`, `metadata: {labels: {a: b, a: b}}`, `{metadata: {labels: {a: b}}, l: [a]}`, nil},
	})
}

// Many operations on a long list go through its index, and must do what they do one at a time.
func TestLongList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var elements []string
		for i := range 70 {
			elements = append(elements, fmt.Sprintf("{name: v%d, value: a}", i))
		}
		input := "env: [" + strings.Join(elements, ", ") + "]"
		inTurn := parse(t, input)
		var chain []*upsert.Upsert
		for range 16 {
			name := pick(t, "v1", "v69", "x", "z")
			u := must(config(strings.ReplaceAll(pick(t,
				`{path: env, values: [{name: @, value: b}]}`,
				`{path: env, position: start, values: [{name: @, value: "$(later@)"}]}`,
				`{path: env, values: [{name: later@}]}`,
				`{path: env, remove: [{name: @}]}`,
				`{path: env, remove: [{value: b}, {value: "a,b"}]}`,
				`{path: 'env[name=@]?.value.split(",")', values: [b]}`), "@", name)))
			if _, err := u.Filter(inTurn); err == nil {
				chain = append(chain, u)
			}
		}
		same(t, "result", encode(inTurn...), encode(must(upsert.Chain(chain...).Filter(parse(t, input)))...))
	})
}

func TestNestedArgsCountRepeats(t *testing.T) {
	runEdits(t, []edit{
		{"one more", `{path: spec.containers, values: [{name: app, args: [-v, -v]}]}`, app("args: [-v]"), app("args: [-v, -v]"), nil},
		{"one fewer", `{path: spec.containers, values: [{name: app, args: [-v, -q]}]}`, app("args: [-v, -v]"), app("args: [-v, -v, -q]"), nil},
	})
}

func TestRegex(t *testing.T) {
	runEdits(t, []edit{
		{"any scalar, and nothing else", `{path: l, remove: [{$regex: "8.|.*a.*"}]}`, `l: [80, "81", 800, [a], {a: a}]`, `l: [800, [a], {a: a}]`, nil},
		{"beside a field with a default", `{path: "spec.containers[0].ports", remove: [{name: {$regex: a.*}, protocol: TCP}]}`,
			app("ports: [{name: a1}, {name: a2, protocol: UDP}]"), app("ports: [{name: a2, protocol: UDP}]"), nil},
		{"two for one field", `{path: l, remove: [{k: {$regex: a}}, {k: {$regex: b}}]}`, `l: [{k: a}, {k: b}, {k: c}, {}]`, `l: [{k: c}, {}]`, nil},
		{"in a list", `{path: l, remove: [{k: [{$regex: a.}, {b: {$regex: b}}]}]}`, `l: [{k: [a1, {b: b}]}, {k: [a1]}]`, `l: [{k: [a1]}]`, nil},
		{"as an argument", `{path: args, remove: [--image, {$regex: "a:.*"}]}`, `args: [--image, "a:1", --from, "a:2", --image, b]`, `args: [--from, "a:2", --image, b]`, nil},
		{"after a flag that is another pattern", `{path: args, remove: [-v, {$regex: --a.*}]}`, `args: [--a=1, -v]`, `args: []`, nil},
		{"a flag that has an argument", `{path: args, remove: [{$regex: --a.*}]}`, `args: [--all, hunter2]`, "argument|!hunter2", upsert.ErrAmbiguous},
		{"for an object", `{path: spec.containers, remove: [{$regex: a}]}`, app(""), `{name: {"$regex":"a"}}`, upsert.ErrWrongType},
		{"in a value, it is data", `{path: l, values: [{$regex: a}, {$ref: b}]}`, `l: []`, `l: [{$regex: a}, {$ref: b}]`, nil},
	})
	_, err := upsert.New("l", upsert.Remove(upsert.Regex("(")))
	mentions(t, err, "not a regular expression")
	u := must(upsert.New("l", upsert.Remove(upsert.Regex("a.*"))))
	same(t, "report", []string{`0 resource (no name): removed {"$regex":"a.*"} from l`}, lines(must(u.Plan(parse(t, "l: [ab]")))))
}

func TestFields(t *testing.T) {
	const container = `path: "spec.containers[0]", `
	runEdits(t, []edit{
		{"one of several fields", `{path: "spec.containers[0].env[name=A]", fields: {value: a}}`, app("env: [{name: A, valueFrom: {}}]"), app("env: [{name: A, value: a}]"), nil},
		{"keep leaves a rival", `{` + container + `onMatch: keep, fields: {livenessProbe: {grpc: {port: 1}, periodSeconds: 1}, tty: null}}`,
			app("tty: true, livenessProbe: {exec: {}}"), app("tty: true, livenessProbe: {exec: {}, periodSeconds: 1}"), nil},
		{"a nested list", `{` + container + `byFlag: true, fields: {args: [--a=2]}}`, app("args: [--a=1, --b]"), app("args: [--a=2, --b]"), nil},
		{"replace", `{` + container + `onMatch: replace, fields: {args: [b]}}`, app("tty: true, args: [a]"), app("tty: true, args: [b]"), nil},
		{"a null creates nothing", `{path: a.b, fields: {c: null, d: {e: null}}}`, `z: 1`, `z: 1`, nil},
		{"a null deletes a default", `{path: spec, fields: {replicas: null}}`, `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1}}`, `{apiVersion: apps/v1, kind: Deployment, spec: {}}`, nil},
		{"a ?", `{path: "l[k=a]?", fields: {v: 1}}`, `l: [{k: b}]`, `l: [{k: b}, {k: a, v: 1}]`, nil},
		{"a ? whose filter it undoes", `{path: "l[k=a]?", fields: {k: b}}`, `l: []`, "second run", upsert.ErrAmbiguous},
		{"a key with a default", `{path: "spec.containers[0].ports[*]", fields: {protocol: TCP}}`,
			app("ports: [{containerPort: 1}, {containerPort: 1, protocol: UDP}]"), "same containerPort, protocol", upsert.ErrAmbiguous},
		{"an init container's name", `{path: "spec.initContainers[0]", fields: {name: a}}`, pod("containers: [{name: a}], initContainers: [{name: b}]"), "containers already", upsert.ErrAmbiguous},
		{"a misspelt field", `{path: $containers, fields: {imge: a}}`, app(""), "did you mean image", upsert.ErrNotFound},
		{"a list", `{path: spec.volumes, fields: {name: a}}`, app(""), "[*]|values", upsert.ErrWrongType},
		{"values on a mapping", `{path: env, values: [a]}`, `env: {A: a}`, "give fields", upsert.ErrWrongType},
		{"inside a string", `{path: s.json(), fields: {b: 1}}`, `s: '{"a": 1}'`, `s: '{"a": 1, "b": 1}'`, nil},
		{"a later operation sees a new name", `{target: {name: a}, path: metadata, fields: {name: b}}, {target: {name: b}, path: l, values: [x]}, {target: {name: a}, path: m, values: [x]}`,
			`metadata: {name: a}`, `{metadata: {name: b}, l: [x]}`, nil},
	})
}
