package upsert

// This file is what Kubernetes knows and its type declarations do not say. It comes from their
// comments and from Kubernetes' validation. A test checks each name against the generated table.

import "strings"

// listTraits is how the lists of one type are edited.
type listTraits struct {
	key         [][]string // The paths of the fields that identify an element.
	uniqueNames bool       // The elements' names must differ, although the key is something else.
	converts    bool       // Scalar values are converted to the element type.
	merge       listMerge  // What merging does with such a list inside an element.
	standAlone  bool       // An element that looks like a flag takes no arguments.
	expands     bool       // An element's value may refer to earlier ones as $(NAME).

	// absence says what it means if the list is absent or empty, where that is not "none". Then neither
	// its first element nor the loss of its last does what it seems to.
	absence string
	// firstIsMeant is set if a first element is the usual way to narrow what an absent list allows.
	firstIsMeant bool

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
	// belongsTo is a field that means something else once another one changes.
	belongsTo fieldPair
	// sharedNames is the lists among which no name may occur twice.
	sharedNames []string
	// namedIfSeveral is a list whose elements all need a name if there is more than one.
	namedIfSeveral string
	// hiding is a map whose keys take the place of those of another map.
	hiding fieldPair
	// decidesDefault is a list on which the default of another field depends.
	decidesDefault fieldPair
	// hints is the advice for a field that the object lacks, where there is a usual reason.
	hints map[string]string
}

type fieldText struct{ field, text string }

type fieldPair struct{ field, other string }

var (
	argumentList = listTraits{converts: true, merge: mergeArguments}
	commandList  = listTraits{converts: true, merge: mergeWhole}
	policyList   = listTraits{absence: "allows everything"}
	keyItems     = listTraits{key: keyOf("path"), absence: "mounts every key"}
	allRequests  = listTraits{absence: "stands for all requests"}
	restriction  = listTraits{absence: "allows everything", firstIsMeant: true}
	nodeTerm     = listTraits{absence: "may match no node at all", firstIsMeant: true}
	keyedByName  = listTraits{key: keyOf("name")}
	keyedByPath  = listTraits{key: keyOf("path")}
	tolerations  = listTraits{key: keyOf("key", "operator", "value", "effect")}
	selectorTerm = objectTraits{belongsTo: fieldPair{"values", "operator"}}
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

	"core.ConfigMapProjection items":     keyItems,
	"core.ConfigMapVolumeSource items":   keyItems,
	"core.DownwardAPIProjection items":   keyedByPath,
	"core.DownwardAPIVolumeSource items": keyedByPath,
	"core.SecretProjection items":        keyItems,
	"core.SecretVolumeSource items":      keyItems,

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

	"admissionregistration.MatchResources resourceRules":          policyList,
	"admissionregistration.NamedRuleWithOperations resourceNames": policyList,
	"authentication.TokenRequestSpec audiences":                   {absence: "stands for the API server"},
	"authentication.TokenReviewSpec audiences":                    {absence: "stands for the API server"},
	"autoscaling/v2.HPAScalingRules policies":                     {absence: "stands for the default policies"},
	"autoscaling/v2.HorizontalPodAutoscalerSpec metrics":          {absence: "stands for a target of 80% CPU"},
	"core.NodeSelectorTerm matchExpressions":                      nodeTerm,
	"core.PodAffinityTerm namespaces":                             {absence: "stands for the pod's own namespace"},
	"core.ResourceQuotaSpec scopes":                               {absence: "puts every object under the quota", firstIsMeant: true},
	"core.ServiceSpec loadBalancerSourceRanges":                   restriction,
	"core.TopologySelectorTerm matchLabelExpressions":             {key: keyOf("key"), absence: nodeTerm.absence, firstIsMeant: true},
	"networking.NetworkPolicySpec policyTypes":                    {absence: "stands for Ingress, and for Egress if there are such rules"},
	"rbac.PolicyRule resourceNames":                               policyList,
	"resource.DeviceAllocationConfiguration requests":             allRequests,
	"resource.DeviceClaimConfiguration requests":                  allRequests,
	"resource.DeviceConstraint requests":                          allRequests,
	"storage.CSIDriverSpec volumeLifecycleModes":                  {absence: "stands for Persistent"},
	"storage.StorageClass allowedTopologies":                      policyList,

	// Validation refuses two elements with one of these keys.
	"admissionregistration.MutatingAdmissionPolicySpec variables":          keyedByName,
	"admissionregistration.ValidatingAdmissionPolicySpec auditAnnotations": {key: keyOf("key")},
	"apiextensions.CustomResourceDefinitionSpec versions":                  keyedByName,
	"core.LimitRangeSpec limits":                                           {key: keyOf("type")},
	"core.NodeSpec taints":                                                 {key: keyOf("key", "effect")},
	"discovery.EndpointHints forNodes":                                     keyedByName,
	"discovery.EndpointHints forZones":                                     keyedByName,
	"resource.Device consumesCounters":                                     {key: keyOf("counterSet")},
	"resource.DeviceClaim requests":                                        keyedByName,
	"resource.DeviceRequest firstAvailable":                                keyedByName,
	"resource.DeviceSubRequest derivedAttributes":                          keyedByName,
	"resource.ExactDeviceRequest derivedAttributes":                        keyedByName,
	"resource.ResourceSliceSpec devices":                                   keyedByName,
	"resource.ResourceSliceSpec sharedCounters":                            keyedByName,
	"storage.CSIDriverSpec tokenRequests":                                  {key: keyOf("audience")},
}

const volumeSources = `awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI
	emptyDir ephemeral fc flexVolume flocker gcePersistentDisk gitRepo glusterfs hostPath image iscsi nfs
	persistentVolumeClaim photonPersistentDisk portworxVolume projected quobyte rbd scaleIO secret
	storageos vsphereVolume`

var objectCorrections = map[string]objectTraits{
	"core.AppArmorProfile":              localProfile,
	"core.ClusterTrustBundleProjection": {oneOf: "name signerName+labelSelector"},
	"core.Container": {invalid: []condition{
		{fieldIs("volumeMounts.mountPropagation", "Bidirectional"), fieldIsNot("securityContext.privileged", "true")},
	}},
	"core.DownwardAPIVolumeFile":             {oneOf: "fieldRef resourceFieldRef"},
	"core.EnvFromSource":                     {oneOf: "configMapRef secretRef"},
	"core.EnvVar":                            {oneOf: "value valueFrom", whole: true},
	"core.EnvVarSource":                      {oneOf: "fieldRef resourceFieldRef configMapKeyRef secretKeyRef fileKeyRef"},
	"core.FCVolumeSource":                    {oneOf: "targetWWNs+lun wwids"},
	"core.FlockerVolumeSource":               {oneOf: "datasetName datasetUUID"},
	"core.LifecycleHandler":                  {oneOf: "exec httpGet tcpSocket sleep"},
	"core.PodResourceClaim":                  {oneOf: "resourceClaimName resourceClaimTemplateName"},
	"core.PodSpec":                           {ownsHostPorts: true, sharedNames: []string{"containers", "initContainers", "ephemeralContainers"}},
	"core.EndpointSubset":                    {namedIfSeveral: "ports"},
	"core.ContainerRestartRuleOnExitCodes":   selectorTerm,
	"core.NodeSelectorRequirement":           selectorTerm,
	"core.ScopedResourceSelectorRequirement": selectorTerm,
	"core.Secret":                            {hiding: fieldPair{"stringData", "data"}},
	"core.ServiceSpec":                       {namedIfSeveral: "ports"},
	"core.Probe":                             {oneOf: "exec httpGet tcpSocket grpc"},
	"core.ResourceRequirements":              {withinLimits: true},
	"core.SeccompProfile":                    localProfile,
	"core.SecurityContext": {invalid: []condition{
		{fieldIs("allowPrivilegeEscalation", "false"), fieldIs("privileged", "true")},
		{fieldIs("allowPrivilegeEscalation", "false"), fieldIs("capabilities.add", "CAP_SYS_ADMIN")},
	}},
	"core.Toleration": {
		onlyWith: map[string]fieldText{"tolerationSeconds": {"effect", "NoExecute"}},
		invalid:  []condition{{fieldIs("operator", "Exists"), fieldMatches("value", ".+")}},
	},
	"core.Volume": {oneOf: volumeSources},
	"core.VolumeMount": {oneOf: "subPath subPathExpr", invalid: []condition{
		{fieldMatches("recursiveReadOnly", "Enabled|IfPossible"), fieldIsNot("readOnly", "true")},
		{fieldMatches("recursiveReadOnly", "Enabled|IfPossible"), fieldMatches("mountPropagation", "HostToContainer|Bidirectional")},
	}},
	"core.VolumeProjection": {oneOf: "secret downwardAPI configMap serviceAccountToken clusterTrustBundle podCertificate"},
	"core.PersistentVolumeSpec": {oneOf: `awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume
		flocker gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte
		rbd scaleIO storageos vsphereVolume`},

	"admissionregistration.Mutation":               {oneOf: "applyConfiguration jsonPatch"},
	"admissionregistration.ParamRef":               {oneOf: "name selector"},
	"admissionregistration.WebhookClientConfig":    {oneOf: "url service"},
	"autoscaling/v2.MetricSpec":                    {oneOf: "object pods resource containerResource external"},
	"autoscaling/v2.MetricTarget":                  {oneOf: "value averageValue averageUtilization"},
	"batch.PodFailurePolicyRule":                   {oneOf: "onExitCodes onPodConditions"},
	"batch.PodFailurePolicyOnExitCodesRequirement": selectorTerm,
	"meta.FieldSelectorRequirement":                selectorTerm,
	"meta.LabelSelectorRequirement":                selectorTerm,
	"flowcontrol.Subject":                          {oneOf: "user group serviceAccount"},
	"kustomize.Kustomization": {hints: map[string]string{
		"spec": "this is kustomize's own file. For Flux's Kustomization, add group: kustomize.toolkit.fluxcd.io to the target",
	}},
	"networking.IngressBackend":      {oneOf: "service resource"},
	"networking.NetworkPolicyPeer":   {oneOf: "ipBlock podSelector+namespaceSelector"},
	"networking.NetworkPolicySpec":   {decidesDefault: fieldPair{"egress", "policyTypes"}},
	"networking.ServiceBackendPort":  {oneOf: "name number"},
	"rbac.PolicyRule":                {oneOf: "nonResourceURLs apiGroups+resources+resourceNames"},
	"resource.CapacityRequestPolicy": {oneOf: "validValues validRange"},
	"resource.Device":                {oneOf: "nodeName nodeSelector allNodes"},
	"resource.DeviceAttribute":       {oneOf: "int bool string version ints bools strings versions"},
	"resource.DeviceConstraint":      {oneOf: "matchAttribute distinctAttribute"},
	"resource.DeviceRequest":         {oneOf: "exactly firstAvailable"},
	"resource.ResourceSliceSpec":     {oneOf: "nodeName nodeSelector allNodes perDeviceNodeSelection"},
}

// defaultCorrections are by type and field, from the defaults.go of each API group. A test in k8s/
// holds them against that code. A string stands as it is, and anything else as JSON.
var defaultCorrections = map[string]string{
	"admissionregistration.MatchResources matchPolicy":                  "Equivalent",
	"admissionregistration.MatchResources namespaceSelector":            "{}",
	"admissionregistration.MatchResources objectSelector":               "{}",
	"admissionregistration.MutatingAdmissionPolicySpec failurePolicy":   "Fail",
	"admissionregistration.MutatingWebhook failurePolicy":               "Fail",
	"admissionregistration.MutatingWebhook matchPolicy":                 "Equivalent",
	"admissionregistration.MutatingWebhook namespaceSelector":           "{}",
	"admissionregistration.MutatingWebhook objectSelector":              "{}",
	"admissionregistration.MutatingWebhook reinvocationPolicy":          "Never",
	"admissionregistration.MutatingWebhook timeoutSeconds":              "10",
	"admissionregistration.NamedRuleWithOperations scope":               "*",
	"admissionregistration.RuleWithOperations scope":                    "*",
	"admissionregistration.ServiceReference port":                       "443",
	"admissionregistration.ValidatingAdmissionPolicySpec failurePolicy": "Fail",
	"admissionregistration.ValidatingWebhook failurePolicy":             "Fail",
	"admissionregistration.ValidatingWebhook matchPolicy":               "Equivalent",
	"admissionregistration.ValidatingWebhook namespaceSelector":         "{}",
	"admissionregistration.ValidatingWebhook objectSelector":            "{}",
	"admissionregistration.ValidatingWebhook timeoutSeconds":            "10",

	"apiextensions.CustomResourceDefinitionSpec conversion": `{"strategy":"None"}`,
	"apiextensions.ServiceReference port":                   "443",
	"apiregistration.ServiceReference port":                 "443",

	"apps.DaemonSetSpec revisionHistoryLimit":                          "10",
	"apps.DaemonSetUpdateStrategy type":                                "RollingUpdate",
	"apps.DeploymentSpec progressDeadlineSeconds":                      "600",
	"apps.DeploymentSpec replicas":                                     "1",
	"apps.DeploymentSpec revisionHistoryLimit":                         "10",
	"apps.DeploymentStrategy type":                                     "RollingUpdate",
	"apps.ReplicaSetSpec replicas":                                     "1",
	"apps.RollingUpdateDaemonSet maxSurge":                             "0",
	"apps.RollingUpdateDaemonSet maxUnavailable":                       "1",
	"apps.RollingUpdateDeployment maxSurge":                            `"25%"`,
	"apps.RollingUpdateDeployment maxUnavailable":                      `"25%"`,
	"apps.RollingUpdateStatefulSetStrategy maxUnavailable":             "1",
	"apps.RollingUpdateStatefulSetStrategy partition":                  "0",
	"apps.StatefulSetPersistentVolumeClaimRetentionPolicy whenDeleted": "Retain",
	"apps.StatefulSetPersistentVolumeClaimRetentionPolicy whenScaled":  "Retain",
	"apps.StatefulSetSpec persistentVolumeClaimRetentionPolicy":        "{}",
	"apps.StatefulSetSpec podManagementPolicy":                         "OrderedReady",
	"apps.StatefulSetSpec replicas":                                    "1",
	"apps.StatefulSetSpec revisionHistoryLimit":                        "10",
	"apps.StatefulSetUpdateStrategy type":                              "RollingUpdate",

	"authentication.TokenRequestSpec expirationSeconds": "3600",

	"autoscaling.HorizontalPodAutoscalerSpec minReplicas":          "1",
	"autoscaling/v2.HPAScalingRules selectPolicy":                  "Max",
	"autoscaling/v2.HPAScalingRules#down policies":                 `[{"type":"Percent","value":100,"periodSeconds":15}]`,
	"autoscaling/v2.HPAScalingRules#up policies":                   `[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]`,
	"autoscaling/v2.HPAScalingRules#up stabilizationWindowSeconds": "0",
	"autoscaling/v2.HorizontalPodAutoscalerBehavior scaleDown":     "{}",
	"autoscaling/v2.HorizontalPodAutoscalerBehavior scaleUp":       "{}",
	"autoscaling/v2.HorizontalPodAutoscalerSpec metrics":           `[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]`,
	"autoscaling/v2.HorizontalPodAutoscalerSpec minReplicas":       "1",

	"batch.CronJobSpec concurrencyPolicy":                 "Allow",
	"batch.CronJobSpec failedJobsHistoryLimit":            "1",
	"batch.CronJobSpec successfulJobsHistoryLimit":        "3",
	"batch.CronJobSpec suspend":                           "false",
	"batch.JobSpec completionMode":                        "NonIndexed",
	"batch.JobSpec manualSelector":                        "false",
	"batch.JobSpec suspend":                               "false",
	"batch.PodFailurePolicyOnPodConditionsPattern status": "True",

	"core.AzureDiskVolumeSource cachingMode":                  "ReadWrite",
	"core.AzureDiskVolumeSource kind":                         "Shared",
	"core.ClientIPConfig timeoutSeconds":                      "10800",
	"core.ConfigMapVolumeSource defaultMode":                  "420",
	"core.Container terminationMessagePath":                   "/dev/termination-log",
	"core.Container terminationMessagePolicy":                 "File",
	"core.DownwardAPIVolumeSource defaultMode":                "420",
	"core.EndpointPort name":                                  "",
	"core.EndpointPort protocol":                              "TCP",
	"core.HTTPGetAction path":                                 "/",
	"core.HTTPGetAction protocol":                             "HTTP1",
	"core.HTTPGetAction scheme":                               "HTTP",
	"core.HostPathVolumeSource type":                          "",
	"core.NamespaceStatus phase":                              "Active",
	"core.ObjectFieldSelector apiVersion":                     "v1",
	"core.PersistentVolumeClaimSpec volumeMode":               "Filesystem",
	"core.PersistentVolumeClaimStatus phase":                  "Pending",
	"core.PersistentVolumeSpec persistentVolumeReclaimPolicy": "Retain",
	"core.PersistentVolumeSpec volumeMode":                    "Filesystem",
	"core.PersistentVolumeStatus phase":                       "Pending",
	"core.PodSpec dnsPolicy":                                  "ClusterFirst",
	"core.PodSpec enableServiceLinks":                         "true",
	"core.PodSpec restartPolicy":                              "Always",
	"core.PodSpec schedulerName":                              "default-scheduler",
	"core.PodSpec securityContext":                            "{}",
	"core.PodSpec terminationGracePeriodSeconds":              "30",
	"core.Probe failureThreshold":                             "3",
	"core.Probe periodSeconds":                                "10",
	"core.Probe successThreshold":                             "1",
	"core.Probe timeoutSeconds":                               "1",
	"core.ProjectedVolumeSource defaultMode":                  "420",
	"core.Secret type":                                        "Opaque",
	"core.SecretVolumeSource defaultMode":                     "420",
	"core.ServiceAccountTokenProjection expirationSeconds":    "3600",
	"core.ServiceSpec sessionAffinity":                        "None",
	"core.ServiceSpec type":                                   "ClusterIP",
	"core.SessionAffinityConfig clientIP":                     "{}",
	"core.Toleration key":                                     "",
	"core.Toleration operator":                                "Equal",

	"discovery.EndpointPort name":     "",
	"discovery.EndpointPort protocol": "TCP",

	"flowcontrol.ExemptPriorityLevelConfiguration lendablePercent":           "0",
	"flowcontrol.ExemptPriorityLevelConfiguration nominalConcurrencyShares":  "0",
	"flowcontrol.FlowSchemaSpec matchingPrecedence":                          "1000",
	"flowcontrol.LimitedPriorityLevelConfiguration lendablePercent":          "0",
	"flowcontrol.LimitedPriorityLevelConfiguration nominalConcurrencyShares": "30",
	"flowcontrol.QueuingConfiguration handSize":                              "8",
	"flowcontrol.QueuingConfiguration queueLengthLimit":                      "50",
	"flowcontrol.QueuingConfiguration queues":                                "64",

	"networking.IngressClassParametersReference scope": "Cluster",
	"networking.NetworkPolicyPort protocol":            "TCP",

	"rbac.RoleRef apiGroup": "rbac.authorization.k8s.io",

	"resource.DeviceSubRequest allocationMode":   "ExactCount",
	"resource.ExactDeviceRequest allocationMode": "ExactCount",

	"scheduling.PriorityClass preemptionPolicy": "PreemptLowerPriority",

	"storage.CSIDriverSpec attachRequired":                "true",
	"storage.CSIDriverSpec fsGroupPolicy":                 "ReadWriteOnceWithFSType",
	"storage.CSIDriverSpec podInfoOnMount":                "false",
	"storage.CSIDriverSpec preventPodSchedulingIfMissing": "false",
	"storage.CSIDriverSpec requiresRepublish":             "false",
	"storage.CSIDriverSpec seLinuxMount":                  "false",
	"storage.CSIDriverSpec storageCapacity":               "false",
	"storage.CSIDriverSpec volumeLifecycleModes":          `["Persistent"]`,
	"storage.TokenRequest audience":                       "",
	"storage.StorageClass reclaimPolicy":                  "Delete",
	"storage.StorageClass volumeBindingMode":              "Immediate",
}

// otherDefaults are the beta versions whose defaults are not those of the stable one, and so are not known.
var otherDefaults = []string{"admissionregistration/v1beta1", "apiextensions/v1beta1", "apps/v1beta1", "extensions/v1beta1"}

// kindCorrections are further lines of kindTable: a version that k8s.io/api no longer has, and
// kustomizations that leave out their apiVersion.
const kindCorrections = `autoscaling/v2beta2 autoscaling/v2.HorizontalPodAutoscaler
 kustomize.Kustomization
 kustomize.Kustomization Component
`

// defaultText is a defaultRule whose value is not parsed yet.
type defaultText struct {
	when       condition
	text, from string
}

// pullPolicyFor is Always for an image that is tagged latest, or has neither a tag nor a digest.
func pullPolicyFor(image string) []defaultText {
	return []defaultText{
		{when: condition{fieldMatches(image, `[^@]*:latest(@.*)?|([^@]*/)?[a-z0-9._-]+`)}, text: "Always"},
		{text: "IfNotPresent"},
	}
}

var (
	rollsByDefault = []defaultText{{when: condition{fieldIsNot("type", "Recreate"), fieldIsNot("type", "OnDelete")}, text: "{}"}}
	oneDevice      = []defaultText{{when: condition{fieldIsNot("allocationMode", "All")}, text: "1"}}
)

// conditionalDefaults are the defaults that depend on other fields of the same object.
var conditionalDefaults = map[string][]defaultText{
	"apps.DaemonSetUpdateStrategy rollingUpdate":   rollsByDefault,
	"apps.DeploymentStrategy rollingUpdate":        rollsByDefault,
	"apps.StatefulSetUpdateStrategy rollingUpdate": rollsByDefault,

	"batch.JobSpec backoffLimit":         {{when: condition{fieldPasses("backoffLimitPerIndex", isPresent)}, text: "2147483647"}, {text: "6"}},
	"batch.JobSpec parallelism":          {{when: condition{fieldPasses("completions", isPresent)}, text: "1"}},
	"batch.JobSpec podReplacementPolicy": {{when: condition{fieldPasses("podFailurePolicy", isPresent)}, text: "Failed"}, {text: "TerminatingOrFailed"}},

	"core.Container imagePullPolicy":                 pullPolicyFor("image"),
	"core.ImageVolumeSource pullPolicy":              pullPolicyFor("reference"),
	"core.PodSpec serviceAccount":                    {{from: "serviceAccountName"}},
	"core.ServicePort targetPort":                    {{from: "port"}},
	"core.ServiceSpec allocateLoadBalancerNodePorts": {{when: condition{fieldIs("type", "LoadBalancer")}, text: "true"}},
	"core.ServiceSpec externalTrafficPolicy":         {{when: condition{fieldIsNot("type", "ExternalName")}, text: "Cluster"}},
	"core.ServiceSpec internalTrafficPolicy":         {{when: condition{fieldIsNot("type", "ExternalName")}, text: "Cluster"}},
	"core.ServiceSpec sessionAffinityConfig":         {{when: condition{fieldIs("sessionAffinity", "ClientIP")}, text: "{}"}},
	"core.Volume emptyDir":                           {{when: lacksAll(volumeSources, "emptyDir"), text: "{}"}},

	"networking.NetworkPolicySpec policyTypes": {{when: condition{fieldPasses("egress", hasElements)}, text: `["Ingress","Egress"]`}, {text: `["Ingress"]`}},
	"rbac.Subject apiGroup":                    {{when: condition{fieldMatches("kind", "User|Group")}, text: "rbac.authorization.k8s.io"}},
	"resource.DeviceTaint timeAdded":           {{from: "timeAdded"}}, // It comes from the clock, so any time counts.
	"resource.DeviceSubRequest count":          oneDevice,
	"resource.ExactDeviceRequest count":        oneDevice,
}

// lacksAll holds for an object that has none of some fields, other than one.
func lacksAll(names, except string) (all condition) {
	for name := range strings.FieldsSeq(names) {
		if name != except {
			all = append(all, predicate{key: []string{name}, test: isPresent, negated: true})
		}
	}
	return all
}

var ofContainers = condition{fieldIs("type", "Container")}

// filledMaps are the maps that the server completes from others.
var filledMaps = map[string]filling{
	"core.LimitRangeItem default":        {ofContainers, []string{"max"}},
	"core.LimitRangeItem defaultRequest": {ofContainers, []string{"default", "max", "min"}},
	"core.ResourceRequirements requests": {from: []string{"limits"}},
}

// typeCorrections give a field a variant of its type, where the defaults depend on the field.
var typeCorrections = map[string]string{
	"autoscaling/v2.HorizontalPodAutoscalerBehavior scaleDown": "autoscaling/v2.HPAScalingRules#down",
	"autoscaling/v2.HorizontalPodAutoscalerBehavior scaleUp":   "autoscaling/v2.HPAScalingRules#up",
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
	"matchExpressions":          {"meta.LabelSelector"},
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

// customPodSpecs says where $podSpec leads in the custom kinds that keep it in places of their own.
var customPodSpecs = map[groupKind][]string{
	{"argoproj.io", "Experiment"}:                      {"spec.templates[*].template.spec"},
	{"flink.apache.org", "FlinkDeployment"}:            {"spec.podTemplate.spec", "spec.jobManager.podTemplate.spec", "spec.taskManager.podTemplate.spec"},
	{"jobset.x-k8s.io", "JobSet"}:                      {"spec" + replicatedJobs},
	{"keda.sh", "ScaledJob"}:                           {"spec.jobTargetRef.template.spec"},
	{"kubeflow.org", "MPIJob"}:                         {"spec.mpiReplicaSpecs.*.template.spec"},
	{"kubeflow.org", "PyTorchJob"}:                     {"spec.pytorchReplicaSpecs.*.template.spec"},
	{"kubeflow.org", "TFJob"}:                          {"spec.tfReplicaSpecs.*.template.spec"},
	{"leaderworkerset.x-k8s.io", "LeaderWorkerSet"}:    {"spec.leaderWorkerTemplate.leaderTemplate.spec", "spec.leaderWorkerTemplate.workerTemplate.spec"},
	{"monitoring.coreos.com", "Alertmanager"}:          {"spec"},
	{"monitoring.coreos.com", "Prometheus"}:            {"spec"},
	{"monitoring.coreos.com", "PrometheusAgent"}:       {"spec"},
	{"monitoring.coreos.com", "ThanosRuler"}:           {"spec"},
	{"operators.coreos.com", "ClusterServiceVersion"}:  {"spec.install.spec.deployments[*].spec.template.spec"},
	{"ray.io", "RayCluster"}:                           {"spec" + rayHead, "spec" + rayWorkers},
	{"ray.io", "RayJob"}:                               {"spec.rayClusterSpec" + rayHead, "spec.rayClusterSpec" + rayWorkers, "spec.submitterPodTemplate.spec"},
	{"ray.io", "RayService"}:                           {"spec.rayClusterConfig" + rayHead, "spec.rayClusterConfig" + rayWorkers},
	{"trainer.kubeflow.org", "ClusterTrainingRuntime"}: {"spec.template.spec" + replicatedJobs},
	{"trainer.kubeflow.org", "TrainingRuntime"}:        {"spec.template.spec" + replicatedJobs},
}

const (
	replicatedJobs = ".replicatedJobs[*].template.spec.template.spec"
	rayHead        = ".headGroupSpec.template.spec"
	rayWorkers     = ".workerGroupSpecs[*].template.spec"
)

// In the kinds of these groups, a container without an image is a strategic merge patch of one that
// the operator makes. Its lists that have no merge key take the place of the operator's.
var (
	groupsThatPatchContainers = []string{"monitoring.coreos.com"}
	listsWithoutMergeKey      = []string{"args", "command", "envFrom"}
)
