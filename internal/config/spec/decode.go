package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// decoder fills a Cluster from JSON by the struct tags. Unlike encoding/json it carries on after a
// mistake, knows each value's path, and matches keys exactly.
type decoder struct {
	*checker
	// placeholder, if set, stands in for values that are not at hand, and skipped has their fields.
	placeholder string
	skipped     []string
	// rootKeys are those that the cluster itself states.
	rootKeys map[string]bool
}

// rootField names the cluster as a whole in messages.
const rootField = "slipway:cluster"

// cluster reports false if the text is not a mapping at all.
func (d *decoder) cluster(data []byte) (c Cluster, ok bool) {
	if len(data) > MaxBytes {
		d.fail(rootField, fmt.Sprintf("is larger than the limit of %d MiB", MaxBytes>>20), "move large Helm values into a chart of your own")
		return c, false
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		data = []byte("null")
	}
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		d.fail(rootField, "is text that is not JSON: "+err.Error(), "write the settings as a YAML mapping under the key, without quotes or |")
		return c, false
	}
	if isBlank(raw) {
		d.fail(rootField, "is not set", "describe the cluster under this key; stacks/Pulumi.dev.yaml is a starting point")
		return c, false
	}
	members, ok := d.members(rootField, raw)
	if !ok {
		return c, false
	}
	d.rootKeys = map[string]bool{}
	for _, m := range members {
		d.rootKeys[m.key] = true
		// The family decides how every address is read, wherever it stands among the keys.
		if text, _ := stringOf(m.value); m.key == "ipFamily" && canonical(text, ipFamilies) == FamilyIPv6 {
			d.family = ipv6
		}
	}
	d.fields("", members, reflect.ValueOf(&c).Elem())
	// With the type disabled, validation asks for controlPlane.external.
	if !d.stated["controlPlane"] && !c.Endpoint.Traits().Hosted {
		d.conflict("controlPlane", "is required", "add it, such as controlPlane: {replicas: 3}")
		d.giveUp("controlPlane.replicas")
	}
	c.Endpoint.Host = normalHost(c.Endpoint.Host)
	for i, name := range c.Endpoint.ExtraNames {
		c.Endpoint.ExtraNames[i] = normalHost(name)
	}
	return c, true
}

// value decodes into target, which it leaves alone if raw is blank.
func (d *decoder) value(path string, raw json.RawMessage, target reflect.Value) {
	if isLeftOut(raw, target) {
		return
	}
	d.stated[path] = true
	if text, ok := stringOf(raw); ok && text == d.placeholder && text != "" {
		d.skipped = append(d.skipped, path)
		d.giveUp(path)
		standIn(target, d.placeholder)
		return
	}
	if handled, err := decodeScalar(raw, target.Addr().Interface(), d.family); handled {
		if err != nil {
			d.failWith(path, err)
			d.noteBareTime(path, raw, target)
		}
		return
	}
	switch into := target.Addr().Interface().(type) {
	case *map[string]Text:
		d.flags(path, raw, into)
		return
	case *Values:
		d.helmValues(path, raw, into)
		return
	case *Taint:
		d.taint(path, raw, into)
		return
	case *WorkerPool:
		d.workerPool(path, raw, into)
		return
	case *File:
		d.file(path, raw, target)
		return
	case *Network:
		defer into.trimDomains()
	case *IPv6, *DualStack:
		defer d.using(ipv6)()
	case *ExtraNetwork, *AWS:
		defer d.using(ipv4)()
	}
	switch target.Kind() {
	case reflect.Pointer:
		if isBlock(target.Type()) && isFalse(raw) {
			d.failWith(path, wrongKind(raw, "a mapping", "leave the key out, or indent its settings under it"))
			return
		}
		target.Set(reflect.New(target.Type().Elem()))
		d.value(path, raw, target.Elem())
	case reflect.Slice:
		d.list(path, raw, target)
	case reflect.Map:
		d.mapping(path, raw, target)
	default:
		d.object(path, raw, target)
	}
}

func (d *decoder) object(path string, raw json.RawMessage, target reflect.Value) {
	if members, ok := d.members(path, raw); ok {
		d.fields(path, members, target)
	}
}

func (d *decoder) fields(path string, members []member, target reflect.Value) {
	var keys []string
	fields := map[string]reflect.Value{}
	for _, s := range settingsOf(target) {
		keys = append(keys, s.key)
		fields[s.key] = s.value
	}
	if path == "" {
		keys = Keys()
	}
	for _, m := range members {
		if field, ok := fields[m.key]; ok {
			d.needsValue(child(path, m.key), m, field)
			d.setting(child(path, m.key), m, field)
			continue
		}
		if path == "" && (m.key == ExtendsKey || m.key == OmitKey) {
			d.fail(m.key, "is not read here", "keep it in a stack file, and read that with stacks.Run, stacks.RunWith or stacks.Settings")
			continue
		}
		meant, remedy := suggestKey(m.key, keys, target.Type())
		d.fail(child(path, m.key), "is not a known key", remedy)
		// The key that was meant is not missing as well.
		if meant != "" && !slices.ContainsFunc(members, func(other member) bool { return other.key == meant }) {
			d.giveUp(child(path, meant))
		}
	}
}

// setting is value, with what is particular to a key.
func (d *decoder) setting(path string, m member, target reflect.Value) {
	before := len(d.problems)
	if slices.Contains(countsFromZero, m.key) {
		var stated *int
		d.value(path, m.value, reflect.ValueOf(&stated).Elem())
		target.SetInt(int64(*cmp.Or(stated, new(0))))
	} else {
		d.value(path, m.value, target)
	}
	if remedy, has := ownRemedies[m.key]; has && len(d.problems) > before && d.problems[before].Field == path {
		d.problems[before].Remedy = remedy
	}
}

// countsFromZero are the keys of type int whose default is 0, so that a stated 0 is not lost.
var countsFromZero = []string{"min"}

func (d *decoder) mapping(path string, raw json.RawMessage, target reflect.Value) {
	members, _ := d.members(path, raw)
	d.swallowed(path, func(key string) bool {
		return slices.ContainsFunc(members, func(m member) bool { return m.key == key })
	})
	for _, m := range members {
		if path == "workerPools" && isBlank(m.value) {
			d.fail(child(path, m.key), noValue, "indent the pool's settings under it, or write {} for one machine of the default size")
		}
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		element := reflect.New(target.Type().Elem()).Elem()
		d.value(child(path, m.key), m.value, element)
		target.SetMapIndex(reflect.ValueOf(m.key), element)
	}
}

// noteBareTime leaves a time without a unit to the rule that knows its bounds, and so which units make sense.
func (d *decoder) noteBareTime(path string, raw json.RawMessage, target reflect.Value) {
	number := strings.Trim(string(raw), `" `)
	if !bareNumber.MatchString(number) {
		return
	}
	switch into := target.Addr().Interface().(type) {
	case *Duration:
		d.bareTimes[path], *into = number, Duration(time.Second)
	case **Duration:
		d.bareTimes[path] = number
	}
}

func (d *decoder) helmValues(path string, raw json.RawMessage, into *Values) {
	raw = unwrap(raw)
	if raw[0] != '{' {
		d.failWith(path, wrongKind(raw, "a mapping", "write the values as keys under it, without quotes or |"))
		return
	}
	extent, _ := measureText(raw)
	if err := extent.check(); err != nil {
		d.failWith(path, err)
		return
	}
	if err := json.Unmarshal(raw, into); err != nil {
		d.fail(path, "holds a number that is too large", "put the number in quotes")
	}
	d.swallowed(path, func(key string) bool { return (*into)[key] != nil })
	if len(*into) == 0 {
		*into = nil
	}
}

// file refuses a mode that is a number, since 420 could have been written as 420 or as 0644.
func (d *decoder) file(path string, raw json.RawMessage, target reflect.Value) {
	members, _ := d.members(path, raw)
	for _, m := range members {
		if m.key == "mode" && isNumber(m.value) {
			d.fail(path+".mode", "is an unquoted number, so it is ambiguous: YAML reads both 0644 and 420 as 420", modeRemedy)
		}
	}
	d.fields(path, members, target)
}

// taint also reads kubectl's form, key=value:Effect.
func (d *decoder) taint(path string, raw json.RawMessage, into *Taint) {
	if text, ok := stringOf(unwrap(raw)); ok {
		text, into.Effect, _ = strings.Cut(text, ":")
		into.Key, into.Value, _ = strings.Cut(text, "=")
	} else {
		d.object(path, raw, reflect.ValueOf(into).Elem())
	}
	into.Effect = canonical(into.Effect, taintEffects)
}

// members splits a mapping, keeping the order and noticing a repeated key.
func (d *decoder) members(path string, raw json.RawMessage) ([]member, bool) {
	raw = unwrap(raw)
	if raw[0] != '{' {
		d.failWith(path, wrongKind(raw, "a mapping", "write its settings as `key: value` lines, indented under it"))
		return nil, false
	}
	members, err := membersOf(raw)
	if err != nil {
		d.failWith(path, err)
		return nil, false
	}
	return members, true
}

// weighty are the keys whose default takes something away: machines, what is installed, a protection, or a choice that
// cannot be made again. A template's unset variable, or a block that has lost its body, must not ask for it.
var weighty = []string{
	"workerPools", "replicas", "kubernetesVersion", "cpus", "memory", "disk", "extraDisks", "failureDomains", "addresses", "etcdImageTag",
	"cni", "cilium", "calico", "flannel", "addons", "version", "namespace", "values", "cloudProvider", "csi", "iam", "listeners",
	"deletionProtection", "taints", "audit", "oidc", "policy", "permissionsBoundary", "private", "ca", "thumbprint", "user", "password",
	"type", "ipFamily", "ipv6", "podSubnet", "serviceSubnet",
	"autoscale", "min", "paused", "gates", "settle", "conditions", "maintenanceWindow", "days", "timeZone", "notReadyFor",
	"backups", "every", "keep", "keepDaily",
}

const noValue = "has no value"

// needsValue refuses a blank for a weighty key.
func (d *decoder) needsValue(path string, m member, target reflect.Value) {
	if !slices.Contains(weighty, m.key) || !isLeftOut(m.value, target) {
		return
	}
	remedy := "give it one, or remove the key; if a template wrote the file, check its variable"
	if kind := target.Kind(); kind == reflect.Map || kind == reflect.Pointer && target.Type().Elem().Kind() == reflect.Struct || len(settingsOf(target)) > 0 {
		remedy = "indent its settings under it, or remove the key"
	}
	d.fail(path, noValue, remedy)
}

// isLeftOut is isBlank, except that white space is a value for a Text.
func isLeftOut(raw json.RawMessage, target reflect.Value) bool {
	isSpace := target.Type() == reflect.TypeFor[Text]() && raw[0] == '"' && len(raw) > len(`""`)
	return isBlank(raw) && !isSpace
}
