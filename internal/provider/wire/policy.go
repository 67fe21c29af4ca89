package wire

// FoundationInputs show policy packs, before anything is made, what no other resource has until VMs exist.
type FoundationInputs struct {
	// FirstBoot has, by pool, the files and commands that a hook adds, as one text.
	FirstBoot map[string]string `json:"firstBoot,omitempty"`
	Secrets   []AddonSecret     `json:"secrets,omitempty"`
}

// Secret is what a Kubernetes Secret holds.
type Secret struct {
	Data       map[string]string `json:"data,omitempty"`
	StringData map[string]string `json:"stringData,omitempty"`
}

// AddonSecret is one in an add-on's manifest.
type AddonSecret struct {
	Addon string `json:"addon"`
	Secret
}
