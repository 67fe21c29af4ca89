package spec

// AWS describes the Network Load Balancers of the endpoint type aws.
type AWS struct {
	// Type can only be network, or nlb. A classic balancer cannot reach VMs, and an application balancer ends TLS.
	Type string `json:"type,omitempty" plain:"true" change:"inPlace"`
	// VPC is the ID of the VPC that is connected to the nodes' network.
	VPC string `json:"vpc" change:"fixed"`
	// Private leaves the internet-facing balancer out.
	Private bool `json:"private,omitempty" change:"fixed"`
	// Internal serves the nodes, and is required.
	Internal LoadBalancer `json:"internal"`
	// External serves everybody else. It is required, or refused with Private.
	External *LoadBalancer `json:"external,omitempty"`
	// DeployFrom is the balancer that Slipway itself uses. It defaults to external, which then needs `ingress` or
	// `securityGroups`, or to internal with Private.
	DeployFrom Side `json:"deployFrom,omitempty" change:"inPlace"`

	// CrossZone balances across zones.
	CrossZone   *bool       `json:"crossZone,omitempty" change:"inPlace"`
	HealthCheck HealthCheck `json:"healthCheck,omitzero"`
	// DeregistrationDelay is how long a node keeps serving after it was taken out of a balancer: whole seconds, 1h at most.
	DeregistrationDelay Duration `json:"deregistrationDelay,omitzero" change:"inPlace"`
	DNS                 *DNS     `json:"dns,omitempty"`
	// Tags go on the balancers and all that belongs to them, 45 at most. No key is Name, or starts with aws: or slipway:.
	Tags map[string]string `json:"tags,omitempty" change:"inPlace"`
}

// Side tells the two balancers apart.
type Side string

// The sides.
const (
	SideInternal Side = "internal"
	SideExternal Side = "external"
)

// LoadBalancer is one Network Load Balancer.
type LoadBalancer struct {
	// Name has at most 32 letters, digits and inner hyphens, and does not start with internal-. It defaults to a generated one.
	Name string `json:"name,omitempty" change:"fixed"`
	// Subnets are IDs, at most one in each zone.
	Subnets []string `json:"subnets" change:"grows"`
	// Ingress says who may reach the API. No source comes twice. The internal balancer also admits the nodes' subnets.
	Ingress []IngressRule `json:"ingress,omitempty"`
	// SecurityGroups are the IDs of up to four further groups for the balancer.
	SecurityGroups []string `json:"securityGroups,omitempty" change:"inPlace"`
	// PreserveClientIP shows the API servers each client's own address. It needs targets in the VPC, and is refused on the
	// internal balancer, through which a control plane reaches itself.
	PreserveClientIP bool `json:"preserveClientIP,omitempty" change:"inPlace"`
	// Listeners forward up to 49 further TCP ports. Changing one's `port`, `pool` or `targetPort`, or adding or removing
	// its `healthPath`, replaces its target group, and that port does not answer until the new targets are registered.
	Listeners []Listener `json:"listeners,omitempty"`
}

// IngressRule admits either address ranges or the members of security groups.
type IngressRule struct {
	// Description is shown in AWS.
	Description string `json:"description,omitempty" change:"inPlace"`
	// CIDRs are IPv4 ranges.
	CIDRs []Prefix `json:"cidrs,omitempty" change:"inPlace"`
	// SecurityGroups are IDs. A rule has these or ranges.
	SecurityGroups []string `json:"securityGroups,omitempty" change:"inPlace"`
}

// Listener forwards one more TCP port to the nodes of a pool.
type Listener struct {
	// Port is the balancer's. It is unique there, and not the API's.
	Port int `json:"port" plain:"true" change:"inPlace"`
	// Pool is a worker pool's name. It defaults to the control plane.
	Pool string `json:"pool,omitempty" plain:"true" change:"inPlace"`
	// TargetPort is the nodes'. It defaults to Port.
	TargetPort int `json:"targetPort,omitempty" plain:"true" change:"inPlace"`
	// Ingress says who may connect. It defaults to those who may reach the API on this balancer.
	Ingress []IngressRule `json:"ingress,omitempty"`
	// HealthPath, such as /healthz, makes the check an HTTP request, where it would only connect.
	HealthPath string `json:"healthPath,omitempty" plain:"true" change:"inPlace"`
	// HealthPort is the port that is checked. It defaults to TargetPort.
	HealthPort int `json:"healthPort,omitempty" plain:"true" change:"inPlace"`
	// PreserveClientIP shows the targets each client's own address. It needs targets in the VPC.
	PreserveClientIP bool `json:"preserveClientIP,omitempty" change:"inPlace"`
	// ProxyProtocol sends the client's address in a version 2 header, which works outside the VPC too.
	ProxyProtocol bool `json:"proxyProtocol,omitempty" change:"inPlace"`
}

// HealthCheck paces the checks of every target.
type HealthCheck struct {
	// Interval is the time between two checks: whole seconds, 5s to 5m.
	Interval Duration `json:"interval,omitzero" change:"inPlace"`
	// Timeout is how long one check may take: whole seconds, 2s to 2m, and no longer than Interval.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
	// HealthyThreshold and UnhealthyThreshold are how many checks in a row change a target's state, 2 to 10.
	HealthyThreshold   int `json:"healthyThreshold,omitempty" change:"inPlace"`
	UnhealthyThreshold int `json:"unhealthyThreshold,omitempty" change:"inPlace"`
}

// DNS asks for Route 53 records, in hosted zones given by ID. The names cannot change.
type DNS struct {
	// Domain is what api and api-int are put in front of.
	Domain string `json:"domain" change:"fixed"`
	// APIZone gets api, for the balancer that the kubeconfig names. It or InternalZone is required. Whether it is set is
	// fixed, and the ID can change.
	APIZone string `json:"apiZone,omitempty" change:"fixed"`
	// InternalZone gets api-int, for the internal balancer. Whether it is set is fixed, and the ID can change.
	InternalZone string `json:"internalZone,omitempty" change:"fixed"`
}

// APIName is the record for people, or "" if there is none.
func (d *DNS) APIName() string {
	if d == nil || d.APIZone == "" {
		return ""
	}
	return "api." + d.Domain
}

// InternalName is the record for nodes, or "" if there is none.
func (d *DNS) InternalName() string {
	if d == nil || d.InternalZone == "" {
		return ""
	}
	return "api-int." + d.Domain
}

// Balancer returns one side's settings, or nil if there is no such balancer.
func (a *AWS) Balancer(side Side) *LoadBalancer {
	if side == SideInternal {
		return &a.Internal
	}
	return a.External
}

// Sides lists the balancers that exist.
func (a *AWS) Sides() []Side {
	if a.External == nil {
		return []Side{SideInternal}
	}
	return []Side{SideInternal, SideExternal}
}

// UsesAWS tells whether the cluster has any resource in AWS.
func (c Cluster) UsesAWS() bool { return c.Endpoint.Traits().InAWS || c.IAM != nil }
