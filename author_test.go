package upsert_test

import (
	"fmt"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// sort is a kind of node in a generated document. An alias stands for a node of its own sort.
type sort string

var (
	elementSort = map[sort]sort{"args": "word", "l": "step", "env": "var", "tolerations": "var", "containers": "container", "items": "resource"}
	fieldSorts  = map[sort][]sort{
		"List":      {"items"},
		"resource":  {"kind", "workingDir", "spec", "other"},
		"spec":      {"containers", "tolerations", "l", "workingDir"},
		"other":     {"containers", "l"},
		"container": {"name", "args", "env", "workingDir"},
		"var":       {"name", "value"},
	}
	// An @ stands for the indentation of a further line.
	texts   = []string{"t", "a:b", "é😀", "|\n@x\n@# y", "|+\n@x\n", "|-\n@x\n@  \n@", ">\n@x\n@ y\n@z", "\"x\n@# y\"", "'x\n@kind: B'", "x\n@y", `"\tx\n"`}
	words   = []string{"--a", "--b", "--a=1", "--b=true", "p", "q", `"1"`, "--", "A=1", "A=2"}
	scalars = map[sort][]string{
		"word":       words,
		"step":       append(texts[3:6:6], words...),
		"kind":       {"A", "B", `"B"`},
		"name":       {"a", "b", "'c'"},
		"value":      {"u", "v", "1", "$(b)"},
		"workingDir": texts,
	}
)

// author writes YAML in the many ways that people do.
type author struct {
	*rapid.T
	aliases bool
	anchors map[sort][]string
	count   int
}

func (a *author) unique(prefix string) string {
	a.count++
	return fmt.Sprint(prefix, a.count)
}

func (a *author) lineEnd() string {
	if chance(a.T, 6) {
		return a.unique(pick(a.T, " # c", "   # c")) + "\n"
	}
	return pick(a.T, "\n", "\n", "\n", " \n")
}

func (a *author) filler(indent string) string {
	if !chance(a.T, 6) {
		return ""
	}
	return pick(a.T, "\n", indent+"     \n", indent+a.unique("# c")+"\n", indent+"  "+a.unique("# c")+"\n\n", a.unique("\n# c")+"\n")
}

// node writes what follows a colon or a dash. In block context it ends with a newline.
func (a *author) node(s sort, indent string, flow, afterDash bool) string {
	end := ""
	if !flow {
		end = a.lineEnd()
	}
	if a.aliases && len(a.anchors[s]) > 0 && chance(a.T, 4) {
		return " *" + pick(a.T, a.anchors[s]...) + " " + end
	}
	if !afterDash && scalars[s] == nil && chance(a.T, 12) {
		return pick(a.T, " ", " null") + end
	}
	anchor := ""
	if a.aliases && chance(a.T, 3) {
		anchor = a.unique(" &a")
		defer func() { a.anchors[s] = append(a.anchors[s], anchor[2:]) }()
	}
	if choices := scalars[s]; choices != nil {
		text := pick(a.T, choices...)
		if strings.Contains(text, "@") {
			text, end = strings.ReplaceAll(text, "@", indent+"  "), "\n"
			if flow {
				text, end = "t", ""
			}
		}
		return anchor + " " + text + end
	}

	inFlow, inner := flow || chance(a.T, 5), indent+"  "
	if !afterDash {
		inner = indent + pick(a.T, "  ", "    ")
		if elementSort[s] != "" && !inFlow && chance(a.T, 2) {
			inner = indent
		}
	}
	entries, brackets := a.entries(s, inner, inFlow)
	if inFlow || len(entries) == 0 {
		return anchor + " " + a.flow(entries, brackets, indent+"  ") + end
	}
	text := anchor + end + a.filler(inner) + inner
	if afterDash && anchor == "" && !chance(a.T, 6) {
		text = " "
	}
	text += entries[0]
	for _, entry := range entries[1:] {
		text += a.filler(inner) + inner + entry
	}
	return text
}

// flow writes a collection on one line, on a line for each entry, or on a mix of both.
func (a *author) flow(entries []string, brackets, indent string) string {
	layout, pad := pick(a.T, "line", "lines", "mixed"), pick(a.T, "", " ")
	gap := func(inLine string) string {
		if layout == "lines" || layout == "mixed" && chance(a.T, 2) {
			return a.lineEnd() + a.filler(indent) + indent
		}
		return inLine
	}
	text := brackets[:1] + gap(pad)
	for i, entry := range entries {
		text += strings.TrimPrefix(entry, " ")
		switch {
		case i < len(entries)-1 && layout == "mixed" && chance(a.T, 4):
			text += gap("") + ", "
		case i < len(entries)-1:
			text += "," + gap(" ")
		default:
			text += pick(a.T, "", ",") + gap(pad)
		}
	}
	return text + brackets[1:]
}

func (a *author) entries(s sort, indent string, flow bool) (entries []string, brackets string) {
	if element := elementSort[s]; element != "" {
		for range pick(a.T, 2, 1, 3, 0) {
			if entry := a.node(element, indent, flow, true); flow {
				entries = append(entries, entry)
			} else {
				entries = append(entries, "-"+entry)
			}
		}
		return entries, "[]"
	}
	end, oneIn := "\n", 5
	if flow {
		end = ""
	}
	if s == "List" {
		entries = append(entries, "kind: List"+end)
	}
	if a.aliases && len(a.anchors[s]) > 0 && chance(a.T, 3) {
		entries, oneIn = append(entries, "<<: *"+pick(a.T, a.anchors[s]...)+" "+end), 2
	}
	for _, name := range rapid.Permutation(fieldSorts[s]).Draw(a.T, "order") {
		if !chance(a.T, oneIn) {
			entries = append(entries, string(name)+":"+a.node(name, indent, flow, false))
		}
	}
	return entries, "{}"
}

// document writes one of the given sorts, with or without a final line break.
func document(t *rapid.T, sorts ...sort) string {
	a := author{T: t, aliases: rapid.Bool().Draw(t, "aliases"), anchors: map[sort][]string{}}
	flow := chance(t, 6)
	entries, brackets := a.entries(pick(t, sorts...), "", flow)
	if len(entries) == 0 || chance(t, 2) {
		entries = append(entries, "z:"+a.node("workingDir", "", flow, false))
	}
	text := strings.Join(entries, "")
	if flow {
		text = a.flow(entries, brackets, "  ") + "\n"
	}
	text = a.filler("") + text + a.filler("")
	return pick(t, text, strings.TrimSuffix(text, "\n"))
}

// file writes a resource or a List, with either kind of line end.
func file(t *rapid.T) string {
	return strings.ReplaceAll(document(t, "resource", "resource", "List"), "\n", pick(t, "\n", "\n", "\r\n"))
}

// holding writes a file whose field s is a string with the given text.
func holding(t *rapid.T, text string) string {
	indented := "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
	header := "|4-"
	if strings.HasSuffix(text, "\n") {
		header = "|4+"
	}
	quoted := strconv.Quote(text)
	scalar := pick(t, header+" # c0\n"+indented, quoted, strings.ReplaceAll(quoted, `\nspec`, "\\n\\\n  spec"))
	return strings.ReplaceAll("s: "+scalar+"\nz: 1\n", "\n", pick(t, "\n", "\r\n"))
}
