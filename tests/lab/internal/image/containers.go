package image

import "fmt"

const (
	podnetImage  = "lab.test/podnet:1"
	toolboxImage = "lab.test/toolbox:1"
	kubeVIPImage = "ghcr.io/kube-vip/kube-vip:v1.0.1"
)

// container is an image: the layer that all share, and one of its own.
type container struct {
	reference  string
	entrypoint []string
	command    []string
	programs   map[string]string // path in the image to path on the host
	links      map[string]string // path in the image to target
	scripts    string            // a tree under files/containers
}

// containers lists every image that nodes hold. Each node has those of all releases, because during an
// upgrade old nodes run the new kube-proxy and CoreDNS.
func (p parts) containers() ([]container, error) {
	list := []container{
		{reference: podnetImage, entrypoint: []string{"/podnet"}, programs: map[string]string{"podnet": p.podnet}},
		{reference: toolboxImage, command: []string{"serve"}, scripts: "toolbox"},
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
				c.programs, c.scripts = map[string]string{"usr/local/libexec/kube-proxy": r.programs.Path(name)}, name
			case "etcd":
				c.programs = map[string]string{"usr/local/bin/etcd": p.etcd}
				c.links = map[string]string{"usr/local/bin/etcdutl": "etcd"}
			case "coredns":
				c.programs, c.entrypoint = map[string]string{"coredns": p.coreDNS}, []string{"/coredns"}
			case "pause":
				c.scripts, c.entrypoint = name, []string{"/pause"}
			default:
				return nil, fmt.Errorf("kubeadm %s wants %s, which the lab cannot build", r.version, reference)
			}
			list = append(list, c)
		}
	}
	return list, nil
}
