package machine

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// OwnerKey holds an Ownership. Only the VMs of a cluster that was recovered have it.
const OwnerKey = "slipway.owner"

// Ownership says which stack state manages a VM's cluster.
type Ownership struct {
	// ClusterID keeps the key from counting on a VM that has inherited it from its template.
	ClusterID string `json:"clusterId"`
	// Owner is the time of a recovery and a random text, so a later one sorts higher. The state that built the cluster has none.
	Owner string `json:"owner"`
	// Unfinished is set until the recovery has the control plane in its state.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Encode returns the value of OwnerKey.
func (o Ownership) Encode() (string, error) {
	data, err := json.Marshal(o)
	return string(data), err
}

// NextOwner returns an owner that outranks the given one and those of the VMs, whatever the clock says.
func NextOwner(now time.Time, owner string, vms []VM) string {
	for _, vm := range vms {
		owner = max(owner, vm.Ownership.Owner)
	}
	if last, err := time.Parse(time.RFC3339, timeOf(owner)); err == nil && now.Before(last.Add(time.Second)) {
		now = last.Add(time.Second)
	}
	return now.UTC().Format(time.RFC3339) + " " + strings.ToLower(rand.Text()[:8])
}

func timeOf(owner string) string {
	text, _, _ := strings.Cut(owner, " ")
	return text
}

// IsFirstFenced picks the few VMs that a recovery marks before the others, and that each step of an update looks at.
func (n Name) IsFirstFenced() bool { return n.IsControlPlane() || n.Index == 0 }

// IsRecovering tells whether a recovery has begun and not finished. The mark on a VM out of reach could not be taken off.
func IsRecovering(vms []VM, owner string) bool {
	return slices.ContainsFunc(vms, func(vm VM) bool { return vm.Ownership.Unfinished && vm.Ownership.Owner == owner && !vm.Disconnected })
}

// Fenced is the refusal for a state from which a recovery has taken the cluster.
type Fenced struct {
	Cluster string
	// Owner is that of the recovery.
	Owner string
}

func (f Fenced) Error() string {
	return fmt.Sprintf("this stack's state no longer manages the cluster %s: `slipway recover` gave it to another state at %s. "+
		"Work from that one, and discard this one with `pulumi stack rm --force --preserve-config`, which destroys nothing. "+
		"If the other state is lost, run `slipway recover` here", f.Cluster, timeOf(f.Owner))
}

// CheckOwner returns Fenced if any of the VMs has a later owner.
func CheckOwner(vms []VM, owner string) error {
	latest := Fenced{Owner: owner}
	for _, vm := range vms {
		if vm.Ownership.Owner > latest.Owner {
			latest = Fenced{Cluster: vm.Name.Cluster, Owner: vm.Ownership.Owner}
		}
	}
	if latest.Owner == owner {
		return nil
	}
	return latest
}
