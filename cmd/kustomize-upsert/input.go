package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/upsert/upsert"
)

const (
	standardInput = "-"
	maxInput      = 128 << 20
)

// file is one input.
type file struct {
	name   string // As the user would write it.
	text   []byte
	edited *upsert.File
}

// blame names the file in each of the errors that err joins.
func (f *file) blame(err error) error {
	if err == nil {
		return nil
	}
	var all []error
	for _, one := range splitErrors(err) {
		all = append(all, fmt.Errorf("%s: %w", f.name, one))
	}
	return errors.Join(all...)
}

// readFile reads a file or standard input, and counts it against the limit.
func (c *command) readFile(name string) (*file, error) {
	f, err := c.peekFile(name)
	if err != nil {
		return nil, err
	}
	return f, c.count(f)
}

// peekFile reads up to one byte more than the limit allows.
func (c *command) peekFile(name string) (*file, error) {
	f, in := &file{name: "standard input"}, c.stdin
	if name != standardInput {
		opened, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = opened.Close() }()
		f.name, in = name, opened
	}
	var err error
	f.text, err = readAll(in, maxInput-c.read+1)
	return f, f.blame(err)
}

func (c *command) count(f *file) error {
	c.read += len(f.text)
	if c.read > maxInput {
		return f.blame(errTooLarge)
	}
	return nil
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

func (c *command) readConfig(name string) (*upsert.Upsert, error) {
	f, err := c.readFile(name)
	if err != nil {
		return nil, err
	}
	chain, err := upsert.ParseConfig(f.text)
	return chain, f.blame(err)
}
