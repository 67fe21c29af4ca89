package nlb

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/slipway/slipway/internal/endpoint/balancer"
)

type group struct {
	balancer.TargetGroup
	name, region string
}

func (g group) inRegion(o *elb.Options) { o.Region = g.region }

type target struct {
	// description is AWS's own. With another port or zone, a deregistration succeeds and does nothing.
	description types.TargetDescription
	address     netip.Addr
	state       types.TargetHealthStateEnum
	reason      types.TargetHealthReasonEnum
}

// registered is false once a target has been told to leave.
func (t target) registered() bool {
	return t.state != types.TargetHealthStateEnumDraining && t.state != types.TargetHealthStateEnumUnhealthyDraining &&
		t.reason != types.TargetHealthReasonEnumNotRegistered
}

func (t target) String() string {
	text := fmt.Sprintf("%s is %s", aws.ToString(t.description.Id), t.state)
	if t.reason != "" {
		text += fmt.Sprintf(" (%s)", t.reason)
	}
	return text
}

func (c *Client) describe(ctx context.Context, g group) ([]target, error) {
	ctx, cancel := context.WithTimeout(ctx, c.limits.request)
	defer cancel()
	answer, err := c.api.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &g.ARN}, g.inRegion)
	if err != nil {
		return nil, explain("DescribeTargetHealth", g, err)
	}
	var targets []target
	for _, found := range answer.TargetHealthDescriptions {
		if found.Target == nil || found.TargetHealth == nil {
			return nil, fmt.Errorf("target group %s: AWS described a target only in part", g.name)
		}
		address, err := netip.ParseAddr(aws.ToString(found.Target.Id))
		if err != nil {
			return nil, explain("DescribeTargetHealth", g, fmt.Errorf("its target type is not ip: %w", err))
		}
		targets = append(targets, target{*found.Target, address, found.TargetHealth.State, found.TargetHealth.Reason})
	}
	return targets, nil
}

// register leaves the port out, which stands for the group's own.
func (c *Client) register(ctx context.Context, g group, addresses ...netip.Addr) error {
	input := &elb.RegisterTargetsInput{TargetGroupArn: &g.ARN}
	for _, address := range addresses {
		description := types.TargetDescription{Id: new(address.String())}
		if g.OutsideVPC {
			description.AvailabilityZone = new("all")
		}
		input.Targets = append(input.Targets, description)
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.request)
	defer cancel()
	_, err := c.api.RegisterTargets(ctx, input, g.inRegion)
	return explain("RegisterTargets", g, err)
}

func (c *Client) deregister(ctx context.Context, g group, targets []target) error {
	if len(targets) == 0 {
		return nil
	}
	input := &elb.DeregisterTargetsInput{TargetGroupArn: &g.ARN}
	for _, t := range targets {
		input.Targets = append(input.Targets, t.description)
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.request)
	defer cancel()
	_, err := c.api.DeregisterTargets(ctx, input, g.inRegion)
	return explain("DeregisterTargets", g, err)
}
