package awsinfra

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const clusterID = "k3x7q2mzp4w6r5t2y7u3v4b5na"

func known(value string) pulumi.StringOutput { return pulumi.String(value).ToStringOutput() }

func cidr(text string) netip.Prefix { return netip.MustParsePrefix(text) }

// testCluster has its control plane outside the VPC, and the pool "edge" inside it.
func testCluster(edits ...func(*spec.Cluster, *spec.AWS)) spec.Cluster {
	settings := &spec.AWS{
		VPC:      "vpc-1",
		Internal: spec.LoadBalancer{Subnets: []string{"subnet-b", "subnet-a"}},
		External: &spec.LoadBalancer{
			Subnets: []string{"subnet-a"},
			Ingress: []spec.IngressRule{{Description: "office", CIDRs: []spec.Prefix{cidr("203.0.113.0/24")}}},
		},
		CrossZone: new(true),
		HealthCheck: spec.HealthCheck{
			Interval: spec.Duration(10 * time.Second), Timeout: spec.Duration(5 * time.Second), HealthyThreshold: 2, UnhealthyThreshold: 3,
		},
		DeregistrationDelay: spec.Duration(3 * time.Minute),
		Tags:                map[string]string{"team": "platform"},
	}
	cluster := spec.Cluster{
		Name:     "prod",
		Network:  spec.Network{Subnet: cidr("10.20.0.0/24")},
		Endpoint: spec.Endpoint{Type: spec.EndpointAWS, Port: 6443, AWS: settings},
		WorkerPools: map[string]spec.WorkerPool{
			"general": {},
			"edge":    {Machines: spec.Machines{Network: spec.Network{Subnet: cidr("172.31.8.0/24")}}},
		},
	}
	for _, edit := range edits {
		edit(&cluster, settings)
	}
	return cluster
}

// existing has what the lookups can find, by ID.
var existing = map[string]string{
	"vpc-1": `{"cidrBlock": "172.31.0.0/16", "cidrBlockAssociations": [{"cidrBlock": "172.31.0.0/16", "state": "associated"},
		{"cidrBlock": "100.64.0.0/24", "state": "associated"}, {"cidrBlock": "10.20.0.0/16", "state": "disassociated"}]}`,
	"subnet-a":     `{"vpcId": "vpc-1", "availabilityZone": "eu-west-2a"}`,
	"subnet-a2":    `{"vpcId": "vpc-1", "availabilityZone": "eu-west-2a"}`,
	"subnet-b":     `{"vpcId": "vpc-1", "availabilityZone": "eu-west-2b"}`,
	"subnet-other": `{"vpcId": "vpc-2", "availabilityZone": "eu-west-2c"}`,
	"sg-1":         `{"vpcId": "vpc-1"}`,
	"sg-other":     `{"vpcId": "vpc-2"}`,
	"ZPUBLIC":      `{"name": "example.test"}`,
	"ZPRIVATE":     `{"name": "prod.example.test."}`,
}

// account answers as the AWS plugin would, and records what is declared under "Type name".
type account struct {
	t        *testing.T
	mu       sync.Mutex
	declared map[string]pulumi.MockResourceArgs
}

func run(t *testing.T, program func(*pulumi.Context, pulumi.ProviderResource) error) *account {
	t.Helper()
	a := &account{t: t, declared: map[string]pulumi.MockResourceArgs{}}
	must.Succeed(t, pulumi.RunErr(func(ctx *pulumi.Context) error {
		provider := &pulumi.ProviderResourceState{}
		if err := ctx.RegisterResource("pulumi:providers:aws", "own", nil, provider); err != nil {
			return err
		}
		return program(ctx, provider)
	}, pulumi.WithMocks("slipway", "test", a)))
	return a
}

func (a *account) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if !strings.Contains(args.Provider, "::own::") {
		a.t.Errorf("%s has the provider %q", args.Token, args.Provider)
	}
	id, ok := args.Args["id"]
	if !ok {
		id = args.Args["zoneId"]
	}
	found, ok := existing[id.StringValue()]
	if !ok {
		return nil, errors.New("rpc error: code = Unknown desc = invocation of " + args.Token + " returned an error: 1 error occurred:\n\t* nothing matches\n\n")
	}
	var result map[string]any
	err := json.Unmarshal([]byte(found), &result)
	return resource.NewPropertyMapFromMap(result), err
}

func (a *account) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	outputs := args.Inputs.Copy()
	if args.TypeToken == "pulumi:providers:aws" {
		return args.Name, outputs, nil
	}
	key := args.TypeToken[strings.LastIndex(args.TypeToken, ":")+1:] + " " + args.Name
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, twice := a.declared[key]; twice || strings.Contains(args.Name, "::") || !strings.Contains(args.Provider, "::own::") {
		return "", nil, fmt.Errorf("%s is declared twice, breaks its URN or lacks the provider", key)
	}
	a.declared[key] = args
	for _, output := range []string{"arn", "dnsName", "zoneId"} {
		outputs[resource.PropertyKey(output)] = resource.NewProperty(output + ":" + args.Name)
	}
	return "id:" + args.Name, outputs, nil
}

// keys lists the resources whose key starts with the prefix.
func (a *account) keys(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.declared)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

// has compares the inputs that the JSON object names. One that must be left out is null there.
func (a *account) has(key, inputs string) {
	a.t.Helper()
	declared, ok := a.declared[key]
	if !ok {
		a.t.Fatalf("no %s among %q", key, a.keys(""))
	}
	var want map[string]any
	must.Succeed(a.t, json.Unmarshal([]byte(inputs), &want))
	got := declared.Inputs.Mappable()
	for name, value := range want {
		if secret, isSecret := got[name].(*resource.Secret); isSecret {
			got[name] = secret.Element.Mappable()
		}
		text, isText := got[name].(string)
		if _, isDocument := value.(map[string]any); isDocument && isText {
			var document map[string]any
			must.Succeed(a.t, json.Unmarshal([]byte(text), &document))
			got[name] = document
		}
		if !reflect.DeepEqual(got[name], value) {
			a.t.Errorf("%s has the %s %v, want %v", key, name, got[name], value)
		}
	}
}

func (a *account) waitsFor(key string, others ...string) {
	a.t.Helper()
	urns := a.declared[key].RegisterRPC.GetDependencies()
	for _, other := range others {
		suffix := ":" + strings.Replace(other, " ", "::", 1)
		if !slices.ContainsFunc(urns, func(urn string) bool { return strings.HasSuffix(urn, suffix) }) {
			a.t.Errorf("%s waits for %q, but not for %s", key, urns, other)
		}
	}
}

// changesFrom lists the resources that an update from the other would add (+), delete (-) and change (~).
func (a *account) changesFrom(before *account) (changes []string) {
	for key, now := range a.declared {
		if old, ok := before.declared[key]; !ok {
			changes = append(changes, "+"+key)
		} else if !old.Inputs.DeepEquals(now.Inputs) {
			changes = append(changes, "~"+key)
		}
	}
	for key := range before.declared {
		if _, ok := a.declared[key]; !ok {
			changes = append(changes, "-"+key)
		}
	}
	slices.Sort(changes)
	return changes
}

func same[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
