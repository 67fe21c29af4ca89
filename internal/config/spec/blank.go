package spec

import (
	"encoding/json"
	"reflect"
	"slices"
)

// weighty are the keys whose default takes something away: machines, what is installed, a protection, or a choice that
// cannot be made again. A template's unset variable, or a block that has lost its body, must not ask for it.
var weighty = []string{
	"workerPools", "replicas", "kubernetesVersion", "cpus", "memory", "disk", "extraDisks", "failureDomains", "addresses", "etcdImageTag",
	"cni", "cilium", "calico", "flannel", "addons", "version", "namespace", "values", "cloudProvider", "csi", "iam", "listeners",
	"deletionProtection", "taints", "audit", "oidc", "policy", "permissionsBoundary", "private", "ca", "thumbprint", "user", "password",
	"type", "ipFamily", "ipv6", "podSubnet", "serviceSubnet",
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
