package state

import "testing"

func TestTheNetworkCheckIsSkippedOnlyWhereTheSettingSaysSo(t *testing.T) {
	for bootstrap, want := range map[string]bool{`{"timeout": "15m"}`: false, `{"skipNetworkCheck": true}`: true} {
		skips, err := SkipsNetworkCheck([]byte(`{"resources": [
			{"type": "pulumi:providers:slipway", "inputs": {"vcenter": {"server": "vc"}}},
			{"type": "pulumi:providers:slipway", "inputs": {"cluster": {"bootstrap": ` + bootstrap + `}}}]}`))
		if skips != want || err != nil {
			t.Errorf("%s: got %t, %v", bootstrap, skips, err)
		}
	}
}
