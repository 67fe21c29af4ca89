package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/addons/cni"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakCilium runs the pod network of a stack that names none. It needs `lab up --cilium`.
func TestSoakCilium(t *testing.T) {
	s := harness.SoakStack(t, "cilium", 1, 1)
	s.CNI = spec.CNI{}
	harness.Setup(t, "the cluster comes up", func(t *testing.T) {
		s.Up(t)
		s.MustBeWhole(t)
	})
	client := s.Client(t)
	web := harness.App{Name: "web", Replicas: 2}
	// Only workers take the app's pods, so the control plane's request crosses the tunnel.
	mustCarryTraffic := func(t *testing.T) {
		names := harness.VMNames(t)
		for _, name := range names {
			device := harness.Lab(t, "vm", "exec", name, "--", "ip", "-details", "link", "show", "cilium_vxlan")
			if !strings.Contains(device, fmt.Sprintf("dstport %d ", cni.Port)) {
				t.Fatalf("%s does not tunnel on %d: %s", name, cni.Port, device)
			}
		}
		answer := harness.FetchFrom(t, client, harness.InPool(names, spec.ControlPlanePool)[0], web)
		if !strings.HasPrefix(answer, web.Name+"-") {
			t.Fatalf("the Service answers %q", answer)
		}
	}
	deployed := harness.Step(t, "a pod reaches a Service on another node by name", func(t *testing.T) {
		web.Deploy(t, client)
		mustCarryTraffic(t)
	})
	for _, pool := range []string{"general", spec.ControlPlanePool} {
		s.Change(t, "a node of "+pool+" is replaced", func(t *testing.T) {
			old := harness.InPool(harness.VMNames(t), pool)[0]
			s.Replace = []string{old}
			s.Up(t)
			if slices.Contains(harness.VMNames(t), old) {
				t.Fatalf("%s is still there", old)
			}
			s.MustBeWhole(t)
			mustCarryTraffic(t)
			harness.Eventually(t, time.Minute, func(ctx context.Context) error { return checkCiliumNodes(ctx, client, harness.VMNames(t)) })
		}, deployed)
	}
	harness.Step(t, "the next plan is empty", s.MustBeSettled)
	s.Destroy(t)
}

// TestSoakCiliumOnOneNode has room for only one of the operator's two pods.
func TestSoakCiliumOnOneNode(t *testing.T) {
	s := harness.SoakStack(t, "lone", 1, 0)
	s.CNI = spec.CNI{}
	s.Up(t)
	s.CNI.Cilium = &spec.Preset{Values: spec.Values{"MTU": 1400}}
	s.Up(t)
	device := harness.Lab(t, "vm", "exec", harness.VMNames(t)[0], "--", "ip", "link", "show", "cilium_host")
	if !strings.Contains(device, " mtu 1400 ") {
		t.Errorf("the agent has not taken the MTU: %s", device)
	}
	mustRunNewOperator(t, s.Client(t))
	s.Destroy(t)
}

// mustRunNewOperator does not wait, since the update should have.
func mustRunNewOperator(t *testing.T, client *kubernetes.Clientset) {
	t.Helper()
	operator, err := client.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), "cilium-operator", metav1.GetOptions{})
	must.Succeed(t, err)
	if status := operator.Status; status.UpdatedReplicas < status.Replicas || status.AvailableReplicas == 0 {
		t.Errorf("of the operator's %d pods, %d are new and %d are available", status.Replicas, status.UpdatedReplicas, status.AvailableReplicas)
	}
}

// checkCiliumNodes fails while Cilium keeps a pod subnet for a node that is gone.
func checkCiliumNodes(ctx context.Context, client *kubernetes.Clientset, want []string) error {
	var list metav1.PartialObjectMetadataList
	text, err := client.RESTClient().Get().AbsPath("/apis/cilium.io/v2/ciliumnodes").DoRaw(ctx)
	if err := errors.Join(err, json.Unmarshal(text, &list)); err != nil {
		return err
	}
	for _, node := range list.Items {
		if !slices.Contains(want, node.Name) {
			return fmt.Errorf("the CiliumNode %s has outlived its node", node.Name)
		}
	}
	return nil
}
