package tests

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
)

const (
	probeInterval = 200 * time.Millisecond
	probeTimeout  = 2 * time.Second
)

// probe starts a request five times a second, whatever became of the last, and never repeats one.
type probe struct {
	stop     context.CancelFunc
	requests sync.WaitGroup

	mu sync.Mutex
	// answered has the numbers of the requests that succeeded.
	answered []int
	failed   int
	last     time.Time
	// gap is the longest time between two successes, which ended at gapEnd.
	gap    time.Duration
	gapEnd time.Time
}

func startProbe(t *testing.T, request func(ctx context.Context, n int) error) *probe {
	ctx, stop := context.WithCancel(t.Context())
	p := &probe{stop: stop, last: time.Now()}
	p.requests.Go(func() {
		for n, tick := 0, time.Tick(probeInterval); ctx.Err() == nil; n++ {
			p.requests.Go(func() {
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
				defer cancel()
				p.record(n, request(ctx, n))
			})
			<-tick
		}
	})
	return p
}

func (p *probe) record(n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.failed++
		return
	}
	p.answered = append(p.answered, n)
	p.closeGap()
}

func (p *probe) closeGap() {
	now := time.Now()
	if gap := now.Sub(p.last); gap > p.gap {
		p.gap, p.gapEnd = gap, now
	}
	p.last = now
}

// finish fails the test if there was a longer gap than the limit, a gap that never closed included.
func (p *probe) finish(t *testing.T, what string, limit time.Duration) {
	t.Helper()
	p.mu.Lock()
	p.closeGap()
	p.mu.Unlock()
	p.stop()
	p.requests.Wait()
	t.Logf("%s: %d answered, %d failed, longest gap %s", what, len(p.answered), p.failed, p.gap.Round(10*time.Millisecond))
	if p.gap > limit {
		t.Errorf("%s: no answer for %s until %s, and the limit is %s", what, p.gap, p.gapEnd.Format(time.TimeOnly), limit)
	}
}

func writeName(prefix string, n int) string { return fmt.Sprintf("%s-%d", prefix, n) }

func startWriter(t *testing.T, client *kubernetes.Clientset, prefix string) *probe {
	return startProbe(t, func(ctx context.Context, n int) error { return putConfigMap(ctx, client, writeName(prefix, n)) })
}

func startFetcher(t *testing.T, url string) *probe {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return startProbe(t, func(ctx context.Context, _ int) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", url, response.Status)
		}
		_, err = io.Copy(io.Discard, response.Body)
		return err
	})
}
