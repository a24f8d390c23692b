package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// buildCommand must be called before the test changes folder.
func buildCommand(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "kustomize-upsert")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func kustomizeBuild(dir string) (string, error) {
	options := krusty.MakeDefaultOptions()
	options.PluginConfig = types.EnabledPluginConfig(types.BploUseStaticallyLinked)
	options.PluginConfig.FnpLoadingOptions.EnableExec = true
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return "", err
	}
	text, err := resources.AsYaml()
	return string(text), err
}

const statefulSet = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  template:
    spec:
      containers: [{name: app, args: [--a]}]
      volumes: [{name: conf, configMap: {name: conf, items: [{key: one, path: one}]}}]
  volumeClaimTemplates:
  - {metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce]}}
  - {metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce]}}
`

const storeOperations = `
spec:
  operations:
  - {target: {name: store}, path: "$podSpec.containers[0].args", values: [--b, "on", 80]}
  - {path: $podSpec.volumes, values: [{name: conf, configMap: {items: [{key: two, path: two}]}}]}
  - {path: spec.volumeClaimTemplates, values: [{metadata: {name: disk}, spec: {storageClassName: quick}}]}
`

func TestUnderKustomize(t *testing.T) {
	program := buildCommand(t)
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", filepath.Join(t.TempDir(), "new"))
	must(exec.Command(program, "--install").Output())
	want := strings.NewReplacer("store", "prod-store", "[--a]", `[--a, --b, "on", "80"]`, "one}]", "one}, {key: two, path: two}]",
		"disk}, spec: {", "disk}, spec: {storageClassName: quick, ").Replace(statefulSet)

	for name, annotations := range map[string]string{
		"exec plugin":   "",
		"exec function": `, annotations: {config.kubernetes.io/function: "exec: {path: '` + filepath.ToSlash(program) + `'}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			head := "apiVersion: groq.io/v1alpha1\nkind: UpsertTransformer\nmetadata: {name: test" + annotations + "}"
			inFolder(t, map[string]string{
				"base/kustomization.yaml": "namePrefix: prod-\nresources: [store.yaml]",
				"base/store.yaml":         statefulSet,
				"good/kustomization.yaml": "resources: [../base]\ntransformers: [upsert.yaml]",
				"good/upsert.yaml":        head + storeOperations,
				"bad/kustomization.yaml":  "resources: [../base]\ntransformers: [upsert.yaml]",
				"bad/upsert.yaml":         head + strings.Replace(storeOperations, "target", "traget", 1),
			})
			same(t, "output", data(t, want), data(t, must(kustomizeBuild("good"))))

			// A plugin's message comes back in the error; a function's goes to standard error.
			stderr, original := must(os.Create("stderr")), os.Stderr
			os.Stderr = stderr
			_, err := kustomizeBuild("bad")
			os.Stderr = original
			must(0, stderr.Close())
			same(t, "whether the build fails", true, err != nil)
			message := err.Error() + string(must(os.ReadFile("stderr")))
			same(t, "whether this is our message: "+message, true, strings.Contains(message, `unknown field "traget"`))
		})
	}
}

func TestPluginHome(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "KUSTOMIZE_PLUGIN_HOME": "", "XDG_CONFIG_HOME": ""} {
		t.Setenv(name, value)
	}
	same(t, "by default", filepath.Join(home, ".config", "kustomize", "plugin"), must(pluginHome()))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "xdg"))
	same(t, "with XDG_CONFIG_HOME", filepath.Join(home, "xdg", "kustomize", "plugin"), must(pluginHome()))
	inUse := filepath.Join(home, "kustomize", "plugin")
	must(0, os.MkdirAll(inUse, 0o755))
	same(t, "with a home in use, which a new one would hide", inUse, must(pluginHome()))
}
