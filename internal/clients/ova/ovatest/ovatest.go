// Package ovatest makes small OVAs.
package ovatest

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

// Disk is what the one disk file holds.
const Disk = "the disk's blocks"

//go:embed node.ovf
var descriptor string

// Descriptor is that of an EFI machine with a 10 GiB disk, hardware version 13, and vApp properties that travel
// by ISO. The edits are pairs of old and new text.
func Descriptor(edits ...string) string { return strings.NewReplacer(edits...).Replace(descriptor) }

// Pack returns an OVA of that descriptor.
func Pack(t *testing.T, edits ...string) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range [][2]string{{"node.ovf", Descriptor(edits...)}, {"node.mf", "\n"}, {"node.vmdk", Disk}} {
		must.Succeed(t, archive.WriteHeader(&tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))}))
		_, err := archive.Write([]byte(file[1]))
		must.Succeed(t, err)
	}
	must.Succeed(t, archive.Close())
	return packed.Bytes()
}

// Write returns the path of a new file.
func Write(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "node.ova")
	must.Succeed(t, os.WriteFile(path, content, 0o600))
	return path
}
