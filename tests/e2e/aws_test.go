package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const ingressPort = 30080

func TestSoakAWS(t *testing.T) {
	s := harness.SoakStack(t, "cloud", 3, 1)
	site := s.UseAWS(t)
	s.Endpoint.AWS.External = &spec.LoadBalancer{
		Subnets: site.PublicSubnets, Ingress: harness.Deployer, SecurityGroups: []string{site.SecurityGroup},
		Listeners: []spec.Listener{{Port: 80, Pool: "general", TargetPort: ingressPort}},
	}
	s.Endpoint.AWS.DNS = &spec.DNS{Domain: "internal.example.test", APIZone: site.PublicZone, InternalZone: site.PrivateZone}
	addRole(s, site)

	harness.Setup(t, "create", func(t *testing.T) {
		out := s.Pulumi(t, "up", "--yes")
		cloned, served := strings.LastIndex(out, "VirtualMachine cluster.general-0 created"), strings.LastIndex(out,
			"LoadBalancer cluster-internal created")
		if cloned < 0 || cloned > served {
			t.Errorf("the VMs should be made while the balancers are:\n%s", out)
		}
		s.MustBeWhole(t)
		mustBeTheTargets(t, s)
	})
	harness.Step(t, "nodes use one balancer and people the other", func(t *testing.T) { checkNames(t, s) })
	deployed := harness.Step(t, "a listener leads to a pool", func(t *testing.T) {
		harness.App{Name: "web", Replicas: 2, NodePort: ingressPort}.Deploy(t, s.Client(t))
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			return harness.Getter("http://"+s.Endpoint.AWS.DNS.APIName(), nil)(ctx, 0)
		})
	})
	harness.Step(t, "AWS can verify a service account's token", func(t *testing.T) { checkIssuer(t, s) })
	harness.Step(t, "everything is tagged", func(t *testing.T) {
		for _, r := range harness.AWSResources(t, "loadBalancer", "targetGroup", "listener", "securityGroup", "securityGroupRule",
			"role", "oidcProvider", "bucket") {
			if r.Tags["team"] != "platform" || r.Tags["slipway:cluster"] != s.Name {
				t.Errorf("the %s %s has the tags %v", r.Kind, r.Name, r.Tags)
			}
		}
	})
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	rolled := s.Change(t, "no request fails in a roll of the control plane", func(t *testing.T) {
		rollWithoutAFailure(t, s)
		mustBeTheTargets(t, s)
	})
	harness.Step(t, "a change that would rename a balancer is refused", func(t *testing.T) {
		s.MustRefuse(t, func() { s.Endpoint.AWS.Internal.Subnets = site.PrivateSubnets[:1] }, harness.UpArgs(),
			"endpoint.aws.internal.subnets: cannot lose")
	})
	s.Change(t, "workers roll behind their listener", func(t *testing.T) {
		s.EditPool(func(p *spec.WorkerPool) { p.CPUs = 3 })
		fetcher := harness.StartProbe(t, harness.FastPace, harness.Getter("http://"+s.Endpoint.AWS.DNS.APIName(), nil))
		s.Up(t)
		fetcher.FinishFlawless(t, "the app")
		mustBeTheTargets(t, s)
	}, deployed)
	s.Change(t, "what a killed update left is imported", func(t *testing.T) { importOrphans(t, s) })
	harness.Step(t, "a backup finds its way", func(t *testing.T) { s.Backup(t) })
	destroyed := harness.Step(t, "destroy leaves nothing in either simulator", func(t *testing.T) { destroyInAWS(t, s) })
	harness.Step(t, "the documented policy allows every call", mustBeWithinThePolicy, rolled, destroyed)
}

// TestSoakAWSPrivate has no name but the one that AWS chooses, and is killed while a target drains.
func TestSoakAWSPrivate(t *testing.T) {
	s := harness.SoakStack(t, "private", 1, 0)
	s.UseAWS(t)
	s.Endpoint.AWS.Private, s.Endpoint.AWS.Internal.Ingress = true, harness.Deployer
	s.Up(t)
	if balancers := harness.AWSResources(t, "loadBalancer"); len(balancers) != 1 || !strings.Contains(s.Outputs(t).Endpoint, balancers[0].Name) {
		t.Fatalf("the endpoint is %s, and the balancers are %v", s.Outputs(t).Endpoint, balancers)
	}
	s.ControlPlane.CPUs++
	reader := harness.StartReader(t, s)
	s.KillAfter(t, `out of the load balancer: .*drain`, time.Second)
	s.Up(t)
	reader.FinishFlawless(t, "reads during a roll that was killed")
	s.MustBeWhole(t)
	mustBeTheTargets(t, s)
	s.MustBeSettled(t)
	destroyInAWS(t, s)
}

// TestSoakAWSSlow has a balancer that takes as long over a new target as a real one may, and longer than kubeadm waits by default.
func TestSoakAWSSlow(t *testing.T) {
	s := harness.SoakStack(t, "slow", 1, 0)
	s.UseAWS(t)
	s.Endpoint.AWS.Private, s.Endpoint.AWS.Internal.Ingress = true, harness.Deployer
	s.Bootstrap.Timeout = 0
	harness.Lab(t, "aws", "lag", "150s")
	t.Cleanup(func() { harness.Lab(t, "aws", "lag", "5s") })

	out := s.Pulumi(t, "up", "--yes")
	if waited, ran := strings.LastIndex(out, "to take its target in"), strings.Index(out, "running kubeadm"); waited < 0 || waited > ran {
		t.Errorf("kubeadm should start only after the wait for the balancer:\n%s", out)
	}
	s.MustBeWhole(t)
	mustBeTheTargets(t, s)
	destroyInAWS(t, s)
}

func destroyInAWS(t *testing.T, s *harness.Stack) {
	s.Destroy(t)
	if left := harness.AWSResources(t); len(left) > 0 {
		t.Errorf("AWS still has %v", left)
	}
}

// mustBeTheTargets checks that each balancer has exactly the nodes that it serves.
func mustBeTheTargets(t *testing.T, s *harness.Stack) {
	t.Helper()
	var have, want []string
	for _, target := range harness.AWSResources(t, "target") {
		have = append(have, strings.Fields(target.Name)[1])
	}
	for _, node := range s.Outputs(t).Nodes {
		if node.Pool != spec.ControlPlanePool {
			want = append(want, fmt.Sprint(node.Address, ":", ingressPort))
			continue
		}
		for range s.Endpoint.AWS.Sides() {
			want = append(want, fmt.Sprint(node.Address, ":", spec.APIServerPort))
		}
	}
	harness.MustEqual(t, "targets", have, want)
}

func checkNames(t *testing.T, s *harness.Stack) {
	dns, config := s.Endpoint.AWS.DNS, s.RESTConfig(t)
	if want := "https://" + dns.APIName() + ":6443"; config.Host != want || s.Outputs(t).Endpoint != want {
		t.Errorf("the kubeconfig has %s, and the output %s", config.Host, s.Outputs(t).Endpoint)
	}
	worker := harness.InPool(harness.VMNames(t), "general")[0]
	server := harness.Lab(t, "vm", "exec", worker, "--", "grep", "server:", "/etc/kubernetes/kubelet.conf")
	if server != "server: https://"+dns.InternalName()+":6443" {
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
	for _, balancer := range harness.AWSResources(t, "loadBalancer") {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, balancer.Name) }) {
			t.Errorf("the certificate lacks %s: %v", balancer.Name, names)
		}
	}
	if _, err := dial(dns.InternalName()); err == nil || !slices.Contains(names, dns.InternalName()) {
		t.Errorf("the internal name should be in the certificate and closed to outsiders: %v, %v", names, err)
	}
}

func mustBeWithinThePolicy(t *testing.T) {
	document, err := os.ReadFile(harness.Root + "/docs/aws-deployer-policy.json")
	must.Succeed(t, err)
	var allowed []string
	for _, statement := range harness.Decode[struct{ Statement []struct{ Action []string } }](t, document).Statement {
		allowed = append(allowed, statement.Action...)
	}
	calls := harness.Decode[[]string](t, harness.Run(t, "lab", "aws", "calls", "--json"))
	if !slices.Contains(calls, "elasticloadbalancing:DeregisterTargets") {
		t.Fatalf("the lab recorded only %v", calls)
	}
	for _, call := range calls {
		if !slices.ContainsFunc(allowed, func(pattern string) bool { ok, _ := path.Match(pattern, call); return ok }) {
			t.Errorf("the policy lacks %s", call)
		}
	}
}
