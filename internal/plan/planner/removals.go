package planner

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A key that is dropped from a stack file by mistake looks like a wish to remove what it described. These checks
// ask for that wish to be stated.

// Edit compares the settings with those of the last update that was accepted. It is zero if there was none.
type Edit struct {
	WasProtected   bool
	OldCNI, NewCNI spec.CNI
}

// checkProtectedPools heeds the last update's deletionProtection too, since one bad edit can drop both that key and a pool's.
func (in Input) checkProtectedPools() (problems spec.Problems) {
	if !in.Cluster.DeletionProtection && !in.Edit.WasProtected {
		return nil
	}
	nodes := map[string]int{}
	for _, vm := range in.Nodes() {
		if vm.Status.Phase == machine.Joined && !vm.Name.IsControlPlane() {
			nodes[vm.Name.Pool]++
		}
	}
	protection := "deletionProtection is on"
	if !in.Cluster.DeletionProtection {
		protection = "deletionProtection stays on until an update that removes no pool has lifted it"
	}
	for _, pool := range slices.Sorted(maps.Keys(nodes)) {
		if _, stated := in.Cluster.WorkerPools[pool]; !stated {
			problems.Add("workerPools."+pool, fmt.Sprintf("is missing, yet the pool has %d node(s), and %s", nodes[pool], protection),
				"put the pool back; to remove it, set its replicas to 0 and update, and then take its key out")
		}
	}
	return problems
}

// checkPodNetwork refuses a switch of the pod network, once one of the cluster's nodes has been verified.
func (in Input) checkPodNetwork() (problems spec.Problems) {
	from, to := in.Edit.OldCNI, in.Edit.NewCNI
	if from.Type == "" || to.ChangeFrom == from.Type {
		return nil
	}
	// An external control plane has other nodes than ours.
	if !in.Cluster.IsHosted() && !slices.ContainsFunc(in.Nodes(), machine.VM.HasServed) {
		return nil
	}
	remedy := fmt.Sprintf("put it back; or accept that running pods lose their network, by setting cni.changeFrom to %s", from.Type)
	switch {
	case from.Type != to.Type && to.Type == spec.CNINone:
		problems.Add("cni.type", fmt.Sprintf("is none, which would remove the live pod network, %s", from.Type), remedy)
	case from.Type != to.Type:
		problems.Add("cni.type", fmt.Sprintf("would switch the live pod network from %s to %s", from.Type, to.Type), remedy)
	case from.Chart == nil || to.Chart == nil:
	case chartName(*from.Chart) != chartName(*to.Chart):
		problems.Add("cni.chart.name", "would switch the live pod network to another chart", remedy)
	case from.Chart.Namespace != to.Chart.Namespace:
		problems.Add("cni.chart.namespace", "would uninstall the live pod network, and install it elsewhere", remedy)
	}
	return problems
}

// chartVersion matches what follows a chart's name in that of an archive, or in an OCI reference.
var chartVersion = regexp.MustCompile(`(-v?\d+\.\d|[:@?]|\.tgz$).*`)

// chartName stays the same when a chart comes from a mirror, or in another version.
func chartName(chart spec.Chart) string {
	return chartVersion.ReplaceAllString(path.Base(chart.Name), "")
}
