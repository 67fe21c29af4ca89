package provider

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/provider/wire"
)

// appliedSettings records an update's settings and machines, once the plan is accepted and any backup is taken.
// All that is provisioned waits for it, so an update that is refused leaves the last record as it was.
type appliedSettings struct{ *lifecycleProvider }

func (b appliedSettings) create(ctx context.Context, in wire.AppliedInputs, preview bool) (wire.AppliedState, error) {
	return b.update(ctx, in, wire.AppliedState{}, preview)
}

// diff disregards who runs the update, so that one after a repair has nothing to do.
func (b appliedSettings) diff(ctx context.Context, in wire.AppliedInputs, old wire.AppliedState) (changes, error) {
	found := changes{}
	if !reflect.DeepEqual(b.applied(in, old), old.Applied) {
		found["settings"] = p.Update
	}
	if !slices.Equal(in.Machines, old.Machines) {
		found["machines"] = p.Update
	}
	if b.config.Cluster.Backups == nil {
		return found, nil
	}
	if b.storeDigest() != old.Store && !in.Recovering {
		found["settings"] = p.Update
	}
	serving, err := servingControlPlanes(ctx, b.clusterVMs, b.config.Cluster.Restore)
	if b.upgrades(in, serving) {
		found["controlPlanes"] = p.Update
	}
	return found, err
}

func (b appliedSettings) update(ctx context.Context, in wire.AppliedInputs, old wire.AppliedState, preview bool) (wire.AppliedState, error) {
	serving, err := servingControlPlanes(ctx, b.clusterVMs, b.config.Cluster.Restore)
	if err != nil {
		return old, err
	}
	state := wire.AppliedState{ByRepair: in.Repair, Machines: in.Machines, Applied: b.applied(in, old), Store: old.Store}
	for _, earlier := range []*wire.Applied{old.Previous, &old.Applied} {
		if earlier != nil && earlier.Settings != "" && earlier.Versions != state.Applied.Versions && serving.anyRuns(earlier.Versions) {
			state.Previous = earlier
		}
	}
	state.Store, err = b.backUp(ctx, in, state, serving, preview)
	if err != nil {
		return old, err
	}
	if !preview {
		state.Digest = b.digest(state, old.Digest)
	}
	return state, nil
}

// delete leaves the backups, which outlive their cluster.
func (appliedSettings) delete(context.Context, wire.AppliedState) error { return nil }

func (b appliedSettings) applied(in wire.AppliedInputs, old wire.AppliedState) wire.Applied {
	if in.Repair {
		return old.Applied
	}
	// The spec has just been decoded from JSON.
	resolved, _ := json.Marshal(b.config.Cluster)
	return wire.Applied{
		Versions: versionsOf(*b.config.Cluster), Resolved: b.keyed(resolved), Settings: in.Settings, PodNetwork: in.PodNetwork,
	}
}

// digest takes in the last one, so a change that is taken back is an update too.
func (b appliedSettings) digest(state wire.AppliedState, last string) string {
	return b.keyed(fmt.Appendf(nil, "applied %q %q %q %q", last, state.Applied.Settings, state.Applied.Resolved, state.Machines))
}

// keyed returns a digest from which no password in the text can be guessed.
func (b appliedSettings) keyed(text []byte) string {
	mac := hmac.New(sha256.New, b.identity.DigestKey())
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
