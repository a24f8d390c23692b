//go:build linux

// Command bench holds what the benchmarks in this folder need a separate process for.
//
//	bench                    a kio.ByteReadWriter round trip that changes nothing
//	bench PROGRAM [ARG...]   runs the program, then prints its seconds and peak bytes on standard error
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"sigs.k8s.io/kustomize/kyaml/kio"
)

func main() {
	work := roundTrip
	if len(os.Args) > 1 {
		work = measure
	}
	if err := work(); err != nil {
		log.Fatal(err)
	}
}

func roundTrip() error {
	rw := &kio.ByteReadWriter{Reader: os.Stdin, Writer: os.Stdout}
	nodes, err := rw.Read()
	if err != nil {
		return err
	}
	return rw.Write(nodes)
}

// measure is a process of its own because Linux starts a child's peak memory at its parent's.
func measure() error {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(os.Stderr, time.Since(start).Seconds(), 1024*cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	return err
}
