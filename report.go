package upsert

import (
	"cmp"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Report is what [Upsert.Apply] did, or what [Upsert.Plan] found due.
type Report struct {
	Changes   []Change // Real changes only: by resource, then by operation.
	Unmatched []int    // The indexes of the operations that reached no list.
}

// Action is what happened to an element.
type Action string

// The actions of a [Change].
const (
	Added   Action = "added"
	Updated Action = "updated"
	Removed Action = "removed"
)

// Change is one element, or one flag with its arguments, that was added, updated or removed.
type Change struct {
	Operation int         // The operation's index in its chain.
	Input     int         // The index of the input node that is, or wraps, the resource.
	Resource  resid.ResId // The resource's identity.
	Node      *yaml.RNode // The resource, as it stands when the call returns.
	Path      string      // The concrete path of the list, such as spec.containers[0].args.
	Action    Action
	Value     string // The operation's value or pattern, as JSON. Never the resource's data.
	Detail    string // How or where, such as "merged" or "at the start". May be empty.
}

// String describes the change on one line.
func (c Change) String() string {
	preposition := "in"
	switch c.Action {
	case Added:
		preposition = "to"
	case Removed:
		preposition = "from"
	case Updated:
	}
	line := fmt.Sprintf("%s: %s %s %s %s", describe(c.Resource), c.Action, c.Value, preposition, c.Path)
	if c.Detail != "" {
		line += " (" + c.Detail + ")"
	}
	return oneLine(line)
}

// oneLine escapes the line breaks that a name or a key may hold.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace

func describe(id resid.ResId) string {
	name := cmp.Or(id.Name, "(no name)")
	if id.Namespace != "" {
		name = id.Namespace + "/" + name
	}
	return cmp.Or(id.Kind, "resource") + " " + name
}
