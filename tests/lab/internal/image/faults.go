package image

import (
	"context"
	"path/filepath"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

// fault is a template that cannot make a working node. It lacks a file, or else adds the tree files/NAME.
type fault struct{ name, lacks string }

var faults = []fault{
	{name: "broken"},    // fails kubeadm's preflight
	{name: "crashing"},  // fails only after it
	{name: "nonetwork"}, // turns Ready and starts pods, which no other node reaches
	{name: "nobridge", lacks: "usr/lib/cni/bridge"}, // turns Ready, and can give no pod a network
}

func buildFaultLayer(ctx context.Context, c cache.Cache, f fault) (cache.Entry, error) {
	recipe := f.lacks
	if recipe == "" {
		var err error
		recipe, err = cache.Digest(files, "files/"+f.name)
		if err != nil {
			return "", err
		}
	}
	entry := c.Entry(f.name, revision, recipe)
	return entry, entry.Ensure(ctx, "assemble the "+f.name+" template", func(step *progress.Step, dir string) error {
		if f.lacks != "" {
			return whiteOut(ctx, step, filepath.Join(dir, f.lacks))
		}
		return unpack("files/"+f.name, dir)
	})
}
