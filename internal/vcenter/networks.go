package vcenter

const (
	portGroupType  = "DistributedVirtualPortgroup"
	uplinkProperty = "config.uplink"
)
