//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when root edits a user's checkout. Other users may not give a file away,
// and then it is theirs, as after any editor.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}
