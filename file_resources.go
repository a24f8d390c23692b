package upsert

import (
	"bytes"
	"errors"
	"iter"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const maxResource = 16 << 20

var errTooLarge = errors.New("the resource is past the limit of 16 MiB; split it")

// resourceText is a stretch of a file that can be parsed and edited by itself:
// a document, or one item of a List.
type resourceText struct {
	span
	document int // The index of its document in the file.
	line     int // The number of lines before it.

	itemOf    *yaml.TypeMeta // For an item: the type that its wrapper implies.
	afterDash bool           // It is an item in block style, and so parses as a list of one.
	whole     bool           // It is a List that cannot be split, and is as large as its items together.
}

// splitResources cuts a file into the smallest parts that can be edited by themselves.
func splitResources(text []byte) iter.Seq[resourceText] {
	return func(yield func(resourceText) bool) {
		document, line, counted := 0, 0, 0
		emit := func(r resourceText) bool {
			line += countLines(text[counted:r.from])
			counted = r.from
			r.document, r.line = document, line
			return yield(r)
		}
		for p := range splitFile(text) {
			if p.kind != documentPiece {
				continue
			}
			list := splitList(text[p.from:p.to])
			if list == nil || list.whole {
				if !emit(resourceText{span: p.span, whole: list != nil}) {
					return
				}
			} else {
				for _, item := range list.items {
					at := span{p.from + item.from, p.from + item.to}
					if !emit(resourceText{span: at, itemOf: &list.itemType, afterDash: list.blockItems}) {
						return
					}
				}
			}
			document++
		}
	}
}

// listText is a List, or another wrapper, whose items have been found in its text.
type listText struct {
	outline
	wrapper  *Document // Without the items, but with its lines where they were.
	itemType yaml.TypeMeta
	whole    bool // The items cannot be edited one by one: they share anchors, or a SOPS checksum.
}

// splitList returns nil unless text is certain to be a wrapper with items.
func splitList(text []byte) *listText {
	if !mentionsWrapper(text) {
		return nil
	}
	list := &listText{outline: outlineOf(text, false)}
	if !strings.HasSuffix(list.knownKind(), wrapperSuffix) || list.itemLists != 1 || len(list.items) == 0 {
		return nil
	}

	from, to := list.items[0].from, list.items[len(list.items)-1].to
	if len(text)-(to-from) > maxResource {
		return nil
	}
	blank := strings.Repeat("\n", countLines(text[from:to]))
	if !list.blockItems {
		blank = "{}" + blank + " " // A comma may follow.
	}
	wrapper, failure := parseDocument(applyEdits(text, []byteEdit{{from, to, blank}}))
	if failure != nil {
		list.whole = errors.Is(failure, errDangling)
		if list.whole {
			return list
		}
		return nil
	}
	var res resource
	res.root = res.reader.open(wrapper.root)
	itemType, isWrapper := res.wraps()
	if !isWrapper || res.reader.err != nil {
		return nil
	}
	list.wrapper, list.itemType = wrapper, itemType
	list.whole = isEncrypted(&res.reader, res.root)

	for _, item := range list.items {
		if item.hasAlias && !list.whole && item.to-item.from <= maxResource {
			_, err := parseYAML(bytes.NewReader(text[item.from:item.to]))
			list.whole = err != nil
		}
	}
	return list
}

// mentionsWrapper reports whether text has something like "kind: PodList" anywhere.
// It spares most documents an outline, which is many times slower and keeps the workers waiting.
func mentionsWrapper(text []byte) bool {
	for {
		before, after, found := bytes.Cut(text, []byte(wrapperSuffix))
		if !found {
			return false
		}
		for len(before) > 0 && isWordByte(before[len(before)-1]) {
			before = before[:len(before)-1]
		}
		if bytes.HasSuffix(bytes.TrimRight(before, `"': `+whiteSpace), []byte(yaml.KindField)) {
			return true
		}
		text = after
	}
}

// hasKind reports whether any document of a file has a kind at its top level. It parses nothing,
// so it also works on a file that is broken or very large.
func hasKind(text []byte) bool {
	text, err := toUTF8(text)
	if err != nil || !bytes.Contains(text, []byte(yaml.KindField)) {
		return false
	}
	for p := range splitFile(text) {
		if p.kind == documentPiece && documentHasKind(text[p.from:p.to]) {
			return true
		}
	}
	return false
}

func documentHasKind(text []byte) bool {
	if hasMarker(text, documentStart) {
		text = text[len(documentStart):]
	}
	if o := outlineOf(text, false); o.certain || o.kinds > 0 {
		return o.kinds > 0
	}
	start := skipFiller(text, 0)
	switch {
	case bytes.HasPrefix(text[start:], []byte("[")):
		return false
	case bytes.HasPrefix(text[start:], []byte("{")) && !bytes.HasPrefix(text[start:], []byte("{{")):
		return flowHasKind(text[start:])
	}
	return kindLine.Match(text)
}

// kindLine also takes a top-level << for a kind, since it may supply one.
var kindLine = regexp.MustCompile(`(?m)^(\? +kind\b|(["']?kind["']?|<<)[ \t]*:)`)

// flowHasKind looks for the key in a flow mapping, or in JSON, that may be broken.
// It goes by brackets and double quotes alone.
func flowHasKind(text []byte) bool {
	depth := 0
	for offset := 0; offset < len(text); {
		end := offset + 1
		switch c := text[offset]; {
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		case c == '"':
			end, _ = quotedEnd(text, offset)
		default:
			for isWordByte(c) && end < len(text) && isWordByte(text[end]) {
				end++
			}
		}
		isKind := depth == 1 && string(simpleWord(text[offset:end])) == yaml.KindField
		if isKind && bytes.HasPrefix(text[skipBlanks(text, end):], []byte(":")) {
			return true
		}
		offset = end
	}
	return false
}
