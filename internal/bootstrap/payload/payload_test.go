package payload

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

var identity = sync.OnceValues(func() (pki.Identity, error) { return pki.NewIdentity(time.Now()) })

// The roles of a node.
const (
	initNode = "first control plane"
	joiner   = "joiner"
	worker   = "worker"
)

var endpointTypes = []spec.EndpointType{spec.EndpointKubeVIP, spec.EndpointKeepalived, spec.EndpointExternal}

func request(t *testing.T, role string, endpoint spec.EndpointType, edits ...func(*spec.Cluster)) Request {
	t.Helper()
	id, err := identity()
	if err != nil {
		t.Fatal(err)
	}
	cluster := spectest.Cluster(t, append(edits, func(c *spec.Cluster) { c.Endpoint.Type = endpoint })...)
	pool, _ := cluster.Pool(spec.ControlPlanePool)
	if role == worker {
		pool, _ = cluster.Pool("general")
	}
	return Request{Cluster: cluster, Identity: id, Init: role == initNode, Node: kubeadm.Node{
		Name: "prod-" + pool.Name + "-0-g1", Pool: pool, Address: netip.MustParseAddr("10.20.0.20"), Token: "abcdef.0123456789abcdef",
	}}
}

// packer is a Request or a Balancer.
type packer interface{ Archive() ([]byte, error) }

func archiveOf(t *testing.T, r packer) []byte {
	t.Helper()
	archive, err := r.Archive()
	if err == nil {
		archive, err = Compress(archive)
	}
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func untar(t *testing.T, from io.Reader) map[string]file {
	t.Helper()
	files, archive := map[string]file{}, tar.NewReader(from)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		data, readErr := io.ReadAll(archive)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		files[header.Name] = file{header.Name, header.Mode, data}
	}
}

// unpack returns the archive's own files, and those that it installs before and after kubeadm.
func unpack(t *testing.T, r packer) (own, before, after map[string]file) {
	t.Helper()
	unzipper, err := gzip.NewReader(bytes.NewReader(archiveOf(t, r)))
	if err != nil {
		t.Fatal(err)
	}
	own = untar(t, unzipper)
	return own, untar(t, bytes.NewReader(own["before.tar"].data)), untar(t, bytes.NewReader(own["after.tar"].data))
}

func TestAWorkerGetsNoKeyButItsKubelets(t *testing.T) {
	for _, endpoint := range endpointTypes {
		own, before, after := unpack(t, request(t, worker, endpoint))
		want := []string{
			kubeadm.DiscoveryFile[1:], kubeadm.KubeletCertificateFile[1:], kubeadm.KubeletKeyFile[1:], kubeadm.KubeletPatchFile[1:],
		}
		if got := slices.Sorted(maps.Keys(before)); !slices.Equal(got, want) || len(after) > 0 {
			t.Errorf("%s: a worker installs %q, and then %d more", endpoint, got, len(after))
		}
		for name, f := range own {
			rest := bytes.Replace(f.data, before[kubeadm.KubeletKeyFile[1:]].data, nil, 1)
			if name == "keepalived" || bytes.Contains(rest, []byte("PRIVATE KEY")) || bytes.Contains(f.data, []byte("key-data")) {
				t.Errorf("%s: a worker gets %s:\n%s", endpoint, name, f.data)
			}
		}
	}
}

func TestAControlPlaneGetsEachKeyWhereKubeadmLooksAndOnlyRootReadsIt(t *testing.T) {
	for _, role := range []string{initNode, joiner} {
		r := request(t, role, spec.EndpointExternal)
		id := r.Identity
		encryption, err := kubeadm.Encryption(id.SecretsKey)
		if err != nil {
			t.Fatal(err)
		}
		_, before, _ := unpack(t, r)
		for name, want := range map[string]string{
			"ca.crt": id.Kubernetes.Certificate, "ca.key": id.Kubernetes.Key,
			"front-proxy-ca.crt": id.FrontProxy.Certificate, "front-proxy-ca.key": id.FrontProxy.Key,
			"etcd/ca.crt": id.Etcd.Certificate, "etcd/ca.key": id.Etcd.Key,
			"sa.pub": id.ServiceAccount.Public, "sa.key": id.ServiceAccount.Key,
			"encryption.yaml": string(encryption),
		} {
			got := before["etc/kubernetes/pki/"+name]
			if string(got.data) != want || !strings.HasSuffix(name, ".crt") && got.mode != 0o600 {
				t.Errorf("%s: %s is wrong, or its mode %o is", role, name, got.mode)
			}
		}
	}
}

func TestEveryPayloadLeavesHalfOfGuestinfosRoomFree(t *testing.T) {
	for _, endpoint := range endpointTypes {
		_, values, err := guest.Payload(archiveOf(t, request(t, initNode, endpoint)), envelopetest.SharedKey().Public)
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range values {
			if len(value) > 32<<10 {
				t.Errorf("%s: %s takes %d bytes", endpoint, key, len(value))
			}
		}
	}
}
