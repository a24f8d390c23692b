package upsert_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A filter in a pipeline over a directory.
func Example() {
	in := []kio.Reader{kio.LocalPackageReader{PackagePath: "examples", MatchFilesGlob: []string{"app.yaml"}}}
	out := []kio.Writer{kio.ByteWriter{Writer: os.Stdout, ClearAnnotations: []string{kioutil.PathAnnotation, "config.kubernetes.io/path"}}}

	trace, err := upsert.New("$podSpec.containers[name=app].args",
		upsert.Target(upsert.Kind("Deployment|CronJob"), upsert.Name("web.*")),
		upsert.Values("--trace"))
	check(err)
	check(kio.Pipeline{Inputs: in, Filters: []kio.Filter{trace}, Outputs: out}.Execute())
	// Output:
	// apiVersion: apps/v1
	// kind: Deployment
	// metadata:
	//   name: web
	// spec:
	//   template:
	//     spec:
	//       containers:
	//       - name: app
	//         args:
	//         - --port=80 # plain HTTP
	//         - --trace
	//       - name: proxy
}

// A lint rule on nodes: Plan finds what is missing, and changes nothing.
func ExampleUpsert_Plan() {
	rule, err := upsert.New("$podSpec.containers[*].securityContext.capabilities.drop", upsert.Values("ALL"))
	check(err)
	nodes, err := kio.LocalPackageReader{PackagePath: "examples"}.Read()
	check(err)
	report, err := rule.Plan(nodes)
	check(err)
	for _, c := range report.Changes {
		// For an item of a List, the file is noted on the List, which is nodes[c.Input].
		file := nodes[c.Input].GetAnnotations()[kioutil.PathAnnotation]
		fmt.Printf("%s: %s %s: %s lacks %s\n", file, c.Resource.Kind, c.Resource.Name, c.Path, c.Value)
	}
	// Output:
	// app.yaml: Deployment web: spec.template.spec.containers[0].securityContext.capabilities.drop lacks "ALL"
	// app.yaml: Deployment web: spec.template.spec.containers[1].securityContext.capabilities.drop lacks "ALL"
}

// A lint rule that prints file:line, and fixes a file without touching its other bytes.
func ExampleUpsert_Rewrite() {
	text := []byte("resources:\n  - app.yaml   # first\n\nnamePrefix:  prod-\n")

	rule, err := upsert.New("resources", upsert.Values("policy.yaml"))
	check(err)
	fixed, report, err := rule.Rewrite(text)
	check(err)
	for _, c := range report.Changes {
		fmt.Printf("kustomization.yaml:%d: %s lacks %s\n", c.Line, c.Path, c.Value)
	}

	fmt.Print(string(fixed))
	// Output:
	// kustomization.yaml:2: resources lacks "policy.yaml"
	// resources:
	//   - app.yaml   # first
	//   - policy.yaml
	//
	// namePrefix:  prod-
}

// A reconciler that skips the update when nothing has changed. The object could as well be
// an *appsv1.Deployment or an *unstructured.Unstructured.
func ExampleUpsert_ApplyTo() {
	var object map[string]any
	check(json.Unmarshal([]byte(`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app"}]}}`), &object))

	zone, err := upsert.New("$podSpec.containers[*].env", upsert.Values(map[string]string{"name": "ZONE", "value": "north"}))
	check(err)
	for range 2 {
		report, err := zone.ApplyTo(object)
		check(err)
		if len(report.Changes) == 0 {
			fmt.Println("up to date")
			continue
		}
		fmt.Println("update:", report.Changes[0].Path)
	}
	// Output:
	// update: spec.containers[0].env
	// up to date
}

// A CLI that holds an Upsert, and a Selector, in its own config file.
func ExampleUpsert_UnmarshalYAML() {
	const file = `
only: {labelSelector: "!frozen"}
edits:
  operations:
  - {path: metadata.finalizers, values: [example.test/audit]}
`
	var settings struct {
		Only  upsert.Selector `yaml:"only"`
		Edits upsert.Upsert   `yaml:"edits"`
	}
	check(yaml.Unmarshal([]byte(file), &settings))
	filters := []kio.Filter{settings.Edits.For(settings.Only)}

	in := &kio.ByteReader{Reader: strings.NewReader("metadata:\n  name: a\n---\nmetadata:\n  labels: {frozen: a}")}
	check(kio.Pipeline{Inputs: []kio.Reader{in}, Filters: filters, Outputs: []kio.Writer{kio.ByteWriter{Writer: os.Stdout}}}.Execute())
	// Output:
	// metadata:
	//   name: a
	//   finalizers:
	//   - example.test/audit
	// ---
	// metadata:
	//   labels: {frozen: a}
}

func ExampleUpsert_NodeFilter() {
	pod := yaml.MustParse("containers:\n- name: app\n- name: proxy\n")

	trace, err := upsert.New("args", upsert.Values("--trace"))
	check(err)
	containers, err := pod.Pipe(yaml.Lookup("containers"))
	check(err)
	check(containers.VisitElements(func(container *yaml.RNode) error {
		return container.PipeE(trace.NodeFilter())
	}))

	fmt.Print(pod.MustString())
	// Output:
	// containers:
	// - name: app
	//   args:
	//   - --trace
	// - name: proxy
	//   args:
	//   - --trace
}

// Several files, of which at least one must have the list.
func ExampleStream_RewriteFile() {
	u, err := upsert.New("hosts", upsert.Target(upsert.Kind("A")), upsert.Values("b"), upsert.Required())
	check(err)
	texts := [][]byte{[]byte("kind: A\nhosts: [ a ]\n"), []byte(`{"kind": "B"}`)}

	stream := u.Stream()
	var files []*upsert.File
	for _, text := range texts {
		file, err := stream.RewriteFile(text)
		check(err)
		files = append(files, file)
	}
	_, err = stream.Finish()
	check(err)
	check(upsert.Join(os.Stdout, files...))
	// Output:
	// kind: A
	// hosts: [ a, b ]
	// ---
	// {"kind": "B"}
}

// The result of a kustomize build. It no longer has the names from before namePrefix.
func Example_krusty() {
	files := filesys.MakeFsInMemory()
	check(files.WriteFile("kustomization.yaml", []byte("namePrefix: prod-\nresources: [account.yaml]")))
	check(files.WriteFile("account.yaml", []byte("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}")))

	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	check(err)
	mirror, err := upsert.New("imagePullSecrets",
		upsert.Target(upsert.Kind("ServiceAccount"), upsert.Name("prod-web")),
		upsert.Values(map[string]string{"name": "mirror"}))
	check(err)
	check(resources.ApplyFilter(mirror))

	text, err := resources.AsYaml()
	check(err)
	fmt.Print(string(text))
	// Output:
	// apiVersion: v1
	// imagePullSecrets:
	// - name: mirror
	// kind: ServiceAccount
	// metadata:
	//   name: prod-web
}

func ExampleSelector() {
	web, err := upsert.NewSelector(upsert.Name("web-.*"), upsert.Labels("!canary"))
	check(err)
	fmt.Println(web.Matches(yaml.MustParse("metadata: {name: web-eu}")))
	fmt.Println(web.Matches(yaml.MustParse("metadata: {name: web-eu, labels: {canary: a}}")))
	// Output:
	// true
	// false
}

func ExampleFromConfig() {
	chain, err := upsert.FromConfig(yaml.MustParse(`
spec:
  operations:
  - path: $podSpec.containers[*].env
    values: [{name: ZONE, value: north}]`))
	check(err)
	pod := yaml.MustParse("{kind: Pod, metadata: {name: web}, spec: {containers: [{env: [{name: ZONE, value: south}]}]}}")
	report, err := chain.Apply([]*yaml.RNode{pod})
	check(err)
	fmt.Println(report.Changes[0])
	// Output:
	// Pod web: updated {"name":"ZONE","value":"north"} in spec.containers[0].env (replaced)
}

func ExampleError() {
	u, err := upsert.New("data.token", upsert.Values("a"))
	check(err)
	_, err = u.Filter([]*yaml.RNode{yaml.MustParse("{kind: Secret, metadata: {name: db}, data: {token: c2VjcmV0}}")})
	var failure *upsert.Error
	if errors.As(err, &failure) {
		fmt.Println(failure.Resource.Name, failure.At, errors.Is(err, upsert.ErrWrongType))
	}
	// Output:
	// db data.token true
}

// One document at a time, as text.
func ExampleStream_Rewrite() {
	u, err := upsert.New("hosts", upsert.Values("b"), upsert.Required())
	check(err)
	documents := []string{"kind:   A  # as typed\n\nhosts:\n    - a\n", `{"kind":"B"}`}

	stream := u.Stream()
	var results []string
	for _, text := range documents {
		doc, err := upsert.ParseDocument([]byte(text))
		check(err)
		edited, _, err := stream.Rewrite(doc)
		check(err)
		results = append(results, string(edited))
	}
	_, err = stream.Finish()
	check(err)

	fmt.Println(strings.Join(results, "---\n"))
	// Output:
	// kind:   A  # as typed
	//
	// hosts:
	//     - a
	//     - b
	// ---
	// {"kind":"B","hosts":["b"]}
}

func ExampleQuote() {
	name, container := "web.eu", "app[1]"
	rule, err := upsert.New("$podSpec.containers[name="+upsert.Quote(container)+"].args",
		upsert.Target(upsert.Name(regexp.QuoteMeta(name))), upsert.Values("--trace"))
	check(err)
	text, _, err := rule.Rewrite([]byte(`{metadata: {name: web.eu}, spec: {containers: [{name: "app[1]", tty: true, image: a}]}}`))
	check(err)
	fmt.Println(string(text))
	// Output:
	// {metadata: {name: web.eu}, spec: {containers: [{name: "app[1]", tty: true, image: a, args: [--trace]}]}}
}
