package main

import (
	"os"
	"strings"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestInitAsksForWhatIsNotGivenAndWritesOnlyASoundFile(t *testing.T) {
	s := vcentertest.New(t)
	t.Chdir(t.TempDir())
	t.Setenv(spec.PasswordVariable, s.Settings.Password)
	stack, secretsProvider := "shop", "default"
	initialise := func(answers ...string) (int, string) {
		var out strings.Builder
		args := []string{"init", "--json", "-s", stack, "--server", s.Settings.Server, "--user", s.Settings.User, "--thumbprint", soap.ThumbprintSHA256(s.Certificate), "--kubernetes-version", "v1.36.8"}
		args = append(args, "--secrets-provider", secretsProvider)
		return run(t.Context(), args, strings.NewReader(strings.Join(answers, "\n")+"\n"), &out, &out), out.String()
	}
	if code, _, out := execute(t, "init", "-s", stack, "--server", s.Settings.Server, "--user", s.Settings.User); code != 1 || !strings.Contains(out, "with --thumbprint") {
		t.Errorf("exit %d:\n%s", code, out)
	}
	addressing := []string{"10.20.0.0/24", "10.20.0.1", "10.20.0.2, 10.20.0.3", "10.20.0.20-10.20.0.49", "10.20.0.10", "", "", "", ""}
	// No folder.
	addressing = append([]string{""}, addressing...)
	if code, out := initialise(append([]string{"aps"}, addressing...)...); code != 1 || !strings.Contains(out, `did you mean "apps"`) {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	if code, out := initialise(append([]string{"apps"}, addressing...)...); code != 0 || !strings.Contains(out, "  apps\n") || !strings.HasSuffix(out, `Pulumi.shop.yaml"}`+"\n") {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	report, err := stackfile.CheckFile("Pulumi.shop.yaml")
	must.Succeed(t, err)
	must.Succeed(t, report.Problems.Err())
	text, err := os.ReadFile("Pulumi.shop.yaml")
	must.Succeed(t, err)
	if c := report.Cluster; c.Image.Template != "ubuntu" || c.Placement.Cluster != "rack1" || len(c.Network.DNS) != 2 || c.DeletionProtection || strings.Contains(string(text), "Blue7") ||
		c.CNI.Type != spec.CNIFlannel || c.Endpoint.Type != spec.EndpointKubeVIP || *c.ControlPlane.Replicas != 3 || c.Placement.Folder != "" {
		t.Errorf("it wrote:\n%s", text)
	}
	if code, out := initialise(); code != 1 || !strings.Contains(out, "exists") {
		t.Errorf("exit %d:\n%s", code, out)
	}

	// An empty answer for DNS is asked again, and the site's subnet lies in the default one for Services.
	stack = "small"
	code, out := initialise("apps", "kubernetes", "10.100.0.0/24", "10.100.0.1", "", "10.100.0.2", "10.100.0.20-10.100.0.49", "10.100.0.10", "2", "calico", "1", "0", "172.21.0.0/16")
	if code != 0 || !strings.Contains(out, "warning: controlPlane.replicas") {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	report, err = stackfile.CheckFile("Pulumi.small.yaml")
	must.Succeed(t, err)
	if c := report.Cluster; c.Placement.Folder != "kubernetes" || len(c.Network.DNS) != 1 || c.Endpoint.Type != spec.EndpointKeepalived || c.CNI.Type != spec.CNICalico ||
		*c.ControlPlane.Replicas != 1 || !c.ControlPlane.Schedulable || c.ServiceSubnet.String() != "172.21.0.0/16" {
		t.Errorf("got %+v", c)
	}

	stack, secretsProvider = "shop-prod", "kms:alias/shop"
	if code, out := initialise(); code != 1 || !strings.Contains(out, "is no secrets provider") {
		t.Errorf("exit %d:\n%s", code, out)
	}
	secretsProvider = "awskms://alias/shop"
	_, out = initialise(append([]string{"apps"}, addressing...)...)
	report, err = stackfile.CheckFile("Pulumi.shop-prod.yaml")
	if must.Succeed(t, err); !report.Cluster.DeletionProtection {
		t.Errorf("production is not protected:\n%s", out)
	}
	text, err = os.ReadFile("Pulumi.shop-prod.yaml")
	if must.Succeed(t, err); !strings.Contains(string(text), "\nsecretsprovider: awskms://alias/shop\n") {
		t.Errorf("it wrote:\n%s", text)
	}
}
