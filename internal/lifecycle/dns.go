package lifecycle

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// spreadDNS follows each join. An external control plane's DNS is its owner's.
func (o *Operator) spreadDNS(ctx context.Context) error {
	if o.Cluster.IsHosted() {
		return nil
	}
	// Two that moved a pod each at once would leave none.
	o.dnsMu.Lock()
	defer o.dnsMu.Unlock()
	if err := o.API.SpreadDNS(ctx); err != nil {
		return err
	}
	return o.budgetDNS(ctx, 2)
}

// budgetDNS gives CoreDNS a budget if so many nodes can run it, unless an add-on is going to bring one.
func (o *Operator) budgetDNS(ctx context.Context, nodes int) error {
	if o.Cluster.IsHosted() {
		return nil
	}
	for _, addon := range o.Cluster.Addons {
		// The manifest has passed validation.
		if objects, _ := addon.Objects(); slices.ContainsFunc(objects, isDNSBudget) {
			return nil
		}
	}
	return o.API.BudgetDNS(ctx, nodes)
}

func isDNSBudget(object unstructured.Unstructured) bool {
	app, _, _ := unstructured.NestedString(object.Object, "spec", "selector", "matchLabels", "k8s-app")
	return object.GetKind() == "PodDisruptionBudget" && app == "kube-dns"
}
