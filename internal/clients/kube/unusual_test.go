package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The claim of such a volume is named after the pod, and the pod does not refer to it.
func TestDrainDoesNotWaitForADaemonSetsEphemeralVolume(t *testing.T) {
	buffer := corev1.Volume{Name: "buffer", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}}
	drainCase{objects: append(daemon("logs", buffer), attached("logs-buffer", nodeName)...), left: []string{"logs"}}.run(t)
}

// CoreDNS's own images have no v in their tags, so one with it could not be pulled.
func TestATagKeepsItsSpelling(t *testing.T) {
	addons{dns: "coredns/coredns:1.12.0"}.wantUpgrade(t, 34, addons{dns: "coredns/coredns:1.12.1"})
}
