package power

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Plan is what a stop or a start will do.
type Plan struct {
	// Steps are in order, and name the VMs whose power changes.
	Steps []Step `json:"steps"`
	// Backups names the clusters that a stop backs up first.
	Backups  []string `json:"backups,omitempty"`
	Warnings []string `json:"warnings"`
}

// Step is some VMs that go down or come up together.
type Step struct {
	// Action is "shut down" or "power on", and Role is workers, control planes or balancers.
	Action   string   `json:"action"`
	Role     string   `json:"role"`
	Machines []string `json:"machines"`
}

func newPlan(action string, vms vmList, order []role) Plan {
	plan := Plan{Steps: []Step{}, Warnings: []string{}}
	for _, r := range order {
		if names := vms.with(r).names(); len(names) > 0 {
			plan.Steps = append(plan.Steps, Step{Action: action, Role: string(r), Machines: names})
		}
	}
	return plan
}

// warn says nothing if there is no machine to name.
func (p *Plan) warn(names []string, format string) {
	if len(names) > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf(format, listed(names)))
	}
}

func disconnected(vms vmList) []string {
	return vms.where(func(vm clusterVM) bool { return vm.Disconnected }).names()
}

// PlanStop changes nothing.
func (s Stack) PlanStop(ctx context.Context) (Plan, error) {
	vms, err := s.list(ctx)
	if err != nil {
		return Plan{}, err
	}
	running := vms.reachable().where(func(vm clusterVM) bool { return vm.PoweredOn })
	plan := newPlan("shut down", running, stopOrder)
	plan.warn(disconnected(vms), "vCenter has lost touch with the hosts of these VMs, so they are not shut down, and may still run: %s.")
	plan.warn(running.where(func(vm clusterVM) bool { return !vm.HasJoined() }).names(),
		"An update has left these machines unfinished, and the one after the start may have to replace them: %s.")
	stopping := sets.New(vms.names()...)
	for i := range s.Clusters {
		c := &s.Clusters[i]
		own := vms.of(c)
		if len(vms) == 0 {
			plan.warn([]string{c.Name}, "%s has no VM to mark as stopped, so an update or the autoscaler can still add machines to it.")
		}
		plan.Warnings = append(plan.Warnings, c.expiryWarnings(own)...)
		if len(running.of(c)) == 0 {
			continue
		}
		nodes := c.tryNodes(ctx)
		if c.Etcd == nil {
			continue
		}
		// A stop that was killed has taken its backup, and may have left no API to take another through.
		if c.Settings.Backups != nil && (nodes != nil || !machine.IsStopped(own.plain())) {
			plan.Backups = append(plan.Backups, c.Name)
		}
		var others []string
		for name, node := range nodes {
			if node.Ready && !stopping.Has(name) {
				others = append(others, name)
			}
		}
		slices.Sort(others)
		plan.warn(others, "These nodes keep running, and lose their control plane; if they are another stack's, stop that first: %s.")
	}
	return plan, ctx.Err()
}

// rotatedLife is the least that is left to a kubelet which has outlived the date in its mark. It rotates its certificate, which
// lasts a year by default, before the last tenth of that.
const rotatedLife = 36 * 24 * time.Hour

// expiryWarnings says how long a cluster can stay off. A kubelet cannot rotate its certificate meanwhile.
func (c *Cluster) expiryWarnings(vms vmList) (warnings []string) {
	var first time.Time
	for _, vm := range vms.where(clusterVM.isNode) {
		kubelet := vm.Status.KubeletExpiry
		if isPast(kubelet) {
			kubelet = time.Now().Add(rotatedLife)
		}
		for _, expiry := range []time.Time{vm.Status.CertificateExpiry, kubelet} {
			if expiry.After(time.Now()) && (first.IsZero() || expiry.Before(first)) {
				first = expiry
			}
		}
	}
	if first.IsZero() {
		return nil
	}
	remedy := "After that, `slipway start` must be followed by `slipway up`, which renews them."
	if lacking := vms.where(func(vm clusterVM) bool { return vm.isNode() && !vm.HasChannel() }); len(lacking) > 0 {
		remedy = fmt.Sprintf("Start it before then: without the maintenance channel nothing can renew those of %s.", lacking)
	} else if c.Etcd == nil {
		remedy = "After that, a node that stays NotReady must be replaced."
	}
	warnings = []string{fmt.Sprintf("The certificates of %s may begin to expire on %s. %s", c.Name, date(first), remedy)}
	if !c.AuthorityExpiry.IsZero() && c.AuthorityExpiry.Before(first.AddDate(1, 0, 0)) {
		warnings = append(warnings, fmt.Sprintf("Its certificate authority expires on %s, and nothing renews that.", date(c.AuthorityExpiry)))
	}
	return warnings
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// PlanStart changes nothing.
func (s Stack) PlanStart(ctx context.Context) (Plan, error) {
	vms, err := s.list(ctx)
	if err != nil {
		return Plan{}, err
	}
	off := vms.reachable().where(func(vm clusterVM) bool { return !vm.PoweredOn })
	plan := newPlan("power on", off.where(clusterVM.shouldRun), startOrder)
	plan.warn(disconnected(vms), "vCenter has lost touch with the hosts of these VMs, so they cannot be powered on: %s.")
	plan.warn(off.where(func(vm clusterVM) bool { return !vm.shouldRun() }).names(),
		"These machines do not serve, so they stay off, and the next update deals with them: %s.")
	plan.warn(vms.where(clusterVM.hasExpired).names(), "The certificates of %s have expired, so `slipway up` must follow, which renews them.")
	return plan, nil
}

// Text is the plan for a person to approve.
func (p Plan) Text() string {
	var steps []string
	for _, cluster := range p.Backups {
		steps = append(steps, "back up "+cluster)
	}
	for _, step := range p.Steps {
		steps = append(steps, fmt.Sprintf("%s the %s: %s", step.Action, step.Role, listed(step.Machines)))
	}
	lines := []string{"In this order, Slipway will:"}
	if len(steps) == 0 {
		lines = []string{"No VM's power has to change."}
	}
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, step))
	}
	return strings.Join(append(lines, p.Warnings...), "\n") + "\n"
}
