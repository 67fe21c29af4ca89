// Package balancer has what the clients of load balancers share with the lifecycle that drives them.
package balancer

import (
	"context"
	"net/netip"
	"time"
)

// Members are a cluster's machines as a balancer should see them.
type Members struct {
	// Serving has, by pool, the addresses that must be behind the balancer.
	Serving map[string][]netip.Addr
	// Passing has those of machines that are joining or leaving, which are left as they are.
	Passing map[string][]netip.Addr
}

// Balancer is one whose members are set through an API. Every method is safe for concurrent use, reads the
// live state first, and can be repeated. A pool that the balancer does not serve is no error.
type Balancer interface {
	// Admit puts an address behind the balancer. It does not wait for the health check.
	Admit(ctx context.Context, pool string, address netip.Addr) error
	// Withdraw returns once the balancer sends no new connection to the address.
	Withdraw(ctx context.Context, pool string, address netip.Addr, progress func(string)) error
	// Drifted tells whether Sync would change anything.
	Drifted(ctx context.Context, members Members) (bool, error)
	// Sync admits every serving address, and takes out those that are neither serving nor passing.
	Sync(ctx context.Context, members Members) error
}

// Slow is a Balancer that may take minutes to use an address that it has admitted.
type Slow interface {
	// AwaitAdmitted returns once the balancer would send connections to the address if it had no healthy member.
	AwaitAdmitted(ctx context.Context, pool string, address netip.Addr, progress func(string)) error
}

// TargetGroup is one of AWS's, with IP targets.
type TargetGroup struct {
	ARN string `json:"arn"`
	// Pool names the machines that are its targets.
	Pool string `json:"pool"`
	// API marks a group that serves the Kubernetes API, and so must never be left without a healthy target.
	API bool `json:"api,omitempty"`
	// OutsideVPC marks a group whose targets are in none of the subnets of its VPC, so that AWS cannot tell their zone.
	OutsideVPC bool `json:"outsideVpc,omitempty"`
}

// Commands set the members of a balancer that Slipway has no client for. Each is a program and its arguments.
type Commands struct {
	List     []string `json:"list"`
	Admit    []string `json:"admit"`
	Withdraw []string `json:"withdraw"`
	// Pools are those whose machines are members.
	Pools []string `json:"pools"`
	// Env is added to the commands' environment. Its values may be secret.
	Env map[string]string `json:"env,omitempty"`
	// Dir is the program's working directory.
	Dir string `json:"dir"`
	// Timeout bounds each command, and each wait for the list to change.
	Timeout time.Duration `json:"timeout"`
}

// AWS says how to sign in. What it leaves out comes from AWS's usual chain.
type AWS struct {
	Profile   string `json:"profile,omitempty"`
	AccessKey string `json:"accessKey,omitempty"`
	SecretKey string `json:"secretKey,omitempty"`
	Token     string `json:"token,omitempty"`
	// RoleARN is assumed with whatever the rest gives.
	RoleARN     string `json:"roleArn,omitempty"`
	ExternalID  string `json:"externalId,omitempty"`
	SessionName string `json:"sessionName,omitempty"`
}
