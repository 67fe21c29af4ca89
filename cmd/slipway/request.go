package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

// addRequestFlags adds those that every command with a plan has.
func addRequestFlags(cmd *cobra.Command, request *operations.Request) {
	flags := cmd.Flags()
	flags.StringSliceVar(&request.AllowVolumeLoss, "allow-volume-loss", nil,
		"let this node-local `volume` be destroyed with its machine, or with pool/NAME all of a pool's")
	flags.StringVar(&request.Cluster, "cluster", "", "the cluster that nodes, volumes or a snapshot are meant for, if the stack holds several")
	flags.BoolVar(&request.Refresh, "refresh", false, "first read each resource as it is now")
	addEngineFlags(cmd, &request.NoPolicies, &request.PolicyConfig, &request.Parallel)
}

func addEngineFlags(cmd *cobra.Command, noPolicies *bool, policyConfig *string, parallel *int) {
	flags := cmd.Flags()
	flags.BoolVar(noPolicies, "no-policies", false, "leave the policy pack out")
	flags.StringVar(policyConfig, "policy-config", "", "a JSON file with the policy pack's settings")
	flags.IntVar(parallel, "parallel", 0, "how many resources to work on at once (default: Pulumi's)")
}

func addReplaceFlag(cmd *cobra.Command, request *operations.Request) {
	cmd.Flags().StringSliceVar(&request.Replace, "replace", nil, "give this `node` a new machine")
}

// addScopeFlags refuses an empty value, as from a variable that is not set, which would ask for the whole roll.
func addScopeFlags(cmd *cobra.Command, request *operations.Request) {
	flags := cmd.Flags()
	flags.StringSliceVar(&request.Pools, "pool", nil, "replace, add and remove machines only in this `pool`; the control plane is cp")
	flags.IntVar(&request.Nodes, "nodes", 0, "stop after this many replacements, as a canary")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case flags.Changed("pool") && len(request.Pools) == 0:
			return errors.New("--pool is empty; name a pool, or leave it out to update all")
		case flags.Changed("nodes") && request.Nodes < 1:
			return fmt.Errorf("--nodes is %d; give 1 or more, or leave it out to replace all that are due", request.Nodes)
		}
		return nil
	}
}
