// Package policy is Slipway's CrossGuard pack. It judges resources, so it also covers programs that use the
// components directly.
//
// Every rule judges one resource as it is registered, since the engine runs a rule for a whole stack only after
// the update. What a cluster's settings decide is judged on a resource that every VM waits for.
package policy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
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
	level policyx.EnforcementLevel
	// server and passwords are vCenter's, from the configuration and the environment.
	server    string
	passwords []string
}

// New makes the pack for the stack of ctx.
func New(ctx *pulumi.Context) (policyx.PolicyPack, error) {
	stated, _ := ctx.GetConfig(ProductionKey)
	production, err := isProduction(ctx.Stack(), stated)
	if err != nil {
		return nil, err
	}
	password, _ := ctx.GetConfig("vsphere:password")
	server, _ := ctx.GetConfig(spec.ServerField)
	s := stack{
		level:  policyx.EnforcementLevelAdvisory,
		server: cmp.Or(server, os.Getenv(spec.ServerVariable)), passwords: []string{password, os.Getenv(spec.PasswordVariable)},
	}
	if production {
		s.level = policyx.EnforcementLevelMandatory
	}
	return policyx.NewPolicyPack("slipway", semver.Version{Major: 1}, s.level, []policyx.Policy{
		controlPlaneReplicas.of(s), controlPlaneSpread.of(s), deletionProtection.of(s),
		apiNotPublic.of(s), vCenterVerified.of(s),
		sealedDelivery.of(s), noSecretsInGuestinfo.of(s), noVCenterCredentials.of(s),
		requiredTags.of(s), approvedImages.of(s), approvedVersions.of(s),
		machineSize.of(s), quota.of(s),
	})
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
