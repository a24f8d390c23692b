// Command kustomize-upsert runs an UpsertTransformer config over manifests: by itself,
// as a kustomize exec plugin, or as a KRM function.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
)

const usage = `kustomize-upsert adds to lists in Kubernetes YAML: it appends if the list exists,
creates it if not, and updates an element that is already there.

Usage:
  kustomize-upsert CONFIG [FILE...]          write the edited manifests to standard output
  kustomize-upsert --check CONFIG [FILE...]  print a line for each change that is due
  kustomize-upsert < RESOURCE_LIST           run as a KRM function
  kustomize-upsert --install                 install as a kustomize exec plugin
  kustomize-upsert --help | --version

CONFIG holds one or more UpsertTransformer documents. Without a FILE, or for "-",
manifests are read from standard input.

Exit status: 0 on success, 1 if --check found changes, 2 on an error.
`

// version is set by the release build.
var version string

var errChangesDue = errors.New("changes are due")

func main() {
	signal.Ignore(syscall.SIGPIPE) // A closed pipe is a failed write, and so exit 2.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300) // Parsing makes much garbage and little that lives.
	}
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := command{stdin: stdin, stdout: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr}
	err := c.dispatch(args)
	if failed := c.stdout.Flush(); failed != nil {
		err = fmt.Errorf("writing standard output: %w", failed)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errChangesDue):
		return 1
	}
	c.say(err.Error())
	return 2
}

type command struct {
	stdin  io.Reader
	stdout *bufio.Writer // Keeps its first error for Flush.
	stderr io.Writer
	read   int // Bytes of input so far.
}

func (c *command) print(text string) { _, _ = c.stdout.WriteString(text) }

func (c *command) say(message string) { _, _ = fmt.Fprintln(c.stderr, "kustomize-upsert:", message) }

func (c *command) dispatch(args []string) error {
	var files []string
	check := false
	for i, arg := range args {
		if arg == "--" {
			files = append(files, args[i+1:]...)
			break
		}
		switch {
		case arg == "--help" || arg == "-h":
			c.print(usage)
			return nil
		case arg == "--version":
			c.print(describeBuild())
			return nil
		case arg == "--install" && len(args) == 1:
			return c.install()
		case arg == "--check":
			check = true
		case strings.HasPrefix(arg, "-") && arg != "-":
			return fmt.Errorf("unexpected flag %s\n\n%s", arg, usage)
		default:
			files = append(files, arg)
		}
	}
	switch {
	case len(files) > 0:
		return c.transform(files[0], files[1:], check)
	case check || isTerminal(c.stdin):
		return fmt.Errorf("no CONFIG is given\n\n%s", usage)
	}
	return c.function()
}

func isTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

func describeBuild() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("kustomize-upsert %s %s/%s %s\n", name, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
