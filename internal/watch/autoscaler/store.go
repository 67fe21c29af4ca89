package autoscaler

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
)

const editTimeout = 15 * time.Second

// Pending returns what the next update is to do for the autoscaler, and clears the requests that are met or no longer hold.
func Pending(ctx context.Context, s Snapshot, now time.Time) (map[string]override.Scale, error) {
	requests, err := edit(ctx, s, func(stored Requests) (Requests, error) { return stored.Current(s, now), nil })
	if err != nil {
		return nil, err
	}
	return requests.Scale(s, now), nil
}

// Fail records that the update which Pending asked for has failed. The snapshot must be from after that update.
func Fail(ctx context.Context, s Snapshot, asked map[string]override.Scale, cause error, now time.Time) error {
	_, err := edit(ctx, s, func(stored Requests) (Requests, error) { return stored.AfterFailure(s, asked, cause, now), nil })
	return err
}

// CancelGrowth drops what the autoscaler has asked to add to a pool. `slipway remove` calls it first, since a request that a
// killed watcher has met and not cleared would bring the node back.
func CancelGrowth(ctx context.Context, kube Kube, cluster, pool string) error {
	_, err := edit(ctx, Snapshot{Cluster: spec.Cluster{Name: cluster}, Kube: kube}, func(stored Requests) (Requests, error) {
		requests := maps.Clone(stored)
		for id, request := range stored {
			if name, _, _ := strings.Cut(id, "/"); name == pool {
				request.Target = 0
				requests[id] = request
			}
		}
		return requests, nil
	})
	return err
}

// decode takes damaged requests for none, since the autoscaler asks again for what it still needs.
func decode(text string) Requests {
	var requests Requests
	if err := json.Unmarshal([]byte(text), &requests); err != nil {
		return nil
	}
	return requests
}

func (r Requests) encode() (string, error) {
	if len(r) == 0 {
		return "", nil
	}
	data, err := json.Marshal(r)
	return string(data), err
}

// edit changes the stored requests, and starts again if another watcher has changed them meanwhile.
func edit(ctx context.Context, s Snapshot, change func(Requests) (Requests, error)) (edited Requests, err error) {
	overtaken := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = wait.Retrying(ctx, editTimeout, overtaken, func(ctx context.Context) error {
		text, version, err := s.Kube.ScalingRequests(ctx, s.Cluster.Name)
		if err != nil {
			return err
		}
		stored := decode(text)
		edited, err = change(stored)
		if err != nil {
			return err
		}
		encoded, err := edited.encode()
		if err != nil || encoded == text {
			return err
		}
		// This comes first: once the request is gone, nothing leads back to the node.
		if err := readmit(ctx, s, stored, edited); err != nil {
			return err
		}
		return s.Kube.SetScalingRequests(ctx, s.Cluster.Name, encoded, version)
	})
	return edited, err
}

// readmit lets pods back onto the nodes that will stay after all. The autoscaler has no way to learn of that, and would leave
// them tainted until it restarts.
func readmit(ctx context.Context, s Snapshot, before, after Requests) error {
	was, is := before.removals(), after.removals()
	for _, vm := range s.VMs {
		if name := vm.Name.String(); was[name] && !is[name] {
			if err := s.Kube.CancelScaleDown(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Requests) removals() map[string]bool {
	var names []string
	for _, request := range r {
		names = append(names, request.Remove...)
	}
	return setOf(names)
}
