// Package kit describes what a backup holds beside etcd's snapshot: all that it takes to make the cluster's stack again.
package kit

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// MaxBytes is the most that an encoded Kit takes.
const MaxBytes = 64 << 20

// Kit is secret as a whole. Backups are kept for years, so its JSON names must not change.
type Kit struct {
	// Cluster is the cluster's name.
	Cluster  string       `json:"cluster"`
	Identity pki.Identity `json:"identity"`
	// Settings are those that were last applied.
	Settings Settings `json:"settings"`
	// Generation and PodNetwork are those of the last plan.
	Generation int         `json:"generation"`
	PodNetwork *cni.Record `json:"podNetwork,omitempty"`
	// Siblings names the stack's other clusters and added pools, which have keys of their own.
	Siblings []string `json:"siblings,omitempty"`
	// Files are those of the local charts that the settings name. Missing names the charts that were not there.
	Files   []File   `json:"files,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// Encode returns the form that a backup holds.
func (k Kit) Encode() ([]byte, error) {
	data, err := json.Marshal(k)
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the settings and local charts are larger than a backup's limit of %d MiB for them", MaxBytes>>20)
	}
	return data, err
}

// Decode reverses Encode. It refuses what could not safely be written to a directory.
func Decode(data []byte) (Kit, error) {
	var k Kit
	// The decoder's error could quote a key.
	if json.Unmarshal(data, &k) != nil || k.Cluster == "" || k.Identity.ID == "" {
		return Kit{}, errors.New("the cluster's keys and settings in the backup are damaged")
	}
	if err := errors.Join(k.Settings.checkNames(), checkPaths(k.Files)); err != nil {
		return Kit{}, err
	}
	return k, nil
}
