package image

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/tools"
)

func fetchRelease(ctx context.Context, w tools.Workshop, version string) (release, error) {
	programs, err := w.Kubernetes(ctx, version)
	if err != nil {
		return release{}, err
	}
	list, err := exec.CommandContext(ctx, programs.Path("kubeadm"), "config", "images", "list", "--kubernetes-version", version).Output()
	if err != nil {
		return release{}, fmt.Errorf("ask kubeadm %s for its images: %w", version, err)
	}
	return release{version: version, programs: programs, images: strings.Fields(string(list))}, nil
}

// component is "etcd" for any tag of any registry's etcd image.
func component(reference string) string {
	name, _, _ := strings.Cut(path.Base(reference), ":")
	return name
}

func (r release) pauseImage() string {
	for _, reference := range r.images {
		if component(reference) == "pause" {
			return reference
		}
	}
	return ""
}
