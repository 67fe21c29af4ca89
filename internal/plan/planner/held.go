package planner

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A machine is held back if it works, the settings would replace it, and this update does not.

// whyHeld is empty for a slot that follows the settings.
func (in Input) whyHeld(s machine.Slot) forecast.Cause {
	switch {
	case in.Cluster.WorkerPools[s.Pool].Paused:
		return forecast.Paused
	case in.KeepHealthy:
		return forecast.KeepsHealthy
	case !in.Scope.Covers(s.Pool):
		return forecast.OtherPool
	case in.beyondLimit[s]:
		return forecast.Limit
	}
	return ""
}

// keepsWorking tells whether a slot's machine goes only if it is broken or named.
func (in Input) keepsWorking(s machine.Slot) bool { return in.whyHeld(s) != "" }

// findHeld marks the slots whose machines are held back, and lists those, with one item for all that have the same reason.
func (in Input) findHeld(pool spec.Pool, slots []*slot) (held []forecast.Held) {
	if !slices.ContainsFunc(slots, func(s *slot) bool { return in.keepsWorking(s.Slot) }) {
		return nil
	}
	var reasons []func(machine.VM) string
	zonePools := pool.ZonePools()
	for _, zonePool := range zonePools {
		reasons = append(reasons, in.replacementReason(zonePool))
	}
	for _, s := range slots {
		if s.kept == nil || !in.keepsWorking(s.Slot) {
			continue
		}
		zone := s.Index % len(zonePools)
		item := forecast.Held{Pool: pool.Name, Action: forecast.Replace, Reason: reasons[zone](*s.kept), Cause: in.whyHeld(s.Slot)}
		if item.Reason == "" {
			continue
		}
		if fields, reason := in.explainReplacement(zonePools[zone], *s.kept); fields != nil {
			item.Fields, item.Reason = fields, reason
		}
		s.entry.Held = true
		held = addHeld(held, item, s.kept.Name)
	}
	return held
}

func addHeld(held []forecast.Held, item forecast.Held, name machine.Name) []forecast.Held {
	i := slices.IndexFunc(held, func(h forecast.Held) bool { return h.Pool == item.Pool && h.Reason == item.Reason })
	if i < 0 {
		i, held = len(held), append(held, item)
	}
	held[i].Nodes = append(held[i].Nodes, name.String())
	return held
}

// findHeldSizes lists the pools that keep another size than the settings give them.
func (in Input) findHeldSizes() (held []forecast.Held) {
	if !in.KeepHealthy && len(in.Scope.Pools) == 0 {
		return nil
	}
	for _, stated := range in.Cluster.WithSlots(nil).Workers() {
		if !in.KeepHealthy && in.Scope.Covers(stated.Name) {
			continue
		}
		pool, _ := in.Cluster.Pool(stated.Name)
		item := forecast.Held{Pool: pool.Name, Action: forecast.Remove, Cause: forecast.OtherPool}
		if in.KeepHealthy {
			item.Cause = forecast.KeepsHealthy
		}
		least, most := stated.Bounds()
		size, field, wanted := *pool.Replicas, stated.SizeField(), most
		if size < least {
			item.Action, wanted = forecast.Add, least
			if stated.Autoscale != nil {
				field = stated.Field + ".autoscale.min"
			}
		}
		if size < least || size > most {
			item.Fields, item.Reason = []string{field}, fmt.Sprintf("%s is %d, and the pool has %d", field, wanted, size)
			held = append(held, item)
		}
	}
	return held
}

// findHeldRemovals lists the machines without a slot that stay because their pool is left out.
func (in Input) findHeldRemovals(plan Plan) (held []forecast.Held) {
	for _, text := range plan.Surplus {
		if name, _ := machine.ParseName(in.Cluster.Name, text); !in.Scope.Covers(name.Pool) {
			item := forecast.Held{Pool: name.Pool, Action: forecast.Remove, Reason: "the settings have no place for it", Cause: forecast.OtherPool}
			held = addHeld(held, item, name)
		}
	}
	return held
}

// recordHeld says in the plan what it leaves undone. The state gets no cause, since that passes with the update.
func (in Input) recordHeld(plan *Plan, pools []work) {
	var held []forecast.Held
	for _, w := range pools {
		held = append(held, w.held...)
	}
	held = append(held, in.findHeldSizes()...)
	plan.Forecast.Held = slices.Concat(held, in.findHeldRemovals(*plan))
	for _, item := range held {
		item.Cause = ""
		plan.Held = append(plan.Held, item)
	}
}

// shapeToRecord is the last plan's for a zone pool that has held machines and gets no new one. The preflight keeps that plan's
// site then, and a later one takes the shape's names of vSphere objects to be those of the site's objects.
func (in Input) shapeToRecord(zonePool spec.Pool, slots []*slot) machine.Shape {
	own := zonePool.Slots()
	holds, grows := false, false
	for _, s := range slots {
		if _, found := slices.BinarySearch(own, s.Index); found {
			holds, grows = holds || s.entry.Held, grows || s.needsVM()
		}
	}
	if last, known := in.Last.Shapes[zonePool.Key()]; known && holds && !grows {
		return last
	}
	return in.shape(zonePool)
}

// withHeldAddresses returns the block of a control plane that is part of the way to other addresses, or else nil. It has
// the old ones, which a load balancer must go on forwarding to, and all the new, so that it holds for the rest of the roll.
func withHeldAddresses(reserved []netip.Addr, entries []Entry) []netip.Addr {
	block := slices.Clone(reserved)
	for _, entry := range entries {
		if entry.Held && entry.Address.IsValid() && !slices.Contains(block, entry.Address) {
			block = append(block, entry.Address)
		}
	}
	if len(block) == len(reserved) {
		return nil
	}
	slices.SortFunc(block, netip.Addr.Compare)
	return block
}

// checkControlPlaneCovered refuses another number of control planes in an update that leaves them out. Unlike a worker
// pool's, their slots always follow the settings.
func (in Input) checkControlPlaneCovered() (problems spec.Problems) {
	pool, exists := in.Cluster.Pool(spec.ControlPlanePool)
	if !exists || in.Scope.Covers(pool.Name) {
		return nil
	}
	unwanted := slices.ContainsFunc(in.VMs, func(vm machine.VM) bool { return vm.Name.IsControlPlane() && !pool.Has(vm.Name.Index) })
	if unwanted || len(in.Last.Pools[pool.Name]) != *pool.Replicas {
		problems.Add("controlPlane.replicas", fmt.Sprintf("is %d, which the control plane has yet to reach, and --pool leaves that out", *pool.Replicas),
			"add --pool "+pool.Name+", or take the change back")
	}
	return problems
}
