package components

import (
	"cmp"
	"os"

	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway/slipway/internal/config/spec"
)

// VCenter says how to reach vCenter. What it leaves out comes from the stack's vsphere:* keys, and then
// from the VSPHERE_* variables. Credentials from the environment are never written to state.
type VCenter struct {
	Server   string
	User     string
	Password pulumi.StringInput
	// AllowUnverifiedSSL skips the check of vCenter's certificate.
	AllowUnverifiedSSL *bool

	trust Trust
}

// complete fills in the rest, except the environment's credentials, which each plugin reads for itself.
func (v VCenter) complete(ctx *pulumi.Context, cluster Spec) (VCenter, Problems) {
	keys := config.New(ctx, "vsphere")
	problems := spec.CheckPlain(ctx.IsConfigSecret, spec.PlainVSphereKeys...)

	if v.Server = cmp.Or(v.Server, keys.Get("vsphereServer"), os.Getenv(spec.ServerVariable)); v.Server == "" {
		problems = append(problems, spec.Unset(spec.ServerField, spec.ServerVariable))
	} else {
		problems = append(problems, cluster.CheckVCenter(v.Server)...)
		// CheckVCenter has reported a failure to parse.
		v.Server, _ = spec.ParseServer(v.Server)
	}
	if v.User = cmp.Or(v.User, keys.Get("user")); v.User == "" && os.Getenv(spec.UserVariable) == "" {
		problems = append(problems, spec.Unset(spec.UserField, spec.UserVariable))
	}
	if password := keys.Get("password"); v.Password == nil && password != "" {
		v.Password = pulumi.String(password)
	}
	if v.Password != nil {
		// The vSphere plugin's schema does not make it a secret.
		v.Password = pulumi.ToSecret(v.Password).(pulumi.StringOutput)
	} else if os.Getenv(spec.PasswordVariable) == "" {
		problems = append(problems, spec.Unset(spec.PasswordField, spec.PasswordVariable))
	}
	if v.trust = cluster.VCenter; v.AllowUnverifiedSSL == nil {
		unverified, unreadable := spec.ParseInsecure(cmp.Or(keys.Get("allowUnverifiedSsl"), os.Getenv(spec.InsecureVariable)))
		v.AllowUnverifiedSSL, problems = &unverified, append(problems, unreadable...)
	}
	return v, problems
}

// needsOwnTrust tells whether the vSphere plugin has to be given what the cluster's settings recognise vCenter by.
func (v VCenter) needsOwnTrust() bool { return v.trust != Trust{} && !*v.AllowUnverifiedSSL }

// forSlipway is a wire.VCenter.
func (v VCenter) forSlipway(ctx *pulumi.Context) pulumi.Map {
	settings := pulumi.Map{
		"server": asGiven(ctx, spec.ServerField, v.Server), "user": asGiven(ctx, spec.UserField, v.User), "insecure": pulumi.Bool(*v.AllowUnverifiedSSL),
	}
	if v.Password != nil {
		settings["password"] = v.Password
	}
	if v.trust != (Trust{}) {
		settings["trust"] = pulumi.Map{"ca": pulumi.ToSecret(string(v.trust.CA)), "thumbprint": pulumi.ToSecret(v.trust.Thumbprint)}
	}
	return settings
}

// forPlugin configures a provider of our own, since the default one would get the server as it was typed.
func (v VCenter) forPlugin(ctx *pulumi.Context) *vsphere.ProviderArgs {
	args := &vsphere.ProviderArgs{VsphereServer: asGiven(ctx, spec.ServerField, v.Server), AllowUnverifiedSsl: pulumi.Bool(*v.AllowUnverifiedSSL)}
	if v.User != "" {
		args.User = asGiven(ctx, spec.UserField, v.User)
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
	return args
}
