package payload

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/spec"
)

//go:embed watch.sh
var watchScript []byte

// shortestSecret leaves numbers and booleans alone, which would be found in every line.
const shortestSecret = 6

// privateValues lists the user's arguments, for watch.sh to take out of a log. Any may be a secret, and a program that
// refuses one prints it.
func (r Request) privateValues() file {
	programs := []spec.Program{r.Node.Pool.Kubelet}
	if own := r.Cluster.ControlPlane; r.Node.Pool.IsControlPlane() {
		programs = append(programs, own.APIServer.Program, own.ControllerManager.Program, own.Scheduler.Program, own.Etcd)
	}
	type argument struct{ flag, value string }
	var arguments []argument
	for _, program := range programs {
		for flag, text := range program.Args {
			if value, quoted := string(text), strconv.Quote(string(text)); len(value) >= shortestSecret {
				arguments = append(arguments, argument{flag, value}, argument{flag, quoted[1 : len(quoted)-1]})
			}
		}
	}
	// The longest go first, since one may hold another.
	slices.SortFunc(arguments, func(a, b argument) int {
		return cmp.Or(len(b.value)-len(a.value), cmp.Compare(a.value, b.value), cmp.Compare(a.flag, b.flag))
	})
	var list strings.Builder
	for _, a := range slices.Compact(arguments) {
		list.WriteString(a.flag + " " + a.value + "\n")
	}
	return secret("private", list.String())
}
