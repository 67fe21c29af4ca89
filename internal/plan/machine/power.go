package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// PowerKey holds a Power. Only the VMs of a cluster that was once stopped have it.
const PowerKey = "slipway.power"

// Power is the last `slipway stop` or `slipway start` that reached a VM. It is apart from the Status, so that neither
// command can overwrite what an update has recorded.
type Power struct {
	// ClusterID keeps the key from counting on a VM that has inherited it from its template.
	ClusterID string `json:"clusterId"`
	Stopped   bool   `json:"stopped,omitempty"`
	// WasOn says that the VM ran when the stop began.
	WasOn bool `json:"wasOn,omitempty"`
	// At is when the stop began, or the start ended.
	At time.Time `json:"at"`
}

// Encode returns the value of PowerKey.
func (p Power) Encode() (string, error) {
	data, err := json.Marshal(p)
	return string(data), err
}

// LatestPower returns the mark that counts for a cluster. A VM whose host was out of reach keeps an earlier one.
func LatestPower(vms []VM) (latest Power) {
	for _, vm := range vms {
		if vm.Power.At.After(latest.At) {
			latest = vm.Power
		}
	}
	return latest
}

// SettleStopped sets each VM's Stopped from the marks. A start that has not reached a VM counts for it too.
func SettleStopped(vms []VM) {
	latest := LatestPower(vms)
	for i := range vms {
		if vms[i].Power.Stopped && !latest.Stopped {
			vms[i].Power = latest
		}
		vms[i].Stopped = vms[i].Power.Stopped
	}
}

// IsStopped tells whether `slipway stop` has begun on a cluster, and no `slipway start` has ended since.
func IsStopped(vms []VM) bool {
	return slices.ContainsFunc(vms, func(vm VM) bool { return vm.Stopped })
}

// NotReadySince is the time from which remediation counts. A Node's own may date from before its cluster was stopped.
func (vm VM) NotReadySince(node Node) time.Time {
	if vm.Power.At.After(node.Since) {
		return vm.Power.At
	}
	return node.Since
}

// Stopped is the refusal to change a stopped cluster.
type Stopped struct {
	Cluster string
	Since   time.Time
}

func (s Stopped) Error() string {
	return fmt.Sprintf("the cluster %s was stopped by `slipway stop` at %s; run `slipway start` first, even if its VMs are powered on",
		s.Cluster, s.Since.UTC().Format(time.RFC3339))
}

// CheckStarted returns Stopped for the VMs of a stopped cluster.
func CheckStarted(vms []VM) error {
	if !IsStopped(vms) {
		return nil
	}
	return Stopped{Cluster: vms[0].Name.Cluster, Since: LatestPower(vms).At}
}
