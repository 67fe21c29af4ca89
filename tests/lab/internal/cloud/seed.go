//go:build linux

package cloud

import (
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// Site is what the account holds before any deployment.
type Site struct {
	Region         string   `json:"region"`
	VPC            string   `json:"vpc"`
	PrivateSubnets []string `json:"privateSubnets"`
	PublicSubnets  []string `json:"publicSubnets"`
	SecurityGroup  string   `json:"securityGroup"`
	PublicZone     string   `json:"publicZone"`
	PrivateZone    string   `json:"privateZone"`
	Policy         string   `json:"policy"`
}

var subnets = []struct {
	cidr   netip.Prefix
	zone   string
	public bool
}{
	{netip.MustParsePrefix("10.30.0.0/24"), "a", false},
	{netip.MustParsePrefix("10.30.1.0/24"), "b", false},
	{netip.MustParsePrefix("10.30.100.0/24"), "a", true},
	{netip.MustParsePrefix("10.30.101.0/24"), "b", true},
}

// subnets returns the IDs in the order of the table.
func (s Site) subnets() []string { return slices.Concat(s.PrivateSubnets, s.PublicSubnets) }

// created has the ID of whatever a call has made.
type created struct {
	VPC    string `xml:"vpc>vpcId"`
	Subnet string `xml:"subnet>subnetId"`
	Group  string `xml:"groupId"`
	Policy string `xml:"CreatePolicyResult>Policy>Arn"`
	Zone   string `xml:"HostedZone>Id"`
}

func (m moto) plant() (s Site, err error) {
	create := func(service, action string, pairs ...string) (result created) {
		if err == nil {
			result, err = query[created](m, service, action, pairs...)
		}
		return result
	}
	s.Region = site.Region
	s.VPC = create(ec2, "CreateVpc", "CidrBlock", site.VPC.String()).VPC
	for _, subnet := range subnets {
		id := create(ec2, "CreateSubnet", "VpcId", s.VPC, "CidrBlock", subnet.cidr.String(), "AvailabilityZone", site.Region+subnet.zone).Subnet
		if subnet.public {
			create(ec2, "ModifySubnetAttribute", "SubnetId", id, "MapPublicIpOnLaunch.Value", "true")
			s.PublicSubnets = append(s.PublicSubnets, id)
		} else {
			s.PrivateSubnets = append(s.PrivateSubnets, id)
		}
	}
	s.SecurityGroup = create(ec2, "CreateSecurityGroup", "VpcId", s.VPC, "GroupName", "spare", "GroupDescription", "spare").Group
	s.Policy = create(iam, "CreatePolicy", "PolicyName", "lab-reader", "PolicyDocument",
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"*"}]}`).Policy
	if err != nil {
		return s, err
	}
	s.PublicZone, err = m.createZone(site.PublicZone, "")
	if err != nil {
		return s, err
	}
	s.PrivateZone, err = m.createZone(site.PrivateZone, s.VPC)
	return s, err
}

func (m moto) createZone(name, vpc string) (string, error) {
	body := fmt.Sprintf("<Name>%s</Name><CallerReference>%[1]s</CallerReference>"+
		"<HostedZoneConfig><Comment>lab</Comment><PrivateZone>%t</PrivateZone></HostedZoneConfig>", name, vpc != "")
	if vpc != "" {
		body += fmt.Sprintf("<VPC><VPCRegion>%s</VPCRegion><VPCId>%s</VPCId></VPC>", site.Region, vpc)
	}
	result, err := ask[created](m, route53, http.MethodPost, zonesPath, "text/xml", "<CreateHostedZoneRequest>"+body+"</CreateHostedZoneRequest>")
	return path.Base(result.Zone), err
}
