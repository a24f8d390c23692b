//go:build linux

package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// timed starts from a collected heap, so that work does not pay for earlier garbage.
func timed(work func()) cost {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	work()
	seconds := time.Since(start).Seconds()
	runtime.ReadMemStats(&after)
	return cost{seconds, float64(after.TotalAlloc - before.TotalAlloc)}
}

func parsing(input string) func() cost {
	return func() cost { return timed(func() { read(input) }) }
}

func filtering(filter kio.Filter, input string) func() cost {
	return func() cost {
		nodes := read(input)
		return timed(func() { must(filter.Filter(nodes)) })
	}
}

func rewriting(u *upsert.Upsert, input string) func() cost {
	text := []byte(input)
	return func() cost { return timed(func() { must(u.Stream().RewriteFile(text)).Bytes() }) }
}

// byHand is the standard workload as a careful kyaml user would write it.
func byHand(operations int) kio.FilterFunc {
	selectors, values := make([]*types.SelectorRegex, operations), make([][]string, operations)
	for i := range selectors {
		selectors[i] = must(types.NewSelectorRegex(&types.Selector{ResId: resid.NewResIdKindOnly("Deployment", namePattern(i))}))
		values[i] = addedArgs(i)
	}
	return func(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
		for _, node := range nodes {
			gvk, name := resid.GvkFromNode(node), node.GetName()
			for i, selector := range selectors {
				if !selector.MatchGvk(gvk) || !selector.MatchName(name) {
					continue
				}
				args := must(node.Pipe(yaml.LookupCreate(yaml.SequenceNode, "spec", "template", "spec", "containers", "0", "args")))
				for _, value := range values[i] {
					if must(args.Pipe(yaml.MatchElement("", value))) == nil {
						must(args.Pipe(yaml.Append(yaml.NewStringRNode(value).YNode())))
					}
				}
			}
		}
		return nodes, nil
	}
}

func TestByHandDoesTheSameEdit(t *testing.T) {
	ours := must(kio.StringAll(must(compile(standardConfig(20)).Filter(read(stream(60))))))
	if theirs := must(kio.StringAll(must(byHand(20).Filter(read(stream(60)))))); ours != theirs || ours == stream(60) {
		t.Errorf("ours:\n%s\nby hand:\n%s", ours, theirs)
	}
}

func BenchmarkFilter(b *testing.B) {
	input := stream(1000)
	standard := filtering(compile(standardConfig(20)), input)
	b.Run("parse", func(b *testing.B) { compare(b, "parse", standard, parsing(input)) })
	b.Run("hand-written", func(b *testing.B) { compare(b, "kyaml", standard, filtering(byHand(20), input)) })
	b.Run("unselected", func(b *testing.B) {
		u, nodes := compile(strings.ReplaceAll(standardConfig(20), "-.*", "_.*")), read(input)
		b.ReportAllocs()
		for b.Loop() {
			must(u.Filter(nodes))
		}
	})
}

func BenchmarkTenfold(b *testing.B) {
	// Half of the values are in the list already, and need an update.
	list := func(name, options string, item func(i int, value string) string) func(int) func() cost {
		return func(scale int) func() cost {
			size := 1000 * scale
			values := repeat(size, ", ", func(i int) string { return item(i+size/2, "new") })
			u := compile(configOf(1, func(int) string { return options + "path: " + name + ", values: [" + values + "]" }))
			return filtering(u, name+": ["+repeat(size, ", ", func(i int) string { return item(i, "old") })+"]")
		}
	}
	oneList := func(operation string) func(int) func() cost {
		return func(scale int) func() cost {
			u := compile(configOf(100*scale, func(i int) string { return strings.ReplaceAll(operation, "#", fmt.Sprint(i)) }))
			return filtering(u, "env: ["+repeat(100*scale, ", ", func(i int) string { return fmt.Sprintf("{name: old%d}", i) })+"]")
		}
	}
	commented := func(scale int) func() cost {
		return rewriting(compile(configOf(1, func(int) string { return "path: l, values: [new]" })),
			"l: [\n"+repeat(1000*scale, "", func(i int) string { return fmt.Sprintf("  a%d, # comment %[1]d\n", i) })+"]\n")
	}
	for _, c := range []struct {
		name string
		work func(scale int) func() cost
	}{
		{"resources", func(scale int) func() cost { return filtering(compile(standardConfig(20)), stream(1000*scale)) }},
		{"operations", func(scale int) func() cost { return filtering(compile(standardConfig(20*scale)), stream(1000)) }},
		{"commented-flow-list", commented},
		{"one-list-args", oneList("path: args, values: [--f#]")},
		{"one-list-env", oneList("path: env, values: [{name: old#, value: a}, {name: new#}]")},
		{"one-list-remove", oneList("path: env, remove: [{name: old#}]")},
		{"keyed", list("containers", "", func(i int, value string) string { return fmt.Sprintf("{name: c%d, image: %s}", i, value) })},
		{"flags", list("args", "", func(i int, _ string) string { return fmt.Sprintf("--watch, w%d", i) })},
		{"byFlag", list("args", "byFlag: true, ", func(i int, value string) string { return fmt.Sprintf("--f%d=%s", i, value) })},
	} {
		b.Run(c.name, func(b *testing.B) { compare(b, "1x", c.work(10), c.work(1)) })
	}
}

func BenchmarkFeatures(b *testing.B) {
	each := func(edit string) string {
		return configOf(20, func(i int) string { return standardTarget(i) + strings.ReplaceAll(edit, "#", fmt.Sprint(i)) })
	}
	for _, count := range []int{35, 1000} {
		input := stream(count)
		aliased := strings.NewReplacer("\n  labels:", "\n  labels: &labels", "labels:\n        app:", "labels:\n        <<: *labels\n        app:",
			"- name: app\n", "- &app\n        name: app\n", "memory: 256Mi\n", "memory: 256Mi\n      - {<<: *app, name: job}\n").Replace(input)
		docs := read(input)
		for _, c := range []struct{ name, config, input string }{
			{"standard", standardConfig(20), input},
			{"labels", configOf(20, func(i int) string {
				return fmt.Sprintf("target: {kind: Deployment, labelSelector: 'team in (%s,%s)'}, ", teams[i%12], teams[(i+1)%12]) + standardEdit(i)
			}), input},
			{"merge", each(`path: $podSpec.containers, values: [{name: app, image: "a:#", env: [{name: E#, value: a}]}]`), input},
			{"byFlag", each(`path: "$podSpec.containers[*].args", byFlag: true, values: [--log-level=#]`), input},
			{"remove", each(`path: "$podSpec.containers[*].env", remove: [{name: REGION}, {name: E#}]`), input},
			{"filters", each(`path: "$podSpec.containers[name!=mesh][image=~registry.*].args", values: [--f#]`), input},
			{"exact", each(`path: "$podSpec.containers[0].args", exact: true, values: [--f#, --port=8080]`), input},
			{"split", each(`path: '$podSpec.containers[0].args[--gates]?.split(",")', byFlag: true, values: [G#=true]`), input},
			{"embedded", strings.ReplaceAll(each(`path: 'data["config.yaml"].yaml().upstreams', values: [u#]`), "Deployment", "ConfigMap"), input},
			{"fields", each(`path: "$podSpec.containers[name=app]", fields: {workingDir: /w#}`), input},
			{"regex", each(`path: "$podSpec.containers[*].args", remove: [{$regex: "--log-.*|--f#"}]`), input},
			{"from", each(`path: "$podSpec.containers[*].env", values: [{name: E#, value: {$from: metadata.name}}]`), input},
			{"containers", each(`path: $containers.args, values: [--f#]`), input},
			{"lines", strings.ReplaceAll(each(`path: 'data["config.yaml"].split("\n")', after: "cache:", values: ["k#: v"]`), "Deployment", "ConfigMap"), input},
			{"base64", strings.ReplaceAll(each(`path: 'data.hosts.base64().split(",")', values: [h#]`), "Deployment", "ConfigMap"), input},
			{"aliases", standardConfig(20), aliased},
			{"literal-names", configOf(1000, func(i int) string {
				return "target: {kind: Deployment, name: " + docs[i%count].GetName() + strings.Repeat("x", i/count) + "}, " + standardEdit(i)
			}), input},
		} {
			b.Run(fmt.Sprint(c.name, "/", count), func(b *testing.B) {
				compare(b, "parse", filtering(compile(c.config), c.input), parsing(c.input))
			})
			b.Run(fmt.Sprint(c.name, "/", count, "/text"), func(b *testing.B) {
				compare(b, "parse", rewriting(compile(c.config), c.input), parsing(c.input))
			})
		}
		b.Run(fmt.Sprint("Plan/", count), func(b *testing.B) {
			u := compile(standardConfig(20))
			plan := kio.FilterFunc(func(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
				_, err := u.Plan(nodes)
				return nodes, err
			})
			compare(b, "parse", filtering(plan, input), parsing(input))
		})
	}
}

func BenchmarkOneString(b *testing.B) {
	input := "s: |\n  l:\n" + repeat(200, "", func(i int) string { return fmt.Sprintf("  - {role: r%d, user: u%[1]d}\n", i) })
	operations := func(count int) func() cost {
		return filtering(compile(configOf(count, func(i int) string {
			return fmt.Sprintf("path: s.yaml().l, mergeKey: role, values: [{role: new%d}]", i)
		})), input)
	}
	compare(b, "one", operations(20), operations(1))
}

func BenchmarkFromConfig(b *testing.B) {
	for _, operations := range []int{20, 1000} {
		text := standardConfig(operations)
		b.Run(fmt.Sprint(operations), func(b *testing.B) {
			node := yaml.MustParse(text)
			compare(b, "parse", func() cost { return timed(func() { must(upsert.FromConfig(node)) }) }, parsing(text))
		})
	}
}
