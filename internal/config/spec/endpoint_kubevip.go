package spec

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

type kubeVIPRules struct{ noSettings }

func (kubeVIPRules) traits() EndpointTraits {
	return EndpointTraits{
		Type: EndpointKubeVIP, OnControlPlane: true,
		hostRemedy: "give a free address in the control plane's subnet, or for the type external your balancer's address",
	}
}

func (kubeVIPRules) hasBlock(e Endpoint) bool { return e.KubeVIP != nil }

var imageReference = regexp.MustCompile(`^[a-zA-Z0-9][\w.:/-]*(@sha256:[0-9a-f]{64})?$`)

func (kubeVIPRules) validateBlock(k *checker, e Endpoint) {
	settings := orZero(e.KubeVIP)
	if settings.Image != "" && (!imageReference.MatchString(settings.Image) || strings.Contains(settings.Image, "://")) {
		k.fail("endpoint.kube-vip.image", "is not an image reference", "write it like registry.example.test/kube-vip:v1.0.0")
	}
	if settings.Lease != 0 {
		k.lease(settings.Lease)
	}
}

func (kubeVIPRules) effects(e Endpoint) (effects EndpointEffects) {
	if e.UsesLVS() {
		effects.ipv4Setting = "endpoint.kube-vip.lvs"
	}
	return effects
}

// defaultLease leaves the holder 10 s to renew. That outlasts a 5 s stall of etcd even if the stall costs an election,
// in which etcd loses the renewal and says so only after 7 s.
const defaultLease = Duration(15 * time.Second)

// Lease is the timing of kube-vip's leader election, in the whole seconds that kube-vip takes.
type Lease struct {
	// Duration is how long the others wait for a silent holder.
	Duration time.Duration
	// RenewDeadline is how long the holder tries to renew before it drops the address.
	RenewDeadline time.Duration
	// RetryPeriod lies between two renewals. The others look after 1 to 2.2 times that.
	RetryPeriod time.Duration
}

// LeaseOf leaves room for one pause and the deadline within the duration, so that a holder lets go before another takes over.
func LeaseOf(duration time.Duration) Lease {
	return Lease{
		Duration:      duration,
		RenewDeadline: (duration * 2 / 3).Truncate(time.Second),
		RetryPeriod:   max(time.Second, (duration / 10).Truncate(time.Second)),
	}
}

// Lease is that of a new control plane's kube-vip.
func (e Endpoint) Lease() Lease { return LeaseOf(cmp.Or(orZero(e.KubeVIP).Lease, defaultLease).Std()) }

func (k *checker) lease(lease Duration) {
	const field = "endpoint.kube-vip.lease"
	// Leader election accepts no shorter one.
	k.duration(field, lease, 3*time.Second, time.Minute)
	if lease.Std()%time.Second != 0 {
		k.fail(field, lease.String()+" has a fraction of a second", "use whole seconds")
	}
}
