package lifecycle_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"net/netip"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/wire"
)

var (
	sequences = flag.Int("sequences", 10_000, "how many random sequences TestModel runs; -short runs 300")
	firstSeed = flag.Uint64("seed", 1, "the seed of TestModel's first sequence")
	keepGoing = flag.Bool("keep-going", false, "makes TestModel run on after a sequence has failed")

	identity        pki.Identity
	encodedIdentity string
	guestKey        string
)

func TestMain(m *testing.M) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		log.Fatal(err)
	}
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		log.Fatal(err)
	}
	guestKey = base64.StdEncoding.EncodeToString(public)
	identity = pki.Identity{ID: "model", Kubernetes: quickAuthority(), SecretsKey: make([]byte, 32)}
	encodedIdentity, err = identity.Encode()
	if err != nil {
		log.Fatal(err)
	}
	// With no engine to log to, the provider's progress goes here.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// The model keeps little and allocates much, so by default a fifth of its time goes to collecting.
	debug.SetGCPercent(1000)
	os.Exit(m.Run())
}

// quickAuthority signs much faster than one with an RSA key, which keeps ten thousand clusters' payloads cheap.
func quickAuthority() pki.Pair {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		log.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().AddDate(10, 0, 0), IsCA: true, BasicConstraintsValid: true}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(signErr, err); err != nil {
		log.Fatal(err)
	}
	return pki.Pair{Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})), Key: string(private)}
}

const baseSpec = `{
	"name": "m", "kubernetesVersion": "v1.31.0",
	"placement": {"datacenter": "dc", "cluster": "c", "datastore": "ds"}, "image": {"template": "good"},
	"network": {"name": "n", "subnet": "10.0.0.0/24", "gateway": "10.0.0.1", "addresses": ["10.0.0.20-10.0.0.42"]},
	"bootstrap": {"timeout": "1m"}, "workerPools": {"a": {"replicas": 2}},
	%s
}`

var endpoints = [kinds]string{
	withStatedHost:           `"controlPlane": {"replicas": 3}, "endpoint": {"type": "external", "host": "10.0.0.10"}`,
	withBalancerAPI:          `"controlPlane": {"replicas": 3}, "endpoint": {"type": "custom"}`,
	withHAProxy:              `"controlPlane": {"replicas": 3}, "endpoint": {"type": "haproxy", "host": "10.0.0.10"}`,
	withExternalControlPlane: `"controlPlane": {"external": {"kubeconfig": "unread", "timeout": "1m"}}, "endpoint": {"type": "disabled"}`,
}

func newEngine(t *testing.T, seed uint64, kind kind) *engine {
	cluster, err := spec.Load(fmt.Appendf(nil, baseSpec, endpoints[kind]))
	if err != nil {
		t.Fatal(err)
	}
	e := &engine{keys: encodedIdentity, state: map[resourceKey]stored{}, clones: map[machine.Slot]machine.Name{}, world: &world{
		t: t, random: mathrand.New(mathrand.NewPCG(seed, 0)), kind: kind, cluster: cluster, history: []string{fmt.Sprint("seed ", seed), endpoints[kind]},
		targets: map[target]bool{}, foreign: map[string]machine.Node{}, volumes: map[string]string{},
		nodes: map[string]*simNode{}, tokens: map[string]bool{}, initNodes: map[string]bool{}, takenDown: map[machine.Slot]bool{},
	}}
	var stated bool
	e.apiAddress, stated = machine.StatedAPIAddress(cluster.Endpoint)
	if !stated {
		e.apiAddress = chosenFront
	}
	e.notePeaks()
	return e
}

func (e *engine) notePeaks() {
	for _, pool := range e.cluster.WithSlots(e.slots).Pools() {
		e.peakUnavailable = max(e.peakUnavailable, pool.MaxUnavailable)
		if pool.IsControlPlane() {
			e.peakMembers = max(e.peakMembers, *pool.Replicas)
		}
	}
}

// TestModel drives the provider through random changes, failures and kills. The
// world checks the invariants after every effect, and each sequence must converge once its faults are fixed.
func TestModel(t *testing.T) {
	snapshot := backuptest.Snapshot(t, identity)
	lifecycle.SkipCompression(t)
	count := *sequences
	if testing.Short() {
		count = min(count, 300)
	}
	counted := newTally(t, count)
	const shards = 4
	for shard := range shards {
		t.Run(fmt.Sprint("shard ", shard), func(t *testing.T) {
			t.Parallel()
			for i := shard; i < count && (*keepGoing || !t.Failed()); i += shards {
				seed := *firstSeed + uint64(i)
				draw := mathrand.New(mathrand.NewPCG(seed, 1)).IntN
				drawn, steered := kind(draw(int(kinds))), draw(2) == 0
				run := func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						e := newEngine(t, seed, drawn)
						e.tally = counted
						e.sequence(snapshot, steered)
					})
				}
				if *keepGoing {
					t.Run(fmt.Sprint("seed ", seed), run)
				} else {
					run(t)
				}
			}
		})
	}
}

// sequence with steered also has failure domains, autoscaled pools, partial updates and a watcher.
func (e *engine) sequence(snapshot string, steered bool) {
	if steered {
		e.widen()
	}
	e.flaky, e.claiming = e.random.IntN(4) == 0, e.random.IntN(4) == 0
	e.cluster.ControlPlane.Replicas = new([]int{1, 3, 3}[e.random.IntN(3)])
	e.peakMembers = *e.cluster.ControlPlane.Replicas
	if e.cluster.IsHosted() {
		e.host(e.random.IntN(2) == 0)
	}
	hasNeighbour := e.random.IntN(3) == 0
	e.neighbour.hidden = e.random.IntN(2) == 0
	e.neighbour.endpoint = hasNeighbour && e.kind != withBalancerAPI && !e.cluster.IsHosted() && e.random.IntN(4) == 0
	losesState := e.random.IntN(3) == 0
	var earlier []stack
	for range 2 + e.random.IntN(4) {
		if hasNeighbour {
			e.rollNeighbour()
		}
		fuse := 0
		if e.random.IntN(2) == 0 {
			fuse = 1 + e.random.IntN(180)
		}
		// What the state records of an update is written within its first calls.
		if steered && e.random.IntN(8) == 0 {
			fuse = 1 + e.random.IntN(20)
		}
		e.gentle = e.random.IntN(5) == 0
		if steered {
			e.runSomeCommand(fuse)
		} else {
			_ = e.upAndCheck(fuse)
		}
		earlier = append(earlier, e.export())
		e.neighbour.endpoint = false
		e.pass(time.Duration(e.random.IntN(8)) * time.Second)
		for range e.random.IntN(3) {
			e.changeSpec()
		}
		if (e.has(wire.ClusterInitType) || e.cluster.IsHosted()) && e.random.IntN(3) == 0 {
			e.injectFault()
		}
		if steered {
			e.betweenUpdates()
		}
		// `slipway recover` refuses a cluster whose control plane is external.
		if losesState && e.initialized && !e.cluster.IsHosted() && e.random.IntN(2) == 0 {
			e.loseState(earlier)
		}
	}
	e.fixFaults(snapshot)
	e.finishRecovery()
	if err := e.up(0); err != nil {
		e.violate("with every fault fixed, the update fails: %v", err)
	}
	e.checkConverged()
	if e.cluster.IsHosted() {
		e.leaveHost()
	}
}

func (e *engine) pass(d time.Duration) {
	for range d / time.Second {
		time.Sleep(time.Second)
		e.advance()
	}
}

func (e *engine) editPool(name string, edit func(*spec.WorkerPool)) {
	pool := e.cluster.WorkerPools[name]
	edit(&pool)
	e.cluster.WorkerPools[name] = pool
}

func (e *engine) changeSpec() {
	c, pick := &e.cluster, e.random.IntN
	pools := slices.Sorted(maps.Keys(c.WorkerPools))
	pool := pools[pick(len(pools))]
	switch pick(14) {
	case 0, 1:
		if c.IsHosted() {
			e.server.Minor = min(34, e.server.Minor+1)
			e.logf("the control plane has %s", e.server)
		} else {
			c.ControlPlane.Replicas, e.blockMoves = new(1+2*pick(3)), true
		}
	case 2:
		e.editPool(pool, func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = new(pick(5)), nil })
	case 3:
		c.ControlPlane.CPUs = 2 + pick(2)
	case 4:
		surge := pick(3)
		e.editPool(pool, func(p *spec.WorkerPool) {
			p.CPUs, p.MaxSurge, p.MaxUnavailable = 2+pick(2), &surge, new(max(pick(3), 1-surge))
			p.MaxSurgePercent, p.MaxUnavailablePercent = nil, nil
		})
	case 5:
		c.Image.Template = []string{"good", "other", brokenTemplate, deafTemplate, muteTemplate, idleTemplate}[pick(6)]
	case 6:
		c.KubernetesVersion.Minor = min(35, max(31, c.KubernetesVersion.Minor+[]int{1, 1, 1, 2, -1}[pick(5)]))
	case 7:
		c.WorkerPools = map[string]spec.WorkerPool{string(rune('a' + pick(3))): c.WorkerPools[pool]}
	case 8:
		c.Remediation = &spec.Remediation{NotReadyFor: spec.Duration(2 * time.Second), MaxUnhealthy: 1 + pick(2)}
	case 9:
		if len(e.vms) > 0 {
			c.Replace = append(c.Replace, e.vms[pick(len(e.vms))].name)
		}
	case 10:
		c.Drain.Force = !c.Drain.Force
	case 11:
		// `pulumi state delete` can take the last plan away.
		delete(e.state, resourceKey{kind: wire.MachinePlanType})
		e.blockMoves = true
	case 12:
		e.allowSomeVolumeLoss(pool)
	case 13:
		e.changeCredentials()
	}
	e.notePeaks()
	e.logf("spec: %s %s, cp %d x %d, pools %v, replace %v, remediation %v", c.KubernetesVersion, c.Image.Template,
		*c.ControlPlane.Replicas, c.ControlPlane.CPUs, slices.Sorted(maps.Keys(c.WorkerPools)), c.Replace, c.Remediation)
}

func (e *engine) injectFault() {
	if len(e.vms) == 0 {
		return
	}
	vm := e.vms[e.random.IntN(len(e.vms))]
	switch e.random.IntN(6) {
	case 0:
		e.logf("fault: %s is deleted", vm.name)
		e.remove(vm)
	case 1:
		e.logf("fault: %s is powered off", vm.name)
		e.pullPlug(vm)
	case 2:
		if node := e.nodes[vm.name]; node != nil {
			e.logf("fault: a budget pins %s", vm.name)
			node.pinned = true
		}
	case 3:
		e.logf("ten months pass")
		e.pass(10 * time.Second)
		time.Sleep(300 * 24 * time.Hour)
	case 4:
		e.harmEndpoint(vm)
	case 5:
		e.bindVolume(vm)
	}
}

func (e *engine) harmEndpoint(vm *simVM) {
	switch e.kind {
	case withBalancerAPI:
		e.logf("fault: the balancer is edited by hand, near %s", vm.name)
		e.targets[target{vm.Name.Pool, netip.MustParseAddr("10.0.0.99")}] = true
		if !vm.Name.IsControlPlane() {
			delete(e.targets, vm.target())
		}
	case withHAProxy:
		e.loseBalancers()
	case withExternalControlPlane:
		e.logf("fault: the control plane is away")
		e.awayUntil = time.Now().Add(time.Duration(e.random.IntN(90)) * time.Second)
		e.addForeign(machine.Name{Cluster: "m", Slot: vm.Name.Slot, Generation: e.plan.Generation + 1}.String(), false)
	}
}

func (e *engine) loseBalancers() {
	e.logf("fault: the balancers are deleted")
	for _, vm := range slices.Clone(e.vms) {
		if e.isBalancer(vm) {
			e.remove(vm)
		}
	}
}

// unblock lets every drain through.
func (e *engine) unblock() {
	e.awayUntil = time.Time{}
	for _, node := range e.nodes {
		node.pinned, node.Held = false, false
	}
}

// fixFaults does what the errors tell an operator to do.
func (e *engine) fixFaults(snapshot string) {
	e.logf("the faults are fixed")
	c := &e.cluster
	c.Remediation = nil
	if c.Image.Template != "other" {
		c.Image.Template = "good"
	}
	for name := range c.WorkerPools {
		e.editPool(name, func(pool *spec.WorkerPool) { pool.Paused = false })
	}
	e.unblock()
	e.allowEveryVolumeLoss()
	e.neighbour.hidden, e.blockMoves = false, e.blockMoves || len(e.neighbour.addresses) > 0
	// Beside a lost member, one that cannot be seen leaves no quorum to count on, and must be made reachable.
	lost := slices.ContainsFunc(e.members, func(m *simMember) bool { return e.vm(m.vm.name) == nil })
	for _, vm := range e.vms {
		vm.cured = lost
		vm.PoweredOn = vm.Mark.ClusterID != "" && vm.Status.Phase != machine.Left
	}
	e.pass(10 * time.Second)

	// A balancer with an API leads only to those that have served.
	served := slices.ContainsFunc(e.vms, func(vm *simVM) bool { return vm.Name.IsControlPlane() && (vm.HasJoined() || vm.Status.RunsInit) })
	if e.initialized && (!e.quorate() || e.kind == withBalancerAPI && !served) {
		e.logf("the quorum is lost: restore")
		for _, vm := range slices.Clone(e.vms) {
			if vm.Name.IsControlPlane() {
				e.remove(vm)
			}
		}
		c.Restore = &spec.Restore{Snapshot: snapshot}
	}
	newest := 0
	for _, vm := range e.vms {
		if vm.HasJoined() || vm.done {
			newest = max(newest, vm.Mark.Version.Minor)
		}
	}
	if newest > 0 {
		c.KubernetesVersion.Minor = newest
	} else if c.IsHosted() {
		c.KubernetesVersion = e.server
	}
}

// checkConverged holds after every update that succeeds.
func (e *engine) checkConverged() {
	var want, vms []string
	for _, entries := range e.plan.Pools {
		for _, entry := range entries {
			want = append(want, entry.Name)
		}
	}
	for _, vm := range e.vms {
		vms = append(vms, vm.name)
		if vm.Guestinfo[guestKeys+"payload"] != "" || e.tokens[vm.name] {
			e.violate("%s still has its payload or its token", vm.name)
		}
		if node := e.nodes[vm.name]; node != nil && node.cordoned {
			e.violate("%s is left cordoned", vm.name)
		}
		if !e.cluster.WorkerPools[vm.Name.Pool].Paused && len(e.lagOf(vm)) > 0 {
			e.violate("%s is not as the spec says", vm.name)
		}
		e.checkAgent(vm)
	}
	slices.Sort(want)
	nodes := slices.DeleteFunc(slices.Clone(want), func(name string) bool { return e.cluster.IsBalancer(e.parse(name).Pool) })
	slices.Sort(vms)
	if !slices.Equal(vms, want) || !slices.Equal(e.nodeNames(), nodes) {
		e.violate("want %v, but the VMs are %v and the nodes %v", want, vms, e.nodeNames())
	}
	var members []string
	for _, m := range e.members {
		members = append(members, m.Name)
	}
	want = slices.DeleteFunc(want, func(name string) bool { return !strings.HasPrefix(name, "m-cp-") })
	slices.Sort(members)
	if !slices.Equal(members, want) {
		e.violate("want the members %v, have %v", want, members)
	}
	if e.cluster.Remediation == nil {
		if changes, err := e.replan(); err != nil || changes {
			e.violate("the next plan is not empty: %v", err)
		}
	}
	e.checkEndpointConverged()
	e.peakMembers, e.peakUnavailable, e.blockMoves = 0, 0, false
	e.notePeaks()
}
