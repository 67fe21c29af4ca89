package diagnosis

import (
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Each remedy uses the maintenance channel, and falls back to a restore for machines that lack it.

// restoreRemedy is the remedy that loses no data: take a snapshot, and restore it while keeping the old VMs.
func restoreRemedy(remaining []string) string {
	restore := "slipway restore FILE"
	if len(remaining) > 0 {
		restore += " --set-aside " + strings.Join(slices.Sorted(slices.Values(remaining)), ",")
	}
	return "run `slipway backup FILE`, power the control plane VMs off, and run `" + restore + "`, which keeps them"
}

// LackingChannel names the control planes that are known to have no maintenance channel.
func LackingChannel(controlPlanes []ControlPlane) (names []string) {
	for _, cp := range controlPlanes {
		if cp.LacksChannel {
			names = append(names, cp.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (f findings) lackingChannel(among []string) []string {
	return slices.DeleteFunc(LackingChannel(f.controlPlanes), func(name string) bool { return !slices.Contains(among, name) })
}

func noChannelOn(names []string) string {
	return "there is no maintenance channel on " + strings.Join(slices.Sorted(slices.Values(names)), ", ")
}

// renewalRemedy counts on a quorum coming back. A roll then replaces the control planes that could not be renewed.
func (f findings) renewalRemedy(expired, remaining []string) string {
	most := len(f.controlPlanes)/2 + 1
	lacking := f.lackingChannel(expired)
	switch {
	case len(remaining) < most:
		return "most control plane VMs are gone too, so a restore must issue new ones: " + restoreRemedy(remaining)
	case len(remaining)-len(lacking) < most:
		return noChannelOn(lacking) + " to renew them; the data is whole, and a restore issues new ones: " + restoreRemedy(remaining)
	case len(f.named(Unknown, On))-len(lacking) < most:
		return "bring " + strings.Join(f.named(Off, Disconnected), ", ") + " back, and run `slipway up`, which renews them in place"
	}
	return "run `slipway up`, which renews them in place"
}

func quotaRemedy(remaining, lackingChannel []string) string {
	const defragment = "run `slipway etcd defrag`; if that frees too little, raise " + spec.EtcdQuotaField
	if len(lackingChannel) > 0 {
		return defragment + " and restore, since no machine can join a full etcd and " + noChannelOn(lackingChannel) + ": " +
			restoreRemedy(remaining)
	}
	return defragment + " and run `slipway up`"
}

func (f findings) quorumRemedy(remaining []string) string {
	if lacking := f.lackingChannel(remaining); len(lacking) == len(remaining) {
		return restoreRemedy(remaining)
	}
	return "run `slipway recover --from-survivor`"
}

// logsHint is the start of a remedy. It is empty if no control plane can be asked for its logs.
func (f findings) logsHint(component string) string {
	for _, cp := range f.controlPlanes {
		if !cp.LacksChannel && (cp.VM == On || cp.VM == Unknown) {
			return "`slipway logs " + cp.Name + " " + component + "` may say why; "
		}
	}
	return ""
}
