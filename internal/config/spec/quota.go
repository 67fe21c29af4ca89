package spec

import "strconv"

const quotaFlag = "quota-backend-bytes"

// EtcdQuotaField is the setting that limits the size of etcd's database.
const EtcdQuotaField = "controlPlane.etcd.args." + quotaFlag

// EtcdQuota is the size in bytes at which a new control plane's etcd takes no more writes, if there is one.
func (c Cluster) EtcdQuota() (bytes int64, limited bool) {
	// etcd reads it in the same way, and takes 0 for its default.
	bytes, _ = strconv.ParseInt(string(c.ControlPlane.Etcd.Args[quotaFlag]), 0, 64)
	if bytes == 0 {
		return 2 << 30, true
	}
	return bytes, bytes > 0
}
