package upsert

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// lines is the text of a document, each line with its line break. The parser says where
// nodes start; the methods here work out from that where they end.
type lines []string

const (
	unicodeBreaks = "\u0085\u2028\u2029" // The parser ends a line at these too.
	lineBreaks    = "\r\n" + unicodeBreaks
	whiteSpace    = " \t" + lineBreaks
)

// splitLines counts lines as the YAML parser does.
func splitLines(text []byte) lines {
	l, all, start := make(lines, 0, bytes.Count(text, []byte("\n"))+1), string(text), 0
	for i, r := range all {
		if (r < ' ' || r > '~') && isBreak(r) && !strings.HasPrefix(all[i:], "\r\n") {
			end := i + utf8.RuneLen(r)
			l, start = append(l, all[start:end]), end
		}
	}
	if start < len(all) {
		l = append(l, all[start:])
	}
	return l
}

func isBreak(r rune) bool { return strings.ContainsRune(lineBreaks, r) }

func endsInBreak(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return isBreak(r)
}

// span is the lines of one entry of a block collection. Each bound is a line index.
type span struct {
	head  int // The comments directly above it start here.
	start int // The line of its key or dash.
	end   int // Its content ends before this line,
	tail  int // the comments that are indented under it before this one,
	next  int // and the lines that belong to no entry before this one.
}

// spans divides lines[from:to] among the entries of n, whose keys or dashes stand in column.
// It returns nil unless n is a block collection with each entry at the start of a line.
func (l lines) spans(n *yaml.Node, from, to int) (spans []span, column int) {
	if !isBlock(n) {
		return nil, 0
	}
	width := entryWidth(n)
	spans = make([]span, len(n.Content)/width)
	for i := range spans {
		line, col := n.Content[i*width].Line-1, n.Content[i*width].Column-1
		if n.Kind == yaml.SequenceNode {
			line, col = l.dashBefore(line, col)
		}
		if line < from || line >= to || col < 0 || col > len(l[line]) || strings.Trim(l[line][:col], " -") != "" ||
			i > 0 && (col != column || indentOf(l[line]) != col || line <= spans[i-1].start) {
			return nil, 0
		}
		spans[i].start, column = line, col
	}
	for i := range spans {
		s, limit := &spans[i], to
		if i+1 < len(spans) {
			limit = spans[i+1].start
		}
		if n.Kind == yaml.MappingNode && l.followsIndicator(s.start) {
			return nil, 0
		}
		s.end = l.contentEnd(n.Content[i*width+width-1], s.start, limit, column)
		s.tail, s.next = l.indentedEnd(s.end, limit, column), limit
		for s.head = s.start; s.head > from && isComment(l[s.head-1]) && indentOf(l[s.start]) == column; {
			s.head--
		}
		if i > 0 {
			spans[i-1].next = s.head
		}
		from = s.tail
	}
	return spans, column
}

// followsIndicator reports whether a line starts the key of a "?" on an earlier line.
func (l lines) followsIndicator(line int) bool {
	for line--; line >= 0; line-- {
		if !isFiller(l[line]) {
			rest, found := strings.CutPrefix(strings.TrimLeft(l[line], " :-"), "?")
			return found && isFiller(rest)
		}
	}
	return false
}

func entryWidth(n *yaml.Node) int {
	if n.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}

// dashBefore finds the dash of the element that starts at a line and column.
func (l lines) dashBefore(line, column int) (int, int) {
	if line < 0 || line >= len(l) {
		return -1, -1
	}
	before := l[line][:min(column, len(l[line]))]
	for isBlank(before) && line > 0 {
		line--
		before, _, _ = strings.Cut(l[line], "#")
	}
	if before = strings.TrimRight(before, whiteSpace); !strings.HasSuffix(before, "-") {
		return -1, -1
	}
	return line, len(before) - 1
}

// contentEnd finds the end of the value n, which lies in lines[start:limit] under a key or dash
// in column. What follows it is blank lines and comments, but a scalar may hold their like.
func (l lines) contentEnd(n *yaml.Node, start, limit, column int) int {
	last := lastLeaf(n)
	if last.Value != "" || last.Style != 0 { // The place of a missing value is that of the next token.
		start = max(start, min(last.Line, limit)-1)
	}
	quoted := last.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && strings.Contains(last.Value, "#")
	end := limit
	for end > start+1 && isFiller(l[end-1]) && (!quoted || !strings.ContainsAny(l[end-1], `"'`)) {
		end--
	}
	if isBlockScalar(last) {
		end = l.indentedEnd(end, limit, column)
	}
	if l.keepsBlanks(last) {
		for end < limit && isBlank(l[end]) {
			end++
		}
	}
	return end
}

// indentedEnd skips the comments, and the blank lines among them, that are indented past column.
func (l lines) indentedEnd(from, limit, column int) int {
	for i := from; i < limit && (isBlank(l[i]) || indentOf(l[i]) > column); i++ {
		if indentOf(l[i]) > column {
			from = i + 1
		}
	}
	return from
}

var blockHeader = regexp.MustCompile(`(?:^|\s)[|>]([-+]?)\d?([-+]?)(?:\s*#.*)?$`)

// header finds the line that opens the block scalar n, and the bounds of its chomping indicators.
func (l lines) header(n *yaml.Node) (line int, bounds []int) {
	for line = max(n.Line-1, 0); line < len(l) && isBlockScalar(n); line++ {
		if bounds = blockHeader.FindStringSubmatchIndex(strings.TrimRight(l[line], whiteSpace)); bounds != nil {
			return line, bounds[2:]
		}
	}
	return 0, nil
}

// keepsBlanks reports whether the blank lines after n are part of it.
func (l lines) keepsBlanks(n *yaml.Node) bool {
	line, bounds := l.header(n)
	return bounds != nil && strings.Contains(l[line][bounds[0]:bounds[3]], "+")
}

// terminate ends the last line, in such a way that a block scalar there gains no newline.
func (l lines) terminate(root *yaml.Node) {
	final := len(l) - 1
	if root != nil && !endsInBreak(lastLeaf(root).Value) {
		if line, b := l.header(lastLeaf(root)); b != nil {
			l[line] = l[line][:b[0]] + "-" + l[line][b[1]:b[2]] + l[line][b[3]:]
		}
	} else if root != nil && isBlank(l[final]) {
		l[final] = ""
		return
	}
	l[final] += "\n"
}

func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		last := n.Content[len(n.Content)-1]
		if n.Kind == yaml.MappingNode && last.Kind == yaml.ScalarNode && last.Value == "" && last.Style == 0 {
			last = n.Content[len(n.Content)-2] // A missing value takes no room.
		}
		n = last
	}
	return n
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isBlank(line string) bool { return strings.TrimLeft(line, whiteSpace) == "" }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "#") }

// isFiller reports whether a line that follows a node adds nothing to the document.
func isFiller(line string) bool {
	if strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...") {
		line = line[3:]
		return isBlank(line) || isBlank(line[:1]) && isComment(line)
	}
	return isBlank(line) || isComment(line)
}
