package k8s

import (
	"fmt"
	"os"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/upsert/upsert"
)

func check(err error) { must(0, err) }

func Example_webhook() {
	edits := config(`{target: {namespace: shop}, path: $podSpec.imagePullSecrets, values: [{name: mirror}]}`)
	request := &admissionv1.AdmissionRequest{Namespace: "shop"}
	request.Object.Raw = []byte(`{"apiVersion":"v1","kind":"Pod","spec":{"containers":[],"laterField":1}}`)

	edited, report, err := edits.InNamespace(request.Namespace).Rewrite(request.Object.Raw)
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: err == nil}
	if err != nil {
		response.Result = &metav1.Status{Message: err.Error()}
	} else if len(report.Changes) > 0 {
		patchType := admissionv1.PatchTypeJSONPatch
		response.PatchType = &patchType
		response.Patch = fmt.Appendf(nil, `[{"op": "replace", "path": "", "value": %s}]`, edited)
	}

	// The API server applies the patch with this library.
	fmt.Println(string(must(must(jsonpatch.DecodePatch(response.Patch)).Apply(request.Object.Raw))))
	// Output:
	// {"apiVersion":"v1","kind":"Pod","spec":{"containers":[],"laterField":1,"imagePullSecrets":[{"name":"mirror"}]}}
}

func Example_framework() {
	rw := &kio.ByteReadWriter{Writer: os.Stdout, Reader: strings.NewReader(`
apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- kind: A
functionConfig:
  spec: {operations: [{path: modes, values: [on]}]}`)}

	processor := framework.ResourceListProcessorFunc(func(list *framework.ResourceList) error {
		edits, err := upsert.FromConfig(list.FunctionConfig)
		if err != nil {
			return err
		}
		return list.Filter(edits)
	})
	check(framework.Execute(processor, rw))
	// Output:
	// apiVersion: config.kubernetes.io/v1
	// kind: ResourceList
	// items:
	// - kind: A
	//   modes:
	//   - "on"
	// functionConfig:
	//   spec: {operations: [{path: modes, values: [on]}]}
}
