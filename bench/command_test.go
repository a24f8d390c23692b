//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"
)

// workbench builds the command and this package, and moves to a folder that holds the files.
func workbench(b *testing.B, files map[string]string) {
	b.Helper()
	dir := b.TempDir()
	b.Setenv("CGO_ENABLED", "0") // As the README installs it, and as it is released.
	must(exec.Command("go", "build", "-o", dir, ".", "../cmd/kustomize-upsert").Output())
	b.Chdir(dir)
	save(files)
}

func save(files map[string]string) {
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		must(0, os.WriteFile(name, []byte(text), 0o644))
	}
}

// process runs a command on standard input, and leaves its output in out. Both are files,
// so that the command does not share the cores with the other end of a pipe.
func process(b *testing.B, input string, out *string, command ...string) func() cost {
	b.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		b.Skipf("%v; bench/run installs it", err)
	}
	must(0, os.WriteFile("input", []byte(input), 0o644))
	return func() (c cost) {
		var stderr strings.Builder
		cmd := exec.Command("./bench", command...)
		stdin, stdout := must(os.Open("input")), must(os.Create("output"))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
		must(0, errors.Join(cmd.Run(), stdin.Close(), stdout.Close()))
		*out = string(must(os.ReadFile("output")))
		must(fmt.Sscan(stderr.String(), &c.seconds, &c.bytes))
		return c
	}
}

func sameResult(b *testing.B, ours, theirs string) {
	b.Helper()
	if must(kio.StringAll(read(ours))) != must(kio.StringAll(read(theirs))) || !strings.Contains(ours, "--feature-") {
		b.Fatal("the results differ, or are not edited")
	}
}

func BenchmarkAgainstYq(b *testing.B) {
	const (
		path    = "spec.template.spec.containers[0].args"
		one     = `target: {kind: Deployment}, path: "` + path + `", values: [--feature-0=on]`
		oneYq   = `with(select(.kind == "Deployment"); .` + path + ` += ["--feature-0=on"])`
		every   = `path: metadata.finalizers, values: [--feature-0=on]`
		everyYq = `.metadata.finalizers += ["--feature-0=on"]`
	)
	only := func(operation string) string { return configOf(1, func(int) string { return operation }) }
	twentyYq := repeat(20, " | ", func(i int) string {
		return fmt.Sprintf(`with(select(.kind == "Deployment") | select(.metadata.name | test("^%s$")); .%s += ["%s"])`,
			namePattern(i), path, strings.Join(addedArgs(i), `", "`))
	})
	for _, c := range []struct {
		name, config, script string
		input                func() string
	}{
		{"monitoring", only(one), oneYq, monitoringRender},
		{"shop-30000", only(one), oneYq, func() string { return shopRender(30000) }},
		{"shop-35", only(one), oneYq, func() string { return shopRender(35) }},
		{"standard-10000", standardConfig(20), twentyYq, func() string { return stream(10000) }},
		{"every-resource-monitoring", only(every), everyYq, monitoringRender},
		{"every-resource-10000", only(every), everyYq, func() string { return stream(10000) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			workbench(b, map[string]string{"config": c.config})
			var ours, theirs string
			input := c.input()
			compare(b, "yq", process(b, input, &ours, "./kustomize-upsert", "config"), process(b, input, &theirs, "yq", c.script))
			sameResult(b, ours, theirs)
			b.ReportMetric(float64(len(input))/1e6, "input-MB")
		})
	}
}

// BenchmarkMemory gives the peak as a share of its target, which is 4 times the input plus 30 MB.
func BenchmarkMemory(b *testing.B) {
	tiny := configOf(1, func(int) string { return "path: l, values: [--feature-0=on]" })
	for _, c := range []struct {
		name, config string
		input        func() string
	}{
		{"stream", standardConfig(20), func() string { return stream(35000) }},
		{"List", standardConfig(20), func() string { return wrapped("List", 35000) }},
		{"JSON-List", standardConfig(20), func() string { return jsonList(12000) }},
		{"ResourceList", "", func() string { return resourceList(35000) }},
		{"tiny", tiny, func() string { return strings.Repeat("kind: A\n---\n", 250000) }},
		{"monitoring", configOf(1, func(int) string { return "path: metadata.finalizers, values: [--feature-0=on]" }), monitoringRender},
	} {
		b.Run(c.name, func(b *testing.B) {
			workbench(b, map[string]string{"config": c.config})
			command := []string{"./kustomize-upsert", "config"}
			if c.config == "" {
				command = command[:1]
			}
			var out string
			input := c.input()
			run := process(b, input, &out, command...)
			var peak float64
			for b.Loop() {
				peak = max(peak, run().bytes)
			}
			if len(out) <= len(input) {
				b.Fatal("nothing was added")
			}
			b.ReportMetric(float64(len(input))/1e6, "input-MB")
			b.ReportMetric(peak/1e6, "MB")
			b.ReportMetric(peak/(4*float64(len(input))+30e6), "memory/target")
		})
	}
}

func BenchmarkCommand(b *testing.B) {
	workbench(b, map[string]string{"config": standardConfig(20)})
	var ours, theirs string
	for _, count := range []int{35, 10000} {
		for _, args := range [][]string{{"./kustomize-upsert", "config"}, {"./kustomize-upsert"}} {
			name, input := "stream/", stream(count)
			if len(args) == 1 {
				name, input = "ResourceList/", resourceList(count)
			}
			b.Run(fmt.Sprint(name, count), func(b *testing.B) {
				compare(b, "round-trip", process(b, input, &ours, args...), process(b, input, &theirs, "./bench"))
			})
		}
	}
}

func BenchmarkKustomize(b *testing.B) {
	patches := repeat(20, "", func(i int) string {
		return fmt.Sprintf("- {%spatch: '[%s]'}\n", standardTarget(i), repeat(2, ", ", func(j int) string {
			return fmt.Sprintf(`{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": %q}`, addedArgs(i)[j])
		}))
	})
	const transformed = "resources: [all.yaml]\ntransformers: [upsert.yaml]"
	for _, count := range []int{35, 300} {
		for _, host := range []string{"plugin", "function"} {
			config := standardConfig(20)
			if host == "function" {
				config = strings.Replace(config, "name: bench", `name: bench, annotations: {config.kubernetes.io/function: "exec: {path: ../kustomize-upsert}"}`, 1)
			}
			b.Run(fmt.Sprint(host, "/", count), func(b *testing.B) {
				workbench(b, map[string]string{
					"ours/all.yaml": stream(count), "ours/kustomization.yaml": transformed, "ours/upsert.yaml": config,
					"theirs/all.yaml": stream(count), "theirs/kustomization.yaml": "resources: [all.yaml]\npatches:\n" + patches,
				})
				b.Setenv("KUSTOMIZE_PLUGIN_HOME", b.TempDir())
				must(exec.Command("./kustomize-upsert", "--install").Output())
				var ours, theirs string
				compare(b, "patches", process(b, "", &ours, "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", "ours"),
					process(b, "", &theirs, "kustomize", "build", "theirs"))
				sameResult(b, ours, theirs)
			})
		}
	}
}

// repository has a base and two overlays for each app. It returns the files and the overlays' folders.
func repository(apps int) (files map[string]string, overlays []string) {
	files = map[string]string{}
	docs := manifests(6 * apps)
	for app := range apps {
		folder := fmt.Sprint("repo/app", app)
		for i, doc := range docs[6*app : 6*app+6] {
			files[fmt.Sprintf("%s/base/%d.yaml", folder, i)] = doc
		}
		files[folder+"/base/kustomization.yaml"] = "resources: [0.yaml, 1.yaml, 2.yaml, 3.yaml, 4.yaml, 5.yaml]"
		for _, stage := range []string{"staging", "prod"} {
			overlays = append(overlays, folder+"/"+stage)
			files[folder+"/"+stage+"/kustomization.yaml"] = "resources: [../base]\nnamePrefix: " + stage + "-\n" +
				"configMapGenerator: [{name: stage, literals: [A=a]}]\n" +
				"patches: [{target: {kind: Deployment}, patch: '{kind: Deployment, metadata: {name: a}, spec: {replicas: 3}}'}]"
		}
	}
	return files, overlays
}

// BenchmarkRepository compares a checked -w with building the same kustomizations before and after.
func BenchmarkRepository(b *testing.B) {
	for _, apps := range []int{1, 30} {
		b.Run(fmt.Sprint(apps), func(b *testing.B) {
			files, overlays := repository(apps)
			files["config"] = configOf(1, func(int) string { return `path: "$podSpec.containers[*].args", values: [--feature-0=on]` })
			workbench(b, files)
			var ours, theirs string
			write := process(b, "", &ours, "./kustomize-upsert", "-w", "config", "repo")
			builds := strings.Repeat("kustomize build "+strings.Join(overlays, "; kustomize build ")+"; ", 2)
			process(b, "", &theirs, "kustomize") // It skips the benchmark if there is none.
			compare(b, "kustomize", func() cost {
				save(files)
				return write()
			}, process(b, "", &theirs, "sh", "-ec", builds))
			if strings.Count(ours, "\n") != 2*apps {
				b.Fatalf("edited files:\n%s", ours)
			}
		})
	}
}
