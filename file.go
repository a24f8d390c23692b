package upsert

// This file cuts a file into documents and the items of Lists, without parsing it, and joins edited
// files into one stream.

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// File is the result of [Stream.RewriteFile]: a file's text, and the edits to it.
type File struct {
	original []byte
	text     []byte      // As UTF-8.
	batches  []editBatch // Each has at least one edit.
	path     string      // Of the Manifest that it comes from, if there is one.
}

// editBatch is the edits of one stretch of a file. They are packed to a third of their size, which
// saves 30 MB on a file of 250,000 small documents.
type editBatch struct {
	start int
	edits []packedEdit
	texts []string
}

// packedEdit has offsets from the start of its batch, and the index of its text.
type packedEdit struct{ from, to, text uint32 }

// add takes in an edit of the document that starts at offset.
func (b *editBatch) add(offset int, e byteEdit) {
	if len(b.edits) == 0 {
		b.start = offset
	}
	if len(b.texts) == 0 || b.texts[len(b.texts)-1] != e.text { // Many resources get the same text.
		b.texts = append(b.texts, e.text)
	}
	offset -= b.start
	b.edits = append(b.edits, packedEdit{uint32(offset + e.from), uint32(offset + e.to), uint32(len(b.texts) - 1)})
}

func (b *editBatch) appendTo(edits []byteEdit) []byteEdit {
	for _, e := range b.edits {
		edits = append(edits, byteEdit{b.start + int(e.from), b.start + int(e.to), b.texts[e.text]})
	}
	return edits
}

// Changed reports whether the operations have changed the file.
func (f *File) Changed() bool { return len(f.batches) > 0 }

// isBlank reports whether a file has only white space, comments and markers.
func isBlank(text []byte) bool {
	for p := range splitFile(text) {
		if p.kind == documentPiece {
			return false
		}
	}
	return true
}

// Bytes returns the edited file as UTF-8 or, if it has not changed, the bytes that were given.
func (f *File) Bytes() []byte {
	if !f.Changed() {
		return f.original
	}
	var edits []byteEdit
	for _, batch := range f.batches {
		edits = batch.appendTo(edits)
	}
	return applyEdits(f.text, edits)
}

// toUTF8 decodes UTF-16, which its byte order mark gives away. Other text is returned as it is.
func toUTF8(text []byte) ([]byte, error) {
	if !bytes.HasPrefix(text, []byte("\xff\xfe")) && !bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return text, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// decodeFile returns a file as UTF-8. It refuses a marker that only some readers would take for one.
func decodeFile(text []byte) ([]byte, *Error) {
	text, err := toUTF8(text)
	if err != nil {
		return nil, asError(err)
	}
	for offset := 0; ; offset++ {
		distance := bytes.IndexByte(text[offset:], '#')
		if distance < 0 {
			return text, nil
		}
		offset += distance
		before, isMarker := bytes.CutSuffix(text[:offset], []byte(documentStart))
		if isMarker && (endsInBreak(before) || len(bytes.TrimPrefix(before, []byte(byteOrderMark))) == 0) {
			return nil, errorAtLine(countLines(before)+1, refuse(ErrAmbiguous,
				"---#comment is a document marker for kubectl, but text in YAML; put a space before the #"))
		}
	}
}

// piece is a stretch of a file. The pieces of a file add up to it.
type piece struct {
	span
	kind pieceKind
}

type pieceKind uint8

const (
	documentPiece pieceKind = iota
	fillerPiece             // Only white space and comments.
	markerPiece             // A line of only "---" or "...", and perhaps a comment.
	bomPiece                // A byte order mark, which turns up between documents when files are joined.
)

// startsWithDirective reports whether text starts with a line such as %TAG.
func startsWithDirective(text []byte) bool {
	return bytes.HasPrefix(text[skipFiller(text, 0):], []byte("%"))
}

// splitFile cuts text at its document markers. YAML forbids "---" and "..." at the start of a line
// inside a document, so this needs no parsing.
func splitFile(text []byte) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		s := splitter{text: text, yield: yield}
		lines := lineCursor{text: text}
		for offset := 0; offset < len(text) && !s.stopped; {
			_, next := lines.lineEnd(offset)
			if c := text[offset]; c == '-' || c == '.' || c == byteOrderMark[0] {
				s.line(offset, next)
			}
			offset = next
		}
		s.cutDocuments(len(text))
	}
}

// splitter is one pass of splitFile.
type splitter struct {
	text    []byte
	yield   func(piece) bool
	start   int  // Of the piece that is not cut yet.
	opened  bool // That piece has directives, and has passed the "---" after them.
	stopped bool
}

// line looks at a line that may hold a marker.
func (s *splitter) line(offset, next int) {
	if rest, ok := bytes.CutPrefix(s.text[offset:next], []byte(byteOrderMark)); ok {
		between := hasMarker(rest, documentStart) || bytes.HasPrefix(rest, []byte("{")) || isFiller(s.text[s.start:offset])
		if !between {
			return
		}
		s.cutDocuments(offset)
		offset += len(byteOrderMark)
		s.cut(offset, bomPiece)
	}

	line := s.text[offset:next]
	opens := hasMarker(line, documentStart)
	if !opens && !hasMarker(line, documentEnd) {
		return
	}
	// A directive belongs to the document that the next "---" opens.
	if opens && !s.opened && startsWithDirective(s.text[s.start:offset]) {
		s.opened = true
		return
	}
	alone := isFiller(line[len(documentStart):])
	if opens || alone {
		s.cutDocuments(offset)
	}
	if alone {
		s.cut(next, markerPiece)
	}
}

// cutDocuments cuts the text up to end. That is one document, or JSON objects in a row as jq writes them.
func (s *splitter) cutDocuments(end int) {
	text := s.text[:end]
	first := skipFiller(text, s.start)
	if first == end {
		s.cut(end, fillerPiece)
		return
	}
	for text[first] == '{' && !s.stopped {
		scan := scanner{lineCursor: lineCursor{text: text}, offset: first}
		scan.skipFlowNode()
		next := end - len(bytes.TrimLeft(text[scan.offset:], whiteSpace))
		if next == end || text[next] != '{' || !json.Valid(text[first:next]) {
			break
		}
		s.cut(next, documentPiece)
		first = next
	}
	s.cut(end, documentPiece)
}

func (s *splitter) cut(end int, kind pieceKind) {
	if end > s.start && !s.stopped {
		s.stopped = !s.yield(piece{span{s.start, end}, kind})
	}
	s.start, s.opened = end, false
}

// eachDocument calls read for each document of a file, and returns their number.
// It makes the line of a failure count from the top of the file.
func eachDocument(text []byte, read func(document []byte) *Error) (count int, err error) {
	text, undecoded := decodeFile(text)
	if undecoded != nil {
		return 0, undecoded
	}
	for p := range splitFile(text) {
		if p.kind != documentPiece {
			continue
		}
		if failure := read(text[p.from:p.to]); failure != nil {
			failure.Line = countLines(text[:p.from]) + max(failure.Line, 1)
			return 0, failure
		}
		count++
	}
	return count, nil
}

// parseDocuments returns the root of each document of a file.
func parseDocuments(text []byte) (roots []*yaml.Node, err error) {
	_, err = eachDocument(text, func(text []byte) *Error {
		doc, failure := parseDocument(text)
		if failure == nil && doc.root != nil {
			roots = append(roots, doc.root)
		}
		return failure
	})
	return roots, err
}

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
	blank     bool           // It is a whole file that has no document.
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
	if !mentionsKind(text, wrapperSuffix) {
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
	// An alias in the wrapper may mean an anchor that an item defines again.
	list.whole = isEncrypted(&res.reader, res.root) || holdsAlias(wrapper.root) && bytes.Contains(text[from:to], []byte("&"))

	for _, item := range list.items {
		if item.hasAlias && !list.whole && item.to-item.from <= maxResource {
			_, failure := parseDocument(text[item.from:item.to])
			list.whole = failure != nil
		}
	}
	return list
}

func holdsAlias(n *yaml.Node) bool {
	return n.Kind == yaml.AliasNode || slices.ContainsFunc(n.Content, holdsAlias)
}

// mentionsKind reports whether text has, at any depth, a kind that ends in the given word.
// It spares most documents an outline, which is many times slower.
func mentionsKind(text []byte, ending string) bool {
	for {
		before, after, found := bytes.Cut(text, []byte(ending))
		if !found {
			return false
		}
		for len(before) > 0 && isWordByte(before[len(before)-1]) {
			before = before[:len(before)-1]
		}
		endsWord := len(after) == 0 || !isWordByte(after[0])
		if endsWord && bytes.HasSuffix(bytes.TrimRight(before, `"': `+whiteSpace), []byte(yaml.KindField)) {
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
		switch c := text[offset]; c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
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

// Join writes edited files to w as one UTF-8 stream that kubectl and kustomize can read.
//
// It keeps their text and line ends, and adds the "---" lines that a reader needs: between files,
// between JSON objects, and after "...". In a stream of several documents, it respells the JSON
// escapes that YAML parsers refuse. When it joins several files, it also drops their byte order
// marks, and turns lone carriage returns into line feeds.
func Join(w io.Writer, files ...*File) error {
	files = slices.Clone(files)
	for i, f := range files {
		if f != nil && f.Changed() && isBlank(f.text) { // Its edits are in no document.
			files[i] = &File{text: f.Bytes()}
		}
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return f == nil || len(f.text) == 0 })
	j := joiner{out: bufio.NewWriter(w), severalFiles: len(files) > 1}
	for _, f := range files {
		j.endLine()
		j.writeFile(f)
	}
	return j.out.Flush()
}

// joiner is one call of Join.
type joiner struct {
	out          *bufio.Writer // It keeps its first error for Flush.
	severalFiles bool

	started     bool // Something other than white space is written.
	midLine     bool
	needsMarker bool // A document has been written, or has been ended with "...".
	eol         string

	// These are the edits of the current file that are not written yet.
	edits   []byteEdit
	batches []editBatch
}

func (j *joiner) write(text []byte) {
	if j.severalFiles {
		text = withoutLoneReturns(text)
	}
	if len(text) > 0 {
		_, _ = j.out.Write(text)
		j.midLine = !endsInBreak(text)
	}
}

func (j *joiner) writeLine(text string) {
	j.endLine()
	j.write([]byte(text + j.eol))
}

func (j *joiner) endLine() {
	if j.midLine {
		j.write([]byte(j.eol))
	}
}

func (j *joiner) writeFile(f *File) {
	j.eol = firstLineBreak(f.text)
	j.edits, j.batches = nil, f.batches

	// A piece is written once the next is known, since that says whether JSON stands alone.
	var held *piece
	opensFile := true
	advance := func(next *piece) {
		if held != nil {
			j.writePiece(f.text, *held, opensFile, next)
			opensFile = false
		}
		held = next
	}
	for p := range splitFile(f.text) {
		if p.kind != bomPiece {
			advance(&p)
		} else if p.from == 0 && !j.severalFiles {
			_, _ = j.out.WriteString(byteOrderMark)
		}
	}
	advance(nil)
}

func (j *joiner) writePiece(file []byte, p piece, opensFile bool, next *piece) {
	text := file[p.from:p.to]
	trimmed := bytes.TrimLeft(text, whiteSpace)
	hasBrace := bytes.HasPrefix(trimmed, []byte("{"))
	alone := !j.started && !j.severalFiles && next == nil

	// kubectl takes a stream that starts with a brace for JSON, which has no markers.
	if !j.started && hasBrace && (j.severalFiles || next != nil && next.kind == documentPiece) {
		j.writeLine(documentStart)
	} else {
		j.separate(text, p.kind, opensFile)
	}
	j.started = j.started || len(trimmed) > 0
	if p.kind != documentPiece {
		j.write(text)
		return
	}
	j.needsMarker = true

	done := p.from
	if j.severalFiles && hasMarker(text, documentStart) {
		j.writeLine(documentStart) // kubectl allows only a comment on the marker's line.
		done = skipBlanks(file, done+len(documentStart))
	}
	write := j.write
	if hasBrace && !alone && json.Valid(text) {
		write = func(text []byte) { j.write(respellAsYAML(text)) }
	}
	for _, e := range j.takeEdits(p.to) {
		write(file[done:max(done, e.from)])
		write([]byte(e.text)) // It may hold a string that has moved.
		done = max(done, e.to)
	}
	write(file[done:p.to])
}

// takeEdits returns the edits that end by an offset.
func (j *joiner) takeEdits(end int) []byteEdit {
	for len(j.batches) > 0 && j.batches[0].start <= end {
		j.edits = j.batches[0].appendTo(j.edits)
		j.batches = j.batches[1:]
	}
	count := sort.Search(len(j.edits), func(i int) bool { return j.edits[i].to > end })
	taken := j.edits[:count]
	j.edits = j.edits[count:]
	return taken
}

// separate writes the marker that must come before a piece, if it has none of its own.
func (j *joiner) separate(text []byte, kind pieceKind, opensFile bool) {
	j.endLine()
	switch {
	case hasMarker(text, documentStart):
		j.needsMarker = false
	case kind == markerPiece:
		j.needsMarker = true
	case !j.needsMarker:
	case kind == documentPiece && startsWithDirective(text):
		if opensFile {
			j.writeLine(documentEnd)
		}
	case kind == documentPiece || opensFile: // A file's opening comments are no part of the file before.
		j.writeLine(documentStart)
		j.needsMarker = false
	}
}

// withoutLoneReturns turns CR line ends into LF. kubectl does not see a marker between them.
func withoutLoneReturns(text []byte) []byte {
	if bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) {
		return text
	}
	text = bytes.Clone(text)
	for i, c := range text {
		if c == '\r' && breakLength(text[i:]) == 1 {
			text[i] = '\n'
		}
	}
	return text
}

// resourcesIn returns the resources in some documents, with each List replaced by its items.
func resourcesIn(documents []*yaml.Node) (resources []*yaml.Node) {
	var r reader
	var visit func(v view)
	visit = func(v view) {
		items := r.lookup(v, itemsField)
		if items.shape() == listShape && strings.HasSuffix(textOf(r.lookup(v, yaml.KindField).node), wrapperSuffix) {
			for i := range items.elements() {
				visit(r.element(items, i))
			}
		} else if v.shape() == mappingShape {
			resources = append(resources, v.node)
		}
	}
	for _, document := range documents {
		visit(r.open(document))
	}
	return resources
}
