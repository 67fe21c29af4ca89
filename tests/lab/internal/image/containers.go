package image

import (
	"fmt"

	"github.com/slipway/slipway/tests/lab/charts"
)

const (
	toolboxImage       = "lab.test/toolbox:1"
	kubeVIPImage       = "ghcr.io/kube-vip/kube-vip:v1.0.1"
	flannelRepository  = "ghcr.io/flannel-io/flannel"
	flannelCNIImage    = "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1"
	metricsServerImage = "registry.k8s.io/metrics-server/metrics-server:v0.8.1"
)

// container is an image: the layer that all share, any further ones, and one of its own.
type container struct {
	reference  string
	entrypoint []string
	command    []string
	layers     []string          // archives on the host
	programs   map[string]string // path in the image to path on the host
	trees      map[string]string // the same for directories
	links      map[string]string // path in the image to target
	scripts    string            // an embedded tree
}

// containers lists every image that nodes hold. Each node has those of all releases, because during an
// upgrade old nodes run the new kube-proxy and CoreDNS.
func (p parts) containers() ([]container, error) {
	list := []container{
		{reference: toolboxImage, command: []string{"serve"}, scripts: "files/containers/toolbox"},
		{reference: flannelCNIImage, programs: map[string]string{"flannel": p.flannelCNI}},
		{reference: metricsServerImage, entrypoint: []string{"/metrics-server"}, programs: map[string]string{"metrics-server": p.metricsServer}},
	}
	for _, version := range charts.FlannelVersions {
		list = append(list, container{reference: flannelRepository + ":" + version, programs: map[string]string{"opt/bin/flanneld": p.flannel}})
	}
	if p.kubeVIP != "" {
		list = append(list, container{
			reference: kubeVIPImage, entrypoint: []string{"/kube-vip"}, programs: map[string]string{"kube-vip": p.kubeVIP},
		})
	}
	for _, r := range p.releases {
		for _, reference := range r.images {
			c := container{reference: reference}
			switch name := component(reference); name {
			case "kube-apiserver", "kube-controller-manager", "kube-scheduler":
				c.programs = map[string]string{"usr/local/bin/" + name: r.programs.Path(name)}
			case "kube-proxy":
				c.programs, c.scripts = map[string]string{"usr/local/libexec/kube-proxy": r.programs.Path(name)}, "files/containers/kube-proxy"
			case "etcd":
				c.programs = map[string]string{"usr/local/bin/etcd": r.etcd}
				c.links = map[string]string{"usr/local/bin/etcdutl": "etcd"}
			case "coredns":
				c.programs, c.entrypoint = map[string]string{"coredns": p.coreDNS}, []string{"/coredns"}
			case "pause":
				c.scripts, c.entrypoint = "files/containers/pause", []string{"/pause"}
			default:
				return nil, fmt.Errorf("kubeadm %s wants %s, which the lab cannot build", r.version, reference)
			}
			list = append(list, c)
		}
	}
	return list, nil
}
