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

// reachKubelets is the remedy for members that vote, but to which no port forward leads.
const reachKubelets = "power on or reconnect the control plane VMs; if they run, open port 10250 between them, and restart one whose kubelet has stopped"

func problem(message, remedy string) spec.Problem {
	return spec.Problem{Field: field, Message: message, Remedy: remedy}
}

// judge names the first cause that would explain all that follows it.
func (f findings) judge() spec.Problem {
	if skew := f.skew(); skew.Abs() > certificateSlack {
		return wrongClock(skew, "the API server's", "the cluster rejects the certificates that are issued here")
	}
	left := f.named(Unknown, On, Off, Disconnected)
	if expired, since := f.expired(); len(expired) > 0 && !f.reads {
		return problem(fmt.Sprintf("the certificates of %s expired on %s", strings.Join(expired, ", "), since.UTC().Format(time.DateTime+" MST")),
			"the data is whole, and a restore issues new ones: "+rebuild(left))
	}
	if alarm, raised := ofAlarms(f.members, left); raised {
		return alarm
	}
	if f.reads {
		return problem("the API works, but its port forward to etcd does not, so an API server cannot reach a control plane's kubelet",
			reachKubelets+"; if a flag in controlPlane.apiServer.args is the cause, take it out, "+rebuild(left))
	}
	if slices.ContainsFunc(f.members, quorum.Member.Serves) {
		return f.judgeWithQuorum(left)
	}
	return f.judgeWithoutQuorum(left)
}

func (f findings) judgeWithQuorum(left []string) spec.Problem {
	if server := f.answering(); server != "" && f.endpoint.err != nil {
		return problem("etcd has a quorum and the API server on "+server+" answers at its own address, but the endpoint does not lead there",
			"check the load balancer or the virtual address, the endpoint's name in DNS, and any proxy or firewall on the way; the VMs need no change")
	}
	return problem("etcd has a quorum, but no API server works",
		"restart the control plane VMs, one at a time; if that does not help, "+rebuild(left))
}

func (f findings) judgeWithoutQuorum(left []string) spec.Problem {
	all := len(f.controlPlanes)
	lost := "if most are lost for good, " + rebuild(left)
	gone, off, disconnected := f.named(Gone), f.named(Off), f.named(Disconnected)
	switch most := all/2 + 1; {
	case all > 0 && len(left) < most:
		return problem(fmt.Sprintf("etcd has lost its quorum: vCenter shows no VM for %s", strings.Join(gone, ", ")),
			"if they are only out of the inventory or hidden from this account, bring them back; otherwise keep what is left, which holds the newest data: "+rebuild(left))
	case len(off) > 0 && len(left)-len(off) < most:
		return problem("the control plane is powered off: "+strings.Join(off, ", "), "power the VMs on, and the cluster comes back by itself")
	case len(disconnected) > 0 && len(left)-len(off)-len(disconnected) < most:
		return problem("vCenter has lost touch with "+strings.Join(disconnected, ", "), "bring their hosts back; "+lost)
	case len(f.members) > 0:
		return problem("etcd has lost its quorum: "+f.members[0].Name+" runs, but does not hear from most of the members",
			"power on the other control plane VMs, and check that they reach each other at port 2380; "+lost)
	case f.endpoint.err == nil || f.answering() != "" || slices.ContainsFunc(f.servers, greeting.refused):
		return problem("a control plane can be reached, but its etcd does not serve, as when the quorum is lost or a disk is full",
			"see that most control plane VMs run, have room on their datastores, and reach each other at port 2380; "+lost)
	case len(f.named(On)) > 0:
		return problem("the control plane VMs run, but neither they nor the endpoint can be reached from here",
			"check this machine's route, VPN, proxy and firewall, and the VMs' network; the VMs need no change")
	}
	return problem("neither the endpoint nor any control plane can be reached from here",
		"see in vCenter that the control plane VMs run; if they do, check this machine's route, VPN, proxy and firewall")
}

// OfMembers explains why too few are healthy, of a membership that could be read and so has a quorum.
func OfMembers(members quorum.Members, failure error) spec.Problem {
	var names []string
	for _, member := range members {
		if member.Name != "" {
			names = append(names, member.Name)
		}
	}
	if alarm, raised := ofAlarms(members, names); raised {
		alarm.Message += " (" + failure.Error() + ")"
		return alarm
	}
	return problem(failure.Error(), reachKubelets)
}

func ofAlarms(members quorum.Members, left []string) (_ spec.Problem, raised bool) {
	switch {
	case slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Full }):
		return problem("etcd's database has reached its quota, and takes no more writes",
			"raise "+spec.EtcdQuotaField+" and restore, since no machine can join a full etcd: "+rebuild(left)), true
	case slices.ContainsFunc(members, func(m quorum.Member) bool { return m.Alarmed }):
		return problem("etcd has found a member's data to be corrupt, and has stopped serving", "start again from a sound member: "+rebuild(left)), true
	}
	return spec.Problem{}, false
}

// rebuild is the way out that loses nothing: a snapshot of what is there, restored beside the VMs that it came from.
func rebuild(left []string) string {
	restore := "slipway restore FILE"
	if len(left) > 0 {
		restore += " --set-aside " + strings.Join(slices.Sorted(slices.Values(left)), ",")
	}
	return "run `slipway backup FILE`, power the control plane VMs off, and run `" + restore + "`, which keeps them"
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
	if i := slices.IndexFunc(f.servers, func(g greeting) bool { return g.err == nil }); i >= 0 {
		return f.controlPlanes[i].Name
	}
	return ""
}

// skew is how far this machine's clock is ahead of the cluster's. It is zero if no API server has told its own.
func (f findings) skew() time.Duration {
	for _, g := range append([]greeting{f.endpoint}, f.servers...) {
		if g.err == nil {
			return f.now.Sub(g.now)
		}
	}
	return 0
}

// expired believes a server's own certificate over the record of it, since that may have been renewed by hand.
func (f findings) expired() (names []string, since time.Time) {
	now := f.now.Add(-f.skew())
	for i, cp := range f.controlPlanes {
		if f.servers[i].err == nil {
			cp.Expiry = f.servers[i].expiry
		}
		if cp.VM != Gone && cp.VM != Off && !cp.Expiry.IsZero() && now.After(cp.Expiry) {
			names, since = append(names, cp.Name), cp.Expiry
		}
	}
	return names, since
}
