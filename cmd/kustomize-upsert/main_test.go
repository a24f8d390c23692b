package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	yaml11 "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// data reads text with the YAML 1.1 parser that Kubernetes uses.
func data(t *testing.T, text string) (docs []any) {
	t.Helper()
	for decoder := yaml11.NewDecoder(strings.NewReader(text)); ; {
		var doc any
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return docs
		case err != nil:
			t.Fatalf("%v in:\n%s", err, text)
		case doc != nil:
			docs = append(docs, doc)
		}
	}
}

// inFolder moves the test to a new folder that holds the files.
func inFolder(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		must(0, os.WriteFile(name, []byte(text), 0o644))
	}
}

type outcome struct {
	Exit           int
	Stdout, Stderr string
}

func call(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	exit := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{exit, stdout.String(), stderr.String()}
}

// refused checks for a failure with these words. Those after a "!" must not be in it.
func refused(t *testing.T, got outcome, words ...string) {
	t.Helper()
	same(t, "outcome", outcome{2, "", got.Stderr}, got)
	for _, word := range words {
		word, banned := strings.CutPrefix(word, "!")
		same(t, "whether "+got.Stderr+" holds "+word, !banned, strings.Contains(got.Stderr, word))
	}
}

func TestGolden(t *testing.T) {
	paths := must(filepath.Glob("../../testdata/*/*.txtar"))
	same(t, "whether there are cases", true, len(paths) > 0)
	for _, path := range paths {
		files := map[string]string{}
		for _, file := range must(txtar.ParseFile(path)).Files {
			files[file.Name] = strings.TrimSuffix(string(file.Data), "\n\\\n") // That marks a missing final line break.
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			inFolder(t, files)
			flags := strings.Fields(files["flags"])
			got := call("", append(flags, "config.yaml", "input.yaml")...)
			if words, ok := files["error"]; ok {
				refused(t, got, strings.Split(strings.TrimSpace(words), "\n")...)
				return
			}
			same(t, "exit, with "+got.Stderr, 0, got.Exit)
			if exact, ok := files["exact.yaml"]; ok {
				same(t, "text", exact, got.Stdout)
			} else {
				same(t, "data", data(t, files["want.yaml"]), data(t, got.Stdout))
			}
			if !strings.Contains(files["config.yaml"], "allowDuplicates: true") {
				same(t, "a second run", got.Stdout, call(got.Stdout, append(flags, "config.yaml")...).Stdout)
			}
		})
	}
}

const addToA = "spec:\n  operations:\n  - {target: {kind: A}, path: l, values: [é]}\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const input, want = "kind: B\ns: |\n  a\n---\nkind: A\n", "kind: B\ns: |\n  a\n---\nkind: A\nl:\n- é\n"
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n")))
		}
	}
	crlf, cr := strings.NewReplacer("\n", "\r\n").Replace, strings.NewReplacer("\n", "\r").Replace
	bom := func(text string) string { return "\ufeff" + text }
	for name, c := range map[string]struct {
		save func(string) string
		want string
	}{
		"CRLF":        {crlf, crlf(want)},
		"CR":          {cr, cr(want)},
		"BOM":         {bom, bom(want)},
		"joined BOMs": {strings.NewReplacer("kind: A\n", "\ufeffkind: A\n").Replace, want},
		"UTF-16LE":    {utf16(unicode.LittleEndian), crlf(want)},
		"UTF-16BE":    {utf16(unicode.BigEndian), crlf(want)},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, map[string]string{"c": c.save(addToA)})
			same(t, "outcome", outcome{Stdout: c.want}, call(c.save(input), "c"))
		})
	}
}

func TestStreams(t *testing.T) {
	const edited = "kind: A\nl:\n- é\n"
	for _, c := range []struct {
		why   string
		files []string
		want  string
	}{
		{"empty input", []string{""}, ""},
		{"Helm output", []string{"---\n# Source: a\n\n---\n---\n# Source: b\nkind: A\n---\n"}, "---\n# Source: a\n\n---\n---\n# Source: b\n" + edited + "---\n"},
		{"a document after ...", []string{"kind: A\n...\n# c\nkind: A\n... # d\n"}, edited + "...\n---\n# c\n" + edited + "... # d\n"},
		{"data on the marker's line", []string{"kind: B\n--- {kind: A}\n--- |\n  a\n"}, "kind: B\n--- {kind: A, l: [é]}\n--- |\n  a\n"},
		{"a directive", []string{"kind: B\n", "%TAG !e! tag:e,1:\n---\na: !e!b c\nkind: A\n"}, "kind: B\n...\n%TAG !e! tag:e,1:\n---\na: !e!b c\n" + edited},
		{"a directive after ...", []string{"kind: B\n...\n%YAML 1.1\n---\nkind: A\n"}, "kind: B\n...\n%YAML 1.1\n---\n" + edited},
		{"a key that looks like a marker", []string{"---a: 1\nkind: A\n"}, "---a: 1\n" + edited},
		{"files", []string{"kind: B", "", "# c\n", "kind: A\n", "---\nkind: B\n"}, "kind: B\n---\n# c\n" + edited + "---\nkind: B\n"},
		{"JSON alone keeps its escapes", []string{`{"kind":"B","a":"\/"}`}, `{"kind":"B","a":"\/"}`},
		{"JSON, then YAML", []string{"\ufeff\n" + `{"a":"\/\ud83d\ude00"}`, "---\rkind: B\r", "--- {kind: B}\n"}, "---\n\n" + `{"a":"/😀"}` + "\n---\nkind: B\n---\n{kind: B}\n"},
		{"JSON objects in a row", []string{`{"kind":"A"}{"kind":"B"}` + "\n" + `{"kind":"A"}`},
			"---\n" + `{"kind":"A","l":["é"]}` + "\n---\n" + `{"kind":"B"}` + "\n---\n" + `{"kind":"A","l":["é"]}`},
	} {
		t.Run(c.why, func(t *testing.T) {
			files, args := map[string]string{"c": addToA}, []string{"c"}
			for i, text := range c.files {
				args = append(args, strings.Repeat("f", i+1))
				files[args[i+1]] = text
			}
			inFolder(t, files)
			got := call("", args...)
			same(t, "outcome", outcome{0, c.want, got.Stderr}, got)
			same(t, "a second run", c.want, call(c.want, "c").Stdout)
		})
	}
}

func TestCheckAndChains(t *testing.T) {
	inFolder(t, map[string]string{
		"c": "# A chain.\n---\n" + addToA + "---\n" + `{"spec": {"operations": [{"path": "m[*].l", "values": ["\/"]}]}}`,
		"f": "kind: A\nmetadata: {name: a}\n",
	})
	const warning = "kustomize-upsert: warning: operations[1] (m[*].l) matched no list: the path stopped at m, which is absent or empty in every selected resource\n"
	same(t, "changes due", outcome{1, "f:1: A a: added \"é\" to l\n", warning}, call("", "--check", "c", "f"))
	same(t, "none due", outcome{0, "", warning}, call(call("", "c", "f").Stdout, "c", "-", "--check"))
}

func TestRefusals(t *testing.T) {
	inFolder(t, map[string]string{
		"c":      addToA,
		"empty":  "# nothing\n",
		"typo":   addToA + "---\nspec:\n  operations:\n  - path: l\n    value: [a]\n",
		"syntax": "kind: A\n---\nkind: A\na:\n  b: 1\n c: 2\n---\n]",
		"shape":  "kind: A\n---\nkind: A\nl: hunter2\n",
		"latin1": "kind: A\na: caf\xe9\n",
	})
	for args, words := range map[string]string{
		"c syntax":      "syntax: line 6: invalid YAML",
		"c shape":       "shape: line 4: operations[0]|!hunter2",
		"c latin1":      "latin1: line 2|UTF-8",
		"typo":          `typo: line 8|"value"`,
		"empty":         "spec.operations",
		"shape c":       "no spec.operations",
		"c missing":     "missing",
		"c .":           ".: ",
		"-":             "standard input is the config",
		"--check":       "Usage",
		"--chek c":      "--chek",
		"--install c":   "--install",
		"":              "ResourceList",
		"c -- --absent": "open --absent",
	} {
		t.Run(args, func(t *testing.T) {
			refused(t, call(addToA, strings.Fields(args)...), strings.Split(words, "|")...)
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }
func (endless) Write([]byte) (int, error)  { return 0, errors.New("disk full") }

func TestFailingStreams(t *testing.T) {
	inFolder(t, map[string]string{"c": addToA})
	for word, in := range map[string]io.Reader{
		"128 MiB":   endless{},
		"timeout":   iotest.TimeoutReader(strings.NewReader("kind: A")),
		"disk full": strings.NewReader("kind: A"),
	} {
		var stderr strings.Builder
		exit := run([]string{"c"}, in, endless{}, &stderr)
		refused(t, outcome{exit, "", stderr.String()}, word)
	}
}

func TestFunction(t *testing.T) {
	const head = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig:\n  spec: {operations: [{path: l, values: [a], required: true}]}\n"
	same(t, "outcome", outcome{Stdout: head + "items:\n- kind: A\n  l:\n  - a\n"}, call(head+"items:\n- kind: A\n"))
	same(t, "empty input", outcome{}, call(""))
	refused(t, call(head+"items: []"), "required")
	refused(t, call(head+"items: []\n---\nkind: A"), "one ResourceList")
	refused(t, call("[kind, ResourceList]"), "one ResourceList")
	refused(t, call("kind: ResourceList\nfunctionConfig: {}"), "functionConfig", "spec.operations")
}

func TestHelpAndVersion(t *testing.T) {
	same(t, "help", outcome{Stdout: usage}, call("", "--help"))
	same(t, "words in the version", 4, len(strings.Fields(call("", "--version").Stdout)))
}

// FuzzStream checks that splitting and joining a stream loses no document.
func FuzzStream(f *testing.F) {
	f.Add("# a\n---\nkind: A\n...\n--- # b\n- c\n--- |\n  d\n...\n%YAML 1.1\n---\n{kind: A}\n")
	f.Add("{\"kind\": \"A\"}\n---\nkind: B\n")
	config := filepath.Join(f.TempDir(), "c")
	must(0, os.WriteFile(config, []byte(addToA), 0o644))
	count := func(text string) (documents int, ok bool) {
		for decoder := yaml11.NewDecoder(strings.NewReader(text)); ; {
			var doc any
			if err := decoder.Decode(&doc); err != nil {
				return documents, errors.Is(err, io.EOF)
			} else if doc != nil {
				documents++
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := call(text, config)
		if want, ok := count(text); ok && got.Exit == 0 && !strings.Contains(text, "\ufeff") {
			documents, ok := count(got.Stdout)
			same(t, "whether this parses: "+got.Stdout, true, ok)
			same(t, "documents in "+got.Stdout, want, documents)
		}
	})
}

func TestPluginKeepsTheDefaultNamespace(t *testing.T) {
	inFolder(t, map[string]string{"c": "spec: {operations: [{target: {namespace: default}, path: l, values: [x]}]}"})
	refused(t, call(plain, "c"), "--namespace")
	t.Setenv("KUSTOMIZE_PLUGIN_CONFIG_ROOT", ".")
	same(t, "outcome", outcome{Stdout: edited}, call(plain, "c"))
}

func TestOperationsOnTheCommandLine(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": plain})
	same(t, "in a pipe", outcome{Stdout: edited + "m:\n  k: v\n"}, call(plain, "-e", "{path: l, values: [x]}", "-e", "path: m\nfields:\n  k: v"))
	same(t, "in place", outcome{Stdout: "a.yaml\n"}, call("", "-w", "-e", "{path: l, values: [x]}", "."))
	refused(t, call(plain, "-e", "{path: l, values: [x]}", "-e", "{path: l}"), "-e: operations[1]", "!line")
	refused(t, call(plain, "-e", "{path: l[0], values: [x]}"), "invalid YAML", "in quotes")
}

func TestMovedJSONIsRespelt(t *testing.T) {
	got := call(`{"l": ["\ud83d\ude00\/", "a"]}`+"\n---\nl: []\n", "-e", `{path: l, exact: true, values: [a, "😀/"]}`)
	same(t, "data", data(t, "l: [a, 😀/]\n---\nl: [a, 😀/]"), data(t, got.Stdout))
}
