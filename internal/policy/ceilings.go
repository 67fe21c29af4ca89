package policy

import (
	"fmt"

	"github.com/slipway/slipway/internal/config/spec"
)

// hardware is what machines take, or may take. As a ceiling, zero is none.
type hardware struct {
	CPUs   int       `json:"maxCpus"`
	Memory spec.Size `json:"maxMemory"`
	// Disk is all disks together.
	Disk spec.Size `json:"maxDisk"`
}

func hardwareOf(pool spec.Pool) hardware {
	h := hardware{CPUs: pool.CPUs, Memory: pool.Memory, Disk: pool.Disk}
	for _, disk := range pool.ExtraDisks {
		h.Disk += disk.Size
	}
	return h
}

func (ceiling hardware) check(field, verb string, used hardware, found *spec.Problems) {
	checkCeiling(field, verb+" %v CPUs", used.CPUs, ceiling.CPUs, "maxCpus", found)
	checkCeiling(field, verb+" %v of memory", used.Memory, ceiling.Memory, "maxMemory", found)
	checkCeiling(field, verb+" %v of disk", used.Disk, ceiling.Disk, "maxDisk", found)
}

func checkCeiling[T int | spec.Size](field, format string, used, ceiling T, option string, found *spec.Problems) {
	if ceiling > 0 && used > ceiling {
		found.Add(field, fmt.Sprintf(format, used), fmt.Sprintf("use at most %v, or raise this rule's %s", ceiling, option))
	}
}

var machineSize = rule[hardware]{
	name:        "machine-size",
	description: "A machine must not be larger than the ceiling.",
	reads:       []string{"cpus", "memory", "disk"},
	defaults:    hardware{CPUs: 64, Memory: 512 * spec.GiB, Disk: 4 * spec.TiB},
	cluster: func(ceiling hardware, c spec.Cluster, found *spec.Problems) {
		for _, part := range occupied(c.ZonePools()) {
			ceiling.check(part.Field, "each machine has", hardwareOf(part), found)
		}
	},
	resource: func(ceiling hardware, r subject, found *spec.Problems) error {
		// A pool's VM shows the inputs that it was made with, also in the update that replaces it with a smaller one.
		if r.Type != vmType || r.isSlipways() {
			return nil
		}
		vm, err := inputsOf[struct {
			NumCPUs, Memory int
			Disks           []struct{ Size int }
		}](r)
		used := hardware{CPUs: vm.NumCPUs, Memory: spec.Size(vm.Memory) * spec.MiB}
		for _, disk := range vm.Disks {
			used.Disk += spec.Size(disk.Size) * spec.GiB
		}
		ceiling.check(r.Name, "has", used, found)
		return err
	},
}
