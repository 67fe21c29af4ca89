package state

import "testing"

func TestTheNetworkCheckIsSkippedOnlyWhereTheSettingSaysSo(t *testing.T) {
	for bootstrap, want := range map[string]bool{`{"timeout": "15m"}`: false, `{"skipNetworkCheck": true}`: true} {
		skips, err := SkipsNetworkCheck([]byte(`{"resources": [
			{"type": "pulumi:providers:slipway", "outputs": {"vcenter": {"server": "vc"}}},
			{"type": "pulumi:providers:slipway", "outputs": {"cluster": {"bootstrap": ` + bootstrap + `}}}]}`))
		if skips != want || err != nil {
			t.Errorf("%s: got %t, %v", bootstrap, skips, err)
		}
	}
}
