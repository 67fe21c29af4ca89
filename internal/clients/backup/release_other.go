//go:build !linux

package backup

import "go.etcd.io/bbolt"

// releasePages leaves it to the system, which drops a file's mapped pages when it needs the memory.
func releasePages(*bbolt.Tx) {}
