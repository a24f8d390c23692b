package main

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/upsert/upsert"
)

// result is what became of a piece.
type result struct {
	text     []byte
	document bool     // It holds data, and not just comments or a marker.
	due      []string // For --check.
	err      error
}

// transform runs a config over files. It writes nothing until all has succeeded.
func (c *command) transform(config string, files []string, check bool) error {
	chain, err := c.readConfig(config)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		files = []string{"-"}
	}
	var pieces []piece
	for _, file := range files {
		if file == "-" && config == "-" {
			return errors.New("standard input is the config, so name a file for the manifests")
		}
		more, err := c.readPieces(file)
		if err != nil {
			return err
		}
		pieces = append(pieces, more...)
	}

	stream := chain.Stream()
	results := inParallel(pieces, func(p piece) result { return rewrite(stream, p, check) })
	for i, r := range results {
		if r.err != nil {
			return pieces[i].locate(r.err)
		}
	}
	if err := c.finish(chain, stream); err != nil {
		return err
	}
	if check {
		return c.printDue(pieces, results)
	}
	c.printDocuments(pieces, results)
	return nil
}

func (c *command) readConfig(name string) (*upsert.Upsert, error) {
	pieces, err := c.readPieces(name)
	if err != nil {
		return nil, err
	}
	var chains []*upsert.Upsert
	for _, p := range pieces {
		doc, err := p.parse()
		if err == nil && doc.Node() != nil {
			var chain *upsert.Upsert
			chain, err = upsert.FromConfig(doc.Node())
			chains = append(chains, chain)
		}
		if err != nil {
			return nil, p.locate(err)
		}
	}
	if len(chains) == 0 {
		return nil, fmt.Errorf("%s: the config is empty; it needs spec.operations", name)
	}
	return upsert.Chain(chains...), nil
}

// parse returns nil for a marker.
func (p piece) parse() (*upsert.Document, error) {
	if p.marker {
		return nil, nil
	}
	return upsert.ParseDocument(p.text)
}

func rewrite(stream *upsert.Stream, p piece, check bool) result {
	doc, err := p.parse()
	if doc.Node() == nil {
		return result{text: p.text, err: err}
	}
	text, changes, err := stream.Rewrite(doc)
	r := result{text: text, document: true, err: err}
	for i := 0; check && i < len(changes); i++ {
		r.due = append(r.due, changes[i].String())
	}
	return r
}

// inParallel works through pieces on every core. After an error it starts no further piece,
// but all the earlier ones finish, so the first error is the same in every run.
func inParallel(pieces []piece, work func(piece) result) []result {
	results := make([]result, len(pieces))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := next.Add(1) - 1; i < int64(len(pieces)); i = next.Add(1) - 1 {
				if results[i] = work(pieces[i]); results[i].err != nil {
					next.Store(int64(len(pieces)))
				}
			}
		}()
	}
	workers.Wait()
	return results
}

func (c *command) finish(chain *upsert.Upsert, stream *upsert.Stream) error {
	unmatched, err := stream.Finish()
	paths := chain.Paths()
	for _, i := range unmatched {
		c.say(fmt.Sprintf("warning: operations[%d] (%s) matched no list", i, paths[i]))
	}
	return err
}
