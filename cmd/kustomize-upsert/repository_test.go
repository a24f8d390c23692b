package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

// TestRepositories runs the cases in testdata/repos. Each is a repository, and a section "expect"
// whose lines run the command and say what it must do.
func TestRepositories(t *testing.T) {
	paths := must(filepath.Glob("testdata/repos/*.txtar"))
	same(t, "whether there are cases", true, len(paths) > 0)
	for _, path := range paths {
		files := map[string]string{".git/HEAD": ""}
		for _, file := range must(txtar.ParseFile(path)).Files {
			files[file.Name] = string(file.Data)
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			script := files["expect"]
			delete(files, "expect")
			inFolder(t, files)
			expect(t, script)
		})
	}
}

func expect(t *testing.T, script string) {
	t.Helper()
	var got outcome
	var changed []string
	for line := range strings.Lines(script) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word {
		case "run":
			before := folder()
			got = call("", strings.Fields(strings.ReplaceAll(rest, "'", ""))...)
			after := folder()
			maps.DeleteFunc(after, func(name, text string) bool { return before[name] == text })
			changed = slices.Sorted(maps.Keys(after))
		case "exit":
			same(t, "exit, with "+got.Stderr, must(strconv.Atoi(rest)), got.Exit)
		case "changed":
			same(t, "changed files", rest, strings.Join(changed, " "))
		case "says", "never":
			same(t, "whether "+got.Stderr+" holds "+rest, word == "says", strings.Contains(got.Stderr, rest))
		default:
			t.Fatalf("unknown line %q", line)
		}
	}
}

const base = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers:
      - {name: app, image: "app:1", args: [serve, --ns=$(NS)], env: [{name: A, value: a}]}
      imagePullSecrets: [{name: old}]
      volumes: [{name: conf, configMap: {name: conf}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
`

func TestBuildCheck(t *testing.T) {
	const (
		usual = `namePrefix: prod-
namespace: shop
commonLabels: {tier: web}
images: [{name: app, newName: mirror/app, newTag: "9"}]
vars: [{name: NS, objref: {apiVersion: v1, kind: Service, name: web}, fieldref: {fieldpath: "spec.ports[0].port"}}]
`
		right = "exit 0\nchanged base/web.yaml\nrun --check c .\nexit 0"
		fault = "exit 2\nchanged\nsays prod/kustomization.yaml: "
		pod   = "spec.template.spec."
	)
	patch := func(spec string) string {
		return "patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {" + spec + "}}}}'}]"
	}
	jsonPatch := func(operation string) string {
		return "patches: [{target: {kind: Deployment}, patch: '[" + operation + "]'}]"
	}
	for _, c := range []struct{ why, operation, overlay, flags, want string }{
		{"an image", `path: $podSpec.containers, values: [{name: app, image: "app:2"}]`, usual, "", right},
		{"a removed reference", `path: $podSpec.imagePullSecrets, remove: [{name: old}]`, usual, "", right},
		{"a filter on a reference", `path: "$podSpec.volumes[configMap.name=conf].configMap.items", exact: true, values: [{key: a, path: a}]`, usual, "", right},
		{"a var", `path: "$podSpec.containers[0].args", byFlag: true, values: ["--to=$(NS)", "--ns=x$(NS)"]`, usual, "", right},
		{"labels in a new selector", `path: $podSpec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution, ` +
			`values: [{topologyKey: a, labelSelector: {matchLabels: {app: web}}}]`, usual, "", right},
		{"a patch that reorders", `path: $podSpec.containers, position: start, values: [{name: proxy, image: proxy}]`, patch("containers: [{name: app, tty: true}]"), "", right},
		{"a schema of its own", `path: $podSpec.tolerations, values: [{key: a}]`, "openapi: {version: v1.21.2}", "", right},
		{"an excluded generator", `exclude: [{name: conf|old}], path: metadata.finalizers, values: [a]`, usual, "", right},
		{"a namespace that is as given", `target: {namespace: shop}, path: $podSpec.tolerations, values: [{key: a}]`, usual, "-n shop", "exit 0\nchanged base/web.yaml"},
		{"fields", `target: {kind: Service}, path: metadata, fields: {namespace: a, labels: {tier: db}}`, "commonLabels: {tier: web}", "", right},
		{"a value from the name", `path: $containers.env, values: [{name: SERVICE, value: {$from: metadata.name}}]`, usual, "", right},
		{"a value from the selector", `path: $podSpec.nodeSelector, fields: {$from: spec.selector.matchLabels}`, usual, "", right},
		{"an excluded file", `path: $podSpec.tolerations, values: [{key: a}]`, usual, "--exclude web.yaml", "exit 0\nchanged"},

		{"a generator", `target: {name: conf}, path: metadata.finalizers, values: [a]`, usual, "", fault + "ConfigMap shop/prod-conf-"},
		{"a var by index", `target: {kind: Service}, path: spec.ports, position: start, values: [{name: a, port: 1}]`, usual, "",
			fault + "Deployment shop/prod-web: at " + pod + "containers[0].args: the build has another change"},
		{"an added container", `path: "$podSpec.containers[*].env", values: [{name: B, value: b}]`, patch("containers: [{name: log, image: log}]"), "",
			fault + "Deployment web: at " + pod + "containers[0].env: the build lacks a change"},
		{"a patched value", `path: "$podSpec.containers[*].env", values: [{name: A, value: b}]`, patch("containers: [{name: app, env: [{name: A, value: hunter2}]}]"), "",
			fault + "Deployment web: at " + pod + "containers[0].env[0].value: the build lacks a change\nnever hunter2"},
		{"a removal that a patch undoes", `path: $podSpec.imagePullSecrets, remove: [{name: old}]`, patch("imagePullSecrets: [{name: old}]"), "",
			fault + "Deployment web: at " + pod + "imagePullSecrets: the build lacks a change"},
		{"an element with more fields is another one", `path: $podSpec.tolerations, values: [{key: a}]`, patch("tolerations: [{key: a, effect: NoExecute}]"), "",
			fault + "Deployment web: at " + pod + "tolerations: the build lacks"},
		{"a label from the overlay", `target: {labelSelector: tier=web}, path: $podSpec.tolerations, values: [{key: a}]`, usual, "", fault + "Deployment shop/prod-web"},
		{"another namespace than the given one", `exclude: [{namespace: shop}], path: $podSpec.tolerations, values: [{key: a}]`, usual, "-n default",
			fault + "Deployment shop/prod-web: at " + pod + "tolerations: the build has another change"},
		{"a patch that no longer applies", `path: $podSpec.containers, position: start, values: [{name: proxy, image: proxy}]`,
			jsonPatch(`{"op": "replace", "path": "/spec/template/spec/containers/0/env/0/value", "value": "b"}`), "",
			fault + "the build no longer works\nsays /containers/0/env/0/value\nsays Deployment web"},
		{"a kustomization that lists a missing file", `target: {kind: Kustomization}, path: resources, values: [gone.yaml]`, "", "", fault + "the build no longer works\nsays gone.yaml"},
	} {
		t.Run(c.why, func(t *testing.T) {
			inFolder(t, map[string]string{
				"c":                       "spec: {operations: [{" + c.operation + "}]}",
				"base/web.yaml":           base,
				"base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: conf}]\nsecretGenerator: [{name: old}]",
				"prod/kustomization.yaml": "resources: [../base]\n" + c.overlay,
				"test/kustomization.yaml": "resources: [../base]",
			})
			expect(t, "run -w c . "+c.flags+"\n"+c.want)
		})
	}
}

func TestNothingIsFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	files := map[string]string{
		"c":                       `spec: {operations: [{path: $podSpec.tolerations, values: [{key: a}]}]}`,
		"k":                       `spec: {operations: [{target: {kind: Kustomization}, path: resources, values: ["` + server.URL + `/a"]}]}`,
		"base/web.yaml":           base,
		"base/kustomization.yaml": "resources: [web.yaml]",
	}
	script := "run -w c .\nexit 0\nchanged base/web.yaml\n"
	for i, field := range []string{
		"Bases: [URL]", "components: [URL]", "crds: [URL]", "generators: [URL]", "patches: [{path: URL}]", "openapi: {path: URL}",
		"configMapGenerator: [{name: a, files: [k=URL]}]", "replacements: [{path: URL}]", "patchesStrategicMerge: [URL]",
		"transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: URL}']",
	} {
		name := strconv.Itoa(i) + "/kustomization.yaml"
		files[name] = "resources: [../base]\n" + strings.ReplaceAll(field, "URL", server.URL+"/a")
		script += "says " + name + " was not checked: it needs the network\n"
	}
	inFolder(t, files)
	expect(t, script+"run -w k base\nexit 0\nsays after the edit, it needs the network")
}

func TestProgressStartsAfterASecond(t *testing.T) {
	var out strings.Builder
	bar := progress{out: &out, start: time.Now().Add(time.Hour)}
	bar.show(1, 3)
	bar.clear()
	same(t, "before", "", out.String())
	bar.start = time.Now().Add(-time.Second)
	bar.show(2, 3)
	same(t, "after", "\rkustomize-upsert: checked 2 of 3 builds", out.String())
}
