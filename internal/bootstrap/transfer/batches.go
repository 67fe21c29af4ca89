package transfer

import (
	"bytes"
	"compress/gzip"
	"io"

	"github.com/slipway/slipway/internal/bootstrap/guest"
)

// Batches compresses a snapshot as guestinfo takes it, and holds little more than one batch.
type Batches struct {
	// Current is the batch that Next made last.
	Current guest.Batch
	// Read is how much of the snapshot has gone into the batches so far.
	Read int64

	from    io.Reader
	zipper  *gzip.Writer
	pending bytes.Buffer
	ended   bool
}

// NewBatches has no batch until Next is called.
func NewBatches(transferID string, snapshot io.Reader) *Batches {
	b := &Batches{Current: guest.Batch{Transfer: transferID}, from: snapshot}
	b.zipper = gzip.NewWriter(&b.pending)
	return b
}

// Next makes the batch that follows Current, which must not be the last.
func (b *Batches) Next() error {
	const step = 64 << 10
	for !b.ended && b.pending.Len() <= guest.BatchSize {
		n, err := io.Copy(b.zipper, io.LimitReader(b.from, step))
		b.Read += n
		if err == nil && n < step {
			b.ended = true
			err = b.zipper.Close()
		}
		if err != nil {
			return err
		}
	}
	b.Current.Number++
	b.Current.Data = bytes.Clone(b.pending.Next(guest.BatchSize))
	b.Current.Last = b.ended && b.pending.Len() == 0
	return nil
}
