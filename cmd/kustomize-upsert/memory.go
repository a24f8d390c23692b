package main

import (
	"os"
	"runtime/debug"
	"time"
)

// ballast counts as live memory, and so spaces out the collections when little else lives. That saves
// a quarter of the time on a thousand resources. It is made first and never touched, so it takes no real memory.
var ballast []byte //nolint:unused // It only has to be reachable.

// tuneCollector fits the garbage collector to parsing, which makes much garbage and little that lives.
// A small run ends before the first collection. In a longer one, what lives is mostly the input, which is
// cheap to collect around, so collections come early and the peak stays near the input's size.
func tuneCollector() {
	if limit, limited := heapLimit(); limited && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit) // The library then refuses what would not fit.
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(450) // The first collection comes at that share of 4 MB.
	ballast = make([]byte, 8<<20)
	time.AfterFunc(5*time.Millisecond, func() { debug.SetGCPercent(50) })
}
