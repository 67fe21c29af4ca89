package site

import "net/netip"

// The AWS account. Its credentials are not checked.
const (
	Region      = "us-west-2"
	AccessKey   = "AKIASLIPWAYLAB000000"
	SecretKey   = "lab/Bilge+pump-4Tz8"
	Profile     = "lab"
	PublicZone  = "example.test"
	PrivateZone = "internal.example.test"
)

// AWS's addresses. The public ones are from the ranges that are kept for documentation.
var (
	VPC      = netip.MustParsePrefix("10.30.0.0/16")
	Public   = netip.MustParsePrefix("198.51.100.0/24")
	AWS      = netip.MustParseAddrPort("198.51.100.1:4566")
	Deployer = netip.MustParseAddr("203.0.113.7") // where AWS sees "lab exec" come from
)
