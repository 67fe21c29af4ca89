// Command newsite makes subnets in a VPC and a VM folder in vSphere, and builds a cluster in them. It reads the usual
// slipway:cluster, without an endpoint or a folder, and the key newsite:site.
package main

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/ec2"
	"github.com/pulumi/pulumi-vsphere/sdk/v4/go/vsphere"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/stacks"
)

type site struct {
	Region, VPC string
	// Subnets has a range for each availability zone.
	Subnets map[string]string
	// Clients are the ranges from which people and pipelines reach the API.
	Clients            []string
	Datacenter, Folder string
}

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	var s site
	if err := config.TryObject(ctx, "site", &s); err != nil {
		return err
	}
	cloud, err := aws.NewProvider(ctx, "cloud", &aws.ProviderArgs{Region: pulumi.String(s.Region)})
	if err != nil {
		return err
	}
	// Its server and account are the VSPHERE_* variables.
	vcenter, err := vsphere.NewProvider(ctx, "vcenter", nil)
	if err != nil {
		return err
	}
	subnets, err := s.newSubnets(ctx, cloud)
	if err != nil {
		return err
	}
	folder, err := s.newFolder(ctx, vcenter)
	if err != nil {
		return err
	}

	_, err = stacks.RunWith(ctx, components.ClusterArgs{
		Placement: &components.PlacementArgs{Datacenter: pulumi.String(s.Datacenter), Folder: folder.Path},
		Endpoint: &components.EndpointArgs{
			Type: components.EndpointAWS,
			AWS: &components.AWSArgs{
				VPC:      pulumi.String(s.VPC),
				Private:  true,
				Internal: &components.LoadBalancerArgs{Subnets: subnets, Ingress: []components.IngressRuleArgs{{CIDRs: s.Clients}}},
			},
		},
	}, pulumi.Providers(cloud, vcenter))
	return err
}

func (s site) newSubnets(ctx *pulumi.Context, cloud *aws.Provider) (ids pulumi.StringArray, err error) {
	for _, zone := range slices.Sorted(maps.Keys(s.Subnets)) {
		subnet, err := ec2.NewSubnet(ctx, zone, &ec2.SubnetArgs{
			VpcId:            pulumi.String(s.VPC),
			AvailabilityZone: pulumi.String(zone),
			CidrBlock:        pulumi.String(s.Subnets[zone]),
		}, pulumi.Provider(cloud))
		if err != nil {
			return nil, err
		}
		ids = append(ids, subnet.ID())
	}
	return ids, nil
}

func (s site) newFolder(ctx *pulumi.Context, vcenter *vsphere.Provider) (*vsphere.Folder, error) {
	datacenter, err := vsphere.LookupDatacenter(ctx, &vsphere.LookupDatacenterArgs{Name: &s.Datacenter}, pulumi.Provider(vcenter))
	if err != nil {
		return nil, err
	}
	return vsphere.NewFolder(ctx, "nodes", &vsphere.FolderArgs{
		Path:         pulumi.String(s.Folder),
		Type:         pulumi.String("vm"),
		DatacenterId: pulumi.String(datacenter.Id),
	}, pulumi.Provider(vcenter))
}
