package state

import (
	"encoding/json"

	"github.com/slipway/slipway/internal/provider/wire"
)

// SkipsNetworkCheck tells whether the last update of an export was made with bootstrap.skipNetworkCheck.
func SkipsNetworkCheck(exported []byte) (bool, error) {
	var state deployment
	if err := json.Unmarshal(exported, &state); err != nil {
		return false, err
	}
	for _, resource := range state.Resources {
		var config struct {
			Cluster struct {
				Bootstrap struct{ SkipNetworkCheck bool }
			}
		}
		if resource.Type != wire.ProviderType {
			continue
		}
		if err := json.Unmarshal(resource.Inputs, &config); err != nil || config.Cluster.Bootstrap.SkipNetworkCheck {
			return err == nil, err
		}
	}
	return false, nil
}
