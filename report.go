package upsert

// This file is what a call tells its caller: the changes, the warnings and the errors.
// None of them may quote the data of a resource, which can be a Secret.

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Report is the changes that a call made or, from [Upsert.Plan], that Apply would make.
type Report struct {
	Changes  []Change  // Real changes only: by resource, then by operation.
	Warnings []Warning // The operations that reached no list.
}

// Warning is an operation that reached no list.
type Warning struct {
	Operation int    // The operation's index in its chain.
	Path      string // The operation's path, as written.
	Reason    string // That no resource was selected, or where the path stopped.
}

// String describes the warning on one line.
func (w Warning) String() string {
	return oneLine(describeOperation(w.Operation, w.Path) + " matched no list: " + w.Reason)
}

// Action is what happened to an element.
type Action string

// The actions of a [Change]. Only [Exact] moves an element.
const (
	Added   Action = "added"
	Updated Action = "updated"
	Removed Action = "removed"
	Moved   Action = "moved"
)

// Position is where an element was added.
type Position string

// The positions of a [Change].
const (
	PositionEnd    Position = "end"
	PositionStart  Position = "start"
	PositionBefore Position = "before"
	PositionAfter  Position = "after"
)

// Strategy is what happens to an element that a value matches.
type Strategy string

const (
	// Merge is the default. It lays the value over the element: mappings merge, scalars overwrite,
	// a null deletes its field, and nested lists are upserted. A nested command and an env entry are
	// replaced whole. Where Kubernetes allows one of several fields, giving one drops the others.
	Merge Strategy = "merge"
	// Replace makes the element equal to the value.
	Replace Strategy = "replace"
	// Keep leaves the element as it is.
	Keep Strategy = "keep"
)

// Change is one element, or one flag with its arguments, that was added, updated, removed or moved.
// With [Fields], it is one mapping.
type Change struct {
	Operation int         // The operation's index in its chain.
	Input     int         // The index of the input node, or document of a file, that is or wraps the resource.
	Resource  resid.ResId // The resource's identity.
	Path      string      // The concrete path of the list or the mapping, such as spec.containers[0].args.

	// Node is the resource, as it stands when the call returns. It is nil from calls on whole files.
	// It may be a Secret, so it is left out whenever a Change is printed, logged or marshalled.
	Node *yaml.RNode `json:"-" yaml:"-" xml:"-"`

	// Line is the line of the element or, if it is new, of the nearest node above it that has one.
	// Calls on whole files count from the top of the file; the others give the nodes' own lines.
	// It is 0 for nodes that were not parsed from text.
	Line int

	Action Action
	// Value is the operation's value or pattern, as JSON. It is never the resource's data,
	// so it is empty for an element that [Exact] removes.
	Value string

	Strategy   Strategy // For an update: Merge or Replace.
	Position   Position // For an addition, except one by [Exact].
	ByFlag     bool     // The element was found by its name, through [ByFlag].
	NewElement bool     // The list is in an element that a ? of the path created.
	Detail     string   // Those four in words, such as "merged" or "at the start". May be empty.
}

// String describes the change on one line.
func (c Change) String() string {
	preposition := "in"
	switch c.Action {
	case Added:
		preposition = "to"
	case Removed:
		preposition = "from"
	case Updated, Moved:
	}
	line := fmt.Sprintf("%s: %s %s %s %s",
		describeResource(c.Resource), c.Action, cmp.Or(c.Value, "an element"), preposition, cmp.Or(c.Path, "$"))
	if c.Detail != "" {
		line += " (" + c.Detail + ")"
	}
	return oneLine(line)
}

// detail words the Detail of c. The neighbour is what a new element stands before or after.
func (c *Change) detail(neighbour string) string {
	var how string
	switch {
	case c.ByFlag:
		how = "by flag"
	case c.Strategy == Merge:
		how = "merged"
	case c.Strategy == Replace:
		how = "replaced"
	case c.Position == PositionStart:
		how = "at the start"
	case c.Position == PositionBefore, c.Position == PositionAfter:
		how = string(c.Position) + " " + neighbour
	}
	if c.NewElement {
		return strings.TrimSuffix("in a new element, "+how, ", ")
	}
	return how
}

// oneLine escapes the line breaks that a name or a key may hold.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace

func describeOperation(index int, path string) string {
	if path == "" {
		return fmt.Sprintf("operations[%d]", index)
	}
	return fmt.Sprintf("operations[%d] (%s)", index, path)
}

func describeResource(id resid.ResId) string {
	name := cmp.Or(id.Name, "(no name)")
	if id.Namespace != "" {
		name = id.Namespace + "/" + name
	}
	return cmp.Or(id.Kind, "resource") + " " + name
}

// The causes that an [Error] can be tested for with [errors.Is].
var (
	// ErrNotFound is an index that is not there, a field that a Kubernetes type lacks,
	// or a [Required] operation that reached no list.
	ErrNotFound = errors.New("not found")
	// ErrWrongType is a node or a value of the wrong shape or scalar type.
	ErrWrongType = errors.New("wrong type")
	// ErrAmbiguous is an edit with more than one reasonable result.
	ErrAmbiguous = errors.New("ambiguous")
)

// Error says what failed and where. Its message never quotes a resource's data.
type Error struct {
	Operation int         // The operation's index in its chain, or -1.
	Path      string      // The operation's path, as written.
	Input     int         // The index of the input node, or of the document in a file, or -1.
	Resource  resid.ResId // Zero if no resource is at fault.
	At        string      // The concrete path of the node at fault.
	Line      int         // The line at fault, or 0. It counts as [Change.Line] does.
	Err       error       // The cause.
}

func (e *Error) Error() string {
	var parts []string
	if e.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", e.Line))
	}
	switch {
	case e.Operation >= 0:
		parts = append(parts, describeOperation(e.Operation, e.Path))
	case e.Path != "":
		parts = append(parts, "path "+e.Path)
	}
	if e.Input >= 0 {
		parts = append(parts, describeResource(e.Resource))
	}
	if e.At != "" {
		parts = append(parts, "at "+e.At)
	}
	parts = append(parts, fmt.Sprint(e.Err))
	return oneLine(strings.Join(parts, ": "))
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// asError returns the Error in err, or a new one that is not yet tied to an operation or an input.
func asError(err error) *Error {
	if failure := (*Error)(nil); errors.As(err, &failure) {
		return failure
	}
	return &Error{Operation: -1, Input: -1, Err: err}
}

func errorAtLine(line int, err error) *Error {
	failure := asError(err)
	failure.Line = line
	return failure
}

// joinErrors returns a single error as it is, so that a type assertion works on it.
func joinErrors(failures []*Error) error {
	if len(failures) == 1 {
		return failures[0]
	}
	all := make([]error, len(failures))
	for i, failure := range failures {
		all[i] = failure
	}
	return errors.Join(all...)
}

// within says which field err, if there is one, is about.
func within(field string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", field, err)
}

// refusal is one of the exported causes, in words that fit the case.
type refusal struct {
	cause   error
	message string
	key     string // A key from the resource that the message quotes, or "".
}

// withoutKey returns an error without the key that it may quote. Inside a string, keys are data too.
func withoutKey(err error) error {
	var r *refusal
	if !errors.As(err, &r) || r.key == "" {
		return err
	}
	return refuse(r.cause, "%s", strings.ReplaceAll(err.Error(), strconv.Quote(r.key), "(not shown)"))
}

// refuseKey is refuse for a message whose first argument is a key from the resource, and is quoted by %q.
func refuseKey(cause error, format, key string, args ...any) error {
	return &refusal{cause, fmt.Sprintf(format, append([]any{key}, args...)...), key}
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(cause error, format string, args ...any) error {
	return &refusal{cause: cause, message: fmt.Sprintf(format, args...)}
}
