package upsert_test

import (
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

// sort is a kind of node in a generated document. An alias stands for a node of its own sort.
type sort string

var (
	elementSort = map[sort]sort{"args": "word", "l": "word", "env": "var", "tolerations": "var", "containers": "container", "items": "resource"}
	fieldSorts  = map[sort][]sort{
		"List":      {"items"},
		"resource":  {"note", "spec", "other"},
		"spec":      {"containers", "tolerations", "l", "note"},
		"other":     {"containers", "l"},
		"container": {"name", "args", "env", "note"},
		"var":       {"name", "value"},
	}
	scalars = map[sort][]string{
		"word":  {"--a", "--b", "--a=1", "--b=true", "p", "q", `"1"`, "--"},
		"name":  {"a", "b", "'c'"},
		"value": {"u", "v", "1"},
		"note":  {"t", "a:b", "|\n@x\n@# y", "|+\n@x\n", ">\n@x\n@ y\n@z", "\"x\n@# y\"", "x\n@y", `"\tx\n"`},
	}
)

// author writes YAML in the many ways that people do.
type author struct {
	*rapid.T
	aliases bool
	anchors map[sort][]string
	count   int
}

func (a *author) unique(prefix string) string {
	a.count++
	return fmt.Sprint(prefix, a.count)
}

func (a *author) lineEnd() string {
	if chance(a.T, 6) {
		return a.unique(" # c") + "\n"
	}
	return "\n"
}

func (a *author) filler(indent string) string {
	if !chance(a.T, 6) {
		return ""
	}
	return pick(a.T, "\n", indent+a.unique("# c")+"\n", indent+"  "+a.unique("# c")+"\n\n", a.unique("\n# c")+"\n")
}

// node writes what follows a colon or a dash. In block context it ends with a newline.
func (a *author) node(s sort, indent string, flow, afterDash bool) string {
	end := ""
	if !flow {
		end = a.lineEnd()
	}
	if a.aliases && len(a.anchors[s]) > 0 && chance(a.T, 4) {
		return " *" + pick(a.T, a.anchors[s]...) + " " + end
	}
	if !afterDash && scalars[s] == nil && chance(a.T, 12) {
		return pick(a.T, " ", " null") + end
	}
	anchor := ""
	if a.aliases && chance(a.T, 3) {
		anchor = a.unique(" &a")
		defer func() { a.anchors[s] = append(a.anchors[s], anchor[2:]) }()
	}
	if choices := scalars[s]; choices != nil {
		text := pick(a.T, choices...)
		if strings.Contains(text, "@") {
			if text, end = strings.ReplaceAll(text, "@", indent+"  "), "\n"; flow {
				text, end = "t", ""
			}
		}
		return anchor + " " + text + end
	}
	inFlow, inner := flow || chance(a.T, 6), indent+"  "
	if !afterDash {
		inner = indent + pick(a.T, "  ", "    ")
		if elementSort[s] != "" && chance(a.T, 2) {
			inner = indent
		}
	}
	entries, brackets := a.entries(s, inner, inFlow)
	if inFlow || len(entries) == 0 {
		return anchor + " " + brackets[:1] + strings.Join(entries, ", ") + brackets[1:] + end
	}
	text := anchor + end + a.filler(inner) + inner
	if afterDash && anchor == "" && !chance(a.T, 6) {
		text = " "
	}
	text += entries[0]
	for _, entry := range entries[1:] {
		text += a.filler(inner) + inner + entry
	}
	return text
}

func (a *author) entries(s sort, indent string, flow bool) (entries []string, brackets string) {
	if element := elementSort[s]; element != "" {
		for range pick(a.T, 2, 1, 3, 0) {
			if entry := a.node(element, indent, flow, true); flow {
				entries = append(entries, entry)
			} else {
				entries = append(entries, "-"+entry)
			}
		}
		return entries, "[]"
	}
	end, oneIn := "\n", 5
	if flow {
		end = ""
	}
	if s == "List" {
		entries = append(entries, "kind: List"+end)
	}
	if a.aliases && len(a.anchors[s]) > 0 && chance(a.T, 3) {
		entries, oneIn = append(entries, "<<: *"+pick(a.T, a.anchors[s]...)+" "+end), 2
	}
	for _, name := range rapid.Permutation(fieldSorts[s]).Draw(a.T, "order") {
		if !chance(a.T, oneIn) {
			entries = append(entries, string(name)+":"+a.node(name, indent, flow, false))
		}
	}
	return entries, "{}"
}

func document(t *rapid.T) string {
	a := author{T: t, aliases: rapid.Bool().Draw(t, "aliases"), anchors: map[sort][]string{}}
	entries, _ := a.entries(pick[sort](t, "resource", "resource", "List"), "", false)
	text := a.filler("") + strings.Join(append(entries, "z:"+a.node("note", "", false, false)), "") + a.filler("")
	return pick(t, text, strings.TrimSuffix(text, "\n"))
}

// operation returns a valid operation, the name of its list, and whether it only adds.
func operation(t *rapid.T) (u *upsert.Upsert, list string, onlyAdds bool) {
	for {
		list = pick(t, "args", "l", "env", "tolerations", "containers")
		path, pool := "spec."+list, scalars["word"]
		if list == "args" || list == "env" {
			path = "spec.containers" + pick(t, "[*]", "[0]", "[-1]", "[name=a]", "[name=b]?", "[*]?") + "." + list
		}
		switch list {
		case "env", "tolerations":
			pool = []string{"{name: a}", "{name: a, value: u}", "{name: b, value: v}", "{value: u}", "{name: c, value: null}"}
		case "containers":
			pool = []string{"{name: a}", "{name: a, args: [--a, p], note: null}", "{name: b, env: [{name: a, value: v}], args: null}", `{name: c, note: "x\n\n"}`, "{note: t}"}
		}
		some := func() string {
			return "[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pool), 1, 3).Draw(t, "values"), ", ") + "]"
		}
		fields := []string{"path: '" + path + "'", pick(t, "values: "+some(), "remove: "+some(), "values: "+some()+", remove: "+some())}
		for _, choices := range [][]string{
			{"onMatch: keep", "onMatch: replace"},
			{"byFlag: true", "mergeKey: name", "mergeKey: [name, value]"},
			{"position: start", "before: " + pick(t, pool...), "after: " + pick(t, pool...)},
		} {
			if chance(t, 3) {
				fields = append(fields, pick(t, choices...))
			}
		}
		text := strings.Join(fields, ", ")
		if u, err := config("{" + text + "}"); err == nil {
			t.Log(text)
			return u, list, !strings.Contains(text, "remove") && !strings.Contains(text, "byFlag")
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

func TestPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := document(t)
		twin := expanded(t, input)
		u, list, onlyAdds := operation(t)

		nodes := parse(t, input)
		report, err := apply(t, u, nodes, true)
		twinReport, twinErr := apply(t, u, parse(t, twin), true)
		same(t, "error, against the expanded twin", fmt.Sprint(twinErr), fmt.Sprint(err))
		if err != nil {
			return
		}
		same(t, "report, against the expanded twin", lines(twinReport), lines(report))

		text := must(rewrite(u, input))
		t.Log(text)
		before, after := data(t, input)[0], data(t, text)[0]
		same(t, "data, against the expanded twin", data(t, must(rewrite(u, twin)))[0], after)
		same(t, "text after a second run", text, must(rewrite(u, text)))
		var fromNodes, fromText any
		must(0, nodes[0].YNode().Decode(&fromNodes))
		must(0, yaml.Unmarshal([]byte(text), &fromText))
		same(t, "nodes, against text", fromText, fromNodes)
		checkOrder(t, nodes[0].YNode())
		anchors := slices.Sorted(slices.Values(anchorPattern.FindAllString(text, -1)))
		same(t, "anchors, against the distinct ones", slices.Compact(slices.Clone(anchors)), anchors)

		if !strings.Contains(fmt.Sprint(lines(report)), "in a new element") {
			compareAround(t, before, after, list, onlyAdds, false)
		}
		if onlyAdds && !strings.Contains(fmt.Sprint(lines(report)), "updated") {
			same(t, "comments", comments(input, twin), comments(text, twin))
		}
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
		input := document(t)
		t.Log(input)
		var chain []*upsert.Upsert
		want, failed := input, false
		for range 3 {
			u, _, _ := operation(t)
			next, err := rewrite(u, want)
			chain, want, failed = append(chain, u), next, failed || err != nil
		}
		_, err := apply(t, upsert.Chain(chain...), parse(t, input), false)
		if same(t, "whether it fails", failed, err != nil); !failed {
			same(t, "data", data(t, want), data(t, must(rewrite(upsert.Chain(chain...), input))))
		}
	})
}
