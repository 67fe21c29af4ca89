package maintenance

const (
	// Etcd asks the machine's etcd member for its status, or to compact, defragment or clear an alarm. Package etcd uses it.
	Etcd Verb = "etcd"
	// RebuildEtcd makes the machine's etcd member a cluster of its own. Package survivor uses it.
	RebuildEtcd Verb = "etcd-rebuild"
)
