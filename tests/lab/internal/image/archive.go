package image

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// sharedLayer is written by the script shared-layer.
const sharedLayer = "shared.tar"

// archiveEntry and imageConfig are the parts of the "docker save" format that containerd needs.
type archiveEntry struct {
	Config   string
	RepoTags []string
	Layers   []string
}

type imageConfig struct {
	Architecture string `json:"architecture"`
	OS           string `json:"os"`
	Config       struct {
		Env        []string
		Entrypoint []string `json:",omitempty"`
		Cmd        []string `json:",omitempty"`
		Labels     map[string]string
	} `json:"config"`
	RootFS struct {
		Type    string   `json:"type"`
		DiffIDs []string `json:"diff_ids"`
	} `json:"rootfs"`
}

// writeArchive completes a directory that holds the shared layer, so that its tar can be imported.
func writeArchive(ctx context.Context, step *progress.Step, dir string, containers []container) error {
	var manifest []archiveEntry
	for i, c := range containers {
		entry := archiveEntry{
			Config:   fmt.Sprintf("%d.json", i),
			RepoTags: []string{c.reference},
			Layers:   []string{sharedLayer},
		}
		for _, layer := range c.layers {
			entry.Layers = append(entry.Layers, filepath.Base(layer))
			if err := install(ctx, step, dir, layer); err != nil {
				return err
			}
		}
		own := fmt.Sprintf("%d.tar", i)
		entry.Layers = append(entry.Layers, own)
		if err := writeLayer(ctx, step, c, filepath.Join(dir, own)); err != nil {
			return err
		}
		config := imageConfig{Architecture: runtime.GOARCH, OS: "linux"}
		config.Config.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"}
		config.Config.Entrypoint, config.Config.Cmd = c.entrypoint, c.command
		config.Config.Labels = map[string]string{"lab.test/reference": c.reference} // gives each tag its own ID
		config.RootFS.Type = "layers"
		for _, layer := range entry.Layers {
			id, err := diffID(filepath.Join(dir, layer))
			if err != nil {
				return err
			}
			config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, id)
		}
		if err := writeJSON(filepath.Join(dir, entry.Config), config); err != nil {
			return err
		}
		manifest = append(manifest, entry)
	}
	return writeJSON(filepath.Join(dir, "manifest.json"), manifest)
}

func diffID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}

func writeJSON[T imageConfig | []archiveEntry](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
