package lifecycle

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/netip"
	"runtime/debug"
	"time"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/restore"
	"github.com/slipway/slipway/internal/bootstrap/payload"
	"github.com/slipway/slipway/internal/bootstrap/transfer"
	"github.com/slipway/slipway/internal/config/spec"
)

// Listener listens on an address of this machine that a node can connect to.
type Listener func(node netip.Addr) (net.Listener, error)

// snapshotOffer is a snapshot on its way to the guest that restores it. The guest tries the bucket, then the provider's
// own server, and then asks for batches through guestinfo.
type snapshotOffer struct {
	source *restore.Source
	// read lasts for the whole restore, and so outlives the deadline of the step that calls it.
	read   transfer.Opener
	digest string
	key    transfer.Key
	// staging is nil unless the snapshot is in a bucket, and server until the first payload.
	staging *restore.Staging
	server  *transfer.Server

	// id is new with each payload.
	id       string
	batches  *batchSender
	progress transferProgress
}

// offerSnapshot opens the snapshot, and uploads it if there is a bucket.
func (o *Operator) offerSnapshot(ctx context.Context) (*snapshotOffer, error) {
	o.Progress(ctx, "reading the snapshot")
	source, err := restore.Open(ctx, *o.Cluster.Restore, o.Cluster.Backups, o.Identity)
	if err != nil {
		return nil, spec.Problems{restore.Problem(err)}
	}
	s := &snapshotOffer{source: source, key: transfer.NewKey(), read: func() (io.ReadCloser, error) { return source.Read(ctx) }}
	s.digest, err = source.SHA256()
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	err = o.stage(ctx, s)
	// Go would keep an upload's buffers for minutes, during which the update starts its other plugins.
	debug.FreeOSMemory()
	switch {
	case errors.Is(err, archive.ErrDamaged):
		return nil, errors.Join(spec.Problems{restore.Problem(err)}, source.Close())
	case ctx.Err() != nil:
		o.withdrawSnapshot(ctx, s)
		return nil, ctx.Err()
	case err != nil:
		// In an emergency, credentials that may only read must do.
		o.Progress(ctx, "the snapshot goes without the bucket: "+err.Error())
	}
	return s, nil
}

func (o *Operator) stage(ctx context.Context, s *snapshotOffer) error {
	staging, err := restore.FindStaging(ctx, o.Cluster, o.Identity.ID)
	if staging == nil {
		return err
	}
	if err := staging.Clear(ctx); err != nil {
		return err
	}
	encrypted, err := s.key.Encrypted(s.read)()
	if err != nil {
		return err
	}
	defer func() { _ = encrypted.Close() }()
	upload := &meter{doing: "uploading the snapshot for the node", total: s.bytes(), began: time.Now()}
	err = staging.Upload(ctx, &meteredReader{from: encrypted, note: func(done int64) { upload.show(ctx, o, done) }})
	if err == nil {
		s.staging = staging
	}
	return err
}

func (s *snapshotOffer) bytes() int64 { return s.source.Summary.Bytes }

// describeSnapshot starts a transfer, and returns what its payload says of it.
func (b *boot) describeSnapshot(ctx context.Context) *payload.Snapshot {
	s := b.snapshot
	s.id, s.progress = rand.Text(), transferProgress{}
	s.endBatches()
	described := &payload.Snapshot{TransferID: s.id, Bytes: s.bytes(), SHA256: s.digest, Password: s.key.Password}
	if s.staging != nil {
		url, err := s.staging.URL(ctx)
		if err != nil {
			b.Progress(ctx, "the snapshot goes without the bucket: "+err.Error())
		}
		described.BucketURL, described.BucketCA = url, s.staging.CA
	}
	if s.server == nil && b.Listen != nil {
		listener, err := b.Listen(b.vm.Status.Address)
		if err != nil {
			b.Progress(ctx, "the node cannot download the snapshot from this machine: "+err.Error())
			return described
		}
		s.server = transfer.Serve(listener, s.bytes()+transfer.Overhead, s.key.Encrypted(s.read))
	}
	if s.server != nil {
		described.ProviderURL = s.server.URL
	}
	return described
}

// withdrawSnapshot closes every way to it. What fails here is no reason to fail a restore.
func (o *Operator) withdrawSnapshot(ctx context.Context, s *snapshotOffer) {
	if s.server != nil {
		_ = s.server.Close()
	}
	s.endBatches()
	_ = s.source.Close()
	if s.staging != nil {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		// FinishInit tries again, and reports a failure.
		_ = s.staging.Clear(ctx)
	}
}
