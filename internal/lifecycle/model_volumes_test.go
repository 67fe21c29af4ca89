package lifecycle_test

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/plan/machine"
)

// Node-local volumes, which pods claim whenever they like, and which die with their VM.

func (w *world) VolumesOnlyOn(_ context.Context, nodes []string) (volumes []machine.Volume, err error) {
	err = w.change(func() {
		for _, name := range nodes {
			if volume := w.volumes[name]; volume != "" {
				volumes = append(volumes, machine.Volume{Name: volume, User: "the claim default/data", Nodes: []string{name}})
			}
		}
	})
	return volumes, err
}

// bindVolume gives a node a volume if it takes pods, which it does before Slipway knows that it has joined.
func (w *world) bindVolume(vm *simVM) {
	if w.initialized && w.quorate() && w.ready(vm.name) && !w.nodes[vm.name].cordoned && w.volumes[vm.name] == "" {
		w.serial++
		w.volumes[vm.name] = fmt.Sprint("pv-", w.serial)
		w.logf("%s is bound on %s", w.volumes[vm.name], vm.name)
	}
}

// claimVolumes binds one now and then, in the midst of whatever an update does.
func (w *world) claimVolumes() {
	if w.claiming && len(w.vms) > 0 && w.random.IntN(150) == 0 {
		w.bindVolume(w.vms[w.random.IntN(len(w.vms))])
	}
}

// checkVolumeLoss holds whenever Slipway destroys a VM.
func (w *world) checkVolumeLoss(vm *simVM) {
	allowed, volume := w.cluster.AllowVolumeLoss, w.volumes[vm.name]
	if volume != "" && !slices.Contains(allowed, volume) && !slices.Contains(allowed, "pool/"+vm.Name.Pool) {
		w.violate("%s is destroyed with the volume %s", vm.name, volume)
	}
}

func (w *world) allowEveryVolumeLoss() {
	w.claiming, w.cluster.AllowVolumeLoss = false, slices.Sorted(maps.Values(w.volumes))
}

// allowSomeVolumeLoss allows that of a pool's, of one volume, or of none.
func (w *world) allowSomeVolumeLoss(pool string) {
	choices := append(slices.Sorted(maps.Values(w.volumes)), "pool/"+pool, "pv-0")
	w.cluster.AllowVolumeLoss = []string{choices[w.random.IntN(len(choices))]}
	w.logf("the loss of %s is allowed", w.cluster.AllowVolumeLoss[0])
}
