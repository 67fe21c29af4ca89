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

func TestNoFlagTakesAProtectionAwayUnsaid(t *testing.T) {
	const owned = "Slipway sets or depends on"
	expectAdvice(t, []adviceCase{
		{serverArgs("authorization-mode: 'Webhook,RBAC'"), serverField + "authorization-mode", "lacks Node or RBAC", "Node,RBAC,Webhook"},
		{serverArgs("authorization-mode: 'Node,RBAC,hunter2'"), serverField + "authorization-mode", "does not exist", "Webhook"},
		{serverArgs("enable-bootstrap-token-auth: false"), serverField + "enable-bootstrap-token-auth", "from joining", "remove it"},
		{serverArgs("admission-control: A"), serverField + "admission-control", owned, "enable-admission-plugins"},
		{serverArgs("tls-cert-file: /a"), serverField + "tls-cert-file", owned, "tls-sni-cert-key"},
		{serverArgs("etcd-cafile: ''"), serverField + "etcd-cafile", "is empty", "remove it"},
		{"kubelet: {args: {client-ca-file: ''}}", "kubelet.args.client-ca-file", "is empty", "remove it"},
		{"kubelet: {args: {config: /a}}", "kubelet.args.config", owned, "config-dir"},
		{"controlPlane: {etcd: {args: {config-file: /a}}}", "controlPlane.etcd.args.config-file", owned, "a flag for each"},
		{"controlPlane: {etcd: {args: {wal-dir: /wal}}}", "controlPlane.etcd.args.wal-dir", "lose its log", "/var/lib/etcd"},
	})
	for patch, want := range map[string]string{
		serverArgs("authorization-mode: 'Node, Webhook, RBAC', enable-admission-plugins: A"): "",
		serverArgs("disable-admission-plugins: [A, NodeRestriction]"):                        "without NodeRestriction",
		serverArgs("authorization-mode: [Node, RBAC, AlwaysAllow]"):                          "every client is an administrator",
		"controlPlane: {etcd: {args: {client-cert-auth: false}}}":                            "controlPlane.etcd.args.client-cert-auth: ",
		"kubelet: {args: {anonymous-auth: false, read-only-port: 0}}":                        "",
		pool("kubelet: {args: {anonymous-auth: true}}"):                                      general + ".kubelet.args.anonymous-auth: ",
	} {
		expectWarning(t, patch, want)
	}
}
