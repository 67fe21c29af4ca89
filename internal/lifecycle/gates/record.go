package gates

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/workload"
)

const (
	// recent is how long after a drain it is blamed for any pod that its workloads lack.
	recent = time.Hour
	// forgetAfter is how much longer a pod that has never recovered can stop a roll.
	forgetAfter = 7 * 24 * time.Hour
	// abandonedAfter is when another stack's drain is taken to have been killed. It outlasts the default drain.timeout.
	abandonedAfter = 12 * time.Minute
	// clockSkew is how far ahead another machine's clock may have been. A later time is not believed.
	clockSkew = 5 * time.Minute
)

// record is kept in the cluster, so that it outlives an update and all the stacks with nodes there share it.
type record struct {
	Drains []drain `json:"drains,omitempty"`
	// Replaced is when a node last went, or a successor took the place of one that was deleted first.
	Replaced time.Time `json:"replaced,omitzero"`
	// Changed is when any drain last moved on.
	Changed time.Time `json:"changed,omitzero"`
}

// drain is written before the node's first eviction.
type drain struct {
	Node      string `json:"node"`
	ClusterID string `json:"clusterID"`
	// Shapes is Keeper.Shapes of the update that drained it.
	Shapes    string    `json:"shapes"`
	Successor Successor `json:"successor"`
	// At is when it last moved on.
	At time.Time `json:"at"`
	// Gone is set once the node is powered off.
	Gone      bool      `json:"gone,omitempty"`
	Workloads []evicted `json:"workloads,omitempty"`
}

// evicted is a workload that a drain takes pods from.
type evicted struct {
	workload.Ref
	// Wanted is how many of its pods must be available again, and Pods how many of those were on the node.
	Wanted int `json:"wanted"`
	Pods   int `json:"pods"`
	// Healthy says that it lacked no pod before the drain.
	Healthy bool `json:"healthy,omitempty"`
	// Available is how many a stateful one had before the drain of a node that served. Even one that was short must get these back.
	Available int `json:"available,omitempty"`
}

func (r *record) find(node string) *drain {
	if i := slices.IndexFunc(r.Drains, func(d drain) bool { return d.Node == node }); i >= 0 {
		return &r.Drains[i]
	}
	return nil
}

// touch notes that a drain has moved on.
func (r *record) touch(d *drain) {
	r.Changed = time.Now()
	d.At = r.Changed
}

// read takes a damaged record for an empty one, since anything else would stop every roll for good.
func (k *Keeper) read(ctx context.Context) (r *record, version string, err error) {
	text, version, err := k.Cluster.DrainRecord(ctx)
	if err != nil {
		return nil, "", err
	}
	r = &record{}
	if json.Unmarshal([]byte(text), r) != nil {
		return &record{}, version, nil
	}
	for _, at := range []*time.Time{&r.Replaced, &r.Changed} {
		if time.Until(*at) > clockSkew {
			*at = time.Time{}
		}
	}
	r.Drains = slices.DeleteFunc(r.Drains, func(d drain) bool {
		isStale := time.Until(d.At) > clockSkew || time.Since(d.At) > k.blameFor()+forgetAfter
		return isStale && !k.isDraining(d)
	})
	return r, version, nil
}

// edit makes one attempt. It saves the record if change says that it has changed.
func (k *Keeper) edit(ctx context.Context, change func(*record) (changed bool, err error)) error {
	release, err := k.acquire(ctx, recordLock)
	if err != nil {
		return err
	}
	defer release()
	r, version, err := k.read(ctx)
	if err != nil {
		return err
	}
	if changed, err := change(r); err != nil || !changed {
		return err
	}
	r.Drains = slices.DeleteFunc(r.Drains, func(d drain) bool {
		mayResume := !d.Gone && (time.Since(d.At) < recent || k.isDraining(d))
		return len(d.Workloads) == 0 && d.Successor != SuccessorToCome && !mayResume
	})
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return k.Cluster.SaveDrainRecord(ctx, string(text), version)
}

// editPatiently rides out a failover of the API, and another stack's write.
func (k *Keeper) editPatiently(ctx context.Context, change func(*record) (changed bool)) error {
	return wait.For(ctx, apiPatience, func(ctx context.Context) error {
		return k.edit(ctx, func(r *record) (bool, error) { return change(r), nil })
	})
}
