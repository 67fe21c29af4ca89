package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A flag of the user's takes the place of kubeadm's of the same name, and of the kubelet's built-in default. Where that
// default is a list, package kubeadm merges the two. These are the rules for the rest.

// NodeRestriction is the admission plugin that keeps a kubelet from changing other nodes and their pods.
const NodeRestriction = "NodeRestriction"

// KeepsNodeRestriction is false only if the user has turned it off by name.
func (cp ControlPlane) KeepsNodeRestriction() bool {
	return !slices.Contains(Entries(string(cp.APIServer.Args["disable-admission-plugins"])), NodeRestriction)
}

// credentialFlags name the files with which kubeadm has the programs recognise each other.
var credentialFlags = []string{
	"client-ca-file", "requestheader-client-ca-file", "root-ca-file", "authentication-kubeconfig", "authorization-kubeconfig",
	"kubelet-client-certificate", "kubelet-client-key", "etcd-cafile", "etcd-certfile", "etcd-keyfile",
	"cert-file", "key-file", "trusted-ca-file", "peer-cert-file", "peer-key-file", "peer-trusted-ca-file",
}

var authorizationModes = []string{"Node", "RBAC", "Webhook", "ABAC", "AlwaysAllow", "AlwaysDeny"}

// etcdData is all that etcd's container can write to its node.
const etcdData = "/var/lib/etcd"

// safeguards shows no value, since any may be a secret.
func (k *checker) safeguards(cp ControlPlane) {
	const server = "controlPlane.apiServer.args"
	if list, given := cp.APIServer.Args["authorization-mode"]; given {
		modes := Entries(string(list))
		if slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(authorizationModes, mode) }) {
			k.fail(server+".authorization-mode", "has a mode that does not exist", "spell each as in "+strings.Join(authorizationModes, ", "))
		} else if !slices.Contains(modes, "Node") || !slices.Contains(modes, "RBAC") {
			k.fail(server+".authorization-mode", "lacks Node or RBAC, on which the nodes and the controllers depend", "list both with yours, in the order in which they are asked, such as Node,RBAC,Webhook")
		}
	}
	if cp.APIServer.sets("enable-bootstrap-token-auth", false) {
		k.fail(server+".enable-bootstrap-token-auth", "would keep every node from joining", "remove it; Slipway revokes each token once its node has joined")
	}
	if dir := cp.Etcd.Args["wal-dir"]; dir != "" && !strings.HasPrefix(string(dir), etcdData+"/") {
		k.fail("controlPlane.etcd.args.wal-dir", "is outside "+etcdData+", so etcd would lose its log when its container restarts", "remove it, and mount the faster disk at "+etcdData)
	}
}

// sets tells whether a switch is given with that value.
func (p Program) sets(flag string, value bool) bool {
	stated, err := strconv.ParseBool(string(p.Args[flag]))
	return err == nil && stated == value
}

// safeguardWarnings name each protection that the user has turned off in so many words.
func (c Cluster) safeguardWarnings() (warnings []string) {
	warn := func(when bool, parent, flag, text string) {
		if when {
			warnings = append(warnings, child(parent+".args", flag)+": "+text)
		}
	}
	allowsAll := func(p Program) bool {
		return slices.Contains(Entries(string(p.Args["authorization-mode"])), "AlwaysAllow")
	}
	cp := c.ControlPlane
	warn(!cp.KeepsNodeRestriction(), "controlPlane.apiServer", "disable-admission-plugins", "without NodeRestriction, any node can change every other node and its pods")
	warn(allowsAll(cp.APIServer.Program), "controlPlane.apiServer", "authorization-mode", "with AlwaysAllow, every client is an administrator")
	warn(cp.ControllerManager.sets("use-service-account-credentials", false), "controlPlane.controllerManager", "use-service-account-credentials", "the controllers lose the roles that RBAC has for each")
	for _, flag := range []string{"client-cert-auth", "peer-client-cert-auth"} {
		warn(cp.Etcd.sets(flag, false), "controlPlane.etcd", flag, "turns off etcd's demand for a certificate, and etcd holds all of the cluster's data")
	}
	kubelets := map[string]Program{"kubelet": c.Kubelet}
	for _, p := range c.Pools() {
		kubelets[p.Field+".kubelet"] = c.own(p).Kubelet
	}
	for _, parent := range slices.Sorted(maps.Keys(kubelets)) {
		kubelet := kubelets[parent]
		port, _ := strconv.Atoi(string(kubelet.Args["read-only-port"]))
		warn(kubelet.sets("anonymous-auth", true), parent, "anonymous-auth", "the kubelet takes requests from clients that it does not know")
		warn(allowsAll(kubelet), parent, "authorization-mode", "with AlwaysAllow, every client that the kubelet knows can run commands in its pods")
		warn(port > 0, parent, "read-only-port", "whoever reaches the node can read its pods' settings")
		warn(kubelet.sets("rotate-certificates", false), parent, "rotate-certificates", "the node drops out of the cluster when its certificate expires")
	}
	return warnings
}
