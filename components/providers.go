package components

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/inputs"
	"github.com/slipway/slipway/internal/config/spec"
)

// account is where the settings of the vSphere or the AWS plugin come from: the stack's keys, or a provider that the
// caller has put in the resource options. Slipway's own provider signs in with the same.
type account struct {
	ctx *pulumi.Context
	// provider is the caller's, and settings are what it was given. Both are nil for the stack's keys.
	provider pulumi.ProviderResource
	settings map[string]any
	known    bool
}

// providerSettings reads any provider back from the engine. A program in another language passes only a reference.
type providerSettings struct {
	pulumi.ProviderResourceState
	Outputs pulumi.MapOutput `pulumi:""`
}

// providerHolder is any resource, since each knows the providers that its children inherit.
type providerHolder interface {
	GetProvider(token string) pulumi.ProviderResource
}

// accountsIn finds the providers that a component with these options would pass on to its children.
func accountsIn(ctx *pulumi.Context, opts []pulumi.ResourceOption) (vsphere, aws account, err error) {
	options, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return vsphere, aws, err
	}
	vsphere, err = accountFor(ctx, options, "vsphere")
	if err != nil {
		return vsphere, aws, err
	}
	aws, err = accountFor(ctx, options, "aws")
	return vsphere, aws, err
}

func providerFor(ctx *pulumi.Context, options *pulumi.ResourceOptions, pkg string) (pulumi.ProviderResource, error) {
	for _, provider := range append(slices.Clip(options.Providers), options.Provider) {
		if provider == nil {
			continue
		}
		urn, err := urnOf(ctx, provider)
		if err != nil || urn.Type().Name().String() == pkg {
			return provider, err
		}
	}
	if parent, ok := options.Parent.(providerHolder); ok {
		return parent.GetProvider(pkg + ":index:Provider"), nil
	}
	return nil, nil
}

func urnOf(ctx *pulumi.Context, provider pulumi.ProviderResource) (resource.URN, error) {
	urn, err := inputs.Settle(ctx.Context(), provider.URN())
	if err == nil && !urn.Known {
		err = errors.New("a provider in the resource options has failed")
	}
	return resource.URN(fmt.Sprint(urn.Value)), err
}

// accountFor waits for the settings of the provider that the options name for a package, if they name one.
func accountFor(ctx *pulumi.Context, options *pulumi.ResourceOptions, pkg string) (account, error) {
	provider, err := providerFor(ctx, options, pkg)
	a := account{ctx: ctx, provider: provider}
	if err != nil || provider == nil {
		return a, err
	}
	urn, err := urnOf(ctx, provider)
	if err != nil {
		return a, err
	}
	var stored providerSettings
	if err := ctx.RegisterResource(string(urn.Type()), urn.Name(), nil, &stored, pulumi.URN_(string(urn))); err != nil {
		return a, err
	}
	outputs, err := inputs.Settle(ctx.Context(), stored.Outputs)
	if err == nil && !outputs.Known && !ctx.DryRun() {
		err = fmt.Errorf("the settings of the %s provider in the resource options cannot be read", pkg)
	}
	a.settings, _ = outputs.Value.(map[string]any)
	a.known = outputs.Known
	return a, err
}

// isUnknown is true in a preview that lacks any setting of the caller's provider.
func (a account) isUnknown() bool { return a.provider != nil && !a.known }

// Get returns a key such as vsphere:user, in the form that a stack's configuration has it in.
func (a account) Get(key string) string {
	if a.provider == nil {
		value, _ := a.ctx.GetConfig(key)
		return value
	}
	_, name, _ := strings.Cut(key, ":")
	switch value := a.settings[name].(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		// It has just been decoded from the same form.
		text, _ := json.Marshal(value)
		return string(text)
	}
}

// isEncrypted is false for a provider, whose outputs do not say which of them is secret.
func (a account) isEncrypted(key string) bool { return a.provider == nil && a.ctx.IsConfigSecret(key) }

// asGiven is a secret if the value may have been given as one.
func (a account) asGiven(key, value string) pulumi.StringOutput {
	if a.isEncrypted(key) || a.provider != nil && value != spec.Unknown {
		return pulumi.ToSecret(value).(pulumi.StringOutput)
	}
	return pulumi.String(value).ToStringOutput()
}
