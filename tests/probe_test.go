package tests

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/testutil/must"
)

// pace is how often a probe starts a request, and how long it gives each.
type pace struct{ interval, timeout time.Duration }

var (
	gapPace   = pace{200 * time.Millisecond, 2 * time.Second}
	knockPace = pace{100 * time.Millisecond, 5 * time.Second}
)

// probe starts requests at its pace, whatever became of the last, and never repeats one.
type probe struct {
	stop     context.CancelFunc
	requests sync.WaitGroup

	mu sync.Mutex
	// answered has the numbers of the requests that succeeded.
	answered []int
	failures []string
	last     time.Time
	// gap is the longest time between two successes, which ended at gapEnd.
	gap    time.Duration
	gapEnd time.Time
}

func startProbe(t *testing.T, pace pace, request func(ctx context.Context, n int) error) *probe {
	ctx, stop := context.WithCancel(t.Context())
	p := &probe{stop: stop, last: time.Now()}
	p.requests.Go(func() {
		for n, tick := 0, time.Tick(pace.interval); ctx.Err() == nil; n++ {
			p.requests.Go(func() {
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pace.timeout)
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
		p.failures = append(p.failures, time.Now().Format(time.TimeOnly)+" "+err.Error())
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
	t.Logf("%s: %d answered, %d failed, longest gap %s", what, len(p.answered), len(p.failures), p.gap.Round(10*time.Millisecond))
	if p.gap > limit {
		t.Errorf("%s: no answer for %s until %s, and the limit is %s", what, p.gap, p.gapEnd.Format(time.TimeOnly), limit)
	}
}

// finishFlawless fails the test if any request has failed.
func (p *probe) finishFlawless(t *testing.T, what string) {
	t.Helper()
	p.finish(t, what, knockPace.timeout)
	if len(p.failures) > 0 {
		t.Errorf("%s: %d requests failed, first:\n%s", what, len(p.failures), strings.Join(p.failures[:min(10, len(p.failures))], "\n"))
	}
}

func writeName(prefix string, n int) string { return fmt.Sprintf("%s-%d", prefix, n) }

func startWriter(t *testing.T, client *kubernetes.Clientset, prefix string) *probe {
	return startProbe(t, gapPace, func(ctx context.Context, n int) error { return putConfigMap(ctx, client, writeName(prefix, n)) })
}

func startFetcher(t *testing.T, url string) *probe {
	return startProbe(t, gapPace, getter(url, nil))
}

// startKnocker reads an object from etcd ten times a second, each time on a new connection. It uses no
// Kubernetes client, since those retry.
func startKnocker(t *testing.T, s *stack) *probe {
	config := s.restConfig(t)
	secured, err := rest.TLSConfigFor(config)
	must.Succeed(t, err)
	return startProbe(t, knockPace, getter(config.Host+"/api/v1/namespaces/"+namespace, secured))
}

func getter(url string, secured *tls.Config) func(context.Context, int) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: secured}}
	return func(ctx context.Context, _ int) error {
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
	}
}
