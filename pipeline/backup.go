package pipeline

import (
	"context"

	"github.com/slipway/slipway/internal/backup"
)

// Snapshot describes a backup that has been verified.
type Snapshot struct {
	File     string `json:"file"`
	Cluster  string `json:"cluster"`
	Revision int64  `json:"revision"`
	Bytes    int64  `json:"bytes"`
}

// Backup writes a snapshot of etcd to a new file. An empty cluster is the stack's only one.
func (s *Stack) Backup(ctx context.Context, cluster, file string) (Snapshot, error) {
	found, _, members, err := s.own(ctx, cluster)
	if err != nil {
		return Snapshot{}, err
	}
	summary, err := backup.Save(ctx, members, found.Identity, file)
	return Snapshot{File: file, Cluster: found.Name, Revision: summary.Revision, Bytes: summary.Bytes}, err
}
