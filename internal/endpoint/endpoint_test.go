package endpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// recorder notes the steps that a type takes in a cluster with one node.
type recorder struct {
	node  corev1.Node
	steps []string
}

func (r *recorder) note(step string) error {
	r.steps = append(r.steps, step)
	return nil
}

func (r *recorder) EditNode(_ context.Context, _ string, edit func(*corev1.Node)) error {
	edit(&r.node)
	return r.note(fmt.Sprint("edit ", slices.Sorted(maps.Keys(r.node.Annotations)), len(r.node.Labels)))
}

func (r *recorder) StaticPod(context.Context, string, string) (*corev1.Pod, error) {
	return &corev1.Pod{}, r.note("pod")
}

func (r *recorder) PassLease(_ context.Context, lease, from, to string) error {
	return r.note(strings.Join([]string{"pass", lease, from, to}, " "))
}

func (r *recorder) AwaitMoved(ctx context.Context, node string, move func(context.Context) error) error {
	if move != nil {
		if err := move(ctx); err != nil {
			return err
		}
	}
	return r.note("moved off " + node)
}

func (r *recorder) AwaitOther(_ context.Context, node string) error {
	return r.note("other than " + node)
}
func (r *recorder) AwaitAvoided(_ context.Context, node string) error {
	return r.note("avoids " + node)
}

// The etcd member goes right after these steps, so a missing one is a gap in the API.
func TestHowAControlPlaneLeavesEachType(t *testing.T) {
	const delay = spec.Duration(7 * time.Second)
	const marked, lease = "edit [slipway/leaving] ", ", pass plndr-cp-lock old new, moved off old"
	tested := map[spec.EndpointType]bool{spec.EndpointDisabled: true}
	for _, test := range []struct {
		settings spec.Endpoint
		want     string
	}{
		{spec.Endpoint{Type: spec.EndpointKubeVIP}, "drain, " + marked + "1" + lease},
		{spec.Endpoint{Type: spec.EndpointKubeVIP, KubeVIP: &spec.KubeVIP{LVS: true}}, "drain, " + marked + "0" + lease + ", avoids old"},
		{spec.Endpoint{Type: spec.EndpointKeepalived}, "drain, " + marked + "1, moved off old"},
		{spec.Endpoint{Type: spec.EndpointHAProxy}, "other than old, drain, notice, avoids old"},
		{spec.Endpoint{Type: spec.EndpointF5}, "other than old, drain, avoids old"},
		{spec.Endpoint{Type: spec.EndpointAWS}, "drain, avoids old"},
		{spec.Endpoint{Type: spec.EndpointExternal}, "drain"},
		{spec.Endpoint{Type: spec.EndpointExternal, WithdrawDelay: delay}, "drain, notice"},
		{spec.Endpoint{Type: spec.EndpointCustom}, "drain"},
		{spec.Endpoint{Type: spec.EndpointCustom, WithdrawDelay: delay}, "drain, notice"},
	} {
		tested[test.settings.Type] = true
		synctest.Test(t, func(t *testing.T) {
			own, cluster, start := Of(test.settings), &recorder{}, time.Now()
			cluster.node.Labels = map[string]string{kubeadm.ControlPlaneRole: ""}
			must.Succeed(t, own.AwaitOther(t.Context(), cluster, "old"))
			cluster.steps = append(cluster.steps, "drain")
			if own.ReadsNotices() {
				cluster.steps = append(cluster.steps, "notice")
			}
			must.Succeed(t, own.Withdraw(t.Context(), cluster, "old", "new"))
			if got := strings.Join(cluster.steps, ", "); got != test.want || time.Since(start) != test.settings.WithdrawDelay.Std() {
				t.Errorf("%s: got %q in %s, want %q", test.settings.Type, got, time.Since(start), test.want)
			}
			own.Readmit(&cluster.node)
			if len(cluster.node.Labels) != 1 {
				t.Errorf("%s: the node is back without its role", test.settings.Type)
			}
		})
	}
	for _, name := range spec.EndpointTypes() {
		if !tested[name] {
			t.Errorf("add the type %s to this test", name)
		}
	}
}

func TestNoControlPlaneLeavesAnEndpointThatSlipwayDoesNotKnow(t *testing.T) {
	for _, name := range []spec.EndpointType{spec.EndpointDisabled, "", "of-a-later-release"} {
		must.Fail(t, Of(spec.Endpoint{Type: name}).Withdraw(t.Context(), &recorder{}, "old", "new"), "cannot be taken out")
	}
}
