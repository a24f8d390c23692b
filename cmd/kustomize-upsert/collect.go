package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/upsert/upsert"
)

// candidate is a file that a PATH names or holds.
type candidate struct {
	name  string
	path  string // Absolute, with its links resolved.
	found bool   // It was found in a folder, and so must look like a manifest.
}

// collect reads the files that -w and --check work on. It goes on past a file that it cannot read,
// and returns those errors too.
func (c *command) collect(config string, paths []string) ([]*file, error) {
	var candidates []candidate
	var failures []error
	for _, path := range paths {
		more, err := list(path)
		candidates = append(candidates, more...)
		failures = append(failures, err)
	}
	sources := newSources(candidates)

	var files []*file
	var passed []string
	seen := map[string]bool{realPath(config): true}
	for _, candidate := range candidates {
		if seen[candidate.path] {
			continue
		}
		f, reason, err := c.admit(candidate, sources)
		seen[candidate.path] = f != nil || reason != "" || err != nil
		switch {
		case errors.Is(err, errTooLarge):
			return nil, err
		case err != nil:
			failures = append(failures, err)
		case reason != "":
			passed = append(passed, fmt.Sprintf("%s (%s)", candidate.name, reason))
		case f != nil:
			files = append(files, f)
		}
	}
	c.sayPassedOver(passed)
	return files, errors.Join(failures...)
}

// admit reads a candidate. It returns no file for one that is not a manifest, and a reason for one
// that is passed over although it may look like one.
func (c *command) admit(candidate candidate, sources *sources) (f *file, reason string, err error) {
	if isTemplate(candidate) {
		return nil, "a chart's template", nil
	}
	f, err = c.peekFile(candidate.name)
	if err != nil || candidate.found && !upsert.HasKind(f.text) {
		return nil, "", err
	}
	isPatch, err := sources.isPatch(candidate)
	if err != nil {
		return nil, "", f.blame(err)
	}
	if isPatch {
		return nil, "a patch", nil
	}
	return f, "", c.count(f)
}

func (c *command) sayPassedOver(passed []string) {
	const most = 20
	if len(passed) > most {
		passed = append(passed[:most], fmt.Sprintf("and %d more", len(passed)-most))
	}
	if len(passed) > 0 {
		c.say("passed over " + strings.Join(passed, ", "))
	}
}

// list returns the path itself or, for a folder, the YAML and JSON files in it.
func list(path string) (candidates []candidate, err error) {
	if info, err := os.Stat(path); path == standardInput || err != nil || !info.IsDir() {
		return []candidate{{name: path, path: realPath(path)}}, nil //nolint:nilerr // Reading the file reports the error.
	}
	var failures []error
	root := path + string(filepath.Separator) // With that, WalkDir follows a link to a folder.
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			failures = append(failures, err)
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) && isFile(name):
			candidates = append(candidates, candidate{name: name, path: realPath(name), found: true})
		}
		return nil
	})
	return candidates, errors.Join(append(failures, err)...)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// realPath resolves links, so that a file has one name. A path that leads nowhere stays as it is.
func realPath(name string) string {
	if name == standardInput {
		return name
	}
	path := absolute(name)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func absolute(name string) string {
	if path, err := filepath.Abs(name); err == nil {
		return path
	}
	return name
}
