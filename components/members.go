package components

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/endpoint/balancer"
)

const defaultMemberTimeout = 5 * time.Minute

// input is a balancer.Commands. As one secret it is unknown as a whole, so a preview runs no command with half of Env.
func (m MemberCommands) input(cluster Spec) (pulumi.Input, error) {
	if err := m.check(cluster).Err(); err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if len(m.Pools) == 0 {
		m.Pools = []string{ControlPlanePool}
	}
	fields, err := propertiesOf(balancer.Commands{
		List: m.List, Admit: m.Admit, Withdraw: m.Withdraw, Pools: m.Pools, Dir: dir, Timeout: cmp.Or(m.Timeout, defaultMemberTimeout),
	})
	if err != nil {
		return nil, err
	}
	if len(m.Env) > 0 {
		fields["env"] = m.Env
	}
	return pulumi.ToSecret(fields), nil
}

func (m MemberCommands) check(cluster Spec) (problems Problems) {
	const field = "Frontend.Members."
	require := func(name string, command []string) {
		if len(command) == 0 || command[0] == "" {
			problems.Add(field+name, "is required", "give a program and its arguments")
		}
	}
	require("List", m.List)
	require("Admit", m.Admit)
	require("Withdraw", m.Withdraw)
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		if name == "" || strings.Contains(name, "=") {
			problems.Add(field+"Env", "has a key that is not a variable's name", "give the name as the key, without = or the value")
		}
	}
	for _, pool := range m.Pools {
		if _, exists := cluster.Pool(pool); !exists {
			problems.Add(field+"Pools", fmt.Sprintf("%q is not a pool", pool), "name one of workerPools, or components.ControlPlanePool")
		}
	}
	if m.Timeout != 0 && m.Timeout < time.Second {
		problems.Add(field+"Timeout", m.Timeout.String()+" is less than a second", "give it a unit, as in 30 * time.Second")
	}
	return problems
}
