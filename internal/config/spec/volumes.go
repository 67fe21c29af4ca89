package spec

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// VolumeLossField is the setting that lets an update destroy node-local volumes.
	VolumeLossField = "allowVolumeLoss"
	// VolumeLossVariable takes its place in a destroy, which reads no stack file. Commas part its entries.
	VolumeLossVariable = "SLIPWAY_ALLOW_VOLUME_LOSS"

	poolPrefix = "pool/"
)

// VolumesOf is the entry of allowVolumeLoss for all the volumes of a pool.
func VolumesOf(pool string) string { return poolPrefix + pool }

// VolumeLoss holds the entries of allowVolumeLoss.
type VolumeLoss map[string]bool

// NewVolumeLoss reads the entries.
func NewVolumeLoss(entries []string) VolumeLoss {
	allowed := VolumeLoss{}
	for _, entry := range entries {
		allowed[path.Clean(strings.TrimSpace(entry))] = true
	}
	return allowed
}

// Allows tells whether a volume may go with a machine of a pool.
func (l VolumeLoss) Allows(volume, pool string) bool { return l[volume] || l.AllowsAll(pool) }

// AllowsAll tells whether any volume may.
func (l VolumeLoss) AllowsAll(pool string) bool { return l[VolumesOf(pool)] }

// volumeLoss does not ask that a pool be in the spec, since it may be the one that is being removed.
func (k *checker) volumeLoss(entries []string) {
	for i, entry := range entries {
		mistakes := validation.IsDNS1123Subdomain(entry)
		if pool, isPool := strings.CutPrefix(entry, poolPrefix); isPool {
			mistakes = validation.IsDNS1123Label(pool)
		}
		if len(mistakes) > 0 && !path.IsAbs(entry) {
			k.fail(k.entry(VolumeLossField, i), quote(entry)+" names no volume",
				"give a PersistentVolume's name (not its claim's), a hostPath such as /srv/data, or "+VolumesOf("NAME")+" for all of a pool's")
		}
	}
}
