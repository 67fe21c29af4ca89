package awsinfra

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// IAMArgs describe a cluster that has the block iam.
type IAMArgs struct {
	Cluster   spec.Cluster
	ClusterID pulumi.StringOutput
	Recorded  Recorded
	// Region is the provider's, where the bucket is made.
	Region string
	// PublicKey verifies the service account tokens. It is RSA, in PKIX form and PEM.
	PublicKey pulumi.StringOutput
}

type iamScope struct {
	scope
	args   IAMArgs
	issuer string
}

// NewIAM declares the issuer and the roles that trust it, with opts on each resource. The ARNs have the keys of iam.roles.
func NewIAM(
	ctx *pulumi.Context, name string, args IAMArgs, opts ...pulumi.ResourceOption,
) (roleARNs pulumi.StringMapOutput, resources []pulumi.Resource, err error) {
	settings := args.Cluster.IAM
	common, err := newScope(ctx, name, args.ClusterID, args.Recorded, opts)
	if err != nil {
		return pulumi.StringMapOutput{}, nil, err
	}
	s := iamScope{scope: common, args: args, issuer: Issuer(settings.Bucket, args.Region)}
	s.tags = tagsOf(settings.Tags, args.Cluster.Name, args.ClusterID)
	provider, err := s.identityProvider()
	if err != nil {
		return pulumi.StringMapOutput{}, nil, err
	}
	arns := pulumi.StringMap{}
	for key, role := range settings.Roles {
		arns[key], err = s.role(key, role, provider)
		if err != nil {
			return pulumi.StringMapOutput{}, nil, fmt.Errorf("iam.roles.%s: %w", key, err)
		}
	}
	return arns.ToStringMapOutput(), s.declared, nil
}

// role declares one with its policies, and returns its ARN.
func (s *iamScope) role(key string, settings spec.IAMRole, provider *iam.OpenIdConnectProvider) (pulumi.StringInput, error) {
	name, roleName := s.name+"-"+key, pulumi.String(s.args.Cluster.Name+"-"+key)
	trust := deriveErr(provider.Arn, func(arn string) (string, error) { return trustPolicy(arn, s.issuer, settings.ServiceAccounts) })
	role, err := iam.NewRole(s.ctx, name, &iam.RoleArgs{
		Name:                roleName,
		AssumeRolePolicy:    trust,
		PermissionsBoundary: optional(settings.PermissionsBoundary),
		Tags:                s.tags,
	}, s.options(s.importOrphan("Role", name, roleName, s.findRole))...)
	if err != nil {
		return nil, err
	}
	s.keep(role)

	for _, arn := range sortedSet(settings.Policies) {
		// Named by position, a moved policy would be attached anew and then detached. "::" separates a URN's parts.
		attachment, err := iam.NewRolePolicyAttachment(s.ctx, name+"-"+strings.ReplaceAll(arn, "::", ":"),
			&iam.RolePolicyAttachmentArgs{Role: role.Name, PolicyArn: pulumi.String(arn)}, s.options()...)
		if err != nil {
			return nil, err
		}
		s.keep(attachment)
	}
	if len(settings.Policy) > 0 {
		document, err := json.Marshal(settings.Policy)
		if err != nil {
			return nil, err
		}
		inline, err := iam.NewRolePolicy(s.ctx, name,
			&iam.RolePolicyArgs{Role: role.Name, Name: pulumi.String("slipway"), Policy: pulumi.ToSecret(string(document))}, s.options()...)
		if err != nil {
			return nil, err
		}
		s.keep(inline)
	}
	return role.Arn, nil
}
