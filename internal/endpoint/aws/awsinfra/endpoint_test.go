package awsinfra

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const tags = `{"tags": {"team": "platform", "slipway:cluster": "prod", "slipway:cluster-id": "` + clusterID + `"}}`

func declareEndpoint(t *testing.T, edits ...func(*spec.Cluster, *spec.AWS)) (a *account, endpoint Endpoint) {
	t.Helper()
	cluster := testCluster(edits...)
	a = run(t, func(ctx *pulumi.Context, provider pulumi.ProviderResource) error {
		network, err := Inspect(ctx, cluster, provider)
		if err != nil {
			return err
		}
		args := EndpointArgs{Cluster: cluster, ClusterID: known(clusterID), Network: network}
		if cluster.DeletionProtection {
			args.Protect = pulumi.Protect(true)
		}
		endpoint, err = NewEndpoint(ctx, "c", args, pulumi.Provider(provider))
		return err
	})
	return a, endpoint
}

func await(t *testing.T, output pulumi.Output) internals.UnsafeAwaitOutputResult {
	t.Helper()
	result, err := internals.UnsafeAwaitOutput(t.Context(), output)
	must.Succeed(t, err)
	return result
}

func values(t *testing.T, inputs ...pulumi.StringInput) (texts []string) {
	t.Helper()
	for _, input := range inputs {
		texts = append(texts, await(t, input.ToStringOutput()).Value.(string))
	}
	return texts
}

func withListeners(_ *spec.Cluster, a *spec.AWS) {
	a.External.Listeners = []spec.Listener{
		{Port: 80, Pool: "general", TargetPort: 30080, ProxyProtocol: true},
		{
			Port: 443, Pool: "edge", TargetPort: 30443, HealthPath: "/healthz", HealthPort: 10254, PreserveClientIP: true,
			Ingress: []spec.IngressRule{{CIDRs: []spec.Prefix{cidr("0.0.0.0/0")}}},
		},
	}
}

func withRecords(_ *spec.Cluster, a *spec.AWS) {
	a.DNS = &spec.DNS{Domain: "prod.example.test", APIZone: "ZPUBLIC", InternalZone: "ZPRIVATE"}
}

func TestBalancers(t *testing.T) {
	a, endpoint := declareEndpoint(t, withListeners, withRecords, func(c *spec.Cluster, a *spec.AWS) {
		c.DeletionProtection = true
		a.External.Name, a.External.SecurityGroups = "front-door", []string{"sg-1"}
	})
	a.has("LoadBalancer c-internal", `{"name": "prod-int-k3x7q2mz", "loadBalancerType": "network", "internal": true,
		"subnets": ["subnet-a", "subnet-b"], "securityGroups": ["id:c-internal"], "enableCrossZoneLoadBalancing": true}`)
	a.has("LoadBalancer c-external",
		`{"name": "front-door", "loadBalancerType": "network", "internal": false, "securityGroups": ["id:c-external", "sg-1"]}`)
	a.has("SecurityGroup c-internal", `{"name": "slipway-prod-internal-k3x7q2mz", "vpcId": "vpc-1", "ingress": null, "egress": null,
		"description": "The internal load balancer of the cluster prod"}`)
	for key, declared := range a.declared {
		if !strings.HasPrefix(key, "Record ") {
			a.has(key, tags)
		}
		if protected := declared.RegisterRPC.GetProtect(); protected != strings.HasPrefix(key, "LoadBalancer ") {
			t.Errorf("%s has protect %t", key, protected)
		}
	}
	if len(endpoint.Resources) != len(a.declared) {
		t.Errorf("Resources has %d of %d", len(endpoint.Resources), len(a.declared))
	}
}

func TestListenersAndTargetGroups(t *testing.T) {
	a, endpoint := declareEndpoint(t, withListeners, func(c *spec.Cluster, _ *spec.AWS) { c.Endpoint.Port = 8443 })
	const pace = `"interval": 10, "timeout": 5, "healthyThreshold": 2, "unhealthyThreshold": 3`
	a.has("TargetGroup c-internal-8443-cp-6443-https", `{"name": "prod-int-8443-c7c05fe0", "port": 6443, "preserveClientIp": "false", "proxyProtocolV2": false,
		"healthCheck": {"protocol": "HTTPS", "port": "6443", "path": "/readyz", "matcher": "200", `+pace+`}}`)
	a.has("TargetGroup c-external-80-general-30080-tcp", `{"port": 30080, "preserveClientIp": "false", "proxyProtocolV2": true,
		"healthCheck": {"protocol": "TCP", "port": "30080", `+pace+`}}`)
	a.has("TargetGroup c-external-443-edge-30443-http", `{"port": 30443, "preserveClientIp": "true",
		"healthCheck": {"protocol": "HTTP", "port": "10254", "path": "/healthz", "matcher": "200-399", `+pace+`}}`)
	for _, key := range a.keys("TargetGroup") {
		a.has(key, `{"vpcId": "vpc-1", "targetType": "ip", "protocol": "TCP", "deregistrationDelay": 180, "connectionTermination": true}`)
	}
	same(t, a.keys("Listener"), "Listener c-external-443", "Listener c-external-80", "Listener c-external-8443", "Listener c-internal-8443")
	a.has("Listener c-external-8443", `{"loadBalancerArn": "arn:c-external", "port": 8443, "protocol": "TCP",
		"defaultActions": [{"type": "forward", "targetGroupArn": "arn:c-external-8443-cp-6443-https"}]}`)

	type group struct {
		arn, pool    string
		api, outside bool
	}
	var groups []group
	for _, g := range endpoint.TargetGroups {
		groups = append(groups, group{values(t, g.ARN)[0], g.Pool, g.API, g.OutsideVPC})
	}
	same(t, groups,
		group{"arn:c-internal-8443-cp-6443-https", "cp", true, true}, group{"arn:c-external-8443-cp-6443-https", "cp", true, true},
		group{"arn:c-external-80-general-30080-tcp", "general", false, true},
		group{"arn:c-external-443-edge-30443-http", "edge", false, false})
}

func withOverlappingRules(_ *spec.Cluster, a *spec.AWS) {
	a.Internal.Listeners = []spec.Listener{{Port: 8132, Pool: "cp", TargetPort: 8132}}
	a.Internal.Ingress = []spec.IngressRule{
		{Description: "builds", SecurityGroups: []string{"sg-ci"}},
		{Description: "runners", SecurityGroups: []string{"sg-ci", "sg-ci"}},
		{CIDRs: []spec.Prefix{cidr("10.20.0.0/24")}},
	}
}

func TestOnlyTheStatedPortsAreOpen(t *testing.T) {
	a, _ := declareEndpoint(t, withListeners, withOverlappingRules)
	const in, out = "SecurityGroupIngressRule c-", "SecurityGroupEgressRule c-"
	same(t, a.keys(in),
		in+"external-in-443-0.0.0.0/0", in+"external-in-6443-203.0.113.0/24", in+"external-in-80-203.0.113.0/24",
		in+"internal-in-6443-10.20.0.0/24", in+"internal-in-6443-172.31.8.0/24", in+"internal-in-6443-sg-ci",
		in+"internal-in-8132-10.20.0.0/24", in+"internal-in-8132-sg-ci")
	same(t, a.keys(out),
		out+"external-out-10254-172.31.8.0/24", out+"external-out-30080-10.20.0.0/24", out+"external-out-30443-172.31.8.0/24",
		out+"external-out-6443-10.20.0.0/24", out+"internal-out-6443-10.20.0.0/24", out+"internal-out-8132-10.20.0.0/24")
	a.has(in+"external-in-80-203.0.113.0/24", `{"securityGroupId": "id:c-external", "ipProtocol": "tcp", "fromPort": 80, "toPort": 80,
		"cidrIpv4": "203.0.113.0/24", "referencedSecurityGroupId": null, "description": "office"}`)
	a.has(in+"internal-in-6443-sg-ci", `{"securityGroupId": "id:c-internal", "cidrIpv4": null, "referencedSecurityGroupId": "sg-ci"}`)
	a.has(out+"external-out-10254-172.31.8.0/24", `{"securityGroupId": "id:c-external", "ipProtocol": "tcp", "fromPort": 10254, "toPort": 10254,
		"cidrIpv4": "172.31.8.0/24"}`)
}

func TestAnEditTouchesOnlyItsOwnResources(t *testing.T) {
	before, _ := declareEndpoint(t, withListeners, withOverlappingRules)
	const (
		listener, group = "Listener c-external-80", "TargetGroup c-external-80-"
		egress          = "SecurityGroupEgressRule c-external-out-"
	)
	for name, test := range map[string]struct {
		edit func(*spec.Cluster, *spec.AWS)
		want []string
	}{
		"reordering": {func(_ *spec.Cluster, a *spec.AWS) {
			slices.Reverse(a.External.Listeners)
			slices.Reverse(a.Internal.Ingress)
			slices.Reverse(a.Internal.Subnets)
		}, nil},
		"removing a listener": {
			func(_ *spec.Cluster, a *spec.AWS) { a.External.Listeners = a.External.Listeners[1:] },
			[]string{
				"-" + listener, "-" + egress + "30080-10.20.0.0/24",
				"-SecurityGroupIngressRule c-external-in-80-203.0.113.0/24", "-" + group + "general-30080-tcp",
			},
		},
		"another target port": {
			func(_ *spec.Cluster, a *spec.AWS) { a.External.Listeners[0].TargetPort = 8080 },
			[]string{
				"+" + egress + "8080-10.20.0.0/24", "+" + group + "general-8080-tcp",
				"-" + egress + "30080-10.20.0.0/24", "-" + group + "general-30080-tcp", "~" + listener,
			},
		},
		"another pool": {
			func(_ *spec.Cluster, a *spec.AWS) { a.External.Listeners[0].Pool = "cp" },
			[]string{"+" + group + "cp-30080-tcp", "-" + group + "general-30080-tcp", "~" + listener},
		},
		"another kind of check": {
			func(_ *spec.Cluster, a *spec.AWS) { a.External.Listeners[0].HealthPath = "/" },
			[]string{"+" + group + "general-30080-http", "-" + group + "general-30080-tcp", "~" + listener},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := declareEndpoint(t, withListeners, withOverlappingRules, test.edit)
			same(t, a.changesFrom(before), test.want...)
			for _, now := range a.keys("TargetGroup") {
				for _, old := range before.keys("TargetGroup") {
					if sameName := a.declared[now].Inputs["name"].DeepEquals(before.declared[old].Inputs["name"]); sameName != (now == old) {
						t.Errorf("%s and %s have the same name in AWS: %t", now, old, sameName)
					}
				}
			}
		})
	}
}

func TestHosts(t *testing.T) {
	const internal, external, api, apiInt = "dnsName:c-internal", "dnsName:c-external", "api.prod.example.test", "api-int.prod.example.test"
	for name, test := range map[string]struct {
		private               bool
		apiZone, internalZone string
		// want is Host, PublicHost and Names.
		want []string
	}{
		"no records":       {false, "", "", []string{internal, external, internal, external}},
		"api":              {false, "ZPUBLIC", "", []string{internal, api, internal, external}},
		"api-int":          {false, "", "ZPRIVATE", []string{apiInt, external, internal, external}},
		"private":          {true, "", "", []string{internal, internal, internal}},
		"private, api-int": {true, "", "ZPRIVATE", []string{apiInt, apiInt, internal}},
		"private, both":    {true, "ZPUBLIC", "ZPRIVATE", []string{apiInt, api, internal}},
	} {
		t.Run(name, func(t *testing.T) {
			a, endpoint := declareEndpoint(t, func(_ *spec.Cluster, a *spec.AWS) {
				a.DNS = &spec.DNS{Domain: "prod.example.test", APIZone: test.apiZone, InternalZone: test.internalZone}
				a.Private = test.private
				if a.Private {
					a.External = nil
				}
			})
			same(t, values(t, append([]pulumi.StringInput{endpoint.Host, endpoint.PublicHost}, endpoint.Names...)...), test.want...)
			if test.private {
				same(t, a.keys("LoadBalancer"), "LoadBalancer c-internal")
			}
			if test.private && test.apiZone != "" {
				a.has("Record c-api", alias("c-internal"))
			}
		})
	}
}

func alias(balancer string) string {
	return `{"type": "A", "allowOverwrite": false, "ttl": null,
		"aliases": [{"name": "dnsName:` + balancer + `", "zoneId": "zoneId:` + balancer + `", "evaluateTargetHealth": false}]}`
}

func TestRecords(t *testing.T) {
	a, endpoint := declareEndpoint(t, withRecords)
	a.has("Record c-api", `{"name": "api.prod.example.test", "zoneId": "ZPUBLIC"}`)
	a.has("Record c-api", alias("c-external"))
	a.has("Record c-api-int", `{"name": "api-int.prod.example.test", "zoneId": "ZPRIVATE"}`)
	a.has("Record c-api-int", alias("c-internal"))
	for record, host := range map[string]pulumi.StringOutput{"c-api": endpoint.PublicHost, "c-api-int": endpoint.Host} {
		if !slices.ContainsFunc(await(t, host).Dependencies, func(r pulumi.Resource) bool { return r.PulumiResourceName() == record }) {
			t.Errorf("the host does not depend on %s", record)
		}
	}
}
