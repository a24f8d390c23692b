package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func (c *command) install() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	home, err := pluginHome()
	if err != nil {
		return err
	}
	path := filepath.Join(home, "groq.io", "v1alpha1", "upserttransformer", "UpsertTransformer")
	err = writeProgram(path, program)
	if runtime.GOOS == "windows" && err == nil {
		// kustomize looks for the bare name, but Windows runs the one with an extension.
		err = writeProgram(path+".exe", program)
	}
	if err == nil {
		c.print("installed " + path + "\n")
	}
	return err
}

// pluginHome prefers a home that exists, since kustomize reads only the first that it finds.
func pluginHome() (string, error) {
	if home := os.Getenv(konfig.KustomizePluginHomeEnv); home != "" {
		return filepath.Abs(home)
	}
	if home, err := konfig.DefaultAbsPluginHome(filesys.MakeFsOnDisk()); err == nil {
		return home, nil
	}
	config := os.Getenv(konfig.XdgConfigHomeEnv)
	user, err := os.UserHomeDir()
	if config == "" && err != nil {
		return "", errors.New("there is no home directory; set " + konfig.KustomizePluginHomeEnv)
	}
	config = cmp.Or(config, filepath.Join(user, konfig.XdgConfigHomeEnvDefault))
	return filepath.Join(config, konfig.ProgramName, konfig.RelPluginHome), nil
}

// writeProgram replaces path in one step, so that a running build never sees half a program.
func writeProgram(path string, program []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp, err := writeBeside(path, program, 0o755, nil)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp) }()
	return os.Rename(temp, path)
}
