package wire

import "github.com/slipway/slipway/internal/plan/planner"

// SlotsFunction takes a SlotsCall, and answers with another that holds the slots of each worker pool.
const SlotsFunction = Package + ":index:chooseSlots"

// SlotsKey is the input, of the plan and of the lifecycle provider, that has the slots which the settings alone do not imply.
const SlotsKey = "slots"

// SlotsCall is empty as the answer in a preview that does not know the provider's settings yet.
type SlotsCall struct {
	JSON string `json:"json" pulumi:"json"`
}

// SlotsQuestion holds no secret, since Pulumi passes a function's arguments in the clear.
type SlotsQuestion struct {
	// Input lacks what vCenter and the cluster hold, and its settings are redacted.
	Input     planner.SlotInput `json:"input"`
	ClusterID string            `json:"clusterId"`
	Pending   Pending           `json:"pending,omitzero"`
}
