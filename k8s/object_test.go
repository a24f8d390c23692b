package k8s

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/upsert/upsert"
)

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// deployment has no TypeMeta, as a typed client leaves it.
func deployment() *appsv1.Deployment {
	var d appsv1.Deployment
	must(0, yaml.UnmarshalStrict([]byte(`
metadata: {name: web, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {app: web}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: app:1
        args: [--port=80]
        env: [{name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
        ports: [{name: http, containerPort: 80, protocol: TCP}]
        resources: {limits: {cpu: 500m, memory: 1Gi}}
        livenessProbe: {grpc: {port: 1, service: health}}
        volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]
      volumes: [{name: a, emptyDir: {}}, {name: b, secret: {secretName: b}}]`), &d))
	return &d
}

func TestTypedObject(t *testing.T) {
	d, want := deployment(), deployment()
	cached := *d
	u := upsert.Chain(
		must(upsert.New("$podSpec.containers", upsert.Values(corev1.Container{
			Name: "app", Args: []string{"--trace"},
			LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: 2}}},
		}))),
		must(upsert.New("$podSpec.containers[*].volumeMounts", upsert.Remove(corev1.VolumeMount{Name: "a"}))),
		must(upsert.New("$podSpec.volumes", upsert.Values(corev1.Volume{Name: "b", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}))))
	same(t, "changes", 3, len(must(u.ApplyTo(d)).Changes))
	same(t, "a shallow copy from before", want, &cached)

	spec := &want.Spec.Template.Spec
	spec.Containers[0].Args = []string{"--port=80", "--trace"}
	spec.Containers[0].LivenessProbe.GRPC.Port = 2
	spec.Containers[0].VolumeMounts = spec.Containers[0].VolumeMounts[1:]
	spec.Volumes[1].VolumeSource = spec.Volumes[0].VolumeSource
	same(t, "object", want, d)
	same(t, "changes of a second run", 0, len(must(u.ApplyTo(d)).Changes))
}

func TestTypesHoldWithoutTypeMeta(t *testing.T) {
	policy := &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{}}}}
	for _, c := range []struct {
		object    runtime.Object
		operation string
		cause     error
	}{
		{deployment(), `{path: spec.tolerations, values: [{key: a}]}`, upsert.ErrNotFound},
		{deployment(), `{path: $podSpec.containers, values: [{name: app, later: 1}]}`, upsert.ErrNotFound},
		{policy, `{path: "spec.ingress[*].ports", values: [{port: 80}]}`, upsert.ErrAmbiguous},
	} {
		before := c.object.DeepCopyObject()
		_, err := config(c.operation).ApplyTo(c.object)
		same(t, "cause for "+c.operation, true, errors.Is(err, c.cause))
		same(t, "object after the error", before, c.object)
	}
}

func TestReconcileSettles(t *testing.T) {
	u := config(`{path: $podSpec.containers, values: [{name: app, resources: {limits: {cpu: 0.5}},
		env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], ports: [{containerPort: 80}]}]}`)
	loose := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(deployment()))}
	loose.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	for _, object := range []any{deployment(), loose} {
		same(t, "changes", 0, len(must(u.ApplyTo(object)).Changes))
	}

	must(config(`{target: {kind: Deployment}, path: "$podSpec.containers[0].ports", values: [{containerPort: 81}]}`).ApplyTo(loose))
	var d appsv1.Deployment
	must(0, runtime.DefaultUnstructuredConverter.FromUnstructured(loose.DeepCopy().Object, &d)) // DeepCopy panics on an int.
	same(t, "port", 81, d.Spec.Template.Spec.Containers[0].Ports[1].ContainerPort)
}

func TestKubectlReadsAnyJoinedFiles(t *testing.T) {
	files := map[string]int{
		"a: 1": 1, "# c\n": 0, "a: 1\r\n---\r\nb: 1\r\n": 2, "a: 1\r---\rb: 1\r": 2, "\ufeffa: 1\n": 1, "\xff\xfea\x00:\x00 \x001\x00": 1,
		`{"a": "\/\ud83d\ude00"}`: 1, "\n " + `{"a": 1}{"a": 2}`: 2, "{a: 1}\n": 1, "--- {a: 1}\n": 1, "a: 1\n...\nb: 1\n...\n": 2, "a: |\n  b": 1,
	}
	stream := config(`{path: l, values: [a]}`).Stream()
	for first, firstCount := range files {
		for second, secondCount := range files {
			var joined bytes.Buffer
			must(0, upsert.Join(&joined, must(stream.RewriteFile([]byte(first))), must(stream.RewriteFile([]byte(second)))))
			text, count := joined.String(), 0
			for decoder := kubeyaml.NewYAMLOrJSONDecoder(&joined, 4096); ; {
				var object map[string]any
				err := decoder.Decode(&object)
				if errors.Is(err, io.EOF) {
					break
				}
				same(t, "error in "+text, nil, err)
				count += min(len(object), 1)
			}
			same(t, "documents in "+text, firstCount+secondCount, count)
		}
	}
}

func TestKindsNeedNoTypeMeta(t *testing.T) {
	u := config(`{target: {group: apps, kind: Deployment, name: web}, path: "$podSpec.containers[0].args", values: [--trace]},
		{target: {kind: Pod, version: v1}, path: metadata.finalizers, values: [a]}`)
	items := []appsv1.Deployment{{}, *deployment()}
	list, slice, pod := &appsv1.DeploymentList{Items: items}, items, &corev1.Pod{}
	for _, object := range []any{deployment(), list, &slice, &corev1.PodList{Items: []corev1.Pod{{}}}, &[]runtime.Object{&corev1.Service{}, pod}} {
		same(t, fmt.Sprintf("changes to a %T", object), 1, len(must(u.ApplyTo(object)).Changes))
		same(t, "changes of a second run", 0, len(must(u.ApplyTo(object)).Changes))
	}
	same(t, "an item", []string{"--port=80", "--trace"}, list.Items[1].Spec.Template.Spec.Containers[0].Args)
	same(t, "the slice that it came from", *deployment(), items[1])
	same(t, "a pod in a slice", corev1.Pod{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"a"}}}, *pod)
	_, err := u.ApplyTo(&[]string{"a"})
	same(t, "whether a slice of strings is refused", true, errors.Is(err, upsert.ErrWrongType))
}

func TestZeroPortOverwritesNothing(t *testing.T) {
	d := deployment()
	probe := func(action corev1.HTTPGetAction) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &action}}
	}
	d.Spec.Template.Spec.Containers[0].ReadinessProbe = probe(corev1.HTTPGetAction{Port: intstr.FromInt32(80)})
	value := corev1.Container{Name: "app", ReadinessProbe: probe(corev1.HTTPGetAction{Path: "/ready"})}
	must(must(upsert.New("$podSpec.containers", upsert.Values(value))).ApplyTo(d))
	same(t, "probe", probe(corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(80)}), d.Spec.Template.Spec.Containers[0].ReadinessProbe)
}

func TestValuesAreComparedAsGoHoldsThem(t *testing.T) {
	type window struct {
		Days   []string        `json:"days,omitempty"`
		Length metav1.Duration `json:"length"`
		Pause  metav1.Duration `json:"pause"`
		Weight int             `json:"weight"`
	}
	var custom struct {
		Sidecars []corev1.Container `json:"sidecars"`
		Windows  []window           `json:"windows"`
	}
	custom.Sidecars = []corev1.Container{{Name: "a", Image: "a"}}
	for object, operations := range map[any]string{
		&rbacv1.Role{}: `{path: rules, values: [{verbs: [get], resources: [pods], resourceNames: []}]}`,
		&custom:        `{path: sidecars, values: [{name: a, args: [80]}]}, {path: windows, values: [{days: [], length: 60s}]}`,
	} {
		same(t, "whether it changes", true, len(must(config(operations).ApplyTo(object)).Changes) > 0)
		same(t, "changes of a second run", 0, len(must(config(operations).ApplyTo(object)).Changes))
	}
	same(t, "a field of a Kubernetes type", []corev1.Container{{Name: "a", Image: "a", Args: []string{"80"}}}, custom.Sidecars)
}

func TestStatusIsReadOnlyIfAskedFor(t *testing.T) {
	d := liveDeployment(1)
	loose := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(d))}
	for _, object := range []any{d, loose} {
		must(config(`{path: metadata.finalizers, values: [a]}`).ApplyTo(object))
		must(config(`{path: status.conditions, mergeKey: type, values: [{type: T0, reason: b}]}`).ApplyTo(object))
		want := liveDeployment(1)
		want.Finalizers, want.Status.Conditions[0].Reason = []string{"a"}, "b"
		same(t, "object", convert(want, new(map[string]any)), convert(object, new(map[string]any)))
	}
}

// liveDeployment has a spec of 5 kB, and for each manager about 5 kB of managedFields and status.
func liveDeployment(managers int) *appsv1.Deployment {
	d := deployment()
	spec := &d.Spec.Template.Spec
	for i := range 8 {
		spec.Containers = append(spec.Containers, *spec.Containers[0].DeepCopy())
		spec.Containers[i+1].Name = fmt.Sprint("c", i)
	}
	scheme.Default(d)
	for i := range managers {
		fields := map[string]any{}
		for j := range 70 {
			fields[fmt.Sprintf(`k:{"name":"c%d"}`, j)] = map[string]any{".": struct{}{}, "f:image": struct{}{}, "f:name": struct{}{}}
		}
		d.ManagedFields = append(d.ManagedFields, metav1.ManagedFieldsEntry{Manager: fmt.Sprint(i), FieldsV1: convert(fields, new(metav1.FieldsV1))})
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: appsv1.DeploymentConditionType(fmt.Sprint("T", i)), Status: "True"})
	}
	return d
}

func BenchmarkApplyTo(b *testing.B) {
	const rounds = 200
	const edit = `path: "$podSpec.containers[*].env", values: [{name: ZONE, value: north}]`
	for _, managers := range []int{0, 1, 10} {
		settled := liveDeployment(managers)
		must(config("{" + edit + "}").ApplyTo(settled))
		for _, c := range []struct {
			name, target string
			object       *appsv1.Deployment
		}{{"unselected", "target: {name: db}, ", settled}, {"unchanged", "", settled}, {"changed", "", liveDeployment(managers)}} {
			u := config("{" + c.target + edit + "}")
			b.Run(fmt.Sprint(c.name, "/", len(must(json.Marshal(c.object)))/1000, "kB"), func(b *testing.B) {
				d := new(appsv1.Deployment)
				timed := func(work func()) float64 {
					start := time.Now()
					for range rounds {
						*d = *c.object
						work()
					}
					return time.Since(start).Seconds()
				}
				var ratios []float64
				for b.Loop() {
					ratios = append(ratios, timed(func() { must(u.ApplyTo(d)) })/timed(func() { must(json.Marshal(d)) }))
				}
				slices.Sort(ratios)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ratios[len(ratios)/2], "time/Marshal")
			})
		}
	}
}
