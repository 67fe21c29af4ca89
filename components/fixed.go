package components

import (
	"maps"
	"strconv"

	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

// identityInputs are the settings' own, and those of the program's driver.
func (f *Foundation) identityInputs(region string) wire.IdentityInputs {
	in := identityInputs(f.Spec, region)
	if immutable, ok := f.driver.(Immutable); ok {
		for name, value := range immutable.ImmutableSettings() {
			in.Fixed["driver."+name] = value
		}
	}
	return in
}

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
	effects := endpoint.Effects()
	in.Endpoint = effects.Access
	in.Endpoint.Type, in.Endpoint.Host, in.Endpoint.Port = endpoint.Type, endpoint.Host, endpoint.Port
	in.Restoring, in.Growing = cluster.Restore != nil, effects.Growing
	fixed := in.Fixed
	fixed[wire.ModeField] = wire.OwnMode
	fixed["podSubnet"], fixed["serviceSubnet"] = cluster.PodSubnets(), cluster.ServiceSubnets()
	fixed["endpoint.host"], fixed["endpoint.port"] = endpoint.Host, strconv.Itoa(endpoint.Port)
	maps.Copy(fixed, effects.Fixed)
	if cluster.UsesAWS() {
		fixed["aws:region"] = region
	}
	return in
}
