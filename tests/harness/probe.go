package harness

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

// Pace is how often a probe starts a request, and how long it gives each.
type Pace struct{ interval, timeout time.Duration }

// The paces of probes: one that measures a gap, and a faster one under which no request may fail.
var (
	GapPace  = Pace{200 * time.Millisecond, 2 * time.Second}
	FastPace = Pace{100 * time.Millisecond, 5 * time.Second}
)

// Probe starts requests at its pace, whatever became of the last, and never repeats one.
type Probe struct {
	stop     context.CancelFunc
	requests sync.WaitGroup

	mu sync.Mutex
	// Answered has the numbers of the requests that succeeded.
	Answered []int
	failures []string
	last     time.Time
	// Gap is the longest time between two successes, which ended at gapEnd.
	Gap    time.Duration
	gapEnd time.Time
}

// StartProbe starts one. Each request gets the next number, from 0.
func StartProbe(t *testing.T, pace Pace, request func(ctx context.Context, n int) error) *Probe {
	ctx, stop := context.WithCancel(t.Context())
	p := &Probe{stop: stop, last: time.Now()}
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

func (p *Probe) record(n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.failures = append(p.failures, time.Now().Format(time.TimeOnly)+" "+err.Error())
		return
	}
	p.Answered = append(p.Answered, n)
	p.closeGap()
}

func (p *Probe) closeGap() {
	now := time.Now()
	if gap := now.Sub(p.last); gap > p.Gap {
		p.Gap, p.gapEnd = gap, now
	}
	p.last = now
}

// Finish fails the test if there was a longer gap than the limit, a gap that never closed included.
func (p *Probe) Finish(t *testing.T, what string, limit time.Duration) {
	t.Helper()
	p.mu.Lock()
	p.closeGap()
	p.mu.Unlock()
	p.stop()
	p.requests.Wait()
	t.Logf("%s: %d answered, %d failed, longest gap %s", what, len(p.Answered), len(p.failures), p.Gap.Round(10*time.Millisecond))
	if p.Gap > limit {
		t.Errorf("%s: no answer for %s until %s, and the limit is %s", what, p.Gap, p.gapEnd.Format(time.TimeOnly), limit)
	}
}

// FinishFlawless fails the test if any request has failed.
func (p *Probe) FinishFlawless(t *testing.T, what string) {
	t.Helper()
	p.Finish(t, what, FastPace.timeout)
	if len(p.failures) > 0 {
		t.Errorf("%s: %d requests failed, first:\n%s", what, len(p.failures), strings.Join(p.failures[:min(10, len(p.failures))], "\n"))
	}
}

// WriteName is the name of the ConfigMap that a request of [StartWriter] creates.
func WriteName(prefix string, n int) string { return fmt.Sprintf("%s-%d", prefix, n) }

// StartWriter creates ConfigMaps over one connection that is kept open.
func StartWriter(t *testing.T, client *kubernetes.Clientset, prefix string) *Probe {
	return StartProbe(t, GapPace, func(ctx context.Context, n int) error { return PutConfigMap(ctx, client, WriteName(prefix, n)) })
}

// StartFetcher fetches a URL over plain HTTP.
func StartFetcher(t *testing.T, url string) *Probe {
	return StartProbe(t, GapPace, Getter(url, nil))
}

// StartReader reads an object from etcd ten times a second, each time on a new connection. It uses no
// Kubernetes client, since those retry.
func StartReader(t *testing.T, s *Stack) *Probe {
	config := s.RESTConfig(t)
	secured, err := rest.TLSConfigFor(config)
	must.Succeed(t, err)
	return StartProbe(t, FastPace, Getter(config.Host+"/api/v1/namespaces/"+Namespace, secured))
}

// Getter returns a request that opens a new connection, and wants the status 200.
func Getter(url string, secured *tls.Config) func(context.Context, int) error {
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
