package main

// This file runs kustomize, in process, for the library's check of the builds.

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

var errBuilds = errors.New("the builds would not come out right, so no file was changed; edit that patch by hand, " +
	"exclude the resource, use the plugin, or pass --no-verify and let --check list what remains")

// checkBuilds prints a line for each fault, and for each kustomization that cannot be checked.
func (c *command) checkBuilds(repo *upsert.Repository, chain *upsert.Upsert, files []*file) error {
	var edited []*upsert.File
	for _, f := range files {
		edited = append(edited, f.edited)
	}
	builder := upsert.Builder{Build: build}
	bar := progress{out: c.stderr, start: time.Now()}
	if isTerminal(c.stderr) {
		builder.Progress = bar.show
	}

	restore := silenceKustomize()
	unchecked, faults := repo.CheckBuilds(chain, edited, builder)
	restore()
	bar.clear()

	for _, one := range unchecked {
		c.say(fmt.Sprintf("%s was not checked: %s", one.Kustomization, one.Reason))
	}
	if faults == nil {
		return nil
	}
	_, _ = fmt.Fprintln(c.stderr, faults) // Each line starts with its file, for an editor to find.
	return errBuilds
}

// build builds as Flux does, which lets a kustomization read files above its folder.
// With the default options, krusty runs neither Helm nor plugins.
func build(files filesys.FileSystem, folder string) (nodes []*yaml.RNode, err error) {
	defer func() {
		if cause := recover(); cause != nil { // kyaml panics on some odd resources.
			err = fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, folder)
	if err != nil {
		return nil, err
	}
	for _, res := range resources.Resources() {
		nodes = append(nodes, &res.RNode)
	}
	return nodes, nil
}

// silenceKustomize drops the deprecation notices that krusty writes to standard error and the log.
func silenceKustomize() (restore func()) {
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = nil // A write to a nil file fails quietly.
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
	}
}

// goOffline takes away both of krusty's ways to fetch, which are git and HTTP. The library hands it
// no kustomization that names a remote file, but a build can make such a name in a plugin's config.
func goOffline() {
	_ = os.Unsetenv("PATH")
	http.DefaultTransport = offline{}
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("it needs the network")
}

// progress shows a count on one line of a terminal, once the check has taken a second.
type progress struct {
	out   io.Writer
	start time.Time
	width int // Of the line that is shown.
}

func (p *progress) show(done, total int) {
	if time.Since(p.start) >= time.Second {
		p.width, _ = fmt.Fprintf(p.out, "\rkustomize-upsert: checked %d of %d builds", done, total)
	}
}

func (p *progress) clear() {
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", p.width, "")
	}
}
