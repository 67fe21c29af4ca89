package components_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	vmType         = "vsphere:index/virtualMachine:VirtualMachine"
	releaseType    = "kubernetes:helm.sh/v3:Release"
	guardType      = "slipway:index:Guard"
	vsphereType    = "pulumi:providers:vsphere"
	kubernetesType = "pulumi:providers:kubernetes"

	clusterID  = "cluster-id"
	thisRun    = "this run"
	identity   = "the cluster's private keys"
	adminToken = "the-administrators-token"
	kubeconfig = "clusters:\n- cluster:\n    server: https://stated\n  name: c\ncontexts:\n- context:\n    cluster: c\n  name: c\ncurrent-context: c\n" +
		"users:\n- user:\n    token: " + adminToken + "\n"
	hostedURL = "https://hosted.example.test:443"
	password  = "it's-Blue7"
)

// keys are real, since an issuer publishes one of them.
var keys = sync.OnceValues(func() (pki.Identity, error) {
	id, err := pki.NewIdentity(time.Now())
	id.ServiceAccount.Key = identity
	return id, err
})

// site has nothing that the vSphere plugin would choose by default.
var site = machine.Site{
	ResourcePoolID: "resgroup-9", DatastoreID: "datastore-3", NetworkID: "dvportgroup-5", Folder: "Kube Nodes",
	Template: machine.Template{
		UUID: "template-uuid", GuestID: "ubuntu64Guest", Firmware: "efi", SecureBoot: true, NeedsCDROM: true,
		SCSIType: "lsilogic-sas", SCSIControllers: 2, AdapterType: "e1000e",
		Disks: []machine.Disk{{GiB: 20, Thin: true}, {GiB: 8, Eager: true}},
	},
}

// engine records what a program declares, and answers as the providers would. Its planner is the real one.
type engine struct {
	// config is the stack's. Left out, it says how to reach vCenter.
	config     map[string]string
	secretKeys []string
	// before is the cluster that already runs, if any.
	before *spec.Cluster
	// charts, if set, replace those of a new cluster.
	charts *wire.ChartPlan
	// inPlaceFailure is what the plan records of machines that did not change in place.
	inPlaceFailure string
	// repairs are those that the plan has yet to make.
	repairs forecast.Repairs
	// resolve amends what the preflight finds.
	resolve func(*machine.Site)
	// account answers the lookups in AWS. Without it any lookup is an error.
	account *account
	// making sees each resource first, concurrently, and may fail it.
	making func(pulumi.MockResourceArgs) error
	// stacks has the outputs of other stacks, by name.
	stacks map[string]resource.PropertyMap
	// state has the stack's resources, by URN.
	state resource.PropertyMap
	// revisionLag and revisionError make the provider an older one.
	revisionLag   int
	revisionError error
	// ownerError is the provider's answer for a fenced state.
	ownerError error
	// slotsError is its answer if it is asked for the pools' slots.
	slotsError error

	mu       sync.Mutex
	declared []pulumi.MockResourceArgs
	calls    []string
	// slotQuestions are the JSON of each wire.SlotsQuestion.
	slotQuestions []string
	// planned is the cluster as the planner was given it.
	planned spec.Cluster
}

func vCenterConfig() map[string]string {
	return map[string]string{"vsphere:vsphereServer": "vc.example.test", "vsphere:user": "svc-kube", "vsphere:password": password}
}

func TestMain(m *testing.M) {
	for _, variable := range []string{spec.ServerVariable, spec.UserVariable, spec.PasswordVariable, spec.InsecureVariable, "AWS_REGION", "AWS_DEFAULT_REGION"} {
		if err := os.Unsetenv(variable); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// run fails the test if the program hangs, as it does when its resources wait for each other.
func (e *engine) run(t *testing.T, program pulumi.RunFunc) error {
	t.Helper()
	if e.config == nil {
		e.config = vCenterConfig()
	}
	done := make(chan error, 1)
	go func() {
		done <- pulumi.RunErr(program, pulumi.WithMocks("slipway", "test", e), func(info *pulumi.RunInfo) {
			info.Config, info.ConfigSecretKeys = e.config, e.secretKeys
		})
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Minute):
		t.Fatal("the program did not end")
		return nil
	}
}

func (e *engine) tryCluster(t *testing.T, args *components.ClusterArgs) (cluster *components.Cluster, err error) {
	t.Helper()
	err = e.run(t, func(ctx *pulumi.Context) (err error) {
		cluster, err = components.NewCluster(ctx, "c", args)
		return err
	})
	return cluster, err
}

// up declares a cluster with the logical name "c".
func (e *engine) up(t *testing.T, settings components.Spec) *engine {
	t.Helper()
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: settings})
	must.Succeed(t, err)
	return e
}

// upWith is up for a program that states more than the spec.
func (e *engine) upWith(t *testing.T, args components.ClusterArgs) *components.Cluster {
	t.Helper()
	cluster, err := e.tryCluster(t, &args)
	must.Succeed(t, err)
	return cluster
}

func (e *engine) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Token == wire.RevisionFunction {
		return resource.PropertyMap{"revision": resource.NewProperty(float64(wire.Revision - e.revisionLag))}, e.revisionError
	}
	if args.Token == wire.OwnerFunction {
		return resource.PropertyMap{}, e.ownerError
	}
	if args.Token == wire.SlotsFunction {
		return e.chooseSlots(args.Args)
	}
	if args.Token == wire.RunFunction {
		return resource.PropertyMap{"id": resource.NewProperty(thisRun)}, nil
	}
	if args.Token == "pulumi:pulumi:readStackResourceOutputs" {
		return resource.PropertyMap{"outputs": resource.NewProperty(e.state)}, nil
	}
	e.mu.Lock()
	e.calls = append(e.calls, args.Token)
	e.mu.Unlock()
	return e.account.lookUp(args)
}

// revealed gives a value as a provider reads it.
func revealed(value resource.PropertyValue) any {
	return value.MapRepl(nil, func(inner resource.PropertyValue) (any, bool) {
		if !inner.IsSecret() {
			return nil, false
		}
		return revealed(inner.SecretValue().Element), true
	})
}

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.ReadRPC != nil {
		return e.readStack(args.ID)
	}
	if e.making != nil {
		if err := e.making(args); err != nil {
			return "", nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.declared = append(e.declared, args)

	outputs := args.Inputs.Copy()
	if strings.HasPrefix(args.TypeToken, "aws:") {
		outputs["arn"] = resource.NewProperty("arn-of-" + args.Name)
		outputs["dnsName"] = resource.NewProperty(args.Name + ".elb.example.test")
	}
	switch args.TypeToken {
	case wire.IdentityType:
		id, keysErr := keys()
		encoded, err := id.Encode()
		if err := errors.Join(keysErr, err); err != nil {
			return "", nil, err
		}
		outputs["identity"] = resource.MakeSecret(resource.NewProperty(encoded))
		outputs["kubeconfig"] = resource.MakeSecret(resource.NewProperty(kubeconfig))
		outputs["clusterId"] = resource.NewProperty(clusterID)
		outputs["authorityExpiry"] = resource.NewProperty("2040-01-01T00:00:00Z")
		outputs["kubeconfigExpiry"] = resource.NewProperty("2031-01-01T00:00:00Z")
	case wire.MachinePlanType:
		state, err := e.plan(args.Inputs)
		return args.Name, state, err
	case wire.APIEndpointType:
		state, err := e.apiEndpoint(args.Inputs)
		return args.Name, state, err
	case wire.MachineType:
		// A machine of the first generation is older than a run that has something to change.
		prepared := thisRun
		if e.before != nil && strings.HasSuffix(outputs["name"].StringValue(), "-g1") {
			prepared = "an earlier run"
		}
		outputs["template"] = resource.NewProperty("imported-uuid")
		outputs["prepared"] = resource.NewProperty(prepared)
	case secretType:
		if !outputs.HasValue("data") && outputs.HasValue("type") {
			outputs["data"] = resource.NewProperty(resource.PropertyMap{"token": resource.NewProperty(base64.StdEncoding.EncodeToString([]byte(controllerToken)))})
		}
	case releaseType:
		outputs["status"] = resource.NewProperty(resource.PropertyMap{"revision": resource.NewProperty(7.0), "status": resource.NewProperty("deployed")})
	case wire.ClusterInitType:
		outputs["server"] = resource.NewProperty("https://endpoint")
	case vmType:
		outputs["uuid"] = resource.NewProperty("uuid-of-" + outputs["name"].StringValue())
	case wire.NodeType:
		outputs["providerId"] = resource.NewProperty("vsphere://" + outputs["vm"].StringValue())
		outputs["address"] = resource.NewProperty("address-of-" + outputs["name"].StringValue())
		outputs["certificateExpiry"] = resource.NewProperty("2032-01-01T00:00:00Z")
	}
	return args.Name, outputs, nil
}

func (e *engine) readStack(name string) (string, resource.PropertyMap, error) {
	outputs, ok := e.stacks[name]
	if !ok {
		return "", nil, errors.New("unknown stack")
	}
	return name, resource.PropertyMap{"name": resource.NewProperty(name), "outputs": resource.NewProperty(outputs)}, nil
}

func (e *engine) apiEndpoint(inputs resource.PropertyMap) (resource.PropertyMap, error) {
	in, err := wire.Convert[wire.APIEndpointInputs](inputs.Mappable())
	url, server := in.APIAddress.PublicURL(), in.APIAddress.ForSlipway(e.planned.Endpoint).URL()
	if e.planned.IsHosted() {
		url, server = hostedURL, hostedURL
	}
	return resource.PropertyMap{"url": resource.NewProperty(url), "server": resource.NewProperty(server)}, err
}

func (e *engine) plan(inputs resource.PropertyMap) (resource.PropertyMap, error) {
	given, err := wire.Convert[wire.MachinePlanInputs](revealed(resource.NewProperty(inputs)))
	if err != nil {
		return nil, err
	}
	cluster := given.Cluster.WithSlots(given.Slots)
	e.planned = cluster
	in := planner.Input{Cluster: cluster, FirstBoot: given.FirstBoot, KeepHealthy: given.KeepHealthy, Scope: given.Scope, Now: time.Now()}
	if e.before != nil {
		in.Last, err = planner.Make(planner.Input{Cluster: *e.before})
		if err != nil {
			return nil, err
		}
		in.VMs = serving(*e.before, in.Last)
	}
	state := wire.MachinePlanState{Sites: map[string]machine.Site{}}
	state.Plan.Plan, err = planner.Make(in)
	if err != nil {
		return nil, err
	}
	charts, err := wire.Convert[wire.Charts](json.RawMessage(given.Charts))
	if err != nil {
		return nil, err
	}
	whole := cluster
	whole.CNI = charts.CNI
	state.Plan.PodNetwork = cni.Decide(whole, cni.Past{Absent: true}).Record
	state.Plan.InPlaceFailure = e.inPlaceFailure
	state.Plan.Repairs = e.repairs
	if e.charts != nil {
		state.Plan.ChartPlan = *e.charts
	}
	for _, part := range cluster.ZonePools() {
		resolved := site
		for _, extra := range part.ExtraNetworks {
			resolved.ExtraNetworkIDs = append(resolved.ExtraNetworkIDs, "id-of-"+extra.Name)
		}
		if e.resolve != nil {
			e.resolve(&resolved)
		}
		state.Sites[part.Key()] = resolved
	}
	plain, err := wire.Convert[map[string]any](state)
	return resource.NewPropertyMapFromMap(plain), err
}

// serving returns the VMs that a plan leaves once it has been carried out.
func serving(cluster spec.Cluster, plan planner.Plan) []machine.VM {
	var vms []machine.VM
	for _, pool := range cluster.Pools() {
		for _, entry := range plan.Pools[pool.Name] {
			name, _ := machine.ParseName(cluster.Name, entry.Name)
			vms = append(vms, machine.VM{
				Name: name, PoweredOn: true, Status: machine.Status{Phase: machine.Joined},
				Mark: machine.Mark{Address: entry.Address, Version: pool.KubernetesVersion, Shape: plan.Shapes[pool.Name], Backends: plan.Backends},
			})
		}
	}
	return vms
}
