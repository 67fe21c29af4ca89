// Package image builds the lab's templates: a Debian root filesystem, a layer with one Kubernetes release,
// and a containerd store that already holds every container image.
package image

import (
	"context"
	"embed"
	"os/exec"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/site"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// revision is part of each recipe here. Raise it when this package's code changes what it builds.
const revision = "2"

//go:embed files
var files embed.FS

// Template is what a guest boots from.
type Template struct {
	Layers []string // read-only directories, topmost first
	Store  string   // a containerd root
}

// parts are the paths of everything that templates are assembled from.
type parts struct {
	debian        cache.Entry
	containerd    cache.Entry // a layer
	releases      []release
	coreDNS       string
	flannel       string
	flannelCNI    string
	metricsServer string
	rpctool       string
	kubeVIP       string // optional
}

// template puts layers, topmost first, on those that every template has.
func (p parts) template(store cache.Entry, layers ...cache.Entry) Template {
	t := Template{Store: string(store)}
	for _, layer := range slices.Concat(layers, []cache.Entry{p.containerd, p.debian}) {
		t.Layers = append(t.Layers, string(layer))
	}
	return t
}

// Prepare builds what is missing, and returns the templates of the given Kubernetes versions by name.
// All hold the images of the given versions of Cilium.
func Prepare(ctx context.Context, w tools.Workshop, versions []string, cilium []tools.Cilium) (map[string]Template, error) {
	p, err := gather(ctx, w, versions)
	if err != nil {
		return nil, err
	}
	store, err := buildStore(ctx, w.Cache, p)
	if err == nil && len(cilium) > 0 {
		store, err = addCilium(ctx, w.Cache, p, store, cilium)
	}
	if err != nil {
		return nil, err
	}
	templates := map[string]Template{}
	for _, r := range p.releases {
		node, err := buildNodeLayer(ctx, w.Cache, r, p.rpctool)
		if err != nil {
			return nil, err
		}
		name := "debian-kube-" + r.version
		templates[name] = p.template(store, node)
		if r.version != site.Kubernetes {
			continue
		}
		ignition, err := buildIgnitionLayer(ctx, w.Cache)
		if err != nil {
			return nil, err
		}
		templates[ignitionTemplate] = p.template(store, ignition, node)
		// With the node's layer on top, Kubernetes is back, as in a template from image-builder.
		templates[ignitionTemplate+"-kube"] = p.template(store, node, ignition)
		for _, fault := range faults {
			layer, err := buildFaultLayer(ctx, w.Cache, fault)
			if err != nil {
				return nil, err
			}
			templates[name+"-"+fault.name] = p.template(store, layer, node)
		}
	}
	return templates, nil
}

func gather(ctx context.Context, w tools.Workshop, versions []string) (parts, error) {
	p := parts{releases: make([]release, len(versions))}
	p.kubeVIP, _ = exec.LookPath("kube-vip")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { p.debian, err = buildDebian(ctx, w.Cache); return })
	group.Go(func() (err error) { p.containerd, err = buildContainerdLayer(ctx, w); return })
	group.Go(func() (err error) { p.flannel, err = w.Build(ctx, tools.Flannel); return })
	group.Go(func() (err error) { p.metricsServer, err = w.Build(ctx, tools.MetricsServer); return })
	group.Go(func() (err error) { p.coreDNS, err = w.Build(ctx, tools.CoreDNS); return })
	group.Go(func() (err error) { p.rpctool, err = w.BuildOwn(ctx, "vmware-rpctool"); return })
	group.Go(func() (err error) { p.flannelCNI, err = w.BuildOwn(ctx, "flannel-cni"); return })
	group.Go(func() (err error) {
		for i, version := range versions {
			p.releases[i], err = fetchRelease(ctx, w, version)
			if err != nil {
				return err
			}
		}
		return nil
	})
	err := group.Wait()
	return p, err
}
