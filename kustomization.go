package upsert

// This file reads kustomizations: which files they list, in which role, and whether they can be
// built without the network or another program. It reads only the fields that say so, since
// kustomize's own type refuses old forms and templates that do not matter here.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// fileRole is what a kustomization lists a file as.
type fileRole uint8

const (
	resourceRole fileRole = iota
	patchRole
	configRole // The config of a transformer, a generator or a validator.
	inputRole  // Anything else, such as a generator's input or a chart's values.
)

// fileField is a field that names files. In its path, * stands for each element of a list.
type fileField struct {
	path   string
	role   fileRole
	inline bool // It may hold YAML in the place of a name.
	keyed  bool // A name may be written as key=file.
}

var kustomizationFields = []fileField{
	{path: "resources.*", role: resourceRole},
	{path: "bases.*", role: resourceRole},
	{path: "components.*", role: resourceRole},
	{path: "patches.*", role: patchRole}, // The old form.
	{path: "patches.*.path", role: patchRole},
	{path: "patchesJson6902.*.path", role: patchRole},
	{path: "patchesStrategicMerge.*", role: patchRole, inline: true},
	{path: "transformers.*", role: configRole, inline: true},
	{path: "generators.*", role: configRole, inline: true},
	{path: "validators.*", role: configRole, inline: true},
	{path: "crds.*", role: inputRole},
	{path: "configurations.*", role: inputRole},
	{path: "openapi.path", role: inputRole},
	{path: "replacements.*.path", role: inputRole},
	{path: "configMapGenerator.*.files.*", role: inputRole, keyed: true},
	{path: "configMapGenerator.*.envs.*", role: inputRole},
	{path: "configMapGenerator.*.env", role: inputRole},
	{path: "secretGenerator.*.files.*", role: inputRole, keyed: true},
	{path: "secretGenerator.*.envs.*", role: inputRole},
	{path: "secretGenerator.*.env", role: inputRole},
	{path: "helmCharts.*.valuesFile", role: inputRole},
	{path: "helmCharts.*.additionalValuesFiles.*", role: inputRole},
	{path: "helmChartInflationGenerator.*.values", role: inputRole},
}

// builtInConfigFields are those of PatchTransformer, ConfigMapGenerator and kustomize's other
// built-in plugins. No two of these use one name for different things.
var builtInConfigFields = []fileField{
	{path: "path", role: patchRole},
	{path: "paths.*", role: patchRole, inline: true},
	{path: "replacements.*.path", role: inputRole},
	{path: "files.*", role: inputRole, keyed: true},
	{path: "envs.*", role: inputRole},
	{path: "env", role: inputRole},
	{path: "targetFilePath", role: inputRole},
	{path: "valuesFile", role: inputRole},
	{path: "additionalValuesFiles.*", role: inputRole},
}

// remoteEntry fits every entry that kustomize would fetch, even if a local file has that name.
var remoteEntry = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://|https?:|git::|github\.com[/:]|[a-z][a-z0-9-]*@)`)

// kustomization is what one kustomization file says.
type kustomization struct {
	folder string // Absolute, with its links resolved.
	file   string // Likewise.
	meta   yaml.TypeMeta
	root   *yaml.Node

	listed       []listedFile
	bases        []*kustomization // The folders under resources and components.
	servesConfig bool             // Another one lists it under transformers, so its resources are configs.
	configs      []*yaml.Node     // Those of its built-in transformers and generators.

	unreadable error  // Why the file cannot be read. Then nothing else is known.
	needs      string // What a build would need that it may not use, such as "the network".
	missing    string // An entry that is not there.
}

type listedFile struct {
	path string // Absolute, with its links resolved.
	role fileRole
}

// kustomizationSet reads each kustomization of a file system once.
type kustomizationSet struct {
	files    filesys.FileSystem
	byFolder map[string]*kustomization // Nil for a folder that has none.
	byFile   map[string]*kustomization
	all      []*kustomization // In the order in which they were first met.
}

func newKustomizationSet(files filesys.FileSystem) *kustomizationSet {
	return &kustomizationSet{files: files, byFolder: map[string]*kustomization{}, byFile: map[string]*kustomization{}}
}

func isKustomizationName(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// in returns the kustomization of a folder, or nil. It also reads those that this one lists.
func (set *kustomizationSet) in(folder string) *kustomization {
	if k, seen := set.byFolder[folder]; seen {
		return k
	}
	set.byFolder[folder] = nil
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := filepath.Join(folder, name)
		if !set.files.Exists(file) || set.files.IsDir(file) {
			continue
		}
		k := &kustomization{folder: folder, file: realPath(set.files, file)}
		documents, err := set.readDocuments(file)
		k.unreadable = err
		if len(documents) > 0 {
			k.root = documents[0]
		}
		k.meta = kustomizationMeta(k.root)
		if !strings.HasPrefix(k.meta.APIVersion, kustomizeGroup+"/") {
			continue // Flux's Kustomization is often saved under this name.
		}
		set.byFolder[folder], set.byFile[k.file] = k, k
		set.all = append(set.all, k)
		set.readKustomization(k)
		return k
	}
	return nil
}

// kustomizationMeta returns the type of a kustomization, which its file may leave out.
func kustomizationMeta(root *yaml.Node) yaml.TypeMeta {
	meta := yaml.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}
	if textOf(valueAt(root, yaml.KindField)) == types.ComponentKind {
		meta = yaml.TypeMeta{APIVersion: types.ComponentVersion, Kind: types.ComponentKind}
	}
	meta.APIVersion = cmp.Or(textOf(valueAt(root, yaml.APIVersionField)), meta.APIVersion)
	return meta
}

func (set *kustomizationSet) readDocuments(file string) ([]*yaml.Node, error) {
	text, err := set.files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if len(text) > maxResource {
		return nil, errTooLarge
	}
	return parseDocuments(text)
}

func (set *kustomizationSet) readKustomization(k *kustomization) {
	if len(nodesAt(k.root, "helmCharts.*"))+len(nodesAt(k.root, "helmChartInflationGenerator.*")) > 0 {
		k.needs = "Helm"
	}
	set.readFields(k, k.root, kustomizationFields)
}

// readFields notes the files that a kustomization, or one of its configs, names.
func (set *kustomizationSet) readFields(k *kustomization, root *yaml.Node, fields []fileField) {
	for _, f := range fields {
		for _, name := range textsAt(root, f.path) {
			if _, file, hasKey := strings.Cut(name, "="); hasKey && f.keyed {
				name = file
			}
			switch {
			case remoteEntry.MatchString(name):
				k.needs = cmp.Or(k.needs, "the network")
			case !f.inline || !strings.ContainsAny(name, "{\n"):
				set.readEntry(k, name, f.role)
			case f.role == configRole:
				configs, _ := parseDocuments([]byte(name)) // If it is broken, so is the build.
				set.readConfigs(k, configs)
			}
		}
	}
}

// readEntry notes one file or folder that k lists.
func (set *kustomizationSet) readEntry(k *kustomization, name string, role fileRole) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(k.folder, name)
	}
	folder, file, err := set.files.CleanedAbs(path)
	if err == nil && file != "" {
		k.listed = append(k.listed, listedFile{folder.Join(file), role})
		if role == configRole {
			set.readConfigFile(k, folder.Join(file))
		}
		return
	}

	var base *kustomization
	if err == nil {
		base = set.in(folder.String())
	}
	switch {
	case base == nil:
		k.missing = cmp.Or(k.missing, name)
	case role == configRole:
		set.readConfigFolder(k, base)
	default:
		k.bases = append(k.bases, base)
	}
}

// readConfigFolder reads a kustomization whose build gives the configs of k's transformers.
func (set *kustomizationSet) readConfigFolder(k, folder *kustomization) {
	for _, base := range folder.withBases() {
		base.servesConfig = true
		k.needs = cmp.Or(k.needs, base.needs)
		k.missing = cmp.Or(k.missing, base.missing)
		if base.unreadable != nil {
			k.missing = cmp.Or(k.missing, base.file)
		}
		for _, file := range base.listed {
			if file.role == resourceRole {
				set.readConfigFile(k, file.path)
			}
		}
	}
}

func (set *kustomizationSet) readConfigFile(k *kustomization, file string) {
	configs, err := set.readDocuments(file)
	if err != nil {
		k.missing = cmp.Or(k.missing, file)
	}
	set.readConfigs(k, configs)
}

// readConfigs reads the configs of k's plugins. The files that they name are relative to k.
func (set *kustomizationSet) readConfigs(k *kustomization, configs []*yaml.Node) {
	for _, config := range resourcesIn(configs) {
		switch {
		case textOf(valueAt(config, yaml.APIVersionField)) != konfig.BuiltinPluginApiVersion:
			k.needs = cmp.Or(k.needs, "a plugin")
			continue
		case textOf(valueAt(config, yaml.KindField)) == "HelmChartInflationGenerator":
			k.needs = cmp.Or(k.needs, "Helm")
		}
		k.configs = append(k.configs, config)
		set.readFields(k, config, builtInConfigFields)
	}
}

// withBases returns k and all the kustomizations that it includes, each after its own bases.
func (k *kustomization) withBases() (all []*kustomization) {
	seen := map[*kustomization]bool{}
	var visit func(*kustomization)
	visit = func(next *kustomization) {
		if seen[next] {
			return
		}
		seen[next] = true
		for _, base := range next.bases {
			visit(base)
		}
		all = append(all, next)
	}
	visit(k)
	return all
}

// nodesAt returns what a fileField's path leads to. It ignores case, as kustomize does.
func nodesAt(root *yaml.Node, path string) (nodes []*yaml.Node) {
	var r reader
	views := []view{r.open(root)}
	for name := range strings.SplitSeq(path, ".") {
		var children []view
		for _, v := range views {
			if name == "*" {
				for i := range v.elements() {
					children = append(children, r.element(v, i))
				}
			} else if v.shape() == mappingShape {
				children = append(children, fieldsNamed(&r, v, name)...)
			}
		}
		views = children
	}
	for _, v := range views {
		if v.shape() != nullShape {
			nodes = append(nodes, v.node)
		}
	}
	return nodes
}

// fieldsNamed returns every value that a mapping has under a name, in any case.
func fieldsNamed(r *reader, object view, name string) (values []view) {
	for _, f := range r.resolveFields(object) {
		if strings.EqualFold(f.name, name) {
			values = append(values, f.value, r.child(object, f.repeat))
		}
	}
	return values
}

// textsAt is nodesAt for scalars that are not empty.
func textsAt(root *yaml.Node, path string) (texts []string) {
	for _, n := range nodesAt(root, path) {
		if text := textOf(n); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// obstacle says what a build of k would need that it may not use, or returns "".
func (k *kustomization) obstacle() string {
	for _, part := range k.withBases() {
		if part.needs != "" {
			return "it needs " + part.needs
		}
	}
	return ""
}

// defect says why k is certain not to build, or returns "". What cannot be read may name anything,
// so such a build is not even tried.
func (k *kustomization) defect() string {
	for _, part := range k.withBases() {
		switch {
		case part.unreadable != nil:
			return fmt.Sprintf("%s cannot be read: %v", part.file, part.unreadable)
		case part.missing != "":
			return fmt.Sprintf("%s lists %s, which is missing or cannot be read", part.file, part.missing)
		}
	}
	return ""
}

// renames reports whether k may give its resources other names.
func (k *kustomization) renames() bool {
	return len(k.configs)+len(textsAt(k.root, "namePrefix"))+len(textsAt(k.root, "nameSuffix")) > 0
}

func (k *kustomization) setsSchema() bool { return len(nodesAt(k.root, "openapi")) > 0 }
