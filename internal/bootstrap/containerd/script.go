package containerd

import (
	_ "embed"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// Functions are the shell functions that a join and a later change to registries share.
//
//go:embed registries.sh
var Functions []byte

// ManagedRegistries lists, sorted, those whose hosts.toml is Slipway's. One of the user's files takes precedence.
func ManagedRegistries(cluster spec.Cluster, pool spec.Pool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cluster.Registries)), func(registry string) bool {
		return slices.ContainsFunc(pool.Files, func(own spec.File) bool { return own.Path == HostsFile(registry) })
	})
}
