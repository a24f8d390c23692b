package upsert_test

import (
	"encoding/json"
	"testing"

	yaml11 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	jsonyaml "sigs.k8s.io/yaml"

	"github.com/upsert/upsert"
)

type holder struct {
	Edits  upsert.Upsert    `json:"edits"          yaml:"edits"`
	Only   upsert.Selector  `json:"only"           yaml:"only"`
	Except *upsert.Selector `json:"except,omitempty" yaml:"except,omitempty"`
}

var codecs = map[string]struct {
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
}{
	"JSON":                 {json.Marshal, json.Unmarshal},
	"kyaml":                {yaml.Marshal, yaml.Unmarshal},
	"another YAML library": {yaml11.Marshal, yaml11.Unmarshal},
	"YAML through JSON":    {jsonyaml.Marshal, func(text []byte, v any) error { return jsonyaml.Unmarshal(text, v) }},
}

func TestMarshalling(t *testing.T) {
	const text = `{"edits":{"operations":[` +
		`{"target":{"kind":"A","labelSelector":"a"},"exclude":[{"name":"b"}],"path":"l","values":[{"a.b":"on","b,c":[1,1.5,null,true]}],` +
		`"remove":[],"mergeKey":["[\"a.b\"]","m.k"],"onMatch":"keep","required":true,"before":{"a":"1"}},` +
		`{"path":"args","values":["--a"],"byFlag":true,"position":"end"},` +
		`{"path":"m","values":["010"],"exact":true},` +
		`{"path":"o","values":["a"],"allowDuplicates":true,"after":"b"}]},"only":{"name":"web-.*"}}`
	for name, codec := range codecs {
		t.Run(name, func(t *testing.T) {
			var first, second holder
			must(0, codec.unmarshal([]byte(text), &first))
			must(0, codec.unmarshal(must(codec.marshal(first)), &second))
			same(t, "after a round trip", text, string(must(json.Marshal(&second))))
			same(t, "matches", false, second.Only.Matches(yaml.MustParse("metadata: {name: db}")))
			same(t, "changes", 3, len(must(second.Edits.Plan(parse(t, "{kind: A, l: [{a.b: 'on'}], metadata: {labels: {a: b}}}"))).Changes))

			for bad, word := range map[string]string{
				`{"only": {"names": "a"}}`:                   `"names"`,
				`{"only": {"name": null}}`:                   "target.name",
				`{"except": "a"}`:                            "expected a mapping",
				`{"edits": {"operations": [{"path": "l"}]}}`: "neither values nor remove",
				`{"edits": {}}`:                              "operations",
			} {
				mentions(t, codec.unmarshal([]byte(bad), new(holder)), word)
			}
			for word, option := range map[string]upsert.SelectorOption{
				"Where":        upsert.Where(func(*yaml.RNode) bool { return true }),
				"two patterns": upsert.Name("b"),
			} {
				_, err := codec.marshal(must(upsert.New("l", upsert.Values(1), upsert.Exclude(upsert.Name("a"), option))))
				mentions(t, err, word)
			}
		})
	}
}

func TestMarshallingKeepsKeyOrder(t *testing.T) {
	text := must(yaml.Marshal(must(config(`{path: l, values: [{name: a, image: b}]}`))))
	same(t, "text", "operations:\n- path: l\n  values:\n  - name: a\n    image: b\n", string(text))
}

func TestSelectorThatFailsToUnmarshalMatchesNothing(t *testing.T) {
	var s upsert.Selector
	mentions(t, json.Unmarshal([]byte("null"), &s), "found null")
	same(t, "matches", false, s.Matches(yaml.MustParse("kind: A")))
}

func TestParseConfig(t *testing.T) {
	const first = "# c\n---\nspec: {operations: [{path: a, values: [a]}]}\n---\n"
	u := must(upsert.ParseConfig([]byte(first + `{"spec": {"operations": [{"path": "b", "values": ["b"]}]}}`)))
	same(t, "result", "z: 1\na:\n- a\nb:\n- b\n", must(rewrite(u, "z: 1\n")))

	_, err := upsert.ParseConfig([]byte(first + "spec:\n  operations:\n  - path: b\n    value: [b]"))
	mentions(t, errorIn(t, err), "line 8: operations[1]: ", `"value"`)
	_, err = upsert.ParseConfig([]byte("# c"))
	mentions(t, errorIn(t, err), "empty")
	_, err = upsert.ParseFunctionConfig([]byte("kind: ResourceList\nitems:\n- a: 1\n- b: 1\nfunctionConfig:\n  spec: {operations: [{path: b}]}"))
	mentions(t, errorIn(t, err), "line 6", "functionConfig")
}
