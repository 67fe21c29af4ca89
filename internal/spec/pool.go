package spec

// ControlPlanePool is the control plane's name among the pools. No worker pool may take it.
const ControlPlanePool = "cp"

// Pool is the control plane or a worker pool, with everything that it inherits filled in.
type Pool struct {
	Name string
	// Field is the pool's path in the stack file, for messages.
	Field string
	// Machines has Replicas set. Its Network has Addresses, or DHCP set, never both.
	Machines
	KubernetesVersion Version
	MaxSurge          int
	MaxUnavailable    int
}

// IsControlPlane tells the control plane from the worker pools.
func (p Pool) IsControlPlane() bool { return p.Name == ControlPlanePool }
