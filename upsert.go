// Package upsert adds to lists in Kubernetes YAML: it appends if the list exists, creates it
// if not, and updates an element that is already there.
//
// [New] builds one operation, [Chain] joins several, and [FromConfig] reads them from an
// UpsertTransformer document. The result is a [kio.Filter] that makes five promises:
//
//  1. Nothing is lost. Only the addressed list, and parents created for it, change.
//     Aliases and << merges are read as data, and other users of an anchor keep their old data.
//  2. It is idempotent. A second run of an operation changes nothing, unless it has [AllowDuplicates].
//  3. It is all or nothing. After an error, every input node is as it was.
//  4. It never guesses. A write is made, or it is an [*Error] that says what to write instead.
//     Errors and reports name a resource, but never quote its data.
//  5. It is embeddable: no logging, environment or files, and safe to share between goroutines.
//
// It refuses cyclic aliases, nesting past 1,000 levels and aliases that expand past a million
// nodes, wherever an operation has to walk them.
package upsert

import (
	"slices"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Upsert is a sequence of operations. It is immutable. A zero or nil Upsert does nothing.
type Upsert struct {
	operations []*operation
	index      index
	required   bool // Whether any operation is.
}

var _ kio.Filter = (*Upsert)(nil)

// New returns the operation that edits the lists at path. It needs [Values] or [Remove].
// Whatever can be checked without a resource is checked here, and returned as an [*Error].
//
// A path is made of these steps:
//
//	a.b  .a.b  $.a.b    a field; created if it is missing or null
//	["a.b/c"]  a\.b     a field with punctuation
//	[0]  [-1]  .0       an element; ErrNotFound if it is not there
//	[*]  .*             every element of a list, or value of a mapping
//	[name=app]          every element whose field has exactly that text
//	[name=app]?  [*]?   the same, but if there is none, add it
//	$podSpec            as the first step: the pod spec of any workload
//	.yaml()  .json()    the document held in this string
//
// A resource is skipped, without a trace, if [*], a filter or $podSpec selects nothing in it.
// The items of a List, or of a typed list such as PodList, are resources too.
//
// The first rule that fits decides whether a value is already there:
//
//  1. With [AllowDuplicates], it never is.
//  2. With [MergeKey], an element has equal key fields.
//  3. In a list that Kubernetes keys, known by its field name (containers, env, volumes,
//     volumeMounts, ports and more), an element has the same key.
//  4. A flag and its arguments, such as "--watch", "blue", stand together in that order.
//     See also [ByFlag].
//  5. An element is equal, by type and value as Kubernetes reads them.
//
// What is there is treated as [OnMatch] says; the rest goes to the end, or [AtStart], [Before]
// or [After]. Values become strings in args and command, and integers in supplementalGroups.
func New(path string, opts ...Option) (*Upsert, error) {
	op, err := compile(path, opts)
	if err != nil {
		failure := newError(err)
		failure.Path = path
		return nil, failure
	}
	return newUpsert([]*operation{op}), nil
}

// Chain returns the operations of all its arguments, in order, as one all-or-nothing filter.
// A later operation sees the result of an earlier one.
func Chain(upserts ...*Upsert) *Upsert {
	var operations []*operation
	for _, u := range upserts {
		operations = append(operations, u.orZero().operations...)
	}
	return newUpsert(operations)
}

func newUpsert(operations []*operation) *Upsert {
	return &Upsert{operations, newIndex(operations), slices.ContainsFunc(operations, func(op *operation) bool { return op.required })}
}

func (u *Upsert) orZero() *Upsert {
	if u == nil {
		return new(Upsert)
	}
	return u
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
// that two resources share changes in only one. Look up inner nodes again after a call.
func (u *Upsert) Filter(nodes []*yaml.RNode) ([]*yaml.RNode, error) {
	r := run{chain: u.orZero()}
	if _, err := r.planAll(nodes); err != nil {
		return nil, err
	}
	r.commit()
	return nodes, nil
}

// Apply is [Upsert.Filter] with a report.
func (u *Upsert) Apply(nodes []*yaml.RNode) (Report, error) {
	r := run{chain: u.orZero(), editor: editor{reporting: true}}
	report, err := r.planAll(nodes)
	if err == nil {
		r.commit()
	}
	return report, err
}

// Plan returns the report that [Upsert.Apply] would give. It only reads nodes.
func (u *Upsert) Plan(nodes []*yaml.RNode) (Report, error) {
	r := run{chain: u.orZero(), editor: editor{reporting: true}}
	return r.planAll(nodes)
}

// planAll plans nodes as the whole input.
func (r *run) planAll(nodes []*yaml.RNode) (Report, error) {
	if r.reporting || r.chain.required {
		r.matched = make([]atomic.Bool, len(r.chain.operations))
	}
	if err := r.plan(nodes); err != nil {
		return Report{}, err
	}
	unmatched, err := r.chain.unmatched(r.matched)
	if err != nil {
		return Report{}, err
	}
	return Report{Changes: r.changes, Unmatched: unmatched}, nil
}
