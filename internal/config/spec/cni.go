package spec

import (
	"net/url"
	"strings"
)

// CNIType says which pod network is installed.
type CNIType string

// The pod networks.
const (
	CNICilium  CNIType = "cilium"
	CNICalico  CNIType = "calico"
	CNIFlannel CNIType = "flannel"
	CNIChart   CNIType = "chart"
	CNINone    CNIType = "none"
)

// CNI is the pod network: a preset, any Helm chart, or none.
type CNI struct {
	// Type is a preset, any Helm chart, or none. With an external control plane it is none unless it is stated. A live
	// cluster's changes only with ChangeFrom.
	Type    CNIType `json:"type,omitempty" change:"inPlace"`
	Cilium  *Preset `json:"cilium,omitempty"`
	Calico  *Preset `json:"calico,omitempty"`
	Flannel *Preset `json:"flannel,omitempty"`
	Chart   *Chart  `json:"chart,omitempty"`
	// ChangeFrom is the type that a live cluster's pod network may be switched from. Its running pods lose their network.
	ChangeFrom CNIType `json:"changeFrom,omitempty" change:"inPlace"`
}

// Preset adjusts a built-in chart.
type Preset struct {
	// Repository replaces the chart's own. It is an http, https or oci URL.
	Repository string `json:"repository,omitempty" secret:"true" change:"inPlace"`
	// Version is the chart's. Left out, a new cluster gets one that fits its Kubernetes, and a live one keeps its own.
	Version string `json:"version,omitempty" change:"inPlace"`
	// Values are merged over the preset's.
	Values Values `json:"values,omitempty" change:"inPlace"`
	// ChangePortFrom is the UDP port that a live cluster's tunnels may be moved from. Pods on different nodes are cut off meanwhile.
	ChangePortFrom int `json:"changePortFrom,omitempty" change:"inPlace"`
}

// Chart is a Helm chart.
type Chart struct {
	// Name is a chart in Repository, an oci:// reference, or a path from the project's root.
	Name string `json:"name" secret:"true" change:"inPlace"`
	// Repository is an http or https URL.
	Repository string `json:"repository,omitempty" secret:"true" change:"inPlace"`
	// Version is a version or a range. Left out, the newest is installed, and later updates keep it.
	Version string `json:"version,omitempty" change:"inPlace"`
	// Namespace defaults to kube-system for the pod network, and to an add-on's name.
	Namespace string `json:"namespace,omitempty" plain:"true" change:"inPlace"`
	// Values are given to Helm.
	Values Values `json:"values,omitempty" change:"inPlace"`
}

// Values are Helm values, whose shape only the chart knows.
type Values map[string]any

func (k *checker) cni(c CNI) {
	checkChoice(k, "cni.type", c.Type, cniTypes)
	if c.ChangeFrom != "" {
		checkChoice(k, "cni.changeFrom", c.ChangeFrom, cniTypes)
	}
	k.variant("cni", string(c.Type), string(CNICilium), c.Cilium != nil)
	k.variant("cni", string(c.Type), string(CNICalico), c.Calico != nil)
	k.variant("cni", string(c.Type), string(CNIFlannel), c.Flannel != nil)
	k.variant("cni", string(c.Type), string(CNIChart), c.Chart != nil)
	for _, preset := range []*Preset{c.Cilium, c.Calico, c.Flannel} {
		if preset != nil && preset.Repository != "" && !strings.HasPrefix(preset.Repository, "oci://") && k.sound("cni") {
			k.webURL("cni."+string(c.Type)+".repository", preset.Repository)
		}
		// Helm also takes a range, down to a lone wildcard.
		if preset != nil && preset.Version != "" && !strings.ContainsAny(preset.Version, "0123456789*xX") && k.sound("cni") {
			k.fail("cni."+string(c.Type)+".version", quote(preset.Version)+" is not a chart's version", "give its number, or leave it out")
		}
		if preset != nil && (preset.ChangePortFrom < 0 || preset.ChangePortFrom > 65535) && k.sound("cni") {
			k.fail("cni."+string(c.Type)+".changePortFrom", "is not a port", "give the port that the tunnels use now, or leave it out")
		}
	}
	if c.Type != CNIChart {
		return
	}
	if c.Chart == nil || c.Chart.Name == "" {
		k.fail("cni.chart.name", "is required, because cni.type is chart", "give a chart in cni.chart.repository, an oci:// reference or a path")
	}
	if c.Chart != nil {
		k.chart("cni.chart", *c.Chart)
	}
}

func (k *checker) chart(path string, chart Chart) {
	if chart.Name == "" {
		k.fail(path+".name", "is required", "give a chart in "+path+".repository, an oci:// reference or a path")
	}
	k.dnsLabel(path+".namespace", chart.Namespace)
	if chart.Repository == "" {
		return
	}
	// The URL stays out of the messages, since it may hold a password.
	if u, err := url.Parse(chart.Repository); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		k.fail(path+".repository", "is not an http or https URL", "give the repository's URL; an oci:// reference goes whole in "+path+".name")
	} else if name := chart.Name; strings.Contains(name, "://") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") {
		k.fail(path+".repository", "does not apply, because "+path+".name is a path or a URL", "remove it, or name a chart in the repository")
	}
}
