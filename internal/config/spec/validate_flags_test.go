package spec

import (
	"strings"
	"testing"
)

func TestRemovedFlagsAreRefusedFromTheReleaseThatLacksThem(t *testing.T) {
	const server = "controlPlane: {apiServer: {args: {cloud-provider: external}}}"
	const kubelet = "kubelet: {args: {pod-infra-container-image: a}}"
	expectEach(t, []mistakeCase{
		{"kubernetesVersion: v1.33.0, " + server, "controlPlane.apiServer.args.cloud-provider", "1.33 dropped"},
		{"kubernetesVersion: v1.35.0, " + kubelet, "kubelet.args.pod-infra-container-image", "1.35 dropped"},
		{"kubernetesVersion: v1.35.0, " + pool(kubelet), general + ".kubelet.args.pod-infra-container-image", "1.35 dropped"},
	})
	mustLoad(t, "kubernetesVersion: v1.32.9, "+server)
	mustLoad(t, "kubernetesVersion: v1.35.0, "+pool("kubernetesVersion: v1.34.3, image: {template: older}, "+kubelet))
}

func TestStaticAddressesWithoutDNSGetAWarning(t *testing.T) {
	for patch, want := range map[string]string{
		"network: {dns: null}": "of controlPlane, workerPools.general have",
		"network: {dns: null}, " + pool("network: {dhcp: true}"):       "of controlPlane have",
		"network: {dns: null}, " + pool("network: {dns: [10.20.0.2]}"): "of controlPlane have",
		"network: {dns: null, addresses: null, leasesReserved: true}":  "",
	} {
		got := strings.Join(mustLoad(t, patch).Warnings(), "\n")
		if strings.Contains(got, "network.dns: ") != (want != "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q", patch, got)
		}
	}
}
