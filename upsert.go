// Package upsert adds to lists in Kubernetes YAML: it appends if the list exists, creates it
// if not, and updates an element that is already there.
//
// [New] builds one operation, [Chain] joins several, and [ParseConfig] reads them from a config
// file. The result is a [kio.Filter]. It also edits the text of a file with [Upsert.Rewrite],
// a Go object with [Upsert.ApplyTo], and a single node with [Upsert.NodeFilter].
// It makes five promises:
//
//  1. Nothing is lost. Only the addressed list or fields, and parents created for it, change; in text, byte
//     for byte. Aliases and << merges are read as data, and other users of an anchor keep their data.
//  2. An operation is idempotent, unless it has [AllowDuplicates]. A chain need not be, since
//     a later operation may add what an earlier one would edit the next time.
//  3. It is all or nothing. After an error, every input is as it was.
//  4. It never guesses. A write is made, or it is an [*Error] that says what to write instead.
//     Errors and reports name a resource, but never quote its data.
//  5. It is embeddable: no logging or environment, and safe to share between goroutines. It reads files only
//     from a file system that it is given, and writes none.
//
// It refuses cyclic aliases, nesting past 1,000 levels and aliases that expand past a million
// nodes, wherever an operation has to walk them, and the text of a resource past 16 MiB. If the Go
// runtime has a memory limit, it also refuses text whose nodes would not fit in that.
package upsert

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Upsert is a sequence of operations. It is immutable. A zero or nil Upsert does nothing.
// In JSON and YAML, it is a config's spec.
type Upsert struct {
	chain operationChain
}

var _ kio.Filter = (*Upsert)(nil)

// New returns the operation that edits the lists at path. It needs [Values] or [Remove], or else
// [Fields], with which the path ends at mappings.
// Whatever can be checked without a resource is checked here, and returned as an [*Error].
//
// A path is made of these steps:
//
//	a.b  .a.b  $.a.b      a field; created if it is missing or null
//	["a.b/c"]  a\.b       a field with punctuation
//	[0]  [-1]  .0         an element; ErrNotFound if it is not there
//	[*]  .*               every element of a list, or value of a mapping
//	[name=app]            every element whose field has exactly that text; on a mapping, a condition
//	[name!=mesh]          every other element
//	[name=~shop-.*]       the same by a regular expression; !~ is its opposite
//	[?(@.container)]      every element that has the field
//	[--feature-gates]     the value of that flag
//	[name=app]?  [*]?     if there is none, add it; also after a flag
//	$podSpec              as the first step: the pod spec of any workload
//	$containers           as the first step: each container and init container of that
//	.yaml()  .json()      the document held in this string
//	.split(",")           the parts of this string
//	.base64()             the text that this string encodes
//
// A resource is skipped, without a trace, if [*], a filter or $podSpec selects nothing in it.
// The items of a List, or of a typed list such as PodList, are resources too.
//
// In Kubernetes' built-in kinds, and in those whose CRD is in the input, the path and the values are
// checked against the types. In other kinds, a list that has a well-known name follows the rules
// of its type if it looks like that type.
//
// The first rule that fits decides whether a value is already there:
//
//  1. With [AllowDuplicates], it never is.
//  2. With [MergeKey], an element has equal key fields.
//  3. In a list that Kubernetes keys, such as containers, env or ports, an element has the same key.
//  4. A flag and its arguments, such as "--watch", "blue", stand together in that order.
//     See also [ByFlag].
//  5. An element is equal, by type and value as Kubernetes reads them.
//
// What is there is treated as [OnMatch] says; the rest goes to the end, or [AtStart], [Before]
// or [After]. Values become strings in args and command, and integers in supplementalGroups.
func New(path string, opts ...Option) (*Upsert, error) {
	op, err := newOperation(path, allOf(opts))
	if err != nil {
		return nil, &Error{Operation: -1, Path: path, Input: -1, Err: err}
	}
	return newUpsert([]*operation{op}), nil
}

// Chain returns the operations of all its arguments, in order, as one all-or-nothing filter.
// A later operation sees the result of an earlier one.
func Chain(upserts ...*Upsert) *Upsert {
	var operations []*operation
	var crds []*crdSource
	for _, u := range upserts {
		operations = append(operations, u.orZero().operations...)
		crds = append(crds, u.orZero().crds...)
	}
	return newUpsert(operations, crds...)
}

func newUpsert(operations []*operation, crds ...*crdSource) *Upsert {
	return &Upsert{newChain(operations, crds)}
}

// orZero returns the operations of u, which may be nil.
func (u *Upsert) orZero() *operationChain {
	if u == nil {
		return new(operationChain)
	}
	return &u.chain
}

// For returns the same operations, each narrowed to the resources that the selector picks.
// A selector that failed to build picks none.
func (u *Upsert) For(selector Selector) *Upsert {
	return u.adjusted(func(op *operation) { op.target, _ = NewSelector(op.target, selector) })
}

// InNamespace returns the same operations for resources that will be deployed to the namespace,
// unless they name their own. Without it, such a resource counts as "default", as in kustomize.
//
// An empty namespace means that it is not known. It is then an [ErrAmbiguous] if the namespace
// decides whether a resource changes.
func (u *Upsert) InNamespace(namespace string) *Upsert {
	return u.adjusted(func(op *operation) { op.namespace = namespace })
}

// adjusted returns a copy of u in which each operation has been changed.
func (u *Upsert) adjusted(change func(*operation)) *Upsert {
	var operations []*operation
	for _, op := range u.orZero().operations {
		copied := *op
		change(&copied)
		operations = append(operations, &copied)
	}
	return newUpsert(operations, u.orZero().crds...)
}

// WithCRDs returns the same operations, with knowledge of the kinds that some
// CustomResourceDefinitions define. Other nodes are ignored. The nodes must not change afterwards.
//
// A call finds the CRDs in its own input without this. It is for the calls that see one resource or
// one part at a time: [Upsert.ApplyTo], and those of a [Stream].
func (u *Upsert) WithCRDs(nodes ...*yaml.RNode) *Upsert {
	return u.with(crdsInNodes(slices.Clone(nodes)))
}

// WithCRDFiles is [Upsert.WithCRDs] for the text of whole files. It parses a CRD only if it is needed.
func (u *Upsert) WithCRDFiles(texts ...[]byte) *Upsert {
	return u.with(crdsInFiles(slices.Clone(texts)...))
}

func (u *Upsert) with(crds *crdSource) *Upsert {
	chain := *u.orZero()
	chain.crds = append(slices.Clip(chain.crds), crds)
	return &Upsert{chain}
}

// Paths returns the path of each operation, by the index that reports and errors use.
func (u *Upsert) Paths() []string {
	var paths []string
	for _, op := range u.orZero().operations {
		paths = append(paths, op.path)
	}
	return paths
}

// Filter edits nodes in place, and returns the same nodes in the same order.
//
// Below each root, the nodes on the way to a change are replaced by edited copies, so a subtree
// that two resources share changes in only one. Look up inner nodes again after a call, or use
// [Upsert.NodeFilter] on them.
func (u *Upsert) Filter(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
	r := run{chain: u.orZero()}
	if _, err := r.planAll(nodes); err != nil {
		return nil, err
	}
	r.commit(nodes)
	return nodes, nil
}

// Apply is [Upsert.Filter] with a report.
func (u *Upsert) Apply(nodes []*yaml.RNode) (Report, error) {
	r := run{chain: u.orZero(), reports: true}
	report, err := r.planAll(nodes)
	if err != nil {
		return Report{}, err
	}
	r.commit(nodes)
	return report, nil
}

// Plan returns the report that [Upsert.Apply] would give, and only reads nodes. Unlike Apply, it
// goes on past a resource that fails: it returns the changes to all the others, and an [*Error]
// for each failure, joined with [errors.Join].
func (u *Upsert) Plan(nodes []*yaml.RNode) (Report, error) {
	r := run{chain: u.orZero(), reports: true, keepGoing: true}
	return r.planAll(nodes)
}

// NodeFilter returns the operations as a filter for [yaml.RNode.Pipe] and the like. Paths start at
// the node that it is given, which may be a list; the path "$" is that node itself. The node is
// edited in place and returned, so it stays part of its resource.
//
// From inside a resource, the filter cannot see the aliases of an anchor, so there it refuses to
// edit or remove an anchored node.
func (u *Upsert) NodeFilter() yaml.Filter {
	return yaml.FilterFunc(func(node *yaml.RNode) (*yaml.RNode, error) {
		if rootOf(node) == nil {
			return node, nil
		}
		r := run{chain: u.orZero(), bareNodes: true}
		if path := node.FieldPath(); len(path) > 0 {
			r.rootType = r.rootType.field(path[len(path)-1])
		}
		if err := r.chain.checkHasKind(rootOf(node)); err != nil {
			return nil, err
		}
		nodes := []*yaml.RNode{node}
		if _, err := r.planAll(nodes); err != nil {
			return nil, err
		}
		if r.roots != nil && r.anchors.lost && !isWholeResource(node.YNode()) {
			return nil, errorAtLine(node.YNode().Line, refuse(ErrAmbiguous, "the edit changes an anchored node, "+
				"whose aliases may lie outside this one; run the filter on the whole resource"))
		}
		r.commit(nodes)
		return node, nil
	})
}

// isWholeResource goes by the look of n, since Pipe does not pass on the document around it.
func isWholeResource(n *yaml.Node) bool {
	hasType := valueAt(n, yaml.KindField) != nil && valueAt(n, yaml.APIVersionField) != nil
	return hasType || n.Kind == yaml.MappingNode && n.Column == 1
}
