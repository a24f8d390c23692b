package upsert

import (
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// listRule is what Kubernetes knows about the lists of one field name.
type listRule struct {
	keys        []key    // The first whose first field a value has identifies that value.
	element     string   // The fixed tag of its scalars.
	uniqueNames bool     // Names must differ, although the key is something else.
	defaultTCP  bool     // No protocol means TCP.
	wholeList   bool     // Merging replaces the list.
	wholeItems  bool     // Merging replaces the element.
	oneOf       []string // An element has one of these fields at most.
}

var keyedByName = listRule{keys: keys("name")}

// listRules is read-only. A test compares it with the Kubernetes schema.
var listRules = map[string]listRule{
	"args":               {element: yaml.NodeTagString},
	"command":            {element: yaml.NodeTagString, wholeList: true},
	"supplementalGroups": {element: yaml.NodeTagInt},

	"claims":              keyedByName,
	"containers":          keyedByName,
	"ephemeralContainers": keyedByName,
	"imagePullSecrets":    keyedByName,
	"initContainers":      keyedByName,
	"resourceClaims":      keyedByName,
	"schedulingGates":     keyedByName,
	"secrets":             keyedByName,
	"sysctls":             keyedByName,
	"webhooks":            keyedByName,

	"env":                       {keys: keys("name"), wholeItems: true},
	"hostAliases":               {keys: keys("ip")},
	"ownerReferences":           {keys: keys("uid")},
	"ports":                     {keys: keys("containerPort protocol", "port protocol"), uniqueNames: true, defaultTCP: true},
	"resizePolicy":              {keys: keys("resourceName")},
	"subjects":                  {keys: keys("name kind namespace")},
	"topologySpreadConstraints": {keys: keys("topologyKey whenUnsatisfiable")},
	"volumeClaimTemplates":      {keys: keys("metadata.name")},
	"volumeDevices":             {keys: keys("devicePath")},
	"volumeMounts":              {keys: keys("mountPath")},
	"volumes": {keys: keys("name"), oneOf: strings.Fields(`
		awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI emptyDir ephemeral
		fc flexVolume flocker gcePersistentDisk gitRepo glusterfs hostPath image iscsi nfs
		persistentVolumeClaim photonPersistentDisk portworxVolume projected quobyte rbd scaleIO secret
		storageos vsphereVolume`)},
}

// keys reads the table's notation: spaces part a key's fields, and dots reach inside.
func keys(specs ...string) []key {
	all := make([]key, len(specs))
	for i, spec := range specs {
		for _, name := range strings.Fields(spec) {
			all[i] = append(all[i], keyField{path: strings.Split(name, ".")})
		}
	}
	return all
}

// keyFor returns the key that identifies value in this list, or nil.
func (rule *listRule) keyFor(value *yaml.Node) key {
	for _, k := range rule.keys {
		if k[0].in(value) {
			return k
		}
	}
	return nil
}

// convert gives a scalar the list's fixed type, if it has one. It reports false if it cannot.
func (rule *listRule) convert(n *yaml.Node) (*yaml.Node, bool) {
	if rule.element == "" || shapeOf(n) != scalar || tagOf(n) == rule.element {
		return n, true
	}
	if rule.element == yaml.NodeTagString {
		return newString(n.Value, 0), true
	}
	number, err := strconv.ParseInt(n.Value, 10, 64)
	if err != nil {
		return n, false
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagInt, Value: strconv.FormatInt(number, 10)}, true
}
