package main

// This file has the two calls that work on a repository: -w and --check.

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/upsert/upsert"
)

// find returns the repository, and a file for each of its manifests and for standard input.
// It goes on past a file that it cannot read, and returns those errors too.
func (c *command) find(chain *upsert.Upsert, o options) (*upsert.Repository, []*file, error) {
	paths := slices.DeleteFunc(slices.Clone(o.paths), func(path string) bool { return path == standardInput })
	repo, failed := upsert.FindManifests(filesys.MakeFsOnDisk(), paths, o.exclude...)

	config, _ := os.Stat(o.config)
	isConfig := func(m upsert.Manifest) bool {
		if config == nil || config.Size() != int64(len(m.Text)) {
			return false
		}
		info, err := os.Stat(m.Path)
		return err == nil && os.SameFile(config, info)
	}
	repo.Manifests = slices.DeleteFunc(repo.Manifests, isConfig)
	for _, m := range slices.DeleteFunc(repo.Unlisted, isConfig) {
		if changes, _ := m.Plan(chain.Stream()); len(changes) > 0 {
			c.say(fmt.Sprintf("passed over %s, which no kustomization lists; to edit it, name it", m.Name))
		}
	}

	var files []*file
	for _, m := range repo.Manifests {
		files = append(files, &file{Manifest: m})
	}
	if len(paths) < len(o.paths) {
		f, err := c.readFile(standardInput)
		if err != nil {
			return repo, files, errors.Join(failed, err)
		}
		files = append(files, f)
	}
	return repo, files, failed
}

// editInPlace writes nothing until every file has succeeded.
func (c *command) editInPlace(chain *upsert.Upsert, o options) error {
	repo, files, unread := c.find(chain, o)
	stream := chain.Stream()
	if err := errors.Join(unread, rewrite(stream, files)); err != nil {
		return err
	}
	if err := c.finish(stream); err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f *file) bool { return !f.edited.Changed() })
	if !o.noVerify {
		if err := c.checkBuilds(repo, chain, files); err != nil {
			return err
		}
	}
	return c.write(files)
}

// check prints the changes that are due, also where other resources fail.
func (c *command) check(chain *upsert.Upsert, o options) error {
	repo, files, unread := c.find(chain, o)
	stream := chain.Stream()
	changes := make([][]upsert.Change, len(files))
	failed := forEach(files, func(i int) (err error) {
		changes[i], err = files[i].Plan(stream)
		return err
	})
	var due []*file
	for i, f := range files {
		for _, change := range changes[i] {
			c.print(fmt.Sprintf("%s:%d: %s\n", f.Name, change.Line, change))
		}
		if len(changes[i]) > 0 {
			due = append(due, f)
		}
	}
	if err := errors.Join(unread, failed); err != nil {
		return err
	}
	if err := c.finish(stream); err != nil {
		return err
	}
	if !o.noVerify && repo.HasKustomizations() {
		if err := rewrite(chain.Stream(), due); err != nil {
			return err
		}
		if err := c.checkBuilds(repo, chain, due); err != nil {
			return err
		}
	}
	if len(due) > 0 {
		return errChangesDue
	}
	return nil
}
