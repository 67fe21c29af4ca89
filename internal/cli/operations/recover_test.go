package operations

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/testutil/must"
)

func kitOfProd() kit.Kit {
	return kit.Kit{
		Cluster: "prod", Identity: pki.Identity{ID: "ours"}, Files: []kit.File{{Path: "chart.tgz"}},
		Settings: kit.Settings{Project: "slipway", Stack: "prod", Config: map[string]json.RawMessage{
			spec.ServerField: json.RawMessage(`"127.0.0.1:1"`), spec.UserField: json.RawMessage(`"me"`),
			spec.PasswordField: json.RawMessage(`{"secure": "hunter2"}`), kit.ClusterKey: json.RawMessage(`{"name": "prod"}`),
		}},
	}
}

func TestABadBackupIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	recipient, identityFile := backupstest.AgeKey(t)
	_, otherKey := backupstest.AgeKey(t)
	to, err := age.ParseX25519Recipient(recipient)
	must.Succeed(t, err)
	for _, variable := range []string{spec.UserVariable, spec.PasswordVariable, "PULUMI_BACKEND_URL", "BIGIP_USER", "BIGIP_PASSWORD"} {
		t.Setenv(variable, "")
	}
	for name, c := range map[string]struct {
		edit   func(*kit.Kit, *RecoverRequest)
		damage func([]byte) []byte
		want   string
	}{
		"cut short":        {damage: func(b []byte) []byte { return b[:len(b)-1] }, want: "damaged"},
		"a plain snapshot": {damage: func([]byte) []byte { return make([]byte, 4096) }, want: "slipway restore"},
		"the wrong key":    {edit: func(_ *kit.Kit, r *RecoverRequest) { r.IdentityFile = otherKey }, want: "other keys"},
		"another cluster":  {edit: func(_ *kit.Kit, r *RecoverRequest) { r.Cluster = "dev" }, want: "is a backup of prod"},
		"a bad provider":   {edit: func(_ *kit.Kit, r *RecoverRequest) { r.SecretsProvider = "kms" }, want: "--secrets-provider"},
		"one's own program": {
			edit: func(k *kit.Kit, _ *RecoverRequest) { k.Settings.OwnProgram = true }, want: "in that program's directory",
		},
		"variables": {want: "set VSPHERE_PASSWORD, BIGIP_USER, BIGIP_PASSWORD", edit: func(k *kit.Kit, _ *RecoverRequest) {
			delete(k.Settings.Config, spec.PasswordField)
			k.Settings.Config[kit.ClusterKey] = json.RawMessage(`{"endpoint": {"type": "f5", "f5": {"server": "bigip.example"}}}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			k, request := kitOfProd(), RecoverRequest{Backup: filepath.Join(t.TempDir(), "backup"), IdentityFile: identityFile}
			if c.edit != nil {
				c.edit(&k, &request)
			}
			var file bytes.Buffer
			err := archive.Write(&file, []age.Recipient{to}, archive.Manifest{Cluster: k.Cluster, ClusterID: k.Identity.ID}, k,
				func() io.Reader { return bytes.NewReader(make([]byte, 1<<18)) })
			must.Succeed(t, err)
			data := file.Bytes()
			if c.damage != nil {
				data = c.damage(data)
			}
			must.Succeed(t, os.WriteFile(request.Backup, data, 0o600))
			t.Chdir(t.TempDir())
			_, err = PrepareRecovery(t.Context(), request, Options{})
			must.Fail(t, err, c.want)
			if written, _ := os.ReadDir("."); len(written) > 0 {
				t.Errorf("wrote %v", written)
			}
		})
	}
}

func TestTheNewestBackupOfOneClusterIsChosen(t *testing.T) {
	entry := func(cluster, fingerprint, url string) backups.Entry {
		return backups.Entry{Cluster: cluster, Fingerprint: fingerprint, URL: url}
	}
	all := []backups.Entry{entry("prod", "a", "old"), entry("prod", "a", "new"), entry("dev", "b", "dev"), entry("dev", "c", "rebuilt")}
	for cluster, entries := range map[string][]backups.Entry{"": all[:2], "prod": all} {
		if got, err := newestOf(entries, "dir", cluster); got != "new" || err != nil {
			t.Errorf("got %q and %v", got, err)
		}
	}
	for cluster, want := range map[string]string{"": "dev and prod; name one with --cluster", "test": "--cluster", "dev": "dev\n  rebuilt"} {
		_, err := newestOf(all, "dir", cluster)
		must.Fail(t, err, want)
	}
	_, err := chooseBackup(t.Context(), t.TempDir(), "")
	must.Fail(t, err, "holds no backup")
}

func TestAStackOfAnotherClusterIsRefused(t *testing.T) {
	holding := func(name, id string) state.Records {
		var record state.Record
		record.Identity.Name, record.Identity.ClusterID = name, id
		return state.Records{record}
	}
	k := kitOfProd()
	k.Siblings = []string{"pool"}
	must.Succeed(t, checkHolds("prod", append(holding("prod", "ours"), holding("pool", "its own")...), k))
	must.Fail(t, checkHolds("prod", holding("prod", "theirs"), k), "another cluster", "--stack")
	must.Fail(t, checkHolds("prod", holding("dev", "theirs"), k), "another cluster")
}

func controlPlaneVM(text string, on bool) machine.VM {
	name, _ := machine.ParseName("prod", text)
	return machine.VM{Name: name, UUID: text, PoweredOn: on, Status: machine.Status{Phase: machine.Joined}, Mark: machine.Mark{ClusterID: "ours"}}
}

func TestControlPlanesThatAreLeftAreNeverGivenUp(t *testing.T) {
	var cluster spec.Cluster
	cluster.ControlPlane.Replicas = new(3)
	a, b, off := controlPlaneVM("prod-cp-0-g1", true), controlPlaneVM("prod-cp-1-g1", true), controlPlaneVM("prod-cp-2-g1", false)

	stopped := leftOf(cluster, []machine.VM{off}, nil)
	must.Fail(t, stopped.checkRuns(true), "Power it on", "--from-survivor", "--set-aside prod-cp-2-g1")
	must.Succeed(t, leftOf(cluster, []machine.VM{off}, []string{"prod-cp-2-g1"}).checkRuns(true))
	must.Succeed(t, leftOf(cluster, nil, nil).checkRuns(true))
	must.Fail(t, leftOf(cluster, []machine.VM{a, off}, nil).adviseOnQuorum(true), "--from-survivor", "--set-aside prod-cp-0-g1,prod-cp-2-g1")
	must.Succeed(t, leftOf(cluster, []machine.VM{a, b, off}, nil).adviseOnQuorum(true))
}

func TestARecoveryStartsNoEmptyClusterAndSaysWhatIsLost(t *testing.T) {
	plan := RecoveryPlan{Plan: Plan{Stack: "prod", Forecast: Forecast{Cluster: "prod", Initializing: true}}, cluster: "prod"}
	_, err := plan.checkRecovers()
	must.Fail(t, err, "recover it from a backup")
	if text := plan.Text(); !strings.Contains(text, "no data is restored") || !strings.Contains(text, "fenced") {
		t.Error(text)
	}

	plan.Backup, plan.Taken = "backup", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	plan.override = override.Override{Restore: &spec.Restore{}, Takeover: &override.Takeover{Identity: "the keys"}}
	plan.RestoresData, err = plan.checkRecovers()
	must.Succeed(t, err)
	asJSON, err := json.Marshal(plan)
	must.Succeed(t, err)
	if !strings.Contains(plan.Text(), "after 2026-01-02 03:04:05 UTC is lost") || strings.Contains(string(asJSON), "the keys") {
		t.Errorf("%s\n%s", plan.Text(), asJSON)
	}

	plan.cluster = "dev"
	_, err = plan.checkRecovers()
	must.Fail(t, err, "declares no cluster dev")
}

func TestAKubeconfigMustLeadToTheClustersOwnVMs(t *testing.T) {
	const name = "prod-cp-0-g1"
	vms := []machine.VM{controlPlaneVM(name, true)}
	vm, err := readyControlPlane("prod", vms, map[string]machine.Node{name: {ProviderID: "vsphere://" + name, Ready: true}})
	if err != nil || vm.Mark.ClusterID != "ours" {
		t.Errorf("got %+v and %v", vm, err)
	}
	_, err = readyControlPlane("prod", vms, map[string]machine.Node{name: {ProviderID: "vsphere://elsewhere", Ready: true}})
	must.Fail(t, err, "another cluster")
	_, err = readyControlPlane("prod", vms, map[string]machine.Node{name: {ProviderID: "vsphere://" + name}})
	must.Fail(t, err, "is Ready")
}

func TestTheRemedyForEitherUpdateIsTheSameCommand(t *testing.T) {
	plan := RecoveryPlan{override: override.Override{Takeover: &override.Takeover{}}}
	for failing := 1; failing <= 2; failing++ {
		var asked []override.Override
		err := plan.carryOut(func(o override.Override, _ bool, _ []Forecast) error {
			asked = append(asked, o)
			if len(asked) == failing {
				return io.ErrUnexpectedEOF
			}
			return nil
		})
		must.Fail(t, err, "run the same command again")
		if last := asked[len(asked)-1]; len(asked) != failing || last.KeepHealthy != (failing == 2) {
			t.Errorf("the updates were %+v", asked)
		}
	}
}
