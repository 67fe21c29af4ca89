package spec

import (
	"testing"
)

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
