//go:build linux || darwin

package main

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// keepOwner matters when root edits a user's checkout. Other users may not give a file away,
// and then it is theirs, as after any editor.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}

// heapLimit returns how much of the address space that ulimit -v allows is left for the heap.
// The Go runtime, and the C library for each thread, reserve most of 2 GB without using it.
func heapLimit() (bytes int64, limited bool) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur > 1<<50 {
		return 0, false
	}
	reserved := int64(1470+72*runtime.GOMAXPROCS(0)) << 20
	return max(int64(limit.Cur)-reserved, 100<<20), true
}
