package components_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// occurrences counts the strings that hold some text, inside a secret and in clear.
func occurrences(value resource.PropertyValue, text string) (hidden, exposed int) {
	var children []resource.PropertyValue
	switch {
	case value.IsSecret():
		hidden, exposed = occurrences(value.SecretValue().Element, text)
		return hidden + exposed, 0
	case value.IsString() && strings.Contains(value.StringValue(), text):
		return 0, 1
	case value.IsArray():
		children = value.ArrayValue()
	case value.IsObject():
		children = slices.Collect(maps.Values(value.ObjectValue()))
	}
	for _, child := range children {
		h, e := occurrences(child, text)
		hidden, exposed = hidden+h, exposed+e
	}
	return hidden, exposed
}

// wantSecretIn checks that a text is in clear nowhere, and is a secret input of just these types.
func (e *engine) wantSecretIn(t *testing.T, text string, want ...string) {
	t.Helper()
	var holders []string
	for _, r := range e.declared {
		hidden, exposed := occurrences(resource.NewProperty(r.Inputs), text)
		if exposed > 0 {
			t.Errorf("the %s %s has %q in clear", r.TypeToken, r.Name, text)
		}
		if hidden > 0 {
			holders = append(holders, r.TypeToken)
		}
	}
	slices.Sort(holders)
	holders = slices.Compact(holders)
	if !slices.Equal(holders, want) {
		t.Errorf("%q is a secret of %v, want %v", text, holders, want)
	}
}

// plannerAndLifecycle are the instances of Slipway's provider that are no relays.
func (e *engine) plannerAndLifecycle(t *testing.T) []pulumi.MockResourceArgs {
	t.Helper()
	return []pulumi.MockResourceArgs{e.named(t, wire.ProviderType, "c-planner"), e.named(t, wire.ProviderType, "c-lifecycle")}
}

func TestSecretsReachOnlyWhatNeedsThem(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	e.wantSecretIn(t, password, wire.ProviderType, vsphereType)
	e.wantSecretIn(t, identity, wire.ProviderType, wire.MachinePlanType)
	e.wantSecretIn(t, adminToken)
	wantInputs(t, e.some(t, kubernetesType)[0], map[string]string{"clusterIdentifier": clusterID})
}

func TestArgumentsWinOverTheStackAndTheServerIsCleanedUp(t *testing.T) {
	e := new(engine)
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t), VCenter: components.VCenter{
		Server: "https://VC2.example.test:443/ui/", User: `CORP\svc`, Password: pulumi.String(`Red0g\`), AllowUnverifiedSSL: new(true),
	}})
	must.Succeed(t, err)
	e.wantSecretIn(t, password)
	e.wantSecretIn(t, `Red0g\`, wire.ProviderType, vsphereType)
	wantInputs(t, e.some(t, vsphereType)[0], map[string]string{"vsphereServer": "vc2.example.test", "user": `CORP\svc`, "allowUnverifiedSsl": "true"})
	for _, provider := range e.plannerAndLifecycle(t) {
		wantInputs(t, provider, map[string]string{"vcenter.server": "vc2.example.test", "vcenter.user": `CORP\svc`, "vcenter.insecure": "true"})
	}
}

func TestTheEnvironmentsCredentialsStayOutOfState(t *testing.T) {
	t.Setenv(spec.ServerVariable, "vc3.example.test")
	t.Setenv(spec.UserVariable, "somebody")
	t.Setenv(spec.PasswordVariable, password)
	e := (&engine{config: map[string]string{}}).up(t, spectest.Cluster(t))
	e.wantSecretIn(t, password)
	e.wantSecretIn(t, "somebody")
	wantInputs(t, e.some(t, vsphereType)[0], map[string]string{"vsphereServer": "vc3.example.test"})
}

func TestThePluginVerifiesVCenterUnlessItIsToldNotTo(t *testing.T) {
	pinned := spectest.Cluster(t, func(c *components.Spec) { c.VCenter.Thumbprint = strings.Repeat("ab", 32) })
	for stated, unverified := range map[string]string{"": "false", "false": "false", "true": "true"} {
		e := &engine{config: vCenterConfig()}
		e.config[spec.InsecureField] = stated
		wantInputs(t, e.up(t, pinned).named(t, vsphereType, "c"), map[string]string{"allowUnverifiedSsl": unverified})
		for _, provider := range e.plannerAndLifecycle(t) {
			wantInputs(t, provider, map[string]string{"vcenter.trust.thumbprint": pinned.VCenter.Thumbprint, "vcenter.insecure": unverified})
		}
		lifecycle := e.named(t, wire.ProviderType, "c-lifecycle")
		e.wantWaits(t, lifecycle, vsphereType, "c")
		if lifecycle.Inputs.HasValue(wire.PluginVerifiesKey) != (unverified == "false") {
			t.Errorf("with %q the lifecycle provider records otherwise", stated)
		}
	}
}

func TestThePluginOfKubernetesStartsAfterItsRelay(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	provider := e.named(t, kubernetesType, "c.cp")
	wantInputs(t, provider, map[string]string{"kubeconfig": "~/.slipway/relays/prod"})
	e.wantWaits(t, provider, wire.RelayType, "c.cp")
	e.wantWaits(t, e.named(t, wire.RelayType, "c.cp"), wire.ClusterInitType, "c.cp")
}

func TestAChartsAccountIsKeptOutOfTheURLThatHelmQuotes(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t, func(c *components.Spec) {
		c.Addons = map[string]components.Addon{
			"indexed": {Chart: &components.Chart{Name: "shop", Repository: "https://bob:p%40ss@charts.example.test/a"}},
			"archive": {Chart: &components.Chart{Name: "https://bob:p%40ss@charts.example.test/shop.tgz"}},
		}
	}))
	account := map[string]string{"repositoryOpts.username": "bob", "repositoryOpts.password": "p@ss"}
	indexed, archive := e.named(t, releaseType, "c.indexed"), e.named(t, releaseType, "c.archive")
	wantInputs(t, indexed, account)
	wantInputs(t, indexed, map[string]string{"chart": "shop", "repositoryOpts.repo": "https://charts.example.test/a"})
	wantInputs(t, archive, account)
	wantInputs(t, archive, map[string]string{"chart": "https://charts.example.test/shop.tgz"})
	e.wantSecretIn(t, "p@ss", releaseType)
}

func TestAnEncryptedKeyStaysSecretOrIsRefused(t *testing.T) {
	config := vCenterConfig()
	config["aws:region"], config["aws:profile"], config["aws:assumeRole"] = "eu-west-1", "the-profile", `{"roleArn": "the-role"}`
	e := inAWS()
	e.config, e.secretKeys = config, []string{spec.ServerField, spec.UserField, "aws:profile", "aws:assumeRole"}
	withIAM := spectest.Cluster(t, func(c *components.Spec) { c.IAM = &components.IAM{Bucket: "issuer"} })
	e.up(t, withIAM)
	e.wantSecretIn(t, "vc.example.test", wire.ProviderType, vsphereType)
	e.wantSecretIn(t, "svc-kube", wire.ProviderType, vsphereType)
	e.wantSecretIn(t, "the-profile", awsType, wire.ProviderType)
	e.wantSecretIn(t, "the-role", awsType, wire.ProviderType)

	refused := append([]string{"aws:region"}, spec.PlainVSphereKeys...)
	_, err := (&engine{config: config, secretKeys: refused}).tryCluster(t, &components.ClusterArgs{Spec: withIAM})
	for _, key := range refused {
		if err == nil || !strings.Contains(err.Error(), key+": is encrypted") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
