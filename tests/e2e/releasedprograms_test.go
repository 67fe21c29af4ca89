package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// releasedPrograms has the programs of the first release's manual and examples. It is relative to a checkout.
const releasedPrograms = "tests/testdata/releases/1/programs"

// TestSoakReleasedPrograms builds a cluster with each program of the first release, and then compiles the same source
// against today's module, as a user does who upgrades the module in go.mod.
func TestSoakReleasedPrograms(t *testing.T) {
	harness.OnlyInSoak(t)
	checkout := checkOutFirstRelease(t)
	must.Succeed(t, os.CopyFS(filepath.Join(checkout, releasedPrograms), os.DirFS(filepath.Join(harness.Root, releasedPrograms))))
	released, today := compiler{checkout, t.TempDir()}, compiler{".", t.TempDir()}

	// create runs a program with the first release's provider on PATH, and leaves the stack with today's build of it.
	create := func(t *testing.T, s *harness.Stack, program string) {
		harness.Setup(t, "the first release builds a cluster", func(t *testing.T) {
			keepVMsIdle(t)
			provider := released.build(t, "cmd/pulumi-resource-slipway")
			s.ProjectDir = released.project(t, program)
			path := os.Getenv("PATH")
			t.Setenv("PATH", filepath.Dir(provider)+":"+path)
			s.Up(t)
			// A setup that -run has left out shares its test with the later steps.
			t.Setenv("PATH", path)
			wantFormerTypes(t, s, true)
		})
		s.ProjectDir = today.project(t, program)
	}

	harness.Step(t, "the programs are as they were released", func(t *testing.T) { mustBeTheReleasedText(t, checkout) })
	harness.Step(t, "NewCluster with a hook and a resource in the cluster", func(t *testing.T) {
		s := firstReleaseStack(t, checkout, "whole", nil)
		create(t, s, "manual")
		mustOnlyGainTheRelay(t, s, "main.cp")
		mustMigrate(t, s, func() { s.Up(t) })
		s.Destroy(t)
	})
	harness.Step(t, "composed by hand, and refreshed and destroyed with no update", func(t *testing.T) {
		s := firstReleaseStack(t, checkout, "by-hand", nil)
		create(t, s, "manual")
		harness.Step(t, "the preview", func(t *testing.T) {
			// An add-on's manifest gets a Kubernetes provider of its own, which may take over an object that exists.
			mustOnlyGainTheRelay(t, s, "main-cp", "create pulumi:providers:kubernetes main-cp-objects")
		})
		before, stored := harness.VMs(t), storedResources(t, s)
		s.Pulumi(t, "refresh", "--yes")
		harness.MustBeUntouched(t, before)
		harness.MustEqual(t, "resources after the refresh", storedResources(t, s), stored)
		s.Destroy(t)
	})
	harness.Step(t, "the example sharednlb", func(t *testing.T) {
		if os.Getenv("AWS_ENDPOINT_URL") == "" {
			t.Skip("needs `lab up --aws`")
		}
		s := firstReleaseStack(t, checkout, "shared", map[string]string{"endpoint": `{"type": "custom", "port": 7443}`})
		s.KeepAWS = true
		for key, value := range makeSharedBalancer(t) {
			s.Pulumi(t, "config", "set", "shared:"+key, value)
		}
		create(t, s, "sharednlb")
		mustOnlyGainTheRelay(t, s, "cluster.cp")
		mustMigrate(t, s, func() { s.Up(t) })
		s.Destroy(t)
	})
	harness.Step(t, "the example pipeline", func(t *testing.T) {
		s := firstReleaseStack(t, checkout, "piped", nil)
		update := func(c compiler) {
			cmd := harness.Command(t, c.build(t, releasedPrograms+"/pipeline"), s.StackName)
			cmd.Dir, cmd.Env = filepath.Dir(s.File), append(os.Environ(), "XDG_CACHE_HOME="+t.TempDir())
			out, err := cmd.CombinedOutput()
			t.Log(string(out))
			must.Succeed(t, err)
		}
		keepVMsIdle(t)
		update(released)
		wantFormerTypes(t, s, true)
		// The pipeline runs the stock program.
		mustOnlyGainTheRelay(t, s, "cluster.cp")
		mustMigrate(t, s, func() { update(today) })
		s.Destroy(t)
	})
}

// compiler builds the commands of one checkout, each in a directory of its own below out. Go runs in today's checkout.
type compiler struct{ checkout, out string }

func (c compiler) build(t *testing.T, pkg string) (program string) {
	t.Helper()
	program = filepath.Join(c.out, pkg, filepath.Base(pkg))
	harness.Run(t, "go", "build", "-C", c.checkout, "-ldflags", "-w -s", "-o", program, "./"+pkg)
	return program
}

// project builds one of the released programs, and returns the directory of a Pulumi project that runs it.
func (c compiler) project(t *testing.T, name string) (dir string) {
	t.Helper()
	dir = filepath.Dir(c.build(t, releasedPrograms+"/"+name))
	project := "{name: slipway, runtime: {name: go, options: {binary: ./" + name + "}}}\n"
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(project), 0o600))
	return dir
}

// mustMigrate wants an update to rename the stored types, touch no VM and leave nothing to do.
func mustMigrate(t *testing.T, s *harness.Stack, update func()) {
	t.Helper()
	before := harness.VMs(t)
	update()
	harness.MustBeUntouched(t, before)
	wantFormerTypes(t, s, false)
	s.MustBeSettled(t)
}

func storedState(t *testing.T, s *harness.Stack) []apitype.ResourceV3 {
	t.Helper()
	return harness.Decode[struct{ Deployment apitype.DeploymentV3 }](t, s.Export(t)).Deployment.Resources
}

func storedResources(t *testing.T, s *harness.Stack) (urns []string) {
	t.Helper()
	for _, r := range storedState(t, s) {
		urns = append(urns, string(r.URN))
	}
	return urns
}

// wantFormerTypes checks whether the state has resources under the names of their types in the first release.
func wantFormerTypes(t *testing.T, s *harness.Stack, want bool) {
	t.Helper()
	var former []string
	for _, r := range storedState(t, s) {
		if r.Custom && wire.CurrentType(r.Type) != string(r.Type) {
			former = append(former, string(r.Type))
		}
	}
	if (len(former) > 0) != want {
		t.Fatalf("the state's types of the first release are %v", former)
	}
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

// mustBeTheReleasedText finds every Go block of the release's manual, and every Go file of its examples, in the kept programs.
func mustBeTheReleasedText(t *testing.T, checkout string) {
	glob := func(pattern string) []string {
		files, err := filepath.Glob(filepath.Join(checkout, pattern))
		must.Succeed(t, err)
		if len(files) == 0 {
			t.Fatalf("the release has no %s", pattern)
		}
		return files
	}
	unindented := func(text string) string { return strings.ReplaceAll(text, "\t", "") }
	kept, blocks := unindented(readText(t, filepath.Join(harness.Root, releasedPrograms, "manual", "blocks.go"))), 0
	for _, page := range append(glob("*.md"), glob("docs/*.md")...) {
		for _, block := range goBlock.FindAllStringSubmatch(readText(t, page), -1) {
			blocks++
			if !strings.Contains(kept, unindented(block[1])) {
				t.Errorf("a block of %s is missing or changed:\n%s", filepath.Base(page), block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("no Go block was found in the manual")
	}
	for _, file := range glob("examples/*/*.go") {
		name := strings.TrimPrefix(file, filepath.Join(checkout, "examples"))
		if readText(t, filepath.Join(harness.Root, releasedPrograms, name)) != readText(t, file) {
			t.Errorf("examples%s is changed", name)
		}
	}
}

// makeSharedBalancer plays the team that owns a Network Load Balancer. It returns the keys that the example reads.
func makeSharedBalancer(t *testing.T) map[string]string {
	site := harness.Decode[harness.AWSSite](t, harness.Run(t, "lab", "aws", "site", "--json"))
	client := elb.New(elb.Options{
		Region: site.Region, BaseEndpoint: aws.String(os.Getenv("AWS_ENDPOINT_URL")),
		Credentials: credentials.NewStaticCredentialsProvider(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), ""),
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	made, err := client.CreateLoadBalancer(ctx, &elb.CreateLoadBalancerInput{
		Name: aws.String("shared"), Subnets: site.PrivateSubnets,
		Type: elbtypes.LoadBalancerTypeEnumNetwork, Scheme: elbtypes.LoadBalancerSchemeEnumInternal,
	})
	must.Succeed(t, err)
	balancer := made.LoadBalancers[0]
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_, err := client.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: balancer.LoadBalancerArn})
		must.Succeed(t, err)
	})
	return map[string]string{"arn": *balancer.LoadBalancerArn, "host": *balancer.DNSName, "vpc": site.VPC}
}
