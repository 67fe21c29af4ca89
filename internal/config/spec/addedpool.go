package spec

// NotForAddedPool are the cluster's keys that a pool which is added on its own neither inherits nor may state.
var NotForAddedPool = []string{
	"name", "endpoint", "controlPlane", "workerPools", "cni", "addons", "cloudProvider", "csi", "serviceAccounts", "iam", "certificates", "restore",
}
