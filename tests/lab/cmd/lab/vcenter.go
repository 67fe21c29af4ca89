//go:build linux

package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

func (l *lab) vcenterCommand() *cobra.Command {
	timed := func(verb, short, method string) *cobra.Command {
		return command(verb+" DURATION", short, 1, func(args []string) error {
			d, err := time.ParseDuration(args[0])
			if err != nil || d < 0 {
				return fmt.Errorf("%q is not a duration such as 90s", args[0])
			}
			return control.Tell(l.dir, method, d)
		})
	}
	return group("vcenter", "Make vCenter misbehave, or measure it",
		report(l, "load", "Print the requests and the most concurrent clones since the last time", "TakeLoad", func(load vcenter.Load) []string {
			rows := []string{fmt.Sprint("clones at once\t", load.Clones)}
			for _, agent := range slices.Sorted(maps.Keys(load.Calls)) {
				rows = append(rows, fmt.Sprint("calls by ", agent, "\t", load.Calls[agent]))
			}
			return rows
		}),
		timed("away", "Refuse connections from now on for a while; 0 ends it", "Away"),
		timed("clone-delay", "Make every later clone take this long", "CloneDelay"),
		command("drop-sessions", "Log every client out", 0, func([]string) error {
			return control.Tell(l.dir, "DropSessions", control.None{})
		}),
		command("renew-certificate", "Serve a new self-signed certificate", 0, func([]string) error {
			return control.Tell(l.dir, "RenewCertificate", control.None{})
		}),
		command("hide-guest-keys on|off", "Keep what guests write from now on out of the API", 1, func(args []string) error {
			if args[0] != "on" && args[0] != "off" {
				return fmt.Errorf("%q is neither on nor off", args[0])
			}
			return control.Tell(l.dir, "HideGuestKeys", args[0] == "on")
		}),
	)
}
