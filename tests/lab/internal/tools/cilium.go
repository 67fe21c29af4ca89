package tools

import (
	"context"

	"github.com/slipway/slipway/tests/lab/internal/progress"
)

const ciliumModule = "github.com/cilium/cilium"

// CiliumVersions each have a module under tests/lab/tools. They include the one that the preset gives the lab's Kubernetes.
var CiliumVersions = []string{"1.19.7"}

// Cilium is one version's programs.
type Cilium struct {
	Version string
	// Source is the directory in Go's module cache, which also has the chart, its scripts and the BPF programs.
	Source string
	// Programs has each program's path, by the name that the chart calls it.
	Programs map[string]string
}

// ciliumPackages has each program's package.
var ciliumPackages = map[string]string{
	"cilium-agent":            "daemon",
	"cilium-operator-generic": "operator",
	"cilium-cni":              "plugins/cilium-cni",
	"cilium-dbg":              "cilium-dbg",
	"cilium-health-responder": "cilium-health/responder",
	"cilium-mount":            "tools/mount",
	"cilium-sysctlfix":        "tools/sysctlfix",
}

func ciliumDir(version string) string { return "cilium-" + minor(version) }

// Cilium builds what the cache lacks of one of CiliumVersions.
func (w Workshop) Cilium(ctx context.Context, version string) (Cilium, error) {
	c := Cilium{Version: version, Programs: map[string]string{}}
	err := progress.Do("download Cilium "+version, func(step *progress.Step) (err error) {
		c.Source, err = fetchModule(ctx, step, w.toolModule(ciliumDir(version)), ciliumModule)
		return err
	})
	if err != nil {
		return c, err
	}
	for name, pkg := range ciliumPackages {
		c.Programs[name], err = w.Build(ctx, Module{
			program: name, dir: ciliumDir(version), pkg: ciliumModule + "/" + pkg, gcflags: hasty,
			// Without this tag the operator hands out no pod subnets.
			tags: "ipam_provider_operator",
			// Cilium reads its version only if a commit and a date follow.
			stamps: []string{"'" + ciliumModule + "/pkg/version.ciliumVersion=" + version + " 0000000 1970-01-01T00:00:00Z'"},
		})
		if err != nil {
			return c, err
		}
	}
	return c, nil
}
