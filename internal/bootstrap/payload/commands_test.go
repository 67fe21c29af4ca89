package payload

import (
	"os"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func first(commands ...spec.Text) func(*spec.Cluster) {
	return func(c *spec.Cluster) { c.PreKubeadmCommands = commands }
}

func TestCommandsHaveTheirVariables(t *testing.T) {
	const echo = `echo "$SLIPWAY_NODE_NAME $SLIPWAY_NODE_ADDRESS $SLIPWAY_CLUSTER_NAME $SLIPWAY_ENDPOINT $SLIPWAY_KUBERNETES_VERSION" >>"$GUEST/seen"`
	n := newNode(t)
	n.expectSuccess(n.start(request(t, worker, spec.EndpointKubeVIP, first(echo), func(c *spec.Cluster) {
		c.PostKubeadmCommands = []spec.Text{echo}
	})))
	if want := "prod-general-0-g1 10.20.0.20 prod 10.20.0.10 v1.34.3\n"; n.Read("seen") != want+want {
		t.Errorf("got %q", n.Read("seen"))
	}
}

func TestEtcdStartsOnANewFileSystem(t *testing.T) {
	const empty = `[ ! -e "$GUEST/root/var/lib/etcd/lost+found" ]`
	for _, role := range []string{initNode, joiner} {
		n := newNode(t)
		n.Kubeadm(empty)
		n.expectSuccess(n.start(request(t, role, spec.EndpointExternal, first("mkdir -p /var/lib/etcd/lost+found"))))
	}
	t.Run("in a restore", func(t *testing.T) {
		n := newNode(t)
		must.Succeed(t, os.MkdirAll(n.Path("root/var/lib/etcd/lost+found"), 0o700))
		n.expectSuccess(n.restore([]byte("a snapshot"), []byte("a snapshot")))
		if n.Has("root/var/lib/etcd/lost+found") {
			t.Error("lost+found is still there")
		}
	})
	t.Run("but what fsck has found stays", func(t *testing.T) {
		n := newNode(t)
		n.Write("root/var/lib/etcd/lost+found/#12", "data")
		n.expectSuccess(n.start(request(t, joiner, spec.EndpointExternal)))
		if !n.Has("root/var/lib/etcd/lost+found/#12") {
			t.Error("it is gone")
		}
	})
}

func TestContainerdFollowsItsDirectoryToANewVolume(t *testing.T) {
	const image = "root/var/lib/containerd/io.containerd.content.v1.content/image"
	// A mount, too, leaves the old directory whole and puts another at its path.
	const mount = "mv /var/lib/containerd /var/lib/hidden; mkdir -p /var/lib/containerd/lost+found"
	for command, want := range map[spec.Text]struct {
		content string
		moves   bool
	}{
		"mkdir -p /var/lib/containerd/other": {"the template's", false},
		mount:                                {"the template's", true},
		mount + ` /var/lib/containerd/io.containerd.content.v1.content; echo own >"$GUEST/` + image + `"`: {"own\n", true},
	} {
		n := newNode(t)
		n.Write(image, "the template's")
		n.expectSuccess(n.start(request(t, worker, spec.EndpointExternal, first(command))))
		if restarted := slices.Contains(n.Calls("systemctl"), "systemctl start containerd"); n.Read(image) != want.content ||
			restarted != want.moves {
			t.Errorf("%s: the store has %q after %q", command, n.Read(image), n.Calls("systemctl"))
		}
	}
}
