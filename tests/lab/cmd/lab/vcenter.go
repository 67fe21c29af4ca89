//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

func (l *lab) vcenterCommand() *cobra.Command {
	timed := func(verb, short, method string) *cobra.Command {
		return command(verb+" DURATION", short, 1, func(args []string) error {
			d, err := parseSpan(args[0])
			if err != nil {
				return err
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
		timed("lag", "Show what guests write from now on this much later", "Lag"),
		command("busy FRACTION DURATION", "Make this share of reconfigurations find a running VM busy for so long", 2, l.setBusy),
		l.grantCommand(),
		listing(l, "refusals", "List the privileges that "+vcenter.LeastUser+" has lacked since the last grant", "Refusals",
			"CALL\tOBJECT\tPRIVILEGE", func(r vcenter.Refusal) string { return r.Call + "\t" + r.Object + "\t" + r.Privilege }),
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

func parseSpan(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90s", text)
	}
	return d, nil
}

func (l *lab) setBusy(args []string) error {
	fraction, err := strconv.ParseFloat(args[0], 64)
	if inRange := 0 <= fraction && fraction <= 1; err != nil || !inRange {
		return fmt.Errorf("%q is not a fraction from 0 to 1", args[0])
	}
	spell, err := parseSpan(args[1])
	if err != nil {
		return err
	}
	return control.Tell(l.dir, "Busy", vcenter.Busy{Fraction: fraction, Spell: spell})
}

func (l *lab) grantCommand() *cobra.Command {
	var standalone bool
	short := "Give " + vcenter.LeastUser + ` exactly the role in what "slipway doctor --json" prints, from standard input`
	cmd := command("grant", short, 0, func([]string) error {
		var printed struct {
			Role []vcenter.Grant `json:"role"`
		}
		if err := json.NewDecoder(os.Stdin).Decode(&printed); err != nil {
			return fmt.Errorf("read the role from standard input: %w", err)
		}
		if printed.Role == nil {
			return errors.New(`the input has no list "role"; to take every permission away, give {"role": []}`)
		}
		return control.Tell(l.dir, "Grant", control.Role{Grants: printed.Role, Standalone: standalone})
	})
	cmd.Flags().BoolVar(&standalone, "standalone", false, "on the standalone host")
	return cmd
}
