package machine

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// The settings that change through the maintenance channel. The first two are also keys of a Shape.
const (
	SSHKeysField    = "sshAuthorizedKeys"
	RegistriesField = "registries"
	ChannelField    = "maintenanceChannel.disabled"
)

// Changing stands for a digest from before a request is sent until its answer is seen. The machine may then hold the
// old value or the new, so it differs from every setting.
const Changing = "changing"

// Credentials are digests of the SSH keys and the registries that a machine holds now. Its Mark never changes, and
// has those that it was made with.
type Credentials struct {
	// SSHKeys and Registries are spelt as in a Shape.
	SSHKeys    string `json:"sshAuthorizedKeys,omitempty"`
	Registries string `json:"registries,omitempty"`
	// Mirrors covers the part of Registries that only a new machine takes on.
	Mirrors string `json:"mirrors,omitempty"`
}

// CredentialsOf returns those that the machines of a pool should hold.
func CredentialsOf(cluster spec.Cluster, pool spec.Pool, key []byte) Credentials {
	wanted := Credentials{SSHKeys: digest(cluster.SSHAuthorizedKeys)}
	if pool.Balancer || len(cluster.Registries) == 0 {
		return wanted
	}
	var rolling []spec.Text
	for _, host := range slices.Sorted(maps.Keys(cluster.Registries)) {
		for _, setting := range spec.Settings(cluster.Registries[host]) {
			if setting.Change == spec.Rolls && !setting.Value.IsZero() {
				rolling = append(rolling, spec.Text(host), spec.Text(setting.Field), spec.Text(encode(setting, key)))
			}
		}
	}
	wanted.Registries, wanted.Mirrors = keyedDigest(key, jsonText(cluster.Registries)), keyedDigest(key, rolling)
	return wanted
}

// ShapeAfter returns the shape that a machine has once the maintenance channel has changed all that it can. A machine
// that has not joined has no agent to ask yet.
func (vm VM) ShapeAfter(wanted Credentials) Shape {
	held := vm.Status.Credentials
	if held == nil {
		return vm.Mark.Shape
	}
	shape := Shape{}
	maps.Copy(shape, vm.Mark.Shape)
	shape[SSHKeysField], shape[RegistriesField] = held.SSHKeys, held.Registries
	if vm.HasChannel() && vm.HasJoined() {
		shape[SSHKeysField] = wanted.SSHKeys
		if held.Mirrors == wanted.Mirrors {
			shape[RegistriesField] = wanted.Registries
		}
	}
	return shape
}

// InPlaceChanges lists the settings that the maintenance channel has yet to change on a machine.
func (vm VM) InPlaceChanges(wanted Credentials, channel spec.MaintenanceChannel) (fields []string) {
	if held := vm.Status.Credentials; held != nil && vm.HasChannel() {
		if held.SSHKeys != wanted.SSHKeys {
			fields = append(fields, SSHKeysField)
		}
		if held.Registries != wanted.Registries && held.Mirrors == wanted.Mirrors {
			fields = append(fields, RegistriesField)
		}
	}
	if vm.HasChannel() && channel.Disabled || vm.Status.ClosingChannel != "" {
		fields = append(fields, ChannelField)
	}
	return fields
}
