package kube

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/clients/wait"
)

// Only the leading controller manager or scheduler does anything, and which one leads next is chance. A lease cannot be handed
// to a chosen one either, since holder identities are random. But an admission policy can keep the others from writing the
// lease. The holder then steps down as after any failed renewal, so there are never two leaders.

const (
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	leadPolicy        = "slipway-pass-lead"
	// electionAllowance is what an election may take beyond the lease's own duration.
	electionAllowance = 45 * time.Second
)

// Leaders returns the hosts of the controller manager and of the scheduler that lead.
func (c *Client) Leaders(ctx context.Context) (hosts []string, err error) {
	leases, err := wait.Value(ctx, Patience, c.leaderLeases)
	for _, lease := range leases {
		hosts = append(hosts, leaderOf(lease))
	}
	return hosts, err
}

// leaderLeases skips a component that runs without leader election.
func (c *Client) leaderLeases(ctx context.Context) (leases []*coordinationv1.Lease, err error) {
	for _, name := range []string{controllerManager, scheduler} {
		lease, err := c.api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{})
		if ignoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil && lease.Spec.HolderIdentity != nil && lease.Spec.RenewTime != nil && lease.Spec.LeaseDurationSeconds != nil {
			leases = append(leases, lease)
		}
	}
	return leases, nil
}

// leaderOf returns the short host name, which is the node's. An identity is a host name, an underscore and a UUID.
func leaderOf(lease *coordinationv1.Lease) string {
	host, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	host, _, _ = strings.Cut(host, ".")
	return host
}

// MoveLeadership moves the leadership of the controller manager and the scheduler off some hosts. It fails with a
// wait.Fault if no other takes over. VerifyControllers checks that the new leaders work.
func (c *Client) MoveLeadership(ctx context.Context, from []string) error {
	leases, err := wait.Value(ctx, Patience, c.leaderLeases)
	held := func(lease *coordinationv1.Lease) bool { return slices.Contains(from, leaderOf(lease)) }
	if err != nil || !slices.ContainsFunc(leases, held) {
		return err
	}
	var allowed time.Duration
	var renewed time.Time
	for _, lease := range leases {
		allowed = max(allowed, time.Duration(*lease.Spec.LeaseDurationSeconds)*time.Second+electionAllowance)
		if lease.Spec.RenewTime.After(renewed) {
			renewed = lease.Spec.RenewTime.Time
		}
	}
	policies := c.api.AdmissionregistrationV1()
	defer deleteQuietly(ctx, policies.ValidatingAdmissionPolicies().Delete, leadPolicy)
	defer deleteQuietly(ctx, policies.ValidatingAdmissionPolicyBindings().Delete, leadPolicy)
	// The policy expires by itself, in case this process is killed. The time is by the nodes' clocks.
	if err := c.blockLeases(ctx, from, renewed.Add(allowed+electionAllowance)); err != nil {
		return err
	}
	return wait.For(ctx, allowed, func(ctx context.Context) error {
		leases, err := c.leaderLeases(ctx)
		for _, lease := range leases {
			// A scheduler releases its lease as it steps down. If the policy went now, a blocked one would take it back.
			if leaderOf(lease) == "" {
				return wait.Fault(fmt.Errorf("no other %s takes the lead", lease.Name))
			}
			// A holder that keeps renewing shows that the cluster ignores the policy, and then there is nothing to wait for.
			if held(lease) && lease.Spec.RenewTime.Sub(renewed) < allowed/2 {
				return wait.Fault(fmt.Errorf("no other %s takes the lead from %s", lease.Name, leaderOf(lease)))
			}
		}
		return err
	})
}

// blockLeases keeps some hosts from writing the leases until a time.
func (c *Client) blockLeases(ctx context.Context, hosts []string, until time.Time) error {
	policies := c.api.AdmissionregistrationV1().ValidatingAdmissionPolicies()
	bindings := c.api.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	meta := metav1.ObjectMeta{Name: leadPolicy}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Ignore),
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			ResourceNames: []string{controllerManager, scheduler},
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule: admissionv1.Rule{
					APIGroups:   []string{coordinationv1.GroupName},
					APIVersions: []string{"v1"},
					Resources:   []string{"leases"},
				},
			},
		}}},
		Validations: []admissionv1.Validation{
			{Expression: leadRule(hosts, until), Message: "Slipway is passing the lead to another control plane"},
		},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: leadPolicy, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	return retry(ctx, "passing the lead on", func(ctx context.Context) error {
		// A killed update may have left one, for other hosts.
		if err := ignoreNotFound(policies.Delete(ctx, leadPolicy, metav1.DeleteOptions{})); err != nil {
			return err
		}
		if _, err := policies.Create(ctx, policy, metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := bindings.Create(ctx, binding, metav1.CreateOptions{})
		return ignoreExists(err)
	})
}

// leadRule is in CEL, whose string literals are Go's.
func leadRule(hosts []string, until time.Time) string {
	var patterns []string
	for _, host := range hosts {
		patterns = append(patterns, regexp.QuoteMeta(host))
	}
	return fmt.Sprintf("!object.spec.holderIdentity.matches(%s) || timestamp(object.spec.renewTime) > timestamp(%s)",
		strconv.Quote("^("+strings.Join(patterns, "|")+")[._]"), strconv.Quote(until.UTC().Format(time.RFC3339)))
}
