package spec

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	rolePrefix = "node-role.kubernetes.io/"
	// UninitializedTaint is on a node until a cloud controller has seen to it.
	UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

	labelForm = "at most 63 letters, digits and inner - _ or ."
)

// managedLabels describe the machine, and are set on every node.
var managedLabels = []string{"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch", "node.kubernetes.io/instance-type"}

func (k *checker) labels(p Pool) {
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		field := child(p.Field+".labels", key)
		k.qualifiedName(field, key)
		k.labelValue(field, p.Labels[key])
		if slices.Contains(managedLabels, key) {
			k.fail(field, "is set on every node already", "remove the label")
		}
		if role, ok := strings.CutPrefix(key, rolePrefix); ok {
			k.role(field, role, p)
		}
	}
	for i, role := range p.Roles {
		field := k.entry(p.Field+".roles", i)
		if len(validation.IsQualifiedName(rolePrefix+role)) > 0 {
			k.fail(field, quote(role)+" is not a valid role", "write only what follows "+rolePrefix+": "+labelForm)
		}
		k.role(field, role, p)
	}
}

func (k *checker) role(field, role string, p Pool) {
	if !p.IsControlPlane() && (role == "control-plane" || role == "master") {
		k.fail(field, "a worker pool cannot take the role "+role, "remove it; controlPlane.schedulable runs pods on the control plane")
	}
}

func (k *checker) taints(p Pool) {
	seen := map[Taint]bool{}
	for i, taint := range p.Taints {
		field := k.entry(p.Field+".taints", i)
		k.qualifiedName(field+".key", taint.Key)
		k.labelValue(field+".value", taint.Value)
		checkChoice(k, field+".effect", taint.Effect, taintEffects)
		if taint.Key == UninitializedTaint {
			k.fail(field+".key", "only a cloud controller removes the uninitialized taint, so the nodes would stay unusable", "remove the taint")
		}
		identity := Taint{Key: taint.Key, Effect: taint.Effect}
		if seen[identity] && k.sound(field) {
			k.fail(field, "repeats the key and effect of an earlier taint", "keep one")
		}
		seen[identity] = true
	}
}

func (k *checker) qualifiedName(field, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		k.fail(field, quote(key)+" is not a key that Kubernetes accepts", "after an optional prefix such as example.com/, use "+labelForm)
	}
}

func (k *checker) labelValue(field, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		k.fail(field, quote(value)+" is not a value that Kubernetes accepts", "use "+labelForm)
	}
}
