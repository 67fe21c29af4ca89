package metrics

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/slipway/slipway/internal/watch"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("slipway_"+name, help, slices.Concat([]string{"stack"}, labels), nil)
}

var (
	lastTurn     = describe("last_turn_timestamp_seconds", "When the watcher last went round its loop.")
	lastGoodLook = describe("last_look_timestamp_seconds", "When vCenter and the API last both answered.")
	unreachable  = describe("unreachable", "1 if the last read of the source has failed.", "source")
	machines     = describe("machines", "Machines by pool and state.", "pool", "state")
	holds        = describe("holds", "How many things the watcher leaves undone for the reason.", "reason")
	actions      = describe("actions_total", "Actions that this process has ended.", "action", "result")
	actionStart  = describe("action_start_timestamp_seconds", "When an action that is running began.", "action")

	lastBackup  = describe("last_backup_timestamp_seconds", "When the newest backup was taken, or 0 if none is known.")
	backupEvery = describe("backup_interval_seconds", "The setting backups.every.")
	expiry      = describe("certificate_expiry_timestamp_seconds", "When the first certificate of the kind expires.", "certificate")
	renewBefore = describe("certificate_renew_before_seconds", "The setting certificates.renewBefore.")

	etcdHealthy = describe("etcd_member_healthy", "1 if the member answers and has no alarm.", "member")
	etcdSize    = describe("etcd_size_bytes", "The size of the member's database.", "member")
	etcdInUse   = describe("etcd_in_use_bytes", "What defragmenting would leave of the member's database.", "member")
	etcdQuota   = describe("etcd_quota_bytes", "The size at which etcd refuses writes.", "member")

	groupMin    = describe("autoscale_min", "The fewest machines of the node group.", "pool", "domain")
	groupMax    = describe("autoscale_max", "The most machines of the node group.", "pool", "domain")
	groupSize   = describe("autoscale_size", "The machines that the node group has.", "pool", "domain")
	groupTarget = describe("autoscale_target", "The machines that the autoscaler wants the node group to have.", "pool", "domain")
)

// collector reads the statuses anew for each scrape, so the series of a pool or a member that has gone end with it.
type collector func() []watch.Status

// Describe names nothing, since which metrics there are depends on what the watcher has seen.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, status := range c() {
		s := scrape{status, out}
		s.watcher()
		s.cluster()
		s.etcd()
		s.groups()
	}
}

// scrape writes one stack's metrics.
type scrape struct {
	watch.Status
	out chan<- prometheus.Metric
}

// watcher gives each counter from the start, or Prometheus would not see its first increase.
func (s scrape) watcher() {
	s.timestamp(lastTurn, s.LastTurn)
	s.timestamp(lastGoodLook, s.LastGoodLook)
	for _, source := range watch.Sources {
		_, failed := s.Unreachable[source]
		s.flag(unreachable, failed, string(source))
	}
	held := map[watch.HoldReason]int{}
	for _, hold := range s.Holds {
		held[hold.Reason]++
	}
	for _, reason := range watch.HoldReasons {
		s.gauge(holds, float64(held[reason]), string(reason))
	}
	for _, kind := range watch.Kinds {
		s.timestamp(actionStart, s.Running[kind], string(kind))
		for _, result := range watch.Results {
			s.write(actions, prometheus.CounterValue, float64(s.Actions[kind][result]), string(kind), string(result))
		}
	}
}

func (s scrape) cluster() {
	for pool, counts := range s.Machines {
		for _, state := range watch.States {
			s.gauge(machines, float64(counts[state]), pool, string(state))
		}
	}
	if s.BackupEvery > 0 {
		s.gauge(backupEvery, s.BackupEvery.Seconds())
		// A stack that has never been backed up is overdue too.
		s.gauge(lastBackup, float64(max(0, s.LastBackup.Unix())))
	}
	s.timestamp(expiry, s.ControlPlaneExpiry, "control_plane")
	s.timestamp(expiry, s.KubeconfigExpiry, "kubeconfig")
	s.timestamp(expiry, s.AuthorityExpiry, "authority")
	if s.RenewBefore > 0 {
		s.gauge(renewBefore, s.RenewBefore.Seconds())
	}
}

func (s scrape) etcd() {
	for _, m := range s.Etcd {
		member := cmp.Or(m.Name, strconv.FormatUint(m.ID, 16))
		s.flag(etcdHealthy, m.Problem == "", member)
		if m.Size > 0 {
			s.gauge(etcdSize, float64(m.Size), member)
			s.gauge(etcdInUse, float64(m.InUse), member)
		}
		if m.Quota > 0 {
			s.gauge(etcdQuota, float64(m.Quota), member)
		}
	}
}

func (s scrape) groups() {
	for _, g := range s.Groups {
		s.gauge(groupMin, float64(g.Min), g.Pool, g.Domain)
		s.gauge(groupMax, float64(g.Max), g.Pool, g.Domain)
		s.gauge(groupSize, float64(g.Size), g.Pool, g.Domain)
		s.gauge(groupTarget, float64(g.Target), g.Pool, g.Domain)
	}
}

// timestamp leaves out a time that is not known.
func (s scrape) timestamp(desc *prometheus.Desc, t time.Time, labels ...string) {
	if !t.IsZero() {
		s.gauge(desc, float64(t.Unix()), labels...)
	}
}

func (s scrape) flag(desc *prometheus.Desc, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(desc, value, labels...)
}

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.write(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) write(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, slices.Concat([]string{s.Stack}, labels)...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}
