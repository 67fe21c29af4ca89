package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakDriver serves real nodes through whatever members a driver's commands have set, in turn and with no health check.
func TestSoakDriver(t *testing.T) {
	s := harness.SoakStack(t, "driver", 1, 0)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointCustom, Host: harness.SiteAddress, Port: 9444}
	s.ProjectDir = t.TempDir()
	harness.Run(t, "go", "build", "-ldflags", "-w -s", "-o", filepath.Join(s.ProjectDir, "driver"), "./tests/testdata/driver")
	const project = "{name: slipway, runtime: {name: go, options: {binary: ./driver}}}\n"
	must.Succeed(t, os.WriteFile(filepath.Join(s.ProjectDir, "Pulumi.yaml"), []byte(project), 0o600))

	const token = harness.Confidential + "-token"
	dir := filepath.Join(t.TempDir(), "members")
	must.Succeed(t, os.Mkdir(dir, 0o700))
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "..", "token"), []byte(token), 0o600))
	t.Setenv("MEMBERS_DIR", dir)
	t.Setenv("BALANCER_TOKEN", token)
	t.Setenv("ANNOUNCER_KEY", harness.Confidential+"-1")
	members := func() (addresses []string) {
		// A balancer that cannot be read has none.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			addresses = append(addresses, entry.Name())
		}
		return addresses
	}
	turn := 0
	harness.Balance(t, s.Endpoint.HostPort(), func() string {
		listed := members()
		if len(listed) == 0 {
			return ""
		}
		turn++
		return net.JoinHostPort(listed[turn%len(listed)], "6443")
	})
	wantServing := func(t *testing.T, key string) {
		t.Helper()
		node, pods := s.Outputs(t).Nodes[0], s.Client(t).CoreV1().Pods(metav1.NamespaceSystem)
		harness.MustEqual(t, "members", members(), []string{node.Address})
		harness.MustShow(t, node.Name, "cat /etc/announcer.key", key)
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			pod, err := pods.Get(ctx, "announcer-"+node.Name, metav1.GetOptions{})
			if err == nil && pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("the driver's pod is %s", pod.Status.Phase)
			}
			return err
		})
	}

	harness.Setup(t, "create", func(t *testing.T) {
		s.MustRefuse(t, func() { s.Endpoint.Port = 443 }, harness.UpArgs(), "endpoint.port: is privileged")
		s.Pulumi(t, "up", "--yes")
		wantServing(t, harness.Confidential+"-1")
		s.MustBeSettled(t)
	})
	harness.Step(t, "a refused token stops the update, and a stray member is withdrawn", func(t *testing.T) {
		t.Setenv("BALANCER_TOKEN", harness.Confidential+"-wrong")
		s.MustRefuse(t, func() {}, harness.UpArgs(), "List command failed", "$TOKEN is refused")
		t.Setenv("BALANCER_TOKEN", token)
		must.Succeed(t, os.WriteFile(filepath.Join(dir, "10.20.0.49"), nil, 0o600))
		s.Pulumi(t, "up", "--yes")
		harness.MustEqual(t, "members", members(), []string{s.Outputs(t).Nodes[0].Address})
	})
	harness.Step(t, "a changed file rolls the control plane, and no request fails", func(t *testing.T) {
		t.Setenv("ANNOUNCER_KEY", harness.Confidential+"-2")
		reader := harness.StartReader(t, s)
		s.Up(t)
		reader.FinishFlawless(t, "reads during the roll")
		s.MustBeWhole(t)
		wantServing(t, harness.Confidential+"-2")
	})
	harness.Step(t, "the driver's secrets stay secret", func(t *testing.T) {
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		s.MustNotLeakToOperator(t)
		if bytes.Contains(s.Export(t, "--show-secrets"), []byte(token)) {
			t.Error("the balancer's token is in state")
		}
	})
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}
