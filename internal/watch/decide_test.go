package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/forecast"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	day = 24 * time.Hour

	cp0, cp1, cp2    = "prod-cp-0-g5", "prod-cp-1-g5", "prod-cp-2-g5"
	worker0, worker1 = "prod-general-0-g5", "prod-general-1-g5"
	lb0, lb1         = "prod-lb-0-g5", "prod-lb-1-g5"
)

// healthy is a cluster with nothing to do.
func healthy(cluster spec.Cluster, now time.Time) Observation {
	o := Observation{Now: now, VMsKnown: true, Nodes: map[string]machine.Node{}, Applied: Applied{
		Cluster: cluster, ClusterID: "id", Digest: "first", KubeconfigExpiry: now.Add(300 * day),
		Plan: planner.Plan{Generation: 5, Pools: map[string][]planner.Entry{}},
	}}
	for _, pool := range cluster.Pools() {
		if pool.Autoscale != nil {
			continue
		}
		for _, index := range pool.Slots() {
			name := machine.Name{Cluster: "prod", Slot: machine.Slot{Pool: pool.Name, Index: index}, Generation: 5}
			o.Applied.Plan.Pools[pool.Name] = append(o.Applied.Plan.Pools[pool.Name], planner.Entry{Name: name.String(), New: true})
			o.add(name)
		}
	}
	return o
}

func (o *Observation) add(name machine.Name) {
	vm := machine.VM{Name: name, PoweredOn: true, Status: machine.Status{Phase: machine.Joined, Channel: "key"}}
	if name.IsControlPlane() {
		vm.Status.CertificateExpiry = o.Now.Add(300 * day)
		o.Members = append(o.Members, quorum.Member{Name: name.String(), Size: 30 << 20, InUse: 10 << 20, Quota: 2 << 30})
	}
	if !o.Applied.Cluster.IsBalancer(name.Pool) {
		o.Nodes[name.String()] = machine.Node{Name: name.String(), Ready: true}
	}
	o.VMs = append(o.VMs, vm)
}

func (o *Observation) vm(name string) *machine.VM {
	return &o.VMs[slices.IndexFunc(o.VMs, func(vm machine.VM) bool { return vm.Name.String() == name })]
}

type edit = func(*Observation)

func dead(name string, d time.Duration) edit {
	return func(o *Observation) { o.Nodes[name] = machine.Node{Name: name, Since: o.Now.Add(-d)} }
}

func vanished(name string) edit {
	return func(o *Observation) {
		o.VMs = slices.DeleteFunc(o.VMs, func(vm machine.VM) bool { return vm.Name.String() == name })
	}
}

func leftEtcd(name string) edit {
	return func(o *Observation) {
		o.Members = slices.DeleteFunc(o.Members, func(m quorum.Member) bool { return m.Name == name })
	}
}

func seenBroken(d time.Duration, names ...string) edit {
	return func(o *Observation) {
		o.Memory.BrokenSince = map[string]time.Time{}
		for _, name := range names {
			o.Memory.BrokenSince[name] = o.Now.Add(-d)
		}
	}
}

func off(name string) edit { return func(o *Observation) { o.vm(name).PoweredOn = false } }

func held(name string) edit {
	return func(o *Observation) {
		node := o.Nodes[name]
		node.Held = true
		o.Nodes[name] = node
	}
}

func repaired(ago time.Duration, names ...string) edit {
	return func(o *Observation) {
		for _, name := range names {
			o.History = o.History.withRepair(PastRepair{Machine: name, At: o.Now.Add(-ago)})
		}
	}
}

func attempted(kind Kind, result Result, tries int, ago time.Duration) edit {
	return func(o *Observation) {
		o.History = o.History.with(kind, Attempt{Result: result, Tries: tries, Seen: o.Now.Add(-ago)})
	}
}

func expiresIn(d time.Duration) edit {
	return func(o *Observation) { o.vm(cp0).Status.CertificateExpiry = o.Now.Add(d) }
}

func etcdOf(mib, inUse int64) edit {
	return func(o *Observation) {
		for i := range o.Members {
			o.Members[i].Size, o.Members[i].InUse = mib<<20, inUse<<20
		}
	}
}

func backedUp(ago time.Duration) edit {
	return func(o *Observation) {
		o.Applied.Cluster.Backups, o.LastBackup = &spec.Backups{Every: spec.Duration(time.Hour)}, o.Now.Add(-ago)
	}
}

func asked(target int, remove ...string) edit {
	return func(o *Observation) {
		o.Scale = map[string]override.Scale{"general": {Targets: map[string]int{"": target}, Remove: remove}}
	}
}

func maxUnhealthy(n int) edit {
	return func(o *Observation) { o.Applied.Cluster.Remediation = &spec.Remediation{MaxUnhealthy: n} }
}

func onSundays(o *Observation) {
	o.Applied.Cluster.MaintenanceWindow = &spec.MaintenanceWindow{Days: []string{"Sun"}, Start: "2am", Duration: spec.Duration(time.Hour)}
}

func apiDown(o *Observation)      { o.Nodes, o.Members = nil, nil }
func killedRepair(o *Observation) { o.Applied.Unfinished, o.Applied.ByRepair = true, true }

func (d Decision) summary() string {
	var parts []string
	for _, action := range d.Actions {
		parts = append(parts, strings.TrimSpace(string(action.Kind)+" "+strings.Join(action.Retires, " ")))
	}
	for _, hold := range d.Holds {
		parts = append(parts, string(hold.Reason))
	}
	return strings.Join(parts, ", ")
}

func TestDecide(t *testing.T) {
	monday := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	cluster := spectest.Cluster(t, func(c *spec.Cluster) { c.Endpoint.Type, c.Endpoint.KubeVIP = spec.EndpointHAProxy, nil })
	const due, early = 10 * time.Minute, 10*time.Minute - time.Second
	deadWorker, deadWorkers := dead(worker0, due), []edit{dead(worker0, due), dead(worker1, time.Hour)}
	halfMade := func(o *Observation) {
		name, _ := machine.ParseName("prod", "prod-general-0-g6")
		o.VMs = append(o.VMs, machine.VM{Name: name, Status: machine.Status{Phase: machine.Joining}})
	}
	full := func(o *Observation) {
		o.Members[0].Full, o.Members[0].Alarmed, o.Members[0].Problem = true, true, "NOSPACE"
	}
	silent := func(i int) edit { return func(o *Observation) { o.Members[i].Problem = "silent" } }
	stopped := func(o *Observation) { o.vm(cp0).Stopped = true }
	noVCenter := func(o *Observation) { o.VMsKnown = false }
	earlier := []string{"prod-general-0-g2", "prod-general-0-g3", "prod-general-0-g4"}
	others := []string{"prod-a-0-g1", "prod-a-1-g1", "prod-a-2-g1"}

	for name, test := range map[string]struct {
		edits []edit
		want  string
	}{
		"all is well":                {[]edit{backedUp(time.Minute)}, ""},
		"not dead for long enough":   {[]edit{dead(worker0, early)}, ""},
		"a dead worker":              {[]edit{deadWorker, onSundays}, "repair " + worker0},
		"a dead control plane":       {[]edit{dead(cp1, due), silent(1)}, "repair " + cp1},
		"a VM that has just gone":    {[]edit{vanished(worker0), dead(worker0, early)}, ""},
		"a VM that is gone":          {[]edit{vanished(worker0), deadWorker}, "repair " + worker0},
		"a VM that is only hidden":   {[]edit{vanished(worker0), seenBroken(due, worker0)}, "VMOutOfReach"},
		"a host out of touch":        {[]edit{deadWorker, func(o *Observation) { o.vm(worker0).Disconnected = true }}, "VMOutOfReach"},
		"a Node just deleted":        {[]edit{func(o *Observation) { delete(o.Nodes, worker0) }}, ""},
		"a member that has left":     {[]edit{leftEtcd(cp2), seenBroken(due, cp2)}, "repair " + cp2},
		"a balancer that is off":     {[]edit{off(lb0), seenBroken(due, lb0)}, "repair " + lb0},
		"both balancers, and no API": {[]edit{off(lb0), off(lb1), apiDown, seenBroken(due, lb0, lb1)}, "repair " + lb0 + " " + lb1},
		"a site that is off":         {[]edit{off(lb0), off(lb1), off(cp0), off(cp1), apiDown, seenBroken(due, lb0, lb1)}, ""},
		"one balancer, and no API":   {[]edit{off(lb0), apiDown, seenBroken(due, lb0)}, ""},

		"no vCenter":       {[]edit{deadWorker, asked(3), noVCenter, backedUp(day)}, "backup"},
		"no API":           {[]edit{vanished(worker0), seenBroken(day, worker0), apiDown}, ""},
		"no word of etcd":  {[]edit{deadWorker, func(o *Observation) { o.Members = nil }}, ""},
		"no quorum":        {[]edit{dead(cp0, due), silent(0), silent(1)}, "EtcdUnhealthy"},
		"after an outage":  {[]edit{deadWorker, func(o *Observation) { o.Memory.BlindSince = o.Now.Add(-time.Minute) }}, "Recovering"},
		"after a failover": {[]edit{deadWorker, func(o *Observation) { o.Memory.BlindSince = o.Now.Add(-10 * time.Second) }}, "repair " + worker0},

		"a stopped cluster":    {[]edit{deadWorker, backedUp(day), stopped}, "ClusterStopped"},
		"a fenced state":       {[]edit{deadWorker, backedUp(day), func(o *Observation) { o.vm(cp0).Ownership.Owner = "later" }}, "StateFenced"},
		"a failed roll":        {[]edit{deadWorker, backedUp(day), func(o *Observation) { o.Applied.Unfinished = true }}, "backup, UpdateUnfinished"},
		"a program of its own": {[]edit{deadWorker, func(o *Observation) { o.Applied.OwnProgram = true }}, "OwnProgram"},
		"a held node":          {[]edit{deadWorker, held(worker0)}, "NodeHeld"},

		"two at once":               {[]edit{deadWorker, dead(worker1, time.Second)}, "TooManyUnhealthy"},
		"two, as allowed":           {append(deadWorkers, maxUnhealthy(2)), "repair " + worker0 + " " + worker1},
		"two, and leave for one":    {append(deadWorkers, maxUnhealthy(2), repaired(time.Minute, others[:2]...)), "repair " + worker1 + ", RateLimited"},
		"the rate limit":            {[]edit{deadWorker, repaired(59*time.Minute, others...)}, "RateLimited"},
		"an hour later":             {[]edit{deadWorker, repaired(time.Hour, others...)}, "repair " + worker0},
		"a history from next year":  {[]edit{deadWorker, repaired(-365*day, others...), attempted(Repair, "", 1, -365*day)}, "repair " + worker0},
		"a slot that keeps dying":   {[]edit{dead(worker0, 30*day), repaired(30*day+time.Hour, earlier...)}, "KeepsFailing"},
		"a slot that died long ago": {[]edit{deadWorker, repaired(2*day, earlier...)}, "repair " + worker0},

		"a repair that runs":       {[]edit{deadWorker, backedUp(day), attempted(Repair, "", 1, time.Second)}, "backup"},
		"a repair that has failed": {[]edit{deadWorker, repaired(day, worker0), attempted(Repair, Failed, 3, time.Minute)}, "BackingOff"},
		"its pause is over":        {[]edit{deadWorker, repaired(day, worker0), attempted(Repair, Failed, 3, 2*time.Minute)}, "repair " + worker0},
		"it holds up no other": {
			append(deadWorkers, maxUnhealthy(2), repaired(day, worker0), attempted(Repair, Failed, 9, time.Minute)), "repair " + worker1,
		},
		"two that failed together are tried alone": {
			append(deadWorkers, maxUnhealthy(2), repaired(day, worker0, worker1), attempted(Repair, Failed, 2, time.Hour)), "repair " + worker0,
		},
		"and together again": {
			append(deadWorkers, maxUnhealthy(2), repaired(day, worker0, worker1), attempted(Repair, Failed, 3, time.Hour)),
			"repair " + worker0 + " " + worker1,
		},
		"nor any scaling": {[]edit{deadWorker, repaired(day, worker0), attempted(Repair, Failed, 9, time.Minute), asked(3)}, "scale, BackingOff"},
		"a lock":          {[]edit{deadWorker, attempted(Repair, Postponed, 1, time.Second)}, ""},
		"a killed repair": {
			[]edit{deadWorker, halfMade, killedRepair, repaired(time.Minute, append(others, worker0)...), attempted(Repair, "", 1, claimLife)},
			"repair " + worker0 + " prod-general-0-g6",
		},
		"one whose old VM is gone": {[]edit{vanished(worker0), halfMade, killedRepair}, "finish prod-general-0-g6"},
		"a killed growth":          {[]edit{vanished(worker0), vanished(worker1), killedRepair}, "finish"},

		"growth":                     {[]edit{asked(3), onSundays, repaired(time.Minute, others...)}, "scale"},
		"a removal":                  {[]edit{asked(1, worker1)}, "scale " + worker1},
		"a removal of a held node":   {[]edit{asked(1, worker1), held(worker1)}, "NodeHeld"},
		"growth while many are dead": {append(deadWorkers, asked(3)), "scale, TooManyUnhealthy"},
		"a removal meanwhile":        {append(deadWorkers, asked(1, worker1)), "TooManyUnhealthy"},

		"the kubeconfig":           {[]edit{onSundays, func(o *Observation) { o.Applied.KubeconfigExpiry = o.Now.Add(89 * day) }}, "renew"},
		"certificates not yet due": {[]edit{expiresIn(90*day + time.Minute)}, ""},
		"certificates":             {[]edit{expiresIn(89 * day)}, "renew " + cp0},
		"outside the window":       {[]edit{expiresIn(9 * day), onSundays}, "OutsideWindow"},
		"too late for the window":  {[]edit{expiresIn(8 * day), onSundays}, "renew " + cp0},
		"on a held node":           {[]edit{expiresIn(day), held(cp0)}, "NodeHeld"},
		"beside a silent member":   {[]edit{expiresIn(day), silent(2)}, "EtcdUnhealthy"},
		"expired ones":             {[]edit{expiresIn(-day), onSundays, apiDown}, "renew"},
		"behind a canary": {
			[]edit{expiresIn(day), func(o *Observation) { o.Applied.Plan.Held = []forecast.Held{{Pool: "cp", Fields: []string{"cpus"}}} }},
			"UpdateUnfinished",
		},

		"a backup":                 {[]edit{backedUp(time.Hour), onSundays}, "backup"},
		"one from the future":      {[]edit{backedUp(-day)}, "backup"},
		"one that another takes":   {[]edit{backedUp(day), attempted(Backup, "", 1, time.Second)}, ""},
		"a wasteful etcd":          {[]edit{etcdOf(400, 150)}, "defragment"},
		"one that is merely large": {[]edit{etcdOf(1700, 1650)}, ""},
		"it waits for the window":  {[]edit{etcdOf(400, 150), onSundays}, "OutsideWindow"},
		"and for a backup":         {[]edit{etcdOf(400, 150), backedUp(day)}, "backup"},
		"and for every member":     {[]edit{etcdOf(400, 150), silent(0)}, "EtcdUnhealthy"},
		"an etcd near its quota":   {[]edit{etcdOf(1700, 1200), onSundays}, "defragment"},
		"a full one":               {[]edit{full, onSundays, func(o *Observation) { o.Nodes = nil }}, "defragment"},
	} {
		o := healthy(cluster, monday)
		for _, edit := range test.edits {
			edit(&o)
		}
		if got := Decide(o).summary(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnActionThatCuresNothingBacksOff(t *testing.T) {
	o := healthy(spectest.Cluster(t), time.Now())
	o.Applied.KubeconfigExpiry = o.Now
	var starts []string
	for begin := o.Now; o.Now.Sub(begin) < 100*time.Minute; o.Now = o.Now.Add(lookInterval) {
		for _, action := range Decide(o).Actions {
			starts = append(starts, o.Now.Sub(begin).String())
			o.History = o.History.Begin(action, "a", o.Now).End(action.Kind, "a", o.Now, Succeeded, o.Now)
		}
	}
	if got, want := fmt.Sprint(starts), "[0s 30s 1m30s 3m30s 7m30s 15m30s 31m30s 1h1m30s 1h31m30s]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPlanMayRetireNoMoreThanWasDecided(t *testing.T) {
	action := Action{Retires: []string{worker0}}
	retiring := func(names ...string) forecast.Forecast {
		return forecast.Forecast{Changes: []forecast.Change{{Old: names}}}
	}
	must.Succeed(t, action.Check(retiring(worker0)))
	must.Fail(t, action.Check(retiring(worker0, cp1)), "would also take away "+cp1)
	must.Fail(t, action.Check(forecast.Forecast{Initializing: true}), "for a person to decide")
}

func FuzzHistory(f *testing.F) {
	f.Add(`{"repairs":[{"machine":"prod-general-0-g5"}],"attempts":{"repair":{"seen":"2027-01-04T12:00:00Z","result":"failed","tries":-9}}}`)
	o := healthy(spectest.Cluster(f), time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC))
	dead(worker0, day)(&o)
	f.Fuzz(func(t *testing.T, text string) {
		o.History = decodeHistory(text)
		if actions := Decide(o).Actions; len(actions) > 1 || len(actions) == 1 && !slices.Equal(actions[0].Retires, []string{worker0}) {
			t.Errorf("a history has led to %+v", actions)
		}
	})
}
