// Package policy is Slipway's CrossGuard pack. It judges resources, so it also covers programs that use the
// components directly.
//
// Every rule judges one resource as it is registered, since the engine runs a rule for a whole stack only after
// the update. What a cluster's settings decide is judged on a resource that every VM waits for.
package policy

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/connection"
)

// ProductionKey is the stack key that says whether the rules are mandatory.
const ProductionKey = "policy:production"

// Serve prints its port and answers the engine until ctx ends. The process must exit when it returns.
func Serve(ctx context.Context) error {
	ctx, stop := wait.WhileParentLives(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- policyx.Main(New) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

// stack is what the rules know besides a resource.
type stack struct {
	production bool
	// server and passwords are vCenter's, from the configuration and the environment.
	server    string
	passwords []string
}

func (s stack) level() policyx.EnforcementLevel {
	if s.production {
		return policyx.EnforcementLevelMandatory
	}
	return policyx.EnforcementLevelAdvisory
}

// New makes the pack for the stack of ctx.
func New(ctx *pulumi.Context) (policyx.PolicyPack, error) {
	stated, _ := ctx.GetConfig(ProductionKey)
	production, err := isProduction(ctx.Stack(), stated)
	if err != nil {
		return nil, err
	}
	keys := func(key string) string {
		value, _ := ctx.GetConfig(key)
		return value
	}
	s := stack{production: production, server: connection.Server(keys), passwords: connection.Passwords(keys)}
	return policyx.NewPolicyPack("slipway", semver.Version{Major: 1}, s.level(), policies(s))
}

func policies(s stack) []policyx.Policy {
	return []policyx.Policy{
		controlPlaneReplicas.of(s), controlPlaneSpread.of(s), deletionProtection.of(s),
		apiNotPublic.of(s), vCenterVerified.of(s),
		sealedDelivery.of(s), noSecretsInGuestinfo.of(s), noVCenterCredentials.of(s),
		requiredTags.of(s), approvedImages.of(s), approvedVersions.of(s),
		machineSize.of(s), newQuota().of(s),
	}
}

var productionName = regexp.MustCompile(`(?i)(?:^|[-_.])((?:non|not|pre)[-_.])?prod(?:uction)?\d*(?:$|[-_.])`)

// IsProductionName says whether a stack of that name is production unless ProductionKey says otherwise.
func IsProductionName(name string) bool {
	match := productionName.FindStringSubmatch(name)
	return match != nil && match[1] == ""
}

// isProduction goes by the stack's name unless ProductionKey is stated.
func isProduction(name, stated string) (bool, error) {
	if stated == "" {
		return IsProductionName(name), nil
	}
	production, err := strconv.ParseBool(stated)
	if err != nil {
		return false, fmt.Errorf("%s: is neither true nor false; write one of them, or remove the key to go by the stack's name", ProductionKey)
	}
	return production, nil
}
