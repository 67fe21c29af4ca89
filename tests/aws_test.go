package tests

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

const ingressPort = 30080

type awsSite struct {
	Region, VPC, SecurityGroup, PublicZone, PrivateZone, Policy string
	PrivateSubnets, PublicSubnets                               []string
}

type awsResource struct {
	Kind, ID, Name string
	Tags           map[string]string
}

func awsResources(t *testing.T, kinds ...string) []awsResource {
	t.Helper()
	return slices.DeleteFunc(decode[[]awsResource](t, run(t, "lab", "aws", "resources", "--json")), func(r awsResource) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Kind)
	})
}

// deployer is where the lab's commands seem to come from.
var deployer = []spec.IngressRule{{CIDRs: []spec.Prefix{netip.MustParsePrefix("203.0.113.0/24")}}}

// useAWS gives the stack an internal balancer at the quickest pace that AWS allows.
func (s *stack) useAWS(t *testing.T) awsSite {
	site := decode[awsSite](t, run(t, "lab", "aws", "site", "--json"))
	s.Endpoint = spec.Endpoint{Type: spec.EndpointAWS, AWS: &spec.AWS{
		VPC:                 site.VPC,
		Internal:            spec.LoadBalancer{Subnets: site.PrivateSubnets},
		HealthCheck:         spec.HealthCheck{Interval: spec.Duration(5 * time.Second)},
		DeregistrationDelay: spec.Duration(10 * time.Second),
		Tags:                map[string]string{"team": "platform"},
	}}
	return site
}

func TestSoakAWS(t *testing.T) {
	s := soakStack(t, "cloud", 3, 1)
	site := s.useAWS(t)
	s.Endpoint.AWS.External = &spec.LoadBalancer{
		Subnets: site.PublicSubnets, Ingress: deployer, SecurityGroups: []string{site.SecurityGroup},
		Listeners: []spec.Listener{{Port: 80, Pool: "general", TargetPort: ingressPort}},
	}
	s.Endpoint.AWS.DNS = &spec.DNS{Domain: "internal.example.test", APIZone: site.PublicZone, InternalZone: site.PrivateZone}
	s.addRole(site)

	step(t, "create", func(t *testing.T) {
		out := s.must(t, "up", "--yes")
		if cloned, served := strings.LastIndex(out, "VirtualMachine cluster.general-0 created"), strings.LastIndex(out, "LoadBalancer cluster-internal created"); cloned < 0 || cloned > served {
			t.Errorf("the VMs should be made while the balancers are:\n%s", out)
		}
		s.mustBeWhole(t)
		s.mustBeTheTargets(t)
	})
	step(t, "nodes use one balancer and people the other", s.checkNames)
	step(t, "a listener leads to a pool", func(t *testing.T) {
		app{name: "web", replicas: 2, nodePort: ingressPort}.deploy(t, s.client(t))
		eventually(t, time.Minute, func(ctx context.Context) error { return getter("http://"+s.Endpoint.AWS.DNS.APIName(), nil)(ctx, 0) })
	})
	step(t, "AWS can verify a service account's token", s.checkIssuer)
	step(t, "everything is tagged", func(t *testing.T) {
		for _, r := range awsResources(t, "loadBalancer", "targetGroup", "listener", "securityGroup", "securityGroupRule", "role", "oidcProvider", "bucket") {
			if r.Tags["team"] != "platform" || r.Tags["slipway:cluster"] != s.Name {
				t.Errorf("the %s %s has the tags %v", r.Kind, r.Name, r.Tags)
			}
		}
	})
	step(t, "a second preview is empty", s.mustBeSettled)
	step(t, "no request fails in a roll of the control plane", func(t *testing.T) {
		s.rollWithoutAFailure(t)
		s.mustBeTheTargets(t)
	})
	step(t, "a change that would rename a balancer is refused", func(t *testing.T) {
		s.refuses(t, func() { s.Endpoint.AWS.Internal.Subnets = site.PrivateSubnets[:1] }, upArgs(), "endpoint.aws.internal.subnets: cannot lose")
	})
	step(t, "workers roll behind their listener", func(t *testing.T) {
		s.pool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		fetcher := startProbe(t, knockPace, getter("http://"+s.Endpoint.AWS.DNS.APIName(), nil))
		s.up(t)
		fetcher.finishFlawless(t, "the app")
		s.mustBeTheTargets(t)
	})
	step(t, "a backup finds its way", func(t *testing.T) { s.backup(t) })
	step(t, "destroy leaves nothing in either simulator", s.destroyInAWS)
	step(t, "the documented policy allows every call", mustBeWithinThePolicy)
}

// TestSoakAWSPrivate has no name but the one that AWS chooses, and is killed while a target drains.
func TestSoakAWSPrivate(t *testing.T) {
	s := soakStack(t, "private", 1, 0)
	s.useAWS(t)
	s.Endpoint.AWS.Private, s.Endpoint.AWS.Internal.Ingress = true, deployer
	s.up(t)
	if balancers := awsResources(t, "loadBalancer"); len(balancers) != 1 || !strings.Contains(s.outputs(t).Endpoint, balancers[0].Name) {
		t.Fatalf("the endpoint is %s, and the balancers are %v", s.outputs(t).Endpoint, balancers)
	}
	s.ControlPlane.CPUs++
	knocker := startKnocker(t, s)
	s.killAfter(t, `out of the load balancer: .*drain`, time.Second)
	s.up(t)
	knocker.finishFlawless(t, "reads during a roll that was killed")
	s.mustBeWhole(t)
	s.mustBeTheTargets(t)
	s.mustBeSettled(t)
	s.destroyInAWS(t)
}

// TestSoakAWSSlow has a balancer that takes as long over a new target as a real one may, and longer than kubeadm waits by default.
func TestSoakAWSSlow(t *testing.T) {
	s := soakStack(t, "slow", 1, 0)
	s.useAWS(t)
	s.Endpoint.AWS.Private, s.Endpoint.AWS.Internal.Ingress = true, deployer
	s.Bootstrap.Timeout = 0
	lab(t, "aws", "lag", "150s")
	t.Cleanup(func() { lab(t, "aws", "lag", "5s") })

	out := s.must(t, "up", "--yes")
	if waited, ran := strings.LastIndex(out, "to take its target in"), strings.Index(out, "running kubeadm"); waited < 0 || waited > ran {
		t.Errorf("kubeadm should start only after the wait for the balancer:\n%s", out)
	}
	s.mustBeWhole(t)
	s.mustBeTheTargets(t)
	s.destroyInAWS(t)
}

func (s *stack) destroyInAWS(t *testing.T) {
	s.destroy(t)
	if left := awsResources(t); len(left) > 0 {
		t.Errorf("AWS still has %v", left)
	}
}

// mustBeTheTargets checks that each balancer has exactly the nodes that it serves.
func (s *stack) mustBeTheTargets(t *testing.T) {
	t.Helper()
	var have, want []string
	for _, target := range awsResources(t, "target") {
		have = append(have, strings.Fields(target.Name)[1])
	}
	for _, node := range s.outputs(t).Nodes {
		if node.Pool != spec.ControlPlanePool {
			want = append(want, fmt.Sprint(node.Address, ":", ingressPort))
			continue
		}
		for range s.Endpoint.AWS.Sides() {
			want = append(want, fmt.Sprint(node.Address, ":", spec.APIServerPort))
		}
	}
	mustEqual(t, "targets", have, want)
}

func (s *stack) checkNames(t *testing.T) {
	dns, config := s.Endpoint.AWS.DNS, s.restConfig(t)
	if want := "https://" + dns.APIName() + ":6443"; config.Host != want || s.outputs(t).Endpoint != want {
		t.Errorf("the kubeconfig has %s, and the output %s", config.Host, s.outputs(t).Endpoint)
	}
	worker := inPool(vmNames(t), "general")[0]
	if server := lab(t, "vm", "exec", worker, "--", "grep", "server:", "/etc/kubernetes/kubelet.conf"); server != "server: https://"+dns.InternalName()+":6443" {
		t.Errorf("a kubelet has %q", server)
	}

	secured, err := rest.TLSConfigFor(config)
	must.Succeed(t, err)
	dial := func(host string) (*tls.Conn, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		conn, err := (&tls.Dialer{Config: secured}).DialContext(ctx, "tcp", host+":6443")
		secure, _ := conn.(*tls.Conn)
		return secure, err
	}
	conn, err := dial(dns.APIName())
	must.Succeed(t, err)
	names := conn.ConnectionState().PeerCertificates[0].DNSNames
	must.Succeed(t, conn.Close())
	for _, balancer := range awsResources(t, "loadBalancer") {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, balancer.Name) }) {
			t.Errorf("the certificate lacks %s: %v", balancer.Name, names)
		}
	}
	if _, err := dial(dns.InternalName()); err == nil || !slices.Contains(names, dns.InternalName()) {
		t.Errorf("the internal name should be in the certificate and closed to outsiders: %v, %v", names, err)
	}
}

func mustBeWithinThePolicy(t *testing.T) {
	document, err := os.ReadFile(root + "/docs/aws-deployer-policy.json")
	must.Succeed(t, err)
	var allowed []string
	for _, statement := range decode[struct{ Statement []struct{ Action []string } }](t, document).Statement {
		allowed = append(allowed, statement.Action...)
	}
	calls := decode[[]string](t, run(t, "lab", "aws", "calls", "--json"))
	if !slices.Contains(calls, "elasticloadbalancing:DeregisterTargets") {
		t.Fatalf("the lab recorded only %v", calls)
	}
	for _, call := range calls {
		if !slices.ContainsFunc(allowed, func(pattern string) bool { ok, _ := path.Match(pattern, call); return ok }) {
			t.Errorf("the policy lacks %s", call)
		}
	}
}
