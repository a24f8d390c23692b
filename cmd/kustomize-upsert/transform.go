package main

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/upsert/upsert"
)

// transform writes the edited files to standard output, once all has succeeded.
func (c *command) transform(chain *upsert.Upsert, names []string) error {
	var files []*file
	var texts [][]byte
	for _, name := range names {
		f, err := c.readFile(name)
		if err != nil {
			return err
		}
		files, texts = append(files, f), append(texts, f.Text)
	}
	if len(files) > 1 { // One file's own CRDs are found anyway.
		chain = chain.WithCRDFiles(texts...)
	}
	return c.printEdited(chain.Stream(), files...)
}

// function runs as a KRM function. To the library, a ResourceList is a wrapper like any other.
func (c *command) function() error {
	f, err := c.readFile(standardInput)
	if err != nil {
		return err
	}
	chain, err := upsert.ParseFunctionConfig(f.Text)
	if err != nil {
		return f.blame(fmt.Errorf("%w (without CONFIG, this runs as a KRM function; see --help)", err))
	}
	return c.printEdited(chain.Stream(), f)
}

func (c *command) printEdited(stream *upsert.Stream, files ...*file) error {
	if err := rewrite(stream, files); err != nil {
		return err
	}
	if err := c.finish(stream); err != nil {
		return err
	}
	edited := make([]*upsert.File, len(files))
	for i, f := range files {
		edited[i] = f.edited
	}
	return upsert.Join(c.stdout, edited...)
}

func rewrite(stream *upsert.Stream, files []*file) error {
	return forEach(files, func(i int) (err error) {
		files[i].edited, err = files[i].Rewrite(stream)
		return err
	})
}

// forEach works through files on every core, and returns all their errors in order.
func forEach(files []*file, work func(i int) error) error {
	failures := make([]error, len(files))
	next := make(chan int, len(files))
	for i := range files {
		next <- i
	}
	close(next)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := range next {
				failures[i] = files[i].blame(work(i))
			}
		}()
	}
	workers.Wait()
	return errors.Join(failures...)
}

func (c *command) finish(stream *upsert.Stream) error {
	warnings, err := stream.Finish()
	for _, warning := range warnings {
		c.say("warning: " + warning.String())
	}
	return err
}
