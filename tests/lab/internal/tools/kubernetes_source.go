package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

func kubernetesDir(version string) string { return "kubernetes-" + minor(version) }

func (w Workshop) pinsKubernetes(release string) bool {
	pins, err := os.ReadFile(filepath.Join(w.toolModule(kubernetesDir(release)), "go.mod"))
	return err == nil && strings.Contains(string(pins), "k8s.io/kubernetes "+release+"\n")
}

// kubernetesModule is all of Kubernetes' programs in one, which reports the version as a release does.
func kubernetesModule(version string) Module {
	m := Module{
		program: "hyperkube-" + version, dir: kubernetesDir(version), pkg: ".",
		// Most of Kubernetes' own code runs seldom. What every request passes through stays optimised.
		gcflags: []string{"k8s.io/...=" + unoptimised, "k8s.io/apimachinery/...=-dwarf=false"},
	}
	major, second, _ := strings.Cut(minor(version), ".")
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		m.stamps = append(m.stamps, pkg+".gitVersion="+version, pkg+".gitMajor="+major, pkg+".gitMinor="+second,
			pkg+".gitTreeState=clean", pkg+".gitCommit="+strings.Repeat("0", 40))
	}
	return m
}

func (w Workshop) buildKubernetes(ctx context.Context, version string) (cache.Entry, error) {
	program, err := w.Build(ctx, kubernetesModule(version))
	if err != nil {
		return "", err
	}
	entry := w.Cache.Entry("kubernetes-"+version, append([]string{program}, kubernetesPrograms...)...)
	return entry, entry.Ensure(ctx, "name the programs of "+version, func(_ *progress.Step, dir string) error {
		for _, name := range kubernetesPrograms {
			if err := os.Link(program, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}
