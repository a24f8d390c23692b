package upsert

// This file chooses the files of a repository that may be edited. Many files look like manifests
// and are not: a list created in a patch would replace the base's list in the build.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Repository is the result of [FindManifests].
type Repository struct {
	// Manifests is the files to edit, in the order of the paths. Delete those that you will leave alone.
	Manifests []Manifest
	// Unlisted is the files that look like manifests, but that lie below a kustomization
	// without being listed in any. A patch that is commented out is one.
	Unlisted []Manifest

	crds           *crdSource // Those of the manifests.
	kustomizations *kustomizationSet
	roles          map[listedFile]bool
	workingFolder  string // What names are relative to. It is empty if they are absolute.
}

// HasKustomizations reports whether there is any build that [Repository.CheckBuilds] may have to check.
func (r *Repository) HasKustomizations() bool { return len(r.kustomizations.all) > 0 }

// Manifest is one file of a [Repository].
type Manifest struct {
	Name string // The path that was given, or that path joined with the way to the file.
	Path string // Absolute, with its links resolved.
	Text []byte

	scope fileScope
}

// Rewrite is [Stream.RewriteFile] for the manifest. It also knows the rules for a kustomization,
// and the CRDs in the other manifests.
func (m Manifest) Rewrite(s *Stream) (*File, error) {
	file, err := s.rewriteFile(m.Text, m.scope)
	if err == nil {
		file.path = m.Path
	}
	return file, err
}

// Plan is [Stream.PlanFile] for the manifest. It also knows the rules for a kustomization,
// and the CRDs in the other manifests.
func (m Manifest) Plan(s *Stream) ([]Change, error) { return s.planFile(m.Text, m.scope) }

// FindManifests returns the manifests that some paths name or hold. Each path is a file or a folder.
//
// In a folder, a file is a manifest if a kustomization lists it under resources. Where there is no
// kustomization in or above its folder, any YAML or JSON file that has a kind is one too, except in
// hidden folders and among a chart's templates and values. A kustomization itself is edited only by
// the operations whose target has a [Kind] that matches it. A link that leads out of the paths is
// passed over.
//
// A file that a path names is a manifest, unless it is a patch or a chart's template.
//
// Kustomizations count from the whole git repository, or else from in and above the paths.
// A file that fits one of the exclude globs, or is in a folder that does, is passed over. A glob
// without a slash fits a name at any depth, and ** stands for any number of folders.
//
// It goes on past a file that it cannot read, and returns the others together with the errors.
// The manifests may have 128 MiB in all.
func FindManifests(files filesys.FileSystem, paths []string, exclude ...string) (*Repository, error) {
	repo := &Repository{kustomizations: newKustomizationSet(files), roles: map[listedFile]bool{}}
	f := finder{Repository: repo, files: files, walked: map[string]bool{}, regular: map[string]bool{}, charts: map[string]bool{}}
	for _, glob := range exclude {
		if _, err := path.Match(filepath.ToSlash(glob), ""); err != nil {
			return repo, fmt.Errorf("the glob %q: %w", glob, err)
		}
		f.exclude = append(f.exclude, strings.Split(path.Clean(filepath.ToSlash(glob)), "/"))
	}
	f.here = realPath(files, ".")
	if !slices.ContainsFunc(paths, filepath.IsAbs) {
		repo.workingFolder = f.here
	}

	for _, name := range paths {
		f.addPath(name)
	}
	for _, name := range paths {
		f.readKustomizationsAround(realPath(files, name))
	}
	f.assignRoles()
	f.admitAll()

	var texts [][]byte
	for _, m := range repo.Manifests {
		texts = append(texts, m.Text)
	}
	repo.crds = crdsInFiles(texts...)
	for i := range repo.Manifests {
		repo.Manifests[i].scope.crds = repo.crds
	}
	return repo, errors.Join(f.failures...)
}

// finder is one call of FindManifests.
type finder struct {
	*Repository
	files   filesys.FileSystem
	here    string     // The working folder.
	exclude [][]string // Each glob, cut at its slashes.

	candidates []candidate
	walked     map[string]bool // The folders whose kustomizations are all read.
	regular    map[string]bool // The regular files that the paths name or hold.
	charts     map[string]bool // Whether each folder that was asked about has a Chart.yaml.
	size       int             // Of the files that were taken.
	failures   []error
}

// candidate is a file that a path names or holds.
type candidate struct {
	name, path string // As in a Manifest.
	named      bool
	hidden     bool // It was found in a folder whose name starts with a dot.
}

// realPath resolves links, so that a file has one name. A path that leads nowhere stays as it is.
func realPath(files filesys.FileSystem, name string) string {
	folder, file, err := files.CleanedAbs(name)
	if err != nil {
		return name
	}
	return folder.Join(file)
}

// readFile reads a file up to one byte past a limit.
func readFile(files filesys.FileSystem, name string, limit int) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text := new(bytes.Buffer)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		text.Grow(int(min(info.Size(), int64(limit))) + bytes.MinRead)
	}
	_, err = text.ReadFrom(io.LimitReader(file, int64(limit)+1))
	return text.Bytes(), err
}

// addPath notes the files that one path names or holds.
func (f *finder) addPath(given string) {
	top := realPath(f.files, given)
	if !f.files.IsDir(given) {
		f.regular[top] = true
		if !f.isExcluded(given, filepath.Base(given)) {
			f.candidates = append(f.candidates, candidate{name: given, path: top, named: true})
		}
		return
	}
	f.walk(top, func(file string, info fs.FileInfo, err error) {
		below, _ := filepath.Rel(top, file)
		c := candidate{name: filepath.Join(given, below), path: file}
		folders := strings.Split(filepath.Dir(below), string(filepath.Separator))
		c.hidden = slices.ContainsFunc(folders, func(name string) bool { return name != "." && name[0] == '.' })
		switch {
		case f.isExcluded(c.name, below):
		case err != nil && !c.hidden && !strings.HasPrefix(filepath.Base(below), "."):
			f.failures = append(f.failures, err)
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			c.path = realPath(f.files, file)
			f.candidates = append(f.candidates, c)
		case info.Mode().IsRegular():
			f.regular[file] = true
			f.candidates = append(f.candidates, c)
		}
	})
}

// walk reads the kustomizations in and below a folder. If visit is not nil, it is called for each
// file and each failure.
func (f *finder) walk(top string, visit func(file string, info fs.FileInfo, err error)) {
	_ = f.files.Walk(top, func(file string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			if info.Name() == ".git" || visit == nil && f.walked[file] {
				return filepath.SkipDir
			}
			return nil
		}
		if isKustomizationName(file) {
			f.kustomizations.in(filepath.Dir(file))
		}
		if visit != nil {
			visit(file, info, err)
		}
		return nil
	})
	f.walked[top] = true
}

// isExcluded tries the globs on a file's name from the working folder, and from its path.
func (f *finder) isExcluded(name, belowPath string) bool {
	if len(f.exclude) == 0 {
		return false
	}
	spellings := []string{belowPath}
	if !filepath.IsAbs(name) {
		spellings = append(spellings, filepath.Clean(name))
	} else if relative, err := filepath.Rel(f.here, name); err == nil && filepath.IsLocal(relative) {
		spellings = append(spellings, relative)
	}
	for _, glob := range f.exclude {
		if len(glob) == 1 {
			glob = []string{"**", glob[0]}
		}
		fits := func(spelling string) bool { return fitsGlob(glob, strings.Split(filepath.ToSlash(spelling), "/")) }
		if slices.ContainsFunc(spellings, fits) || glob[0] != "**" && fits(name) {
			return true
		}
	}
	return false
}

// fitsGlob reports whether a path, or a folder on the way to it, fits a glob. Both are cut at slashes.
func fitsGlob(glob, names []string) bool {
	switch {
	case len(glob) == 0:
		return true
	case len(names) == 0:
		return false
	case glob[0] == "**":
		return fitsGlob(glob[1:], names) || fitsGlob(glob, names[1:])
	case names[0] == "..":
		return glob[0] == ".." && fitsGlob(glob[1:], names[1:])
	}
	fits, _ := path.Match(glob[0], names[0])
	return fits && fitsGlob(glob[1:], names[1:])
}

// foldersAbove yields the folders that hold a file, from the nearest one.
func foldersAbove(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for filepath.Dir(file) != file {
			file = filepath.Dir(file)
			if !yield(file) {
				return
			}
		}
	}
}

// readKustomizationsAround reads those of the git repository that holds a path, or else those above it.
func (f *finder) readKustomizationsAround(given string) {
	for folder := range foldersAbove(filepath.Join(given, "_")) {
		f.kustomizations.in(folder)
		if f.files.Exists(filepath.Join(folder, ".git")) {
			f.walk(folder, nil)
			return
		}
	}
}

func (f *finder) assignRoles() {
	for _, k := range f.kustomizations.all {
		for _, file := range k.listed {
			if file.role == resourceRole && k.servesConfig {
				file.role = configRole
			}
			f.roles[file] = true
		}
	}
}

func (r *Repository) isListed(file string, role fileRole) bool {
	return r.roles[listedFile{file, role}]
}

// maxInput is the limit on the manifests of one repository.
const maxInput = 128 << 20

var errInputTooLarge = errors.New("the input is past the limit of 128 MiB; split it")

func (f *finder) admitAll() {
	// A file that is both named and found counts as named.
	named := map[string]bool{}
	for _, c := range f.candidates {
		named[c.path] = named[c.path] || c.named
	}
	taken := map[string]bool{}
	for _, c := range f.candidates {
		if taken[c.path] || !f.regular[c.path] {
			continue
		}
		c.named = named[c.path]
		err := f.admit(c, taken)
		if err != nil {
			taken[c.path] = true
			f.failures = append(f.failures, within(c.name, err))
		}
		if errors.Is(err, errInputTooLarge) {
			return
		}
	}
}

// admit adds a candidate to the manifests or the unlisted files, or passes it over.
func (f *finder) admit(c candidate, taken map[string]bool) error {
	m := Manifest{Name: c.name, Path: c.path}
	own := f.kustomizations.byFile[c.path]
	if own != nil {
		m.scope = fileScope{implied: own.meta, onlyByKind: !c.named}
	}
	m.scope.fillsBlank = own != nil || c.named && !f.isListed(c.path, resourceRole) // A resource may be commented out.
	needsKind := false
	switch {
	case f.isListed(c.path, resourceRole):
	case f.isListed(c.path, patchRole), f.isTemplate(c.path):
		return nil
	case c.named:
	case c.hidden:
		return nil
	case own != nil:
	case f.isListed(c.path, configRole), f.isListed(c.path, inputRole), !hasManifestExtension(c.name), f.isChartValues(c.path):
		return nil
	default:
		needsKind = true
	}

	var err error
	m.Text, err = readFile(f.files, c.name, maxInput-f.size)
	if err != nil || needsKind && !hasKind(m.Text) {
		return err
	}
	taken[c.path] = true
	f.size += len(m.Text)
	if f.size > maxInput {
		return errInputTooLarge
	}
	governed, err := f.isGoverned(c.path)
	switch {
	case err != nil && own == nil && !f.isListed(c.path, resourceRole):
		return err
	case governed && needsKind:
		f.Unlisted = append(f.Unlisted, m)
	default:
		f.Manifests = append(f.Manifests, m)
	}
	return nil
}

func hasManifestExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// isGoverned reports whether there is a kustomization in or above the folder of a file.
// One that cannot be read is an error, since it may list the file as anything.
func (f *finder) isGoverned(file string) (governed bool, err error) {
	for folder := range foldersAbove(file) {
		k := f.kustomizations.byFolder[folder]
		if k != nil && k.unreadable != nil {
			return true, fmt.Errorf("cannot tell if it is a patch, since %s cannot be read: %w; fix that, or exclude its folder",
				f.nameOf(k.file), k.unreadable)
		}
		governed = governed || k != nil
	}
	return governed, nil
}

func (f *finder) isChart(folder string) bool {
	if _, known := f.charts[folder]; !known {
		f.charts[folder] = f.files.Exists(filepath.Join(folder, "Chart.yaml"))
	}
	return f.charts[folder]
}

func (f *finder) isTemplate(file string) bool {
	for folder := range foldersAbove(file) {
		if filepath.Base(folder) == "templates" && f.isChart(filepath.Dir(folder)) {
			return true
		}
	}
	return false
}

// isChartValues knows values.yaml and its variants, and the values that a chart keeps for its tests.
func (f *finder) isChartValues(file string) bool {
	folder := filepath.Dir(file)
	if base := filepath.Base(folder); base == "ci" || base == "values" {
		return f.isChart(filepath.Dir(folder))
	}
	return strings.Contains(filepath.Base(file), "values") && f.isChart(folder)
}

// nameOf spells an absolute path as the paths were given.
func (r *Repository) nameOf(file string) string {
	relative, _ := filepath.Rel(r.workingFolder, file)
	return cmp.Or(relative, file)
}
