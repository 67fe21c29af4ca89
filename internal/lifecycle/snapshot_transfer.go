package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/transfer"
	"github.com/slipway/slipway/internal/clients/wait"
)

// batchPause is how often a guest is read while it takes batches, whose pace must not depend on vCenter's notifications.
const batchPause = 100 * time.Millisecond

// batchSender has the snapshot open while it goes through guestinfo.
type batchSender struct {
	*transfer.Batches
	io.Closer
}

func (s *snapshotOffer) endBatches() {
	if s.batches != nil {
		_ = s.batches.Close()
		s.batches = nil
	}
}

// pollInterval is the pause between two looks at the guest.
func (s *snapshotOffer) pollInterval() time.Duration {
	if s.batches != nil && !s.batches.Current.Last {
		return batchPause
	}
	return time.Second
}

// isReceiving tells whether the guest waits for a snapshot. Nothing is sent without its key, which seals it.
func (b *boot) isReceiving() bool {
	return b.snapshot != nil && b.report.State == guest.Running && b.report.Stage == guest.ReceivingStage && b.report.PublicKey != nil
}

// gaveUpOnKilledUpdate tells whether the guest failed for want of the snapshot that an earlier update was sending.
func (b *boot) gaveUpOnKilledUpdate() bool {
	return b.snapshot != nil && b.sentPayload == "" && b.report.FailedWhileReceiving()
}

// stepTransfer takes the next action for a guest that waits for a snapshot.
func (b *boot) stepTransfer(ctx context.Context) error {
	s, report := b.snapshot, b.report
	switch {
	// The guest follows a payload of an update that was killed, and whose URLs and key are gone.
	case b.sentPayload == "", report.ID != b.sentPayload && report.Pending != b.sentPayload && b.redeliveryDue():
		return b.deliver(ctx)
	case report.Transfer.ID != s.id:
		return b.notYet(ctx, "waiting for the guest to take its payload")
	case report.Transfer.Route == guest.ThroughGuestinfo:
		if err := b.sendNextBatch(ctx); err != nil {
			return wait.Final(err)
		}
	default:
		doing := "the node downloads the snapshot from this machine"
		if report.Transfer.Route == guest.FromBucket {
			doing = "the node downloads the snapshot from the bucket"
		}
		s.progress.meterFor(doing, s.bytes()).show(ctx, b.Operator, report.Transfer.Count)
	}
	return errors.New("the snapshot has stopped arriving at the node")
}

// sendNextBatch does so once the guest has taken the last. One that guestinfo has lost is sent again.
func (b *boot) sendNextBatch(ctx context.Context) error {
	s := b.snapshot
	sending := s.progress.meterFor("sending the snapshot through guestinfo", s.bytes())
	if s.batches == nil {
		b.Progress(ctx, describeFallback(b.report.DownloadErrors(), s.bytes()))
		// A terminal shows one line at a time, and this one must last.
		sending.shownAt = time.Now()
		snapshot, err := s.read()
		if err != nil {
			return err
		}
		s.batches = &batchSender{transfer.NewBatches(s.id, snapshot), snapshot}
	}
	sent := s.batches.Current
	taken := b.report.Transfer.Count >= int64(sent.Number)
	switch {
	case taken && !sent.Last:
		sending.show(ctx, b.Operator, s.batches.Read)
		if err := s.batches.Next(); err != nil {
			return err
		}
	case taken, b.report.Batch == sent.Number, !b.redeliveryDue():
		return nil
	}
	values, err := s.batches.Current.Guestinfo(b.report.PublicKey)
	if err != nil {
		return err
	}
	b.sentAt = time.Now()
	return b.ClusterVMs.Save(ctx, b.vm, values)
}

func describeFallback(reasons []string, bytes int64) string {
	why := ""
	if len(reasons) > 0 {
		why = " (" + strings.Join(reasons, "; ") + ")"
	}
	batches := time.Duration(bytes/guest.BatchSize + 1)
	return fmt.Sprintf("the node cannot download the snapshot%s, so it goes through guestinfo: "+
		"about %s if it does not compress, and vCenter takes a second for each write", why, batches*time.Second)
}
