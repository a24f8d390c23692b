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
	// From here on, dying of a signal would leave temporary files behind.
	interrupts := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // As under nohup.
			signal.Notify(interrupts, s)
		}
	}
	defer signal.Stop(interrupts)

	done, err := replaceAll(files, interrupts)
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

// These are variables so that a test can step in between them.
var (
	stage  = stageBeside
	rename = os.Rename
)

var errInterrupted = errors.New("interrupted")

// replaceAll writes all the temporary files before it renames any, so that a full disk, a read-only
// folder or an interrupt changes nothing. After the first rename, it is better to finish than to
// heed an interrupt. It returns the names of the files that it has replaced.
func replaceAll(files []*file, interrupts chan os.Signal) (done []string, err error) {
	temps := make([]string, len(files))
	defer func() {
		for _, temp := range temps[len(done):] {
			_ = os.Remove(temp)
		}
	}()
	err = forEach(files, func(i int) (err error) {
		if len(interrupts) == 0 {
			temps[i], err = stage(files[i])
		}
		return err
	})
	if err == nil {
		// Staging takes a while, and someone may have saved a file meanwhile.
		err = forEach(files, func(i int) error { return checkUnchanged(files[i]) })
	}
	if len(interrupts) > 0 {
		return nil, errInterrupted
	}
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

// stageBeside writes the edited text to a temporary file beside the real one.
func stageBeside(f *file) (temp string, err error) {
	info, err := os.Stat(f.Path)
	if err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file, so it cannot be edited in place")
	}
	return writeBeside(f.Path, f.edited.Bytes(), info.Mode(), info)
}

func checkUnchanged(f *file) error {
	now, err := os.ReadFile(f.Path)
	if err == nil && !bytes.Equal(now, f.Text) {
		return errors.New("another program has changed it meanwhile; run again")
	}
	return err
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
