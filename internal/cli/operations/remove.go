package operations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/watch/autoscaler"
)

// NodeRemoval takes named workers out for good: Request gives the update's plan, and Record comes between that plan's approval
// and the update. A kill at any point leaves what a plain update, or the same removal again, finishes.
type NodeRemoval struct {
	// File is the stack file, if Record changes it.
	File string

	stack    *Stack
	exported []byte
	record   state.Record
	pools    []shrinkingPool
}

// shrinkingPool is a pool that loses nodes.
type shrinkingPool struct {
	name  string
	nodes []string
	// planned is how many machines the last update set out to have, and staying how many of them are not among the nodes.
	planned, staying int
	autoscale        *spec.Autoscale
	// stated is the setting replicas, or autoscale.max, as it is now.
	stated int
}

// replicas goes by the machines that stay, and not by subtracting, so that it is the same after the file has been written.
func (p shrinkingPool) replicas() int { return min(p.stated, p.staying) }

func (p shrinkingPool) field() string { return spec.ChildField("workerPools", p.name) }

func (p shrinkingPool) needsEdit() bool { return p.autoscale == nil && p.replicas() != p.stated }

// PrepareRemoval changes nothing. An empty cluster is the one that has the nodes.
func (s *Stack) PrepareRemoval(ctx context.Context, cluster string, nodes []string) (*NodeRemoval, error) {
	exported, records, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	r := &NodeRemoval{stack: s, exported: exported}
	r.record, r.pools, err = findWorkers(records, cluster, nodes)
	if err != nil {
		return nil, err
	}
	// What a program of the user's own will ask for is not known, so its last update stands for it.
	settings := r.record.Settings()
	if !s.engine.Project.HasOwnProgram() {
		settings, err = s.statedSettings(ctx)
		if err != nil {
			return nil, err
		}
	}
	if err := sizePools(r.pools, settings); err != nil {
		return nil, err
	}
	if s.engine.Project.HasOwnProgram() || !slices.ContainsFunc(r.pools, shrinkingPool.needsEdit) {
		return r, nil
	}
	r.File = s.engine.Project.File(s.Name())
	_, err = r.editedFile()
	return r, err
}

func (s *Stack) statedSettings(ctx context.Context) (settings spec.Cluster, err error) {
	err = s.engine.WithCluster(ctx, func(config map[string]string, _ stackfile.Merged) error {
		stated := spec.Inspect([]byte(config[stackfile.ClusterKey]))
		settings = stated.Cluster
		return stated.Problems.Err()
	})
	return settings, err
}

// findWorkers returns the nodes by pool, and the record that has them.
func findWorkers(records state.Records, cluster string, nodes []string) (record state.Record, pools []shrinkingPool, err error) {
	chosen, err := records.Choose(cluster)
	if err != nil {
		return record, nil, err
	}
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(r state.Record) bool {
		return !machinesIn(r).HasAny(nodes...)
	})
	switch {
	case len(chosen) == 0:
		return record, nil, noSuchMachine(nodes[0])
	case len(chosen) > 1:
		return record, nil, fmt.Errorf("the nodes belong to %s and to %s; remove those of one at a time", chosen[0].Name(), chosen[1].Name())
	}
	record = chosen[0]
	byPool := map[string][]string{}
	var problems []error
	known := machinesIn(record)
	for _, node := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		name, err := checkRemovable(record, node, known.Has(node))
		problems = append(problems, err)
		byPool[name.Pool] = append(byPool[name.Pool], node)
	}
	for _, name := range slices.Sorted(maps.Keys(byPool)) {
		pool := shrinkingPool{name: name, nodes: byPool[name], planned: len(record.Planned[name])}
		for _, entry := range record.Planned[name] {
			if !slices.Contains(pool.nodes, entry.Name) {
				pool.staying++
			}
		}
		pools = append(pools, pool)
	}
	return record, pools, errors.Join(problems...)
}

// machinesIn also has those that an update has taken out of the cluster, and was killed before it destroyed their VMs.
func machinesIn(record state.Record) sets.Set[string] {
	return sets.New(record.Machines()...).Insert(record.Update.Stored...)
}

func noSuchMachine(node string) error {
	return fmt.Errorf("the stack has no machine %q; `slipway status` lists its nodes", node)
}

// checkRemovable accepts a worker whose slot is already empty, as some are after a removal that was killed.
func checkRemovable(record state.Record, node string, isKnown bool) (machine.Name, error) {
	name, isName := machine.ParseName(record.Name(), node)
	entries, hasPool := record.Planned[name.Pool]
	switch {
	case !isName || !hasPool || !isKnown && name.Generation > record.Generation:
		return name, noSuchMachine(node)
	case name.IsControlPlane():
		return name, fmt.Errorf("%s is a control plane; to get rid of this machine, run `slipway replace %[1]s`; "+
			"to have fewer, lower controlPlane.replicas and run `slipway up`", node)
	case record.Settings().IsBalancer(name.Pool):
		return name, fmt.Errorf("%s is one of the endpoint's balancers; to get rid of this machine, run `slipway replace %[1]s`", node)
	}
	for _, entry := range entries {
		switch {
		case entry.Slot() != name.Index || entry.Name == node:
		case isKnown:
			return name, fmt.Errorf("an unfinished update is replacing %s with %s; finish it with `slipway up`, or remove %[2]s", node, entry.Name)
		default:
			return name, noSuchMachine(node)
		}
	}
	return name, nil
}

// sizePools fills in what the settings say of each pool's size.
func sizePools(pools []shrinkingPool, settings spec.Cluster) error {
	var problems spec.Problems
	for i := range pools {
		p := &pools[i]
		stated, exists := settings.Pool(p.name)
		if !exists {
			problems.Add(p.field(), "is not in the settings any more", "run `slipway up`, which removes all its nodes, or put it back")
			continue
		}
		p.autoscale, p.stated = stated.Autoscale, *stated.Replicas
		switch {
		case p.autoscale != nil && p.staying < p.autoscale.Min:
			problems.Add(p.field()+".autoscale.min", fmt.Sprintf("is %d, and the pool would be left with %d", p.autoscale.Min, p.staying),
				"lower it, or run `slipway replace` to give the nodes new machines")
		case p.autoscale == nil && p.stated > p.planned:
			problems.Add(p.field()+".replicas", fmt.Sprintf("is %d, and the pool has only %d so far", p.stated, p.planned),
				fmt.Sprintf("run `slipway up` first, or set it to %d", p.planned))
		// A removal takes no node that it has not been given, so the update would end above the setting.
		case p.stated < p.staying:
			problems.Add(stated.SizeField(), fmt.Sprintf("is %d, and the pool would be left with %d", p.stated, p.staying),
				fmt.Sprintf("name %d more of its nodes, or set it to %d", p.staying-p.stated, p.staying))
		}
	}
	return problems.Err()
}

// Request adds the removal to an update.
func (r *NodeRemoval) Request(request Request) Request {
	request.Cluster, request.Scale = r.record.Name(), map[string]override.Scale{}
	for _, pool := range r.pools {
		// An autoscaled pool that is given no target loses the named nodes, and keeps the rest.
		scale := override.Scale{Remove: pool.nodes}
		if pool.autoscale == nil {
			scale.Replicas = new(pool.replicas())
		}
		request.Scale[pool.name] = scale
	}
	return request
}

// Check refuses a plan that keeps one of the nodes, as that of a program with an older Slipway would.
func (r *NodeRemoval) Check(plan Plan) error {
	for _, forecast := range plan.forecasts() {
		if forecast.Cluster != r.record.Name() {
			continue
		}
		if forecast.Unplanned {
			return errors.New("no node can be removed before the machines can be planned; run `slipway up` first")
		}
		for _, pool := range forecast.Pools {
			if i := slices.IndexFunc(r.nodes(), func(node string) bool { return slices.Contains(pool.Nodes, node) }); i >= 0 {
				return fmt.Errorf("the plan keeps %s, so nothing was changed; a program of your own needs the same release of Slipway "+
					"as this command", r.nodes()[i])
			}
		}
	}
	return nil
}

func (r *NodeRemoval) nodes() (names []string) {
	for _, pool := range r.pools {
		names = append(names, pool.nodes...)
	}
	return names
}

// Edits says, for a person, which settings must change.
func (r *NodeRemoval) Edits() string {
	var edits []string
	for _, pool := range r.pools {
		if pool.needsEdit() {
			edits = append(edits, fmt.Sprintf("%s.replicas from %d to %d", pool.field(), pool.stated, pool.replicas()))
		}
	}
	return strings.Join(edits, ", and ")
}

func (r *NodeRemoval) editedFile() ([]byte, error) {
	data, err := os.ReadFile(r.File)
	for _, pool := range r.pools {
		if err == nil && pool.needsEdit() {
			data, err = stackfile.WithReplicas(data, pool.name, pool.replicas())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be edited: %w; lower %s by hand, and run this command again", r.File, err, r.Edits())
	}
	return data, nil
}

// Record marks the Nodes, and only then lowers the numbers in the stack file, so that no update in between removes another node.
// It fails for a program of the user's own whose number must change, since its next update would add a machine again.
func (r *NodeRemoval) Record(ctx context.Context) error {
	api, _, err := connect(r.exported, r.record)
	if err != nil {
		return err
	}
	for _, pool := range r.pools {
		if pool.autoscale == nil {
			continue
		}
		if err := autoscaler.CancelGrowth(ctx, api, r.record.Name(), pool.name); err != nil {
			return err
		}
	}
	if err := api.MarkForRemoval(ctx, r.nodes()); err != nil {
		return err
	}
	if r.Edits() == "" {
		return nil
	}
	if r.File == "" {
		return fmt.Errorf("marked to go first, and not removed yet: %s. Slipway cannot edit a program of your own, so lower %s there, "+
			"and run `slipway up`", strings.Join(r.nodes(), ", "), r.Edits())
	}
	data, err := r.editedFile()
	if err != nil {
		return err
	}
	return stackfile.Rewrite(r.File, data)
}
