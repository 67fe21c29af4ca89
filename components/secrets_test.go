package components_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/spec"
	"github.com/slipway/slipway/internal/spec/spectest"
	"github.com/slipway/slipway/internal/wire"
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
	if holders = slices.Compact(holders); !slices.Equal(holders, want) {
		t.Errorf("%q is a secret of %v, want %v", text, holders, want)
	}
}

func TestSecretsReachOnlyWhatNeedsThem(t *testing.T) {
	e := new(engine).up(t, spectest.Cluster(t))
	e.wantSecretIn(t, password, wire.ProviderType, vsphereType)
	e.wantSecretIn(t, identity, wire.ProviderType, wire.LedgerType)
	e.wantSecretIn(t, adminToken, kubernetesType)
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
	for _, provider := range e.some(t, wire.ProviderType) {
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
