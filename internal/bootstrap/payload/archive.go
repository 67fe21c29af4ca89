package payload

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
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

// pack makes a gzipped tar of a script, its own files, and those that it installs before and after its main step.
// The maintenance agent's files, if there are any, are installed ahead of all that.
func pack(script []byte, files, agent, before, after []file) ([]byte, error) {
	installed := map[string][]file{"before.tar": before, "after.tar": after}
	if len(agent) > 0 {
		installed["maintenance.tar"] = agent
		script = slices.Concat(maintenanceScript, script)
	}
	files = append(files, file{"run", 0o700, slices.Concat(commonScript, script)})
	for name, contents := range installed {
		var inner bytes.Buffer
		if err := writeTar(&inner, contents); err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o600, inner.Bytes()})
	}

	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	if err := writeTar(zipper, files); err != nil {
		return nil, err
	}
	err := zipper.Close()
	return archive.Bytes(), err
}

// writeTar writes no directories, so unpacking leaves the modes of the host's own alone.
func writeTar(w io.Writer, files []file) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		header := &tar.Header{Name: strings.TrimPrefix(f.path, "/"), Mode: f.mode, Size: int64(len(f.data))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
