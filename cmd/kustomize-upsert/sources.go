package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// sources knows the files that look like manifests but must not be edited. A template is not YAML
// yet, and a list created in a patch would replace the base's list in the build.
type sources struct {
	patches map[string]bool  // By real path.
	folders map[string]error // The folders looked at, each with the fault of its kustomization.
}

// newSources reads the kustomizations in and above the folders of all the candidates.
func newSources(candidates []candidate) *sources {
	s := &sources{patches: map[string]bool{}, folders: map[string]error{}}
	for _, c := range candidates {
		for folder := range c.foldersAbove() {
			if _, seen := s.folders[folder]; !seen {
				s.folders[folder] = s.readKustomizations(folder)
			}
		}
	}
	return s
}

// foldersAbove yields the folders that hold a file, both as it is named and where it really is.
func (c candidate) foldersAbove() iter.Seq[string] {
	return func(yield func(string) bool) {
		if c.name == standardInput {
			return
		}
		for _, path := range []string{absolute(c.name), c.path} {
			for filepath.Dir(path) != path {
				path = filepath.Dir(path)
				if !yield(path) {
					return
				}
			}
		}
	}
}

func (s *sources) readKustomizations(folder string) error {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		name := filepath.Join(folder, base)
		if !isFile(name) {
			continue
		}
		text, err := os.ReadFile(name)
		var k types.Kustomization
		if err == nil {
			err = yaml.Unmarshal(text, &k) // Not strictly: a newer kustomize may have more fields.
		}
		if err != nil {
			return fmt.Errorf("cannot tell if it is a patch, since %s cannot be read: %w", name, err)
		}
		for _, path := range patchPaths(&k) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(folder, path)
			}
			s.patches[realPath(path)] = true
		}
	}
	return nil
}

//nolint:staticcheck // Kustomizations still use the deprecated fields.
func patchPaths(k *types.Kustomization) (paths []string) {
	for _, patch := range append(k.Patches, k.PatchesJson6902...) {
		paths = append(paths, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge {
		paths = append(paths, string(patch))
	}
	return paths
}

func (s *sources) isPatch(c candidate) (bool, error) {
	for folder := range c.foldersAbove() {
		if err := s.folders[folder]; err != nil {
			return false, err
		}
	}
	return s.patches[c.path], nil
}

func isTemplate(c candidate) bool {
	for folder := range c.foldersAbove() {
		if filepath.Base(folder) == "templates" && isFile(filepath.Join(filepath.Dir(folder), "Chart.yaml")) {
			return true
		}
	}
	return false
}
