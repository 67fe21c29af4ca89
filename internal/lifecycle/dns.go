package lifecycle

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// spreadDNS runs after each join. It leaves an external control plane's DNS to its owner.
func (o *Operator) spreadDNS(ctx context.Context) error {
	if o.Cluster.IsHosted() {
		return nil
	}
	// Two concurrent calls could each evict a pod, and leave none.
	o.dnsMu.Lock()
	defer o.dnsMu.Unlock()
	if err := o.API.SpreadDNS(ctx); err != nil {
		return err
	}
	return o.ensureDNSBudget(ctx, 2)
}

// ensureDNSBudget gives CoreDNS a disruption budget if that many nodes can run it, unless an add-on brings one.
func (o *Operator) ensureDNSBudget(ctx context.Context, nodes int) error {
	if o.Cluster.IsHosted() {
		return nil
	}
	for _, addon := range o.Cluster.Addons {
		// The manifest has passed validation.
		if objects, _ := addon.Objects(); slices.ContainsFunc(objects, isDNSBudget) {
			return nil
		}
	}
	return o.API.EnsureDNSBudget(ctx, nodes)
}

func isDNSBudget(object unstructured.Unstructured) bool {
	app, _, _ := unstructured.NestedString(object.Object, "spec", "selector", "matchLabels", "k8s-app")
	return object.GetKind() == "PodDisruptionBudget" && app == "kube-dns"
}
