package components_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// unpacked is a value of guestinfo as its guest reads it.
func unpacked(t *testing.T, text string) []byte {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return data
	}
	data, err = io.ReadAll(zipped)
	must.Succeed(t, err)
	return data
}

func TestNoSecretSettingIsInClearInAnyResource(t *testing.T) {
	for name, cluster := range spectest.Canaries(t) {
		t.Run(name, func(t *testing.T) {
			e := inAWS().up(t, cluster)
			plan, err := e.plan(e.some(t, wire.MachinePlanType)[0].Inputs)
			must.Succeed(t, err)
			inputs, found := map[string]resource.PropertyMap{"the plan's outputs": plan}, 0
			for _, r := range e.declared {
				inputs[r.TypeToken+" "+r.Name] = r.Inputs
			}
			for holder, properties := range inputs {
				for _, canary := range []string{spectest.Canary, spectest.HexCanary} {
					hidden, exposed := occurrences(resource.NewProperty(properties), canary)
					found += hidden
					if exposed > 0 {
						t.Errorf("%s has a canary in clear: %v", holder, properties)
					}
				}
			}
			if found == 0 {
				t.Error("the search finds no canary even among the secrets")
			}
			for _, vm := range e.some(t, vmType) {
				for key, value := range vm.Inputs["extraConfig"].ObjectValue() {
					if bytes.Contains(unpacked(t, value.StringValue()), []byte(spectest.Canary)) {
						t.Errorf("%s of %s has a canary", key, vm.Name)
					}
				}
			}
		})
	}
}

func TestSecretsHideNoNameOrAddressFromThePreview(t *testing.T) {
	for _, cluster := range spectest.Canaries(t) {
		e := inAWS()
		e.secretKeys = []string{"slipway:cluster", "vsphere:user", "vsphere:vsphereServer"}
		e.up(t, cluster)
		for _, r := range slices.Concat(e.some(t, wire.MachineType), e.some(t, vmType), e.some(t, wire.NodeType), e.some(t, wire.IdentityType)) {
			if r.Inputs.ContainsSecrets() {
				t.Errorf("the %s %s has secret inputs", r.TypeToken, r.Name)
			}
		}
		if _, exposed := occurrences(e.some(t, wire.MachinePlanType)[0].Inputs["cluster"], "10.20.0.20"); exposed == 0 {
			t.Error("the planner's settings are secret as a whole")
		}
	}
}
