// Package payload packs everything that turns one booted VM into a node or a balancer.
package payload

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint"
	"github.com/slipway/slipway/internal/endpoint/base"
)

//go:embed run.sh
var nodeScript []byte

// Request describes one payload.
type Request struct {
	Cluster  spec.Cluster
	Identity pki.Identity
	Node     kubeadm.Node
	// Init makes the node start the cluster instead of joining it.
	Init bool
	// Snapshot, with Init, is what the cluster starts from.
	Snapshot *Snapshot
	// Maintenance is the agent to install, if any.
	Maintenance *maintenance.Agent
}

// Archive returns the payload as a tar, for Compress. It holds secrets.
func (r Request) Archive() ([]byte, error) {
	setup, err := r.endpointSetup()
	if err != nil {
		return nil, err
	}
	files, err := r.settings(setup)
	if err != nil {
		return nil, err
	}
	before, after, err := r.hostFiles(setup)
	if err != nil {
		return nil, err
	}
	agent, err := maintenanceFiles(r.Maintenance)
	if err != nil {
		return nil, err
	}
	return pack(slices.Concat(watchScript, containerd.Functions, r.Snapshot.script(), nodeScript), append(files, r.privateValues()), agent, before, after)
}

// settings are the files that run.sh reads.
func (r Request) settings(setup base.Setup) ([]file, error) {
	mode, render := "join", kubeadm.Join
	if r.Init {
		mode, render = "init", kubeadm.Init
	}
	config, err := render(r.Cluster, r.Node)
	if err != nil {
		return nil, err
	}
	files := []file{
		{"kubeadm.yaml", 0o600, config},
		secret("name", r.Node.Name),
		secret("address", r.Node.Address.String()),
		secret("version", r.Node.Pool.KubernetesVersion.String()),
		secret("cluster", r.Cluster.Name),
		secret("endpoint", r.Cluster.Endpoint.Host),
	}
	if r.Snapshot != nil {
		mode = "restore"
		files = append(files, r.Snapshot.files()...)
	}
	if setup.StartsKeepalived {
		files = append(files, secret("keepalived", ""))
	}
	if modules := r.modules(setup); modules != "" {
		files = append(files, secret("modules", modules))
	}
	if address := cmp.Or(r.Node.IPv6, r.Node.Address); address.Is6() {
		files = append(files, secret("ipv6", address.String()))
	}
	files = append(files, wayOut(r.Cluster)...)
	if changesRuntime(r.Cluster) {
		files = append(files, secret("runtime", r.Cluster.ImageRepository))
	}
	if len(r.Cluster.Registries) > 0 {
		files = append(files, registryList(r.Cluster, r.Node.Pool))
	}
	files = append(files, commandFiles("pre", r.Node.Pool.PreKubeadmCommands)...)
	files = append(files, commandFiles("post", r.Node.Pool.PostKubeadmCommands)...)
	return append(files, secret("mode", mode)), nil
}

// modules lists, one to a line, those of the kernel that the node needs and cannot count on its template to load.
func (r Request) modules(setup base.Setup) (list string) {
	// A cluster that somebody else runs may have flannel too.
	if r.Cluster.CNI.Type == spec.CNIFlannel || r.Cluster.IsHosted() && r.Cluster.CNI.Type == spec.CNINone {
		list = "br_netfilter\n"
	}
	return list + setup.Modules
}

// commandFiles are named so that the shell lists them in order.
func commandFiles(stage string, commands []spec.Text) (files []file) {
	for i, command := range commands {
		files = append(files, secret(fmt.Sprintf("%s-%04d", stage, i), "set -e\n"+string(command)))
	}
	return files
}

// hostFiles are installed before and after kubeadm runs. A worker gets no key of the cluster's.
func (r Request) hostFiles(setup base.Setup) (before, after []file, err error) {
	discovery, err := r.Identity.Discovery(r.Cluster.Endpoint.URL())
	if err != nil {
		return nil, nil, err
	}
	before, err = runtimeFiles(r.Cluster)
	if err != nil {
		return nil, nil, err
	}
	for _, own := range r.Node.Pool.Files {
		before = append(before, file{own.Path, own.Permissions(), []byte(own.Content)})
	}
	kubelet, err := r.kubeletFiles()
	if err != nil {
		return nil, nil, err
	}
	before = append(before, file{kubeadm.DiscoveryFile, 0o644, discovery})
	before = slices.Concat(before, kubelet, firstBootKeys(r.Cluster))
	if !r.Node.Pool.IsControlPlane() {
		return before, nil, nil
	}

	encryption, err := kubeadm.Encryption(r.Identity.SecretsKey)
	if err != nil {
		return nil, nil, err
	}
	const dir = kubeadm.PKIDirectory + "/"
	before = append(before,
		file{kubeadm.EncryptionFile, 0o600, encryption},
		secret(dir+"sa.key", r.Identity.ServiceAccount.Key),
		secret(dir+"sa.pub", r.Identity.ServiceAccount.Public))
	for name, pair := range map[string]pki.Pair{"ca": r.Identity.Kubernetes, "front-proxy-ca": r.Identity.FrontProxy, "etcd/ca": r.Identity.Etcd} {
		before = append(before, file{dir + name + ".crt", 0o644, []byte(pair.Certificate)}, secret(dir+name+".key", pair.Key))
	}
	server, err := apiServerFiles(r.Cluster)
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat(before, server, endpointFiles(setup.Before)), endpointFiles(setup.After), nil
}

// apiServerFiles are those that the spec's settings for the API server refer to.
func apiServerFiles(cluster spec.Cluster) (files []file, err error) {
	if oidc := cluster.ControlPlane.OIDC; oidc != nil && oidc.CA != "" {
		files = append(files, file{kubeadm.OIDCAuthorityFile, 0o644, []byte(oidc.CA + "\n")})
	}
	if audit := cluster.ControlPlane.Audit; audit != nil {
		policy, err := kubeadm.AuditPolicy(*audit)
		if err != nil {
			return nil, err
		}
		files = append(files, file{kubeadm.AuditPolicyFile, 0o644, policy})
	}
	patches, err := kubeadm.PodPatches(cluster)
	for path, patch := range patches {
		files = append(files, file{path, 0o600, patch})
	}
	return files, err
}

// endpointSetup is empty for a worker.
func (r Request) endpointSetup() (base.Setup, error) {
	if !r.Node.Pool.IsControlPlane() {
		return base.Setup{}, nil
	}
	return endpoint.Of(r.Cluster.Endpoint).NodeSetup(base.Node{Name: r.Node.Name, Address: r.Node.Address, Init: r.Init})
}

func endpointFiles(own []base.File) (files []file) {
	for _, f := range own {
		files = append(files, file{f.Path, f.Mode, f.Content})
	}
	return files
}
