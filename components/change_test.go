package components

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
)

// declaredSetting is a setting at one of the places where it can be written.
type declaredSetting struct {
	// keys lead to it, through the first entry of a list and the entry general of a mapping.
	keys   []string
	fields [][]int
	reflect.StructField
}

func (s declaredSetting) path() string { return strings.Join(s.keys, ".") }

func settingsIn(block reflect.Type, above declaredSetting) (all []declaredSetting) {
	for block.Kind() != reflect.Struct {
		block = block.Elem()
	}
	for _, field := range reflect.VisibleFields(block) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		s := declaredSetting{append(slices.Clip(above.keys), key), append(slices.Clip(above.fields), field.Index), field}
		switch {
		case spec.ChangeOf(field) != "":
			all = append(all, s)
		case key != "":
			all = append(all, settingsIn(field.Type, s)...)
		}
	}
	return all
}

// setAt makes the blocks on the way that are missing.
func setAt(at reflect.Value, fields [][]int, value reflect.Value) {
	switch {
	case at.Kind() == reflect.Pointer:
		if at.IsNil() {
			at.Set(reflect.New(at.Type().Elem()))
		}
		setAt(at.Elem(), fields, value)
	case at.Kind() == reflect.Slice && (len(fields) > 0 || value.Kind() != reflect.Slice):
		if at.Len() == 0 {
			at.Set(reflect.MakeSlice(at.Type(), 1, 1))
		}
		setAt(at.Index(0), fields, value)
	case at.Kind() == reflect.Map:
		key, entry := reflect.ValueOf("general"), reflect.New(at.Type().Elem()).Elem()
		if at.IsNil() {
			at.Set(reflect.MakeMap(at.Type()))
		} else if existing := at.MapIndex(key); existing.IsValid() {
			entry.Set(existing)
		}
		setAt(entry, fields, value)
		at.SetMapIndex(key, entry)
	case len(fields) > 0:
		setAt(at.FieldByIndex(fields[0]), fields[1:], value)
	default:
		at.Set(value.Convert(at.Type()))
	}
}

// twoValues are different ones for a setting, or for an entry of its list or mapping.
func (s declaredSetting) twoValues() [2]any {
	for ending, values := range map[string][2]any{
		"image.firmware": {"bios", "efi"}, "image.format": {spec.CloudInit, spec.Ignition}, "files.mode": {"0600", "0644"},
		"cloudProvider.mode": {spec.CloudNone, spec.CloudInCluster}, "endpoint.type": {spec.EndpointKubeVIP, spec.EndpointExternal},
		"dns.apiZone": {"", "Z1"}, "dns.internalZone": {"", "Z1"},
	} {
		if strings.HasSuffix(s.path(), ending) {
			return values
		}
	}
	of := s.Type
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, of.Kind()) {
		of = of.Elem()
	}
	if values, found := map[reflect.Type][2]any{
		reflect.TypeFor[bool]():          {false, true},
		reflect.TypeFor[int]():           {1, 3},
		reflect.TypeFor[spec.Size]():     {50 * spec.GiB, 60 * spec.GiB},
		reflect.TypeFor[spec.Duration](): {10 * time.Second, 20 * time.Second},
		reflect.TypeFor[spec.Version]():  {spec.MustVersion("v1.34.1"), spec.MustVersion("v1.34.2")},
		reflect.TypeFor[spec.Address]():  {netip.MustParseAddr("10.20.0.5"), netip.MustParseAddr("10.20.0.6")},
		reflect.TypeFor[spec.Prefix]():   {netip.MustParsePrefix("10.20.0.0/24"), netip.MustParsePrefix("10.20.0.0/23")},
		reflect.TypeFor[spec.Range]():    {netipx.MustParseIPRange("10.20.0.20-10.20.0.49"), netipx.MustParseIPRange("10.20.0.20-10.20.0.99")},
	}[of]; found {
		return values
	}
	return [2]any{"a", "b"}
}

// cluster has the setting at a value, and whatever else it needs to take effect.
func (s declaredSetting) cluster(t *testing.T, value any) spec.Cluster {
	c, path := spectest.Cluster(t), s.path()
	if s.keys[0] == "endpoint" && len(s.keys) > 2 {
		c.Endpoint.Type = spec.EndpointType(s.keys[1])
	}
	adapters := []spec.ExtraNetwork{spectest.Storage()}
	switch {
	case path == "network.dhcp" && value == true:
		c.Network.Addresses = nil
	case strings.HasSuffix(path, "image.sha256"):
		c.Image = spec.Image{OVA: "node.ova"}
	case strings.HasSuffix(path, "image.firmware"):
		c.Image = spec.Image{VMDK: "[ds1] node.vmdk"}
	case strings.Contains(path, "image.extension"):
		c.Image.Format = spec.Ignition
	case strings.Contains(path, "network.ipv6"):
		spectest.DualStack(&c)
	case strings.HasSuffix(path, "extraNetworks.subnet"):
		c.ControlPlane.ExtraNetworks = adapters
		spectest.Pool("general", func(p *spec.WorkerPool) { p.ExtraNetworks = adapters })(&c)
	case strings.HasSuffix(path, ".failureDomains"):
		c.FailureDomains = []spec.FailureDomain{{Name: "a"}, {Name: "b", Placement: spec.Placement{Datastore: "ds2"}}}
	case path == "endpoint.aws.dns.domain":
		c.Endpoint.AWS = &spec.AWS{DNS: &spec.DNS{APIZone: "Z1"}}
	}
	setAt(reflect.ValueOf(&c).Elem(), s.fields, reflect.ValueOf(value))
	return c
}

func shapesOf(c spec.Cluster) map[string]machine.Shape {
	shapes := map[string]machine.Shape{}
	for _, pool := range c.Pools() {
		shapes[pool.Name] = machine.ShapeOf(c, pool.At(0), []byte("the key"))
	}
	return shapes
}

// observedChange is what tells two clusters apart: what the ClusterIdentity refuses to change, or else the machines' shapes.
func observedChange(before, after spec.Cluster) spec.Change {
	was, is := identityInputs(before, "eu-west-1"), identityInputs(after, "eu-west-1")
	switch {
	case !maps.Equal(was.Fixed, is.Fixed):
		return spec.Fixed
	case !maps.EqualFunc(was.Growing, is.Growing, slices.Equal):
		return spec.Grows
	case maps.EqualFunc(shapesOf(before), shapesOf(after), maps.Equal):
		return spec.InPlace
	case takesThroughChannel(before, after):
		return spec.ThroughChannel
	}
	return spec.Rolls
}

// takesThroughChannel tells whether every machine that has the maintenance channel stays.
func takesThroughChannel(before, after spec.Cluster) bool {
	key, was, is := []byte("the key"), shapesOf(before), shapesOf(after)
	return len(was) == len(is) && !slices.ContainsFunc(before.Pools(), func(pool spec.Pool) bool {
		held := machine.CredentialsOf(before, pool, key)
		vm := machine.VM{Mark: machine.Mark{Shape: was[pool.Name]}, Status: machine.Status{Phase: machine.Joined, Channel: "open", Credentials: &held}}
		return len(is[pool.Name].Changes(vm.ShapeAfter(machine.CredentialsOf(after, pool, key)))) > 0
	})
}

func TestEachSettingChangesAsItDeclares(t *testing.T) {
	indirect := []string{
		"ipFamily",                      // No podSubnet is valid in both families, and that is fixed.
		"iam.bucket",                    // The program makes serviceAccounts.issuer of it.
		"endpoint.haproxy.network.ipv6", // The balancers have no IPv6.
	}
	settings := settingsIn(reflect.TypeFor[spec.Cluster](), declaredSetting{})
	if len(settings) < 300 {
		t.Fatalf("found only %d settings", len(settings))
	}
	for _, s := range settings {
		if slices.ContainsFunc(indirect, func(field string) bool { return spec.Overlaps(field, s.path()) }) {
			continue
		}
		want, values := spec.ChangeOf(s.StructField), s.twoValues()
		if want == spec.Action {
			want = spec.InPlace
		}
		if got := observedChange(s.cluster(t, values[0]), s.cluster(t, values[1])); got != want {
			t.Errorf("%s declares %s, and from %v to %v it behaves as %s", s.path(), spec.ChangeOf(s.StructField), values[0], values[1], got)
		}
	}
}
