package awsinfra

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
	"github.com/slipway/slipway/internal/testutil/must"
)

const issuerHost = "prod-id.s3.eu-west-2.amazonaws.com"

func publicKey(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must.Succeed(t, err)
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	must.Succeed(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func declareIAM(t *testing.T, key string, edit func(*spec.IAM)) (*account, map[string]string) {
	t.Helper()
	settings := &spec.IAM{Bucket: "prod-id", Tags: map[string]string{"team": "platform"}, Roles: map[string]spec.IAMRole{
		"bare": {ServiceAccounts: []string{"apps/web"}},
		"dns": {
			ServiceAccounts:     []string{"kube-system/external-dns", "certs/cert-manager"},
			Policies:            []string{"arn:aws:iam::aws:policy/ReadOnlyAccess", "arn:aws:iam::123456789012:policy/dns"},
			Policy:              spec.Values{"Version": "2012-10-17", "Statement": []spec.Values{{"Action": "route53:GetChange"}}},
			PermissionsBoundary: "arn:aws:iam::123456789012:policy/boundary",
		},
	}}
	edit(settings)
	var arns pulumi.StringMapOutput
	var resources []pulumi.Resource
	a := run(t, func(ctx *pulumi.Context, provider pulumi.ProviderResource) (err error) {
		arns, resources, err = NewIAM(ctx, "c", IAMArgs{
			Cluster: spec.Cluster{Name: "prod", IAM: settings}, ClusterID: known(clusterID), Region: "eu-west-2", PublicKey: known(key),
		}, pulumi.Provider(provider))
		return err
	})
	if len(resources) != len(a.declared) {
		t.Errorf("got %d resources of %d", len(resources), len(a.declared))
	}
	return a, await(t, arns).Value.(map[string]string)
}

func TestOnlyTheIssuersDocumentsArePublic(t *testing.T) {
	key := publicKey(t)
	a, _ := declareIAM(t, key, func(*spec.IAM) {})
	discovery, err := issuer.Discovery("https://" + issuerHost)
	must.Succeed(t, err)
	keys, err := issuer.Keys(key)
	must.Succeed(t, err)

	a.has("BucketV2 c-prod-id", `{"bucket": "prod-id", "acl": null, "forceDestroy": null}`)
	a.has("BucketPublicAccessBlock c-prod-id", `{"bucket": "prod-id", "blockPublicAcls": true, "ignorePublicAcls": true,
		"blockPublicPolicy": false, "restrictPublicBuckets": false}`)
	a.has("BucketPolicy c-prod-id", `{"bucket": "prod-id", "policy": {"Version": "2012-10-17", "Statement": [{
		"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "s3:GetObject",
		"Resource": ["arn:c-prod-id/.well-known/openid-configuration", "arn:c-prod-id/openid/v1/jwks"]}]}}`)
	a.has("BucketObjectv2 c-prod-id-discovery", `{"key": ".well-known/openid-configuration", "content": `+discovery+`}`)
	a.has("BucketObjectv2 c-prod-id-keys", `{"key": "openid/v1/jwks", "content": `+keys+`}`)
	objects := a.keys("BucketObjectv2")
	for _, object := range objects {
		a.has(object, `{"bucket": "prod-id", "contentType": "application/json", "acl": null}`)
	}
	a.has("OpenIdConnectProvider c-prod-id", `{"url": "https://`+issuerHost+`", "clientIdLists": ["sts.amazonaws.com"]}`)
	a.waitsFor("BucketPolicy c-prod-id", "BucketPublicAccessBlock c-prod-id")
	a.waitsFor("OpenIdConnectProvider c-prod-id", append(objects, "BucketPolicy c-prod-id")...)
	for _, key := range slices.Concat(objects, a.keys("BucketV2"), a.keys("OpenId"), a.keys("Role ")) {
		a.has(key, tags)
	}
}

func TestRoles(t *testing.T) {
	key := publicKey(t)
	a, arns := declareIAM(t, key, func(*spec.IAM) {})
	if !maps.Equal(arns, map[string]string{"bare": "arn:c-bare", "dns": "arn:c-dns"}) {
		t.Errorf("got the ARNs %v", arns)
	}
	same(t, a.keys("Role"), "Role c-bare", "Role c-dns", "RolePolicy c-dns",
		"RolePolicyAttachment c-dns-arn:aws:iam:123456789012:policy/dns", "RolePolicyAttachment c-dns-arn:aws:iam:aws:policy/ReadOnlyAccess")
	a.has("Role c-bare", `{"name": "prod-bare", "permissionsBoundary": null}`)
	a.has("Role c-dns", `{"name": "prod-dns", "permissionsBoundary": "arn:aws:iam::123456789012:policy/boundary",
		"assumeRolePolicy": {"Version": "2012-10-17", "Statement": [{
			"Effect": "Allow", "Principal": {"Federated": "arn:c-prod-id"}, "Action": "sts:AssumeRoleWithWebIdentity",
			"Condition": {"StringEquals": {
				"`+issuerHost+`:aud": ["sts.amazonaws.com"],
				"`+issuerHost+`:sub": ["system:serviceaccount:certs:cert-manager", "system:serviceaccount:kube-system:external-dns"]}}}]}}`)
	a.has("RolePolicy c-dns",
		`{"role": "prod-dns", "name": "slipway", "policy": {"Version": "2012-10-17", "Statement": [{"Action": "route53:GetChange"}]}}`)
	a.has("RolePolicyAttachment c-dns-arn:aws:iam:aws:policy/ReadOnlyAccess",
		`{"role": "prod-dns", "policyArn": "arn:aws:iam::aws:policy/ReadOnlyAccess"}`)

	reordered, _ := declareIAM(t, key, func(settings *spec.IAM) {
		slices.Reverse(settings.Roles["dns"].Policies)
		slices.Reverse(settings.Roles["dns"].ServiceAccounts)
	})
	same(t, reordered.changesFrom(a))
}

func TestObjectsStayWithinTenTags(t *testing.T) {
	a, arns := declareIAM(t, publicKey(t), func(settings *spec.IAM) {
		settings.Roles = nil
		for i := range 8 {
			settings.Tags[fmt.Sprint("tag", i)] = "x"
		}
	})
	a.has("BucketObjectv2 c-prod-id-keys", `{"tags": {"slipway:cluster": "prod", "slipway:cluster-id": "`+clusterID+`"}}`)
	if got := len(a.declared["BucketV2 c-prod-id"].Inputs["tags"].ObjectValue()); got != 11 || len(arns) != 0 {
		t.Errorf("got %d tags on the bucket and the roles %v, want 11 and none", got, arns)
	}
}
