package upsert

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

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
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

func refuse(cause error, format string, args ...any) error {
	return &refusal{cause, fmt.Sprintf(format, args...)}
}
