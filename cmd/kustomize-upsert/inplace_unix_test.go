//go:build unix

package main

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
)

func TestSignalBeforeTheFirstRenameCancels(t *testing.T) {
	t.Cleanup(func() { stage = stageBeside })
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		files := map[string]string{"c": addToAll, "a.yaml": plain, "b.yaml": plain}
		inFolder(t, files)
		// This also undoes an ignore that the test has inherited.
		arrived := make(chan os.Signal, 1)
		signal.Notify(arrived, s)
		stage = func(f *file) (string, error) {
			if f.Name == "b.yaml" {
				must(0, syscall.Kill(os.Getpid(), s))
				<-arrived
				signal.Stop(arrived) // It waits until the signal has reached every channel.
			}
			return stageBeside(f)
		}
		refused(t, call("", "-w", "c", "."), "interrupted", "no file was changed")
		same(t, "files after "+s.String(), files, folder())
	}
}

func TestOwnerIsKept(t *testing.T) {
	inFolder(t, map[string]string{"c": addToAll, "a.yaml": plain})
	if err := os.Chown("a.yaml", 1234, 5678); err != nil {
		t.Skip("only root may give a file away")
	}
	same(t, "outcome", outcome{Stdout: "a.yaml\n"}, call("", "-w", "c", "a.yaml"))
	stat := must(os.Stat("a.yaml")).Sys().(*syscall.Stat_t)
	same(t, "owner", [2]uint32{1234, 5678}, [2]uint32{stat.Uid, stat.Gid})
}
