package upsert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

func TestRewriteKeepsText(t *testing.T) {
	const add = `{path: l, values: [x]}`
	for _, c := range []struct{ why, operations, input, want string }{
		{"blank lines, spacing and folding", add, "a:   1\n\nb: >\n  c\n   d\nl:\n    -   a\n\n# e\nf: g\n  h\n", "a:   1\n\nb: >\n  c\n   d\nl:\n    -   a\n    -   x\n\n# e\nf: g\n  h\n"},
		{"a new list is indented like the others", add, "m:\n  - a\n", "m:\n  - a\nl:\n  - x\n"},
		{"a comment on []", add, "l: [] # c\nm: 1\n", "l: [x] # c\nm: 1\n"},
		{"a comment on a null", add, "l: ~ # c\nm: 1\n", "l: # c\n- x\nm: 1\n"},
		{"comments on an empty key", add, "# a\nl: # b\n  # - c\n# d\nm: 1\n", "# a\nl: # b\n- x\n  # - c\n# d\nm: 1\n"},
		{"a comment on an alias", add, "m: &m\n- a\nl: *m # c\n", "m: &m\n- a\nl: # c\n- a\n- x\n"},
		{"a comment on an emptied list", `{path: l, remove: [a]}`, "l: # c\n- a\nm: 1\n", "l: [] # c\nm: 1\n"},
		{"an element goes with its own comments", `{path: l, remove: [a]}`, "l:\n# a\n- a # a\n# - old\n\n# b\n- b\n", "l:\n# - old\n\n# b\n- b\n"},
		{"a new element goes above a comment", `{path: l, position: start, values: [x]}`, "l:\n# a\n- a\n", "l:\n- x\n# a\n- a\n"},
		{"a dash outlives its field", `{path: env, values: [{name: A, value: b}]}`, "env:\n- valueFrom: {}\n  name: A # c\n", "env:\n- name: A # c\n  value: b\n"},
		{"an overwritten scalar keeps its comment", `{path: l, byFlag: true, values: [--a=2]}`, "l:\n- --a=1 # c\n", "l:\n- --a=2 # c\n"},
		{"a block scalar that looks like comments", add, "a: |\n  b\n  # c\n\n# d\n", "a: |\n  b\n  # c\nl:\n- x\n\n# d\n"},
		{"a block scalar that keeps blank lines", add, "a: |+\n  b\n\n", "a: |+\n  b\n\nl:\n- x\n"},
		{"a block scalar at the very end stays there", add, "a: |\n  b", "l:\n- x\na: |\n  b"},
		{"a block scalar without a newline at the very end", add, "l:\n- |-\n  b", "l:\n- |-\n  b\n- x"},
		{"a comment on an alias element", `{path: "m[0].l", values: [x]}`, "a: &a\n  k: v\nm:\n- *a # c\n", "a: &a\n  k: v\nm:\n- k: v # c\n  l:\n  - x\n"},
		{"a comment after an anchor", `{path: m.l, values: [x]}`, "m: &m # c\n  l: &l []\n", "m: &m # c\n  l: &l\n  - x\n"},
		{"a key below its ?", add, "?\n  a\n", "?\n  a\nl:\n- x\n"},
		{"a list as a key", add, "l: [a]\n?\n- b\n", "l: [a, x]\n?\n- b\n"},
		{"a block scalar as the last key", add, "a:\n  ? |+\n    b\n\n", "a:\n  ? |+\n    b\n\nl:\n- x\n"},
		{"a value that is only the tag !", `{path: l, values: [x]}, {path: m, values: [x]}`, "l: !\na:\n  !\n", "l:\n- x\na:\n  !\nm:\n- x\n"},
		{"a list with the tag !", add, "l: !\n- a\n", "l: !\n- a\n- x\n"},
		{"a line with a tab", add, "l: null\n  \t\n", "l:\n- x\n\n"},
		{"a Unicode line break", add, "l:\n- |-\u2028  b", "l:\n- |-\u2028  b\n- x"},
		{"an unused anchor stays", add, "l: &l\n- a\n", "l: &l\n- a\n- x\n"},
		{"old data moves to its first user", add, "l: &l\n- a\nm: *l\no: *l\n", "l: &l\n- a\n- x\nm: &l-1\n- a\no: *l-1\n"},
		{"a new key follows <<", `{path: m.l, values: [x]}`, "a: &a {l: [a]}\nm:\n  <<: *a\n", "a: &a {l: [a]}\nm:\n  <<: *a\n  l: [a, x]\n"},
		{"a flow document", add, "# a\n--- {k: , l: [a]}\n# b\n", "# a\n--- {k: , l: [a, x]}\n# b\n"},
		{"text in flow style keeps its quoting", add, "l: [--url=http://a, 'b']\n", "l: [--url=http://a, 'b', x]\n"},
		{"a list on several lines", add, "l: [\n  a,\n  b # c\n]\n", "l: [\n  a,\n  b, # c\n  x\n]\n"},
		{"a list with only comments", add, "l: [ # a\n  # b\n]\n", "l: [ # a\n  x\n  # b\n]\n"},
		{"the start of a padded list", `{path: l, position: start, values: [x]}`, "l: [ 'a' , 'b' ]\n", "l: [ 'x' , 'a' , 'b' ]\n"},
		{"a flow element goes with its own comments", `{path: l, remove: [b]}`, "l: [\n  a, # a\n  # old\n\n  # b\n  b # b\n]\n", "l: [\n  a # a\n  # old\n\n]\n"},
		{"a comment on several elements stays", `{path: l, remove: [b]}`, "l: [a, b, # c\n  d]\n", "l: [a, # c\n  d]\n"},
		{"the first element of a line", `{path: l, remove: [a, c]}`, "l: [a, b,\n  c, d]\n", "l: [b,\n  d]\n"},
		{"a comment right after a lost comma", `{path: l, remove: [b]}`, "l: [a,# c\n  b]\n", "l: [a # c\n  ]\n"},
		{"an emptied flow list", `{path: l, remove: [a]}`, "l: [\n  a,\n]\n", "l: []\n"},
		{"a key without a value before a new comma", add, "l: [b, a: ]\n", "l: [b, a: , x ]\n"},
		{"a key without a value before a lost comma", `{path: l, mergeKey: k, values: [{k: a, z: null}]}`, "l: [{k: a, m: , z: 1}]\n", "l: [{k: a, m: }]\n"},
		{"KYAML's list of mappings", `{path: l, values: [{k: b, m: [{o: 1}]}]}`, "{\n  l: [{\n    k: \"a\",\n  }],\n}\n",
			"{\n  l: [{\n    k: \"a\",\n  }, {\n    k: \"b\",\n    m: [{\n      o: 1,\n    }],\n  }],\n}\n"},
		{"an empty list in indented JSON", add, "{\r\n\t\"l\": []\r\n}", "{\r\n\t\"l\": [\r\n\t\t\"x\"\r\n\t]\r\n}"},
		{"JSON with a BOM", add, "\ufeff{\"é\": 1, \"l\": [1]}", "\ufeff{\"é\": 1, \"l\": [1, \"x\"]}"},
		{"four spaces", `{path: m.l, values: [{k: {a: 1}}]}`, "m:\n    o:\n        -   a: 1\n", "m:\n    o:\n        -   a: 1\n    l:\n        -   k:\n                a: 1\n"},
		{"mixed line ends", `{path: l, values: [x]}, {path: m, values: [x]}`, "l:\r\n- a\r\nm:\n- a\n", "l:\r\n- a\r\n- x\r\nm:\n- a\n- x\n"},
		{"the line end of the neighbour", `{path: l, after: a, values: [x]}`, "l:\r\n- a\n- b\r\n", "l:\r\n- a\n- x\n- b\r\n"},
		{"spaces are kept out of a block scalar", `{path: l, remove: [b]}`, "l:\n- |\n  a\n- b\n      \nm: 1\n", "l:\n- |\n  a\n\nm: 1\n"},
		{"the first and the last take their blank lines along", `{path: l, remove: [a, c]}`, "l:\n- a\n\n- b\n\n- c\n\nm: 1\n", "l:\n- b\n\nm: 1\n"},
		{"groups stay apart", `{path: l, remove: [b, d]}`, "l:\n- a\n- b\n\n- c\n\n- d\n- e\n", "l:\n- a\n\n- c\n\n- e\n"},
		{"a swap keeps both blank lines", `{path: l, remove: [b], before: b, values: [x]}`, "l:\n- a\n\n- b\n\n- c\n", "l:\n- a\n\n- x\n\n- c\n"},
		{"exact moves and removes", `{path: l, exact: true, values: [c, a]}`, "l:\n- a\n\n- b\n\n- c\n", "l:\n- c\n\n- a\n"},
		{"blank lines in a flow list", `{path: l, remove: [a, c, e]}`, "l: [\n  a,\n\n  b,\n\n  c,\n\n  d,\n\n  e,\n]\n", "l: [\n  b,\n\n  d,\n]\n"},
		{"exact in a flow list", `{path: l, exact: true, values: [b, a]}`, "l: [\n  a,\n\n  b\n]\n", "l: [\n  b,\n\n  a\n]\n"},
		{"a commented-out element of several lines", `{path: l, remove: [c]}`, "l:\n- a\n#- k: b\n#  m:\n#  - 1\n# about c\n- c\n", "l:\n- a\n#- k: b\n#  m:\n#  - 1\n"},
		{"a commented-out element in a flow list", `{path: l, remove: [c]}`, "l: [\n  a,\n  # b,\n  c,\n]\n", "l: [\n  a,\n  # b,\n]\n"},
		{"an alias with the same edit stays, and another does not", `{path: "m[0].l", values: [x]}, {path: "m[1].l", values: [x]}`,
			"m:\n- &a {l: [a]}\n- *a # c\n- *a\n", "m:\n- &a {l: [a, x]}\n- *a # c\n- {l: [a]}\n"},
		{"a << with the same edit stays", `{path: "m[*].l", values: [x]}, {path: "m[*].o", values: [x]}`,
			"m:\n- &a\n  l: [a]\n- <<: *a\n  k: b\n- <<: [*a]\n  l: [b]\n", "m:\n- &a\n  l: [a, x]\n  o:\n  - x\n- <<: *a\n  k: b\n- <<: [*a]\n  l: [b, x]\n"},
		{"an alias of a string stays", `{path: '*.split(",")', values: [x]}, {path: '*.split(",")', values: [z]}`, "a: &a p\nb: *a\n", "a: &a p,x,z\nb: *a\n"},
		{"the last line is removed", `{path: l, remove: [b]}`, "l:\n- a\n- b", "l:\n- a"},
		{"a comment is kept out of a block scalar", `{path: l, remove: [b]}`, "l:\n- |\n  a\n- b\n    # c\n", "l:\n- |\n  a\n# c\n"},
		{"a new block scalar", `{path: m.s.yaml(), values: [x]}`, "m:\n  a: 1\n\nz: 1\n", "m:\n  a: 1\n  s: |\n    - x\n\nz: 1\n"},
		{"quotes, where a block scalar would take in a comment", `{path: s.yaml(), values: [x]}`, "s:\n    # c\n", "s: \"- x\\n\"\n    # c\n"},
		{"a moved element takes its comments along", `{path: l, exact: true, values: [b, a]}`, "l:\n# a\n- a\n- b # b\n", "l:\n- b # b\n# a\n- a\n"},
		{"a command keeps the words that stay", `{path: containers, values: [{name: a, command: [sh, b]}]}`,
			"containers:\n- name: a\n  command: [ sh, a ] # c\n", "containers:\n- name: a\n  command: [ sh, b ] # c\n"},
		{"a folded string", `{path: s.json(), values: [x]}`, "s: >-\n  [\"a\",\n  \"b\"]\n", "s: >-\n  [\"a\",\n  \"b\", \"x\"]\n"},
		{"a double-quoted string", `{path: s.yaml().l, values: [x]}`, "s: \"\\u00e9: 1\\nl:\\n\\\n  \\ - a\\n\"\n", "s: \"\\u00e9: 1\\nl:\\n\\\n  \\ - a\\n - x\\n\"\n"},
		{"a single-quoted string", `{path: 's.split(",")', values: ["it's"]}`, "s: 'a,\n  b'  # c\n", "s: 'a,\n  b, it''s'  # c\n"},
		{"a tagged string", `{path: 's.split(",")', values: [x]}`, "s: !Sub a\n", "s: !Sub a,x\n"},
		{"JSON in JSON", `{path: s.json(), values: [x]}`, `{"s": "[\"\ud83d\ude00\/\"]"}`, `{"s": "[\"\ud83d\ude00\/\",\"x\"]"}`},
		{"JSON", add, "{\n  \"a\": \"\\/\\ud83d\\ude00\"\n}\n", "{\n  \"a\": \"\\/\\ud83d\\ude00\",\n  \"l\": [\n    \"x\"\n  ]\n}\n"},
		{"unchanged JSON", add, `{"l" : ["x", "\\/"]}`, `{"l" : ["x", "\\/"]}`},
		{"unchanged JSON that is no YAML", add, `{"l" : ["x", "\/"]}`, `{"l" : ["x", "\/"]}`},
		{"JSON off the path keeps its layout", add, "{\n \"a\": [1,  2]\n}", "{\n \"a\": [1,  2],\n \"l\": [\"x\"]\n}"},
	} {
		t.Run(c.why, func(t *testing.T) {
			same(t, "text", c.want, must(rewrite(must(config(c.operations)), c.input)))
			same(t, "text of the document", c.want, must(rewriteWhole(must(config(c.operations)), c.input)))
		})
	}
}

// A key that runs over two lines parses only while it has no colon, which the splicer does not know.
func TestRewriteRefusesTextThatDoesNotHoldTheEdit(t *testing.T) {
	for path, input := range map[string]string{"'*.l'": "{a\n  b}", "'s.yaml().*.l'": `s: "{a\n  b}"`} {
		out, err := rewrite(must(config("{values: [x], path: "+path+"}")), input)
		mentions(t, err, "would not hold the edited data")
		same(t, "output", "", out)
	}
}

func TestRewriteRefusesAChangedNode(t *testing.T) {
	u := must(config(`{path: l, values: [x]}`))
	for name, change := range map[string]func(*yaml.RNode){
		"a new field": func(n *yaml.RNode) { must(n.Pipe(yaml.SetField("b", yaml.NewStringRNode("c")))) },
		"a value":     func(n *yaml.RNode) { n.YNode().Content[1].Value = "2" },
		"a comment":   func(n *yaml.RNode) { n.YNode().Content[1].LineComment = "# c" },
	} {
		t.Run(name, func(t *testing.T) {
			doc := must(upsert.ParseDocument([]byte("a: 1\n")))
			node := doc.Node()
			text, _, err := u.Stream().Rewrite(doc)
			same(t, "after reading", "a: 1\nl:\n- x\n<nil>", fmt.Sprint(string(text), err))
			change(node)
			_, _, err = u.Stream().Rewrite(doc)
			mentions(t, err, "node was changed")
		})
	}
}

// The same comments must survive kyaml's own encoder.
func TestFilterKeepsComments(t *testing.T) {
	u := must(config(`{path: a, values: [x]}, {path: b, values: [x]}, {path: c, remove: [x]}, {path: d, remove: [x]}`))
	nodes := must(u.Filter(parse(t, "a: [] # a\nb: ~ # b\nc: # c\n- x\nd:\n- x\n# d\n\n- z\ne: 1\n")))
	same(t, "text", "a: [x] # a\nb: # b\n- x\nc: [] # c\nd:\n- z\n# d\n\ne: 1\n", encode(nodes...))
}

func TestSyntaxErrorLine(t *testing.T) {
	for text, line := range map[string]int{
		"a: b: c":                         1,
		"a:\n  b: 1\n  c: 2\n d: 3\ne: 4": 4,
		"a: 1\nb:\n\t- c\nd: 1":           3,
		"a: 1\nb: [c,\nd: {\n":            3,
		"a: 1\nb: \"c\nd: 1\n":            2,
		"a: 1\nb: *hunter2\nc: 1":         2,
		"a: 1\nb: caf\xe9\nc: 1":          2,
		"{\n\"a\": \"\xe9\"\n}":           2,
	} {
		_, err := upsert.ParseDocument([]byte(text))
		mentions(t, err, "!hunter2", fmt.Sprintf("line %d: ", line), "!: line")
		same(t, text, line, errorIn(t, err).Line)
	}
}

func TestSyntaxErrorNamesItsCause(t *testing.T) {
	for text, word := range map[string]string{
		"a:\n\tb: 1":               "tabs",
		"```yaml\na: 1\n```":       "Markdown",
		"a:\u00a01\nb: 1":          "non-breaking",
		strings.Repeat("[", 20000): "1,000 levels",
	} {
		_, err := upsert.ParseDocument([]byte(text))
		mentions(t, err, word)
	}
}

// The second parse is the safety net for faults of the splicer. Here, the text parses but holds other data.
func TestSplicedTextIsComparedWithTheTree(t *testing.T) {
	for why, change := range map[string]func(list *yaml.Node){
		"a value":   func(list *yaml.Node) { list.Content[0].Value = "2" },
		"a type":    func(list *yaml.Node) { list.Content[0].Tag = yaml.NodeTagString },
		"an anchor": func(list *yaml.Node) { list.Content[0].Anchor = "a" },
		"the order": func(list *yaml.Node) { slices.Reverse(list.Content) },
		"a length":  func(list *yaml.Node) { list.Content = list.Content[1:] },
	} {
		t.Run(why, func(t *testing.T) {
			doc := must(upsert.ParseDocument([]byte("l: [1, a]\nz: 1\n")))
			same(t, "error without a change", nil, doc.SpliceBlind())
			change(doc.Node().YNode().Content[1])
			mentions(t, doc.SpliceBlind(), "would not hold the edited data")
		})
	}
}
