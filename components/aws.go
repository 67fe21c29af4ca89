package components

import (
	"cmp"
	"maps"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/awsinfra"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// AWSCredentials say how to sign in to AWS. Left out, they come from an AWS provider in the resource options or
// else the stack's aws:* keys, and then from AWS's usual chain, of which nothing is written to state.
type AWSCredentials = balancer.AWS

// AWS says how to reach AWS. Only the endpoint type aws and Spec.IAM need it.
type AWS struct {
	// Region defaults to aws:region, then AWS_REGION, then AWS_DEFAULT_REGION. It cannot change.
	Region      string
	Credentials AWSCredentials

	account *account
}

func (a AWS) complete(keys account, cluster Spec) (AWS, Problems) {
	// A driver of the program's own may have target groups.
	if !cluster.UsesAWS() && !cluster.Endpoint.Traits().NeedsDriver {
		return AWS{}, nil
	}
	a.account = &keys
	if keys.isUnknown() {
		a.Region = cmp.Or(a.Region, spec.Unknown)
		return a, nil
	}
	problems := spec.CheckPlain(keys.isEncrypted, connection.RegionKey)
	region, noRegion := connection.AWSRegion(a.Region, keys.Get)
	if cluster.UsesAWS() {
		problems = append(problems, noRegion...)
	}
	credentials, mistakes := connection.AWSCredentials(a.Credentials, keys.Get)
	a.Region, a.Credentials, problems = region, credentials, append(problems, mistakes...)
	return a, problems
}

// forPlugin configures a provider of our own, so that it and the lifecycle provider are the same principal.
func (a AWS) forPlugin(ctx *pulumi.Context) *aws.ProviderArgs {
	stated := func(key, value string) pulumi.StringPtrInput {
		if value == "" {
			return nil
		}
		return a.account.asGiven("aws:"+key, value)
	}
	c := a.Credentials
	// The SDK makes the keys and the token secrets.
	args := &aws.ProviderArgs{
		Region: pulumi.String(a.Region), Profile: stated("profile", c.Profile),
		AccessKey: stated("accessKey", c.AccessKey), SecretKey: stated("secretKey", c.SecretKey), Token: stated("token", c.Token),
	}
	if c.RoleARN == "" {
		return args
	}
	role := aws.ProviderAssumeRoleArgs{
		RoleArn: pulumi.String(c.RoleARN), ExternalId: stated("assumeRole", c.ExternalID), SessionName: stated("assumeRole", c.SessionName),
	}
	args.AssumeRole = role
	if c.ExternalID != "" || ctx.IsConfigSecret(connection.AssumeRoleKey) {
		args.AssumeRole = pulumi.ToSecret(role.ToProviderAssumeRolePtrOutput()).(aws.ProviderAssumeRolePtrOutput)
	}
	return args
}

// connectAWS declares a provider, unless the caller has brought one.
func (f *Foundation) connectAWS(ctx *pulumi.Context, name string, access AWS) error {
	resources, err := f.storedResources()
	if err != nil {
		return err
	}
	f.awsRecorded = awsinfra.RecordedIn(maps.Keys(resources))
	if recovered, err := f.isRecovered(); err != nil {
		return err
	} else if recovered {
		f.awsRecorded = f.awsRecorded.AfterRecovery()
	}
	f.aws = access.account.provider
	if f.aws == nil {
		// The ClusterIdentity refuses another region, which would replace the provider and all that it made.
		f.aws, err = aws.NewProvider(ctx, name, access.forPlugin(ctx), pulumi.Parent(f), pulumi.DependsOn([]pulumi.Resource{f.clusterIdentity}))
	}
	return err
}

func (f *Foundation) declareIAM(ctx *pulumi.Context, name, region string) (err error) {
	publicKey := pulumix.ApplyErr(f.clusterIdentity.Identity, func(encoded string) (string, error) {
		identity, err := pki.DecodeIdentity(encoded)
		return identity.ServiceAccount.Public, err
	})
	f.IAMRoles, f.iam, err = awsinfra.NewIAM(ctx, name, awsinfra.IAMArgs{
		Cluster: f.Spec, ClusterID: f.clusterIdentity.ClusterID, Recorded: f.awsRecorded, Region: region,
		PublicKey: pulumi.Unsecret(publicKey.Untyped()).(pulumi.StringOutput),
	}, pulumi.Parent(f), pulumi.Provider(f.aws), pulumi.DependsOn(f.ready))
	return err
}
