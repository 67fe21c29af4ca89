// Package nlb keeps a cluster's machines in the target groups of AWS's network load balancers.
package nlb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// Client is a balancer.Balancer over target groups.
type Client struct {
	api    *elb.Client
	groups []group
	limits limits
	// leaving makes the look at the other targets and the deregistration one step. Otherwise two
	// addresses could each leave on the strength of the other.
	leaving sync.Mutex
}

var _ balancer.Balancer = (*Client)(nil)

type limits struct {
	request time.Duration // for one answer
	change  time.Duration // for outlasting throttling and faults
	relief  time.Duration // for a new target to come into use
	drain   time.Duration // AWS's longest deregistration delay, and a margin
	pace    time.Duration // added between the looks of a long wait, since the account shares one rate limit
}

// New makes no request.
func New(ctx context.Context, access balancer.AWS, groups []balancer.TargetGroup) (*Client, error) {
	c := &Client{limits: limits{
		request: 30 * time.Second,
		change:  5 * time.Minute,
		relief:  10 * time.Minute,
		drain:   70 * time.Minute,
		pace:    4 * time.Second,
	}}
	for _, g := range groups {
		parsed, err := arn.Parse(g.ARN)
		path := strings.Split(parsed.Resource, "/")
		if err != nil || parsed.Region == "" || len(path) != 3 || path[0] != "targetgroup" {
			return nil, fmt.Errorf("%q is not the ARN of a target group", g.ARN)
		}
		c.groups = append(c.groups, group{TargetGroup: g, name: path[1], region: parsed.Region})
	}
	if len(c.groups) == 0 {
		return c, nil
	}
	settings, err := load(ctx, access, c.groups[0].region)
	if err != nil {
		return nil, err
	}
	c.api = elb.NewFromConfig(settings)
	return c, nil
}

func load(ctx context.Context, access balancer.AWS, region string) (aws.Config, error) {
	if (access.AccessKey == "") != (access.SecretKey == "") {
		return aws.Config{}, errors.New("AWS's access key and secret key go together; set both or neither")
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(region),
		config.WithSharedConfigProfile(access.Profile),
		// The mode auto would ask the instance metadata service at once.
		config.WithDefaultsMode(aws.DefaultsModeStandard),
		// The callers retry, up to a deadline instead of a count.
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
	}
	if access.AccessKey != "" {
		keys := credentials.NewStaticCredentialsProvider(access.AccessKey, access.SecretKey, access.Token)
		options = append(options, config.WithCredentialsProvider(keys))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("loading AWS's settings: %w", err)
	}
	settings.Credentials = explained{settings.Credentials}
	if access.RoleARN != "" {
		role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), access.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(access.SessionName, "slipway")
			if access.ExternalID != "" {
				o.ExternalID = &access.ExternalID
			}
		})
		settings.Credentials = aws.NewCredentialsCache(role, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	}
	return settings, nil
}

func (c *Client) groupsOf(pool string) []group {
	var groups []group
	for _, g := range c.groups {
		if g.Pool == pool {
			groups = append(groups, g)
		}
	}
	return groups
}
