package kube

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestOnlyClaimedVolumesDependOnTheirZoneAndTheirDriver(t *testing.T) {
	volume := func(name, zone string, claim *corev1.ObjectReference) *corev1.PersistentVolume {
		in := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}
		terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{in}}}
		return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			ClaimRef: claim, NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}},
		}}
	}
	claim := &corev1.ObjectReference{Name: "data"}
	disk := volume("there", "south", claim)
	disk.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: vsphereDriver}
	c, _ := newClient(volume("here", "north", claim), disk, volume("spare", "north", nil))
	names, err := c.VolumesSelecting(t.Context(), corev1.LabelTopologyZone, "north")
	must.Succeed(t, err)
	if !slices.Equal(names, []string{"here"}) {
		t.Errorf("the zone has %v", names)
	}
	names, err = c.VSphereVolumes(t.Context())
	must.Succeed(t, err)
	if !slices.Equal(names, []string{"there"}) {
		t.Errorf("the driver has %v", names)
	}
}
