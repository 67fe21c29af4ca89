package machine

// Volume is data that lies on nodes' own disks, and is destroyed with their VMs.
type Volume struct {
	// Name is a PersistentVolume's, or the path of a directory that a pod mounts as a hostPath.
	Name string
	// User is the claim or the pod, such as "the claim shop/data-db-0".
	User string
	// Nodes hold it, and are sorted.
	Nodes []string
	// Unsure says that nothing shows which of Nodes do.
	Unsure bool
}
