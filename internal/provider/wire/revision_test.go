package wire_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/golden"
)

// exchanged is all that a program and its provider send each other. The spec is inside.
type exchanged struct {
	Config       wire.Config
	Relay        wire.Relay
	Identity     wire.IdentityState
	Plan         wire.MachinePlanInputs
	Charts       wire.Charts
	Planned      wire.MachinePlanState
	Machine      wire.MachineInputs
	MachineState wire.MachineState
	Init         wire.ClusterInitInputs
	InitState    wire.ClusterInitState
	Rollout      wire.Rollout
	Node         wire.NodeState
	Endpoint     wire.APIEndpointState
	Tenant       wire.Tenant
	Rule         wire.Rule
	Addons       wire.KubeadmAddons
	Inventory    wire.InventoryInputs
	Applied      wire.AppliedInputs
	UpdateEnd    wire.UpdateEnd
	AppliedState wire.AppliedState
}

// jsonPaths lists each value in a type's JSON, with its kind. Go's own names and the order of fields do not show.
func jsonPaths(path string, of reflect.Type) (lines []string) {
	switch of.Kind() {
	case reflect.Pointer:
		return jsonPaths(path, of.Elem())
	case reflect.Slice, reflect.Array:
		return jsonPaths(path+"[]", of.Elem())
	case reflect.Map:
		return jsonPaths(path+".*", of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case name == "" && field.Anonymous:
				lines = append(lines, jsonPaths(path, field.Type)...)
			case name == "-" || !field.IsExported():
			case name == "":
				lines = append(lines, jsonPaths(path+"."+field.Name, field.Type)...)
			default:
				lines = append(lines, jsonPaths(path+"."+name, field.Type)...)
			}
		}
	}
	return append(lines, path+" "+of.Kind().String())
}

// An older provider would drop a setting that it does not know, and only the revision lets a program refuse it.
func TestTheRevisionRisesWithEachChangeToWhatIsSent(t *testing.T) {
	lines := jsonPaths("", reflect.TypeFor[exchanged]())
	if !slices.Contains(lines, ".Config.cluster.workerPools.*.cpus int") {
		t.Fatalf("the spec is not among %q", lines)
	}
	slices.Sort(lines)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\n"))))

	var lastRevision int
	var lastDigest string
	// golden.Check reports a file that cannot be read.
	recorded, _ := os.ReadFile("testdata/revision.txt")
	_, _ = fmt.Sscan(string(recorded), &lastRevision, &lastDigest)
	if digest != lastDigest && wire.Revision <= lastRevision {
		t.Fatalf("a type in package wire or spec has changed; set wire.Revision to %d, and then run this test with -update", lastRevision+1)
	}
	golden.Check(t, "revision.txt", fmt.Appendln(nil, wire.Revision, digest))
}
