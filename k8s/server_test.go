package k8s

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	admissionregistration "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	apps "k8s.io/kubernetes/pkg/apis/apps/v1"
	authentication "k8s.io/kubernetes/pkg/apis/authentication/v1"
	autoscalingv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"
	autoscalingv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	batch "k8s.io/kubernetes/pkg/apis/batch/v1"
	certificates "k8s.io/kubernetes/pkg/apis/certificates/v1"
	core "k8s.io/kubernetes/pkg/apis/core/v1"
	discovery "k8s.io/kubernetes/pkg/apis/discovery/v1"
	flowcontrol "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	networking "k8s.io/kubernetes/pkg/apis/networking/v1"
	node "k8s.io/kubernetes/pkg/apis/node/v1"
	policy "k8s.io/kubernetes/pkg/apis/policy/v1"
	rbac "k8s.io/kubernetes/pkg/apis/rbac/v1"
	devices "k8s.io/kubernetes/pkg/apis/resource/v1"
	scheduling "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	storage "k8s.io/kubernetes/pkg/apis/storage/v1"
)

// scheme has the stable kinds, with the API server's own defaulting.
var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	all := runtime.NewSchemeBuilder(
		admissionregistration.AddToScheme, apps.AddToScheme, authentication.AddToScheme, autoscalingv1.AddToScheme,
		autoscalingv2.AddToScheme, batch.AddToScheme, certificates.AddToScheme, core.AddToScheme, discovery.AddToScheme,
		flowcontrol.AddToScheme, networking.AddToScheme, node.AddToScheme, policy.AddToScheme, rbac.AddToScheme,
		devices.AddToScheme, scheduling.AddToScheme, storage.AddToScheme, apiextensionsv1.AddToScheme, apiregistrationv1.AddToScheme)
	must(0, all.AddToScheme(s))
	return s
}()

// kinds lists the kinds of resources, in a fixed order.
func kinds() (all []schema.GroupVersionKind) {
	for kind, t := range scheme.AllKnownTypes() {
		if _, isResource := t.FieldByName("ObjectMeta"); isResource && kind.Version != runtime.APIVersionInternal {
			all = append(all, kind)
		}
	}
	slices.SortFunc(all, func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) })
	return all
}

type object = map[string]any

// convert copies one value into another through JSON.
func convert[T any](from any, to T) T {
	must(0, json.Unmarshal(must(json.Marshal(from)), to))
	return to
}

// typed returns an object as its Go type.
func typed(o object) runtime.Object {
	return convert(o, must(scheme.New(schema.FromAPIVersionAndKind(o["apiVersion"].(string), o["kind"].(string)))))
}

// stored returns an object as the server would give it back: decoded into its Go type, and defaulted.
func stored(o object) object {
	t := typed(o)
	scheme.Default(t)
	return *convert(t, new(object))
}

// The choices for the strings on which a default depends, by the field's name.
var choices = map[string][]string{
	"Image":           {"app", "app:1", "app:latest", "host:5000/app", "app@sha256:" + strings.Repeat("a", 64), "app:latest@sha256:" + strings.Repeat("a", 64)},
	"Reference":       {"app", "app:1"},
	"Kind":            {"User", "Group", "ServiceAccount"},
	"Type":            {"Container", "RollingUpdate", "Recreate", "OnDelete", "LoadBalancer", "NodePort", "ClusterIP", "ExternalName"},
	"SessionAffinity": {"ClientIP"},
	"AllocationMode":  {"All", "ExactCount"},
	"Protocol":        {"TCP", "UDP"},
}

// These are left out of samples: no operation writes them, or the server sets them from the clock or
// from outside their object.
var unsampled = []string{"Status", "TypeMeta", "ObjectMeta", "Schema", "TimeAdded", "Taints", "Taint", "HostNetwork", "DeprecatedServiceAccount", "SessionAffinityConfig"}

// Of these types, only one field may be set.
var unions = []string{"VolumeSource", "PersistentVolumeSource", "ProbeHandler", "LifecycleHandler", "EnvVarSource", "VolumeProjection"}

// sample returns an object of a kind, with about a third of its fields set.
func sample(random *rand.Rand, kind schema.GroupVersionKind) object {
	t := must(scheme.New(kind))
	fill(random, reflect.ValueOf(t).Elem(), "")
	t.GetObjectKind().SetGroupVersionKind(kind)
	return *convert(t, new(object))
}

func fill(random *rand.Rand, v reflect.Value, name string) {
	switch v.Addr().Interface().(type) {
	case *resource.Quantity:
		v.Set(reflect.ValueOf(*resource.NewQuantity(random.Int64N(2)+1, resource.DecimalSI)))
		return
	case *intstr.IntOrString:
		v.Set(reflect.ValueOf(intstr.FromInt32(random.Int32N(2) + 1)))
		return
	case *metav1.Time, *metav1.MicroTime, *metav1.Duration, *runtime.RawExtension:
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		if slices.Contains(unions, v.Type().Name()) {
			fill(random, v.Field(random.IntN(v.NumField())), "")
			return
		}
		for f, field := range v.Fields() {
			isNeeded := f.Type.Kind() == reflect.Struct || !strings.Contains(f.Tag.Get("json"), "omit") || f.Name == "Name"
			if f.IsExported() && !slices.Contains(unsampled, f.Name) && (isNeeded || random.IntN(3) == 0) {
				fill(random, field, f.Name)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(random, v.Elem(), name)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(random, v.Index(0), name)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(random, value, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf([]string{"a.test/a", "a.test/b"}[random.IntN(2)]).Convert(v.Type().Key()), value)
	case reflect.String:
		texts := choices[name]
		if texts == nil {
			texts = []string{"a", "b"}
		}
		v.SetString(texts[random.IntN(len(texts))])
	case reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(random.Int64N(3))
	default:
	}
}
