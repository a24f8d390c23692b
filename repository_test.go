package upsert_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/upsert/upsert"
)

func inMemory(files map[string]string) filesys.FileSystem {
	system := filesys.MakeFsInMemory()
	for name, text := range files {
		must(0, system.WriteFile("/"+name, []byte(text)))
	}
	return system
}

func namesOf(manifests []upsert.Manifest) string {
	var names []string
	for _, m := range manifests {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

func TestFindManifests(t *testing.T) {
	const (
		a       = "kind: A\n"
		patcher = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: p.yaml}"
	)
	for _, c := range []struct {
		why            string
		files          map[string]string
		paths, exclude string
		want, unlisted string
	}{
		{why: "a resource needs no kind and no extension, and may be hidden", paths: ".",
			files: map[string]string{"kustomization.yml": "resources: [r, .h/r.yaml]", "r": "a: 1", ".h/r.yaml": a, ".h/s.yaml": a, "u.yaml": a, "v.yaml": "a: 1"},
			want:  ".h/r.yaml kustomization.yml r", unlisted: "u.yaml"},
		{why: "other roles", paths: ".", want: "Kustomization",
			files: map[string]string{"p.yaml": a, "q.yaml": a, "g.yaml": a, "v.yaml": a, "t.yaml": patcher,
				"Kustomization": "Patches: [q.yaml]\ntransformers: [t.yaml]\nsecretGenerator: [{files: [k=g.yaml]}]\nhelmCharts: [{valuesFile: v.yaml}]"}},
		{why: "of the named ones, only a patch is passed over", paths: "p.yaml g.yaml u.yaml", want: "g.yaml u.yaml",
			files: map[string]string{"p.yaml": a, "g.yaml": a, "u.yaml": a, "kustomization.yaml": "transformers: ['" + patcher + "']\ncrds: [g.yaml]"}},
		{why: "a folder of transformers", paths: ".", want: "kustomization.yaml t/kustomization.yaml",
			files: map[string]string{"p.yaml": a, "t/t.yaml": patcher, "t/kustomization.yaml": "resources: [t.yaml]", "kustomization.yaml": "transformers: [t]"}},
		{why: "the whole git repository counts", paths: "a", want: "a/b.yaml",
			files: map[string]string{".git/HEAD": "", "a/b.yaml": a, "a/p.yaml": a, "o/kustomization.yaml": "patches: [{path: ../a/p.yaml}]"}},
		{why: "without one, only what is in and above the paths", paths: "x/a", unlisted: "x/a/p.yaml",
			files: map[string]string{"x/kustomization.yaml": "", "x/a/p.yaml": a, "o/kustomization.yaml": "patches: [{path: ../x/a/p.yaml}]"}},
		{why: "Flux's Kustomization governs nothing", paths: ".", want: "b.yaml kustomization.yaml",
			files: map[string]string{"b.yaml": a, "kustomization.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization"}},
		{why: "a chart", paths: ". templates/t.yaml", want: "crds/c.yaml",
			files: map[string]string{"Chart.yaml": "", "values.yaml": a, "values-eu.yaml": a, "ci/x.yaml": a, "templates/t.yaml": a, "crds/c.yaml": a}},
		{why: "globs", paths: "r r/n.yaml", exclude: "old/ *.json r/s/*.yaml t/a.yaml **/u/b.yaml n.yaml", want: "r/older/a.yaml r/x/t/a.yaml",
			files: map[string]string{"r/x/old/a.yaml": a, "r/older/a.yaml": a, "r/x/a.json": a, "r/s/a.yaml": a, "r/t/a.yaml": a, "r/x/t/a.yaml": a, "r/x/u/b.yaml": a, "r/n.yaml": a}},
	} {
		t.Run(c.why, func(t *testing.T) {
			repo := must(upsert.FindManifests(inMemory(c.files), strings.Fields(c.paths), strings.Fields(c.exclude)...))
			same(t, "manifests", c.want, namesOf(repo.Manifests))
			same(t, "unlisted", c.unlisted, namesOf(repo.Unlisted))
		})
	}
	_, err := upsert.FindManifests(inMemory(nil), []string{"."}, "[")
	mentions(t, err, "glob")
}

func TestWhichFilesHaveAKind(t *testing.T) {
	for text, want := range map[string]bool{
		"a: 1\n---\nkind: A":             true,
		`{"kind": "A", "a": }}`:          true,
		`{"a": 1 "kind": "A"}`:           true,
		"--- {a b: 1, kind: A}":          true,
		"a: {{ b }} c\nkind: A":          true,
		"{{ if a }}\nkind: A":            true,
		"? kind\n: A":                    true,
		"a: &a {kind: A}\n<<: *a":        true,
		"a:\n  kind: A":                  false,
		"- kind: A":                      false,
		"[{\n\"kind\": 1}]":              false,
		"{ // c\n \"a\": {\"kind\": 1}}": false,
		"s: |\n  kind: A\n\tb":           false,
	} {
		repo := must(upsert.FindManifests(inMemory(map[string]string{"a.yaml": text}), []string{"."}))
		same(t, text, want, len(repo.Manifests) == 1)
	}
}

func TestOnlyAKindReachesAKustomization(t *testing.T) {
	files := inMemory(map[string]string{"kustomization.yaml": "{resources: []}"})
	u := must(config(`{path: crds, values: [a]}, {target: {kind: Kustomization}, exclude: [{namespace: a}], path: resources, values: [b]}`))
	for path, want := range map[string]string{".": "{resources: [b]}", "kustomization.yaml": "{resources: [b], crds: [a]}"} {
		manifest := must(upsert.FindManifests(files, []string{path})).Manifests[0]
		edited := must(manifest.Rewrite(u.InNamespace("").Stream())).Bytes()
		same(t, "through "+path, data(t, want), data(t, string(edited)))
	}
}
