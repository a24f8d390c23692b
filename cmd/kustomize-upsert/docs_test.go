package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	allDocs    = flag.Bool("all-docs", false, "also run the pages that need other programs or the network")
	updateDocs = flag.Bool("update-docs", false, "write what the commands print into the pages")

	fence    = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^(?:#|//) (\S+\.\w+)\n`)
)

// TestDocs runs each page in a copy of the repository. A block whose first line is a comment
// with a file name is saved as that file, a console block or an example of an operation is run and
// must give what it shows, and any other Go block must be a part of an example_test.go.
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	root, program := must(filepath.Abs("../..")), buildCommand(t)
	sources := slices.Concat(must(os.ReadFile(filepath.Join(root, "example_test.go"))), must(os.ReadFile(filepath.Join(root, "k8s", "example_test.go"))))
	examples := strings.Join(strings.Fields(string(sources)), " ")
	for _, page := range slices.Concat(must(filepath.Glob(filepath.Join(root, "docs", "*.md"))), must(filepath.Glob(filepath.Join(root, "*.md")))) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			if slices.Contains([]string{"comparison.md", "gitops.md", "go.md", "helm.md", "hosts.md", "release.md", "types.md"}, filepath.Base(page)) && !*allDocs {
				t.Skip("needs -all-docs")
			}
			sh := newShell(t, root, filepath.Dir(program))
			text := string(must(os.ReadFile(page)))
			ran := fence.ReplaceAllStringFunc(text, func(block string) string {
				parts := fence.FindStringSubmatch(block)
				language, body := parts[1], parts[2]
				switch name := fileName.FindStringSubmatch(body); {
				case name != nil:
					sh.save(name[1], body)
				case strings.HasPrefix(body, "operation: "):
					return "```yaml\n" + runExample(t, body) + "```"
				case language == "console":
					return "```console\n" + sh.run(body) + "```"
				case language == "go":
					same(t, "whether this is in example_test.go:\n"+body, true, strings.Contains(examples, strings.Join(strings.Fields(body), " ")))
				case language != "sh" && language != "text":
					t.Errorf("nothing runs this block:\n%s", block)
				}
				return block
			})
			if *updateDocs {
				must(0, os.WriteFile(page, []byte(ran), 0o644))
				return
			}
			same(t, "page", text, ran)
		})
	}
}

var (
	exampleInput = regexp.MustCompile(`^operation: (.*)\nbefore: +(.*)\n`)
	errorPlace   = regexp.MustCompile(`^.*?operations\[0\] \(.*?\): (\S+ \(no name\): )?`)
)

// runExample returns an example of an operation, with the result or the refusal that it has.
func runExample(t *testing.T, block string) string {
	parts := exampleInput.FindStringSubmatch(block)
	config := filepath.Join(t.TempDir(), "config")
	must(0, os.WriteFile(config, []byte("spec: {operations: ["+parts[1]+"]}"), 0o644))
	got := call(parts[2]+"\n", config)
	if got.Exit != 0 {
		return parts[0] + "refused:   " + errorPlace.ReplaceAllString(got.Stderr, "")
	}
	return parts[0] + "after:     " + got.Stdout
}

// shell runs commands one at a time, and keeps their folder and exported variables.
type shell struct {
	dir, home string
	env       []string
}

func newShell(t *testing.T, root, programs string) *shell {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	clone := filepath.Join(home, "upsert")
	for _, name := range []string{"cmd", "examples"} {
		must(0, os.CopyFS(filepath.Join(clone, name), os.DirFS(filepath.Join(root, name))))
	}
	for _, path := range slices.Concat(must(filepath.Glob(filepath.Join(root, "*.go"))), must(filepath.Glob(filepath.Join(root, "go.*")))) {
		must(0, os.WriteFile(filepath.Join(clone, filepath.Base(path)), must(os.ReadFile(path)), 0o644))
	}
	if *allDocs {
		commit := exec.Command("bash", "-ec", "git init -qb main; git add .; git -c user.name=test -c user.email=test@example.test commit -qm test")
		commit.Dir = clone
		must(commit.Output())
	}
	return &shell{clone, home, append(os.Environ(), "GOBIN="+filepath.Join(home, "bin"),
		"HELM_DATA_HOME="+filepath.Join(home, "helm"), "PRE_COMMIT_HOME="+filepath.Join(home, "pre-commit"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
		"KUSTOMIZE_PLUGIN_HOME="+filepath.Join(home, ".config", "kustomize", "plugin"), "PATH="+programs+string(os.PathListSeparator)+os.Getenv("PATH"))}
}

func (s *shell) save(name, text string) {
	path := filepath.Join(s.dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text), 0o644))
}

// goProgress depends on what the module cache holds.
var goProgress = regexp.MustCompile(`(?m)^go: (downloading|finding|found|added|upgraded|creating|to add) .*\n(\t.*\n)?`)

// run returns the block's commands, each with what it printed.
func (s *shell) run(block string) (transcript string) {
	for line := range strings.Lines(block) {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			continue
		}
		state := filepath.Join(s.home, "state")
		cmd := exec.Command("bash", "-c", command+`env -0 >"$0"`, state)
		cmd.Dir, cmd.Env = s.dir, s.env
		out := string(must(cmd.CombinedOutput()))
		s.env = strings.Split(strings.TrimSuffix(string(must(os.ReadFile(state))), "\x00"), "\x00")
		s.dir = s.env[slices.IndexFunc(s.env, func(v string) bool { return strings.HasPrefix(v, "PWD=") })][len("PWD="):]
		transcript += line + goProgress.ReplaceAllString(strings.ReplaceAll(out, s.home, "~"), "")
	}
	return transcript
}
