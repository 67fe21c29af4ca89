package connection

import (
	"cmp"
	"encoding/json"
	"os"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// The stack keys that say how to reach AWS.
const (
	RegionKey     = "aws:region"
	ProfileKey    = "aws:profile"
	AccessKeyKey  = "aws:accessKey"
	SecretKeyKey  = "aws:secretKey"
	TokenKey      = "aws:token"
	AssumeRoleKey = "aws:assumeRole"
)

// AWSRegion takes a program's argument, which may be empty. Its problem matters only to a cluster that has something in AWS.
func AWSRegion(argument string, keys Keys) (region string, problems spec.Problems) {
	region = cmp.Or(argument, keys(RegionKey), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if region == "" {
		problems.Add(RegionKey, "is not set", "run `pulumi config set aws:region`, or set AWS_REGION")
	}
	return region, problems
}

// AWSCredentials takes a program's credentials whole, or else the stack's. What both leave out comes from AWS's usual chain,
// which each provider reads for itself, so that it never reaches state.
func AWSCredentials(argument balancer.AWS, keys Keys) (credentials balancer.AWS, problems spec.Problems) {
	credentials = argument
	if credentials == (balancer.AWS{}) {
		var role struct{ RoleARN, ExternalID, SessionName string }
		if text := keys(AssumeRoleKey); text != "" {
			if err := json.Unmarshal([]byte(text), &role); err != nil || role.RoleARN == "" {
				problems.Add(AssumeRoleKey, "is not a mapping with a roleArn", "run `pulumi config set --path aws:assumeRole.roleArn`")
			}
		}
		credentials = balancer.AWS{
			Profile: keys(ProfileKey), AccessKey: keys(AccessKeyKey), SecretKey: keys(SecretKeyKey), Token: keys(TokenKey),
			RoleARN: role.RoleARN, ExternalID: role.ExternalID, SessionName: role.SessionName,
		}
	}
	if (credentials.AccessKey == "") != (credentials.SecretKey == "") {
		problems.Add(SecretKeyKey, "and aws:accessKey go together", "set both, with `pulumi config set --secret`, or neither")
	}
	return credentials, problems
}
