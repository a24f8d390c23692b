package upsert

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// The embedded schema is that of Kubernetes 1.21.
func TestListRulesAgreeWithSchema(t *testing.T) {
	// Where the table differs on purpose, and why.
	differs := map[string]string{
		"claims":               "newer than the schema",
		"resizePolicy":         "newer than the schema",
		"resourceClaims":       "newer than the schema",
		"schedulingGates":      "newer than the schema",
		"subjects":             "atomic in the schema, but a subject is its name, kind and namespace",
		"sysctls":              "atomic in the schema, but validation refuses a repeated name",
		"volumeClaimTemplates": "atomic in the schema, but the controller keys claims by name",
		"addresses":            "keyed in the schema, but only in a status; elsewhere the name has other meanings",
		"conditions":           "keyed in the schema, but only in a status",
		"podIPs":               "keyed in the schema, but only in a status",
		"drivers":              "keyed in the schema, but the kubelet writes it",
	}
	inSchema := map[string]map[string]bool{}
	for id, definition := range openapi.Schema().Definitions {
		for name, property := range definition.Properties {
			if _, fields := (&openapi.ResourceSchema{Schema: &property}).PatchStrategyAndKeyList(); len(fields) > 0 &&
				property.Type.Contains("array") && strings.HasPrefix(id, "io.k8s.api") && !strings.Contains(id, "Kustomization") {
				if inSchema[name] == nil {
					inSchema[name] = map[string]bool{}
				}
				inSchema[name][strings.Join(fields, ", ")] = true
			}
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(listRules)), slices.Collect(maps.Keys(inSchema))) {
		ours := map[string]bool{}
		for _, k := range listRules[name].keys {
			ours[k.String()] = true
		}
		if agree := maps.Equal(ours, inSchema[name]); agree != (differs[name] == "") {
			t.Errorf("%s: the table has %v, the schema %v, and the stated difference is %q", name, ours, inSchema[name], differs[name])
		}
	}

	volume := openapi.Schema().Definitions["io.k8s.api.core.v1.Volume"]
	want := append(slices.Collect(maps.Keys(volume.Properties)), "image") // Newer than the schema.
	got := append([]string{"name"}, listRules["volumes"].oneOf...)
	if !slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))) {
		t.Errorf("a volume has %v, and the table %v", want, got)
	}
}
