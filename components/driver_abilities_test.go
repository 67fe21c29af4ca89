package components_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const driversToken = "Teal-Otter-9"

// ableDriver has every optional ability. Those that are left out do nothing.
type ableDriver struct {
	frontend  components.Frontend
	validate  func(components.Spec) components.Problems
	nodes     components.NodeConfig
	immutable map[string]string
	inspect   func(*pulumi.Context, *components.DriverArgs) error
}

func (d ableDriver) Provision(*pulumi.Context, string, *components.DriverArgs, ...pulumi.ResourceOption) (*components.Frontend, error) {
	return &d.frontend, nil
}

func (d ableDriver) Validate(settings components.Spec) components.Problems {
	if d.validate == nil {
		return nil
	}
	return d.validate(settings)
}

func (d ableDriver) ConfigureNodes(components.Spec) (components.NodeConfig, error) {
	return d.nodes, nil
}

func (d ableDriver) ImmutableSettings() map[string]string { return d.immutable }

func (d ableDriver) Inspect(ctx *pulumi.Context, args *components.DriverArgs) error {
	if d.inspect == nil {
		return nil
	}
	return d.inspect(ctx, args)
}

func TestADriversProblemsComeWithAllOthersBeforeAnyChange(t *testing.T) {
	settings := spectest.Cluster(t, custom)
	settings.Endpoint.Port, settings.Endpoint.Host, settings.ControlPlane.Replicas = 0, "https://api.example.test", new(2)
	e := new(engine)
	err := errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: settings, Driver: ableDriver{
		validate: func(settings components.Spec) (problems components.Problems) {
			if settings.Endpoint.Port == 6443 {
				problems.Add("endpoint.port", "is another cluster's", "choose a free one")
			}
			problems.Add("endpoint.host", "is in no zone of ours", "use one that is")
			return problems
		},
	}}))
	must.Fail(t, err, "3 problems", "controlPlane.replicas", "is a URL", "endpoint.port: is another cluster's")
	e.wantNothingBuilt(t)
}

func withPod(token string) ableDriver {
	return ableDriver{nodes: components.NodeConfig{
		Files:               []components.File{{Path: "/etc/kubernetes/manifests/announcer.yaml", Content: components.Text("token: " + token)}},
		PostKubeadmCommands: []components.Text{"announce"},
	}}
}

func TestADriversFilesAreSecretAndRollOnlyTheControlPlane(t *testing.T) {
	settings := spectest.Cluster(t, custom, func(c *components.Spec) { c.ControlPlane.PostKubeadmCommands = []components.Text{"mine"} })
	planned := func(token string) components.Spec {
		e := new(engine)
		e.upWith(t, components.ClusterArgs{Spec: settings, Driver: withPod(token)})
		e.wantSecretIn(t, token, wire.ProviderType, wire.MachinePlanType)
		return e.planned
	}
	old, same, changed := planned(driversToken), planned(driversToken), planned("Another-Token")
	if got := old.ControlPlane.PostKubeadmCommands; !slices.Equal(got, []components.Text{"mine", "announce"}) {
		t.Errorf("got the commands %q", got)
	}
	for pool, want := range map[string][]string{"cp": {"files"}, "general": nil} {
		shape := func(c components.Spec) machine.Shape {
			own, _ := c.Pool(pool)
			return machine.ShapeOf(c, own, []byte("key"))
		}
		if got := shape(old).Changes(shape(changed)); !slices.Equal(got, want) || len(shape(old).Changes(shape(same))) > 0 {
			t.Errorf("%s rolls for %v, want %v", pool, got, want)
		}
	}
}

func TestADriversFilesFollowTheRulesOfTheUsers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 40<<10)
	for i := range noise {
		noise[i] = byte('0' + random.IntN(75))
	}
	settings := spectest.Cluster(t, custom, func(c *components.Spec) { c.Files = []components.File{{Path: "/etc/motd"}} })
	for want, file := range map[string]components.File{
		"NodeConfig.files[0].path: /etc/kubernetes/manifests/etcd.yaml belongs to": {Path: "/etc/kubernetes/manifests/etcd.yaml"},
		"is also among the control plane's files":                                  {Path: "/etc/motd"},
		"NodeConfig: a node's files":                                               {Path: "/etc/large", Content: components.Text(noise)},
	} {
		e := new(engine)
		own := ableDriver{nodes: components.NodeConfig{Files: []components.File{file}}}
		must.Fail(t, errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: settings, Driver: own})), want)
		e.wantNothingBuilt(t)
	}
}

func TestADriversImmutableSettingsJoinTheFixedOnes(t *testing.T) {
	e := new(engine)
	e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: ableDriver{immutable: map[string]string{"vpc": "one"}}})
	wantInputs(t, e.named(t, wire.IdentityType, "c"), map[string]string{`fixed["driver.vpc"]`: "one"})
}

func TestADriverGetsTheClustersProviders(t *testing.T) {
	const awsType = "pulumi:providers:aws"
	own := ableDriver{inspect: func(_ *pulumi.Context, args *components.DriverArgs) error {
		first, err := args.AWSProvider()
		if second, _ := args.AWSProvider(); first != second || args.VSphereProvider == nil {
			t.Errorf("got the providers %v, %v and %v", first, second, args.VSphereProvider)
		}
		return err
	}}
	e := inAWS()
	e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: own})
	wantInputs(t, e.named(t, awsType, "c"), map[string]string{"region": region})

	e = inAWS()
	e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: ableDriver{}})
	e.wantNames(t, awsType)

	must.Fail(t, errorOf(new(engine).tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: own})), "aws:region")
}

func TestAFailedInspectionComesBeforeAnyHookOrVM(t *testing.T) {
	e := new(engine)
	must.Fail(t, errorOf(e.tryCluster(t, &components.ClusterArgs{
		Spec:   spectest.Cluster(t, custom),
		Driver: ableDriver{inspect: func(*pulumi.Context, *components.DriverArgs) error { return errors.New("no such VPC") }},
		Hooks: components.Hooks{BeforeProvision: func(*pulumi.Context, components.Stage) ([]pulumi.Resource, error) {
			t.Error("the hook was called")
			return nil, nil
		}},
	})), "no such VPC")
	e.wantNames(t, vmType)
}

func memberCommands() *components.MemberCommands {
	return &components.MemberCommands{
		List: []string{"lbctl", "list"}, Admit: []string{"lbctl", "add"}, Withdraw: []string{"lbctl", "remove"},
		Env: pulumi.StringMap{"TOKEN": pulumi.String(driversToken)},
	}
}

func TestADriversCommandsReachTheProviderAsASecret(t *testing.T) {
	e := new(engine)
	e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: ableDriver{frontend: components.Frontend{Members: memberCommands()}}})
	e.wantSecretIn(t, driversToken, wire.APIEndpointType)
	got, err := wire.Convert[balancer.Commands](revealed(e.named(t, wire.APIEndpointType, "c").Inputs[wire.MembersField]))
	must.Succeed(t, err)
	dir, err := os.Getwd()
	must.Succeed(t, err)
	want := balancer.Commands{
		List: []string{"lbctl", "list"}, Admit: []string{"lbctl", "add"}, Withdraw: []string{"lbctl", "remove"},
		Pools: []string{"cp"}, Env: map[string]string{"TOKEN": driversToken}, Dir: dir, Timeout: 5 * time.Minute,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCommandsThatCannotWorkAreRefusedBeforeAnyVM(t *testing.T) {
	for want, edit := range map[string]func(*components.Frontend){
		"Members.Withdraw: is required": func(f *components.Frontend) { f.Members.Withdraw = nil },
		`"genral" is not a pool`:        func(f *components.Frontend) { f.Members.Pools = []string{"cp", "genral"} },
		"30ns is less than a second":    func(f *components.Frontend) { f.Members.Timeout = 30 },
		"not a variable's name":         func(f *components.Frontend) { f.Members.Env["TOKEN="+driversToken] = pulumi.String("") },
		"keep one":                      func(f *components.Frontend) { f.TargetGroups = []components.TargetGroup{{ARN: pulumi.String("a")}} },
	} {
		e, own := new(engine), ableDriver{frontend: components.Frontend{Members: memberCommands()}}
		edit(&own.frontend)
		err := errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: own}))
		must.Fail(t, err, want)
		if strings.Contains(err.Error(), driversToken) {
			t.Errorf("got %v", err)
		}
		e.wantNames(t, vmType)
	}
}
