package upsert

// This file says where a node is, for the walk, for the list edit, and for messages.

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// place is a node and all that belongs to the way there. It goes down the walk, and on into the
// elements of a list, as a value, so nothing has to be saved and restored.
type place struct {
	view
	typing
	draft *draft    // Of the document that the node is in.
	path  []segment // The concrete path. Siblings share its array, so format it before moving on.
	line  int       // Of the node, or of the nearest node above it that has one.

	created bool // A ? made an element on the way here.

	// hasUnknownDefaults is set in an object that a server has stored, and completed in ways that we do not know.
	hasUnknownDefaults bool

	inString bool // The node was read from a string, so its own line is not one of the file.
}

// child returns the place of a node that is one segment further down.
func (at *place) child(v view, s segment, t typing) place {
	child := *at
	child.view, child.typing = v, t
	child.path = append(at.path, s) //nolint:gocritic // Sharing the array saves an allocation at each step.
	if v.slot != nil && v.slot.Line > 0 && !at.shared() && !at.inString {
		child.line = v.slot.Line
	}
	return child
}

func (at *place) intoField(f *mapField) place {
	child := at.child(f.value, segment{form: fieldSegment, name: f.name}, at.field(f.name))
	if f.source == merged {
		child.line = at.line
	}
	return child
}

func (at *place) intoElement(v view, i int, t typing) place {
	return at.child(v, segment{form: indexSegment, index: i}, t)
}

// setField puts the replacement of one of the node's fields in out, which is the node's writable
// copy or nil if it has none yet. It returns that copy.
func (at *place) setField(out *yaml.Node, f *mapField, value *yaml.Node) (*yaml.Node, error) {
	if out == nil {
		out = at.draft.writable(at.view, mappingShape)
	}
	return out, at.draft.setField(out, f, value)
}

// snapshot returns the value of a field in a form that an edit leaves as it is. If an earlier edit has
// made the node writable, the next one changes it in place.
func (at *place) snapshot(f *mapField) view {
	v := f.value
	if at.draft.originals[v.node] != nil {
		v.node = withContent(v.node, slices.Clone(v.node.Content))
	}
	return v
}

// holding returns the view of the node's writable copy.
func (at *place) holding(n *yaml.Node) view {
	v := at.view
	v.node = n
	return v
}

// mayBeDefaulted reports whether a server may have added fields here that we know nothing of.
func (at *place) mayBeDefaulted() bool { return at.hasUnknownDefaults && !at.inString }

// locate ties an error to the place, unless it is tied to a deeper one already.
// A fault of the reader comes first, since it can cause others.
func (at *place) locate(r *reader, err error) error {
	if err == nil && r.err == nil {
		return nil
	}
	if _, located := err.(*Error); located { //nolint:errorlint // A located error is never wrapped.
		return err
	}
	line := at.line
	if r.err != nil {
		err = r.err
		if r.errLine > 0 && !at.inString {
			line = r.errLine
		}
	}
	if at.inString {
		err = withoutKey(err)
	}
	return &Error{At: formatPath(at.path), Line: line, Err: err}
}

// segment is one step of a concrete path, which leads to a single node.
type segment struct {
	form  segmentForm
	name  string
	index int
}

type segmentForm uint8

const (
	fieldSegment segmentForm = iota
	indexSegment
	speltSegment // Any other step. Its name is its whole spelling, such as .yaml().
)

// needsBrackets reports whether a field's name could be read as anything else after a dot.
func needsBrackets(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'
		digitOrDash := '0' <= c && c <= '9' || c == '-'
		if !letter && (i == 0 || !digitOrDash) {
			return true
		}
	}
	return name == ""
}

// formatPath spells a concrete path so that parsePath reads it back.
func formatPath(path []segment) string {
	b := make([]byte, 0, 64)
	for _, s := range path {
		switch {
		case s.form == indexSegment:
			b = append(b, "["+strconv.Itoa(s.index)+"]"...)
		case s.form == speltSegment:
			b = append(b, s.name...)
		case needsBrackets(s.name):
			b = append(b, `["`+quoteEscapes.Replace(s.name)+`"]`...)
		default:
			b = append(b, '.')
			b = append(b, s.name...)
		}
	}
	return strings.TrimPrefix(string(b), ".")
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
