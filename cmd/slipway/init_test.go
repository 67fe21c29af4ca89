package main

import (
	"encoding/pem"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/vmware/govmomi/vim25/soap"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

// site is an empty directory and a vCenter that this machine does not trust.
type site struct {
	account    []string
	thumbprint string
	authority  []byte
}

func newSite(t *testing.T) site {
	s := vcentertest.New(t)
	t.Chdir(t.TempDir())
	t.Setenv(spec.PasswordVariable, s.Settings.Password)
	// Without Pulumi, no stack is made in the backend of whoever runs the test.
	t.Setenv("PATH", "")
	return site{
		account:    []string{"init", "--server", s.Settings.Server, "--user", s.Settings.User, "--kubernetes-version", "v1.36.8"},
		thumbprint: soap.ThumbprintSHA256(s.Certificate),
		authority:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate.Raw}),
	}
}

// interactive types the answers, and then Enter.
func (s site) interactive(t *testing.T, flags string, answers ...string) (int, string) {
	var out strings.Builder
	typed := strings.NewReader(strings.Join(answers, "\n") + strings.Repeat("\n", 20))
	return run(t.Context(), append(slices.Clip(s.account), strings.Fields(flags)...), typed, &out, &out), out.String()
}

// unattended has no terminal.
func unattended(t *testing.T, args ...string) (int, string) {
	nothing, err := os.Open(os.DevNull)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, nothing.Close()) }()
	var out strings.Builder
	return run(t.Context(), args, nothing, &out, &out), out.String()
}

func readStack(t *testing.T, path string) (spec.Cluster, string) {
	t.Helper()
	report, err := stackfile.CheckFile(path)
	must.Succeed(t, err)
	must.Succeed(t, report.Problems.Err())
	text, err := os.ReadFile(path)
	must.Succeed(t, err)
	return report.Cluster, string(text)
}

var addressing = []string{"10.20.0.0/24", "10.20.0.1", "10.20.0.2, 10.20.0.3", "10.20.0.20-10.20.0.49", "10.20.0.10"}

func TestInitAsksToTrustAndWritesACommentedFileAndAProject(t *testing.T) {
	var text string
	t.Run("in an empty directory", func(t *testing.T) {
		s := newSite(t)
		if code, out := s.interactive(t, "-s shop", "no"); code != 1 || !strings.Contains(out, s.thumbprint) || !strings.Contains(out, "with --ca") {
			t.Errorf("exit %d:\n%s", code, out)
		}
		code, out := s.interactive(t, "-s shop --json", append([]string{"yes", "apps", ""}, addressing...)...)
		if code != 0 || !strings.Contains(out, "  apps\n") || !strings.HasSuffix(out, `Pulumi.shop.yaml"}`+"\n") {
			t.Fatalf("exit %d:\n%s", code, out)
		}
		_, text = readStack(t, "Pulumi.shop.yaml")
		text = strings.NewReplacer(s.thumbprint, "THUMBPRINT", s.account[2], "SERVER").Replace(text)

		project, err := automation.FindProject("")
		must.Succeed(t, err)
		if _, err := os.Stat("Pulumi.yaml"); err != nil || project.HasOwnProgram() || !slices.Equal(project.Stacks(), []string{"shop"}) {
			t.Errorf("got %+v, %v", project, err)
		}
		if code, out := s.interactive(t, "-s shop"); code != 1 || !strings.Contains(out, "exists") {
			t.Errorf("exit %d:\n%s", code, out)
		}
	})
	golden.Check(t, "Pulumi.shop.yaml", []byte(text))
}

func TestInitKeepsItsAnswersWhenItFails(t *testing.T) {
	shell, err := exec.LookPath("sh")
	must.Succeed(t, err)
	s := newSite(t)
	code, out := s.interactive(t, "-s shop", append([]string{"yes", "aps", ""}, addressing...)...)
	_, line, _ := strings.Cut(out, "run again:\n  slipway ")
	if _, err := os.Stat("Pulumi.shop.yaml"); code != 1 || err == nil || !strings.Contains(out, `did you mean "apps"`) ||
		line == "" || strings.Contains(out, os.Getenv(spec.PasswordVariable)) {
		t.Fatalf("exit %d:\n%s", code, out)
	}

	words, err := exec.CommandContext(t.Context(), shell, "-c", `printf '%s\n' `+strings.Replace(line, "=aps", "=apps", 1)).Output()
	must.Succeed(t, err)
	if code, out := unattended(t, strings.Split(strings.TrimSpace(string(words)), "\n")...); code != 0 {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	if cluster, text := readStack(t, "Pulumi.shop.yaml"); len(cluster.Network.DNS) != 2 || cluster.VCenter.Thumbprint != s.thumbprint {
		t.Errorf("it wrote:\n%s", text)
	}
}

func TestInitTakesOtherAnswers(t *testing.T) {
	s := newSite(t)
	// An empty answer for DNS is asked again, and the site's subnet lies in the default one for Services.
	code, out := s.interactive(t, "-s small --thumbprint "+s.thumbprint,
		"apps", "kubernetes", "10.100.0.0/24", "10.100.0.1", "", "10.100.0.2", "10.100.0.20-10.100.0.49", "10.100.0.10",
		"2", "calico", "1", "", "8Gi", "", "0", "172.21.0.0/16")
	if code != 0 || !strings.Contains(out, "warning: controlPlane.replicas") {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	c, text := readStack(t, "Pulumi.small.yaml")
	if c.Placement.Folder != "kubernetes" || len(c.Network.DNS) != 1 || c.Endpoint.Type != "keepalived" || c.CNI.Type != spec.CNICalico ||
		*c.ControlPlane.Replicas != 1 || c.ControlPlane.Memory != 8*spec.GiB || !c.ControlPlane.Schedulable || c.ServiceSubnet.String() != "172.21.0.0/16" {
		t.Errorf("it wrote:\n%s", text)
	}
}

func TestInitWithoutATerminal(t *testing.T) {
	s := newSite(t)
	args := append(s.account, strings.Fields("-s shop-prod --stack-dir envs --network apps --subnet 10.20.0.0/24 --gateway 10.20.0.1 "+
		"--dns 10.20.0.2 --addresses 10.20.0.20-10.20.0.49 --endpoint 10.20.0.10 --worker-cpus 4")...)
	for says, flags := range map[string][]string{
		"with --thumbprint":      nil,
		"--thumbprint: is not":   {"--thumbprint", strings.Repeat("AB:", 31) + "AB"},
		"--ca: open":             {"--ca", "absent.pem"},
		"is no secrets provider": {"--secrets-provider", "kms:alias/shop"},
	} {
		if code, out := unattended(t, slices.Concat(args, flags)...); code != 1 || !strings.Contains(out, says) || strings.Contains(out, "your answers") {
			t.Errorf("%q: exit %d:\n%s", flags, code, out)
		}
	}

	must.Succeed(t, os.WriteFile("ca.pem", s.authority, 0o600))
	if code, out := unattended(t, append(args, "--ca", "ca.pem", "--secrets-provider", "awskms://alias/shop")...); code != 0 {
		t.Fatalf("exit %d:\n%s", code, out)
	}
	c, text := readStack(t, "envs/Pulumi.shop-prod.yaml")
	if !c.DeletionProtection || string(c.VCenter.CA) != string(s.authority) || c.WorkerPools["general"].CPUs != 4 ||
		!strings.Contains(text, "\nsecretsprovider: awskms://alias/shop\n") {
		t.Errorf("it wrote:\n%s", text)
	}
	if code, _, out := execute(t, "validate"); code != 0 {
		t.Errorf("the project does not lead to the file:\n%s", out)
	}
}
