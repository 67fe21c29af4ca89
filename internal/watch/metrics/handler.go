// Package metrics shows a watcher's status to Prometheus and to a liveness probe.
package metrics

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/slipway/slipway/internal/watch"
)

// Handler serves /metrics and /healthz. Neither asks vCenter or a cluster, so both answer during an outage.
func Handler(statuses func() []watch.Status) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector(statuses),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { checkHealth(w, statuses()) })
	return mux
}

// checkHealth fails only for a watcher that hangs, since a restart cures nothing else.
func checkHealth(w http.ResponseWriter, statuses []watch.Status) {
	var stalled []string
	for _, status := range statuses {
		if time.Since(status.LastTurn) > watch.StallTime {
			stalled = append(stalled, status.Stack)
		}
	}
	if len(stalled) > 0 {
		http.Error(w, "stalled: "+strings.Join(stalled, ", "), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}
