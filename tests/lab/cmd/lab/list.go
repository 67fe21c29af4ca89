//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

func (l *lab) listCommands() []*cobra.Command {
	return []*cobra.Command{
		listing(l, "vms", "List the VMs", "VMs", "NAME\tPOWER\tBOOTS\tADDRESSES", func(vm vcenter.VM) string {
			return fmt.Sprintf("%s\t%s\t%d\t%s", vm.Name, vm.PowerState, vm.Boots, strings.Join(vm.Addresses, " "))
		}),
		listing(l, "guestinfo", "List every guestinfo value ever written", "Guestinfo", "VM\tKEY\tVALUE", func(w vcenter.Write) string {
			return fmt.Sprintf("%s\t%s\t%.60q", w.VM, w.Key, w.Value)
		}),
		listing(l, "files", "List the datastore's files, without the templates'", "Files", "PATH", func(path string) string {
			return path
		}),
	}
}

// listing returns a command that prints a method's result as a table or as JSON.
func listing[Item any](l *lab, use, short, method, header string, row func(Item) string) *cobra.Command {
	var asJSON bool
	cmd := command(use, short, 0, func([]string) error {
		items, err := control.Ask[[]Item](l.dir, method, control.None{})
		if err != nil {
			return err
		}
		if asJSON {
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(items)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, header) // Flush reports the errors
		for _, item := range items {
			_, _ = fmt.Fprintln(table, row(item))
		}
		return table.Flush()
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
