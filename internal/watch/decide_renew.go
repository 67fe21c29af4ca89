package watch

import (
	"slices"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
)

const (
	// renewalSlack allows for certificates that fall due between the decision and the plan.
	renewalSlack = time.Hour
	// expiryMargin leaves time to try again when a renewal fails.
	expiryMargin = 3 * 24 * time.Hour
)

// expired names the control planes that an update renews in place. Their API no longer answers.
func (o *Observation) expired() (names []string) {
	for _, vm := range o.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && o.Now.After(expiry) && vm.Runs() && vm.HasChannel() {
			names = append(names, vm.Name.String())
		}
	}
	return names
}

func (d *decider) renew(action *Action) (reasons []string) {
	renewBefore := d.Applied.Cluster.Certificates.RenewBefore.Std()
	// Any update issues a kubeconfig, and that disturbs nothing.
	if d.Applied.kubeconfigIsDue(d.Now) {
		reasons = append(reasons, "renew the kubeconfig, which expires at "+d.Applied.KubeconfigExpiry.UTC().Format(time.RFC3339))
	}
	var names []string
	for _, vm := range d.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && expiry.Sub(d.Now) < renewBefore+renewalSlack {
			names = append(names, vm.Name.String())
		}
	}
	soonest := d.controlPlaneExpiry()
	if len(names) == 0 || soonest.Sub(d.Now) >= renewBefore {
		return reasons
	}
	held := slices.IndexFunc(names, func(name string) bool { return d.Nodes[name].Held })
	lags := func(h forecast.Held) bool { return h.Pool == spec.ControlPlanePool && len(h.Fields) > 0 }
	switch {
	case slices.ContainsFunc(d.Applied.Plan.Held, lags):
		d.hold(UpdateUnfinished, "", "the control plane's certificates are due, and it has a roll still to do; `slipway up` does both")
	case held >= 0:
		d.hold(NodeHeld, names[held], "the control plane's certificates are not renewed while %s has the hold annotation", names[held])
	case d.tooManyUnhealthy():
	case d.Members.CheckAddition() != nil && !d.Applied.Unfinished:
		d.hold(EtcdUnhealthy, "", "the control plane's certificates are due, and are renewed once every etcd member is healthy")
	case d.mayDisrupt("renewing the control plane's certificates", soonest.Add(-min(renewBefore/4, expiryMargin))):
		action.Renew, action.Retires = true, append(action.Retires, names...)
		reasons = append(reasons, "roll the control plane, whose certificates expire at "+soonest.UTC().Format(time.RFC3339))
	}
	return reasons
}

// controlPlaneExpiry is the soonest, and zero if none is known.
func (o *Observation) controlPlaneExpiry() (soonest time.Time) {
	for _, vm := range o.controlPlanes() {
		if expiry := vm.Status.CertificateExpiry; !expiry.IsZero() && (soonest.IsZero() || expiry.Before(soonest)) {
			soonest = expiry
		}
	}
	return soonest
}
