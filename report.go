package upsert

import (
	"cmp"
	"fmt"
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

// Change is one element, or one flag with its arguments, that was added, updated, removed or moved.
type Change struct {
	Operation int         // The operation's index in its chain.
	Input     int         // The index of the input node, or document of a file, that is or wraps the resource.
	Resource  resid.ResId // The resource's identity.
	Node      *yaml.RNode // The resource, as it stands when the call returns. Nil from calls on whole files.
	Path      string      // The concrete path of the list, such as spec.containers[0].args.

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
