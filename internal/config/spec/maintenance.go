package spec

// MaintenanceChannel governs the agent that stays on a machine after its join.
type MaintenanceChannel struct {
	// Disabled leaves the agent out of new machines, and the next update removes it from those that have it.
	Disabled bool `json:"disabled,omitempty" change:"inPlace"`
}

// HasMaintenanceChannel tells whether new machines get the agent. With plain delivery, its answers could not be read.
func (c Cluster) HasMaintenanceChannel() bool {
	return !c.MaintenanceChannel.Disabled && c.Bootstrap.Delivery != DeliveryPlain
}
