package upsert

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// The causes that an [Error] can be tested for with [errors.Is].
var (
	// ErrNotFound is an index that is not there, or a [Required] operation that reached no list.
	ErrNotFound = errors.New("not found")
	// ErrWrongType is a node or a value of the wrong shape.
	ErrWrongType = errors.New("wrong type")
	// ErrAmbiguous is an edit with more than one reasonable result.
	ErrAmbiguous = errors.New("ambiguous")
)

// Error says what failed and where. Its message never quotes a resource's data.
type Error struct {
	Operation int         // The operation's index in its chain, or -1.
	Path      string      // The operation's path, as written.
	Input     int         // The index of the input node, or -1.
	Resource  resid.ResId // Zero if no resource is at fault.
	At        string      // The concrete path of the node at fault.
	Line      int         // The line at fault, from the start of its document, or 0.
	Err       error       // The cause.
}

func (e *Error) Error() string {
	var parts []string
	switch {
	case e.Operation >= 0 && e.Path != "":
		parts = append(parts, fmt.Sprintf("operations[%d] (%s)", e.Operation, e.Path))
	case e.Operation >= 0:
		parts = append(parts, fmt.Sprintf("operations[%d]", e.Operation))
	case e.Path != "":
		parts = append(parts, "path "+e.Path)
	}
	if e.Input >= 0 {
		parts = append(parts, describe(e.Resource))
	}
	if e.At != "" {
		parts = append(parts, "at "+e.At)
	}
	return oneLine(strings.Join(append(parts, fmt.Sprint(e.Err)), ": "))
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// newError returns an Error that is not yet tied to an operation or an input.
func newError(cause error) *Error {
	return &Error{Operation: -1, Input: -1, Err: cause}
}

// refusal is one of the exported causes, in words that fit the case.
type refusal struct {
	cause   error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(cause error, format string, args ...any) error {
	return &refusal{cause, fmt.Sprintf(format, args...)}
}
