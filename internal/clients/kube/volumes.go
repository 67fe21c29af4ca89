package kube

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/slipway/slipway/internal/plan/machine"
)

// vsphereDriver's disks are detached before a VM is destroyed, whatever their affinity says.
const vsphereDriver = "csi.vsphere.vmware.com"

// replicatingDrivers keep copies on the nodes' disks, and need not say in a PersistentVolume on which.
var replicatingDrivers = []string{"driver.longhorn.io", "io.openebs.csi-mayastor", "linstor.csi.linbit.com", "pxd.portworx.com"}

// VolumesOnlyOn returns the volumes whose data would be lost with some nodes, sorted by name. It lists each kind of
// object once at most. A node need not have a Node any more.
func (c *Client) VolumesOnlyOn(ctx context.Context, nodes []string) (volumes []machine.Volume, err error) {
	err = retry(ctx, "looking for volumes on the nodes' own disks", func(ctx context.Context) error {
		volumes, err = c.volumesOnlyOn(ctx, nodes)
		return err
	})
	return volumes, err
}

func (c *Client) volumesOnlyOn(ctx context.Context, nodes []string) ([]machine.Volume, error) {
	candidates, err := c.localCandidates(ctx)
	if err != nil {
		return nil, err
	}
	volumeLocator := newVolumeLocator(nodes)
	if len(candidates) > 0 {
		if err := each(ctx, c.api.CoreV1().Nodes().List, metav1.ListOptions{}, volumeLocator.addNode); err != nil {
			return nil, err
		}
	}
	// A drain needs only its own node's pods, unless a volume is wherever its pods are.
	var options metav1.ListOptions
	if len(nodes) == 1 && !slices.ContainsFunc(candidates, volumeLocator.followsPods) {
		options.FieldSelector = fields.OneTermEqualSelector("spec.nodeName", nodes[0]).String()
	}
	directories := hostDirectories{}
	err = each(ctx, c.api.CoreV1().Pods("").List, options, func(pod *corev1.Pod) {
		volumeLocator.addPod(pod)
		if volumeLocator.departing[pod.Spec.NodeName] {
			directories.add(pod)
		}
	})
	if err != nil {
		return nil, err
	}

	volumes := slices.Collect(maps.Values(directories))
	for _, candidate := range candidates {
		if holders, unsure := volumeLocator.holders(candidate); len(holders) > 0 {
			volumes = append(volumes, machine.Volume{
				Name:   candidate.Name,
				User:   "the claim " + claimOf(candidate),
				Nodes:  holders,
				Unsure: unsure,
			})
		}
	}
	slices.SortFunc(volumes, func(a, b machine.Volume) int { return strings.Compare(a.Name, b.Name) })
	return volumes, nil
}

// localCandidates are the PersistentVolumes that have data to keep, and may have it on a node.
func (c *Client) localCandidates(ctx context.Context) (candidates []*corev1.PersistentVolume, err error) {
	err = each(ctx, c.api.CoreV1().PersistentVolumes().List, metav1.ListOptions{}, func(volume *corev1.PersistentVolume) {
		// The reference is set before a volume is called Bound, and stays when it is Released.
		if volume.Spec.ClaimRef != nil && mayBeLocal(volume) {
			candidates = append(candidates, volume.DeepCopy())
		}
	})
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	lasting := map[string]bool{}
	err = each(ctx, c.api.CoreV1().PersistentVolumeClaims("").List, metav1.ListOptions{}, func(claim *corev1.PersistentVolumeClaim) {
		// That of an ephemeral volume goes with its pod.
		owner := metav1.GetControllerOf(claim)
		lasting[claim.Namespace+"/"+claim.Name] = owner == nil || owner.Kind != "Pod"
	})
	// Kubernetes deletes the others itself, as their reclaim policy asks.
	return slices.DeleteFunc(candidates, func(volume *corev1.PersistentVolume) bool {
		return volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain && !lasting[claimOf(volume)]
	}), err
}

func mayBeLocal(volume *corev1.PersistentVolume) bool {
	if csi := volume.Spec.CSI; csi != nil {
		return isReplicated(volume) || csi.Driver != vsphereDriver && len(termsOf(volume)) > 0
	}
	return isDirectory(volume) || volume.Spec.FlexVolume != nil
}

// isDirectory tells whether a volume is a path, which each node that mounts it has for itself.
func isDirectory(volume *corev1.PersistentVolume) bool {
	return volume.Spec.Local != nil || volume.Spec.HostPath != nil
}

func isReplicated(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI != nil && slices.Contains(replicatingDrivers, volume.Spec.CSI.Driver)
}

func claimOf(volume *corev1.PersistentVolume) string {
	return volume.Spec.ClaimRef.Namespace + "/" + volume.Spec.ClaimRef.Name
}

// each lists objects page by page.
func each[List, Item runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions, visit func(Item),
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}
