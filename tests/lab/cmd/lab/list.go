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
	return report(l, use, short, method, func(items []Item) []string {
		rows := []string{header}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		return rows
	})
}

// report is listing for a result of any shape.
func report[Result any](l *lab, use, short, method string, rows func(Result) []string) *cobra.Command {
	var asJSON bool
	cmd := command(use, short, 0, func([]string) error {
		result, err := control.Ask[Result](l.dir, method, control.None{})
		if err != nil {
			return err
		}
		if asJSON {
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(result)
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, row := range rows(result) {
			_, _ = fmt.Fprintln(table, row) // Flush reports the errors
		}
		return table.Flush()
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
