package awsinfra

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// afterKill is an account with one resource of each kind that AWS refuses to make twice. All are tagged with owner.
type afterKill struct {
	*account
	owner string
	// openTo is the range of the ingress rule.
	openTo  string
	lookups atomic.Int32
}

func (k *afterKill) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	k.lookups.Add(1)
	question, err := json.Marshal(args.Args.Mappable())
	if err != nil {
		return nil, err
	}
	tagged := `"tags": {"slipway:cluster-id": "` + k.owner + `"}`
	group := targetGroupName("prod", clusterID, routesOf(testCluster(), spec.SideExternal)[0])
	target := "another.elb.example.test"
	if k.owner == clusterID {
		target = "dnsName:c-external"
	}
	rule := `{"securityGroupId": "id:c-external", "fromPort": 6443, ` + tagged
	for _, known := range []struct {
		function string
		// asked must all be in the question.
		asked  []string
		answer string
	}{
		{"getSecurityGroups", []string{"slipway-prod-external-k3x7q2mz", k.owner}, `{"ids": ["id:c-external"]}`},
		{"getSecurityGroupRules", []string{"id:c-external", k.owner}, `{"ids": ["sgr-in", "sgr-out"]}`},
		{"getSecurityGroupRule", []string{"sgr-in"}, rule + `, "securityGroupRuleId": "sgr-in", "cidrIpv4": "` + k.openTo + `"}`},
		{
			"getSecurityGroupRule", []string{"sgr-out"},
			rule + `, "securityGroupRuleId": "sgr-out", "cidrIpv4": "10.20.0.0/24", "isEgress": true}`,
		},
		{"getLoadBalancer", []string{"prod-ext-k3x7q2mz"}, `{"arn": "balancer", ` + tagged + `}`},
		{"getTargetGroup", []string{group}, `{"arn": "group", ` + tagged + `}`},
		{"getListener", []string{"arn:c-external", "6443"}, `{"arn": "listener", ` + tagged + `}`},
		{"getRecords", []string{"ZPUBLIC"}, `{"resourceRecordSets": [{"type": "A", "aliasTarget": {"dnsName": "` + target + `."}}]}`},
		{"getResources", []string{k.owner}, `{"resourceTagMappingLists": [{"resourceArn": "arn:aws:s3:::prod-id"}]}`},
		{"getOpenIdConnectProvider", []string{issuerHost}, `{"arn": "provider", ` + tagged + `}`},
		{"getRole", []string{"prod-dns"}, `{` + tagged + `}`},
	} {
		isMissing := func(word string) bool { return !strings.Contains(string(question), word) }
		if strings.HasSuffix(args.Token, ":"+known.function) && !slices.ContainsFunc(known.asked, isMissing) {
			var answer map[string]any
			err := json.Unmarshal([]byte(known.answer), &answer)
			return resource.NewPropertyMapFromMap(answer), err
		}
	}
	return nil, errors.New("nothing matches")
}

// update returns what is imported, as "Type name=ID".
func (k *afterKill) update(t *testing.T, state ...string) (imports []string, err error) {
	k.account = &account{t: t, declared: map[string]pulumi.MockResourceArgs{}}
	cluster, key := testCluster(withRecords), publicKey(t)
	cluster.IAM = &spec.IAM{Bucket: "prod-id", Roles: map[string]spec.IAMRole{"dns": {ServiceAccounts: []string{"a/b"}}}}
	recorded := RecordedIn(slices.Values(state))
	err = pulumi.RunErr(func(ctx *pulumi.Context) error {
		provider := &pulumi.ProviderResourceState{}
		if err := ctx.RegisterResource("pulumi:providers:aws", "own", nil, provider); err != nil {
			return err
		}
		id, own := known(clusterID), pulumi.Provider(provider)
		if _, err := NewEndpoint(ctx, "c", EndpointArgs{Cluster: cluster, ClusterID: id, Recorded: recorded}, own); err != nil {
			return err
		}
		args := IAMArgs{Cluster: cluster, ClusterID: id, Region: "eu-west-2", PublicKey: known(key), Recorded: recorded}
		_, _, err := NewIAM(ctx, "c", args, own)
		return err
	}, pulumi.WithMocks("slipway", "test", k))

	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(k.declared)) {
		if id := k.declared[key].RegisterRPC.GetImportId(); id != "" {
			imports = append(imports, key+"="+id)
		}
	}
	return imports, err
}

const (
	providerURN = "urn:pulumi:test::slipway::slipway:index:Foundation$pulumi:providers:aws::own"
	office      = "203.0.113.0/24"
)

func TestWhatAKilledUpdateMadeIsImported(t *testing.T) {
	imports, err := (&afterKill{owner: clusterID, openTo: office}).update(t, providerURN)
	must.Succeed(t, err)
	same(t, imports,
		"BucketV2 c-prod-id=prod-id",
		"Listener c-external-6443=listener",
		"LoadBalancer c-external=balancer",
		"OpenIdConnectProvider c-prod-id=provider",
		"Record c-api=ZPUBLIC_"+testCluster(withRecords).Endpoint.AWS.DNS.APIName()+"_A",
		"Role c-dns=prod-dns",
		"SecurityGroup c-external=id:c-external",
		"SecurityGroupEgressRule c-external-out-6443-10.20.0.0/24=sgr-out",
		"SecurityGroupIngressRule c-external-in-6443-203.0.113.0/24=sgr-in",
		"TargetGroup c-external-6443-cp-6443-https=group")
}

func TestWhatIsAnotherClustersIsNeverImported(t *testing.T) {
	imports, err := (&afterKill{owner: "another", openTo: office}).update(t, providerURN)
	must.Succeed(t, err)
	same(t, imports)
}

// The engine refuses to replace a resource that has the option.
func TestWhatStateHasIsNotImported(t *testing.T) {
	k := &afterKill{owner: clusterID, openTo: office}
	_, err := k.update(t, providerURN)
	must.Succeed(t, err)
	var state []string
	for _, declared := range k.declared {
		state = append(state, "urn:pulumi:test::slipway::slipway:index:Endpoint$"+declared.TypeToken+"::"+declared.Name)
	}
	k.lookups.Store(0)
	imports, err := k.update(t, state...)
	must.Succeed(t, err)
	same(t, imports)
	if got := k.lookups.Load(); got != 2 {
		t.Errorf("%d lookups, want one for each security group", got)
	}
}

func TestAFirstUpdateLooksForNoOrphan(t *testing.T) {
	k := &afterKill{owner: clusterID, openTo: office}
	_, err := k.update(t, "urn:pulumi:test::slipway::pulumi:pulumi:Stack::slipway-test")
	must.Succeed(t, err)
	if got := k.lookups.Load(); got > 0 {
		t.Errorf("%d lookups", got)
	}
}

func TestAPortThatAKilledUpdateOpenedIsNotTakenForClosed(t *testing.T) {
	_, err := (&afterKill{owner: clusterID, openTo: "0.0.0.0/0"}).update(t, providerURN)
	must.Fail(t, err, "endpoint.aws.external.ingress", "port 6443 to 0.0.0.0/0", "--security-group-rule-ids sgr-in")
}
