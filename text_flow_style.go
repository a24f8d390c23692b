package upsert

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file reads from the source how new flow text should look. The nearest example wins.

// flowStyle is how flow collections are written.
type flowStyle struct {
	comma, afterComma string // The comma with any space before it, and the space after it.
	colon             string // With the spaces around it.
	listPad, mapPad   string // The space inside the brackets.

	keyQuote, valueQuote yaml.Style // 0 to quote only what needs it.
	json                 bool

	expand        bool   // Each entry is on a line of its own.
	indent        string // What such a line is indented by.
	trailingComma bool
}

var (
	plainFlow   = flowStyle{comma: ",", afterComma: " ", colon: ": ", indent: "  "}
	compactJSON = flowStyle{comma: ",", colon: ":", keyQuote: yaml.DoubleQuotedStyle, valueQuote: yaml.DoubleQuotedStyle, json: true}
)

// flowStyle returns the style of the innermost flow collection.
func (s *splicer) flowStyle() flowStyle {
	var survey flowSurvey
	var around []*yaml.Node
	for _, parent := range slices.Backward(s.parents) {
		if !isBlockCollection(parent) {
			around = append(around, parent)
			survey.budget = 16
			survey.visit(s.source, parent)
		}
	}

	style := plainFlow
	if s.json {
		style = compactJSON
	} else {
		style.keyQuote, style.valueQuote = commonQuote(around, true), commonQuote(around, false)
	}
	s.findExpansion(&style, around)
	switch {
	case survey.colon != "":
		style.colon = survey.colon
		style.afterComma = survey.colon[len(strings.TrimRight(survey.colon, " ")):]
	case survey.separator != "" && s.json:
		style.colon += survey.separator[strings.Index(survey.separator, ",")+1:]
	case style.expand || survey.pads[yaml.SequenceNode] != "":
		style.colon, style.afterComma = ": ", " "
	}
	if before, after, found := strings.Cut(survey.separator, ","); found {
		style.comma, style.afterComma = before+",", after
	}
	style.listPad, style.mapPad = survey.pads[yaml.SequenceNode], survey.pads[yaml.MappingNode]
	return style
}

// flowSurvey collects the first example of each kind of spacing within a line.
type flowSurvey struct {
	budget           int // The entries that it may still look at.
	separator, colon string
	pads             map[yaml.Kind]string
}

func (f *flowSurvey) visit(s *source, n *yaml.Node) {
	if len(n.Content) == 0 || !s.hasBrackets(n) {
		return
	}
	between := func(from, to int, allowed string) (string, bool) {
		if from > to || to-from > 8 {
			return "", false
		}
		text := string(s.text[from:to])
		return text, strings.Trim(text, allowed) == ""
	}
	if _, known := f.pads[n.Kind]; !known {
		if pad, ok := between(s.contentStart(n)+1, s.offset(n.Content[0]), " "); ok {
			if f.pads == nil {
				f.pads = map[yaml.Kind]string{}
			}
			f.pads[n.Kind] = pad
		}
	}
	count := min(entryCount(n), f.budget)
	f.budget -= count
	for i := range count {
		entry := entryOf(n, i)
		if f.separator == "" && i > 0 && !isEmptyScalar(n.Content[i*len(entry)-1]) {
			if text, ok := between(s.entryEnd(entryOf(n, i-1)), s.offset(entry[0]), " ,"); ok {
				f.separator = text
			}
		}
		if f.colon == "" && len(entry) == 2 && !isMissing(entry[1]) {
			if text, ok := between(s.end(entry[0]), s.offset(entry[1]), " :"); ok {
				before, after, _ := strings.Cut(text, ":") // More than one space is there to align values.
				f.colon = spaces(min(len(before), 1)) + ":" + spaces(min(len(after), 1))
			}
		}
	}
	for _, child := range n.Content[:count*entryWidth(n)] {
		f.visit(s, child)
	}
}

// commonQuote returns the quote that all the keys, or all the other strings, have in the innermost
// collection that has any. It returns 0 if one of them is bare.
func commonQuote(around []*yaml.Node, ofKeys bool) (quote yaml.Style) {
	for _, collection := range around {
		bare, budget := false, 256
		var visit func(n *yaml.Node)
		visit = func(n *yaml.Node) {
			for i := 0; i < len(n.Content) && !bare && budget > 0; i++ {
				budget--
				child, isKey := n.Content[i], n.Kind == yaml.MappingNode && i%2 == 0
				if isKey == ofKeys && child.Kind == yaml.ScalarNode && tagOf(child) == yaml.NodeTagString {
					quote = child.Style &^ yaml.TaggedStyle
					bare = quote == 0
				}
				visit(child)
			}
		}
		visit(collection)
		if bare || quote != 0 {
			break
		}
	}
	return quote
}

// findExpansion decides whether new collections get a line for each entry. They follow the last
// collection beside them or, in JSON and KYAML, the one that they are in.
func (s *source) findExpansion(style *flowStyle, around []*yaml.Node) {
	around = slices.DeleteFunc(slices.Clone(around), func(n *yaml.Node) bool { return len(n.Content) == 0 })
	if len(around) == 0 {
		return
	}
	var example *yaml.Node
	if style.valueQuote != 0 || style.keyQuote != 0 {
		example = around[0]
	}
	for _, sibling := range around[0].Content[max(len(around[0].Content)-32, 0):] {
		if len(sibling.Content) > 0 {
			example = sibling
		}
	}
	// KYAML opens a list of mappings as "[{", so the first line break may be further in.
	for example != nil && len(example.Content) > 0 && example.Kind == yaml.SequenceNode && !s.startsLine(s.offset(example.Content[0])) {
		example = example.Content[0]
	}
	if example == nil || len(example.Content) == 0 || !s.hasBrackets(example) {
		return
	}
	first, bracket := s.offset(example.Content[0]), s.end(example)-1
	if !s.startsLine(first) || !s.startsLine(bracket) {
		return
	}
	style.expand = true
	style.indent = strings.TrimPrefix(s.indentation(first), s.indentation(bracket))
	lastEnd := s.entryEnd(lastEntry(example))
	style.trailingComma = s.at(skipFiller(s.text, lastEnd)) == ','
}
