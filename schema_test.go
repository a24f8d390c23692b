package upsert_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/upsert/upsert"
)

func resource(apiVersion, kind, fields string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", " + fields + "}"
}

func policy(rule string) string {
	return resource("networking.k8s.io/v1", "NetworkPolicy", "spec: {ingress: ["+rule+"]}")
}

// merge is an operation that merges fields into the container of app.
func merge(fields string, options ...string) string {
	return "{path: spec.containers, values: [{name: app, " + fields + "}], " + strings.Join(options, ", ") + "}"
}

// Each refusal says what to write instead, and following that advice works.
func TestAdviceWorks(t *testing.T) {
	const replace, env = "onMatch: replace", `path: "spec.containers[0].env"`
	for _, c := range []struct {
		why, input, refused string
		cause               error
		words               string // Of the message, parted by "|".
		advised, want       string
	}{
		{"a misspelt field", app(""), `{path: "spec.containers[0].Arg", values: [a]}`, upsert.ErrNotFound, "did you mean args?",
			`{path: "spec.containers[0].args", values: [a]}`, app("args: [a]")},
		{"a misspelt field before an index", app(""), `{path: "spec.contianers[0].args", values: [a]}`, upsert.ErrNotFound, `did you mean containers?`,
			`{path: "spec.containers[0].args", values: [a]}`, app("args: [a]")},
		{"a field at another level", pod(""), `{path: spec.sysctls, values: [{name: a}]}`, upsert.ErrNotFound, "Pod has it at spec.securityContext.sysctls",
			`{path: spec.securityContext.sysctls, values: [{name: a}]}`, pod("securityContext: {sysctls: [{name: a}]}")},
		{"a newer field", pod(""), `{path: spec.later.l, values: [a]}`, upsert.ErrNotFound, `write ["later"]`,
			`{path: 'spec["later"].l', values: [a]}`, pod("later: {l: [a]}")},
		{"a misspelt filter that would take all", app(""), `{path: "spec.containers[nme!=app].args", values: [a]}`, upsert.ErrNotFound, "did you mean name?",
			`{path: "spec.containers[name!=app].args", values: [a]}`, app("")},
		{"a number for text", app(""), `{` + env + `, values: [{name: A, value: 1.50}]}`, upsert.ErrWrongType, `values[0]: value: expected a string|write "1.50"`,
			`{` + env + `, values: [{name: A, value: "1.50"}]}`, app(`env: [{name: A, value: "1.50"}]`)},
		{"yes for true", app(""), merge("volumeMounts: [{name: a, mountPath: /a, readOnly: yes}]"), upsert.ErrWrongType, "readOnly|write true",
			merge("volumeMounts: [{name: a, mountPath: /a, readOnly: true}]"), app("volumeMounts: [{name: a, mountPath: /a, readOnly: true}]")},
		{"text for a number", app(""), merge(`ports: [{containerPort: "80"}]`), upsert.ErrWrongType, "write 80",
			merge("ports: [{containerPort: 80}]"), app("ports: [{containerPort: 80}]")},
		{"a pattern that could never fit", app("ports: [{containerPort: 80}]"), `{path: "spec.containers[0].ports", remove: [{containerPort: "80"}]}`, upsert.ErrWrongType, "remove[0]|write 80",
			`{path: "spec.containers[0].ports", remove: [{containerPort: 80}]}`, app("ports: []")},
		{"a scalar for a list", app(""), merge("command: sh"), upsert.ErrWrongType, `write ["sh"]`, merge("command: [sh]"), app("command: [sh]")},
		{"a name for an object", pod(""), `{path: spec.imagePullSecrets, values: [a]}`, upsert.ErrWrongType, `write {name: "a"}`,
			`{path: spec.imagePullSecrets, values: [{name: "a"}]}`, pod("imagePullSecrets: [{name: a}]")},
		{"no key", app("image: a"), `{path: spec.containers, values: [{image: a, tty: true}]}`, upsert.ErrWrongType, "has no name|mergeKey",
			`{path: spec.containers, mergeKey: image, values: [{image: a, tty: true}]}`, app("image: a, tty: true")},
		{"no key in what ? adds", pod(""), `{path: "spec.initContainers[*]?.args", values: [a]}`, upsert.ErrWrongType, "[name=...]?",
			`{path: "spec.initContainers[name=1]?.args", values: [a]}`, pod(`initContainers: [{name: "1", args: [a]}]`)},
		{"a port's name", app("ports: [{name: a, containerPort: 1}, {containerPort: 2}]"), `{path: "spec.containers[0].ports", values: [{name: a, containerPort: 2}]}`,
			upsert.ErrAmbiguous, "already named|another name", `{path: "spec.containers[0].ports", values: [{name: b, containerPort: 2}]}`,
			app("ports: [{name: a, containerPort: 1}, {name: b, containerPort: 2}]")},
		{"a port of the host", app("ports: [{containerPort: 1, hostPort: 1}]"), `{path: spec.containers, values: [{name: b, ports: [{containerPort: 2, hostPort: 1}]}]}`,
			upsert.ErrAmbiguous, "same port of the host|choose another", `{path: spec.containers, values: [{name: b, ports: [{containerPort: 2, hostPort: 2}]}]}`,
			pod("containers: [{name: app, ports: [{containerPort: 1, hostPort: 1}]}, {name: b, ports: [{containerPort: 2, hostPort: 2}]}]")},
		{"a policy's last peer", policy("{from: [{podSelector: {}}]}"), `{path: "spec.ingress[0].from", remove: [{podSelector: {}}]}`, upsert.ErrAmbiguous, "exact: true and no values",
			`{path: "spec.ingress[0].from", exact: true, values: []}`, policy("{from: []}")},
		{"a policy's first port", policy("{}"), `{path: "spec.ingress[*].ports", values: [{port: 80}]}`, upsert.ErrAmbiguous, "narrow the rule|exact",
			`{path: "spec.ingress[*].ports", exact: true, values: [{port: 80}]}`, policy("{ports: [{port: 80}]}")},
		{"a policy's ports in a merge", policy("{from: [], ports: [{port: 80}]}"), `{path: spec.ingress, mergeKey: from, values: [{from: [], ports: null}]}`, upsert.ErrAmbiguous, "allows everything",
			`{path: "spec.ingress[0].ports", exact: true, values: []}`, policy("{from: [], ports: []}")},
		{"a foreign field", `secrets: [{name: a, parameter: p}]`, `{path: secrets, onMatch: keep, values: [{name: a}]}`, upsert.ErrAmbiguous, "ObjectReference|mergeKey",
			`{path: secrets, mergeKey: [name, parameter], values: [{name: a}]}`, `secrets: [{name: a, parameter: p}, {name: a}]`},
		{"a source beside another", pod("volumes: [{name: a, emptyDir: {}}]"), `{path: "spec.volumes[*].secret.items", values: [{key: k, path: p}]}`, upsert.ErrAmbiguous, "secret beside emptyDir|[?(@.secret)]",
			`{path: "spec.volumes[?(@.secret)].secret.items", values: [{key: k, path: p}]}`, pod("volumes: [{name: a, emptyDir: {}}]")},
		{"a value beside valueFrom", `env: [{name: A, valueFrom: {}}]`, `{path: 'env[name=A]?.value.split(",")', values: [a]}`, upsert.ErrAmbiguous, "value beside valueFrom|whole element",
			`{path: env, values: [{name: A, value: a}]}`, `env: [{name: A, value: a}]`},
		{"two sources in one value", pod(""), `{path: spec.volumes, values: [{name: a, emptyDir: {}, secret: {}}]}`, upsert.ErrAmbiguous, "delete one",
			`{path: spec.volumes, values: [{name: a, secret: {}}]}`, pod("volumes: [{name: a, secret: {}}]")},
		{"a request above the old limit", app("resources: {limits: {memory: 1G}}"), merge("resources: {requests: {memory: 1Gi}}"), upsert.ErrAmbiguous, "above its limit|null",
			merge("resources: {requests: {memory: 1Gi}, limits: null}"), app("resources: {requests: {memory: 1Gi}}")},
		{"privileges against the old context", app("securityContext: {allowPrivilegeEscalation: false}"), merge("securityContext: {privileged: true}"), upsert.ErrAmbiguous, "privileged|" + replace,
			merge("securityContext: {privileged: true}", replace), app("securityContext: {privileged: true}")},
		{"a changed command", app("command: [a], args: [--a]"), merge("command: [b], args: [--b]"), upsert.ErrAmbiguous, "command changes|" + replace,
			merge("command: [b], args: [--b]", replace), app("command: [b], args: [--b]")},
		{"a subcommand", app("args: [serve, --a]"), merge("args: [migrate]", "mergeKey: name"), upsert.ErrAmbiguous, "plain word|exact|!serve",
			`{path: "spec.containers[0].args", exact: true, values: [migrate]}`, app("args: [migrate]")},
		{"a flag's other value", app("args: [--a, p, --b]"), merge("args: [--a=q]"), upsert.ErrAmbiguous, "byFlag",
			merge("args: [--a=q]", "byFlag: true", "mergeKey: name"), app("args: [--a=q, --b]")},
		{"access modes", `volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [A]}}]`, `{path: volumeClaimTemplates, values: [{metadata: {name: a}, spec: {accessModes: [B]}}]}`,
			upsert.ErrAmbiguous, "operation of its own", `{path: "volumeClaimTemplates[0].spec.accessModes", values: [B]}`, `volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [A, B]}}]`},
		{"a reference to a later variable", `env: [{name: URL}, {name: HOST}]`, `{path: env, values: [{name: URL, value: $(HOST)}]}`, upsert.ErrAmbiguous, "remove it in an earlier operation|after: {name: HOST}",
			`{path: env, remove: [{name: URL}]}, {path: env, after: {name: HOST}, values: [{name: URL, value: $(HOST)}]}`, `env: [{name: HOST}, {name: URL, value: $(HOST)}]`},
		{"no pod spec", resource("a.test/v1", "Kind1", "spec: {}"), `{target: {kind: Kind1|Kind2}, path: $podSpec.l, values: [a]}`, upsert.ErrNotFound, "write out the path",
			`{target: {kind: Kind1|Kind2}, path: spec.l, values: [a]}`, resource("a.test/v1", "Kind1", "spec: {l: [a]}")},
		{"base64", resource("v1", "Secret", "type: Opaque"), `{path: 'data.a.split(",")', values: [a]}`, upsert.ErrWrongType, ".base64()",
			`{path: 'data.a.base64().split(",")', values: [a]}`, resource("v1", "Secret", "type: Opaque, data: {a: YQ==}")},
	} {
		t.Run(c.why, func(t *testing.T) {
			u, err := config(c.refused)
			if err == nil {
				_, err = apply(t, u, parse(t, c.input), true)
			}
			mentions(t, err, strings.Split(c.words, "|")...)
			same(t, "cause of "+err.Error(), true, errors.Is(err, c.cause))
			same(t, "result of the advice", data(t, c.want), data(t, must(rewrite(must(config(c.advised)), c.input))))
		})
	}
}

func TestTypes(t *testing.T) {
	slice := func(ports string) string { return resource("discovery.k8s.io/v1", "EndpointSlice", "ports: "+ports) }
	ingress := func(paths string) string {
		return resource("networking.k8s.io/v1", "Ingress", "spec: {rules: [{http: {paths: ["+paths+"]}}]}")
	}
	experiment := func(fields string) string {
		return resource("argoproj.io/v1alpha1", "Experiment", "spec: {templates: [{name: a}, {template: {spec: {"+fields+"}}}]}")
	}
	const fieldRef = "env: [{name: A, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: p}}}]"
	runEdits(t, []edit{
		{"a field that is there is trusted", `{path: spec.later, values: [a]}`, pod("later: null"), pod("later: [a]"), nil},
		{"so is one that newFields names", `{path: spec.containers, newFields: [later], values: [{name: app, later: 1}]}`, app(""), app("later: 1"), nil},
		{"a scalar field, even for a removal", `{path: "spec.containers[0].imagePullPolicy", remove: [a]}`, app(""), `a string|only lists`, upsert.ErrWrongType},
		{"a scalar in every element", `{path: "spec.containers[*].image", values: [a]}`, app("image: b"), `kustomize patch`, upsert.ErrWrongType},
		{"a nested element without its key", merge("ports: [{name: a}]"), app(""), `ports: elements[0]|containerPort|!mergeKey`, upsert.ErrWrongType},
		{"a field of a list", `{path: spec.volumes.l, values: [a]}`, pod(""), `at spec.volumes|this is a list`, upsert.ErrWrongType},
		{"a document in a number", `{path: spec.priority.yaml(), values: [a]}`, pod(""), `an integer`, upsert.ErrWrongType},
		{"a list in a map of strings", `{path: metadata.labels.a, values: [a]}`, pod(""), `a string`, upsert.ErrWrongType},
		{"a ? follows the type", `{path: 'spec.containers[0].env[name=A][value=1]?.value.split(",")', values: [1]}`, app(""), app(""), nil},
		{"a condition on an absent object", `{path: "spec.securityContext[runAsUser!=0].supplementalGroups", values: [1]}`, pod(""), pod("securityContext: {supplementalGroups: [1]}"), nil},
		{"a policy's ports have no key", `{path: "spec.ingress[0].ports", values: [{port: 80, endPort: 90}, {port: 80, protocol: TCP}]}`,
			policy("{ports: [{port: 80}]}"), policy("{ports: [{port: 80}, {port: 80, endPort: 90}]}"), nil},
		{"a new rule may get its first port", `{path: "spec.ingress[*]?.ports", values: [{port: 80}]}`, policy(""), policy("{ports: [{port: 80}]}"), nil},
		{"a first peer through ?", `{path: "spec.ingress[0].from[*]?.ipBlock.except", values: [a]}`, policy("{}"), `narrow the rule`, upsert.ErrAmbiguous},
		{"a policy's port is swapped", `{path: "spec.ingress[0].ports", remove: [{port: 80}], values: [{port: 81}]}`, policy("{ports: [{port: 80}]}"), policy("{ports: [{port: 81}]}"), nil},
		{"a slice's ports go by name", `{path: ports, values: [{name: a, port: 2}, {port: 4}]}`, slice("[{name: a, port: 1}, {port: 3}]"), slice("[{name: a, port: 2}, {port: 4}]"), nil},
		{"a default is no change", merge("env: [{name: A, valueFrom: {fieldRef: {fieldPath: p}}}]"), app(fieldRef), app(fieldRef), nil},
		{"an equal quantity is no change", merge("resources: {limits: {cpu: 0.5, memory: 1024Mi}}"), app("resources: {limits: {cpu: 500m, memory: 1Gi}}"), app("resources: {limits: {cpu: 500m, memory: 1Gi}}"), nil},
		{"a toleration without a key", `{path: spec.tolerations, values: [{operator: Exists, effect: NoExecute, tolerationSeconds: 2}]}`,
			pod("tolerations: [{operator: Exists, effect: NoExecute}]"), pod("tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 2}]"), nil},
		{"a backend's port", `{path: "spec.rules[0].http.paths", values: [{path: /, pathType: Exact, backend: {service: {port: {name: a}}}}]}`,
			ingress("{path: /, pathType: Exact, backend: {service: {name: s, port: {number: 1}}}}"), ingress("{path: /, pathType: Exact, backend: {service: {name: s, port: {name: a}}}}"), nil},
		{"subPath", merge("volumeMounts: [{mountPath: /a, subPathExpr: b}]"), app("volumeMounts: [{name: a, mountPath: /a, subPath: a}]"), app("volumeMounts: [{name: a, mountPath: /a, subPathExpr: b}]"), nil},
		{"a profile's type", merge("securityContext: {seccompProfile: {type: RuntimeDefault}}"), app("securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}"),
			app("securityContext: {seccompProfile: {type: RuntimeDefault}}"), nil},
		{"an element that was invalid already", merge("resources: {requests: {cpu: 3}}"), app("resources: {requests: {cpu: 2}, limits: {cpu: 1}}"), app("resources: {requests: {cpu: 3}, limits: {cpu: 1}}"), nil},
		{"a pod spec is never created", `{path: $podSpec.l, values: [a]}`, experiment(""), experiment("l: [a]"), nil},
		{"a pattern does not name a kind outright", `{target: {kind: "K.*"}, path: $podSpec.l, values: [a]}`, `kind: Kafka`, `kind: Kafka`, nil},
		{"a built-in kind has no pod spec to miss", `{target: {kind: Service}, path: $podSpec.l, values: [a]}`, resource("v1", "Service", ""), resource("v1", "Service", ""), nil},
	})
}

func TestListsInOtherKinds(t *testing.T) {
	runEdits(t, []edit{
		{"merge rules hold", `{path: extraVolumes, values: [{name: a, secret: {}}]}`, `extraVolumes: [{name: a, emptyDir: {}}]`, `extraVolumes: [{name: a, secret: {}}]`, nil},
		{"nothing is checked", `{path: env, values: [{name: A, value: 1}]}`, `env: [{name: A}]`, `env: [{name: A, value: 1}]`, nil},
		{"an equal element is there", `{path: secrets, values: [{name: a, p: 2}]}`, `secrets: [{name: a, p: 1}, {name: a, p: 2}]`, `secrets: [{name: a, p: 1}, {name: a, p: 2}]`, nil},
		{"another key is added", `{path: secrets, values: [{name: b, p: 1}]}`, `secrets: [{name: a, p: 1}]`, `secrets: [{name: a, p: 1}, {name: b, p: 1}]`, nil},
		{"two values of one key", `{path: secrets, values: [{name: a, p: 1}, {name: a, p: 2}]}`, `a: 1`, `mergeKey`, upsert.ErrAmbiguous},
		{"a key of another type", `{path: ports, values: [{port: "1", protocol: A}]}`, `ports: [{port: "1", protocol: A, name: a}]`, `mergeKey`, upsert.ErrAmbiguous},
		{"a foreign variable is merged, not replaced", `{path: env, mergeKey: name, values: [{name: A, value: b}]}`, `env: [{name: A, secret: true}]`, `env: [{name: A, secret: true, value: b}]`, nil},
		{"no key field is no key", `{path: tolerations, values: [{a: 2}]}`, `tolerations: [{a: 1}]`, `tolerations: [{a: 1}, {a: 2}]`, nil},
		{"args may be objects", `{path: extraArgs, values: [{name: a, value: b}]}`, `a: 1`, `{a: 1, extraArgs: [{name: a, value: b}]}`, nil},
	})
}

func TestNestedLists(t *testing.T) {
	const routes = `{path: l, mergeKey: k, values: [{k: a, r: [{w: 1}, {w: 2}]}]}`
	runEdits(t, []edit{
		{"an empty list is written as given", merge("args: [b, -v, -v]"), app("args: []"), app("args: [b, -v, -v]"), nil},
		{"args that hold the value's stay", merge("args: [--b=1, serve]"), app("args: [serve, --a, --b, '1']"), app("args: [serve, --a, --b, '1']"), nil},
		{"args become a value that holds them", merge("command: [b], args: [serve, --a, --b]"), app("command: [a], args: [--a]"), app("command: [b], args: [serve, --a, --b]"), nil},
		{"only new flags are added", merge("args: [serve, --a=1, --c, d]"), app("args: [serve, --a, '1', --b]"), app("args: [serve, --a, '1', --b, --c, d]"), nil},
		{"a repeated new flag", merge("args: [-v, -v]"), app("args: [--a]"), app("args: [--a, -v, -v]"), nil},
		{"a switch is not its opposite", merge("args: [--a]"), app("args: [--a=false]"), `byFlag`, upsert.ErrAmbiguous},
		{"an empty word", merge(`args: [""]`), app("args: [--a=1]"), `plain word`, upsert.ErrAmbiguous},
		{"names may repeat where Kubernetes lets them", merge("livenessProbe: {httpGet: {httpHeaders: [{name: a, value: a}, {name: a, value: b}]}}"),
			app(""), app("livenessProbe: {httpGet: {httpHeaders: [{name: a, value: a}, {name: a, value: b}]}}"), nil},
		{"two nested ports of one name", `{path: containers, values: [{name: a, ports: [{name: p, containerPort: 1}, {name: p, containerPort: 2}]}]}`, `a: 1`, `same name`, upsert.ErrAmbiguous},
		{"an argument is not a word", merge("args: [p]"), app("args: [--a, p]"), `plain word`, upsert.ErrAmbiguous},
		{"a script after -c", merge("args: [-c, new]"), app("args: [-c, old]"), `byFlag|!old"`, upsert.ErrAmbiguous},
		{"a list that holds the value's stays", routes, `l: [{k: a, r: [{w: 2}, {w: 3}, {w: 1}]}]`, `l: [{k: a, r: [{w: 2}, {w: 3}, {w: 1}]}]`, nil},
		{"a value that holds the list is taken", routes, `l: [{k: a, r: [{w: 2}]}]`, `l: [{k: a, r: [{w: 1}, {w: 2}]}]`, nil},
		{"named elements are joined", `{path: l, mergeKey: k, values: [{k: a, r: [{name: b}]}]}`, `l: [{k: a, r: [{name: a}]}]`, `l: [{k: a, r: [{name: a}, {name: b}]}]`, nil},
		{"but not to unnamed ones", `{path: l, mergeKey: k, values: [{k: a, r: [{name: b}]}]}`, `l: [{k: a, r: [{w: 1}]}]`, `changed version`, upsert.ErrAmbiguous},
		{"byFlag reaches any nested list", `{path: l, mergeKey: k, byFlag: true, values: [{k: a, r: [A=2]}]}`, `l: [{k: a, r: [A=1, B=1]}]`, `l: [{k: a, r: [A=2, B=1]}]`, nil},
	})
}

func TestVariableOrder(t *testing.T) {
	runEdits(t, []edit{
		{"a chain of new variables", `{path: env, values: [{name: C}, {name: B, value: $(C)}, {name: D}]}`, `env: [{name: Z}, {name: A, value: $(B)}]`,
			`env: [{name: Z}, {name: C}, {name: B, value: $(C)}, {name: A, value: $(B)}, {name: D}]`, nil},
		{"among the values", `{path: env, values: [{name: A, value: $(B)}, {name: B}]}`, `env: []`, `env: [{name: B}, {name: A, value: $(B)}]`, nil},
		{"$$ is no reference", `{path: env, values: [{name: B}]}`, `env: [{name: A, value: $$(B)}]`, `env: [{name: A, value: $$(B)}, {name: B}]`, nil},
		{"a variable may name itself", `{path: env, values: [{name: A, value: $(A)b}]}`, `env: []`, `env: [{name: A, value: $(A)b}]`, nil},
		{"a position wins", `{path: env, position: end, values: [{name: B}]}`, `env: [{name: A, value: $(B)}]`, `env: [{name: A, value: $(B)}, {name: B}]`, nil},
		{"a position that breaks a reference", `{path: env, position: start, values: [{name: A, value: $(B)}]}`, `env: [{name: B}]`, `$(B)`, upsert.ErrAmbiguous},
		{"a circle", `{path: env, values: [{name: A, value: $(B)}, {name: B, value: $(A)}]}`, `env: []`, `later`, upsert.ErrAmbiguous},
		{"an entry that ? adds", `{path: 'env[name=B]?.value.split(",")', values: [b]}`, `env: [{name: A, value: $(B)}]`, `env: [{name: B, value: b}, {name: A, value: $(B)}]`, nil},
		{"a part that refers to a later one", `{path: 'env[name=A].value.split(" ")', values: [$(B)]}`, `env: [{name: A, value: a}, {name: B}]`, `$(B)|later`, upsert.ErrAmbiguous},
		{"a duplicate", `{path: env, allowDuplicates: true, values: [{name: A, value: $(B)}]}`, `env: [{name: A}, {name: B}]`, `env: [{name: A}, {name: B}, {name: A, value: $(B)}]`, nil},
		{"inside a merge", merge("env: [{name: B}]"), app("env: [{name: A, value: $(B)}]"), app("env: [{name: B}, {name: A, value: $(B)}]"), nil},
	})
}

func TestOneMeaningOfEquality(t *testing.T) {
	runEdits(t, []edit{
		{"True in a filter", `{path: "l[on=true].m", values: [x]}`, `l: [{"on": True}, {"on": "True"}]`, `l: [{"on": true, m: [x]}, {"on": "True"}]`, nil},
		{"88.0 is 88", `{path: l, values: [88, 1.0, 1000, 1.5]}`, `l: [88.0, 1, 1e3]`, `l: [88.0, 1, 1e3, 1.5]`, nil},
		{"88.0 as a key", `{path: "spec.containers[0].ports", values: [{containerPort: 88}]}`, app("ports: [{containerPort: 88.0}]"), app("ports: [{containerPort: 88.0}]"), nil},
		{"0x50 in a filter", `{path: "l[port=80].m", values: [x]}`, `l: [{port: 0x50}]`, `l: [{port: 80, m: [x]}]`, nil},
		{"True in a merge", `{path: spec.containers, values: [{name: app, securityContext: {allowPrivilegeEscalation: false}}]}`,
			app("securityContext: {privileged: True}"), "privileged=true", upsert.ErrAmbiguous},
		{"True as hostNetwork", `{path: spec.containers, values: [{name: b, ports: [{containerPort: 80}]}]}`,
			pod("hostNetwork: True, containers: [{name: a, ports: [{containerPort: 0x50}]}]"), "port of the host", upsert.ErrAmbiguous},
		{"an exponent and a suffix", `{path: spec.containers, values: [{name: app, resources: {limits: {memory: 1e3Mi}}}]}`,
			app(""), "expected a quantity", upsert.ErrWrongType},
	})
}

func TestDefaults(t *testing.T) {
	const defaulted = `image: "a:1", imagePullPolicy: IfNotPresent, terminationMessagePolicy: File, resources: {}`
	runEdits(t, []edit{
		{"replace would only drop defaults", `{path: spec.containers, onMatch: replace, values: [{name: app, image: "a:1"}]}`, app(defaulted), app(defaulted), nil},
		{"a null would only drop a default", `{path: spec.containers, values: [{name: app, imagePullPolicy: null}]}`, app(defaulted), app(defaulted), nil},
		{"the default of another image", `{path: spec.containers, values: [{name: app, imagePullPolicy: null}]}`,
			app("image: a, imagePullPolicy: IfNotPresent"), app("image: a"), nil},
		{"empty optional fields", `{path: spec.containers, values: [{name: app, tty: false, args: [], resources: {}}]}`, app(""), app(""), nil},
		{"false behind a pointer is a value", `{path: spec.containers, values: [{name: app, securityContext: {privileged: false}}]}`,
			app("securityContext: {}"), app("securityContext: {privileged: false}"), nil},
		{"a default that is asked for is written", `{path: spec.containers, values: [{name: app, imagePullPolicy: Always}]}`,
			app("image: a"), app("image: a, imagePullPolicy: Always"), nil},
		{"an empty prefix", `{path: "spec.containers[0].envFrom", values: [{prefix: "", secretRef: {name: a}}]}`,
			app("envFrom: [{secretRef: {name: a}}]"), app("envFrom: [{secretRef: {name: a}}]"), nil},
		{"a null in a pattern fits a default", `{path: spec.containers, remove: [{name: app, imagePullPolicy: null}]}`, app(defaulted), pod("containers: []"), nil},
		{"exact with a name in an unkeyed list", `{path: l, exact: true, values: [{name: a}]}`, `l: [{name: a, port: 1}]`, "only the key|keep", upsert.ErrAmbiguous},
		{"exact that replaces", `{path: l, exact: true, onMatch: replace, values: [{name: a}]}`, `l: [{name: a, port: 1}]`, `l: [{name: a}]`, nil},
		{"exact with a name twice", `{path: l, exact: true, onMatch: keep, values: [{name: a}, {name: a}]}`, `l: [{name: a, v: 1}]`, `l: [{name: a, v: 1}, {name: a}]`, nil},
		{"exact by a mergeKey", `{path: l, exact: true, onMatch: keep, mergeKey: k, values: [{k: 2}, {k: 3}, {k: 1}]}`,
			`l: [{k: 1, a: 1}, {k: 2, a: 2}, {k: 4}]`, `l: [{k: 2, a: 2}, {k: 3}, {k: 1, a: 1}]`, nil},
	})
}

func TestMoreKinds(t *testing.T) {
	const cronJob = `{apiVersion: batch/v1beta1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a}]}}}}}}`
	const ingress = `{apiVersion: extensions/v1beta1, kind: Ingress, spec: {rules: [{http: {paths: [{path: /, backend: {serviceName: %s}}]}}]}}`
	runEdits(t, []edit{
		{"a Component", `{path: resource, values: [a]}`, `{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}`, "did you mean resources", upsert.ErrNotFound},
		{"a kustomization without its apiVersion", `{path: images, values: [{name: a, newTag: 2}]}`, `{kind: Kustomization}`, `write "2"`, upsert.ErrWrongType},
		{"a CRD", `{path: spec.names.shortName, values: [a]}`, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}`, "shortNames", upsert.ErrNotFound},
		{"an APIService", `{path: metadata.finalizer, values: [a]}`, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService}`, "finalizers", upsert.ErrNotFound},
		{"a beta version", `{path: "$podSpec.containers[*].arg", values: [a]}`, cronJob, "did you mean args", upsert.ErrNotFound},
		{"a beta version that is gone", `{path: spec.metric, values: [a]}`, `{apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler}`, "metrics", upsert.ErrNotFound},
		{"a beta version has its own fields, and the stable keys", `{path: "spec.rules[0].http.paths", values: [{path: /, backend: {serviceName: b}}]}`,
			fmt.Sprintf(ingress, "a"), fmt.Sprintf(ingress, "b"), nil},
	})
}

func TestNearNames(t *testing.T) {
	for name, near := range map[string]bool{
		"runArgs": true, "run-args": true, "run_arg": true, "run_argss": true, "run_agrs": true, "un_args": true,
		"run_argz": false, "run_args2": false, "run_ar": false, `["run_arg"]`: false,
	} {
		_, err := apply(t, must(upsert.New(name, upsert.Values("a"))), parse(t, "run_args: []"), true)
		same(t, "whether "+name+" is refused", near, err != nil)
	}
}

func TestAbsenceAndValidationKeys(t *testing.T) {
	const (
		policy  = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {%s}}`
		service = `{apiVersion: v1, kind: Service, spec: {%s}}`
		limits  = `{apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Pod, max: {cpu: %d}}]}}`
	)
	runEdits(t, []edit{
		{"a first policy type", `{path: spec.policyTypes, values: [Egress]}`, fmt.Sprintf(policy, "podSelector: {}"), "[?(@.policyTypes)]|exact", upsert.ErrAmbiguous},
		{"the filter that is offered", `{path: "spec[?(@.policyTypes)].policyTypes", values: [Egress]}`, fmt.Sprintf(policy, ""), fmt.Sprintf(policy, ""), nil},
		{"exact, which is offered", `{path: spec.policyTypes, exact: true, values: [Egress]}`, fmt.Sprintf(policy, ""), fmt.Sprintf(policy, "policyTypes: [Egress]"), nil},
		{"the last source range", `{path: spec.loadBalancerSourceRanges, remove: [a]}`, fmt.Sprintf(service, "loadBalancerSourceRanges: [a]"), "allows everything", upsert.ErrAmbiguous},
		{"a first metric", `{path: spec.metrics, values: [{type: Pods}]}`, `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}`, "80%", upsert.ErrAmbiguous},
		{"items of something else", `{path: items, values: [a]}`, `{kind: A}`, `{kind: A, items: [a]}`, nil},
		{"limits", `{path: spec.limits, values: [{type: Pod, max: {cpu: 2}}]}`, fmt.Sprintf(limits, 1), fmt.Sprintf(limits, 2), nil},
		{"taints", `{path: spec.taints, values: [{key: a, effect: NoSchedule, value: c}]}`,
			`{apiVersion: v1, kind: Node, spec: {taints: [{key: a, effect: NoSchedule, value: b}]}}`,
			`{apiVersion: v1, kind: Node, spec: {taints: [{key: a, effect: NoSchedule, value: c}]}}`, nil},
	})
}

func TestChangesBesideOtherFields(t *testing.T) {
	service := func(ports string) string { return `{apiVersion: v1, kind: Service, spec: {ports: [` + ports + `]}}` }
	runEdits(t, []edit{
		{"a new port without a name", `{path: spec.ports, values: [{port: 2}]}`, service("{port: 1, name: a}"), "name", upsert.ErrAmbiguous},
		{"after an earlier edit", `{path: spec.ports, values: [{port: 1, nodePort: 1}]}, {path: spec.ports, values: [{port: 2, name: b}]}`,
			service("{port: 1}"), "name", upsert.ErrAmbiguous},
		{"the old port gets a name too", `{path: spec.ports, values: [{port: 1, name: a}, {port: 2, name: b}]}`,
			service("{port: 1}"), service("{port: 1, name: a}, {port: 2, name: b}"), nil},
		{"an init container's name", `{path: spec.containers, values: [{name: a}]}`, pod("initContainers: [{name: a}]"), "initContainers", upsert.ErrAmbiguous},
		{"a container's name, through a ?", `{path: "spec.initContainers[name=app]?.args", values: [a]}`, app(""), "containers already", upsert.ErrAmbiguous},
		{"the last egress rule", `{path: spec.egress, remove: [{to: null}]}`,
			`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {egress: [{ports: [{port: 1}]}]}}`, "policyTypes", upsert.ErrAmbiguous},
	})
}

// crd defines the kind Engine, whose spec has these properties.
func crd(properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: engines.a.test}, spec: {group: a.test,
  names: {kind: Engine}, versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` +
		properties + "}}}}}}]}}\n"
}

func engine(fields string) string {
	return "---\n{apiVersion: a.test/v1, kind: Engine, spec: {" + fields + "}}\n"
}

func objects(properties string) string {
	return "{type: array, items: {type: object, properties: {" + properties + "}}}"
}

func TestCRDs(t *testing.T) {
	const text = "{type: string}"
	known := crd("args: {type: array, items: {type: string}}, ratios: {type: array, items: {type: number}}, " +
		"parents: " + objects("id: "+text+", kind: {type: string, default: Rack}") + ", " +
		"env: " + objects("name: "+text+", value: "+text) + ", " +
		"secrets: " + objects("name: "+text+", parameter: "+text) + ", " +
		"containers: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}, " +
		"volumes: " + objects("name: "+text+", configMap: {type: object, properties: {items: "+objects("key: "+text+", path: "+text)+"}}") + ", " +
		"sites: {type: object, additionalProperties: {type: array, items: {type: integer}}}")
	newer := "---\n" + crd("later: {type: array, items: {type: string}}")
	broken := crd("l: {type: lsit}")
	on := func(operation string) string { return "{target: {kind: Engine}, " + operation + "}" }
	edits := []edit{
		{"a default", on(`path: spec.parents, values: [{id: a}]`), known + engine("parents: [{id: a, kind: Rack}]"), known + engine("parents: [{id: a, kind: Rack}]"), nil},
		{"a field of a value", on(`path: spec.parents, values: [{idd: a}]`), known + engine(""), "Engine.spec.parents[*]|did you mean id", upsert.ErrNotFound},
		{"a type", on(`path: spec.sites.a, values: [a]`), known + engine(""), "integer", upsert.ErrWrongType},
		{"a number", on(`path: spec.ratios, values: [1, 0.5]`), known + engine(""), known + engine("ratios: [1, 0.5]"), nil},
		{"metadata", on(`path: metadata.finalizer, values: [a]`), known + engine(""), "finalizers", upsert.ErrNotFound},
		{"args convert", on(`path: spec.args, values: [80]`), known + engine(""), known + engine(`args: ["80"]`), nil},
		{"a key by name", on(`path: spec.env, values: [{name: A, value: b}]`), known + engine("env: [{name: A, value: a}]"), known + engine("env: [{name: A, value: b}]"), nil},
		{"a key by name, without a schema", on(`path: spec.containers, values: [{name: a, args: [1]}]`),
			known + engine("containers: [{name: a}]"), known + engine(`containers: [{name: a, args: ["1"]}]`), nil},
		{"a name that misleads", on(`path: spec.secrets, values: [{name: a, parameter: b}]`), known + engine("secrets: [{name: a, parameter: a}]"), "mergeKey", upsert.ErrAmbiguous},
		{"the rules of an embedded type", on(`path: "spec.volumes[*].configMap.items", values: [{key: a, path: a}]`),
			known + engine("volumes: [{name: a, configMap: {}}]"), "every key", upsert.ErrAmbiguous},
		{"two releases", on(`path: spec.later, values: [a]`), known + newer + engine(""), known + newer + engine("later: [a]"), nil},
		{"one that cannot be used", on(`path: spec.l, values: [a]`), broken + engine(""), "engines.a.test|lsit", upsert.ErrWrongType},
		{"and is not reached", `{path: $podSpec.volumes, values: [{name: a}]}`, broken + engine(""), broken + engine(""), nil},
		{"a version that it lacks", on(`path: spec.args, values: [a]`), known + strings.Replace(engine(""), "v1", "v2", 1), "engines.a.test|v2", upsert.ErrWrongType},
	}
	runEdits(t, edits)
	for _, e := range edits {
		_, err := rewrite(must(config(e.operations)), e.input)
		same(t, "whether text fails too, for "+e.why, e.cause != nil, err != nil)
	}
}

func TestCRDsFromElsewhere(t *testing.T) {
	known := crd("args: {type: array, items: {type: string}}")
	typo := must(config(`{target: {kind: Engine}, path: spec.arg, values: [a]}`))
	for why, u := range map[string]*upsert.Upsert{
		"nodes":         typo.WithCRDs(parse(t, known)...),
		"a List's text": upsert.Chain(typo.WithCRDFiles([]byte("kind: List\nitems:\n- " + known)).InNamespace("a")),
	} {
		_, err := u.ApplyTo(map[string]any{"apiVersion": "a.test/v1", "kind": "Engine"})
		mentions(t, fmt.Errorf("%s: %w", why, err), "did you mean args")
	}

	repo := must(upsert.FindManifests(inMemory(map[string]string{"a.yaml": engine(""), "b.yaml": known}), []string{"."}))
	_, err := repo.Manifests[0].Rewrite(typo.Stream())
	mentions(t, err, "did you mean args")

	_, err = rewrite(typo, "kind: CustomResourceDefinition\nspec:\n  group: a.test\n  names:\n    kind: Engine\n   x: 1\n"+engine(""))
	mentions(t, err, "CustomResourceDefinition of Engine.a.test", "line 6")
}
