// Package payload packs everything that turns one booted VM into a node.
package payload

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"net/netip"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/kubeadm"
	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/vip"
)

//go:embed run.sh
var script []byte

// Request describes one payload.
type Request struct {
	Cluster  spec.Cluster
	Identity pki.Identity
	Node     kubeadm.Node
	// Found makes the node start the cluster instead of joining it.
	Found bool
	// Snapshot, with Found, is what the cluster starts from.
	Snapshot *Snapshot
}

// Snapshot describes a backup that follows the payload in batches.
type Snapshot struct {
	Batches int
	SHA256  string
}

type file struct {
	path string
	mode int64
	data []byte
}

func secret(path, data string) file { return file{path, 0o600, []byte(data)} }

// Archive returns the payload as a gzipped tar. It holds secrets.
func (r Request) Archive() ([]byte, error) {
	files, err := r.settings()
	if err != nil {
		return nil, err
	}
	before, after, err := r.hostFiles()
	if err != nil {
		return nil, err
	}
	for name, contents := range map[string][]file{"before.tar": before, "after.tar": after} {
		var inner bytes.Buffer
		if err := writeTar(&inner, contents); err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o600, inner.Bytes()})
	}

	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	if err := writeTar(zipper, files); err != nil {
		return nil, err
	}
	err = zipper.Close()
	return archive.Bytes(), err
}

// settings are the files that run.sh reads.
func (r Request) settings() ([]file, error) {
	mode, render := "join", kubeadm.Join
	if r.Found {
		mode, render = "init", kubeadm.Init
	}
	config, err := render(r.Cluster, r.Node)
	if err != nil {
		return nil, err
	}
	files := []file{
		{"run", 0o700, script},
		{"kubeadm.yaml", 0o600, config},
		secret("name", r.Node.Name),
		secret("address", r.Node.Address.String()),
		secret("version", r.Node.Pool.KubernetesVersion.String()),
	}
	if r.Snapshot != nil {
		mode = "restore"
		files = append(files, secret("snapshot-batches", strconv.Itoa(r.Snapshot.Batches)), secret("snapshot-sha256", r.Snapshot.SHA256))
	}
	if r.Node.Pool.IsControlPlane() && r.Cluster.Endpoint.Type == spec.EndpointKeepalived {
		files = append(files, secret("keepalived", ""))
	}
	return append(files, secret("mode", mode)), nil
}

// hostFiles are installed before and after kubeadm runs. A worker gets no key.
func (r Request) hostFiles() (before, after []file, err error) {
	discovery, err := r.Identity.Discovery(r.Cluster.Endpoint.URL())
	if err != nil {
		return nil, nil, err
	}
	before = []file{{kubeadm.DiscoveryFile, 0o644, discovery}}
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
	early, after, err := endpointFiles(r.Cluster.Endpoint, r.Node.Name, r.Node.Address, r.Found)
	return append(before, early...), after, err
}

func endpointFiles(endpoint spec.Endpoint, name string, address netip.Addr, found bool) (before, after []file, err error) {
	switch endpoint.Type {
	case spec.EndpointKeepalived:
		config, err := vip.KeepalivedConfig(endpoint, name, address)
		return []file{{vip.KeepalivedConfigFile, 0o644, config}, {vip.KeepalivedCheckFile, 0o755, vip.KeepalivedCheck}}, nil, err
	case spec.EndpointKubeVIP:
		// admin.conf has no rights until init grants them, through the address that kube-vip needs rights to claim.
		if found {
			manifest, err := vip.KubeVIPManifest(endpoint, name, vip.SuperAdminKubeconfig)
			if err != nil {
				return nil, nil, err
			}
			before = []file{{vip.KubeVIPManifestFile, 0o600, manifest}}
		}
		manifest, err := vip.KubeVIPManifest(endpoint, name, vip.AdminKubeconfig)
		return before, []file{{vip.KubeVIPManifestFile, 0o600, manifest}}, err
	default:
		return nil, nil, nil
	}
}

// writeTar writes no directories, so unpacking leaves the modes of the host's own alone.
func writeTar(w io.Writer, files []file) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		header := &tar.Header{Name: strings.TrimPrefix(f.path, "/"), Mode: f.mode, Size: int64(len(f.data))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
