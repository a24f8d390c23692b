package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/upsert/upsert"
)

const (
	standardInput = "-"
	maxInput      = 128 << 20
)

// file is one input.
type file struct {
	upsert.Manifest
	edited *upsert.File
}

// blame names the file in each of the errors that err joins.
func (f *file) blame(err error) error {
	if err == nil {
		return nil
	}
	var all []error
	for _, one := range splitErrors(err) {
		all = append(all, fmt.Errorf("%s: %w", f.Name, one))
	}
	return errors.Join(all...)
}

// readFile reads a file or standard input, and counts it against the limit.
func (c *command) readFile(name string) (*file, error) {
	f, in := new(file), c.stdin
	f.Name = "standard input"
	if name != standardInput {
		opened, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = opened.Close() }()
		f.Name, in = name, opened
	}
	var err error
	f.Text, err = readAll(in, maxInput-c.read+1)
	c.read += len(f.Text)
	if err == nil && c.read > maxInput {
		err = errTooLarge
	}
	return f, f.blame(err)
}

var errTooLarge = errors.New("the input is past the limit of 128 MiB; split it")

// readAll reads up to limit bytes. A file of known size needs no second copy while the buffer grows.
func readAll(in io.Reader, limit int) ([]byte, error) {
	limited := io.LimitReader(in, int64(limit))
	if opened, ok := in.(*os.File); ok {
		if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
			buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size(), int64(limit))+bytes.MinRead))
			_, err = buffer.ReadFrom(limited)
			return buffer.Bytes(), err
		}
	}
	return io.ReadAll(limited)
}

func (c *command) readConfig(o options) (*upsert.Upsert, error) {
	if o.operations != nil {
		return parseOperations(o.operations)
	}
	f, err := c.readFile(o.config)
	if err != nil {
		return nil, err
	}
	chain, err := upsert.ParseConfig(f.Text)
	return chain, f.blame(err)
}

// parseOperations reads the arguments of -e, as the operations of a config.
func parseOperations(operations []string) (*upsert.Upsert, error) {
	config := "spec:\n  operations:\n"
	for _, operation := range operations {
		config += "  -\n    " + strings.ReplaceAll(operation, "\n", "\n    ") + "\n"
	}
	chain, err := upsert.ParseConfig([]byte(config))
	var failure *upsert.Error
	if !errors.As(err, &failure) {
		return chain, err
	}
	failure.Line = 0 // The user has not written that config.
	if failure.Operation < 0 {
		return nil, fmt.Errorf("-e: %w; write one as '{path: PATH, values: [VALUE]}', with a path that has brackets in quotes", failure)
	}
	return nil, fmt.Errorf("-e: %w", failure)
}
