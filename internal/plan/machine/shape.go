package machine

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Shape holds, by field, the settings that only a new machine can take on. The SSH keys and the registries' credentials
// are among them, for a machine that has no maintenance channel.
//
// It is stored on every VM, so its keys and the spelling of its values are a format: changing either
// replaces every machine. A setting that is not set has no key, so adding one replaces nothing.
type Shape map[string]string

// The keys that hold a control plane's token issuers, the accepted ones separated by spaces.
const (
	issuerKey   = "serviceAccounts.issuer"
	acceptedKey = "serviceAccounts.alsoAccept"
)

// ShapeOf returns the shape that the machines of a zone pool should have: a key for each setting that is declared to
// roll. Settings that may be secret are hashed with the key, so that nobody can test a guess against the mark.
func ShapeOf(cluster spec.Cluster, pool spec.Pool, key []byte) Shape {
	shape := Shape{}
	for _, setting := range settingsFor(cluster, pool) {
		if setting.Change == spec.Rolls && !setting.Value.IsZero() && !hasOwnEncoding(setting.Field) {
			shape[setting.Field] = encode(setting, key)
		}
	}
	shape.addOwnEncodings(cluster, pool, key)
	maps.DeleteFunc(shape, func(_, value string) bool { return value == "" })
	return shape
}

// settingsFor lists those that apply to a pool's machines. Every machine has its pool's. A node also has the cluster's,
// and a control plane those of controlPlane and endpoint too.
func settingsFor(cluster spec.Cluster, pool spec.Pool) []spec.Setting {
	settings := spec.Settings(pool.Machines)
	if pool.Balancer {
		return settings
	}
	if pool.IsControlPlane() {
		own := cluster.ControlPlane
		own.Machines = spec.Machines{}
		settings = append(settings, spec.Settings(own)...)
	} else {
		cluster.Endpoint = spec.Endpoint{}
	}
	// The pool has inherited what it takes of these.
	cluster.Placement, cluster.Image, cluster.Network = spec.Placement{}, spec.Image{}, spec.Network{}
	cluster.Extras, cluster.FailureDomains = spec.Extras{}, nil
	cluster.ControlPlane, cluster.WorkerPools = spec.ControlPlane{}, nil
	return append(settings, spec.Settings(cluster)...)
}

// encode writes a single value as it is, and a list, a mapping or a secret as a digest.
func encode(setting spec.Setting, key []byte) string {
	value := reflect.Indirect(setting.Value)
	switch typed := value.Interface().(type) {
	case []spec.Text:
		return keyedDigest(key, typed)
	case map[string]spec.Text:
		return keyedDigest(key, argumentTexts(spec.Program{Args: typed}))
	}
	isCollection := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
	switch {
	case isCollection && value.Len() == 0:
		return ""
	case isCollection || setting.Secret:
		return keyedDigest(key, jsonText(value.Interface()))
	}
	return fmt.Sprint(value.Interface())
}

// Issuers lists those of a control plane, the one that signs first.
func (s Shape) Issuers() []string {
	return spec.ServiceAccounts{Issuer: s[issuerKey], AlsoAccept: strings.Fields(s[acceptedKey])}.Issuers()
}

// Changes lists, sorted, the fields in which two shapes differ.
func (s Shape) Changes(other Shape) []string {
	var fields []string
	for _, shape := range []Shape{s, other} {
		for field := range shape {
			if s[field] != other[field] {
				fields = append(fields, field)
			}
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
