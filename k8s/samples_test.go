package k8s

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// The choices for each field of a valid container. An empty choice leaves the field out.
var containerFields = [][]string{
	{"image: a", "image: b"},
	{"", "", "command: [sh, -c], args: [run a]", "command: [sh, -c], args: [run b]", "args: [serve, --port=1]", "args: [--port=1]",
		"args: [--port=1]", "args: [--port, '2', --trace]", "args: [--quiet]", "command: [app]", "command: [app], args: [--quiet]"},
	{"", "env: [{name: A, value: a}]", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
		"env: [{name: B, value: b}, {name: A, value: $(B)}]", "env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]"},
	{"", "envFrom: [{secretRef: {name: a}}]", "envFrom: [{configMapRef: {name: a}}]"},
	{"", "", "ports: [" + ports[0] + "]", "ports: [" + ports[1] + "]", "ports: [" + ports[2] + ", " + ports[3] + "]"},
	{"", "livenessProbe: {httpGet: {port: 1}}", "livenessProbe: {exec: {command: [a]}}", "livenessProbe: {grpc: {port: 1}}", "livenessProbe: {tcpSocket: {port: 1}}"},
	{"", "lifecycle: {preStop: {sleep: {seconds: 1}}}", "lifecycle: {preStop: {exec: {command: [a]}}}"},
	{"", "volumeMounts: [{name: data, mountPath: /a, subPath: a}]", "volumeMounts: [{name: data, mountPath: /a, subPathExpr: b}]",
		"volumeMounts: [{name: data, mountPath: /a, readOnly: true, recursiveReadOnly: Enabled}]", "volumeMounts: [{name: data, mountPath: /a, readOnly: false}]"},
	{"", "", "resources: {limits: {cpu: 100m}}", "resources: {requests: {cpu: 1}}", "resources: {requests: {cpu: 1}, limits: {cpu: 2}}"},
	{"", "", "securityContext: {privileged: true}", "securityContext: {allowPrivilegeEscalation: false}",
		"securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}", "securityContext: {seccompProfile: {type: RuntimeDefault}}",
		"securityContext: {appArmorProfile: {type: Localhost, localhostProfile: a}}", "securityContext: {appArmorProfile: {type: Unconfined}}"},
}

var ports = []string{
	"{name: http, containerPort: 1}", "{name: http, containerPort: 2}", "{name: dns, containerPort: 1, protocol: UDP}",
	"{name: web, containerPort: 1, protocol: TCP}", "{containerPort: 3}",
}

var volumeSources = []string{
	"emptyDir: {}", "hostPath: {path: /a}", "secret: {secretName: a}", "persistentVolumeClaim: {claimName: a}", "image: {reference: a}",
	"configMap: {name: a, items: [{key: a, path: a}]}", "configMap: {name: b, items: [{key: b, path: a}]}",
	"downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}",
	"downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: app, resource: limits.cpu}}]}",
	"projected: {sources: [{secret: {name: a}}]}", "projected: {sources: [{configMap: {name: a}}]}",
}

// sampleMerge returns a valid pod, and an operation that merges something valid into it.
func sampleMerge(random *rand.Rand) (pod, operation string) {
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	container := func() string {
		fields := []string{"name: app"}
		for _, choices := range containerFields {
			fields = append(fields, pick(choices))
		}
		return "{" + strings.Join(slices.DeleteFunc(fields, func(f string) bool { return f == "" }), ", ") + "}"
	}
	volume := func() string { return "{name: data, " + pick(volumeSources) + "}" }
	pod = "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: a}, spec: {containers: [" + container() + "], volumes: [" + volume() + "]}}"
	return pod, pick([]string{
		"{path: spec.containers, values: [" + container() + "]}",
		"{path: spec.volumes, values: [" + volume() + "]}",
		"{path: 'spec.containers[0].ports', values: [" + pick(ports) + "]}",
	})
}
