//go:build linux

package main

import (
	"fmt"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/charts"
	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

func (l *lab) dnsCommand() *cobra.Command {
	set := command("set NAME ADDRESS...", "Answer a name with these addresses", 0, func(args []string) error {
		name := control.Name{Name: args[0]}
		for _, arg := range args[1:] {
			address, err := netip.ParseAddr(arg)
			if err != nil {
				return fmt.Errorf("%q is not an IP address", arg)
			}
			name.Addresses = append(name.Addresses, address)
		}
		return control.Tell(l.dir, "SetName", name)
	})
	set.Args = cobra.MinimumNArgs(2)
	return group("dns", "Change what the lab's DNS knows", set,
		command("remove NAME", "Forget a name", 1, func(args []string) error {
			return control.Tell(l.dir, "SetName", control.Name{Name: args[0]})
		}),
	)
}

func (l *lab) chartsCommand() *cobra.Command {
	resolveTo := func(addresses ...netip.Addr) func([]string) error {
		return func([]string) error {
			for _, host := range charts.Hosts() {
				if err := control.Tell(l.dir, "SetName", control.Name{Name: host, Addresses: addresses}); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return group("charts", "Take the chart repositories away, or bring them back",
		command("off", "Their names stop resolving", 0, resolveTo()),
		command("on", "Their names resolve again", 0, resolveTo(site.Charts)),
	)
}
