package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// errDash keeps a habit of other programs from leaving a file that is hard to name and holds a secret.
var errDash = errors.New("this command works on a file, and - does not stand for standard input or output; name a file")

// writeNew makes a file that only its owner can read.
func writeNew(path string, content []byte) error {
	if path == "-" {
		return errDash
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; remove it, or choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// written is the result of a command that writes a file.
type written struct {
	File    string    `json:"file"`
	Expires time.Time `json:"expires,omitzero"`
}
