package operations

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

var recordedKeys = sync.OnceValues(func() (pki.Identity, error) { return pki.NewIdentity(time.Now()) })

// recordedStack is the state that an update has left, which took vCenter's address and account from its environment.
type recordedStack struct {
	ownProgram, byRepair, noRecord bool
	ended                          string
}

func (r recordedStack) read(t *testing.T) (*Applied, error) {
	text := func(value any) string {
		data, err := json.Marshal(value)
		must.Succeed(t, err)
		return string(data)
	}
	secret := func(value any) map[string]any { return map[string]any{sig.Key: sig.Secret, "plaintext": text(value)} }
	keys, err := recordedKeys()
	must.Succeed(t, err)
	cluster := spectest.Cluster(t)
	settings := kit.Settings{OwnProgram: r.ownProgram, Config: map[string]json.RawMessage{kit.ClusterKey: json.RawMessage(text(cluster))}}
	// A later update was refused before it changed anything.
	cluster.ControlPlane.CPUs = 31
	resources := []apitype.ResourceV3{
		{Type: wire.ProviderType, Inputs: map[string]any{"vcenter": wire.VCenter{Server: "vc.example.test"}, "cluster": cluster}},
		{Type: wire.IdentityType, Outputs: map[string]any{"name": "prod", "server": "https://api.example.test:6443", "identity": secret(text(keys))}},
		{Type: wire.NodeType, Outputs: map[string]any{"name": "prod-general-0-g1"}},
		{Type: wire.NodeType, Outputs: map[string]any{"name": "prod-general-1-g1"}},
		{Type: wire.UpdateEndType, Outputs: map[string]any{"digest": r.ended}},
		{Type: wire.AppliedType, Outputs: map[string]any{
			"digest": "last", "byRepair": r.byRepair, "applied": secret(map[string]string{"settings": text(settings)}),
		}},
	}
	resources = slices.DeleteFunc(resources, func(s apitype.ResourceV3) bool { return r.noRecord && s.Type == tokens.Type(wire.AppliedType) })
	return appliedIn([]byte(text(map[string]any{"resources": resources})))
}

func TestWhichStacksCanBeRepaired(t *testing.T) {
	t.Setenv(spec.ServerVariable, "another.example.test")
	if _, err := (recordedStack{noRecord: true}).read(t); !errors.Is(err, ErrNoRecord) || !strings.Contains(err.Error(), "`slipway up` once") {
		t.Errorf("without a record: %v", err)
	}
	for stack, refusal := range map[recordedStack]string{
		{ended: "last"}:                    "",
		{ended: "earlier", byRepair: true}: "",
		{ended: "earlier"}:                 ErrUnfinished.Error(),
		{ended: "", byRepair: true}:        ErrUnfinished.Error(),
		{ended: "last", ownProgram: true}:  "a program of your own",
	} {
		applied, err := stack.read(t)
		must.Succeed(t, err)
		_, members, err := applied.Kube()
		if err != nil || members == nil || applied.Digest != "last" || (applied.Spec.ControlPlane.CPUs == 31) != stack.ownProgram {
			t.Errorf("%+v: got the digest %q, %d CPUs and %v", stack, applied.Digest, applied.Spec.ControlPlane.CPUs, err)
		}
		config, err := applied.withServer().Texts()
		if err != nil || config[spec.ServerField] != "vc.example.test" || config[spec.InsecureField] != "false" {
			t.Errorf("%+v would run at %q: %v", stack, config[spec.ServerField], err)
		}
		_, err = (RepairRequest{}).run(applied)
		if refusal == "" {
			must.Succeed(t, err)
		} else {
			must.Fail(t, err, refusal)
		}
	}
}

// A repair applies no policies, so it must stay within what they have seen.
func TestARepairResizesOnlyAPoolWithAutoscale(t *testing.T) {
	applied := &Applied{Spec: spec.Cluster{WorkerPools: map[string]spec.WorkerPool{"fixed": {}, "elastic": {Autoscale: &spec.Autoscale{}}}}}
	resize := func(pool string, scale override.Scale) error {
		_, err := RepairRequest{Scale: map[string]override.Scale{pool: scale}}.run(applied)
		return err
	}
	must.Succeed(t, resize("elastic", override.Scale{Targets: map[string]int{"": 9}}))
	must.Fail(t, resize("elastic", override.Scale{Replicas: new(9)}), "elastic")
	must.Fail(t, resize("fixed", override.Scale{Replicas: new(9)}), "fixed")
}

func TestARepairNamesTheNodesThatAreNotYetDue(t *testing.T) {
	applied, err := recordedStack{ended: "last"}.read(t)
	must.Succeed(t, err)
	now := time.Now()
	down := machine.Node{Since: now.Add(-3 * time.Minute)}
	plan := Plan{Stack: "live", Forecast: Forecast{Changes: []Change{{Action: Replace, Old: []string{"prod-general-1-g1"}}}}}
	got := applied.notYetDue(map[string]machine.Node{"prod-general-0-g1": down, "prod-general-1-g1": down, "anothers": down}, plan, now)
	const want = "prod-general-0-g1 has been NotReady for 3m0s.\n" +
		"A node is due after remediation.notReadyFor, which is 10m. To replace at once, run: slipway repair prod-general-0-g1 --stack live\n"
	if got != want {
		t.Errorf("got %q", got)
	}
	if got := applied.notYetDue(map[string]machine.Node{"prod-general-0-g1": {Ready: true}}, plan, now); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestANodeWhoseVMIsGoneCanBeNamed(t *testing.T) {
	plan := Plan{Forecast: Forecast{Cluster: "prod", Changes: []Change{{Action: Add, Node: "prod-general-1-g4"}}}}
	must.Succeed(t, plan.checkFollows(override.Override{Replace: []string{"prod-general-1-g2"}}))
	must.Fail(t, plan.checkFollows(override.Override{Replace: []string{"prod-general-2-g2"}}), "has no machine")
}
