package forecast

import (
	"fmt"
	"strings"
)

// Repairs are what an update does through the maintenance channel, before it changes any machine.
type Repairs struct {
	// ControlPlanes have certificates that have expired.
	ControlPlanes []string `json:"controlPlanes,omitempty"`
	// Kubelets are the other nodes whose client certificates may have. Only the node itself can tell.
	Kubelets []string `json:"kubelets,omitempty"`
	// EtcdQuota is what a full etcd is given, in bytes. It is negative for no quota.
	EtcdQuota int64 `json:"etcdQuota,omitempty"`
}

// IsZero tells whether there is nothing to repair.
func (r Repairs) IsZero() bool { return !r.HideCluster() && len(r.Kubelets) == 0 }

// HideCluster tells whether the cluster cannot be asked anything until they are done.
func (r Repairs) HideCluster() bool { return len(r.ControlPlanes) > 0 || r.EtcdQuota != 0 }

// Steps describes them, in their order.
func (r Repairs) Steps() (steps []string) {
	if len(r.Kubelets) > 0 {
		steps = append(steps, "renew the kubelet's client certificate, if it has expired, on "+strings.Join(r.Kubelets, ", "))
	}
	if len(r.ControlPlanes) > 0 {
		steps = append(steps, "renew the expired certificates of "+strings.Join(r.ControlPlanes, ", ")+", and restart what uses them")
	}
	if r.EtcdQuota != 0 {
		quota := fmt.Sprintf("a quota of %d bytes", r.EtcdQuota)
		if r.EtcdQuota < 0 {
			quota = "no quota"
		}
		steps = append(steps, "restart etcd's members one at a time with "+quota+" and clear its alarm, if it is full")
	}
	if r.HideCluster() {
		steps = append(steps, "check the cluster's health, its node-local volumes and its add-ons, which this plan cannot see")
	}
	return steps
}
