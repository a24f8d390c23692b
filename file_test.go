package upsert_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

const addToA = `{target: {kind: A}, path: l, values: [x]}`

func TestRewriteFile(t *testing.T) {
	// An @ stands for what is added.
	for why, c := range map[string]struct{ text, added string }{
		"markers and directives":  {"\ufeff# c\n--- # d\nkind: A\n@...\n%YAML 1.1\n---\nkind: A\n@---\n---\n", "l:\n- x\n"},
		"YAML 1.2":                {"# c\n%YAML 1.2\n---\nkind: A\n@", "l:\n- x\n"},
		"joined files":            {"kind: B\n\ufeff---\nkind: A\n@---\n\ufeffkind: A\n@", "l:\n- x\n"},
		"CR":                      {"kind: A\r@---\rkind: B\r", "l:\r- x\r"},
		"a last line without one": {"kind: B\r\n---\r\nkind: A@", "\r\nl:\r\n- x"},
		"JSON in a row":           {`{"kind":"A"@}{"kind":"B"}` + "\n" + `{"a":"\/","kind":"A"@}`, `,"l":["x"]`},
		"a List":                  {"items:\n  - kind: B\n  # c\n  - kind: A\n@\n  -\n    kind: A\n@kind: List\n", "    l:\n      - x\n"},
		"a typed List":            {"kind: AList\nitems:\n- a: 1\n@- kind: B\n", "  l:\n  - x\n"},
		"a List in JSON":          {`{"items": [{"kind": "B"}, {"kind": "A"@}], "kind": "List"}`, `, "l": ["x"]`},
		"a List in KYAML":         {"{\n  kind: \"List\",\n  items: [{\n    kind: \"B\", # }\n  }, {\n    kind: \"A\",\n@  }],\n}\n", "    l: [\n      \"x\",\n    ],\n"},
		"a named List is no list": {"kind: AList\nmetadata: {name: a}\nitems:\n- kind: A\n", ""},

		"a kind in a quoted string": {"s: \"\nkind: B\n\"\n\"kind\": A\n@", "l:\n- x\n"},
		"a kind in a flow mapping":  {"m: {\nkind: B\n}\n? kind\n: A\n@", "l:\n- x\n"},
		"a kind through a merge":    {"b: &b\n  kind: A\n<<: *b\n@", "l:\n- x\n"},
		"a kind through an alias":   {"b: &B A\nkind: *B\n@", "l:\n- x\n"},
		"a kind with an escape":     {"kind: \"\\x41\"\n@", "l:\n- x\n"},
		"an item in a string":       {"kind: List\nitems:\n- kind: B\n  s: 'a\n- kind: A\n  t: b'\n", ""},
		"a quote in a block scalar": {"kind: List\nitems:\n- kind: B\n  s: |\n    \"a\n- kind: A\n@- s: b\"\n", "  l:\n  - x\n"},
		"a syntax error elsewhere":  {"kind: B\na: b: c\n---\nkind: A\n@", "l:\n- x\n"},
	} {
		t.Run(why, func(t *testing.T) {
			got := must(rewrite(must(config(addToA)), strings.ReplaceAll(c.text, "@", "")))
			same(t, "text", strings.ReplaceAll(c.text, "@", c.added), got)
		})
	}
}

func TestItemsThatShareAnchors(t *testing.T) {
	for input, want := range map[string]string{
		"kind: List\nitems:\n- {kind: A, l: &l [a]}\n- {kind: B, l: *l}\n": "kind: List\nitems:\n- {kind: A, l: &l [a, x]}\n- {kind: B, l: [a]}\n",
		"kind: List\nitems:\n- {kind: A, l: &l [a]}\nz: *l\n":              "kind: List\nitems:\n- {kind: A, l: &l [a, x]}\nz: [a]\n",
		"kind: List\nz: &l [a]\nitems:\n- {kind: A, l: *l}\n":              "kind: List\nz: &l [a]\nitems:\n- {kind: A, l: [a, x]}\n",
		"kind: List\ny: &l [b]\nitems:\n- {kind: A, l: &l [a]}\nz: *l\n":   "kind: List\ny: &l [b]\nitems:\n- {kind: A, l: &l [a, x]}\nz: [a]\n",
	} {
		same(t, "text", want, must(rewrite(must(config(addToA)), input)))
	}
}

// The file is long enough for many goroutines.
func TestLinesCountFromTheTopOfTheFile(t *testing.T) {
	const count = 3000
	u := must(config(addToA))
	text := strings.Repeat("kind: B\r\n---\r\nkind: List\nitems:\n- kind: B\n- kind: A\n  l: [a]\n---\n", count)
	_, report, err := u.Rewrite([]byte(text))
	same(t, "error", nil, err)
	same(t, "changes", count, len(report.Changes))
	for i, c := range report.Changes {
		same(t, "line and document", [2]int{8*i + 7, 2*i + 1}, [2]int{c.Line, c.Input})
	}

	broken := []byte(text + "kind: A\nl: a\n---\n" + text + "kind: A\na: b: c\n")
	_, _, err = u.Rewrite(broken)
	same(t, "line of the first error", 8*count+2, errorIn(t, err).Line)
	changes, err := u.Stream().PlanFile(broken)
	same(t, "changes past an error", 2*count, len(changes))
	mentions(t, err, fmt.Sprintf("line %d: operations[0]", 8*count+2), fmt.Sprintf("line %d: invalid YAML", 16*count+5))
}

func TestUnchangedFileIsTheSameBytes(t *testing.T) {
	const utf16 = "\xff\xfek\x00i\x00n\x00d\x00:\x00 \x00"
	same(t, "unchanged", utf16+"B\x00", must(rewrite(must(config(addToA)), utf16+"B\x00")))
	same(t, "changed", "kind: A\nl:\n- x", must(rewrite(must(config(addToA)), utf16+"A\x00")))
}

func TestFileRefusals(t *testing.T) {
	large := strings.Repeat("a", 16<<20)
	for text, words := range map[string]string{
		"kind: A\n---\nkind: B\ns: " + large:                    "line 3|16 MiB",
		"kind: List\nitems:\n- kind: A\n- s: " + large:          "line 4|16 MiB",
		"kind: B\n---#c\nkind: A\n":                             "line 2|---#comment",
		"kind: A\nl:\n- >\n  a":                                 "line break",
		"kind: A\n\ufeffl: [a]\n":                               "line 2|byte order mark",
		"kind: List\nitems:\n- kind: B\n- kind: A\n  a: b: c\n": "line 5|invalid YAML",
	} {
		_, err := rewrite(must(config(addToA)), text)
		mentions(t, err, strings.Split(words, "|")...)
	}
	list := "kind: List\nitems:\n" + strings.Repeat("- kind: B\n  ? "+large[:129]+"\n  : a\n  s: "+large[:6<<20]+"\n", 3)
	same(t, "whether a List may be larger", true, list == must(rewrite(must(config(addToA)), list)))
}

func TestSOPS(t *testing.T) {
	const seal = "sops: {mac: ENC}\n"
	runEdits(t, []edit{
		{"a resource", addToA, "kind: A\n" + seal, "SOPS|decrypt", upsert.ErrAmbiguous},
		{"a document in a string", `{path: s.yaml().l, values: [x]}`, "s: |\n  " + seal, "SOPS", upsert.ErrAmbiguous},
		{"no change", addToA, "kind: A\nl: [x]\n" + seal, "kind: A\nl: [x]\n" + seal, nil},
		{"no checksum", addToA, "kind: A\nsops: {a: b}", "{kind: A, sops: {a: b}, l: [x]}", nil},
	})
	_, err := rewrite(must(config(addToA)), "kind: List\nitems:\n- kind: A\n"+seal)
	mentions(t, err, "SOPS")
}

func TestScannedKind(t *testing.T) {
	for text, want := range map[string]string{
		"s: a\nkind: A":                             "A",
		"s: |\n \"\nkind: A":                        "A",
		"m:\n  a#b: \"\nkind: B\n\"\nkind: A":       "A",
		"m:\n  a # b: \"\nkind: A":                  "A",
		"m:\n- a: b\n  c: \"\nkind: B\n\"\nkind: A": "A",
		"kind: A\nkind: B":                          "",
		"kind: \"A\"\nm:\n\ta: 1":                   "",
		"m:\n  ? a\n  : \"\nkind: B\n\"\nkind: A":   "A",
		"kind: null":                                "",
	} {
		same(t, text, want, upsert.ScannedKind(text))
	}
	_, err := rewrite(must(config(addToA)), "kind: A\nkind: B")
	mentions(t, err, "duplicate key")
}

// What the scanner is certain of must be what the parser reads, also in text with a slip in it.
func TestScannerAgreesWithParser(t *testing.T) {
	certain := 0
	rapid.Check(t, func(t *rapid.T) {
		text := file(t)
		for range pick(t, 0, 0, 1, 2) {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			text = text[:at] + pick(t, " ", "\t", "#", " #", "\"", "'", ": ", "\n", "\n ", "- ", "? ", "|", "\nkind: C\n", "]") + text[at:]
		}
		t.Log(text)
		kind := upsert.ScannedKind(text)
		items, knowsItems := upsert.ScannedItems(text)
		var parsed struct {
			Kind  string
			Items []any
		}
		if _, err := upsert.ParseDocument([]byte(text)); err != nil || yaml.Unmarshal([]byte(text), &parsed) != nil {
			return
		}
		if kind != "" {
			certain++
			same(t, "kind", parsed.Kind, kind)
		}
		if !knowsItems || len(items) == 0 || strings.Contains(text, "*") {
			return
		}
		same(t, "number of items", len(parsed.Items), len(items))
		for i, item := range items {
			var alone any
			must(0, yaml.Unmarshal([]byte(item), &alone))
			if list, afterDash := alone.([]any); afterDash {
				alone = list[0]
			}
			same(t, "item", parsed.Items[i], alone)
		}
	})
	same(t, "whether the scanner was often certain", true, certain > 100)
}

func TestBlankFile(t *testing.T) {
	u := must(config(`{path: l, values: [x]}, {path: "m[*].l", values: [x]}`))
	for text, want := range map[string]string{
		"":                    "l:\n- x\n",
		"# c\r\n":             "# c\r\nl:\r\n- x\r\n",
		"# c":                 "# c\nl:\n- x",
		"\ufeff":              "\ufeffl:\n- x\n",
		"---\n# c\n...\n":     "---\n# c\nl:\n- x\n...\n",
		"# c\n---\na: 1\n---": "# c\n---\na: 1\nl:\n- x\n---",
	} {
		same(t, "from "+text, want, must(rewrite(u, text)))
		var joined strings.Builder
		named := must(upsert.FindManifests(inMemory(map[string]string{"values.yaml": text}), []string{"values.yaml"})).Manifests[0]
		must(0, upsert.Join(&joined, must(named.Rewrite(u.Stream()))))
		same(t, "joined", data(t, want), data(t, joined.String()))
	}
	same(t, "whether one of many files changes", false, must(u.Stream().RewriteFile([]byte("# c\n"))).Changed())
	same(t, "with a target", "# c\n", must(rewrite(must(config(addToA)), "# c\n")))
}
