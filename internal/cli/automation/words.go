package automation

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// The types of other plugins that have words of their own.
const (
	vmType         = "vsphere:index/virtualMachine:VirtualMachine"
	releaseType    = "kubernetes:helm.sh/v3:Release"
	providerPrefix = "pulumi:providers:"
)

// wording says what a type of resource is to an operator.
type wording struct {
	// text may have {cluster}, and an input's name in braces.
	text string
	// background resources have no progress, and a plan names them only if it has nothing else to say.
	background bool
}

var wordings = map[string]wording{
	wire.MachineType: {text: "{name}"},
	wire.NodeType:    {text: "{name}"},
	vmType:           {text: "{name}"},

	wire.IdentityType:         {text: "the certificates and kubeconfig of {cluster}"},
	wire.APIEndpointType:      {text: "the API endpoint of {cluster}"},
	wire.KubeadmAddonsType:    {text: "kube-proxy and CoreDNS in {cluster}"},
	wire.AntiAffinityRuleType: {text: "the DRS rule for the pool {pool} of {cluster}"},
	wire.TenantType:           {text: "the F5 tenant {name}"},
	wire.ClusterInitType:      {text: "the first control plane of {cluster}"},
	wire.RolloutType:          {text: "the pod network's pods in {cluster}"},
	wire.RemovalType:          {text: "the add-ons of {cluster}"},
	releaseType:               {text: "the Helm release {name}"},

	wire.InventoryType:            {text: "the add-ons of {cluster}", background: true},
	wire.MachinePlanType:          {text: "the settings of {cluster}", background: true},
	wire.AppliedType:              {text: "the record of the settings last applied to {cluster}", background: true},
	wire.UpdateEndType:            {text: "the record of the settings last applied to {cluster}", background: true},
	wire.ProviderType:             {text: "the stack's connection settings", background: true},
	wire.RelayType:                {text: "the stack's connection settings", background: true},
	providerPrefix + "vsphere":    {text: "the stack's connection settings", background: true},
	providerPrefix + "kubernetes": {text: "the stack's connection settings", background: true},
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// describe names a resource for an operator. One that has no wording is the program's own, or AWS's or Kubernetes', whose
// types are the words that their users know.
func describe(urn resource.URN, inputs map[string]any, cluster string) (subject string, background bool) {
	kind := wire.CurrentType(urn.Type())
	if words, found := wordings[kind]; found {
		return placeholder.ReplaceAllStringFunc(words.text, func(key string) string {
			if key == "{cluster}" {
				return cmp.Or(cluster, "the cluster")
			}
			value, _ := inputs[strings.Trim(key, "{}")].(string)
			return cmp.Or(strings.ReplaceAll(value, spec.Unknown, ""), urn.Name())
		}), words.background
	}
	if plugin, isProvider := strings.CutPrefix(kind, providerPrefix); isProvider {
		return "the connection settings for " + plugin, true
	}
	metadata, _ := inputs["metadata"].(map[string]any)
	namespace, _ := metadata["namespace"].(string)
	name, _ := metadata["name"].(string)
	if name != "" && namespace != "" {
		name = namespace + "/" + name
	}
	return tokens.Type(kind).Name().String() + " " + cmp.Or(name, urn.Name()), false
}

// isOwnType tells the types whose inputs mean nothing to an operator.
func isOwnType(kind string) bool {
	return strings.HasPrefix(kind, wire.Package+":") || strings.HasPrefix(kind, providerPrefix)
}

var (
	// protected is the engine's refusal, whose remedy would take the protection from one resource behind the stack's back.
	protected = regexp.MustCompile(`(?s)resource "urn:pulumi:[^"]*slipway:index:[^"]*" cannot be deleted\s+because it is protected.*`)
	// checkFailure is how the engine introduces a provider's refusal of a resource's inputs.
	checkFailure = regexp.MustCompile(`(slipway:index:\w+|pulumi:providers:slipway) resource '[^']*'( has a problem)?: `)
	// ownURN is one of Slipway's resources in a sentence of the engine's.
	ownURN = regexp.MustCompile(`urn:pulumi:[^\s"']*[$:](slipway:index:\w+|pulumi:providers:slipway)::[\w.-]*\w`)
)

const protectedCluster = "the cluster is protected from deletion; " +
	"turn deletionProtection off, or the program's protect option, and run `slipway up` first"

// reword takes Slipway's resource types out of what the engine says. A URN that a remedy passes to `pulumi` stays.
func (r *recorder) reword(text string) string {
	text = checkFailure.ReplaceAllString(text, "")
	if strings.Contains(text, "pulumi ") || strings.Contains(text, "--") {
		return text
	}
	return ownURN.ReplaceAllStringFunc(text, func(urn string) string {
		if _, known := wordings[wire.CurrentType(resource.URN(urn).Type())]; !known {
			return resource.URN(urn).Name()
		}
		subject, _ := describe(resource.URN(urn), nil, "")
		return cmp.Or(r.subjects[urn], subject)
	})
}

func outcome(step apitype.StepEventMetadata) string {
	switch {
	case step.Op == apitype.OpUpdate:
		return "updated"
	case step.New == nil:
		return "removed"
	}
	done := map[string]string{wire.MachineType: "prepared", vmType: "powered on", wire.NodeType: "serving", wire.ClusterInitType: "initialised"}
	return cmp.Or(done[step.Type], "created")
}
