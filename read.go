package upsert

import (
	"errors"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	maxDepth    = 1000
	maxExpanded = 1_000_000
)

var (
	errCycle    = errors.New("cyclic alias: an anchor contains an alias of itself")
	errDepth    = errors.New("nesting is past the limit of 1,000 levels")
	errExpanded = errors.New("aliases expand past the limit of a million nodes")
	errOdd      = errors.New("a mapping has a key without a value")
	errDangling = errors.New("an alias names no anchor; quote text that starts with *")
)

// shape is what a node is, once aliases are resolved. An absent node is null.
type shape uint8

const (
	null shape = iota
	scalar
	list
	mapping
)

func (s shape) String() string {
	return [...]string{"null", "a scalar", "a list", "a mapping"}[s]
}

func shapeOf(n *yaml.Node) shape {
	switch n = deref(n); {
	case n == nil:
		return null
	case n.Kind == yaml.MappingNode:
		return mapping
	case n.Kind == yaml.SequenceNode:
		return list
	case n.Kind == yaml.ScalarNode && (n.Tag == yaml.NodeTagString || tagOf(n) != yaml.NodeTagNull):
		return scalar
	}
	return null
}

// rootOf is RNode.YNode, without its panic on an empty document.
func rootOf(node *yaml.RNode) *yaml.Node {
	if node == nil {
		return nil
	}
	if doc := node.Document(); doc != nil && doc.Kind == yaml.DocumentNode && len(doc.Content) == 0 {
		return nil
	}
	return node.YNode()
}

// deref looks at the node that n stands for. To go on into its children, use enter.
func deref(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// textOf is the text of a scalar, and empty for anything else.
func textOf(n *yaml.Node) string {
	if shapeOf(n) != scalar {
		return ""
	}
	return deref(n).Value
}

// reader reads nodes as the data they stand for, through aliases and << merges, within
// the limits. It keeps its first error and from then on reads every node as null, so that
// walks end by themselves and the caller checks once.
type reader struct {
	err      error
	depth    int
	expanded int         // Nodes read through an alias.
	aliases  []openAlias // The aliases that the walk is inside.
}

type openAlias struct {
	target *yaml.Node
	depth  int
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// enter goes into n and returns the node that it stands for. Each enter needs a leave.
func (r *reader) enter(n *yaml.Node) *yaml.Node {
	if r.depth++; r.depth > maxDepth {
		r.fail(errDepth)
	}
	if n != nil && n.Kind == yaml.AliasNode {
		if n = n.Alias; n == nil || n.Kind == yaml.AliasNode {
			r.fail(errDangling)
		}
		for _, open := range r.aliases {
			if open.target == n {
				r.fail(errCycle)
			}
		}
		r.aliases = append(r.aliases, openAlias{n, r.depth})
	}
	if n != nil && n.Kind == yaml.MappingNode && len(n.Content)%2 != 0 {
		r.fail(errOdd)
	}
	if n != nil && len(r.aliases) > 0 {
		// Wide nodes and long text cost time even where their parts are not entered.
		r.expand(1 + len(n.Content)/16 + len(n.Value)/64)
	}
	if r.err != nil {
		return nil
	}
	return n
}

func (r *reader) leave() {
	if last := len(r.aliases) - 1; last >= 0 && r.aliases[last].depth == r.depth {
		r.aliases = r.aliases[:last]
	}
	r.depth--
}

func (r *reader) expand(nodes int) {
	if r.expanded += nodes; r.expanded > maxExpanded {
		r.fail(errExpanded)
	}
}

// field is one entry of a mapping.
type field struct {
	name  string
	value *yaml.Node // Nil if absent.
	at    int        // The value's index in Content, or 0 if it is absent or comes through <<.
	twice bool       // The key is repeated with the same text, which is fine to read but not to write.
}

// field finds name in the entered mapping m.
func (r *reader) field(m *yaml.Node, name string) field {
	found, merges := field{name: name}, false
	if m == nil || m.Kind != yaml.MappingNode {
		return found
	}
	for i := 1; i < len(m.Content); i += 2 {
		switch key := deref(m.Content[i-1]); {
		case isMerge(key):
			merges = true
		case key == nil || key.Value != name:
		case found.at == 0:
			found.value, found.at = m.Content[i], i
		default:
			r.duplicate(found, m.Content[i])
			found.twice = true
		}
	}
	if found.at == 0 && merges {
		found.value = r.inherited(m, name)
	}
	return found
}

// duplicate refuses a second value for f, since parsers disagree on which one counts.
func (r *reader) duplicate(f field, second *yaml.Node) {
	if shapeOf(f.value) != scalar || shapeOf(second) != scalar || textOf(f.value) != textOf(second) {
		r.fail(duplicateKey(f.name))
	}
}

func duplicateKey(name string) error {
	return refuse(ErrAmbiguous, "duplicate key %q; delete one of the two", name)
}

// lookup follows field names down from n. A node of another shape has no fields.
func (r *reader) lookup(n *yaml.Node, names ...string) *yaml.Node {
	for _, name := range names {
		if n == nil {
			break
		}
		n = r.field(r.enter(n), name).value
		r.leave()
	}
	return n
}

// fields lists the entries of the entered mapping m, with merged ones in the place of <<.
func (r *reader) fields(m *yaml.Node) []field {
	all := make([]field, 0, len(m.Content)/2)
	seen := make(map[string]field)
	for i := 1; i < len(m.Content); i += 2 {
		key := deref(m.Content[i-1])
		if key == nil || key.Kind != yaml.ScalarNode {
			r.fail(refuse(ErrWrongType, "expected a scalar as a mapping key, found %s; quote it", shapeOf(key)))
		} else if first, ok := seen[key.Value]; ok && !isMerge(key) {
			r.duplicate(first, m.Content[i])
			first.twice = true
			seen[key.Value] = first
		} else if !isMerge(key) {
			seen[key.Value] = field{name: key.Value, value: m.Content[i], at: i}
		}
	}
	for i := 1; i < len(m.Content) && r.err == nil; i += 2 {
		if key := deref(m.Content[i-1]); !isMerge(key) {
			if f := seen[key.Value]; f.at == i {
				all = append(all, f)
			}
			continue
		}
		r.sources(m.Content[i], func(source *yaml.Node) {
			for _, f := range r.fields(source) {
				if first, ok := seen[f.name]; !ok {
					seen[f.name] = field{name: f.name, value: f.value, at: -i}
					all = append(all, field{name: f.name, value: borrowed(f.value)})
				} else if first.at < 0 && first.at != -i { // Another << supplies it too.
					r.duplicate(first, f.value)
				}
			}
		})
	}
	return all
}

func isMerge(key *yaml.Node) bool {
	return key != nil && key.Value == "<<" && (key.Tag == yaml.MergeTag || key.Tag == "" && key.Style == 0)
}

// inherited finds name in the mappings that m merges.
func (r *reader) inherited(m *yaml.Node, name string) *yaml.Node {
	var found *yaml.Node
	for i := 1; i < len(m.Content); i += 2 {
		if !isMerge(deref(m.Content[i-1])) {
			continue
		}
		var value *yaml.Node
		r.sources(m.Content[i], func(source *yaml.Node) {
			if value == nil {
				value = r.field(source, name).value
			}
		})
		if found == nil {
			found = value
		} else if value != nil {
			r.duplicate(field{name: name, value: found}, value)
		}
	}
	return borrowed(found)
}

// sources enters each mapping that a << names, strongest first.
func (r *reader) sources(n *yaml.Node, visit func(*yaml.Node)) {
	switch n = r.enter(n); shapeOf(n) {
	case mapping:
		visit(n)
	case list:
		for _, source := range n.Content {
			r.sources(source, visit)
		}
	case scalar:
		r.fail(refuse(ErrWrongType, "expected a mapping after <<, found a scalar"))
	case null:
	}
	r.leave()
}

// borrowed presents a merged collection as an alias, which it is in all but spelling:
// reading it counts against the limit, and writing to it makes a copy.
func borrowed(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind == yaml.AliasNode || n.Kind == yaml.ScalarNode {
		return n
	}
	return aliasOf(n)
}

func aliasOf(n *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.AliasNode, Value: n.Anchor, Alias: n}
}
