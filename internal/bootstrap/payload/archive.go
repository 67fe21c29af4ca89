package payload

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"slices"
	"strings"
)

//go:embed common.sh
var commonScript []byte

type file struct {
	path string
	mode int64
	data []byte
}

func secret(path, data string) file { return file{path, 0o600, []byte(data)} }

// pack makes a tar of a script, its own files, and those that it installs before and after its main step.
// The maintenance agent's files, if there are any, are installed ahead of all that.
func pack(script []byte, files, agent, before, after []file) ([]byte, error) {
	installed := map[string][]file{"before.tar": before, "after.tar": after}
	if len(agent) > 0 {
		installed["maintenance.tar"] = agent
		script = slices.Concat(maintenanceScript, script)
	}
	files = append(files, file{"run", 0o700, slices.Concat(commonScript, script)})
	for name, contents := range installed {
		inner, err := writeTar(contents)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o600, inner})
	}
	return writeTar(files)
}

// Compress gzips an archive, which is how the guest expects it.
func Compress(archive []byte) ([]byte, error) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write(archive); err != nil {
		return nil, err
	}
	err := zipper.Close()
	return zipped.Bytes(), err
}

// writeTar writes no directories, so unpacking leaves the modes of the host's own alone.
func writeTar(files []file) ([]byte, error) {
	// Each file takes a header and up to a block of padding, and two blocks end the archive.
	const block = 512
	size := 2 * block
	for _, f := range files {
		size += len(f.data) + 2*block
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size))
	archive := tar.NewWriter(buffer)
	for _, f := range files {
		header := &tar.Header{Name: strings.TrimPrefix(f.path, "/"), Mode: f.mode, Size: int64(len(f.data))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buffer.Bytes(), err
}
