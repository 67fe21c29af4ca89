package components

import (
	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
)

// VCenter says how to reach vCenter. What it leaves out comes from a vSphere provider in the resource options or else
// the stack's vsphere:* keys, and then from the VSPHERE_* variables. Credentials from the environment are never written to state.
type VCenter struct {
	Server   string
	User     string
	Password pulumi.StringInput
	// AllowUnverifiedSSL skips the check of vCenter's certificate.
	AllowUnverifiedSSL *bool

	trust   Trust
	account *account
}

// complete fills in the rest, except the environment's credentials, which each plugin reads for itself.
func (v VCenter) complete(keys account, cluster Spec) (VCenter, Problems) {
	v.account = &keys
	if keys.isUnknown() {
		// Nothing signs in during such a preview.
		v.Server, v.Password, v.AllowUnverifiedSSL = spec.Unknown, nil, new(false)
		return v, nil
	}
	arguments := connection.Arguments{Server: v.Server, User: v.User, HasPassword: v.Password != nil, Insecure: v.AllowUnverifiedSSL}
	settings, problems := connection.ForProgram(arguments, keys.Get)
	if settings.Server != "" {
		problems = append(cluster.CheckVCenter(settings.Server), problems...)
	}
	v.Server, v.User, v.AllowUnverifiedSSL, v.trust = settings.Server, settings.User, &settings.Insecure, cluster.VCenter
	if settings.Password != "" {
		v.Password = pulumi.String(settings.Password)
	}
	if v.Password != nil {
		// The vSphere plugin's schema does not make it a secret.
		v.Password = pulumi.ToSecret(v.Password).(pulumi.StringOutput)
	}
	return v, append(spec.CheckPlain(keys.isEncrypted, spec.PlainVSphereKeys...), problems...)
}

// needsOwnTrust tells whether the vSphere plugin has to be given what the cluster's settings recognise vCenter by.
func (v VCenter) needsOwnTrust() bool {
	return v.trust != Trust{} && !*v.AllowUnverifiedSSL && v.account.provider == nil
}

// forSlipway is a wire.VCenter.
func (v VCenter) forSlipway() pulumi.Map {
	settings := pulumi.Map{
		"server": v.account.asGiven(spec.ServerField, v.Server), "user": v.account.asGiven(spec.UserField, v.User),
		"insecure": pulumi.Bool(*v.AllowUnverifiedSSL),
	}
	if v.Password != nil {
		settings["password"] = v.Password
	}
	if v.trust != (Trust{}) {
		settings["trust"] = pulumi.Map{"ca": pulumi.ToSecret(string(v.trust.CA)), "thumbprint": pulumi.ToSecret(v.trust.Thumbprint)}
	}
	return settings
}

// provider returns the caller's, or else declares one. The default provider would get the server as it was typed.
func (v VCenter) provider(ctx *pulumi.Context, name string, opts ...pulumi.ResourceOption) (pulumi.ProviderResource, error) {
	if v.account.provider != nil {
		return v.account.provider, nil
	}
	args := &vsphere.ProviderArgs{
		VsphereServer: v.account.asGiven(spec.ServerField, v.Server), AllowUnverifiedSsl: pulumi.Bool(*v.AllowUnverifiedSSL),
	}
	if v.User != "" {
		args.User = v.account.asGiven(spec.UserField, v.User)
	}
	if v.Password != nil {
		args.Password = v.Password.ToStringOutput()
	}
	keys := config.New(ctx, "vsphere")
	if minutes, err := keys.TryInt("apiTimeout"); err == nil {
		args.ApiTimeout = pulumi.Int(minutes)
	}
	if minutes, err := keys.TryInt("vimKeepAlive"); err == nil {
		args.VimKeepAlive = pulumi.Int(minutes)
	}
	return vsphere.NewProvider(ctx, name, args, opts...)
}
