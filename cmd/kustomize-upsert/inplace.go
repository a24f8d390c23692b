package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

// write replaces the files by their edited text, and names them.
func (c *command) write(files []*file) error {
	// An interrupt now would leave temporary files behind, so it is dropped.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(interrupts)

	done, err := replaceAll(files)
	for _, name := range done {
		c.print(name + "\n")
	}
	switch {
	case err == nil:
		return nil
	case len(done) == 0:
		return errors.Join(err, errors.New("no file was changed"))
	}
	return errors.Join(err, errors.New("only these files were changed: "+strings.Join(done, ", ")))
}

// rename is a variable so that a test can make it fail.
var rename = os.Rename

// replaceAll writes all the temporary files before it renames any, so that a full disk or
// a read-only folder changes nothing. It returns the names of the files that it has replaced.
func replaceAll(files []*file) (done []string, err error) {
	temps := make([]string, len(files))
	defer func() {
		for _, temp := range temps[len(done):] {
			_ = os.Remove(temp)
		}
	}()
	err = forEach(files, func(i int) (err error) {
		temps[i], err = stage(files[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		if err := rename(temps[i], f.Path); err != nil {
			return done, f.blame(err)
		}
		done = append(done, f.Name)
	}
	return done, nil
}

// stage writes the edited text to a temporary file beside the real one.
func stage(f *file) (temp string, err error) {
	path := f.Path
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file, so it cannot be edited in place")
	}
	now, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(now, f.Text) {
		return "", errors.New("another program has changed it meanwhile; run again")
	}
	return writeBeside(path, f.edited.Bytes(), info.Mode(), info)
}

// writeBeside writes a temporary file that can be renamed to path. It gets the owner of the old
// file, if there is one. After an error, it is gone.
func writeBeside(path string, content []byte, mode fs.FileMode, old fs.FileInfo) (name string, err error) {
	temp, err := os.CreateTemp(filepath.Dir(path), ".upsert-*.tmp")
	if err != nil {
		return "", fmt.Errorf("cannot write in its folder: %w", err)
	}
	if old != nil {
		keepOwner(temp, old)
	}
	_, err = temp.Write(content)
	err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close())
	if err != nil {
		_ = os.Remove(temp.Name())
		return "", err
	}
	return temp.Name(), nil
}
