package upsert

import (
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// podSpecPaths is what $podSpec can stand for.
type podSpecPaths struct {
	conventional [][]*step // By the index in yaml.ConventionalContainerPaths.
	custom       map[groupKind][]*step
}

var loadPodSpecPaths = sync.OnceValue(func() podSpecPaths {
	parse := func(path string) []*step {
		steps, _ := parsePath(path)
		for i, s := range steps {
			s.mustExist = true
			s.number = i - (len(steps) - 1) // Together they are step 0 of the operation's path.
		}
		return steps
	}
	paths := podSpecPaths{custom: map[groupKind][]*step{}}
	for _, names := range yaml.ConventionalContainerPaths {
		paths.conventional = append(paths.conventional, parse(strings.Join(names[:len(names)-1], ".")))
	}
	for kind, path := range customPodSpecs {
		paths.custom[kind] = parse(path)
	}
	return paths
})

// start walks the operation's whole path from the root of a resource of the given type.
func (w *walker) start(root *place, meta yaml.TypeMeta) (*yaml.Node, error) {
	w.progress = stepsPassed(0)
	steps := w.op.steps
	if len(steps) == 0 || steps[0].kind != podSpecStep {
		return w.walk(root, steps)
	}

	group, _ := resid.ParseGroupVersion(meta.APIVersion)
	kind := groupKind{group, meta.Kind}
	var edited *yaml.Node
	var err error
	if toPodSpec := w.findPodSpec(root, kind); toPodSpec != nil {
		edited, err = w.walk(root, slices.Concat(toPodSpec, steps[1:]))
	}
	found := w.progress > stepsPassed(0)
	if err == nil && !found && !loadSchema().groupKinds[kind] && slices.Contains(w.op.target.literals(kindFact), meta.Kind) {
		err = refuse(ErrNotFound, "the target names %s, but $podSpec finds no pod spec in it; "+
			"write out the path for this kind, or take it out of the target", meta.Kind)
	}
	return edited, root.locate(w.reader, err)
}

// findPodSpec returns the steps that lead to the resource's pod specs, or nil.
func (w *walker) findPodSpec(root *place, kind groupKind) []*step {
	paths := loadPodSpecPaths()
	if steps := paths.custom[kind]; steps != nil {
		return steps
	}
	for i, names := range yaml.ConventionalContainerPaths {
		if w.reader.lookup(root.view, names...).shape() != null {
			return paths.conventional[i]
		}
	}
	return nil
}
