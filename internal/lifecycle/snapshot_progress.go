package lifecycle

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
)

// transferProgress is the furthest that a guest has come with one payload.
type transferProgress struct {
	downloaded, batches int64
	// step counts each of snapshotStages twice: when the guest enters it, and when it has left it.
	step  int
	meter *meter
}

// snapshotStages are the guest's stages that take longer with a larger snapshot, in order.
var snapshotStages = []string{guest.ReceivingStage, "check-snapshot", "restore-snapshot"}

// hasAdvanced tells whether a report shows more than any before it, so that bootstrap.timeout starts again. A guest
// cannot make that go on for ever.
func (s *snapshotOffer) hasAdvanced(report guest.Report) bool {
	if s == nil || report.State != guest.Running {
		return false
	}
	p, before := &s.progress, s.progress
	switch t := report.Transfer; {
	case t.ID != s.id:
	case t.Route != guest.ThroughGuestinfo:
		p.downloaded = max(p.downloaded, min(t.Count, s.bytes()))
	case s.batches != nil:
		p.batches = max(p.batches, min(t.Count, int64(s.batches.Current.Number)))
	}
	if i := slices.Index(snapshotStages, report.Stage); i >= 0 {
		p.step = max(p.step, 2*i+1)
	} else {
		p.step += p.step % 2
	}
	return *p != before
}

// meterFor starts afresh when the snapshot changes its route.
func (p *transferProgress) meterFor(doing string, total int64) *meter {
	if p.meter == nil || p.meter.doing != doing {
		p.meter = &meter{doing: doing, total: total, began: time.Now()}
	}
	return p.meter
}

// meter tells the user how far a copy has come, in few enough lines for a log.
type meter struct {
	doing   string
	total   int64
	began   time.Time
	shown   int64
	shownAt time.Time
}

func (m *meter) show(ctx context.Context, o *Operator, done int64) {
	const mib, soonest, latest = 1 << 20, 2 * time.Second, 30 * time.Second
	done = min(done, m.total)
	since := time.Since(m.shownAt)
	if since < soonest || since < latest && done-m.shown < m.total/10 {
		return
	}
	m.shown, m.shownAt = done, time.Now()
	message := fmt.Sprintf("%s: %d of %d MiB", m.doing, done/mib, (m.total+mib-1)/mib)
	if elapsed := time.Since(m.began); done > 0 && done < m.total && elapsed >= soonest {
		left := time.Duration(float64(elapsed) * float64(m.total-done) / float64(done))
		message += fmt.Sprintf(", about %s left", max(time.Second, left.Round(time.Second)))
	}
	o.Progress(ctx, message)
}

type meteredReader struct {
	from io.Reader
	done int64
	note func(done int64)
}

func (r *meteredReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.done += int64(n)
	r.note(r.done)
	return n, err
}
