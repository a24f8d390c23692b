package upsert_test

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

// TestMain seeds the property tests. Flags such as -rapid.seed and -rapid.checks override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		must(0, flag.Set(name, value))
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func chance(t *rapid.T, oneIn int) bool {
	return rapid.Uint64().Draw(t, "chance")%uint64(oneIn) == uint64(oneIn-1)
}

func dig(value any, names ...string) any {
	for _, name := range names {
		object, _ := value.(map[any]any)
		value = object[name]
	}
	return value
}

// generated is a valid operation.
type generated struct {
	*upsert.Upsert
	config   string
	list     string // The name of its list.
	onlyAdds bool   // It may update elements, but removes none.
}

func operation(t *rapid.T) generated {
	for {
		list := pick(t, "args", "l", "env", "tolerations", "containers")
		path, pool := "spec."+list, words
		if list == "args" || list == "env" {
			path = "spec.containers" + pick(t, "[*]", "[0]", "[-1]", "[name=a]", "[name=b]?", "[*]?",
				"[name!=a]", "[name=~a|c]", "[?(@.env)]", "[args=p][name!~b]") + "." + list
		}
		switch list {
		case "env", "tolerations":
			pool = []string{"{name: a}", "{name: a, value: u}", "{name: b, value: v}", "{value: u}", "{name: c, value: null}"}
		case "containers":
			pool = []string{"{name: a}", "{name: a, args: [--a, p], workingDir: null}", "{name: b, env: [{name: a, value: v}], args: null}",
				`{name: c, workingDir: "x\n\n"}`, "{workingDir: t}", "{name: b, workingDir: !!str 'x\n\n  y'}", "*lines"}
		}
		values, patterns, settings := pool, pool, []string{"workingDir: t", "args: [--a, p]", "name: b", "workingDir: {$from: z}", "env: null"}
		if chance(t, 3) {
			from, regex := []string{"{$from: z}", `{$from: "spec.l[*]"}`, `{$from: "$containers.args[*]"}`}, "{$regex: '--a.*|p'}"
			if strings.HasPrefix(pool[0], "{") {
				from, regex = []string{"{name: {$from: kind}}", `{$from: "other.containers[*]"}`}, "{name: {$regex: a|c}}"
			}
			values, patterns = slices.Concat(from, pool[:1]), []string{regex, pool[1]}
			path = strings.Replace(path, "spec.containers[*].", "$containers.", 1)
		}
		some := func(pool []string) string {
			return "[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pool), 1, 3).Draw(t, "values"), ", ") + "]"
		}
		fields := []string{"path: '" + path + "'", pick(t, "values: "+some(values), "values: "+some(values), "remove: "+some(patterns),
			"values: "+some(values)+", remove: "+some(patterns), "exact: true, values: "+some(values))}
		if list == "containers" && chance(t, 2) {
			fields = []string{"path: '" + path + pick(t, "[*]", "[0]", "[name=a]", "[name=c]?") + "'", "fields: {" + pick(t, settings...) + "}"}
		}
		for _, choices := range [][]string{
			{"onMatch: keep", "onMatch: replace"},
			{"byFlag: true", "mergeKey: name", "mergeKey: [name, value]"},
			{"position: start", "before: " + pick(t, patterns...), "after: " + pick(t, patterns...)},
			{"target: {kind: A}", "exclude: [{kind: B}]"},
		} {
			if chance(t, 4) {
				fields = append(fields, pick(t, choices...))
			}
		}
		text := "lines: &lines\n  name: a\n  workingDir: |\n    x\n    y\nspec: {operations: [{" + strings.Join(fields, ", ") + "}]}"
		if u, err := upsert.ParseConfig([]byte(text)); err == nil {
			t.Log(text)
			return generated{u, text, list, !regexp.MustCompile("remove|byFlag|exact|fields: .name").MatchString(text)}
		}
	}
}

// expanded respells a document as JSON, which has no aliases.
func expanded(t *rapid.T, text string) string {
	var value any
	must(0, yaml.Unmarshal([]byte(text), &value))
	t.Log(text)
	return string(must(json.Marshal(value)))
}

// isOpenEnded reports whether an edit of text is refused for what nodes do not have: its last line.
func isOpenEnded(text string, err error) bool {
	return err != nil && strings.Contains(err.Error(), "without a line break") && !strings.HasSuffix(text, "\n")
}

func TestPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := file(t)
		twin := expanded(t, input)
		op := operation(t)
		u, list, onlyAdds := op.Upsert, op.list, op.onlyAdds

		var stored upsert.Upsert
		must(0, json.Unmarshal(must(json.Marshal(u)), &stored))
		same(t, "the operation after marshalling", u.String(), stored.String())

		nodes := parse(t, input)
		report, err := apply(t, u, nodes, true)
		twinReport, twinErr := apply(t, u, parse(t, twin), true)
		same(t, "error, against the expanded twin", failureOf(t, twinErr), failureOf(t, err))
		if err != nil {
			return
		}
		same(t, "report, against the expanded twin", lines(twinReport), lines(report))

		text, err := rewrite(u, input)
		if isOpenEnded(input, err) {
			return
		}
		must(0, err)
		t.Log(text)
		before, after := data(t, input)[0], data(t, text)[0]
		same(t, "data, against the expanded twin", data(t, must(rewrite(u, twin)))[0], after)
		same(t, "text after a second run", text, must(rewrite(u, text)))
		var fromNodes, fromText any
		must(0, nodes[0].YNode().Decode(&fromNodes))
		must(0, yaml.Unmarshal([]byte(text), &fromText))
		same(t, "nodes, against text", fromText, fromNodes)
		same(t, "data, against parsing the document whole", data(t, must(rewriteWhole(u, input)))[0], after)
		if !regexp.MustCompile("exact|replace|args: ").MatchString(op.config) { // Those may reorder a list.
			checkOrder(t, nodes[0].YNode())
		}
		anchors := slices.Sorted(slices.Values(anchorPattern.FindAllString(text, -1)))
		same(t, "anchors, against the distinct ones", slices.Compact(slices.Clone(anchors)), anchors)

		if !strings.Contains(fmt.Sprint(lines(report)), "in a new element") {
			compareAround(t, before, after, list, onlyAdds, false)
		}
		if onlyAdditions(report) {
			same(t, "comments", comments(input, twin), comments(text, twin))
			checkOnlyInserts(t, input, text)
		}
		if !paddedLine.MatchString(input) {
			same(t, "white space at the end of a line", "", paddedLine.FindString(text))
		}
		same(t, "whether line ends are mixed", false, strings.Contains(input, "\r") && strings.Count(text, "\n") != strings.Count(text, "\r\n"))
	})
}

var paddedLine = regexp.MustCompile(`[^\r\n]*[ \t]([\r\n]|$)`)

func onlyAdditions(report upsert.Report) bool {
	return !slices.ContainsFunc(report.Changes, func(c upsert.Change) bool { return c.Action != upsert.Added })
}

// filled is what an addition may take the place of: a null or an empty collection.
var filled = regexp.MustCompile(`( |\\r|\\n|\r|\n)*(null|[\[{]( |\\r|\\n|\r|\n)*[\]}])`)

// checkOnlyInserts checks that every byte of before is in after, in order. A write may change aliases.
func checkOnlyInserts(t *rapid.T, before, after string) {
	if strings.Contains(before, "&") {
		return
	}
	rest := after
	for _, r := range filled.ReplaceAllString(strings.ReplaceAll(before, "|+", "|"), "") {
		_, more, found := strings.Cut(rest, string(r))
		if !found {
			t.Fatalf("bytes of this are gone:\n%q\n%q", before, after)
		}
		rest = more
	}
}

// An edit inside a string must be the edit of its text, and keep the string's own bytes.
func TestPromisesInsideStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inner := document(t, "resource")
		input := holding(t, inner)
		t.Log(input)
		op := operation(t)
		if regexp.MustCompile(`kind|\$from|\$containers`).MatchString(op.config) { // Those are about the outer document.
			return
		}
		want, report, wantErr := op.Rewrite([]byte(inner))
		u := must(upsert.ParseConfig([]byte(strings.Replace(op.config, "path: '", "path: 's.yaml().", 1))))
		_, err := apply(t, u, parse(t, input), true)
		same(t, "whether it fails", wantErr != nil, err != nil)
		if err != nil {
			return
		}
		encoded := `s: "` + base64.StdEncoding.EncodeToString([]byte(inner)) + `"`
		decoding := must(upsert.ParseConfig([]byte(strings.Replace(op.config, "path: '", "path: 's.base64().yaml().", 1))))
		same[any](t, "the base64", base64.StdEncoding.EncodeToString(want), dig(data(t, must(rewrite(decoding, encoded)))[0], "s"))

		text := must(rewrite(u, input))
		t.Log(text)
		same[any](t, "the string", string(want), dig(data(t, text)[0], "s"))
		// A | block cannot always hold another end.
		if onlyAdditions(report) && strings.HasSuffix(inner, "\n") == strings.HasSuffix(string(want), "\n") {
			checkOnlyInserts(t, input, text)
		}
	})
}

func TestSplitStringIsAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator, space := pick(t, ",", " ", "::", "\n"), pick(t, "", " ")
		if separator == "\n" {
			space = "" // That would be indentation, which TestLines is about.
		}
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"--a", "--a=1", "p", "q", "1", "A=1"}), 1, 5).Draw(t, "parts")
		op := operation(t)
		if op.list != "l" || strings.Contains(op.config, "kind") || strings.Contains(op.config, "$from") {
			return
		}
		if strings.TrimSpace(separator) != "" { // There, a flag takes no arguments, as it does in a list.
			undashed := strings.NewReplacer("--a", "fa", "--b", "fb").Replace
			op.config, parts = undashed(op.config), strings.Fields(undashed(strings.Join(parts, " ")))
			var err error
			if op.Upsert, err = upsert.ParseConfig([]byte(op.config)); err != nil {
				return
			}
		}
		asList := parse(t, string(must(json.Marshal(map[string]any{"spec": map[string]any{"l": parts}}))))
		_, wantErr := op.Filter(asList)
		text := strings.Join(parts, separator+space)
		flag := pick(t, "", "--f=")
		nodes := parse(t, string(must(json.Marshal(map[string][]string{"args": {flag + text}}))))
		path := fmt.Sprintf("args%s.split(%q)", map[string]string{"": "[0]", "--f=": "[--f]"}[flag], separator)
		_, err := apply(t, must(upsert.ParseConfig([]byte(strings.Replace(op.config, "spec.l", path, 1)))), nodes, true)
		same(t, "whether it fails", wantErr != nil, err != nil)

		var want []string
		for _, part := range dig(data(t, encode(asList...))[0], "spec", "l").([]any) {
			want = append(want, part.(string))
		}
		if len(parts) == 1 {
			space = ""
		}
		same[any](t, "text", []any{flag + strings.Join(want, separator+space)}, dig(data(t, encode(nodes...))[0], "args"))
	})
}

var (
	anchorPattern  = regexp.MustCompile(`&[\w-]+`)
	commentPattern = regexp.MustCompile(`# c\d+`)
)

// comments leaves out what only looks like one: a line of a block scalar, which is in the twin too.
func comments(text, twin string) []string {
	all := slices.Sorted(slices.Values(commentPattern.FindAllString(text, -1)))
	return slices.DeleteFunc(all, func(comment string) bool { return slices.Contains(commentPattern.FindAllString(twin, -1), comment) })
}

// compareAround checks that data outside the named lists under spec is equal,
// and that an operation which only adds has kept the elements of those lists.
func compareAround(t *rapid.T, before, after any, list string, onlyAdds, inSpec bool) {
	switch after := after.(type) {
	case map[any]any:
		before, _ := before.(map[any]any)
		for name := range before {
			_, kept := after[name]
			same(t, fmt.Sprint("whether ", name, " is kept"), true, kept)
		}
		for name, value := range after {
			if name != list || !inSpec {
				compareAround(t, before[name], value, list, onlyAdds, inSpec || name == "spec")
			} else if onlyAdds {
				checkKept(t, before[name], value)
			}
		}
	case []any:
		before, _ := before.([]any)
		same(t, "length", len(before), len(after))
		for i := range after {
			compareAround(t, before[i], after[i], list, onlyAdds, inSpec)
		}
	default:
		same(t, "data outside the list", before, after)
	}
}

// checkOrder checks that, in every list, the elements that came from the text are in its order.
func checkOrder(t *rapid.T, n *yaml.Node) {
	var places [][]int
	for _, child := range n.Content {
		if checkOrder(t, child); child.Line > 0 && n.Kind == yaml.SequenceNode {
			places = append(places, []int{child.Line, child.Column})
		}
	}
	same(t, fmt.Sprint("whether these are in order: ", places), true, slices.IsSortedFunc(places, slices.Compare))
}

// checkKept checks that the elements of before, known by their names if they are objects, are all in after.
func checkKept(t *rapid.T, before, after any) {
	identities := func(list any) (all []string) {
		elements, _ := list.([]any)
		for _, element := range elements {
			if _, isObject := element.(map[any]any); isObject {
				element = dig(element, "name")
			}
			all = append(all, fmt.Sprint(element))
		}
		return all
	}
	rest := identities(after)
	for _, identity := range identities(before) {
		at := slices.Index(rest, identity)
		same(t, fmt.Sprintf("whether %v is in order in %v", before, after), true, at >= 0)
		rest = rest[at+1:]
	}
}

func TestChainIsItsOperationsInTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := file(t)
		t.Log(input)
		var chain []*upsert.Upsert
		want, failed := input, false
		for range 3 {
			u := operation(t).Upsert
			next, err := rewrite(u, want)
			if isOpenEnded(want, err) {
				return
			}
			chain, want, failed = append(chain, u), next, failed || err != nil
		}
		_, err := apply(t, upsert.Chain(chain...), parse(t, input), false)
		same(t, "whether it fails", failed, err != nil)
		if !failed {
			same(t, "data", data(t, want), data(t, must(rewrite(upsert.Chain(chain...), input))))
		}
	})
}

// FuzzPath checks that a path is refused with a column, or reports a path that leads to the same list.
func FuzzPath(f *testing.F) {
	for _, path := range []string{`a.b`, `$.l[-1]["a.b"]`, `l.[k="v"]?.m.*`, `l[?(@.k=='v')].a\.b`, `$podSpec.l`, `s.yaml().t.json()`, `/a/0/-`,
		`l[k!=w][k=~"v|[ab]"].n`, `l[?(@.m)].m[?(@.a!~/b/)].a`, `f[--a]?.split(",")`, `f[0].split("\n")[*].split(';')`, `$`} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		u, err := upsert.New(path, upsert.Values("x"))
		if err != nil {
			if !strings.Contains(err.Error(), "holds the separator") {
				mentions(t, err, "column")
			}
			return
		}
		nodes := parse(t, `{l: [{k: v, m: {a: []}}], s: "t: '[]'", f: [--a, "b,c"], spec: {containers: []}}`)
		report, _ := apply(t, u, nodes, false)
		for _, change := range report.Changes {
			again := must(must(upsert.New(change.Path, upsert.Remove("x"))).Plan(nodes))
			same(t, "removals at "+change.Path, 1, len(again.Changes))
		}
	})
}

func FuzzConfig(f *testing.F) {
	for _, files := range goldenCases() {
		f.Add(files["config.yaml"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := upsert.ParseDocument([]byte(text))
		if err != nil {
			return
		}
		nodes := parse(t, `{kind: Pod, spec: {containers: [{name: app, args: [--a, b], env: [{name: A}]}]}}`)
		if u, err := upsert.FromConfig(doc.Node()); err == nil {
			_, _ = apply(t, u, nodes, len(u.Paths()) == 1 && !strings.Contains(text, "allowDuplicates"))
			parse(t, encode(nodes...))
		}
	})
}

func fuzzOperations() (operations []*upsert.Upsert) {
	for _, operation := range []string{
		`path: l, values: [x, "y\n\n"]`,
		`path: l, remove: [a, {k: a}]`,
		`path: "*.l", position: start, values: [{k: "x\n"}]`,
		`path: "l[*].l", byFlag: true, values: [--a=1]`,
		`path: l, mergeKey: k, values: [{k: a, m: null, l: [x], s: "x\n"}]`,
		`path: l, mergeKey: k, onMatch: replace, values: [{k: a}]`,
		`path: s.yaml().l, values: [x]`,
		`path: l, exact: true, values: [b, {k: a}, a]`,
		`path: 's.split(",")', remove: [a], values: [x]`,
		`target: {kind: A}, path: l, values: [x]`,
	} {
		operations = append(operations, must(config("{"+operation+"}")))
	}
	return operations
}

// FuzzFilter checks the promises on any document, and that its rewritten text holds the edited nodes.
func FuzzFilter(f *testing.F) {
	operations := fuzzOperations()
	for i := range operations {
		for _, text := range []string{
			"l:\n- a # c\n- |+\n  b\n\n# d\nm: >\n  e\n",
			"m: &m\n  l: [--a, b]\nl:\n  - m: 1\n    k: a\n  -\n    <<: *m\n    k: &k a\no: *k",
			"s: |\n  l:\n  - - a\n    - \"b\n    # c\"\n  ? k\n  : v\n",
			"--- !t\n{l: [{k: a, m: }, # c\n  ]}\n...\n",
			`{"l": [{"k": "a", "l": []}]}`,
			"l: [ # c\n  a, # d\n  # e\n  {k: a,\n  m}, b: c,\n]\ns: 'a,\n\n  b'\r\n",
			"kind: List\nitems:\n- kind: B\n  s: \"a\n- kind: A\"\n- kind: A # c\n  l: [&a a]\n- {kind: A}\n",
		} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		checkFilter(t, operations[int(choice)%len(operations)], text)
	})
}

func checkFilter(t failer, u *upsert.Upsert, text string) {
	doc, err := upsert.ParseDocument([]byte(text))
	if err != nil || doc.Node() == nil {
		return
	}
	out, _, rewriteErr := u.Stream().Rewrite(doc)
	if _, err := apply(t, u, []*yaml.RNode{doc.Node()}, true); err != nil || rewriteErr != nil {
		same(t, fmt.Sprint("whether both fail: ", err, rewriteErr), err != nil, rewriteErr != nil)
		return
	}
	back, err := upsert.ParseDocument(out)
	if err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	same(t, "nodes of "+string(out), outline(doc.Node().YNode()), outline(back.Node().YNode()))

	// Skipping documents and splitting Lists must not change the result.
	// A file is split at markers, and at byte order marks, before anything is parsed.
	if !strings.Contains(text, "---") && !strings.Contains(text, "...") && !strings.Contains(text, "\ufeff") {
		split, err := rewrite(u, text)
		same(t, "error of the whole file", nil, err)
		same(t, "nodes of "+split, outline(back.Node().YNode()), outline(must(upsert.ParseDocument([]byte(split))).Node().YNode()))
	}
}

func outlines(nodes []*yaml.RNode) (all [][]string) {
	for _, node := range nodes {
		all = append(all, outline(node.YNode()))
	}
	return all
}

// outline lists a tree's structure and scalars, without its layout or the order of its keys.
func outline(n *yaml.Node) []string {
	switch {
	case n.Kind == yaml.AliasNode:
		return []string{"*" + n.Value}
	case n.ShortTag() == yaml.NodeTagNull:
		return []string{n.Anchor, "null"}
	}
	all := []string{n.Anchor, n.ShortTag(), n.Value}
	for _, child := range n.Content {
		all = append(all, fmt.Sprintf("%s", outline(child)))
	}
	if n.Kind == yaml.MappingNode {
		entries := slices.SortedFunc(slices.Chunk(all[3:], 2), slices.Compare)
		return slices.Concat(all[:3], slices.Concat(entries...))
	}
	return all
}
