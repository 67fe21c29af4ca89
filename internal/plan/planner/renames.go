package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

const mostVolumesNamed = 10

// Rename is a zone or a region whose name changes while its placement stays. A volume's node affinity cannot be changed to match.
type Rename struct {
	// Field is the setting with the new name, Label the nodes' topology label, and Old that label's former value.
	Field, Label, Old string
}

// Renames compares the failure domains of the last update with this one's.
func Renames(old, now []spec.FailureDomain) (renames []Rename) {
	for _, was := range old {
		i := slices.IndexFunc(now, func(is spec.FailureDomain) bool { return is.Name == was.Name })
		if i < 0 {
			i = slices.IndexFunc(now, func(is spec.FailureDomain) bool { return samePlace(was.Placement, is.Placement) })
			if i < 0 {
				continue
			}
			renames = append(renames, Rename{fmt.Sprintf("failureDomains[%d].name", i), corev1.LabelTopologyZone, was.Name})
		}
		kept := slices.ContainsFunc(now, func(is spec.FailureDomain) bool { return is.Region == was.Region })
		noted := slices.ContainsFunc(renames, func(r Rename) bool { return r.Label == corev1.LabelTopologyRegion && r.Old == was.Region })
		if was.Region != "" && !kept && !noted {
			renames = append(renames, Rename{fmt.Sprintf("failureDomains[%d].region", i), corev1.LabelTopologyRegion, was.Region})
		}
	}
	return renames
}

func samePlace(a, b spec.Placement) bool {
	return a.Datacenter == b.Datacenter && a.Cluster == b.Cluster && a.ResourcePool == b.ResourcePool && a.Datastore == b.Datastore
}

// Refusal is for a rename that would leave volumes with no node to run on.
func (r Rename) Refusal(volumes []string) spec.Problem {
	return spec.Problem{
		Field: r.Field,
		Message: fmt.Sprintf("was %s, and without that name no node could use the PersistentVolumes %s",
			r.Old, machine.ListSome(volumes, mostVolumesNamed)),
		Remedy: "put the name back; to rename it, first move their data and delete them",
	}
}

// DriverRefusal is for the removal of the CSI driver from under its volumes.
func DriverRefusal(volumes []string) spec.Problem {
	return spec.Problem{
		Field: "csi",
		Message: "is gone from the settings, and without its driver nothing could attach or detach the PersistentVolumes " +
			machine.ListSome(volumes, mostVolumesNamed),
		Remedy: "put it back; to remove it, first delete those volumes, with the reclaim policy Retain if their disks are to stay",
	}
}
