//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// monitoringRender has the shape of a rendered monitoring stack: 5.6 MB of CRDs and dashboards
// around 25 kB of Deployments.
func monitoringRender() string {
	var properties func(depth int, indent string) string
	properties = func(depth int, indent string) string {
		return repeat(5, "", func(i int) string {
			text := fmt.Sprintf("%[1]sfield%[2]d:\n%[1]s  description: |-\n%[1]s    field%[2]d defines how the operator treats this part of the resource.\n"+
				"%[1]s    If it is not set, the value of the enclosing object is used instead.\n", indent, i)
			if depth == 0 {
				return text + indent + "  type: string\n"
			}
			return text + indent + "  properties:\n" + properties(depth-1, indent+"    ") + indent + "  type: object\n"
		})
	}
	var docs []string
	for i := range 22 {
		docs = append(docs, fmt.Sprintf("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: things%d.example.test\n"+
			"spec:\n  versions:\n  - name: v1\n    schema:\n      properties:\n%s", i, properties(3, "        ")))
	}
	panel := `      {"id": 1, "type": "timeseries",` + "\n" + `       "expr": "sum(rate(requests_total{job=\"$job\"}[5m]))"},` + "\n"
	for i := range 33 {
		docs = append(docs, fmt.Sprintf("apiVersion: v1\ndata:\n  dashboard.json: |-\n    [\n%s    {}]\nkind: ConfigMap\nmetadata:\n  name: dashboard-%d\n",
			strings.Repeat(panel, 300), i))
	}
	return strings.Join(append(docs, manifests(84)...), "---\n")
}

// shopRender has the shape of a microservice demo: a Deployment of 1.4 kB, a Service and
// a ServiceAccount for each service, so that three quarters of the text is edited.
func shopRender(count int) string {
	const hardened = `        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
              - ALL
          privileged: false
          readOnlyRootFilesystem: true
        livenessProbe:
          periodSeconds: 5
          grpc:
            port: 8080
      terminationGracePeriodSeconds: 5
      securityContext:
        fsGroup: 1000
        runAsGroup: 1000
        runAsNonRoot: true
        runAsUser: 1000
`
	docs := manifests(count)
	for i := range docs {
		switch i % len(templates) {
		case 0:
			docs[i] += hardened
		case 2:
			docs[i] = fmt.Sprintf("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: account-%d\n", i)
		}
	}
	return strings.Join(docs, "---\n")
}

// wrapped returns generated resources as the items of a wrapper.
func wrapped(kind string, count int) string {
	docs := manifests(count)
	return "apiVersion: v1\nkind: " + kind + "\nitems:\n" +
		repeat(count, "", func(i int) string { return "- " + indented(docs[i]) + "\n" })
}

func resourceList(count int) string {
	return wrapped("ResourceList", count) + "functionConfig:\n  " + indented(standardConfig(20)) + "\n"
}

func indented(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") }

// jsonList is a List as kubectl get -o json prints it.
func jsonList(count int) string {
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": read(stream(count))}
	return string(must(json.MarshalIndent(list, "", "    ")))
}
