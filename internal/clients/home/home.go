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

// Write writes the file that Reference names, and returns its path. Like the plugin, it takes the home directory
// from the account and not from HOME.
func Write(content []byte, folder, name string) (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("finding the home directory: %w; set USER and HOME", err)
	}
	file := filepath.Join(account.HomeDir, Directory, folder, name)
	return file, Replace(file, content)
}

// Replace writes a file atomically, readable only by the user.
func Replace(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".part")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	err = errors.Join(err, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
