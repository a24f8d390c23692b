//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var teams = []string{"cart", "checkout", "search", "ads", "email", "payment", "shipping", "catalog", "auth", "media", "review", "stock"}

const metadata = `metadata:
  name: NAME
  namespace: shop
  labels:
    app.kubernetes.io/name: NAME
    app.kubernetes.io/part-of: shop
    team: TEAM
`

var templates = []string{"apiVersion: apps/v1\nkind: Deployment\n" + metadata + `spec:
  replicas: 2
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      containers:
      - name: app
        image: registry.example.test/TEAM:1.4.2
        args:
        - --port=8080
        - --log-level=info
        env:
        - name: REGION
          value: eu-west
        - name: TIMEOUT
          value: "30"
        ports:
        - name: http
          containerPort: 8080
        readinessProbe:
          httpGet:
            path: /healthz
            port: http
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            memory: 256Mi
`, "apiVersion: v1\nkind: Service\n" + metadata + `spec:
  type: ClusterIP
  selector:
    app: NAME
  ports:
  - name: http
    port: 80
    targetPort: http
  - name: metrics
    port: 9090
    targetPort: 9090
`, "apiVersion: v1\nkind: ConfigMap\n" + metadata + `data:
  LOG_FORMAT: json
  config.yaml: |
    listen: ":8080"
    upstreams:
    - http://NAME.shop.svc:80
    - http://auth.shop.svc:80
    cache:
      size: 512
      ttl: 5m
`}

// manifests returns resources of about 600 bytes, a third of them workloads.
func manifests(count int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	docs := make([]string, count)
	for i := range docs {
		team := teams[random.IntN(len(teams))]
		docs[i] = strings.NewReplacer("NAME", fmt.Sprint(team, "-", i), "TEAM", team).Replace(templates[i%len(templates)])
	}
	return docs
}

func stream(count int) string { return strings.Join(manifests(count), "---\n") }

// namePattern picks two of the twelve teams, and so a sixth of the workloads.
func namePattern(i int) string {
	return fmt.Sprintf("(%s|%s)-.*", teams[i%len(teams)], teams[(i+1+i/len(teams)%11)%len(teams)])
}

func addedArgs(i int) []string {
	return []string{fmt.Sprintf("--feature-%d=on", i), fmt.Sprintf("--limit-%d=10", i)}
}

// repeat joins what item returns for 0 up to count.
func repeat(count int, separator string, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func configOf(count int, operation func(i int) string) string {
	return "apiVersion: groq.io/v1alpha1\nkind: UpsertTransformer\nmetadata: {name: bench}\nspec:\n  operations:\n" +
		repeat(count, "", func(i int) string { return "  - {" + operation(i) + "}\n" })
}

func standardTarget(i int) string {
	return fmt.Sprintf("target: {kind: Deployment, name: %q}, ", namePattern(i))
}

func standardEdit(i int) string {
	return `path: "spec.template.spec.containers[0].args", values: [` + strings.Join(addedArgs(i), ", ") + "]"
}

func standardConfig(operations int) string {
	return configOf(operations, func(i int) string { return standardTarget(i) + standardEdit(i) })
}

func compile(config string) *upsert.Upsert { return must(upsert.FromConfig(yaml.MustParse(config))) }

func read(text string) []*yaml.RNode {
	return must((&kio.ByteReader{Reader: strings.NewReader(text), OmitReaderAnnotations: true}).Read())
}

// cost is the seconds and bytes of one piece of work.
type cost struct{ seconds, bytes float64 }

// compare runs ours and theirs in turn, so that both meet the same noise,
// and reports the medians: our costs, and their ratios to the other's.
func compare(b *testing.B, other string, ours, theirs func() cost) {
	b.Helper()
	samples := map[string][]float64{}
	for b.Loop() {
		us, them := ours(), theirs()
		for unit, value := range map[string]float64{
			"ms": us.seconds * 1e3, "MB": us.bytes / 1e6,
			"time/" + other: us.seconds / them.seconds, "memory/" + other: us.bytes / them.bytes,
		} {
			samples[unit] = append(samples[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}
