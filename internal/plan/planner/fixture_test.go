package planner

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"go4.org/netipx"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
)

type edit = func(*spec.Cluster)

// world is the planner's input, which tests damage and edit between plans.
type world struct {
	Input
	t *testing.T
}

// running returns a healthy cluster whose machines are all of generation 1.
func running(t *testing.T, edits ...edit) *world {
	t.Helper()
	w := &world{t: t, Input: Input{Cluster: spectest.Cluster(t, edits...), Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}}
	w.apply(w.plan())
	return w
}

func (w *world) edit(edits ...edit) {
	w.t.Helper()
	w.Cluster = spectest.Cluster(w.t, slices.Insert(edits, 0, func(c *spec.Cluster) { *c = w.Cluster })...)
}

func (w *world) plan() Plan {
	w.t.Helper()
	plan, err := Make(w.Input)
	if err != nil {
		w.t.Fatal(err)
	}
	return plan
}

// apply leaves just the plan's machines, all serving.
func (w *world) apply(plan Plan) {
	old := w.VMs
	w.Last, w.VMs, w.Health = plan, nil, &Health{Nodes: map[string]machine.Node{}}
	for _, pool := range w.Cluster.Pools() {
		for _, entry := range plan.Pools[pool.Name] {
			vm := w.build(pool, entry)
			if i := slices.IndexFunc(old, named(entry.Name)); i >= 0 {
				vm.Mark = old[i].Mark
			}
			w.VMs = append(w.VMs, vm)
			w.Health.Nodes[entry.Name] = machine.Node{Name: entry.Name, Ready: true}
			if pool.IsControlPlane() {
				w.Health.Members = append(w.Health.Members, quorum.Member{ID: uint64(len(w.VMs)), Name: entry.Name, Address: entry.Address})
			}
		}
	}
}

func (w *world) build(pool spec.Pool, entry Entry) machine.VM {
	name, ok := machine.ParseName(w.Cluster.Name, entry.Name)
	if !ok {
		w.t.Fatalf("%q is not a name of the cluster's", entry.Name)
	}
	return machine.VM{
		Name: name, UUID: "uuid of " + entry.Name, PoweredOn: true,
		Mark: machine.Mark{
			Address: entry.Address,
			Others:  entry.Others,
			Version: pool.KubernetesVersion,
			Shape:   machine.ShapeOf(w.Cluster, pool.At(name.Index), nil),
		},
		Status: machine.Status{Phase: machine.Joined, Address: entry.Address},
	}
}

// begin leaves a slot as an update does that stops once the new VM has reached a phase.
func (w *world) begin(poolName string, index int, phase machine.Phase) {
	w.Last = w.plan()
	pool, _ := w.Cluster.Pool(poolName)
	entry := w.Last.Pools[poolName][index]
	for _, name := range entry.Clear {
		w.lose(name)
	}
	vm := w.build(pool, entry)
	vm.Status.Phase = phase
	for i := range w.VMs {
		if w.VMs[i].Name.Slot == vm.Name.Slot {
			w.VMs[i].Status.Superseded = true
		}
	}
	w.VMs = append(w.VMs, vm)
}

func named(name string) func(machine.VM) bool {
	return func(vm machine.VM) bool { return vm.Name.String() == name }
}

func (w *world) vm(name string) *machine.VM {
	w.t.Helper()
	i := slices.IndexFunc(w.VMs, named(name))
	if i < 0 {
		w.t.Fatalf("there is no VM %s", name)
	}
	return &w.VMs[i]
}

// kill makes machines stop answering, as of some time ago.
func (w *world) kill(ago time.Duration, names ...string) {
	for _, name := range names {
		w.Health.Nodes[name] = machine.Node{Name: name, Since: w.Now.Add(-ago)}
	}
	for i, member := range w.Health.Members {
		if slices.Contains(names, member.Name) {
			w.Health.Members[i].Problem = "no answer"
		}
	}
}

func (w *world) lose(names ...string) {
	w.kill(0, names...)
	for _, name := range names {
		w.VMs = slices.DeleteFunc(w.VMs, named(name))
	}
}

// loseControlPlane takes every control plane VM, after which nothing answers.
func (w *world) loseControlPlane() {
	w.lose("prod-cp-0-g1", "prod-cp-1-g1", "prod-cp-2-g1")
	w.Health = nil
}

// expectRefusal compares the field exactly, and the message and the remedy by substring.
func (w *world) expectRefusal(want ...spec.Problem) {
	w.t.Helper()
	_, err := Make(w.Input)
	got, _ := errors.AsType[spec.Problems](err)
	if !slices.EqualFunc(got, want, func(g, w spec.Problem) bool {
		return g.Field == w.Field && strings.Contains(g.Message, w.Message) && strings.Contains(g.Remedy, w.Remedy)
	}) {
		w.t.Errorf("got  %v\nwant %v", err, spec.Problems(want))
	}
}

func newTemplate(c *spec.Cluster) { c.Image.Template += "+" }

func version(text string) edit {
	return func(c *spec.Cluster) { c.KubernetesVersion = spec.MustVersion(text) }
}

func controlPlanes(n int) edit { return func(c *spec.Cluster) { c.ControlPlane.Replicas = &n } }

func general(change func(*spec.WorkerPool)) edit { return spectest.Pool("general", change) }

func workers(n int) edit { return general(func(p *spec.WorkerPool) { p.Replicas = &n }) }

func limits(surge, unavailable int) edit {
	return general(func(p *spec.WorkerPool) { p.MaxSurge, p.MaxUnavailable = &surge, &unavailable })
}

var biggerWorkers = general(func(p *spec.WorkerPool) { p.CPUs++ })

func replace(names ...string) edit { return func(c *spec.Cluster) { c.Replace = names } }

func remediate(c *spec.Cluster) {
	c.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(10 * time.Minute)}
}

func host(n int) netip.Addr { return netip.AddrFrom4([4]byte{10, 20, 0, byte(n)}) }

func hosts(first, last int) []spec.Range {
	return []spec.Range{netipx.IPRangeFrom(host(first), host(last))}
}

// addresses gives the cluster n addresses, from 10.20.0.20 on.
func addresses(n int) edit { return func(c *spec.Cluster) { c.Network.Addresses = hosts(20, 19+n) } }
