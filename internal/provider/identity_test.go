package provider_test

import (
	"crypto/x509"
	"regexp"
	"slices"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (w *world) identityInputs() wire.IdentityInputs {
	return wire.IdentityInputs{
		Name: w.cluster.Name, Server: w.cluster.Endpoint.URL(), Certificates: w.cluster.Certificates,
		Fixed: map[string]string{"name": w.cluster.Name, "podSubnet": "10.244.0.0/16", "endpoint.host": "127.0.0.1"},
	}
}

func (w *world) previewOfIdentity() p.CreateRequest {
	return p.CreateRequest{Urn: urn(wire.IdentityType), Properties: properties(w.t, w.identityInputs()), DryRun: true}
}

// identityState has a kubeconfig that is far from due.
func (w *world) identityState() wire.IdentityState {
	return wire.IdentityState{
		IdentityInputs: w.identityInputs(), Format: wire.Format, ClusterID: w.id, Identity: w.identity,
		Kubeconfig: "the old one", KubeconfigExpiry: time.Now().Add(w.cluster.Certificates.Validity.Std()),
	}
}

func (w *world) diffIdentity(in wire.IdentityInputs, old wire.IdentityState) (p.DiffResponse, error) {
	return w.planner().Diff(w.ctx, p.DiffRequest{Urn: urn(wire.IdentityType), Inputs: properties(w.t, in), State: properties(w.t, old)})
}

func (w *world) updateIdentity(in wire.IdentityInputs, old wire.IdentityState) wire.IdentityState {
	w.t.Helper()
	updated, err := w.planner().Update(w.ctx, p.UpdateRequest{Urn: urn(wire.IdentityType), Inputs: properties(w.t, in), State: properties(w.t, old)})
	must.Succeed(w.t, err)
	wantKeysSecret(w.t, updated.Properties)
	state := typed[wire.IdentityState](w.t, updated.Properties)
	if state.Identity != old.Identity || state.ClusterID != old.ClusterID {
		w.t.Error("an update changed the identity")
	}
	return state
}

func wantKeysSecret(t *testing.T, state property.Map) {
	t.Helper()
	var secrets []string
	for name, value := range state.AllStable {
		if value.HasSecrets() {
			secrets = append(secrets, name)
		}
	}
	if want := []string{"identity", "kubeconfig"}; !slices.Equal(secrets, want) {
		t.Errorf("%v are secret, want %v", secrets, want)
	}
}

// wantFreshKubeconfig checks it against the rest of the state.
func wantFreshKubeconfig(t *testing.T, state wire.IdentityState) {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(state.Kubeconfig))
	must.Succeed(t, err)
	user, err := pki.Pair{Certificate: string(config.CertData), Key: string(config.KeyData)}.TLS()
	must.Succeed(t, err)
	identity, err := pki.DecodeIdentity(state.Identity)
	must.Succeed(t, err)
	_, err = user.Leaf.Verify(x509.VerifyOptions{Roots: identity.Kubernetes.Pool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	must.Succeed(t, err)
	if config.Host != state.Server || state.ClusterID != identity.ID {
		t.Errorf("got %s of the cluster %s, want %s of %s", config.Host, identity.ID, state.Server, state.ClusterID)
	}
	if expiry := user.Leaf.NotAfter; !expiry.Equal(state.KubeconfigExpiry) || (state.Certificates.Validity.Std()-time.Until(expiry)).Abs() > time.Hour {
		t.Errorf("it expires on %s and says %s, want %s from now", expiry, state.KubeconfigExpiry, state.Certificates.Validity)
	}
	if slices.Contains(user.Leaf.Subject.Organization, "system:masters") {
		t.Error("its rights cannot be revoked")
	}
}

func TestTheIdentityMakesItsKeysInAnUpdateAndNotInAPreview(t *testing.T) {
	w := newWorld(t)
	request := w.previewOfIdentity()
	preview, err := w.planner().Create(w.ctx, request)
	must.Succeed(t, err)
	for _, name := range []string{"identity", "kubeconfig", "clusterId"} {
		if _, known := preview.Properties.GetOk(name); known {
			t.Errorf("the preview has the %s", name)
		}
	}

	request.DryRun = false
	created, err := w.planner().Create(w.ctx, request)
	must.Succeed(t, err)
	if created.ID == "" {
		t.Error("it has no ID")
	}
	wantKeysSecret(t, created.Properties)
	state := typed[wire.IdentityState](t, created.Properties)
	wantFreshKubeconfig(t, state)
	diff, err := w.diffIdentity(w.identityInputs(), state)
	must.Succeed(t, err)
	wantDiff(t, diff, nil)
}

func TestAClusterWhoseStateWasLostIsNotTakenForANewOne(t *testing.T) {
	w := newWorld(t)
	w.AddVM("prod-cp-0-g1", nil)
	request := w.previewOfIdentity()
	_, err := w.planner().Create(w.ctx, request)
	must.Succeed(t, err)

	w.Rename(w.AddMachine("prod-cp-1-g1", "an identity that was lost").Self, "renamed")
	for _, request.DryRun = range []bool{true, false} {
		_, err := w.planner().Create(w.ctx, request)
		must.Fail(t, err, "prod-cp-1-g1", "pulumi stack import")
	}
}

func TestFixedSettingsCanBeCorrectedUntilThereIsAVM(t *testing.T) {
	w := newWorld(t)
	in := w.identityInputs()
	in.Fixed["podSubnet"], in.Fixed["endpoint.host"], in.Server = "172.20.0.0/16", "127.0.0.2", "https://127.0.0.2:6443"
	diff, err := w.diffIdentity(in, w.identityState())
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{"fixed": p.Update})
	wantFreshKubeconfig(t, w.updateIdentity(in, w.identityState()))

	w.addMachine("prod-cp-0-g1", machine.Cloned)
	_, err = w.diffIdentity(in, w.identityState())
	must.Fail(t, err, "2 problems", "podSubnet: cannot change from 10.244.0.0/16 to 172.20.0.0/16", "endpoint.host: cannot change")
}

func TestTheNameNeverChanges(t *testing.T) {
	w := newWorld(t)
	in := w.identityInputs()
	in.Name, in.Fixed["name"] = "staging", "staging"
	_, err := w.diffIdentity(in, w.identityState())
	must.Fail(t, err, "name: cannot change from prod to staging")
}

func TestASettingThatALaterReleaseFixesIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-cp-0-g1", machine.Joined)
	in := w.identityInputs()
	in.Fixed["novelty"] = "on"
	diff, err := w.diffIdentity(in, w.identityState())
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{"fixed": p.Update})
}

func TestTheKubeconfigIsRenewedOnlyInsideTheWindow(t *testing.T) {
	w := newWorld(t)
	in, old := w.identityInputs(), w.identityState()
	window := time.Now().Add(in.Certificates.RenewBefore.Std())

	old.KubeconfigExpiry = window.Add(time.Hour)
	diff, err := w.diffIdentity(in, old)
	must.Succeed(t, err)
	wantDiff(t, diff, nil)
	if w.updateIdentity(in, old).Kubeconfig != old.Kubeconfig {
		t.Error("it was renewed early")
	}

	old.KubeconfigExpiry = window.Add(-time.Hour)
	diff, err = w.diffIdentity(in, old)
	must.Succeed(t, err)
	wantDiff(t, diff, map[string]p.DiffKind{"certificates": p.Update})
	wantFreshKubeconfig(t, w.updateIdentity(in, old))
}

func TestStateFromALaterReleaseIsNeitherChangedNorDestroyed(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-cp-0-g1", machine.Joined)
	state := w.identityState()
	state.Format++
	_, err := w.diffIdentity(w.identityInputs(), state)
	must.Fail(t, err, "later release")
	must.Fail(t, w.planner().Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.IdentityType), Properties: properties(t, state)}), "later release")
	w.wantVMs("prod-cp-0-g1")
}

func TestDeletingTheIdentityDestroysADeadClustersVMsAndNoOthers(t *testing.T) {
	w := newWorld(t)
	w.addMachine("prod-cp-0-g1", machine.Joined)
	w.addMachine("prod-general-0-g1", machine.Failed)
	w.AddMachine("prod-cp-1-g1", "a namesake's")
	w.AddVM("prod-cp-2-g1", nil)
	for range 2 {
		must.Succeed(t, w.planner().Delete(w.ctx, p.DeleteRequest{Urn: urn(wire.IdentityType), Properties: properties(t, w.identityState())}))
		w.wantVMs("prod-cp-1-g1", "prod-cp-2-g1")
	}
}

func TestARestoreWithoutTheStateMakesNoNewKeys(t *testing.T) {
	w := newWorld(t)
	in := w.identityInputs()
	in.Restoring = true
	for _, preview := range []bool{true, false} {
		_, err := w.planner().Create(w.ctx, p.CreateRequest{Urn: urn(wire.IdentityType), Properties: properties(t, in), DryRun: preview})
		must.Fail(t, err, "holds no cluster", "pulumi stack import")
	}
}

func TestNoAuthorityIsMadeByAClockThatIsAhead(t *testing.T) {
	w := newWorld(t)
	w.Rewrite(func(answer string) string {
		return regexp.MustCompile(`(<CurrentTimeResponse[^>]*><returnval>)\d{4}`).ReplaceAllString(answer, "${1}2001")
	})
	_, err := w.planner().Create(w.ctx, w.previewOfIdentity())
	must.Fail(t, err, "ahead of vCenter's", "NTP")
}
