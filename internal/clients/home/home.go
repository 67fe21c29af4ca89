// Package home keeps the files through which Slipway's provider speaks to Pulumi's other plugins. None holds a
// credential that outlasts a run.
package home

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
)

// Directory is in the user's home.
const Directory = ".slipway"

// Reference names a file as the Kubernetes plugin takes it on any machine.
func Reference(folder, name string) string { return path.Join("~", Directory, folder, name) }

// Write writes that file, and returns its path. The plugin goes by the account and not by HOME, and so does this.
func Write(content []byte, folder, name string) (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("finding the home directory: %w; set USER and HOME", err)
	}
	file := filepath.Join(account.HomeDir, Directory, folder, name)
	return file, Replace(file, content)
}

// Replace writes a file that only the user can read, and lets no concurrent run see a part of it.
func Replace(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(file), ".part")
	if err != nil {
		return err
	}
	_, err = part.Write(content)
	if err = errors.Join(err, part.Close()); err == nil {
		err = os.Rename(part.Name(), file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(part.Name()))
	}
	return nil
}
