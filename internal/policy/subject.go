package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The types of other plugins. Their SDKs take long to build, and so are not imported.
const (
	vsphereProviderType = "pulumi:providers:vsphere"
	vmType              = "vsphere:index/virtualMachine:VirtualMachine"
	ingressRuleType     = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"
	groupRuleType       = "aws:ec2/securityGroupRule:SecurityGroupRule"
	groupType           = "aws:ec2/securityGroup:SecurityGroup"
	secretType          = "kubernetes:core/v1:Secret"
	secretPatchType     = "kubernetes:core/v1:SecretPatch"
)

// subject is a resource that is being judged.
type subject struct {
	policyx.AnalyzerResource
	stack
}

// isSlipways tells whether the resource's parent is one of the components.
func (r subject) isSlipways() bool {
	chain := strings.Split(string(urn.URN(r.URN).QualifiedType()), urn.TypeDelimiter)
	return len(chain) > 1 && strings.HasPrefix(chain[len(chain)-2], wire.Package+":index:")
}

// inputsOf opens secrets. What a preview does not know yet is left zero, and is judged in the update.
func inputsOf[Inputs any](r subject) (Inputs, error) {
	inputs, err := wire.Convert[Inputs](plain(property.New(r.Properties)))
	if err != nil {
		return inputs, fmt.Errorf("reading the inputs of %s: %w; use the pack of the same release as the program", r.Type, err)
	}
	return inputs, nil
}

// settingsOf returns a MachinePlan's. They are not known if a preview lacks the value of one of the keys, wherever it stands.
func settingsOf(r subject, keys []string) (cluster spec.Cluster, known bool, err error) {
	if r.Type != wire.MachinePlanType || r.Properties.Get("cluster").IsComputed() {
		return cluster, false, nil
	}
	inputs, err := inputsOf[wire.MachinePlanInputs](r)
	for _, field := range inputs.Pending.Unknown {
		for _, path := range spec.Lineage(field) {
			if slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix("."+path, "."+key) }) {
				return cluster, false, err
			}
		}
	}
	return withFilledSlots(inputs.Cluster, inputs.Slots), err == nil, err
}

// withFilledSlots adds the slots that a pool fills to those that its size implies. With gaps, they may be in other failure domains.
func withFilledSlots(c spec.Cluster, filled map[string][]int) spec.Cluster {
	slots := map[string][]int{}
	for _, pool := range c.Workers() {
		if own := filled[pool.Name]; len(own) > 0 {
			slots[pool.Name] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(pool.Slots(), own))))
		}
	}
	return c.WithSlots(slots)
}

func plain(value property.Value) any {
	switch {
	case value.IsMap():
		fields := map[string]any{}
		for key, field := range value.AsMap().All {
			fields[key] = plain(field)
		}
		return fields
	case value.IsArray():
		var items []any
		for _, item := range value.AsArray().All {
			items = append(items, plain(item))
		}
		return items
	case value.IsString():
		return value.AsString()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsBool():
		return value.AsBool()
	}
	return nil
}

// occupied leaves out the parts that have no machine.
func occupied(parts []spec.Pool) []spec.Pool {
	return slices.DeleteFunc(parts, func(part spec.Pool) bool { return len(part.Slots()) == 0 })
}
