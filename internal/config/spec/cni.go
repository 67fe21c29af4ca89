package spec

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
	Type    CNIType `json:"type,omitempty"`
	Cilium  *Preset `json:"cilium,omitempty"`
	Calico  *Preset `json:"calico,omitempty"`
	Flannel *Preset `json:"flannel,omitempty"`
	Chart   *Chart  `json:"chart,omitempty"`
	// ChangeFrom is the type that a live cluster's pod network may be switched from. Its running pods lose their network.
	ChangeFrom CNIType `json:"changeFrom,omitempty"`
}

// Preset adjusts a built-in chart.
type Preset struct {
	// Repository replaces the chart's own. It is an http, https or oci URL.
	Repository string `json:"repository,omitempty" secret:"true"`
	// Version is the chart's. Left out, a new cluster gets one that fits its Kubernetes, and a live one keeps its own.
	Version string `json:"version,omitempty"`
	// Values are merged over the preset's.
	Values Values `json:"values,omitempty"`
	// ChangePortFrom is the UDP port that a live cluster's tunnels may be moved from. Pods on different nodes are cut off meanwhile.
	ChangePortFrom int `json:"changePortFrom,omitempty"`
}

// Chart is a Helm chart.
type Chart struct {
	// Name is a chart in Repository, an oci:// reference, or a path from the project's root.
	Name string `json:"name" secret:"true"`
	// Repository is an http or https URL.
	Repository string `json:"repository,omitempty" secret:"true"`
	// Version defaults to the newest.
	Version string `json:"version,omitempty"`
	// Namespace defaults to kube-system for the pod network, and to an add-on's name.
	Namespace string `json:"namespace,omitempty" plain:"true"`
	// Values are given to Helm.
	Values Values `json:"values,omitempty"`
}

// Values are Helm values, whose shape only the chart knows.
type Values map[string]any
