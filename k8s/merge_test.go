package k8s

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/upsert/upsert"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func config(operations string) *upsert.Upsert {
	return must(upsert.ParseConfig([]byte("spec: {operations: [" + operations + "]}")))
}

// A merge is refused, or it gives a pod that Kubernetes can decode and that breaks none of the rules
// in faults. Those are written against the Go types, and share nothing with the library's table.
func TestMergesAreRefusedOrValid(t *testing.T) {
	const count = 3000
	random := rand.New(rand.NewPCG(1, 2))
	refused := 0
	for range count {
		input, operation := sampleMerge(random)
		text, _, err := config(operation).Rewrite([]byte(input))
		if errors.Is(err, upsert.ErrAmbiguous) {
			refused++
			continue
		}
		var pod corev1.Pod
		if err := errors.Join(err, yaml.UnmarshalStrict(text, &pod)); err != nil {
			t.Fatalf("%s\non %s: %v", operation, input, err)
		}
		if found := faults(&pod.Spec); found != nil {
			t.Fatalf("%s\non %s\ngives %s: %v", operation, input, text, found)
		}
	}
	// The samples are chosen to collide, and still most must go through.
	t.Logf("%d of %d refused", refused, count)
	if refused == 0 || refused > count/3 {
		t.Error("that is too few or too many")
	}
}

func faults(spec *corev1.PodSpec) (found []string) {
	check := func(what string, ok bool) {
		if !ok {
			found = append(found, what)
		}
	}
	for _, v := range spec.Volumes {
		check("volume sources", setFields(v.VolumeSource) == 1)
		if v.DownwardAPI != nil {
			for _, item := range v.DownwardAPI.Items {
				check("downwardAPI sources", (item.FieldRef == nil) != (item.ResourceFieldRef == nil))
			}
		}
	}

	c := spec.Containers[0]
	check("probe handlers", c.LivenessProbe == nil || setFields(c.LivenessProbe.ProbeHandler) == 1)
	check("lifecycle handlers", c.Lifecycle == nil || setFields(*c.Lifecycle.PreStop) == 1)
	check("two scripts", !slices.Contains(c.Args, "run a") || !slices.Contains(c.Args, "run b"))
	check("two ports as flags", !slices.Contains(c.Args, "--port") || !slices.Contains(c.Args, "--port=1"))
	limit := c.Resources.Limits.Cpu()
	check("request above limit", limit.IsZero() || c.Resources.Requests.Cpu().Cmp(*limit) <= 0)
	for i, e := range c.Env {
		check("variable sources", e.ValueFrom == nil || e.Value == "" && setFields(*e.ValueFrom) == 1)
		check("variable order", e.Value != "$(B)" || slices.ContainsFunc(c.Env[:i], func(b corev1.EnvVar) bool { return b.Name == "B" }))
	}
	for _, m := range c.VolumeMounts {
		check("sub-paths", m.SubPath == "" || m.SubPathExpr == "")
		check("recursiveReadOnly", m.RecursiveReadOnly == nil || m.ReadOnly)
	}
	names := map[string]bool{}
	for _, p := range c.Ports {
		check(fmt.Sprint("port name ", p.Name), p.Name == "" || !names[p.Name])
		names[p.Name] = true
	}
	if s := c.SecurityContext; s != nil {
		check("privileges", s.Privileged == nil || s.AllowPrivilegeEscalation == nil)
		check("seccomp", s.SeccompProfile == nil || (s.SeccompProfile.Type == "Localhost") == (s.SeccompProfile.LocalhostProfile != nil))
		check("AppArmor", s.AppArmorProfile == nil || (s.AppArmorProfile.Type == "Localhost") == (s.AppArmorProfile.LocalhostProfile != nil))
	}
	return found
}

func setFields(union any) (count int) {
	for _, field := range reflect.ValueOf(union).Fields() {
		if !field.IsZero() {
			count++
		}
	}
	return count
}
