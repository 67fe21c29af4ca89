package kit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// WriteFiles puts the files that dir lacks there, and returns their paths. It writes none if one is there with another
// content. It follows no link out of dir.
func WriteFiles(dir string, files []File) (written []string, err error) {
	if err := checkPaths(files); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	var lacking []File
	for _, file := range files {
		switch present, err := root.ReadFile(file.Path); {
		case errors.Is(err, fs.ErrNotExist):
			lacking = append(lacking, file)
		case err != nil:
			return nil, fmt.Errorf("the backup's file %s cannot go here: %w; recover in an empty directory", file.Path, err)
		case !bytes.Equal(present, file.Content):
			return nil, fmt.Errorf("%s exists, and differs from the backup's; move it away, or recover in an empty directory", file.Path)
		}
	}
	for _, file := range lacking {
		if err := writeWhole(root, file); err != nil {
			return written, err
		}
		written = append(written, file.Path)
	}
	return written, nil
}

// writeWhole leaves no part of a file under its name, which the run after a kill would take for the user's.
func writeWhole(root *os.Root, file File) error {
	if err := root.MkdirAll(path.Dir(file.Path), 0o755); err != nil {
		return err
	}
	draft := path.Join(path.Dir(file.Path), ".slipway-partial")
	if err := root.WriteFile(draft, file.Content, 0o600); err != nil {
		return err
	}
	return root.Rename(draft, file.Path)
}
