//go:build linux

package guest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/image"
)

// disk is the directory that holds all that a guest has written.
type disk string

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

func (d disk) upper() string      { return d.path("upper") }
func (d disk) work() string       { return d.path("work") }
func (d disk) root() string       { return d.path("root") }
func (d disk) containerd() string { return d.path("containerd") } // overlays cannot be written on an overlay
func (d disk) socket() string     { return d.path("vmx") }

// prepare readies the disk for a boot, and returns the read-only layers under it.
func (d disk) prepare(template image.Template, uuid string) ([]string, error) {
	layers, err := os.ReadFile(d.path("layers"))
	if errors.Is(err, fs.ErrNotExist) {
		layers = []byte(strings.Join(template.Layers, "\n"))
		err = d.create(template, uuid)
		if err == nil {
			err = os.WriteFile(d.path("layers"), layers, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	// A volatile overlay leaves a mark in its work directory that refuses the next mount.
	for _, stale := range []string{d.work(), d.socket()} {
		if err := os.RemoveAll(stale); err != nil {
			return nil, err
		}
	}
	return strings.Split(string(layers), "\n"), os.Mkdir(d.work(), 0o755)
}

func (d disk) create(template image.Template, uuid string) error {
	if err := os.RemoveAll(string(d)); err != nil {
		return err
	}
	for _, dir := range []string{d.root(), filepath.Join(d.upper(), "etc")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	machineID := strings.ReplaceAll(uuid, "-", "") + "\n"
	if err := os.WriteFile(filepath.Join(d.upper(), "etc/machine-id"), []byte(machineID), 0o444); err != nil {
		return err
	}
	return image.CopyStore(template.Store, d.containerd())
}
