package components

import "github.com/slipway/slipway/internal/config/spec"

// The settings of a cluster. They mirror the stack key slipway:cluster, which docs/configuration.md describes.
type (
	Spec               = spec.Cluster
	Placement          = spec.Placement
	Image              = spec.Image
	Format             = spec.Format
	Trust              = spec.Trust
	ExtraDisk          = spec.ExtraDisk
	Extension          = spec.Extension
	Route              = spec.Route
	Proxy              = spec.Proxy
	Registry           = spec.Registry
	Audit              = spec.Audit
	OIDC               = spec.OIDC
	Addon              = spec.Addon
	Network            = spec.Network
	ExtraNetwork       = spec.ExtraNetwork
	IPv6               = spec.IPv6
	IPFamily           = spec.IPFamily
	DualStack          = spec.DualStack
	FailureDomain      = spec.FailureDomain
	Machines           = spec.Machines
	ControlPlaneSpec   = spec.ControlPlane
	WorkerPoolSpec     = spec.WorkerPool
	Autoscale          = spec.Autoscale
	Gates              = spec.Gates
	GateCondition      = spec.GateCondition
	MaintenanceWindow  = spec.MaintenanceWindow
	Taint              = spec.Taint
	EndpointSpec       = spec.Endpoint
	EndpointType       = spec.EndpointType
	KubeVIP            = spec.KubeVIP
	Keepalived         = spec.Keepalived
	HAProxy            = spec.HAProxy
	F5                 = spec.F5
	AWSEndpoint        = spec.AWS
	Side               = spec.Side
	LoadBalancer       = spec.LoadBalancer
	IngressRule        = spec.IngressRule
	Listener           = spec.Listener
	HealthCheck        = spec.HealthCheck
	DNS                = spec.DNS
	IAM                = spec.IAM
	IAMRole            = spec.IAMRole
	ServiceAccounts    = spec.ServiceAccounts
	External           = spec.External
	Extras             = spec.Extras
	File               = spec.File
	Program            = spec.Program
	Component          = spec.Component
	Mount              = spec.Mount
	CNI                = spec.CNI
	CNIType            = spec.CNIType
	Preset             = spec.Preset
	Chart              = spec.Chart
	Values             = spec.Values
	Bootstrap          = spec.Bootstrap
	Delivery           = spec.Delivery
	Drain              = spec.Drain
	Certificates       = spec.Certificates
	Remediation        = spec.Remediation
	Restore            = spec.Restore
	Backups            = spec.Backups
	MaintenanceChannel = spec.MaintenanceChannel

	Version  = spec.Version
	Size     = spec.Size
	Duration = spec.Duration
	Range    = spec.Range
	Text     = spec.Text

	// Problems is the error that lists every mistake in a Spec.
	Problems = spec.Problems
	Problem  = spec.Problem
)

// The values of the settings that have a fixed set, and the units of Size.
const (
	EndpointKubeVIP    = spec.EndpointKubeVIP
	EndpointKeepalived = spec.EndpointKeepalived
	EndpointHAProxy    = spec.EndpointHAProxy
	EndpointAWS        = spec.EndpointAWS
	EndpointF5         = spec.EndpointF5
	EndpointExternal   = spec.EndpointExternal
	EndpointCustom     = spec.EndpointCustom
	EndpointDisabled   = spec.EndpointDisabled

	SideInternal = spec.SideInternal
	SideExternal = spec.SideExternal

	FamilyIPv4 = spec.FamilyIPv4
	FamilyIPv6 = spec.FamilyIPv6

	CloudInit = spec.CloudInit
	Ignition  = spec.Ignition

	CNICilium  = spec.CNICilium
	CNICalico  = spec.CNICalico
	CNIFlannel = spec.CNIFlannel
	CNIChart   = spec.CNIChart
	CNINone    = spec.CNINone

	DeliverySealed = spec.DeliverySealed
	DeliveryPlain  = spec.DeliveryPlain

	MiB = spec.MiB
	GiB = spec.GiB
)

// ControlPlanePool is the control plane's name among the pools.
const ControlPlanePool = spec.ControlPlanePool

// LoadSpec reads a Spec from JSON in the form of the stack key slipway:cluster.
func LoadSpec(json []byte) (Spec, error) { return spec.Load(json) }

// ParseRange reads an address, a CIDR or a range such as 10.0.0.20-10.0.0.99.
func ParseRange(text string) (Range, error) { return spec.ParseRange(text) }

// ParseIPv6Range is ParseRange for IPv6.
func ParseIPv6Range(text string) (Range, error) { return spec.ParseIPv6Range(text) }
