package spec

// The limits are far above real use. They keep a mistake, such as a wrong file, from taking long to refuse.
const (
	// MaxBytes bounds a stack file, and the JSON text of a cluster.
	MaxBytes = 1 << 20
	// MaxPools bounds the number of worker pools.
	MaxPools = 100
	// MaxDomains bounds the number of failure domains.
	MaxDomains = 16
	// MaxNodes is the largest cluster that Kubernetes supports.
	MaxNodes = 5000
	// MaxEntries bounds each list and mapping, apart from Helm values.
	MaxEntries = 256
	// MaxDepth bounds the nesting of a stack file, and of the YAML and JSON inside its settings.
	MaxDepth = 100

	// maxRepeated bounds what aliases add to a kubeconfig, and to all manifests together.
	maxRepeated = 1 << 20
	maxProblems = 200
)
