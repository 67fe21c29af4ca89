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

// Only the leader among the controller managers, or the schedulers, does anything, and the next leader is a matter of
// chance. Its name in the lease is random too, so the lease cannot be given to it. But the others can be kept from
// writing the lease, by an admission policy. The holder then stands down as after any failed renewal, so there
// are never two leaders.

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

// leaderLeases leaves out that of a component which was told to hold no election.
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

// PassLead returns once none of some hosts has the controller manager or the scheduler that leads, and fails
// with a wait.Fault if no other takes over. Whether whoever leads then works is for ProveControllers to say.
func (c *Client) PassLead(ctx context.Context, from []string) error {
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
	defer tidy(ctx, policies.ValidatingAdmissionPolicies().Delete, leadPolicy)
	defer tidy(ctx, policies.ValidatingAdmissionPolicyBindings().Delete, leadPolicy)
	// The end is by the nodes' clocks, and lets the policy lapse by itself if this process is killed.
	if err := c.bar(ctx, from, renewed.Add(allowed+electionAllowance)); err != nil {
		return err
	}
	return wait.For(ctx, allowed, func(ctx context.Context) error {
		leases, err := c.leaderLeases(ctx)
		for _, lease := range leases {
			// A scheduler gives its lease up as it stands down, and one of the barred would take it back.
			if leaderOf(lease) == "" {
				return wait.Fault(fmt.Errorf("no other %s takes the lead", lease.Name))
			}
			// A holder that has gone on renewing shows that the cluster heeds no such policy, and the lead cannot move.
			if held(lease) && lease.Spec.RenewTime.Sub(renewed) < allowed/2 {
				return wait.Fault(fmt.Errorf("no other %s takes the lead from %s", lease.Name, leaderOf(lease)))
			}
		}
		return err
	})
}

// bar refuses the leases to some hosts until a time.
func (c *Client) bar(ctx context.Context, hosts []string, until time.Time) error {
	policies, bindings := c.api.AdmissionregistrationV1().ValidatingAdmissionPolicies(), c.api.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	meta := metav1.ObjectMeta{Name: leadPolicy}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Ignore),
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			ResourceNames: []string{controllerManager, scheduler},
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"}},
			},
		}}},
		Validations: []admissionv1.Validation{{Expression: leadRule(hosts, until), Message: "Slipway is passing the lead to another control plane"}},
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
