package image

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"strconv"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

type release struct {
	version  string
	programs cache.Entry
	images   []string // as its kubeadm names them
	etcd     string   // a program of the minor version that its kubeadm asks for
}

func fetchRelease(ctx context.Context, w tools.Workshop, version string) (release, error) {
	programs, err := w.Kubernetes(ctx, version)
	if err != nil {
		return release{}, err
	}
	list, err := exec.CommandContext(ctx, programs.Path("kubeadm"), "config", "images", "list", "--kubernetes-version", version).Output()
	if err != nil {
		return release{}, fmt.Errorf("ask kubeadm %s for its images: %w", version, err)
	}
	r := release{version: version, programs: programs, images: strings.Fields(string(list))}
	_, tag, _ := strings.Cut(path.Base(r.image("etcd")), ":")
	r.etcd, err = w.Etcd(ctx, tag)
	return r, err
}

// refusesCgroupV1 is true from Kubernetes 1.35 on.
func (r release) refusesCgroupV1() bool {
	minor, _ := strconv.Atoi(strings.Split(r.version, ".")[1]) // the version has been parsed before
	return minor >= 35
}

// component is "etcd" for any tag of any registry's etcd image.
func component(reference string) string {
	name, _, _ := strings.Cut(path.Base(reference), ":")
	return name
}

func (r release) image(name string) string {
	for _, reference := range r.images {
		if component(reference) == name {
			return reference
		}
	}
	return ""
}
