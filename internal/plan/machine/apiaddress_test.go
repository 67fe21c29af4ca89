package machine

import (
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestOnlySomeTypesStateTheirFront(t *testing.T) {
	for endpoint, want := range map[spec.EndpointType]bool{
		spec.EndpointKubeVIP: true, spec.EndpointKeepalived: true, spec.EndpointHAProxy: true, spec.EndpointF5: true, spec.EndpointExternal: true,
		spec.EndpointAWS: false, spec.EndpointCustom: false, spec.EndpointDisabled: false,
	} {
		apiAddress, stated := StatedAPIAddress(spec.Endpoint{Type: endpoint, Host: "10.20.0.10", Port: 443})
		if stated != want || stated && (apiAddress.Host != "10.20.0.10" || apiAddress.PublicURL() != "https://10.20.0.10:443") {
			t.Errorf("%s: got %+v, %t", endpoint, apiAddress, stated)
		}
	}
}

func TestNodesGetEveryNameOnce(t *testing.T) {
	own := append(make([]string, 0, 8), "extra", "alias")
	got := APIAddress{Host: "inner", PublicHost: "outer", Port: 443, Names: []string{"inner", "outer", "alias", "other"}}.ForNodes(spec.Endpoint{ExtraNames: own})
	if got.HostPort() != "inner:443" || !slices.Equal(got.ExtraNames, []string{"extra", "alias", "outer", "other"}) {
		t.Errorf("got %+v", got)
	}
	// Nodes join side by side, and share the spec's list.
	if spare := own[:3][2]; spare != "" {
		t.Errorf("%s was written into the spec's list", spare)
	}
}

func TestSlipwayUsesThePublicHostUnlessItDeploysFromInside(t *testing.T) {
	apiAddress := APIAddress{Host: "inner", PublicHost: "outer", Port: 443}
	for settings, want := range map[*spec.AWS]string{nil: "outer:443", {DeployFrom: spec.SideExternal}: "outer:443", {DeployFrom: spec.SideInternal}: "inner:443"} {
		if got := apiAddress.ForSlipway(spec.Endpoint{Type: spec.EndpointAWS, AWS: settings}).HostPort(); got != want {
			t.Errorf("%+v: got %s, want %s", settings, got, want)
		}
	}
}

func TestAServingControlPlanesRecordedAddressCountsFirst(t *testing.T) {
	vm := func(pool string, phase Phase, host string) VM {
		return VM{Name: Name{Slot: Slot{Pool: pool}}, Status: Status{Phase: phase, APIAddress: &APIAddress{Host: host}}}
	}
	worker, failed, serving := vm("general", Joined, "worker's"), vm("cp", Failed, "failed"), vm("cp", Joined, "serving")
	for _, test := range []struct {
		vms  []VM
		want string
	}{
		{nil, ""},
		{[]VM{{}}, ""},
		{[]VM{worker, {}}, "worker's"},
		{[]VM{worker, failed, serving}, "serving"},
		{[]VM{{}, serving, failed, worker}, "serving"},
	} {
		if apiAddress, found := RecordedAPIAddress(test.vms); apiAddress.Host != test.want || found != (test.want != "") {
			t.Errorf("got %+v, %t, want %q", apiAddress, found, test.want)
		}
	}
}
