package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/config/spec"
)

// release is set by `make dist`. Otherwise the version is that of the module.
var release string

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version, and the Kubernetes releases it supports", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		version := release
		if info, ok := debug.ReadBuildInfo(); ok {
			version = cmp.Or(version, info.Main.Version)
		}
		about := struct {
			Version string `json:"version"`
			Oldest  string `json:"oldestKubernetes"`
			Newest  string `json:"newestKubernetes"`
		}{cmp.Or(version, "(devel)"), fmt.Sprint("1.", spec.OldestMinor), fmt.Sprint("1.", spec.NewestMinor)}
		return result(cmd, *asJSON, about, fmt.Sprintf("slipway %s, for Kubernetes %s to %s\n", about.Version, about.Oldest, about.Newest))
	}
	return cmd
}
