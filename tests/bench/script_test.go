package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/payload"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// script builds a cluster with no Pulumi and no agent: it clones, and runs kubeadm in each guest as SSH would.
// kubeadm gets Slipway's configuration, so that only the orchestration differs.
type script struct {
	t                      *testing.T
	cluster                spec.Cluster
	identity               pki.Identity
	vc                     harness.Administrator
	kubeconfig             string
	controlPlanes, workers []kubeadm.Node
}

func newScript(t *testing.T, cluster spec.Cluster) *script {
	identity, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	admin, err := identity.Kubernetes.IssueClient("script", "system:masters", time.Now(), time.Hour)
	must.Succeed(t, err)
	access, err := identity.Kubeconfig(cluster.Name, cluster.Endpoint.URL(), admin)
	must.Succeed(t, err)
	s := &script{t: t, cluster: cluster, identity: identity, vc: harness.Administer(t), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	must.Succeed(t, os.WriteFile(s.kubeconfig, access, 0o600))
	address := netip.MustParseAddr("10.20.0.20")
	for _, pool := range cluster.Pools() {
		for i := range *pool.Replicas {
			name := fmt.Sprintf("script-%s-%d", pool.Name, i)
			node := kubeadm.Node{
				Name: name, Pool: pool, Address: address, ProviderID: "vsphere://" + name, Token: "script.0123456789abcdef",
				ClusterID: identity.ID,
			}
			address = address.Next()
			if pool.IsControlPlane() {
				s.controlPlanes = append(s.controlPlanes, node)
			} else {
				s.workers = append(s.workers, node)
			}
		}
	}
	return s
}

// allAtOnce is the floor: only control planes wait for each other, and only to join.
func (s *script) allAtOnce() error {
	var clones errgroup.Group
	for _, node := range slices.Concat(s.controlPlanes, s.workers) {
		clones.Go(func() error { return s.clone(node) })
	}
	if err := clones.Wait(); err != nil {
		return err
	}
	return s.form(s.kubeadm)
}

// oneByOne is Cluster API's schedule: no VM is cloned before it can join.
func (s *script) oneByOne() error {
	return s.form(func(node kubeadm.Node) error {
		if err := s.clone(node); err != nil {
			return err
		}
		return s.kubeadm(node)
	})
}

func (s *script) form(add func(kubeadm.Node) error) error {
	if err := add(s.controlPlanes[0]); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(s.installPodNetwork)
	for _, node := range s.workers {
		group.Go(func() error { return add(node) })
	}
	group.Go(func() error {
		for _, node := range s.controlPlanes[1:] {
			if err := add(node); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

func (s *script) clone(node kubeadm.Node) error {
	keys, err := firstboot.Machine{Name: node.Name, Address: node.Address, Network: node.Pool.Network}.Guestinfo()
	if err != nil {
		return err
	}
	delete(keys, "guestinfo.userdata")
	delete(keys, "guestinfo.userdata.encoding")
	_, err = s.vc.Clone(s.t.Context(), node.Name, types.VirtualMachineCloneSpec{
		PowerOn: true, Config: &types.VirtualMachineConfigSpec{ExtraConfig: object.OptionValueListFromMap(keys)},
	})
	return err
}

func (s *script) kubeadm(node kubeadm.Node) error {
	archive, err := payload.Request{Cluster: s.cluster, Identity: s.identity, Node: node, Init: node.Name == s.controlPlanes[0].Name}.Archive()
	if err == nil {
		archive, err = payload.Compress(archive)
	}
	if err != nil {
		return err
	}
	const inGuest = `until ip -o address show to "$0" | grep -q . && systemctl is-active --quiet containerd; do sleep 0.2; done
		mkdir /run/script /var/lib/script; cd /run/script; tar -xz; STATE_DIRECTORY=/var/lib/script sh ./run`
	// Until the guest has its root, there is nothing to enter.
	err = wait.WithBackoff(s.t.Context(), time.Minute, func(context.Context) error {
		return s.feed(nil, "lab", "vm", "exec", node.Name, "--", "systemctl", "is-active", "basic.target")
	})
	if err != nil {
		return err
	}
	defer func() { s.t.Logf("%s: kubeadm ended on %s", time.Now().Format(time.TimeOnly), node.Name) }()
	return s.feed(archive, "lab", "vm", "exec", node.Name, "--", "sh", "-ec", inGuest, node.Address.String())
}

func (s *script) installPodNetwork() error {
	manifest, err := os.ReadFile(harness.Testdata("flannel.yaml"))
	if err != nil {
		return err
	}
	return s.feed(manifest, "kubectl", "--kubeconfig", s.kubeconfig, "create", "--validate=false", "-f", "-")
}

func (s *script) feed(input []byte, name string, args ...string) error {
	cmd := harness.Command(s.t, name, args...)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %.60v: %w\n%s", name, args, err, out)
	}
	return nil
}

func (s *script) awaitReady() error {
	config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfig)
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return wait.For(s.t.Context(), 2*time.Minute, func(ctx context.Context) error {
		return harness.CheckReady(ctx, client, len(s.controlPlanes)+len(s.workers))
	})
}
