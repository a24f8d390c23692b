//go:build !linux && !darwin

package main

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}

func heapLimit() (int64, bool) { return 0, false }
