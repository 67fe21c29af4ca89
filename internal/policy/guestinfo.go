package policy

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

var sealedDelivery = rule[noOptions]{
	name:        "sealed-delivery",
	description: "A node's secrets must be sealed on their way through vCenter.",
	cluster: func(_ noOptions, c spec.Cluster, found *spec.Problems) {
		if c.Bootstrap.Delivery == spec.DeliveryPlain {
			found.Add("bootstrap.delivery", "is plain, so join tokens and the cluster's keys are readable in vCenter until a node has joined", "remove it, or set it to sealed")
		}
	},
}

var noSecretsInGuestinfo = rule[noOptions]{
	name:        "no-secrets-in-guestinfo",
	description: "A VM's guestinfo must not hold a key, a token or vCenter's password.",
	resource: func(_ noOptions, r subject, found *spec.Problems) error {
		check := func(field string, texts map[string]string) {
			for _, key := range slices.Sorted(maps.Keys(texts)) {
				if kind := r.secretIn(texts[key]); kind != "" {
					found.Add(field+key, "holds "+kind+", which whoever can read the VM in vCenter can read", "deliver it in files, which are sealed, and revoke it if a VM has had it")
				}
			}
		}
		switch r.Type {
		case wire.FoundationType:
			foundation, err := inputsOf[wire.FoundationInputs](r)
			check("Hooks.AmendFirstBoot, for the pool ", foundation.FirstBoot)
			return err
		case vmType:
			vm, err := inputsOf[struct {
				ExtraConfig map[string]string
				VApp        struct{ Properties map[string]string }
			}](r)
			check("extraConfig.", vm.ExtraConfig)
			check("vapp.properties.", vm.VApp.Properties)
			return err
		}
		return nil
	},
}
