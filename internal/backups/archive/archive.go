// Package archive is the format of a backup: one age file that holds a tar of a manifest, a kit and an etcd snapshot.
// They come in that order, so a backup is written and read as a stream.
package archive

import (
	"time"

	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
)

// Format is the version of the format that Write writes. It goes up only for a change that an older reader would misread.
const Format = 1

const (
	manifestFile = "manifest.json"
	kitFile      = "kit.json"
	snapshotFile = "snapshot.db"
)

// Manifest describes a backup. It holds no secret.
type Manifest struct {
	Format  int    `json:"format"`
	Cluster string `json:"cluster"`
	// ClusterID is the ID in the marks of the cluster's VMs.
	ClusterID string    `json:"clusterId"`
	Taken     time.Time `json:"taken"`
	Snapshot  Snapshot  `json:"snapshot"`
}

// Snapshot is what was found when the snapshot was verified. The snapshot ends in etcd's checksum, and has no alarm.
type Snapshot struct {
	// Bytes and SHA256, in hex, are those of the whole file.
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
	// Used is what etcd counts against its quota.
	Used     int64 `json:"used"`
	Revision int64 `json:"revision"`
	// Kubernetes is the version in kubeadm's configuration, and Etcd the one that the members had agreed on.
	Kubernetes spec.Version `json:"kubernetes,omitzero"`
	Etcd       string       `json:"etcd,omitempty"`
	// Alarmed says that etcd had an alarm.
	Alarmed bool `json:"alarmed,omitempty"`
	// Survivor names the member that it came from, if that had no quorum.
	Survivor string `json:"survivor,omitempty"`
}

// SnapshotOf is a summary as a manifest keeps it. Write fills in the size and the digest.
func SnapshotOf(s backup.Summary) Snapshot {
	snapshot := Snapshot{Used: s.Used, Revision: s.Revision, Kubernetes: s.Version, Alarmed: s.Alarmed, Survivor: s.Survivor}
	if !s.Etcd.IsZero() {
		snapshot.Etcd = s.Etcd.String()
	}
	return snapshot
}

// Summary reverses SnapshotOf.
func (s Snapshot) Summary() backup.Summary {
	summary := backup.Summary{Bytes: s.Bytes, Used: s.Used, Revision: s.Revision, Version: s.Kubernetes, Alarmed: s.Alarmed, Survivor: s.Survivor}
	// A version that does not parse counts as none.
	summary.Etcd, _ = spec.ParseEtcdVersion(s.Etcd)
	return summary
}
