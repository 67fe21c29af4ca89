package kube

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/clients/wait"
)

func TestPassingTheLeadWaitsForAnotherHolderAndLeavesNoPolicy(t *testing.T) {
	for name, test := range map[string]struct {
		// later is the holder after a while, and renews says that it keeps its lease fresh.
		later         string
		renews, fault bool
	}{
		"another takes over":    {"new_1", true, false},
		"nobody does":           {"old.example.test_1", false, true},
		"nobody takes it up":    {"", false, true},
		"the policy is ignored": {"old.example.test_1", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, api := newClient()
				start, rule := time.Now(), ""
				api.PrependReactor("get", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
					holder, renewed := "old.example.test_1", start
					if time.Since(start) > 15*time.Second {
						holder = test.later
					}
					if test.renews {
						renewed = time.Now()
					}
					return true, &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
						HolderIdentity: &holder, RenewTime: new(metav1.NewMicroTime(renewed)), LeaseDurationSeconds: new(int32(15)),
					}}, nil
				})
				api.PrependReactor("create", "validatingadmissionpolicies", func(action clienttesting.Action) (bool, runtime.Object, error) {
					policy := action.(clienttesting.CreateAction).GetObject().(*admissionv1.ValidatingAdmissionPolicy)
					rule = policy.Spec.Validations[0].Expression
					return false, nil, nil
				})
				err := c.MoveLeadership(t.Context(), []string{"old", "older"})
				if wait.IsFault(err) != test.fault || (err != nil) != test.fault || time.Since(start) < 15*time.Second {
					t.Errorf("got %v after %s", err, time.Since(start))
				}
				if !strings.Contains(rule, `"^(old|older)[._]"`) || !strings.Contains(rule, `> timestamp("2000-01-01T00:01:45Z")`) {
					t.Errorf("the rule should bar both hosts, and lapse: %s", rule)
				}
				left, err := api.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})
				if err != nil || len(left.Items) > 0 {
					t.Errorf("a policy is left: %v", err)
				}
			})
		})
	}
}
