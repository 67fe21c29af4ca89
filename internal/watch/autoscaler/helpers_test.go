package autoscaler

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

const general = "general"

type fakeKube struct {
	mutex      sync.Mutex
	text       string
	version    int
	down       error
	volumes    []machine.Volume
	readmitted []string
	// beforeWrite runs once, as another watcher that comes between a read and a write.
	beforeWrite func()
}

func (k *fakeKube) ScalingRequests(context.Context, string) (string, string, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.text, strconv.Itoa(k.version), k.down
}

func (k *fakeKube) SetScalingRequests(_ context.Context, name, text, version string) error {
	k.mutex.Lock()
	other := k.beforeWrite
	k.beforeWrite = nil
	k.mutex.Unlock()
	if other != nil {
		other()
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if version != strconv.Itoa(k.version) {
		return fmt.Errorf("recording: %w", apierrors.NewConflict(schema.GroupResource{Resource: "configmaps"}, name, nil))
	}
	k.text = text
	k.version++
	return nil
}

func (k *fakeKube) CancelScaleDown(_ context.Context, node string) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.readmitted = append(k.readmitted, node)
	return nil
}

func (k *fakeKube) VolumesOnlyOn(_ context.Context, nodes []string) ([]machine.Volume, error) {
	return slices.DeleteFunc(slices.Clone(k.volumes), func(v machine.Volume) bool { return !slices.Contains(nodes, v.Nodes[0]) }), nil
}

// site is a cluster whose updates choose their slots as real ones do, with a client in the autoscaler's place.
type site struct {
	Snapshot
	t      *testing.T
	kube   *fakeKube
	client externalgrpc.CloudProviderClient
	woken  chan struct{}
}

func autoscaled(pool string, least, most int) func(*spec.Cluster) {
	return spectest.Pool(pool, func(p *spec.WorkerPool) { p.Replicas, p.Autoscale = nil, &spec.Autoscale{Min: least, Max: most} })
}

func newSite(t *testing.T, edits ...func(*spec.Cluster)) *site {
	s := &site{t: t, kube: &fakeKube{}, woken: make(chan struct{}, 1)}
	s.Snapshot = Snapshot{Cluster: spectest.Cluster(t, edits...), ClusterID: "id", Kube: s.kube, Nodes: map[string]machine.Node{}}
	s.update(nil)
	s.restart()
	return s
}

func (s *site) options() Options {
	wake := func() {
		select {
		case s.woken <- struct{}{}:
		default:
		}
	}
	snapshot := func() (Snapshot, bool) { return s.Snapshot, s.Kube != nil }
	return Options{Address: "127.0.0.1:0", Snapshot: snapshot, Wake: wake, Log: slog.New(slog.DiscardHandler)}
}

// restart connects to a new server, which knows only what the ConfigMap holds.
func (s *site) restart() {
	s.client = externalgrpc.NewCloudProviderClient(dial(s.t, serve(s.t, s.options()), insecure.NewCredentials()))
}

func serve(t *testing.T, options Options) string {
	server, err := Listen(options)
	must.Succeed(t, err)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context()) }()
	t.Cleanup(func() { must.Succeed(t, <-done) })
	return server.Addr().String()
}

func dial(t *testing.T, address string, transport credentials.TransportCredentials) *grpc.ClientConn {
	connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(transport), grpc.WithNoProxy())
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, connection.Close()) })
	return connection
}

// plan records a plan, as an update does before it touches a VM.
func (s *site) plan(scale map[string]override.Scale) {
	slots := planner.ChooseSlots(planner.SlotInput{Cluster: s.Cluster, Last: s.Plan, VMs: s.VMs, Scale: scale, KeepHealthy: scale != nil})
	plan := planner.Plan{Generation: s.Plan.Generation + 1, Pools: map[string][]planner.Entry{}}
	for pool, indexes := range slots {
		plan.Pools[pool] = []planner.Entry{}
		for _, index := range indexes {
			name := machine.Name{Cluster: s.Cluster.Name, Slot: machine.Slot{Pool: pool, Index: index}, Generation: plan.Generation}
			if i := slices.IndexFunc(s.VMs, func(vm machine.VM) bool { return vm.Name.Slot == name.Slot }); i >= 0 {
				name = s.VMs[i].Name
			}
			plan.Pools[pool] = append(plan.Pools[pool], planner.Entry{Name: name.String()})
		}
	}
	s.Plan = plan
}

func (s *site) update(scale map[string]override.Scale) {
	s.plan(scale)
	s.VMs = nil
	for _, pool := range slices.Sorted(maps.Keys(s.Plan.Pools)) {
		for _, entry := range s.Plan.Pools[pool] {
			s.addVM(entry.Name, machine.Joined)
		}
	}
}

func (s *site) addVM(text string, phase machine.Phase) {
	name, _ := machine.ParseName(s.Cluster.Name, text)
	s.VMs = append(s.VMs, machine.VM{Name: name, UUID: text, GuestID: "ubuntu64Guest", PoweredOn: true, Status: machine.Status{Phase: phase}})
}

func (s *site) pending() map[string]override.Scale {
	s.t.Helper()
	scale, err := Pending(s.t.Context(), s.Snapshot, time.Now())
	must.Succeed(s.t, err)
	return scale
}

// settle does the watcher's work until there is none.
func (s *site) settle() {
	s.t.Helper()
	for range 10 {
		scale := s.pending()
		if len(scale) == 0 {
			return
		}
		s.update(scale)
	}
	s.t.Fatalf("the updates do not end: %v", s.pending())
}

func (s *site) wantVMs(want string) {
	s.t.Helper()
	var names []string
	for _, vm := range s.VMs {
		names = append(names, fmt.Sprintf("%s-%d", vm.Name.Pool, vm.Name.Index))
	}
	if got := strings.Join(names, " "); got != want {
		s.t.Fatalf("the VMs are %q, want %q", got, want)
	}
}

func (s *site) increase(group string, delta int32) error {
	_, err := s.client.NodeGroupIncreaseSize(s.t.Context(), &externalgrpc.Resize{Group: group, Delta: delta})
	return err
}

func (s *site) decrease(group string, delta int32) error {
	_, err := s.client.NodeGroupDecreaseTargetSize(s.t.Context(), &externalgrpc.Resize{Group: group, Delta: delta})
	return err
}

// nodeOf takes a machine's name, or the ID of an instance that has no Node.
func nodeOf(name string) *externalgrpc.Node {
	if strings.Contains(name, "://") {
		return &externalgrpc.Node{Name: name, ProviderId: name}
	}
	return &externalgrpc.Node{Name: name, ProviderId: "vsphere://" + name, Labels: map[string]string{"slipway/cluster-id": "id"}}
}

func (s *site) remove(group string, names ...string) error {
	s.refresh()
	deletion := &externalgrpc.Deletion{Group: group}
	for _, name := range names {
		deletion.Nodes = append(deletion.Nodes, nodeOf(name))
	}
	_, err := s.client.NodeGroupDeleteNodes(s.t.Context(), deletion)
	return err
}

func (s *site) refresh() {
	s.t.Helper()
	_, err := s.client.Refresh(s.t.Context(), &externalgrpc.Empty{})
	must.Succeed(s.t, err)
}

func (s *site) instances(group string) []*externalgrpc.Instance {
	s.t.Helper()
	s.refresh()
	answer, err := s.client.NodeGroupNodes(s.t.Context(), &externalgrpc.GroupQuery{Group: group})
	must.Succeed(s.t, err)
	return answer.GetInstances()
}

// wantGroup compares the target size and the instances' states, such as "2: running creating".
func (s *site) wantGroup(group, want string) {
	s.t.Helper()
	instances := s.instances(group)
	target, err := s.client.NodeGroupTargetSize(s.t.Context(), &externalgrpc.GroupQuery{Group: group})
	must.Succeed(s.t, err)
	got := fmt.Sprintf("%d:", target.GetSize())
	for _, i := range instances {
		state := strings.ToLower(strings.TrimPrefix(i.GetStatus().GetState().String(), "STATE_"))
		if i.GetStatus().GetFailure() != nil {
			state = "failed"
		}
		got += " " + state
	}
	if got != want {
		s.t.Fatalf("%s is %q, want %q", group, got, want)
	}
}

func (s *site) wantBounds(want string) {
	s.t.Helper()
	s.refresh()
	answer, err := s.client.NodeGroups(s.t.Context(), &externalgrpc.Empty{})
	must.Succeed(s.t, err)
	var got []string
	for _, g := range answer.GetGroups() {
		got = append(got, fmt.Sprintf("%s %d..%d", g.GetId(), g.GetMinSize(), g.GetMaxSize()))
	}
	if strings.Join(got, ", ") != want {
		s.t.Fatalf("the groups are %q, want %q", got, want)
	}
}

func (s *site) wantGroupOf(node *externalgrpc.Node, want string) {
	s.t.Helper()
	s.refresh()
	answer, err := s.client.NodeGroupForNode(s.t.Context(), &externalgrpc.NodeQuery{Node: node})
	must.Succeed(s.t, err)
	if got := answer.GetGroup().GetId(); got != want {
		s.t.Errorf("%s is in the group %q, want %q", node.GetName(), got, want)
	}
}

func wantCode(t *testing.T, err error, code codes.Code, parts ...string) {
	t.Helper()
	if status.Code(err) != code {
		t.Fatalf("got %v, want the code %s", err, code)
	}
	must.Fail(t, err, parts...)
}
