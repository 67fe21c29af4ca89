package operations

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
)

const (
	first, second, worker = "shop-cp-0-g1", "shop-cp-0-g2", "shop-general-0-g1"
	day                   = 24 * time.Hour
)

// sound is a control plane and a worker at rest.
func sound() *survey {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	s := &survey{now: now, vms: map[string]machine.VM{}, nodes: map[string]kube.Inspection{}, members: quorum.Members{{ID: 1, Name: first, Leader: true}}}
	s.record = state.Record{
		Identity: wire.IdentityState{IdentityInputs: wire.IdentityInputs{Name: "shop"}, AuthorityExpiry: now.Add(3000 * day), KubeconfigExpiry: now.Add(300 * day)},
		Config: wire.Config{Cluster: &spec.Cluster{
			Certificates: spec.Certificates{RenewBefore: spec.Duration(90 * day)}, Bootstrap: spec.Bootstrap{Timeout: spec.Duration(15 * time.Minute)},
		}},
		Planned: map[string][]planner.Entry{"cp": {{Name: first}}, "general": {{Name: worker}}},
		Nodes:   map[string]wire.NodeState{first: {CertificateExpiry: now.Add(200 * day)}, worker: {}},
		Written: now.Add(-time.Hour),
	}
	s.activity.Ended = s.record.Written.Add(time.Second)
	for _, name := range []string{first, worker} {
		s.vms[name] = machine.VM{PoweredOn: true, Status: machine.Status{Phase: machine.Joined, Channel: "open"}}
		s.nodes[name] = kube.Inspection{Node: machine.Node{Ready: true}}
	}
	return s
}

// rolling adds a control plane whose member has been added, and has not started.
func rolling(s *survey) {
	address := netip.MustParseAddr("10.0.0.21")
	s.record.Planned["cp"] = []planner.Entry{{Name: second, Address: address}}
	s.vms[second] = machine.VM{PoweredOn: true, Status: machine.Status{Phase: machine.Joining}}
	s.members = append(s.members, quorum.Member{ID: 2, Address: address, Learner: true, Problem: "it has not started"})
}

func stepOpenFor(age time.Duration) func(*survey) {
	return func(s *survey) { s.record.Pending, s.record.Written = true, s.now.Add(-age) }
}

func node(name string, edit func(*kube.Inspection)) func(*survey) {
	return func(s *survey) {
		n := s.nodes[name]
		edit(&n)
		s.nodes[name] = n
	}
}

func vm(name string, edit func(*machine.VM)) func(*survey) {
	return func(s *survey) {
		v := s.vms[name]
		edit(&v)
		s.vms[name] = v
	}
}

func TestAStatusTellsTheTruthInOddStates(t *testing.T) {
	type edits = []func(*survey)
	running := func(s *survey) { s.activity.Running = true }
	blind := func(s *survey) { s.vms, s.vcenterErr = nil, errors.New("no route") }
	misspelt := func(s *survey) { s.vcenterErr = automation.FileError{Cause: errors.New("line 4")} }
	dead := func(s *survey) { s.nodes, s.members, s.apiErr = nil, nil, errors.New("the API does not answer") }
	later := func(d time.Duration) func(*survey) { return func(s *survey) { s.now = s.now.Add(d) } }
	for name, c := range map[string]struct {
		edits edits
		// problem is part of the first, and shows part of the text, with single spaces.
		problem, shows string
	}{
		"at rest":                     {nil, "", first + " control-plane v0.0.0 on yes serving leader"},
		"a join":                      {edits{rolling, running}, "", second + " control-plane 10.0.0.21 on no joining"},
		"a join by plain Pulumi":      {edits{rolling, stepOpenFor(time.Minute)}, "", "an update is under way, unless"},
		"a join, without vCenter":     {edits{rolling, running, blind}, "", "vCenter cannot be asked: no route"},
		"a broken stack file":         {edits{rolling, running, blind, misspelt}, "", "since the stack file cannot be loaded: line 4"},
		"a join that was stopped":     {edits{rolling}, "still a learner", "the unstarted member at 10.0.0.21 only in etcd learner"},
		"a join that was killed here": {edits{rolling, stepOpenFor(time.Minute), func(s *survey) { s.activity.Killed, s.members = true, s.members[:1] }}, second + " (joining)", ""},
		"a step that is long silent":  {edits{stepOpenFor(30 * time.Minute)}, "was killed", ""},
		"an earlier update's step":    {edits{stepOpenFor(time.Hour - 20*time.Second)}, "", ""},
		"a roll between two nodes": {edits{func(s *survey) { s.record.Planned["general"][0].Name = "shop-general-0-g2" }},
			"stopped half way: " + worker + " (due to go), shop-general-0-g2 (planned)", ""},
		"a fenced state": {edits{vm(first, func(v *machine.VM) { v.Ownership.Owner = "2026-01-01T00:00:00Z a" })}, "no longer manages the cluster", ""},
		"a machine that a recovery kept": {edits{func(s *survey) { s.record.Planned["general"], s.record.Surplus = nil, []string{worker} }},
			"", "no place for " + worker},
		"a failed join":          {edits{rolling, running, vm(second, func(v *machine.VM) { v.Status.Phase = machine.Failed })}, "has failed to join", "on no failed"},
		"an old node that ails":  {edits{rolling, running, node(first, func(n *kube.Inspection) { n.Ready = false })}, first + " is not Ready", ""},
		"a failed add-on":        {edits{func(s *survey) { s.activity.Failed, s.activity.Changed = true, true }}, "stopped half way", ""},
		"a refused update":       {edits{func(s *survey) { s.activity.Failed = true }}, "", "before it had changed anything"},
		"a cordon by hand":       {edits{node(worker, func(n *kube.Inspection) { n.Cordoned = true })}, "", "serving, cordoned"},
		"a cordon left behind":   {edits{node(worker, func(n *kube.Inspection) { n.Cordoned, n.Draining = true, true })}, "kubectl uncordon " + worker, ""},
		"off, and still Ready":   {edits{vm(worker, func(v *machine.VM) { v.PoweredOn = false })}, worker + " is powered off", "off yes not serving"},
		"a VM that is gone":      {edits{func(s *survey) { delete(s.vms, worker) }}, "no VM for " + worker, ""},
		"a node that is gone":    {edits{func(s *survey) { delete(s.nodes, worker) }}, worker + " is not in the cluster", ""},
		"a node left over":       {edits{node("shop-general-4-g1", func(*kube.Inspection) {})}, "", "kubectl delete node shop-general-4-g1"},
		"another stack's node":   {edits{node("shop-eu-general-0-g1", func(n *kube.Inspection) { n.Foreign = true })}, "", "not this stack's"},
		"a scheduler that fails": {edits{node(first, func(n *kube.Inspection) { n.NotReadyComponents = []string{"kube-scheduler"} })}, "kube-scheduler", ""},
		"an alarm":               {edits{running, func(s *survey) { s.members[0].Alarmed, s.members[0].Problem = true, "alarm:NOSPACE" }, func(s *survey) { s.members[0].Full = true }}, "slipway etcd defrag", "unhealthy"},
		"a stranger in etcd":     {edits{func(s *survey) { s.members = append(s.members, quorum.Member{ID: 9, Name: "other"}) }}, "no machine of this stack: other", ""},
		"just before renewal":    {edits{later(110 * day)}, "", ""},
		"due for renewal":        {edits{later(111 * day)}, first + " expires on 2026-07-20 12:00:00 UTC, within certificates.renewBefore", ""},
		"expired, and so down":   {edits{later(201 * day), dead}, "the certificate of " + first + " expired on", "on unknown"},
		"nothing answers":        {edits{dead, blind}, "the API does not answer", worker},
	} {
		seen := sound()
		for _, edit := range c.edits {
			edit(seen)
		}
		status := seen.judge("shop")
		if len(status.Problems) > 0 != (c.problem != "") || c.problem != "" && !strings.Contains(status.Problems[0], c.problem) ||
			!strings.Contains(strings.Join(strings.Fields(status.Text()), " "), c.shows) {
			t.Errorf("%s: got %v\n%s", name, status.Err(), status.Text())
		}
	}
}
