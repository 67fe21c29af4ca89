package awsinfra

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/iam"
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/s3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
)

// mostObjectTags is S3's limit for an object. Everything else takes fifty.
const mostObjectTags = 10

// otherDomains has, by the prefix of their regions, the partitions that are not under amazonaws.com.
var otherDomains = map[string]string{
	"cn-":      "amazonaws.com.cn",
	"eusc-":    "amazonaws.eu",
	"eu-isoe-": "cloud.adc-e.uk",
	"us-iso-":  "c2s.ic.gov",
	"us-isob-": "sc2s.sgov.gov",
	"us-isof-": "csp.hci.ic.gov",
}

// Issuer is the URL under which a bucket serves its documents.
func Issuer(bucket, region string) string {
	domain := "amazonaws.com"
	for prefix, other := range otherDomains {
		if strings.HasPrefix(region, prefix) {
			domain = other
		}
	}
	return fmt.Sprintf("https://%s.s3.%s.%s", bucket, region, domain)
}

// identityProvider publishes the issuer's documents, and makes the issuer known to IAM.
func (s *iamScope) identityProvider() (*iam.OpenIdConnectProvider, error) {
	// Another bucket is another issuer. Under new logical names, the old one stays until the update ends.
	name := s.name + "-" + s.args.Cluster.IAM.Bucket
	bucket, err := s.publicBucket(name)
	if err != nil {
		return nil, err
	}
	discovery, err := issuer.Discovery(s.issuer)
	if err != nil {
		return nil, err
	}
	if err := s.publish(name+"-discovery", bucket, issuer.DiscoveryPath, pulumi.String(discovery)); err != nil {
		return nil, err
	}
	if err := s.publish(name+"-keys", bucket, issuer.KeysPath, deriveErr(s.args.PublicKey, issuer.Keys)); err != nil {
		return nil, err
	}
	orphan := s.importOrphan("OpenIdConnectProvider", name, pulumi.String(s.issuer), s.findIdentityProvider)
	provider, err := iam.NewOpenIdConnectProvider(s.ctx, name, &iam.OpenIdConnectProviderArgs{
		Url: pulumi.String(s.issuer), ClientIdLists: pulumi.ToStringArray([]string{audience}), Tags: s.tags,
		// IAM visits the issuer, so the documents must be there and readable.
	}, s.options(after(s.declared...), orphan)...)
	if err != nil {
		return nil, err
	}
	s.keep(provider)
	return provider, nil
}

func (s *iamScope) publicBucket(name string) (*s3.BucketV2, error) {
	bucketName := pulumi.String(s.args.Cluster.IAM.Bucket)
	orphan := s.importOrphan("BucketV2", name, bucketName, s.findBucket)
	bucket, err := s3.NewBucketV2(s.ctx, name, &s3.BucketV2Args{Bucket: bucketName, Tags: s.tags}, s.options(orphan)...)
	if err != nil {
		return nil, err
	}
	block, err := s3.NewBucketPublicAccessBlock(s.ctx, name, &s3.BucketPublicAccessBlockArgs{
		Bucket:          bucket.Bucket,
		BlockPublicAcls: pulumi.Bool(true), IgnorePublicAcls: pulumi.Bool(true),
		BlockPublicPolicy: pulumi.Bool(false), RestrictPublicBuckets: pulumi.Bool(false),
	}, s.options()...)
	if err != nil {
		return nil, err
	}
	// A new bucket refuses a public policy until its block allows one.
	access, err := s3.NewBucketPolicy(s.ctx, name,
		&s3.BucketPolicyArgs{Bucket: bucket.Bucket, Policy: deriveErr(bucket.Arn, publicDocuments)},
		s.options(after(block))...)
	if err != nil {
		return nil, err
	}
	s.keep(bucket, block, access)
	return bucket, nil
}

func (s *iamScope) publish(name string, bucket *s3.BucketV2, path string, content pulumi.StringInput) error {
	tags := s.tags
	if len(tags) > mostObjectTags {
		tags = tagsOf(nil, s.args.Cluster.Name, s.args.ClusterID)
	}
	object, err := s3.NewBucketObjectv2(s.ctx, name, &s3.BucketObjectv2Args{
		Bucket: bucket.Bucket, Key: pulumi.String(strings.TrimPrefix(path, "/")),
		Content: content, ContentType: pulumi.String("application/json"), Tags: tags,
	}, s.options()...)
	if err != nil {
		return err
	}
	s.keep(object)
	return nil
}
