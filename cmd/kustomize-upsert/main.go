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
	"slices"
	"syscall"

	"github.com/spf13/pflag"
)

const usage = `kustomize-upsert adds to lists in Kubernetes YAML: it appends if the list exists,
creates it if not, and updates an element that is already there.

Usage:
  kustomize-upsert CONFIG [FILE...]          write the edited manifests to standard output
  kustomize-upsert -w CONFIG PATH...         edit files in place, and name those that changed
  kustomize-upsert --check CONFIG [PATH...]  print file:line for each change that is due
  kustomize-upsert < RESOURCE_LIST           run as a KRM function
  kustomize-upsert --install                 install as a kustomize exec plugin
  kustomize-upsert --help | --version

Flags:
  -e OPERATION        in the place of CONFIG: one operation, in YAML; it may be repeated
  -n, --namespace NS  the namespace of the resources that name none
  --exclude GLOB      pass over the files and folders that fit; it may be repeated
  --no-verify         do not check the result against the kustomize builds

CONFIG holds one or more UpsertTransformer documents. Without a FILE, or for "-",
manifests are read from standard input. A PATH is a file or a folder.

Exit status: 0 on success, 1 if --check found changes, 2 on an error.
`

// version is set by the release build.
var version string

var errChangesDue = errors.New("changes are due")

func main() {
	signal.Ignore(syscall.SIGPIPE) // A closed pipe is a failed write, and so exit 2.
	tuneCollector()
	goOffline()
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
	c.sayError(err)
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

// sayError gives each of several joined errors a line of its own.
func (c *command) sayError(err error) {
	for _, one := range splitErrors(err) {
		c.say(one.Error())
	}
}

func splitErrors(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, inner := range joined.Unwrap() {
		all = append(all, splitErrors(inner)...)
	}
	return all
}

// options is the command line.
type options struct {
	help, version, install bool
	check, write, noVerify bool
	namespace              string
	exclude                []string
	operations             []string // In the place of the config.
	config                 string
	paths                  []string
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("kustomize-upsert", pflag.ContinueOnError)
	flags.SetOutput(io.Discard) // The usage above describes the flags.
	flags.BoolVarP(&o.help, "help", "h", false, "")
	flags.BoolVar(&o.version, "version", false, "")
	flags.BoolVar(&o.install, "install", false, "")
	flags.BoolVar(&o.check, "check", false, "")
	flags.BoolVarP(&o.write, "write", "w", false, "")
	flags.BoolVar(&o.noVerify, "no-verify", false, "")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "")
	flags.StringArrayVarP(&o.operations, "operation", "e", nil, "")
	flags.StringArrayVar(&o.exclude, "exclude", nil, "")
	if err := flags.Parse(args); err != nil {
		return o, misuse(err.Error())
	}
	o.paths = flags.Args()
	if len(o.paths) > 0 && o.operations == nil {
		o.config, o.paths = o.paths[0], o.paths[1:]
	}
	if len(o.paths) == 0 {
		o.paths = []string{standardInput}
	}
	switch {
	case o.install && len(args) > 1:
		return o, misuse("--install goes with nothing else")
	case o.check && o.write:
		return o, misuse("--check changes nothing, so it cannot go with -w")
	case (len(o.exclude) > 0 || o.noVerify) && !o.check && !o.write:
		return o, misuse("--exclude and --no-verify go with -w or --check")
	}
	return o, nil
}

func (c *command) dispatch(args []string) error {
	o, err := parseOptions(args)
	switch {
	case err != nil:
		return err
	case o.help:
		c.print(usage)
		return nil
	case o.version:
		c.print(describeBuild())
		return nil
	case o.install:
		return c.install()
	case o.config != "" || o.operations != nil:
		return c.edit(o)
	case len(args) > 0 || isTerminal(c.stdin):
		return misuse("no CONFIG is given")
	}
	return c.function()
}

// edit runs a config over the manifests that the command line names.
func (c *command) edit(o options) error {
	switch readsStdin := slices.Contains(o.paths, standardInput); {
	case readsStdin && o.write:
		return misuse("-w needs a PATH, and cannot edit standard input")
	case readsStdin && o.config == standardInput:
		return errors.New("standard input is the config, so name a file for the manifests")
	}

	chain, err := c.readConfig(o)
	if err != nil {
		return err
	}
	// kustomize sets this variable for an exec plugin. There, no namespace means "default".
	if _, isPlugin := os.LookupEnv("KUSTOMIZE_PLUGIN_CONFIG_ROOT"); o.namespace != "" || !isPlugin {
		chain = chain.InNamespace(o.namespace)
	}
	switch {
	case o.check:
		return c.check(chain, o)
	case o.write:
		return c.editInPlace(chain, o)
	}
	return c.transform(chain, o.paths)
}

func misuse(message string) error { return fmt.Errorf("%s\n\n%s", message, usage) }

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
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
