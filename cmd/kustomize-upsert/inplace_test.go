package main

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// folder returns the text of every file below the current folder.
func folder() map[string]string {
	files := map[string]string{}
	must(0, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[filepath.ToSlash(name)] = string(must(os.ReadFile(name)))
		}
		return err
	}))
	return files
}

const (
	addToAll = "kind: UpsertTransformer\nspec: {operations: [{path: l, values: [x], required: true}]}\n"
	plain    = "kind: A\n"
	edited   = "kind: A\nl:\n- x\n"
)

// The overlay has a field that no kustomize knows yet, so this is about the choice of files alone.
func TestFolders(t *testing.T) {
	files := map[string]string{
		"upsert.yaml":                   addToAll,
		"a.yaml":                        plain,
		"done.yml":                      edited,
		"deep/b.JSON":                   `{"kind":"A"}`,
		"deep/notes.txt":                plain,
		".git/c.yaml":                   plain,
		"values.yaml":                   "a:\n  kind: A\n",
		"broken.json":                   "{",
		"chart/Chart.yaml":              "name: a\n",
		"chart/templates/deep/d.yaml":   "kind: A\n{{ if }}",
		"templates/e.yaml":              plain,
		"overlay/kustomization.yaml":    "kind: Kustomization\nlater: 1\nresources: [patches/resource.yaml]\npatches: [{path: patches/f.yaml}, {path: ../g.yaml}]\npatchesStrategicMerge: [./h.yaml]",
		"overlay/patches/f.yaml":        plain,
		"overlay/h.yaml":                plain,
		"overlay/patches/unlisted.yaml": plain,
		"g.yaml":                        plain,
		"overlay/patches/resource.yaml": plain,
	}
	inFolder(t, files)
	const passed = "kustomize-upsert: passed over overlay/patches/unlisted.yaml, which no kustomization lists; to edit it, name it\n"
	names := []string{"a.yaml", "deep/b.JSON", "overlay/patches/resource.yaml", "templates/e.yaml"}

	const due = `:1: A (no name): added "x" to l` + "\n"
	same(t, "--check", outcome{1, strings.Join(names, due) + due, passed}, call("", "--check", "--no-verify", "upsert.yaml", ".", "a.yaml"))
	same(t, "files after --check", files, folder())

	long := time.Unix(1, 0)
	must(0, os.Chtimes("done.yml", long, long))
	same(t, "-w", outcome{0, strings.Join(names, "\n") + "\n", passed}, call("", "-w", "--no-verify", "upsert.yaml", "."))
	want := maps.Clone(files)
	want["a.yaml"], want["deep/b.JSON"], want[names[2]], want[names[3]] = edited, `{"kind":"A","l":["x"]}`, edited, edited
	same(t, "files", want, folder())
	same(t, "time of an unchanged file", long.Unix(), must(os.Stat("done.yml")).ModTime().Unix())

	same(t, "named files", outcome{0, "values.yaml\n", ""},
		call("", "-w", "upsert.yaml", "upsert.yaml", "overlay/h.yaml", "values.yaml"))
}

func TestModesAndLinks(t *testing.T) {
	inFolder(t, map[string]string{"c": addToAll, "real/a.yaml": plain})
	must(0, os.Chmod("real/a.yaml", 0o751))
	if err := errors.Join(os.Symlink("real/a.yaml", "link.yaml"), os.Symlink("real", "folder")); err != nil {
		t.Skip(err)
	}
	same(t, "outcome", outcome{Stdout: "link.yaml\n"}, call("", "-w", "c", "link.yaml", "folder"))
	same(t, "files", map[string]string{"c": addToAll, "real/a.yaml": edited}, folder())
	same(t, "link", "real/a.yaml", must(os.Readlink("link.yaml")))
	same(t, "mode", 0o751, must(os.Stat("real/a.yaml")).Mode())
	same(t, "a link to a folder is searched", outcome{}, call("", "--check", "c", "folder"))
}

func TestNothingIsWrittenUntilAllSucceeds(t *testing.T) {
	files := map[string]string{
		"c": addToAll, "a.yaml": plain, "b.yaml": "kind: A\nl: a\n---\nkind: A\nl: b\n", "d.yaml": "kind: A\n]", "e/f.yaml": "a: 1",
		"g/kustomization.yaml": "patches: [", "g/h.yaml": plain,
	}
	inFolder(t, files)
	failures := []string{"b.yaml: line 2", "d.yaml: line 2", "absent", "h.yaml: cannot tell if it is a patch"}
	refused(t, call("", "-w", "c", ".", "absent"), failures...)
	refused(t, call("", "-w", "c", "e"), "required")
	refused(t, call("", "-w", "c"), "needs a PATH")
	refused(t, call("", "-w", "--check", "c", "."), "cannot go with")

	got := call("", "--check", "c", ".", "absent")
	same(t, "findings beside the failures", `a.yaml:1: A (no name): added "x" to l`+"\n", got.Stdout)
	refused(t, outcome{got.Exit, "", got.Stderr}, append(failures, "b.yaml: line 5")...)
	same(t, "files", files, folder())
}

func TestFailedWrite(t *testing.T) {
	files := map[string]string{"c": addToAll, "a.yaml": plain, "b.yaml": plain, "d.yaml": plain}
	inFolder(t, files)

	// Someone saves a file that is staged already.
	t.Cleanup(func() { stage = stageBeside })
	stage = func(f *file) (string, error) {
		temp, err := stageBeside(f)
		if f.Name == "b.yaml" {
			must(0, os.WriteFile(f.Path, []byte(plain+"# saved\n"), 0o644))
		}
		return temp, err
	}
	refused(t, call("", "-w", "c", "."), "b.yaml: another program has changed it meanwhile; run again", "no file was changed")
	files["b.yaml"] += "# saved\n"
	same(t, "files after a failure to stage", files, folder())
	stage = stageBeside

	t.Cleanup(func() { rename = os.Rename })
	rename = func(from, to string) error {
		if filepath.Base(to) == "b.yaml" {
			return errors.New("busy")
		}
		return os.Rename(from, to)
	}
	same(t, "outcome", outcome{2, "a.yaml\n", "kustomize-upsert: b.yaml: busy\nkustomize-upsert: only these files were changed: a.yaml\n"}, call("", "-w", "c", "."))
	files["a.yaml"] = edited
	same(t, "files after a failure to rename", files, folder())
}

func TestLinksOutOfThePaths(t *testing.T) {
	inFolder(t, map[string]string{"c": addToAll, "in/a.yaml": plain, "out/b.yaml": plain})
	if err := os.Symlink("../out/b.yaml", "in/link.yaml"); err != nil {
		t.Skip(err)
	}
	same(t, "found", outcome{Stdout: "in/a.yaml\n"}, call("", "-w", "c", "in"))
	same(t, "named", outcome{Stdout: "in/link.yaml\n"}, call("", "-w", "c", "in/link.yaml"))
}

func TestOnlyANamedBlankFileIsFilled(t *testing.T) {
	inFolder(t, map[string]string{"c": "spec: {operations: [{path: l, values: [x]}]}", "values.yaml": "# a\n", "k/old.yaml": "# kind: A\n", "k/kustomization.yaml": "resources: [old.yaml]"})
	same(t, "in a pipe", "# a\n", call("# a\n", "c").Stdout)
	same(t, "files", "values.yaml\n", call("", "-w", "c", "k", "k/old.yaml", "values.yaml").Stdout)
}
