package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	p "github.com/pulumi/pulumi-go-provider"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// backUp tries a new store, or takes the backup before an upgrade. It returns the value of AppliedState.Store.
func (b appliedSettings) backUp(
	ctx context.Context, in wire.AppliedInputs, state wire.AppliedState, serving controlPlanes, preview bool,
) (store string, _ error) {
	upgrades := b.upgrades(in, serving)
	switch {
	case b.config.Cluster.Backups == nil:
		return "", nil
	case upgrades && state.Previous == nil:
		return "", spec.Problem{
			Field:   "backups",
			Message: "the stack has not recorded the settings from before this upgrade, which its backup must hold",
			Remedy:  "first run an update with backups and without the upgrade, and then upgrade",
		}
	case upgrades && preview:
		p.GetLogger(ctx).Infof("The upgrade first takes a backup, to %s.", b.settings().URL)
	case upgrades:
		if err := b.saveBeforeUpgrade(ctx, in, state, serving); err != nil {
			return "", fmt.Errorf("the backup before the upgrade failed, so no machine was changed: %w\n"+
				"Fix that and update again. To upgrade without a backup, remove the setting backups", err)
		}
		return b.storeDigest(), nil
	case !preview && !in.Repair && state.Store != b.storeDigest():
		err := backups.CheckWritable(ctx, b.settings())
		switch {
		case err == nil:
			return b.storeDigest(), nil
		case in.Recovering:
			p.GetLogger(ctx).Warningf("backups.url: no backup can be stored there: %v", err)
		default:
			return "", fmt.Errorf("backups.url: no backup can be stored there, so no machine was changed: %w", err)
		}
	}
	return state.Store, nil
}

func (b appliedSettings) settings() spec.Backups { return *b.config.Cluster.Backups }

func (b appliedSettings) upgrades(in wire.AppliedInputs, serving controlPlanes) bool {
	return !in.Recovering && serving.upgradeBegins(*b.config.Cluster, in.ControlPlanes)
}

func (b appliedSettings) storeDigest() string {
	s := b.settings()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.URL, s.AccessKey, string(s.SecretKey), s.CA}))
	return hex.EncodeToString(sum[:])
}

func (b appliedSettings) saveBeforeUpgrade(ctx context.Context, in wire.AppliedInputs, state wire.AppliedState, serving controlPlanes) (err error) {
	log := p.GetLogger(ctx)
	log.InfoStatus("taking a backup before the upgrade")
	snapshot, err := b.takeSnapshot(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()

	// An earlier attempt may have begun to change the cluster. Its backup is then the one to keep.
	applied, untouched := *state.Previous, serving.allRun(state.Previous.Versions)
	if version := snapshot.Summary.Version; !version.IsZero() && version != applied.Versions.Kubernetes {
		applied, untouched = state.Applied, false
	}
	k, err := applied.Complete(kit.Kit{Cluster: b.config.Cluster.Name, Identity: b.identity, Generation: in.Generation, Siblings: in.Siblings}, ".")
	if err != nil {
		return err
	}
	saved, err := backups.Save(ctx, b.settings(), backups.Content{Kit: k, Snapshot: snapshot, Taken: time.Now(), BeforeUpgrade: untouched})
	if err != nil {
		return err
	}
	log.Infof("The backup before the upgrade is %s", saved.URL)
	if saved.NotDeleted != nil {
		log.Warningf("Older backups stay: %v", saved.NotDeleted)
	}
	return nil
}

// takeSnapshot reaches the cluster as the plan did, since the endpoint's own resources come later.
func (b appliedSettings) takeSnapshot(ctx context.Context) (*backup.Snapshot, error) {
	c, err := b.open(ctx, *b.config.Cluster, b.identity, b.clusterVMs)
	if err != nil {
		return nil, err
	}
	if err := c.bypassDeadBalancers(ctx); err != nil {
		return nil, err
	}
	return backup.Take(ctx, b.identity, c.snapshots)
}
