package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/quorum"
)

const field = "controlPlane"

// reachKubelets is the remedy for etcd members that vote, but cannot be reached by a port forward.
const reachKubelets = "power on or reconnect the control plane VMs; if they run, " +
	"open port 10250 between them, and restart one whose kubelet has stopped"

func problem(message, remedy string) spec.Problem {
	return spec.Problem{Field: field, Message: message, Remedy: remedy}
}

// cause tries the causes in order, since an earlier one also produces the symptoms of the later ones.
func (f findings) cause() spec.Problem {
	if skew := f.skew(); skew.Abs() > certificateSlack {
		return wrongClock(skew, "the API server's", "the cluster rejects the certificates that are issued here")
	}
	remaining := f.named(Unknown, On, Off, Disconnected)
	if expired, since := f.expired(); len(expired) > 0 && !f.apiWorks {
		return problem(fmt.Sprintf("the certificates of %s expired on %s",
			strings.Join(expired, ", "), since.UTC().Format(time.DateTime+" MST")), f.renewalRemedy(expired, remaining))
	}
	if alarm, found := ofAlarms(f.members, remaining, f.lackingChannel(remaining)); found {
		return alarm
	}
	if f.apiWorks {
		return problem("the API works, but its port forward to etcd does not, so an API server cannot reach a control plane's kubelet",
			reachKubelets+"; if a flag in controlPlane.apiServer.args is the cause, take it out, "+restoreRemedy(remaining))
	}
	if slices.ContainsFunc(f.members, quorum.Member.Serves) {
		return f.causeWithQuorum(remaining)
	}
	return f.causeWithoutQuorum(remaining)
}

func (f findings) causeWithQuorum(remaining []string) spec.Problem {
	if server := f.answering(); server != "" && f.endpoint.err != nil {
		return problem("etcd has a quorum and the API server on "+server+" answers at its own address, but the endpoint does not lead there",
			"check the load balancer or the virtual address, the endpoint's name in DNS, "+
				"and any proxy or firewall on the way; the VMs need no change")
	}
	return problem("etcd has a quorum, but no API server works",
		f.logsHint("kube-apiserver")+"restart the control plane VMs, one at a time; if that does not help, "+restoreRemedy(remaining))
}

func (f findings) causeWithoutQuorum(remaining []string) spec.Problem {
	all := len(f.controlPlanes)
	ifLost := "if most are lost for good, " + f.quorumRemedy(remaining)
	gone, off, disconnected := f.named(Gone), f.named(Off), f.named(Disconnected)
	switch most := all/2 + 1; {
	case all > 0 && len(remaining) < most:
		return problem(fmt.Sprintf("etcd has lost its quorum: vCenter shows no VM for %s", strings.Join(gone, ", ")),
			"if they are only out of the inventory or hidden from this account, bring them back; "+
				"otherwise keep what is left, which holds the newest data: "+f.quorumRemedy(remaining))
	case len(off) > 0 && len(remaining)-len(off) < most:
		return problem("the control plane is powered off: "+strings.Join(off, ", "), "power the VMs on, and the cluster comes back by itself")
	case len(disconnected) > 0 && len(remaining)-len(off)-len(disconnected) < most:
		return problem("vCenter has lost touch with "+strings.Join(disconnected, ", "), "bring their hosts back; "+ifLost)
	case len(f.members) > 0:
		return problem("etcd has lost its quorum: "+f.members[0].Name+" runs, but does not hear from most of the members",
			"power on the other control plane VMs, and check that they reach each other at port 2380; "+ifLost)
	case f.endpoint.err == nil || f.answering() != "" || slices.ContainsFunc(f.servers, pingResult.refused):
		return problem("a control plane can be reached, but its etcd does not serve, as when the quorum is lost or a disk is full",
			f.logsHint("etcd")+"see that most control plane VMs run, have room on their datastores, and reach each other at port 2380; "+ifLost)
	case len(f.named(On)) > 0:
		return problem("the control plane VMs run, but neither they nor the endpoint can be reached from here",
			"check this machine's route, VPN, proxy and firewall, and the VMs' network; the VMs need no change")
	}
	return problem("neither the endpoint nor any control plane can be reached from here",
		"see in vCenter that the control plane VMs run; if they do, check this machine's route, VPN, proxy and firewall")
}

// OfMembers explains why too few members are healthy. The membership could be read, so etcd does have a quorum.
// lackingChannel names the control planes that are known to have no maintenance channel.
func OfMembers(members quorum.Members, failure error, lackingChannel ...string) spec.Problem {
	var names []string
	for _, member := range members {
		if member.Name != "" {
			names = append(names, member.Name)
		}
	}
	if alarm, found := ofAlarms(members, names, lackingChannel); found {
		alarm.Message += " (" + failure.Error() + ")"
		return alarm
	}
	return problem(failure.Error(), reachKubelets)
}

func ofAlarms(members quorum.Members, remaining, lackingChannel []string) (_ spec.Problem, found bool) {
	switch {
	case slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full }):
		return problem("etcd's database has reached its quota, and takes no more writes", quotaRemedy(remaining, lackingChannel)), true
	case slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Alarmed }):
		return problem("etcd has found a member's data to be corrupt, and has stopped serving",
			"start again from a sound member: "+restoreRemedy(remaining)), true
	}
	return spec.Problem{}, false
}

func (f findings) named(states ...VM) (names []string) {
	for _, cp := range f.controlPlanes {
		if slices.Contains(states, cp.VM) {
			names = append(names, cp.Name)
		}
	}
	return names
}

// answering names a control plane whose API server answers at its own address.
func (f findings) answering() string {
	if i := slices.IndexFunc(f.servers, func(g pingResult) bool { return g.err == nil }); i >= 0 {
		return f.controlPlanes[i].Name
	}
	return ""
}

// skew is how far this machine's clock is ahead of the cluster's. It is zero if no API server has told its own.
func (f findings) skew() time.Duration {
	for _, g := range append([]pingResult{f.endpoint}, f.servers...) {
		if g.err == nil {
			return f.now.Sub(g.now)
		}
	}
	return 0
}

// expired prefers a server's own certificate to the recorded expiry, since it may have been renewed by hand.
func (f findings) expired() (names []string, since time.Time) {
	now := f.now.Add(-f.skew())
	for i, cp := range f.controlPlanes {
		if f.servers[i].err == nil {
			cp.Expiry = f.servers[i].expiry
		}
		if cp.VM != Gone && cp.VM != Off && !cp.Expiry.IsZero() && now.After(cp.Expiry) {
			names = append(names, cp.Name)
			since = cp.Expiry
		}
	}
	return names, since
}
