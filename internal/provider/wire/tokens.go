package wire

// The package, and its provider.
const (
	Package      = "slipway"
	ProviderType = "pulumi:providers:" + Package
)

// The components that code outside package components has to recognise.
const (
	ClusterType    = Package + ":index:Cluster"
	WorkerPoolType = Package + ":index:WorkerPool"
	FoundationType = Package + ":index:Foundation"
)

// The provider's resources. docs/architecture.md says what each is for.
const (
	IdentityType         = Package + ":index:ClusterIdentity"
	MachinePlanType      = Package + ":index:MachinePlan"
	MachineType          = Package + ":index:Machine"
	ClusterInitType      = Package + ":index:ClusterInit"
	NodeType             = Package + ":index:Node"
	AntiAffinityRuleType = Package + ":index:AntiAffinityRule"
	KubeadmAddonsType    = Package + ":index:KubeadmAddons"
	APIEndpointType      = Package + ":index:APIEndpoint"
	RolloutType          = Package + ":index:PodNetworkRollout"
	TenantType           = Package + ":index:F5Tenant"
	InventoryType        = Package + ":index:AddonInventory"
	RemovalType          = Package + ":index:AddonPruning"
	AppliedType          = Package + ":index:AppliedSettings"
	UpdateEndType        = Package + ":index:UpdateEnd"
	// RelayType has no properties. Pulumi starts only the providers that have a resource, so this one makes it start
	// the relay in a refresh and a destroy too.
	RelayType = Package + ":index:APIRelay"
)

// FormerTypes has the names under which the first release stored these resources. A program gives each as an alias,
// and a stack keeps it until its next update.
var FormerTypes = map[string]string{
	IdentityType:         Package + ":index:Anchor",
	MachinePlanType:      Package + ":index:Ledger",
	ClusterInitType:      Package + ":index:Founder",
	AntiAffinityRuleType: Package + ":index:Rule",
	KubeadmAddonsType:    Package + ":index:Addons",
	APIEndpointType:      Package + ":index:Frontend",
}

// CurrentType is today's name for a type that was read from state.
func CurrentType[Token ~string](stored Token) string {
	for current, former := range FormerTypes {
		if string(stored) == former {
			return current
		}
	}
	return string(stored)
}
