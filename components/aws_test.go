package components_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestWhoUsesWhichBalancer(t *testing.T) {
	const internal, external = "c-internal.elb.example.test", "c-external.elb.example.test"
	for name, test := range map[string]struct {
		edit                    func(*components.AWSEndpoint)
		nodes, people, provider string
	}{
		"from outside": {func(*components.AWSEndpoint) {}, internal, external, external},
		"from inside":  {func(a *components.AWSEndpoint) { a.DeployFrom = components.SideInternal }, internal, external, internal},
		"private":      {func(a *components.AWSEndpoint) { a.Private, a.External = true, nil }, internal, internal, internal},
		"with records": {func(a *components.AWSEndpoint) {
			a.DeployFrom, a.DNS = components.SideInternal, &components.DNS{Domain: "example.test", APIZone: "Z1", InternalZone: "Z2"}
		}, "api-int.example.test", "api.example.test", "api-int.example.test"},
	} {
		t.Run(name, func(t *testing.T) {
			e := inAWS()
			cluster := e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, behindAWS, func(c *components.Spec) { test.edit(c.Endpoint.AWS) })})
			e.wantServers(t, cluster, "https://"+test.people+":6443", "https://"+test.provider+":6443")
			if apiAddress := e.frontendInputs(t).APIAddress; apiAddress.Host != test.nodes || !slices.Contains(apiAddress.Names, internal) {
				t.Errorf("got %+v, want nodes sent to %s", apiAddress, test.nodes)
			}
			e.wantWaits(t, e.named(t, wire.ClusterInitType, "c.cp"), recordType, e.names(recordType)...)
		})
	}
}

func TestTheFrontendIsToldEachTargetGroup(t *testing.T) {
	e := inAWS().up(t, spectest.Cluster(t, behindAWS, func(c *components.Spec) {
		c.Endpoint.AWS.External.Listeners = []components.Listener{{Port: 443, Pool: "general", TargetPort: 30443}}
	}))
	behind := func(listener string) string {
		return inputAt(t, e.named(t, listenerType, listener), "defaultActions[0].targetGroupArn").StringValue()
	}
	want := []balancer.TargetGroup{
		{ARN: behind("c-internal-6443"), Pool: "cp", API: true, OutsideVPC: true},
		{ARN: behind("c-external-6443"), Pool: "cp", API: true, OutsideVPC: true},
		{ARN: behind("c-external-443"), Pool: "general", OutsideVPC: true},
	}
	if got := e.frontendInputs(t).TargetGroups; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// The default provider could be another principal, in another region.
func TestEveryResourceInAWSHasTheClustersProviderAndWaitsForTheLedger(t *testing.T) {
	e := inAWS().up(t, spectest.Cluster(t, behindAWS, withRoles))
	provider := e.named(t, awsType, "c")
	wantInputs(t, provider, map[string]string{"region": region})
	for _, r := range e.declared {
		if strings.HasPrefix(r.TypeToken, "aws:") {
			e.wantWaits(t, r, wire.MachinePlanType, "c")
			if !strings.HasPrefix(r.Provider, urnOf(provider)) {
				t.Errorf("the %s %s has the provider %q", r.TypeToken, r.Name, r.Provider)
			}
		}
	}
}

func TestAStackWithoutAWSHasNothingOfIt(t *testing.T) {
	const key = "another program's key"
	strayKey := vCenterConfig()
	strayKey["aws:secretKey"] = key
	for name, test := range map[string]struct {
		args   components.ClusterArgs
		config map[string]string
	}{
		"kube-vip": {components.ClusterArgs{Spec: spectest.Cluster(t)}, strayKey},
		"haproxy":  {components.ClusterArgs{Spec: spectest.Cluster(t, behindHAProxy)}, strayKey},
		"f5":       {components.ClusterArgs{Spec: spectest.Cluster(t, behindF5)}, strayKey},
		"hosted":   {components.ClusterArgs{Spec: spectest.Cluster(t, hosted)}, strayKey},
		"custom":   {args: components.ClusterArgs{Spec: spectest.Cluster(t, custom), Driver: driver{apiAddress: &components.Frontend{}}}},
	} {
		t.Run(name, func(t *testing.T) {
			e := &engine{config: test.config}
			cluster := e.upWith(t, test.args)
			e.wantSecretIn(t, key)
			for _, r := range e.declared {
				if strings.Contains(r.TypeToken, "aws") || r.Inputs.HasValue("aws") {
					t.Errorf("the %s %s has to do with AWS", r.TypeToken, r.Name)
				}
			}
			if roles, _ := await[map[string]string](t, cluster.Foundation.IAMRoles); len(roles)+len(e.calls) > 0 {
				t.Errorf("got the roles %v and the calls %v", roles, e.calls)
			}
		})
	}
}

func TestStatedAWSKeysAreSecretsOfBothProviders(t *testing.T) {
	stated := components.AWSCredentials{AccessKey: "stated-id", SecretKey: "stated-key", Token: "stated-token"}
	for name, test := range map[string]struct {
		given        components.AWSCredentials
		used, unused string
	}{"the stack's": {used: "stack", unused: "stated"}, "the program's": {stated, "stated", "stack"}} {
		t.Run(name, func(t *testing.T) {
			e := inAWS()
			e.config["aws:accessKey"], e.config["aws:secretKey"], e.config["aws:token"] = "stack-id", "stack-key", "stack-token"
			e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, behindAWS), AWS: components.AWS{Credentials: test.given}})
			for _, part := range []string{"-id", "-key", "-token"} {
				e.wantSecretIn(t, test.used+part, awsType, wire.ProviderType)
				e.wantSecretIn(t, test.unused+part)
			}
		})
	}
}

func TestBothProvidersAssumeTheSameRole(t *testing.T) {
	e := inAWS()
	e.config["aws:assumeRole"] = `{"roleArn": "deployer", "externalId": "x1", "sessionName": "ci"}`
	e.up(t, spectest.Cluster(t, behindAWS))
	wantInputs(t, e.named(t, awsType, "c"), map[string]string{"assumeRole.roleArn": "deployer", "assumeRole.externalId": "x1", "assumeRole.sessionName": "ci"})
	got, err := wire.Convert[balancer.AWS](revealed(e.named(t, wire.ProviderType, "c-lifecycle").Inputs["aws"]))
	if want := (balancer.AWS{RoleARN: "deployer", ExternalID: "x1", SessionName: "ci"}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheEnvironmentsAWSKeysAreInNoInput(t *testing.T) {
	const value = "from-the-environment"
	for _, variable := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		t.Setenv(variable, value)
	}
	t.Setenv("AWS_REGION", "us-west-1")
	e := inAWS()
	delete(e.config, "aws:region")
	e.up(t, spectest.Cluster(t, behindAWS))
	e.wantSecretIn(t, value)
	wantInputs(t, e.named(t, awsType, "c"), map[string]string{"region": "us-west-1"})
}

func TestMistakesInReachingAWSAreReportedTogether(t *testing.T) {
	for _, edit := range []func(*components.Spec){behindAWS, withRoles} {
		e := &engine{config: vCenterConfig()}
		e.config["aws:accessKey"], e.config["aws:assumeRole"] = "an-id", "deployer"
		must.Fail(t, errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, edit)})), "aws:region", "aws:secretKey", "aws:assumeRole")
		e.wantNothingBuilt(t)
	}
}

func TestWhatTheAccountLacksStopsEveryMachine(t *testing.T) {
	e := inAWS()
	e.account.vpc = "vpc-0000000f"
	must.Fail(t, errorOf(e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, behindAWS, withRoles)})), "another VPC")
	for _, token := range []string{wire.MachineType, balancerType, roleType} {
		e.wantNames(t, token)
	}
}

func TestRolesSetTheIssuerAndPublishOnlyThePublicKey(t *testing.T) {
	e := inAWS()
	cluster := e.upWith(t, components.ClusterArgs{Spec: spectest.Cluster(t, withRoles)})
	for _, r := range append(e.some(t, wire.MachinePlanType), e.named(t, wire.ProviderType, "c-lifecycle")) {
		wantInputs(t, r, map[string]string{"cluster.serviceAccounts.issuer": issuer, "cluster.iam": "<nil>"})
	}
	if got := cluster.Foundation.ServiceAccountIssuer; got != issuer {
		t.Errorf("the issuer is %s", got)
	}
	e.wantSecretIn(t, identity, wire.ProviderType, wire.MachinePlanType)
	e.wantWaits(t, e.named(t, guardType, "c"), roleType, "c-dns")
	e.wantWaits(t, e.named(t, wire.NodeType, "c.general-0"), roleType)
}
