package upsert

// This file checks an edit of a repository against its builds. A file can be edited exactly and
// still be deployed wrongly, since an overlay may replace the list or address it by index.
//
// Each kustomization is built twice, from the old files and from the new. The builder sees a copy
// of each resource with one more annotation, which says where it came from. That is how a built
// resource finds its original name, which kustomize does not tell.

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Builder runs kustomize for [Repository.CheckBuilds]. It is the caller's, so that this package
// need not import krusty.
type Builder struct {
	// Build returns the resources of the kustomization in a folder, reading only from files.
	// Several goroutines may call it at once.
	Build func(files filesys.FileSystem, folder string) ([]*yaml.RNode, error)
	// Progress, if it is not nil, is told how many kustomizations are done. Calls do not overlap.
	Progress func(done, total int)
}

// BuildFault is one way in which a build would not be what the operations make of the old build.
type BuildFault struct {
	Kustomization string      // Its file.
	Resource      resid.ResId // As it is built. It is zero if the whole build is at fault.
	At            string      // The concrete path in the built resource.
	Problem       string      // What happened. It never quotes a resource's data.
}

func (f *BuildFault) Error() string {
	parts := []string{f.Kustomization}
	if f.Resource != (resid.ResId{}) {
		parts = append(parts, describeResource(f.Resource))
	}
	if f.At != "" {
		parts = append(parts, "at "+f.At)
	}
	return oneLine(strings.Join(append(parts, f.Problem), ": "))
}

// UncheckedBuild is a kustomization that needs the network, Helm or a plugin, or that did not build before.
type UncheckedBuild struct {
	Kustomization string // Its file.
	Reason        string
}

// CheckBuilds checks that the edited manifests, which come from [Manifest.Rewrite] with u, are
// deployed as u means them. It builds each topmost kustomization that holds a selected resource,
// from the old files and from the new. The new build must equal what u makes of the old one.
// The error joins a [*BuildFault] for each difference.
//
// The order of new elements is no difference, and neither is what kustomize does to every value:
// prefixes and hashes in references, namespaces, images, labels and vars. A resource from a file
// that is not among r.Manifests must stay as it is. If a kustomization or one of its inputs is
// edited, its build need only still work.
//
// A kustomization that needs the network, Helm or a plugin never reaches the builder. It is
// returned as unchecked, as is one that did not build before, and those below it are checked.
//
// kyaml keeps its OpenAPI schema in a global, which this loads, and resets after a kustomization
// that has its own. So run no other build meanwhile.
func (r *Repository) CheckBuilds(u *Upsert, edited []*File, builder Builder) ([]UncheckedBuild, error) {
	c := newBuildCheck(r, u.with(r.crds).orZero(), edited, builder)
	pending := slices.DeleteFunc(slices.Clone(r.kustomizations.all), func(k *kustomization) bool { return !c.concerns(k) })

	var unchecked []UncheckedBuild
	var faults []error
	for len(pending) > 0 {
		tops := topmost(pending)
		settled := map[*kustomization]bool{}
		for i, result := range c.checkAll(tops) {
			k := tops[i]
			settled[k] = true
			for _, fault := range result.faults {
				fault.Kustomization = r.nameOf(k.file)
				faults = append(faults, fault)
			}
			if result.unchecked != "" {
				unchecked = append(unchecked, UncheckedBuild{r.nameOf(k.file), c.shorten(result.unchecked)})
				continue
			}
			for _, base := range k.withBases() {
				settled[base] = true
			}
		}
		pending = slices.DeleteFunc(pending, func(k *kustomization) bool { return settled[k] })
	}
	return unchecked, errors.Join(faults...)
}

// topmost returns the kustomizations that no other one includes. In a cycle, that is all of them.
func topmost(all []*kustomization) []*kustomization {
	included := map[*kustomization]bool{}
	for _, k := range all {
		for _, base := range k.bases {
			included[base] = true
		}
	}
	tops := slices.DeleteFunc(slices.Clone(all), func(k *kustomization) bool { return included[k] })
	if len(tops) == 0 {
		return all
	}
	return tops
}

// buildCheck is one call of CheckBuilds. Its maps are by absolute path.
type buildCheck struct {
	*Repository
	chain   *operationChain
	builder Builder

	inRun    map[string]bool
	newTexts map[string][]byte
	sources  map[string]*sourceFile // Each file of resources, and each kustomization.
	byNumber []*sourceFile

	done, total int // For the progress.
}

func newBuildCheck(r *Repository, chain *operationChain, edited []*File, builder Builder) *buildCheck {
	c := &buildCheck{
		Repository: r, chain: chain, builder: builder,
		inRun: map[string]bool{}, newTexts: map[string][]byte{}, sources: map[string]*sourceFile{},
	}
	for _, m := range r.Manifests {
		c.inRun[m.Path] = true
	}
	for _, file := range edited {
		if file.Changed() && r.HasKustomizations() {
			c.newTexts[file.path] = file.Bytes()
		}
	}
	for _, k := range r.kustomizations.all {
		c.addSource(k.file)
		for _, file := range k.listed {
			if file.role == resourceRole && !k.servesConfig {
				c.addSource(file.path)
			}
		}
	}
	return c
}

// concerns reports whether the build of k has an edited file, or a resource that may be selected.
func (c *buildCheck) concerns(k *kustomization) bool {
	if k.servesConfig {
		return false
	}
	if resources, others := c.edits(k); resources || others {
		return true
	}
	parts := k.withBases()
	renames := slices.ContainsFunc(parts, (*kustomization).renames)
	for _, file := range filesOf(parts) {
		if source := c.sources[file.path]; source != nil && c.inRun[file.path] {
			for _, from := range source.before().origins {
				if c.chain.maySelectAfterBuild(from.kind, from.name, renames) {
					return true
				}
			}
		}
	}
	return false
}

// filesOf lists the files that some kustomizations read, with their own.
func filesOf(parts []*kustomization) (files []listedFile) {
	for _, k := range parts {
		files = append(files, listedFile{k.file, inputRole})
		files = append(files, k.listed...)
	}
	return files
}

// edits reports whether the run has edited any resource of k's build, and any other file of it.
func (c *buildCheck) edits(k *kustomization) (resources, others bool) {
	for _, file := range filesOf(k.withBases()) {
		if c.newTexts[file.path] != nil {
			isResource := c.isListed(file.path, resourceRole)
			resources, others = resources || isResource, others || !isResource
		}
	}
	return resources, others
}

// buildResult is what has become of one kustomization.
type buildResult struct {
	unchecked string // Why it was not checked, or "".
	faults    []*BuildFault
}

// checkAll checks kustomizations on every core.
func (c *buildCheck) checkAll(tops []*kustomization) []buildResult {
	if len(tops) > 1 {
		openapi.Schema() // kyaml loads it on first use, and other goroutines read it without a lock.
	}
	c.total += len(tops)
	results := make([]buildResult, len(tops))
	var schema sync.RWMutex
	var progress sync.Mutex
	checkOne := func(i int) {
		if slices.ContainsFunc(tops[i].withBases(), (*kustomization).setsSchema) {
			schema.Lock()
			defer schema.Unlock()
			defer resetSchema()
			openapi.ResetOpenAPI()
		} else {
			schema.RLock()
			defer schema.RUnlock()
		}
		results[i] = c.check(tops[i])

		progress.Lock()
		defer progress.Unlock()
		c.done++
		if c.builder.Progress != nil {
			c.builder.Progress(c.done, c.total)
		}
	}
	team := newWorkers()
	for i := range tops {
		team.start(func() { checkOne(i) })
	}
	team.wait()
	return results
}

func resetSchema() {
	openapi.ResetOpenAPI()
	openapi.Schema()
}

// check builds one kustomization before and after, and compares the two.
func (c *buildCheck) check(k *kustomization) buildResult {
	if k.meta.Kind == types.ComponentKind {
		return buildResult{unchecked: "it is a Component, and no build that includes it works"}
	}
	if reason := cmp.Or(k.obstacle(), k.defect()); reason != "" {
		return buildResult{unchecked: reason}
	}
	oldFiles, newFiles := markedFiles{c.kustomizations.files, c, false}, markedFiles{c.kustomizations.files, c, true}
	before, err := c.builder.Build(oldFiles, k.folder)
	if err != nil {
		return buildResult{unchecked: "it did not build before: " + describeBuildError(err)}
	}

	editsResources, editsOthers := c.edits(k)
	if editsOthers {
		return c.checkStillWorks(k, newFiles)
	}
	old := c.identify(before)
	comparison := newBuildComparison(c.chain, k, old)
	if !editsResources {
		return buildResult{faults: comparison.compare(old, old)}
	}
	after, err := c.builder.Build(newFiles, k.folder)
	if err != nil {
		return buildResult{faults: []*BuildFault{comparison.blame(old, c.noLongerWorks(describeBuildError(err)))}}
	}
	return buildResult{faults: comparison.compare(old, c.identify(after))}
}

// checkStillWorks builds a kustomization that the run has edited, and which may now list other files.
func (c *buildCheck) checkStillWorks(k *kustomization, files markedFiles) buildResult {
	edited := newKustomizationSet(files).in(k.folder)
	if edited == nil {
		edited = k
	}
	if reason := edited.obstacle(); reason != "" {
		return buildResult{unchecked: "after the edit, " + reason}
	}
	cause := edited.defect()
	if cause == "" {
		_, err := c.builder.Build(files, k.folder)
		if err == nil {
			return buildResult{}
		}
		cause = describeBuildError(err)
	}
	return buildResult{faults: []*BuildFault{{Problem: c.noLongerWorks(cause)}}}
}

func (c *buildCheck) noLongerWorks(cause string) string {
	return "the build no longer works: " + c.shorten(cause)
}

// shorten spells the paths in a message as the user would.
func (c *buildCheck) shorten(message string) string {
	if len(c.workingFolder) <= 1 {
		return message
	}
	return strings.ReplaceAll(message, c.workingFolder+string(filepath.Separator), "")
}

// The first of these fits the way down through the bases. The second fits a dump of a resource.
var (
	buildErrorWay  = regexp.MustCompile(`(?s)^.*recursed accumulation of path '[^']*': `)
	buildErrorData = regexp.MustCompile(`(?s)(\n|\{|map\[|--- ).*`)
)

// describeBuildError returns the cause of kustomize's error, without any data that it quotes.
func describeBuildError(err error) string {
	cause := buildErrorWay.ReplaceAllString(err.Error(), "")
	return strings.TrimRight(buildErrorData.ReplaceAllString(cause, ""), " :&")
}

// originAnnotation holds the number of a source file and the index of a resource in it.
// kustomize carries an annotation with this prefix through every patch.
const originAnnotation = "internal.config.kubernetes.io/upsert-origin"

// origin is a resource as its file has it, before any kustomization has changed it.
type origin struct {
	kind, name, namespace string
	inRun                 bool       // Its file is among the manifests.
	root                  *yaml.Node // Nil if it is generated, or if no operation can select it.
}

// sourceFile is a file as the builder sees it. Many builds share it, so it is marked only once.
type sourceFile struct {
	before, after func() markedFile
}

// markedFile is a file whose resources have the originAnnotation.
type markedFile struct {
	text    []byte
	err     error
	origins []*origin
}

func (c *buildCheck) addSource(path string) {
	if c.sources[path] != nil {
		return
	}
	number := len(c.byNumber)
	source := &sourceFile{before: sync.OnceValue(func() markedFile {
		text, err := c.kustomizations.files.ReadFile(path)
		if err != nil {
			return markedFile{err: err}
		}
		return c.mark(path, number, text)
	})}
	source.after = source.before
	if text := c.newTexts[path]; text != nil {
		source.after = sync.OnceValue(func() markedFile { return c.mark(path, number, text) })
	}
	c.sources[path] = source
	c.byNumber = append(c.byNumber, source)
}

func (c *buildCheck) mark(path string, number int, text []byte) markedFile {
	marked := markedFile{text: text}
	note := func(from *origin) string {
		from.inRun = c.inRun[path]
		marked.origins = append(marked.origins, from)
		return fmt.Sprint(number, ".", len(marked.origins)-1)
	}
	if k := c.kustomizations.byFile[path]; k != nil {
		marked.text = markGenerators(text, note)
		return marked
	}

	w := emitter{eol: "\n", layout: blockLayout{mappingIndent: 2, dashWidth: 2}, flow: plainFlow, literals: true}
	_, err := eachDocument(text, func(document []byte) *Error {
		return c.markDocument(&w, document, note)
	})
	switch {
	case err == nil:
		marked.text = w.out
	case isPastLimit(err): // kustomize would run out of memory on it.
		marked.err = within(path, err)
	}
	return marked
}

// markDocument writes a document again, with its aliases expanded and its resources marked.
func (c *buildCheck) markDocument(w *emitter, text []byte, note func(*origin) string) *Error {
	// A CRD is large and is never renamed, so it is worth passing on as it is.
	if c.chain.skipsKind(crdKind) && isCRD(text) {
		w.write(documentStart, "\n", string(text), "\n")
		return nil
	}
	doc, failure := parseDocument(text)
	if failure != nil || doc.root == nil {
		return failure
	}
	var r reader
	root := copyValue(&r, r.open(doc.root))
	if r.err != nil {
		return r.locatedError()
	}
	for _, n := range resourcesIn([]*yaml.Node{root}) {
		metadata := valueAt(n, yaml.MetadataField)
		if shapeOf(metadata) != mappingShape {
			continue
		}
		from := &origin{
			kind:      textOf(valueAt(n, yaml.KindField)),
			name:      textOf(valueAt(metadata, yaml.NameField)),
			namespace: textOf(valueAt(metadata, yaml.NamespaceField)),
		}
		if c.chain.maySelectAfterBuild(from.kind, from.name, true) {
			from.root = n
		}
		annotate(metadata, note(from))
	}
	w.write(documentStart, "\n")
	if isBlockCollection(root) {
		w.blockEntries(root, 0)
	} else {
		w.blockValue(root, -1, false)
	}
	return nil
}

// annotate adds the originAnnotation to the metadata of a resource, in place.
func annotate(metadata *yaml.Node, value string) {
	annotations := valueAt(metadata, yaml.AnnotationsField)
	if annotations == nil {
		annotations = newMapping()
		metadata.Content = append(metadata.Content, newString(yaml.AnnotationsField, 0), annotations)
	}
	if shapeOf(annotations) == nullShape {
		*annotations = *newMapping()
	}
	if shapeOf(annotations) == mappingShape {
		annotations.Content = append(annotations.Content, newString(originAnnotation, 0), newString(value, 0))
	}
}

// markGenerators has each generator of a kustomization mark the resource that it creates.
func markGenerators(text []byte, note func(*origin) string) []byte {
	documents, err := parseDocuments(text)
	if err != nil || len(documents) == 0 {
		return text
	}
	var marks []*Upsert
	for _, generator := range [][2]string{{"configMapGenerator", "ConfigMap"}, {"secretGenerator", "Secret"}} {
		for i, n := range nodesAt(documents[0], generator[0]+".*") {
			if behavior := textOf(valueAt(n, "behavior")); behavior == "merge" || behavior == "replace" {
				continue
			}
			from := &origin{kind: generator[1], name: textOf(valueAt(n, yaml.NameField)), namespace: textOf(valueAt(n, yaml.NamespaceField))}
			mark, _ := New(fmt.Sprintf("%s[%d].options.annotations", generator[0], i), Fields(map[string]string{originAnnotation: note(from)}))
			marks = append(marks, mark)
		}
	}
	marked, _, err := Chain(marks...).Rewrite(text)
	if err != nil {
		return text
	}
	return marked
}

// markedFiles is the file system that the builder sees.
type markedFiles struct {
	filesys.FileSystem
	check  *buildCheck
	edited bool
}

func (f markedFiles) ReadFile(name string) ([]byte, error) {
	path := realPath(f.FileSystem, name)
	source, newText := f.check.sources[path], f.check.newTexts[path]
	switch {
	case source != nil && f.edited:
		return source.after().text, source.after().err
	case source != nil:
		return source.before().text, source.before().err
	case newText != nil && f.edited:
		return newText, nil
	}
	return f.FileSystem.ReadFile(name)
}

// builtResource is one resource of a build, without the originAnnotation.
type builtResource struct {
	id     resid.ResId
	root   *yaml.Node
	origin *origin
}

// identify finds the origin of each resource of a build.
func (c *buildCheck) identify(nodes []*yaml.RNode) []builtResource {
	built := make([]builtResource, len(nodes))
	for i, node := range nodes {
		var res resource
		res.root = res.reader.open(rootOf(node))
		id := res.id()
		from := c.originOf(res.text(yaml.MetadataField, yaml.AnnotationsField, originAnnotation))
		if from == nil || from.kind != id.Kind { // A patch has replaced it whole, or a plugin's config has made it.
			from = &origin{kind: id.Kind, name: hashSuffix.ReplaceAllString(id.Name, ""), inRun: true}
		}
		_ = node.PipeE(yaml.ClearAnnotation(originAnnotation))
		_ = yaml.ClearEmptyAnnotations(node)
		built[i] = builtResource{id, rootOf(node), from}
	}
	return built
}

var hashSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

func (c *buildCheck) originOf(annotation string) *origin {
	var number, index uint
	if _, err := fmt.Sscanf(annotation, "%d.%d", &number, &index); err != nil || number >= uint(len(c.byNumber)) {
		return nil
	}
	if origins := c.byNumber[number].before().origins; index < uint(len(origins)) {
		return origins[index]
	}
	return nil
}
