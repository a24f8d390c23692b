package upsert

import (
	"strings"
	"sync/atomic"
)

// tally holds the furthest progress of each operation of a chain. Goroutines may share it.
type tally []atomic.Int32

func (u *Upsert) newTally() tally { return make(tally, len(u.operations)) }

func (t tally) note(operation int, p progress) {
	if t == nil {
		return
	}
	for known := t[operation].Load(); known < int32(p); known = t[operation].Load() {
		t[operation].CompareAndSwap(known, int32(p))
	}
}

// report lists the operations that reached no list. Those that are required are failures instead.
func (t tally) report(u *Upsert) (report Report, failures []*Error) {
	for i := range t {
		p := progress(t[i].Load())
		if p == reachedList {
			continue
		}
		op := u.operations[i]
		reason := op.whyUnmatched(p)
		if op.required {
			err := refuse(ErrNotFound, "the operation is required, but reached no list: %s", reason)
			failures = append(failures, &Error{Operation: i, Path: op.path, Input: -1, Err: err})
			continue
		}
		report.Warnings = append(report.Warnings, Warning{i, op.path, reason})
	}
	return report, failures
}

func (op *operation) whyUnmatched(p progress) string {
	if p == nothingSelected {
		if len(op.exclude) > 0 {
			return "no resource was selected by the target " + op.target.String() + " and left by exclude"
		}
		return "no resource was selected by the target " + op.target.String()
	}
	for _, s := range op.steps {
		if stepsPassed(s.number) != p {
			continue
		}
		reason := "the path stopped at " + strings.TrimSpace(op.path[:s.end])
		switch {
		case s.kind == podSpecStep:
			return reason + ", since no selected resource has a pod spec"
		case s.filter.looksLikeRegexp():
			return reason + ", since = compares exact text; write =~ for a regular expression"
		case s.kind == filterStep:
			return reason + ", since nothing there fits the filter"
		}
		return reason + ", which is absent or empty in every selected resource"
	}
	return "the list is absent in every selected resource"
}
