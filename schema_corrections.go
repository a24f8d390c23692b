package upsert

// This file is what Kubernetes knows and its type declarations do not say. It comes from their
// comments and from Kubernetes' validation. A test checks each name against the generated table.

// listTraits is how the lists of one type are edited.
type listTraits struct {
	key         [][]string // The paths of the fields that identify an element.
	uniqueNames bool       // The elements' names must differ, although the key is something else.
	converts    bool       // Scalar values are converted to the element type.
	merge       listMerge  // What merging does with such a list inside an element.
	expands     bool       // An element's value may refer to earlier ones as $(NAME).
	emptyIsAll  bool       // An empty list allows everything.

	alternative *schemaType // For a list that is known by its name: the next type to try.
}

type listMerge uint8

const (
	mergeByElements listMerge = iota // Join if the elements can be told apart.
	mergeJoin                        // Always join.
	mergeWhole                       // Replace the list.
	mergeSuperset                    // Take the list that holds the other.
	mergeArguments                   // Compare flags and words.
)

// objectTraits is how the objects of one type are merged.
type objectTraits struct {
	whole bool // Merging replaces the object.
	// oneOf is the fields of which an object may have only one. A + joins fields that go together.
	oneOf string
	// onlyWith names the fields that are valid only while another field has a certain text.
	onlyWith map[string]fieldText
	// invalid is the combinations that validation refuses.
	invalid []condition
	// withinLimits is set if the quantities under "requests" may not exceed those under "limits".
	withinLimits bool
	// ownsHostPorts is set if no two ports under "containers" may take the same port of the host.
	ownsHostPorts bool
}

type fieldText struct{ field, text string }

var (
	argumentList = listTraits{converts: true, merge: mergeArguments}
	commandList  = listTraits{converts: true, merge: mergeWhole}
	policyList   = listTraits{emptyIsAll: true}
	keyedByName  = listTraits{key: keyOf("name")}
	keyedByPath  = listTraits{key: keyOf("path")}
	tolerations  = listTraits{key: keyOf("key", "operator", "value", "effect")}
	localProfile = objectTraits{onlyWith: map[string]fieldText{"localhostProfile": {"type", "Localhost"}}}
)

// listCorrections are by type and field. A key here takes the place of the generated one.
// Those of a container hold for an ephemeral container too.
var listCorrections = map[string]listTraits{
	"core.Container args":         argumentList,
	"core.Container command":      commandList,
	"core.Container env":          {expands: true},
	"core.Container envFrom":      {merge: mergeJoin},
	"core.Container ports":        {uniqueNames: true},
	"core.Container resizePolicy": {key: keyOf("resourceName")},
	"core.ExecAction command":     commandList,

	"core.PodSecurityContext supplementalGroups": {converts: true},
	"core.PodSecurityContext sysctls":            keyedByName,
	"core.PodSpec tolerations":                   tolerations,
	"node.Scheduling tolerations":                tolerations,

	"core.ConfigMapProjection items":     keyedByPath,
	"core.ConfigMapVolumeSource items":   keyedByPath,
	"core.DownwardAPIProjection items":   keyedByPath,
	"core.DownwardAPIVolumeSource items": keyedByPath,
	"core.SecretProjection items":        keyedByPath,
	"core.SecretVolumeSource items":      keyedByPath,

	"apps.StatefulSetSpec volumeClaimTemplates":  {key: keyOf("metadata.name")},
	"core.PersistentVolumeClaimSpec accessModes": {merge: mergeSuperset},
	"core.PersistentVolumeSpec accessModes":      {merge: mergeSuperset},
	"core.ServiceAccount imagePullSecrets":       keyedByName,
	"rbac.ClusterRoleBinding subjects":           {key: keyOf("name", "kind", "namespace")},
	"rbac.RoleBinding subjects":                  {key: keyOf("name", "kind", "namespace")},

	"core.EndpointSubset ports":             keyedByName,
	"core.ServiceSpec ports":                {uniqueNames: true},
	"discovery.EndpointSlice ports":         keyedByName,
	"networking.HTTPIngressRuleValue paths": {key: keyOf("path", "pathType")},

	"networking.NetworkPolicyEgressRule ports":  policyList,
	"networking.NetworkPolicyEgressRule to":     policyList,
	"networking.NetworkPolicyIngressRule from":  policyList,
	"networking.NetworkPolicyIngressRule ports": policyList,
}

var objectCorrections = map[string]objectTraits{
	"core.AppArmorProfile":              localProfile,
	"core.ClusterTrustBundleProjection": {oneOf: "name signerName+labelSelector"},
	"core.Container": {invalid: []condition{
		{fieldIs("volumeMounts.mountPropagation", "Bidirectional"), fieldIsNot("securityContext.privileged", "true")},
	}},
	"core.DownwardAPIVolumeFile": {oneOf: "fieldRef resourceFieldRef"},
	"core.EnvFromSource":         {oneOf: "configMapRef secretRef"},
	"core.EnvVar":                {oneOf: "value valueFrom", whole: true},
	"core.EnvVarSource":          {oneOf: "fieldRef resourceFieldRef configMapKeyRef secretKeyRef fileKeyRef"},
	"core.FCVolumeSource":        {oneOf: "targetWWNs+lun wwids"},
	"core.FlockerVolumeSource":   {oneOf: "datasetName datasetUUID"},
	"core.LifecycleHandler":      {oneOf: "exec httpGet tcpSocket sleep"},
	"core.PodResourceClaim":      {oneOf: "resourceClaimName resourceClaimTemplateName"},
	"core.PodSpec":               {ownsHostPorts: true},
	"core.Probe":                 {oneOf: "exec httpGet tcpSocket grpc"},
	"core.ResourceRequirements":  {withinLimits: true},
	"core.SeccompProfile":        localProfile,
	"core.SecurityContext": {invalid: []condition{
		{fieldIs("allowPrivilegeEscalation", "false"), fieldIs("privileged", "true")},
		{fieldIs("allowPrivilegeEscalation", "false"), fieldIs("capabilities.add", "CAP_SYS_ADMIN")},
	}},
	"core.Toleration": {
		onlyWith: map[string]fieldText{"tolerationSeconds": {"effect", "NoExecute"}},
		invalid:  []condition{{fieldIs("operator", "Exists"), fieldMatches("value", ".+")}},
	},
	"core.Volume": {oneOf: `awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI
		emptyDir ephemeral fc flexVolume flocker gcePersistentDisk gitRepo glusterfs hostPath image iscsi nfs
		persistentVolumeClaim photonPersistentDisk portworxVolume projected quobyte rbd scaleIO secret
		storageos vsphereVolume`},
	"core.VolumeMount": {oneOf: "subPath subPathExpr", invalid: []condition{
		{fieldMatches("recursiveReadOnly", "Enabled|IfPossible"), fieldIsNot("readOnly", "true")},
		{fieldMatches("recursiveReadOnly", "Enabled|IfPossible"), fieldMatches("mountPropagation", "HostToContainer|Bidirectional")},
	}},
	"core.VolumeProjection": {oneOf: "secret downwardAPI configMap serviceAccountToken clusterTrustBundle podCertificate"},
	"core.PersistentVolumeSpec": {oneOf: `awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume
		flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte
		rbd scaleIO storageos vsphereVolume`},

	"admissionregistration.Mutation":            {oneOf: "applyConfiguration jsonPatch"},
	"admissionregistration.ParamRef":            {oneOf: "name selector"},
	"admissionregistration.WebhookClientConfig": {oneOf: "url service"},
	"autoscaling/v2.MetricSpec":                 {oneOf: "object pods resource containerResource external"},
	"autoscaling/v2.MetricTarget":               {oneOf: "value averageValue averageUtilization"},
	"batch.PodFailurePolicyRule":                {oneOf: "onExitCodes onPodConditions"},
	"flowcontrol.Subject":                       {oneOf: "user group serviceAccount"},
	"networking.IngressBackend":                 {oneOf: "service resource"},
	"networking.NetworkPolicyPeer":              {oneOf: "ipBlock podSelector+namespaceSelector"},
	"networking.ServiceBackendPort":             {oneOf: "name number"},
	"rbac.PolicyRule":                           {oneOf: "nonResourceURLs apiGroups+resources+resourceNames"},
	"resource.CapacityRequestPolicy":            {oneOf: "validValues validRange"},
	"resource.Device":                           {oneOf: "nodeName nodeSelector allNodes"},
	"resource.DeviceAttribute":                  {oneOf: "int bool string version ints bools strings versions"},
	"resource.DeviceConstraint":                 {oneOf: "matchAttribute distinctAttribute"},
	"resource.DeviceRequest":                    {oneOf: "exactly firstAvailable"},
	"resource.ResourceSliceSpec":                {oneOf: "nodeName nodeSelector allNodes perDeviceNodeSelection"},
}

// defaultCorrections are by type and field.
var defaultCorrections = map[string]string{
	"core.EndpointPort name":                "",
	"core.EndpointPort protocol":            "TCP",
	"core.EnvVar value":                     "",
	"core.ObjectFieldSelector apiVersion":   "v1",
	"core.Toleration effect":                "",
	"core.Toleration key":                   "",
	"core.Toleration operator":              "Equal",
	"core.Toleration value":                 "",
	"discovery.EndpointPort name":           "",
	"discovery.EndpointPort protocol":       "TCP",
	"networking.NetworkPolicyPort protocol": "TCP",
	"rbac.Subject namespace":                "",
}

// requiredCorrections are the key fields that are declared optional, but without which
// an element means nothing.
var requiredCorrections = []string{"core.LocalObjectReference name", "core.ObjectReference name", "meta.ObjectMeta name"}

// listsByName gives the types that a list may have in any other kind, by its field name.
var listsByName = map[string][]string{
	"accessModes":               {"core.PersistentVolumeClaimSpec"},
	"args":                      {"core.Container"},
	"claims":                    {"core.ResourceRequirements"},
	"command":                   {"core.Container"},
	"containers":                {"core.PodSpec"},
	"env":                       {"core.Container"},
	"envFrom":                   {"core.Container"},
	"ephemeralContainers":       {"core.PodSpec"},
	"hostAliases":               {"core.PodSpec"},
	"imagePullSecrets":          {"core.PodSpec"},
	"initContainers":            {"core.PodSpec"},
	"items":                     {"core.ConfigMapVolumeSource"},
	"ownerReferences":           {"meta.ObjectMeta"},
	"paths":                     {"networking.HTTPIngressRuleValue"},
	"ports":                     {"core.Container", "core.ServiceSpec"},
	"resizePolicy":              {"core.Container"},
	"resourceClaims":            {"core.PodSpec"},
	"schedulingGates":           {"core.PodSpec"},
	"secrets":                   {"core.ServiceAccount"},
	"subjects":                  {"rbac.RoleBinding"},
	"supplementalGroups":        {"core.PodSecurityContext"},
	"sysctls":                   {"core.PodSecurityContext"},
	"tolerations":               {"core.PodSpec"},
	"topologySpreadConstraints": {"core.PodSpec"},
	"volumeClaimTemplates":      {"apps.StatefulSetSpec"},
	"volumeDevices":             {"core.Container"},
	"volumeMounts":              {"core.Container"},
	"volumes":                   {"core.PodSpec"},
	"webhooks":                  {"admissionregistration.MutatingWebhookConfiguration"},
}

type groupKind struct{ group, kind string }

// customPodSpecs says where $podSpec leads in the custom kinds that keep it in a place of their own.
var customPodSpecs = map[groupKind]string{
	{"argoproj.io", "Experiment"}:                     "spec.templates[*].template.spec",
	{"keda.sh", "ScaledJob"}:                          "spec.jobTargetRef.template.spec",
	{"kubeflow.org", "MPIJob"}:                        "spec.mpiReplicaSpecs.*.template.spec",
	{"monitoring.coreos.com", "Alertmanager"}:         "spec",
	{"monitoring.coreos.com", "Prometheus"}:           "spec",
	{"monitoring.coreos.com", "PrometheusAgent"}:      "spec",
	{"monitoring.coreos.com", "ThanosRuler"}:          "spec",
	{"operators.coreos.com", "ClusterServiceVersion"}: "spec.install.spec.deployments[*].spec.template.spec",
}
