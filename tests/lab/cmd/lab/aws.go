//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/cloud"
	"github.com/slipway/slipway/tests/lab/internal/control"
)

func (l *lab) awsCommand() *cobra.Command {
	return group("aws", "Look into the lab's AWS, or slow it",
		command("lag DURATION", "Keep each target that is registered from now on out of service for this long", 1, func(args []string) error {
			lag, err := time.ParseDuration(args[0])
			if err != nil || lag < 0 {
				return fmt.Errorf("%q is not a duration such as 150s", args[0])
			}
			return control.Tell(l.dir, "RegistrationLag", lag)
		}),
		report(l, "site", "Print the IDs of what the account starts with", "AWSSite", func(s cloud.Site) []string {
			return []string{
				"region\t" + s.Region, "vpc\t" + s.VPC,
				"privateSubnets\t" + strings.Join(s.PrivateSubnets, " "), "publicSubnets\t" + strings.Join(s.PublicSubnets, " "),
				"securityGroup\t" + s.SecurityGroup, "publicZone\t" + s.PublicZone, "privateZone\t" + s.PrivateZone, "policy\t" + s.Policy,
			}
		}),
		listing(l, "resources", "List what the account holds besides", "AWSResources", "KIND\tNAME\tID", func(r cloud.Resource) string {
			return fmt.Sprintf("%s\t%s\t%s", r.Kind, r.Name, r.ID)
		}),
		listing(l, "calls", "List the distinct API calls so far", "AWSCalls", "ACTION", func(call string) string { return call }),
	)
}
