package spec

// AWS describes the Network Load Balancers of the endpoint type aws.
type AWS struct {
	// Type can only be network. The others are refused with the reason.
	Type string `json:"type,omitempty" plain:"true"`
	// VPC is the ID of the VPC that is connected to the nodes' network. It cannot change.
	VPC string `json:"vpc"`
	// Private leaves the internet-facing balancer out. It cannot change.
	Private bool `json:"private,omitempty"`
	// Internal serves the nodes, and External everybody else.
	Internal LoadBalancer  `json:"internal"`
	External *LoadBalancer `json:"external,omitempty"`
	// DeployFrom says which balancer Slipway itself uses.
	DeployFrom Side `json:"deployFrom,omitempty"`

	// CrossZone, unless false, balances across zones.
	CrossZone   *bool       `json:"crossZone,omitempty"`
	HealthCheck HealthCheck `json:"healthCheck,omitzero"`
	// DeregistrationDelay is how long a node keeps serving after it was taken out of a balancer.
	DeregistrationDelay Duration `json:"deregistrationDelay,omitzero"`
	DNS                 *DNS     `json:"dns,omitempty"`
	// Tags go on the balancers and all that belongs to them.
	Tags map[string]string `json:"tags,omitempty"`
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
	// Name is generated if it is left out. It cannot change.
	Name string `json:"name,omitempty"`
	// Subnets are IDs, at most one in each zone. None can be taken away.
	Subnets []string `json:"subnets"`
	// Ingress says who may reach the API. The internal balancer also admits the nodes' subnets.
	Ingress []IngressRule `json:"ingress,omitempty"`
	// SecurityGroups are the IDs of further groups for the balancer.
	SecurityGroups []string `json:"securityGroups,omitempty"`
	// PreserveClientIP shows the API servers each client's own address.
	PreserveClientIP bool       `json:"preserveClientIP,omitempty"`
	Listeners        []Listener `json:"listeners,omitempty"`
}

// IngressRule admits either address ranges or the members of security groups.
type IngressRule struct {
	// Description is shown in AWS.
	Description string `json:"description,omitempty"`
	// CIDRs are IPv4 ranges.
	CIDRs []Prefix `json:"cidrs,omitempty"`
	// SecurityGroups are IDs. A rule has these or ranges.
	SecurityGroups []string `json:"securityGroups,omitempty"`
}

// Listener forwards one more TCP port to the nodes of a pool.
type Listener struct {
	// Port is the balancer's.
	Port int `json:"port" plain:"true"`
	// Pool is a worker pool's name. It defaults to the control plane.
	Pool string `json:"pool,omitempty" plain:"true"`
	// TargetPort defaults to Port.
	TargetPort int `json:"targetPort,omitempty" plain:"true"`
	// Ingress says who may connect. Left out, it is those who may reach the API on this balancer.
	Ingress []IngressRule `json:"ingress,omitempty"`
	// HealthPath makes the check an HTTP request, where it would only connect. HealthPort defaults to TargetPort.
	HealthPath string `json:"healthPath,omitempty" plain:"true"`
	HealthPort int    `json:"healthPort,omitempty" plain:"true"`
	// PreserveClientIP shows the targets each client's own address.
	PreserveClientIP bool `json:"preserveClientIP,omitempty"`
	// ProxyProtocol sends the client's address in a version 2 header, which works outside the VPC too.
	ProxyProtocol bool `json:"proxyProtocol,omitempty"`
}

// HealthCheck paces the checks of every target.
type HealthCheck struct {
	// Interval is the time between two checks.
	Interval Duration `json:"interval,omitzero"`
	// Timeout is how long one check may take.
	Timeout Duration `json:"timeout,omitzero"`
	// HealthyThreshold and UnhealthyThreshold are how many checks in a row change a target's state.
	HealthyThreshold   int `json:"healthyThreshold,omitempty"`
	UnhealthyThreshold int `json:"unhealthyThreshold,omitempty"`
}

// DNS asks for Route 53 records, in hosted zones given by ID. The names cannot change.
type DNS struct {
	// Domain is what api and api-int are put in front of.
	Domain string `json:"domain"`
	// APIZone gets api, for the balancer that the kubeconfig names.
	APIZone string `json:"apiZone,omitempty"`
	// InternalZone gets api-int, for the internal balancer.
	InternalZone string `json:"internalZone,omitempty"`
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

// IAM describes an OIDC issuer on S3, and the roles that trust it.
type IAM struct {
	// Bucket is made by Slipway, and holds two public documents. Its name is part of the issuer's.
	Bucket string             `json:"bucket" plain:"true"`
	Roles  map[string]IAMRole `json:"roles,omitempty"`
	// Tags go on the bucket, the OIDC provider and the roles.
	Tags map[string]string `json:"tags,omitempty"`
}

// IAMRole is named <cluster>-<key> in AWS.
type IAMRole struct {
	// ServiceAccounts may assume the role. Each is namespace/name.
	ServiceAccounts []string `json:"serviceAccounts"`
	// Policies are the ARNs of managed policies.
	Policies []string `json:"policies,omitempty"`
	// Policy is an inline policy document.
	Policy Values `json:"policy,omitempty"`
	// PermissionsBoundary is the ARN of a managed policy.
	PermissionsBoundary string `json:"permissionsBoundary,omitempty"`
}

// UsesAWS tells whether the cluster has any resource in AWS.
func (c Cluster) UsesAWS() bool { return c.Endpoint.Type == EndpointAWS || c.IAM != nil }
