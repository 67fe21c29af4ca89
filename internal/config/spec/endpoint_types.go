package spec

import "cmp"

// DefaultEndpointType is that of a control plane of Slipway's whose settings name none.
const DefaultEndpointType = EndpointKubeVIP

// endpointTable lists every type of endpoint, in the order in which messages offer them. Each has its rules in the files
// endpoint_<type>*.go, and what it does to a running cluster in a package under internal/endpoint.
var endpointTable = []endpointRules{
	kubeVIPRules{}, keepalivedRules{}, haproxyRules{}, awsRules{}, f5Rules{}, externalRules{}, customRules{}, disabledRules{},
}

// endpointRules are the defaults and the validation of one type. They are in this package because they read the whole
// cluster, and report through the checker that keeps one mistake from being reported twice.
type endpointRules interface {
	traits() EndpointTraits
	// hasBlock tells whether the type's own block of settings is stated.
	hasBlock(e Endpoint) bool
	// withDefaults fills in the type's own block.
	withDefaults(e Endpoint, cluster string) Endpoint
	// validateBlock is called whatever the type is, so that a misspelt one hides no other mistake.
	validateBlock(k *checker, e Endpoint)
	// validate is called before the pools are checked, and validatePools after.
	validate(k *checker, c Cluster)
	validatePools(k *checker, c Cluster, pools []Pool)
	warnings(c Cluster) []string
	// effects must bear a block that is not stated.
	effects(e Endpoint) EndpointEffects
}

// EndpointTraits are what code outside a type may know of it.
type EndpointTraits struct {
	Type EndpointType
	// OnControlPlane says that the control plane's nodes hold the address, and OnBalancerVMs that the pool lb does.
	OnControlPlane, OnBalancerVMs bool
	// PermanentAddress says that the holder's interface shows the address as permanent, like the node's own.
	PermanentAddress bool
	// UsersOwn says that the balancer is one that Slipway knows nothing of.
	UsersOwn bool
	// NeedsDriver says that the user's program declares the balancer.
	NeedsDriver bool
	// Hosted says that something else runs the control plane.
	Hosted bool
	// ChoosesAddress says that it takes a balancer or a kubeconfig to know the address.
	ChoosesAddress bool
	// InAWS says that the type declares resources in AWS.
	InAWS bool

	ipv4Only bool
	// checksOverTLS says that the balancer's own TLS client decides whether an API server is healthy.
	checksOverTLS bool
	// hostRemedy says what to give as the host, if one is required. hostRefusal says why none can be given.
	hostRemedy  string
	hostRefusal *Problem
	// ownedPaths are the files on nodes that the user's must leave alone.
	ownedPaths []string
}

// EndpointEffects are what a type's own settings mean for the rest of the cluster. The maps are by field.
type EndpointEffects struct {
	// Fixed has the settings that cannot change, and Growing the lists from which no entry can be taken. Both are stored in state.
	Fixed   map[string]string
	Growing map[string][]string
	// Credentials must be encrypted in a stack file.
	Credentials map[string]Text
	// DeploysFromInside says that Slipway reaches the API at the nodes' host, and not at the kubeconfig's.
	DeploysFromInside bool
	// Access has the part of the type's block that it takes to reach the API.
	Access Endpoint

	// ipv4Setting is the field of one that works only with IPv4.
	ipv4Setting string
	// balancers are the machines of a type that is OnBalancerVMs.
	balancers Machines
}

// noSettings are the rules of a type without a block of its own. They also stand in for a type that does not exist.
type noSettings struct{}

func (noSettings) traits() EndpointTraits                     { return EndpointTraits{} }
func (noSettings) hasBlock(Endpoint) bool                     { return false }
func (noSettings) withDefaults(e Endpoint, _ string) Endpoint { return e }
func (noSettings) validateBlock(*checker, Endpoint)           {}
func (noSettings) validate(*checker, Cluster)                 {}
func (noSettings) validatePools(*checker, Cluster, []Pool)    {}
func (noSettings) warnings(Cluster) []string                  { return nil }
func (noSettings) effects(Endpoint) EndpointEffects           { return EndpointEffects{} }

func (e Endpoint) rules() endpointRules {
	for _, rules := range endpointTable {
		if rules.traits().Type == e.Type {
			return rules
		}
	}
	return noSettings{}
}

// Traits are zero for a type that does not exist.
func (e Endpoint) Traits() EndpointTraits { return e.rules().traits() }

// Effects describes settings that have their defaults.
func (e Endpoint) Effects() EndpointEffects { return e.rules().effects(e) }

// EndpointTypes lists the choices of endpoint.type.
func EndpointTypes() (types []EndpointType) {
	for _, rules := range endpointTable {
		types = append(types, rules.traits().Type)
	}
	return types
}

// VirtualEndpointTypes lists those that need only a free address beside the control plane's.
func VirtualEndpointTypes() (names []string) {
	for _, rules := range endpointTable {
		if traits := rules.traits(); traits.OnControlPlane {
			names = append(names, string(traits.Type))
		}
	}
	return names
}

// withDefaults fills in only the block of the type, so that any other is refused as it was stated.
func (e Endpoint) withDefaults(cluster string) Endpoint {
	e.Type = cmp.Or(e.Type, DefaultEndpointType)
	if e.Traits().Hosted {
		return e
	}
	e.Port = cmp.Or(e.Port, APIServerPort)
	return e.rules().withDefaults(e, cluster)
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}
