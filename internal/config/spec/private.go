package spec

import (
	"cmp"
	"slices"
	"strconv"
)

// shortestSecret leaves numbers and booleans alone, which would be found in every line.
const shortestSecret = 6

// Argument is a flag's name and one spelling of its value.
type Argument struct{ Flag, Value string }

// PrivateArguments lists the user's arguments on a pool's nodes, to be taken out of a log. Any may be a secret, and
// a program that refuses one prints it. The longest come first, since one may hold another.
func (c Cluster) PrivateArguments(pool Pool) (arguments []Argument) {
	programs := []Program{pool.Kubelet}
	if own := c.ControlPlane; pool.IsControlPlane() {
		programs = append(programs, own.APIServer.Program, own.ControllerManager.Program, own.Scheduler.Program, own.Etcd)
	}
	for _, program := range programs {
		for flag := range program.Args {
			for _, value := range program.Values(flag) {
				if quoted := strconv.Quote(value); len(value) >= shortestSecret {
					arguments = append(arguments, Argument{flag, value}, Argument{flag, quoted[1 : len(quoted)-1]})
				}
			}
		}
	}
	slices.SortFunc(arguments, func(a, b Argument) int {
		return cmp.Or(len(b.Value)-len(a.Value), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Flag, b.Flag))
	})
	return slices.Compact(arguments)
}
