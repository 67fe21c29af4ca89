package components

import (
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// identityInputs hold the settings that cannot change while the cluster exists.
func identityInputs(cluster Spec, region string) wire.IdentityInputs {
	endpoint := cluster.Endpoint
	in := wire.IdentityInputs{Name: cluster.Name, Certificates: cluster.Certificates, Fixed: map[string]string{
		"name":          cluster.Name,
		wire.ModeField:  wire.ExternalMode,
		"endpoint.type": string(endpoint.Type),
	}}
	if cluster.IsHosted() {
		return in
	}
	if apiAddress, stated := machine.StatedAPIAddress(endpoint); stated {
		in.Server = apiAddress.PublicURL()
	}
	in.Endpoint, in.Restoring = spec.Endpoint{Type: endpoint.Type, Host: endpoint.Host, Port: endpoint.Port}, cluster.Restore != nil
	if endpoint.AWS != nil {
		in.Endpoint.AWS = &spec.AWS{DeployFrom: endpoint.AWS.DeployFrom}
	}
	fixed := in.Fixed
	fixed[wire.ModeField] = wire.OwnMode
	fixed["podSubnet"], fixed["serviceSubnet"] = cluster.PodSubnets(), cluster.ServiceSubnets()
	fixed["endpoint.host"], fixed["endpoint.port"] = endpoint.Host, strconv.Itoa(endpoint.Port)
	// Old and new machines would each elect a holder of the address.
	if id := endpoint.RouterID(); id != 0 {
		fixed["endpoint."+string(endpoint.Type)+".routerId"] = strconv.Itoa(id)
	}
	if endpoint.F5 != nil {
		fixed["endpoint.f5.tenant"] = endpoint.F5.Tenant
	}
	if cluster.UsesAWS() {
		fixed["aws:region"] = region
	}
	// Each of these would change a name that is in the certificates and in every kubelet's configuration.
	if settings := endpoint.AWS; settings != nil {
		fixed["endpoint.aws.vpc"], fixed["endpoint.aws.private"] = settings.VPC, strconv.FormatBool(settings.Private)
		fixed["endpoint.aws.dns.apiZone"], fixed["endpoint.aws.dns.internalZone"] = settings.DNS.APIName(), settings.DNS.InternalName()
		in.Growing = map[string][]string{}
		for _, side := range settings.Sides() {
			field, balancer := "endpoint.aws."+string(side), settings.Balancer(side)
			fixed[field+".name"], in.Growing[field+".subnets"] = balancer.Name, balancer.Subnets
		}
	}
	return in
}
