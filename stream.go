package upsert

// This file has the calls on text and on whole files, which work on every core.

import (
	"slices"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Stream applies an [Upsert] to an input that comes in parts: batches of nodes, documents or files.
// Each part is all or nothing by itself; [Required] and unmatched operations span the whole stream.
// Several goroutines may work on different parts at once.
type Stream struct {
	upsert *Upsert
	tally  tally

	large sync.Mutex // It is held while a large document is parsed, so that their memory does not add up.
}

// Stream starts a stream. Hold back its results until [Stream.Finish] has succeeded.
func (u *Upsert) Stream() *Stream {
	return &Stream{upsert: u, tally: u.orZero().newTally()}
}

func (s *Stream) newRun() run {
	return run{chain: s.upsert.orZero(), tally: s.tally, reports: true}
}

// Apply edits one part in place. Nodes that share anchors belong in the same part.
func (s *Stream) Apply(nodes []*yaml.RNode) ([]Change, error) {
	r := s.newRun()
	r.plan(nodes)
	if len(r.failures) > 0 {
		return nil, r.failures[0]
	}
	r.commit(nodes)
	return r.changes, nil
}

// Rewrite returns the text of doc with the operations applied, and leaves doc as it is.
// Only the bytes of the changed entries differ.
func (s *Stream) Rewrite(doc *Document) ([]byte, []Change, error) {
	if doc == nil {
		return nil, nil, nil
	}
	if err := doc.checkUnchanged(); err != nil {
		return nil, nil, asError(err)
	}
	r := s.newRun()
	text, _ := r.rewrite(doc, resourceText{})
	if len(r.failures) > 0 {
		return nil, nil, r.failures[0]
	}
	return text, r.changes, nil
}

// Finish says why each operation that has reached no list in any part has not. For an operation that
// is [Required], that is an [ErrNotFound] instead of a warning.
func (s *Stream) Finish() ([]Warning, error) {
	report, failures := s.tally.report(s.upsert.orZero())
	return report.Warnings, joinErrors(failures)
}

// Rewrite returns a whole file with the operations applied: any number of YAML or JSON documents,
// with its markers, directives, byte order mark and line ends kept. Only the bytes of the changed
// entries differ, and the result is parsed again and checked. With no change, it returns text itself.
// A file without any document counts as one that is empty, so an operation may fill it.
// Lines in the report and in an error count from the top of the file.
//
// The text is UTF-8, or UTF-16 with a byte order mark, which is returned as UTF-8 if it changes.
// A document, or an item of a List, whose kind no operation can select is not parsed, so a syntax
// error in it may pass through. A large file is worked on by every core.
func (u *Upsert) Rewrite(text []byte) ([]byte, Report, error) {
	s := u.Stream()
	job := fileJob{stream: s, scope: fileScope{fillsBlank: true}, reports: true}
	result := job.run(text)
	report, failures := s.tally.report(s.upsert.orZero())
	if len(result.failures) > 0 {
		failures = result.failures[:1]
	}
	if len(failures) > 0 {
		return nil, Report{}, joinErrors(failures)
	}
	report.Changes = result.changes
	file := File{original: text, text: job.text, batches: result.edits}
	return file.Bytes(), report, nil
}

// RewriteFile is [Upsert.Rewrite] for one file of a stream. To save memory, it builds no report
// and does not copy text, which must not change while the result is in use. Among many files, one without
// a document is more likely commented out than waiting to be filled, so it is left alone.
func (s *Stream) RewriteFile(text []byte) (*File, error) {
	return s.rewriteFile(text, fileScope{})
}

func (s *Stream) rewriteFile(text []byte, scope fileScope) (*File, error) {
	job := fileJob{stream: s, scope: scope}
	result := job.run(text)
	if len(result.failures) > 0 {
		return nil, result.failures[0]
	}
	return &File{original: text, text: job.text, batches: result.edits}, nil
}

// PlanFile returns the changes that [Stream.RewriteFile] would make. Like [Upsert.Plan],
// it goes on past a resource that fails, and returns all the errors joined.
func (s *Stream) PlanFile(text []byte) ([]Change, error) {
	return s.planFile(text, fileScope{})
}

func (s *Stream) planFile(text []byte, scope fileScope) ([]Change, error) {
	job := fileJob{stream: s, scope: scope, reports: true, keepGoing: true}
	result := job.run(text)
	return result.changes, joinErrors(result.failures)
}

// fileJob is one call on one file. It holds text and edits, and each tree only while it is edited.
type fileJob struct {
	stream    *Stream
	scope     fileScope
	reports   bool
	keepGoing bool

	text      []byte // As UTF-8.
	lineBreak string
	failed    atomic.Bool
	reported  atomic.Int64 // The number of changes so far.
	isFull    atomic.Bool  // The report takes no more changes.
}

// fileResult is what has become of some resources of a file, in their order.
type fileResult struct {
	edits    []editBatch
	changes  []Change
	failures []*Error
}

// A goroutine takes this much text, or this many resources, at a time. A longer turn can keep the
// garbage collector from finishing, while the parser's garbage grows.
const (
	batchSize   = 16 << 10
	batchLength = 128
)

// run edits a file, in batches of resources on every core.
func (j *fileJob) run(text []byte) (all fileResult) {
	var undecoded *Error
	j.text, undecoded = decodeFile(text)
	if undecoded != nil {
		return fileResult{failures: []*Error{undecoded}}
	}
	j.lineBreak = firstLineBreak(j.text)
	if j.scope.crds == nil {
		j.scope.crds = crdsInFiles(j.text)
	}

	// After a failure no further batch starts, but the earlier ones finish,
	// so that the first error is the same in every run.
	var results []*fileResult
	team := newWorkers()
	defer team.running.Wait() // After a panic too, no goroutine outlives the call.
	var batch []resourceText
	for part := range splitResources(j.text) {
		if j.failed.Load() && !j.keepGoing || j.isFull.Load() {
			break
		}
		if len(batch) == batchLength || len(batch) > 0 && part.to-batch[0].from > batchSize {
			full, result := batch, new(fileResult)
			results = append(results, result)
			batch = nil
			team.start(func() { *result = j.runBatch(full) })
		}
		batch = append(batch, part)
	}
	if batch == nil && j.scope.fillsBlank {
		batch = []resourceText{{span: span{0, len(j.text)}, blank: true}}
	}
	last := j.runBatch(batch)
	team.wait()

	var changes [][]Change
	for _, result := range append(results, &last) {
		all.edits = append(all.edits, result.edits...)
		all.failures = append(all.failures, result.failures...)
		changes = append(changes, result.changes)
	}
	all.changes = slices.Concat(changes...) // Appending would copy a long report many times.
	return all
}

// runBatch edits some parts of the file, and makes their offsets and lines count from its top.
func (j *fileJob) runBatch(batch []resourceText) (result fileResult) {
	var edits editBatch
	for _, part := range batch {
		r := j.stream.newRun()
		r.reports, r.keepGoing, r.scope = j.reports, j.keepGoing, j.scope
		for _, e := range j.edit(&r, part) {
			edits.add(part.from, e)
		}
		for _, c := range r.changes {
			c.Node = nil
			c.Line = part.line + max(c.Line, 1)
			result.changes = append(result.changes, c)
		}
		for _, failure := range r.failures {
			failure.Line = part.line + max(failure.Line, 1)
			result.failures = append(result.failures, failure)
			j.failed.Store(true)
		}
		if len(r.failures) > 0 && !j.keepGoing {
			break
		}
	}
	if len(edits.edits) > 0 {
		result.edits = []editBatch{edits}
	}
	result.changes = slices.Clone(result.changes) // Without spare capacity.
	// A change takes about twice the memory of a node.
	if err := checkMemory(2 * int(j.reported.Add(int64(len(result.changes))))); err != nil {
		if !j.isFull.Swap(true) {
			result.failures = append(result.failures, asError(within("a report of so many changes", err)))
		}
		result.changes = nil
	}
	return result
}

// edit parses one part of the file, if an operation may select it, and returns the edits of its text.
func (j *fileJob) edit(r *run, part resourceText) []byteEdit {
	text := j.text[part.from:part.to]
	if len(text) > maxResource && !part.whole {
		r.failures = append(r.failures, asError(errTooLarge))
		return nil
	}
	if r.chain.skips(text, part.afterDash) || j.scope.onlyByKind && !r.chain.targetsKind(j.scope.implied.Kind) {
		return nil
	}
	if estimateNodes(text) > fewNodes {
		j.stream.large.Lock()
		defer j.stream.large.Unlock()
	}
	doc, failure := parseDocument(text)
	if failure != nil {
		r.failures = append(r.failures, failure)
		return nil
	}
	doc.lineBreak = j.lineBreak
	_, edits := r.rewrite(doc, part)
	return edits
}
