package operations

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/lifecycle/diagnosis"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const (
	// quietMargin is what a step may take beyond a join and a drain, such as a clone.
	quietMargin = 5 * time.Minute
	// mostNamed keeps a list of machines readable.
	mostNamed = 10
)

// judge asks nothing further.
func (seen survey) judge(stack string) Status {
	s := Status{
		Stack: stack, Cluster: seen.record.Name(), Endpoint: seen.record.URL,
		Nodes: []NodeStatus{}, Etcd: []Member{}, Problems: []string{}, Notes: []string{},
	}
	machines := seen.machines()
	s.Updating = seen.isUpdating(machines)
	// These come first, since they would explain the rest.
	if err := machine.CheckOwner(slices.Collect(maps.Values(seen.vms)), seen.record.Identity.Owner); err != nil {
		s.problem("%v", err)
	}
	s.addCertificates(seen, machines)
	if seen.checkStarted() != nil {
		s.addStopped(seen, machines)
		return s
	}
	if seen.apiErr != nil {
		s.problem("%v", seen.apiErr)
	}
	for _, m := range machines {
		s.addMachine(m)
	}
	if seen.members != nil {
		s.addEtcd(seen, machines)
	}
	s.addChannel(seen, machines)
	s.addUpdate(seen, machines)
	if _, ofFile := errors.AsType[automation.FileError](seen.vcenterErr); ofFile {
		s.note("the VMs were not looked at, since the stack file cannot be loaded: %v", seen.vcenterErr)
	} else if seen.vcenterErr != nil {
		s.note("the VMs were not looked at, since vCenter cannot be asked: %v", seen.vcenterErr)
	}
	return s
}

func (s *Status) problem(format string, args ...any) {
	s.Problems = append(s.Problems, fmt.Sprintf(format, args...))
}

func (s *Status) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// isUpdating has to infer it for a file or a bucket, if the update is not slipway's on this machine. Such an update has
// begun a step since the last one ended, and has not been silent for longer than a step can take.
func (seen survey) isUpdating(machines []machineView) bool {
	if seen.activity.Running || seen.activity.Killed {
		return seen.activity.Running
	}
	settings := seen.record.Settings()
	longestStep := settings.Bootstrap.Timeout.Std() + settings.Drain.Timeout.Std() + quietMargin
	return seen.hasOpenStep(machines) && seen.now.Sub(seen.record.Written) < longestStep
}

// hasOpenStep leaves out those of earlier updates, which Pulumi keeps in state for ever. An update may write the state
// once more just after its end, so with no other sign of work it takes a clear gap.
func (seen survey) hasOpenStep(machines []machineView) bool {
	gap := time.Minute
	if slices.ContainsFunc(machines, machineView.isMoving) {
		gap = 3 * time.Second
	}
	return seen.record.Pending && seen.record.Written.Sub(seen.activity.Ended) > gap
}

// addUpdate tells an update that is under way from one that has stopped half way.
func (s *Status) addUpdate(seen survey, machines []machineView) {
	var moving []string
	for _, m := range machines {
		if _, kept := slices.BinarySearch(seen.record.Surplus, m.Name); kept && m.State != leftOver {
			s.note("the settings have no place for %s, so the next update removes it", m.Name)
		} else if m.isMoving() {
			moving = append(moving, m.Name+" ("+m.State+")")
		}
	}
	if len(moving) > mostNamed {
		moving = append(moving[:mostNamed], fmt.Sprintf("and %d more", len(moving)-mostNamed))
	}
	const remedy = "run the update again, which carries on from there"
	switch {
	case s.Updating && seen.activity.Running:
		s.note("an update is under way")
	case s.Updating:
		s.note("an update is under way, unless it was killed; it last saved the state %s ago", seen.now.Sub(seen.record.Written).Round(time.Second))
	case len(moving) > 0:
		s.problem("the last update stopped half way: %s; %s", strings.Join(moving, ", "), remedy)
	case seen.activity.Killed || seen.hasOpenStep(machines):
		s.problem("the last update was killed; %s", remedy)
	case seen.activity.Failed && seen.activity.Changed:
		s.problem("the last update stopped half way; %s", remedy)
	case seen.activity.Failed:
		s.note("the last update failed before it had changed anything")
	}
}

func (s *Status) addMachine(m machineView) {
	s.Nodes = append(s.Nodes, m.NodeStatus)
	switch {
	case m.State == failed:
		s.problem("%s has failed to join; the next update replaces it", m.Name)
	case m.State == foreign && m.planned:
		s.problem("somebody else's node has the name %s", m.Name)
	case m.State == leftOver:
		s.note("the node %s has no machine, as after a restore; remove it with `kubectl delete node %[1]s`", m.Name)
	case !m.mustWork():
	case m.VM == noVM:
		s.problem("vCenter shows no VM for %s", m.Name)
	case m.VM == disconnected:
		s.problem("vCenter has lost touch with the host of %s", m.Name)
	case m.VM == off:
		s.problem("%s is powered off", m.Name)
	case m.Role == balancerRole || !m.asked:
	case m.node == nil:
		s.problem("%s is not in the cluster", m.Name)
	case !m.Ready:
		s.problem("%s is not Ready: %s", m.Name, m.node.Reason)
	case len(m.node.NotReadyComponents) > 0:
		s.problem("on %s, these are not ready: %s", m.Name, strings.Join(m.node.NotReadyComponents, ", "))
	case m.node.Stopped:
		s.problem("`slipway stop` has left %s cordoned; run `slipway start`", m.Name)
	case m.node.Draining && !s.Updating:
		s.problem("an update has left %s cordoned; run `kubectl uncordon %[1]s`", m.Name)
	case m.Cordoned && !m.node.Draining:
		s.note("%s is cordoned, and takes no new pods", m.Name)
	}
}

// addEtcd need not count the healthy: that the members could be listed shows a quorum.
func (s *Status) addEtcd(seen survey, machines []machineView) {
	quota, _ := seen.record.Settings().EtcdQuota()
	members := seen.members.WithQuota(quota)
	s.addEtcdSize(members)
	// Every member has every alarm. If the API has failed, the diagnosis has named it.
	if i := slices.IndexFunc(members, isAlarmed); i >= 0 && seen.apiErr == nil {
		lacking := diagnosis.LackingChannel(seen.controlPlanes())
		s.problem("%v", withoutField(diagnosis.OfMembers(members, errors.New(members[i].Problem), lacking...)))
	}
	owners := map[uint64]machineView{}
	for _, m := range machines {
		if m.Role != controlPlaneRole {
			continue
		}
		if member, found := members.Find(m.Name, m.address); found {
			owners[member.ID] = m
		} else if m.mustWork() {
			s.problem("%s is not a member of etcd", m.Name)
		}
	}
	byName := func(a, b quorum.Member) int { return strings.Compare(a.String(), b.String()) }
	for _, member := range slices.SortedFunc(slices.Values(members), byName) {
		s.Etcd = append(s.Etcd, memberStatus(member))
		switch owner, owned := owners[member.ID]; {
		case member.Alarmed:
		case s.Updating && (!owned || !owner.mustWork()):
		case !owned:
			s.problem("etcd has a member that is no machine of this stack: %s", member)
		case member.Learner:
			s.problem("%s is still a learner in etcd", member)
		case member.Problem != "":
			s.problem("etcd on %s is not healthy: %s", member, member.Problem)
		}
	}
}

// addCertificates fails as soon as an update would renew one, since nothing else does.
func (s *Status) addCertificates(seen survey, machines []machineView) {
	const authority = "authority"
	s.Certificates = map[string]time.Time{}
	if seen.record.Config.External == nil {
		s.Certificates[authority], s.Certificates["kubeconfig"] = seen.record.Identity.AuthorityExpiry, seen.record.Identity.KubeconfigExpiry
	}
	for _, m := range machines {
		if m.mustWork() {
			s.Certificates[m.Name] = m.expiry
		}
	}
	maps.DeleteFunc(s.Certificates, func(_ string, expiry time.Time) bool { return expiry.IsZero() })

	renewBefore := seen.record.Settings().Certificates.RenewBefore
	for _, name := range slices.Sorted(maps.Keys(s.Certificates)) {
		expiry := s.Certificates[name]
		date := expiry.UTC().Format(time.DateTime + " MST")
		switch life := expiry.Sub(seen.now); {
		case life <= 0:
			s.problem("the certificate of %s expired on %s", name, date)
		case life >= renewBefore.Std():
		case name == authority:
			s.problem("the cluster's authority expires on %s, and no update renews it; move to a new cluster before then", date)
		case !s.Updating:
			s.problem("the certificate of %s expires on %s, within certificates.renewBefore (%s); run an update, which renews it", name, date, renewBefore)
		}
	}
}
