package provider

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// backedUp is a cluster of v1.34.3 with one control plane, which keeps one backup of each kind. It plays its own vCenter and etcd.
type backedUp struct {
	Outside
	ClusterVMs
	t            *testing.T
	cluster      spec.Cluster
	identity     pki.Identity
	identityFile string
	vms          []machine.VM
	// configured is the version in kubeadm's configuration. Without one, etcd fails.
	configured string
	in         wire.AppliedInputs
	state      wire.AppliedState
}

func newBackedUp(t *testing.T) *backedUp {
	recipient, identityFile := backupstest.AgeKey(t)
	identity, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	c := &backedUp{t: t, identity: identity, identityFile: identityFile, configured: "v1.34.3"}
	c.cluster = spectest.Cluster(t, func(c *spec.Cluster) {
		c.Backups = &spec.Backups{URL: t.TempDir(), Recipients: []string{recipient}, Keep: 1}
	})
	c.want("v1.34.3", "prod-cp-0-g1")
	c.join("prod-cp-0-g1")
	return c
}

// want names the stack for the version, so that a backup shows whose settings it holds.
func (c *backedUp) want(version string, planned ...string) {
	c.cluster.KubernetesVersion = spec.MustVersion(version)
	c.in.Settings, c.in.ControlPlanes = `{"stack": "`+version+`"}`, planned
}

func (c *backedUp) join(text string) {
	name, _ := machine.ParseName(c.cluster.Name, text)
	pool, _ := c.cluster.Pool(spec.ControlPlanePool)
	mark := machine.Mark{Version: c.cluster.KubernetesVersion, Shape: machine.ShapeOf(c.cluster, pool.At(0), nil)}
	c.vms = append(c.vms, machine.VM{Name: name, Mark: mark, Status: machine.Status{Phase: machine.Joined}})
}

func (c *backedUp) List(context.Context, func(machine.Name) bool) ([]machine.VM, error) {
	return slices.Clone(c.vms), nil
}

func (*backedUp) Channel(pki.Identity) lifecycle.Channel { return nil }

func (c *backedUp) ControlPlane(spec.Endpoint, pki.Identity) (Connection, error) {
	return Connection{Snapshots: c}, nil
}

func (*backedUp) Members(context.Context) (quorum.Members, error) {
	return quorum.Members{{Name: "prod-cp-0-g1"}}, nil
}

func (c *backedUp) Snapshot(_ context.Context, _ quorum.Member, _ time.Duration, to io.Writer) error {
	if c.configured == "" {
		return errors.New("the stream broke")
	}
	data, err := os.ReadFile(backuptest.Snapshot(c.t, c.identity, "/registry/configmaps/kube-system/kubeadm-config\nkubernetesVersion: "+c.configured))
	must.Succeed(c.t, err)
	_, err = to.Write(data)
	return err
}

func (c *backedUp) resource() appliedSettings {
	s := &session{outside: c, config: wire.Config{Cluster: &c.cluster}}
	return appliedSettings{&lifecycleProvider{session: s, identity: c.identity, clusterVMs: c}}
}

func (c *backedUp) differs() bool {
	found, err := c.resource().diff(c.t.Context(), c.in, c.state)
	must.Succeed(c.t, err)
	return len(found) > 0
}

// up does what the engine would in a preview and then in an update.
func (c *backedUp) up() error {
	if !c.differs() {
		return nil
	}
	if _, err := c.resource().update(c.t.Context(), c.in, c.state, true); err != nil {
		return err
	}
	state, err := c.resource().update(c.t.Context(), c.in, c.state, false)
	if err == nil {
		c.state = state
	}
	return err
}

// wantBackups takes each one's kind and the version of its settings.
func (c *backedUp) wantBackups(want ...string) {
	c.t.Helper()
	in, err := store.Open(c.t.Context(), *c.cluster.Backups)
	must.Succeed(c.t, err)
	entries, err := backups.List(c.t.Context(), in)
	must.Succeed(c.t, err)
	identities, err := archive.ReadIdentities(c.identityFile)
	must.Succeed(c.t, err)
	var got []string
	for _, e := range entries {
		opened, err := backups.Open(c.t.Context(), e.URL, nil, identities)
		must.Succeed(c.t, err)
		got = append(got, string(e.Kind)+" "+opened.Kit.Settings.Stack)
		must.Succeed(c.t, opened.Close())
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("the store holds %q, want %q", got, want)
	}
}

func TestAnUpgradeKeepsABackupOfTheClusterAsItWas(t *testing.T) {
	c := newBackedUp(t)
	must.Succeed(t, c.up())
	if c.differs() {
		t.Error("the next update is not empty")
	}
	c.want("v1.34.3", "prod-cp-0-g2")
	must.Succeed(t, c.up())
	c.wantBackups()

	// Two attempts fail before they change the cluster, and a third after kubeadm's configuration.
	for _, version := range []string{"v1.35.0", "v1.35.1"} {
		c.want(version, "prod-cp-0-g3")
		must.Succeed(t, c.up())
		c.wantBackups("before-upgrade v1.34.3")
	}
	for _, version := range []string{"v1.34.3", "v1.35.1"} {
		if got := c.state.AppliedAt(spec.MustVersion(version)).Versions.Kubernetes; got.String() != version {
			t.Errorf("a snapshot of %s would get the settings of %s", version, got)
		}
	}
	c.configured = "v1.35.1"
	must.Succeed(t, c.up())
	c.wantBackups("before-upgrade v1.34.3", "regular v1.35.1")

	c.join("prod-cp-0-g3")
	c.in.ControlPlanes = append(c.in.ControlPlanes, "prod-cp-1-g3")
	if c.differs() {
		t.Error("an upgrade that is half done would take another backup")
	}
}

func TestAnUpgradeOfEtcdAloneTakesABackup(t *testing.T) {
	c := newBackedUp(t)
	must.Succeed(t, c.up())
	c.cluster.ControlPlane.EtcdImageTag, c.in.Settings, c.in.ControlPlanes = "3.6.11-0", `{"stack": "new"}`, []string{"prod-cp-0-g2"}
	must.Succeed(t, c.up())
	c.wantBackups("before-upgrade v1.34.3")
	c.join("prod-cp-0-g2")
	c.in.ControlPlanes = append(c.in.ControlPlanes, "prod-cp-1-g2")
	if c.differs() {
		t.Error("the new control plane's mark does not show its etcd")
	}
}

func TestAnUpgradeStopsWithoutItsBackup(t *testing.T) {
	c := newBackedUp(t)
	c.want("v1.35.0", "prod-cp-0-g2")
	must.Fail(t, c.up(), "first run an update with backups and without the upgrade")
	c.want("v1.34.3", "prod-cp-0-g1")
	must.Succeed(t, c.up())
	c.want("v1.35.0", "prod-cp-0-g2")
	c.configured = ""
	must.Fail(t, c.up(), "the stream broke", "no machine was changed", "To upgrade without a backup")
	c.wantBackups()
}

func TestAStoreIsTriedWhenItIsNewAndHoldsUpNoRepair(t *testing.T) {
	c := newBackedUp(t)
	must.Succeed(t, c.up())
	dir := c.cluster.Backups.URL
	must.Succeed(t, errors.Join(os.Remove(dir), os.WriteFile(dir, nil, 0o600)))
	c.in.Settings = `{"stack": "with more workers"}`
	must.Succeed(t, c.up())

	c.cluster.Backups.URL = filepath.Join(dir, "inside a file")
	must.Fail(t, c.up(), "backups.url: no backup can be stored there")
	c.state, c.in.Recovering = wire.AppliedState{}, true
	must.Succeed(t, c.up())
	c.in.Recovering = false
	must.Fail(t, c.up(), "backups.url: no backup can be stored there")
}

func TestARestoreAtAnotherVersionIsNoUpgrade(t *testing.T) {
	c := newBackedUp(t)
	must.Succeed(t, c.up())
	c.want("v1.34.2", "prod-cp-0-g2")
	c.cluster.Restore, c.configured = &spec.Restore{Snapshot: "before.db", SetAside: []string{"prod-cp-0-g1"}}, ""
	must.Succeed(t, c.up())
	c.wantBackups()
}
