package lifecycle_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/lifecycle"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

// ailing is the world with certificates that have expired, or an etcd that is full. Either takes the API away.
type ailing struct {
	*world
	// expired names the control planes whose certificates have.
	expired []string
	// deaf names the machines whose agents do not answer.
	deaf []string
	// asked has each request, as its verb and its machine.
	asked []string

	full bool
	size int64
	// firewalled closes port 2379.
	firewalled bool
	quotas     map[string]int64
	// restarting has, by member, when it is back.
	restarting map[string]time.Time
}

func newAiling(e *engine) *ailing {
	return &ailing{world: e.world, quotas: map[string]int64{}, restarting: map[string]time.Time{}}
}

// up runs the planner against this world, and the rest of the update against the healthy one.
func (a *ailing) up(e *engine, fuse int) error {
	return e.run("up", fuse, func(ctx context.Context) error {
		if err := e.register(ctx, e.start(outside{e, a}, e.plannerConfig(), true), machinePlanKey, e.planInputs()); err != nil {
			return err
		}
		if err := a.trouble(); err != nil {
			e.violate("the update goes on although %v", err)
		}
		return e.update(ctx)
	})
}

func (a *ailing) trouble() error {
	if a.full || len(a.expired) > len(a.members)/2 {
		return errors.New("the API does not answer")
	}
	return nil
}

func (a *ailing) Nodes(ctx context.Context) (map[string]machine.Node, error) {
	if err := a.trouble(); err != nil {
		return nil, err
	}
	return a.world.Nodes(ctx)
}

func (a *ailing) Node(ctx context.Context, name string) (machine.Node, bool, error) {
	if err := a.trouble(); err != nil {
		return machine.Node{}, false, err
	}
	return a.world.Node(ctx, name)
}

func (a *ailing) Ping(ctx context.Context, address netip.Addr) (now, expiry time.Time, err error) {
	if err := a.trouble(); err != nil {
		return now, expiry, err
	}
	return a.world.Ping(ctx, address)
}

func (a *ailing) Members(ctx context.Context) (quorum.Members, error) {
	if err := a.trouble(); err != nil {
		return nil, err
	}
	members, err := a.world.Members(ctx)
	for i, member := range members {
		if slices.Contains(a.expired, member.Name) {
			members[i].Problem = "its certificate has expired"
		}
	}
	return members, err
}

func (a *ailing) AskDirectly(_ context.Context, peers []quorum.Peer) (members quorum.Members) {
	for _, peer := range peers {
		if a.full && !a.firewalled {
			members = append(members, quorum.Member{Name: peer.Name, Problem: "NOSPACE", Alarmed: true, Full: true, Size: a.size})
		}
	}
	return members
}

func (a *ailing) Channel(pki.Identity) lifecycle.Channel { return a }

func (a *ailing) Answering(ctx context.Context) ([]string, error) {
	if err := a.trouble(); err != nil {
		return nil, err
	}
	return a.world.Answering(ctx)
}

func (a *ailing) Ask(_ context.Context, vm machine.VM, request maintenance.Request) ([]byte, error) {
	name := vm.Name.String()
	if !vm.HasChannel() || !vm.PoweredOn {
		a.t.Errorf("%s is asked, and cannot answer", name)
	}
	if a.killed || slices.Contains(a.deaf, name) {
		return nil, fmt.Errorf("%s: %w", name, channel.ErrNoAnswer)
	}
	a.asked = append(a.asked, string(request.Verb)+" "+name)
	switch request.Verb {
	case maintenance.RenewCertificates:
		return a.renew(vm, request.Files), nil
	case maintenance.SetEtcdQuota:
		return nil, a.setQuota(name, request.Files)
	}
	return a.askEtcd(name, request.Files)
}

func (a *ailing) renew(vm machine.VM, files map[string][]byte) []byte {
	for _, content := range files {
		if strings.Contains(string(content), identity.Kubernetes.Key) {
			a.t.Errorf("%s is sent the authority's key", vm.Name)
		}
	}
	kubelet, err := pki.Pair{Certificate: string(files["kubelet.pem"]), Key: string(files["kubelet.pem"])}.TLS()
	must.Succeed(a.t, err)
	if subject := kubelet.Leaf.Subject.String(); subject != "CN=system:node:"+vm.Name.String()+",O=system:nodes" {
		a.t.Errorf("%s is sent a certificate for %s", vm.Name, subject)
	}
	a.vm(vm.Name.String()).kubelet = true
	if files["kubeadm.yaml"] == nil {
		return files["kubelet.pem"]
	}
	a.expired = slices.DeleteFunc(a.expired, func(name string) bool { return name == vm.Name.String() })
	return slices.Repeat(files["kubelet.pem"], 2)
}

func (a *ailing) isRestarting(name string) bool { return time.Now().Before(a.restarting[name]) }

// setQuota returns before the member is back, as a request does whose update is killed.
func (a *ailing) setQuota(name string, files map[string][]byte) error {
	quota, err := strconv.ParseInt(string(files["quota"]), 10, 64)
	if err != nil || a.quotas[name] == quota {
		return err
	}
	for other := range a.restarting {
		if a.isRestarting(other) {
			a.t.Errorf("%s restarts while %s does", name, other)
		}
	}
	a.quotas[name], a.restarting[name] = quota, time.Now().Add(20*time.Second)
	return a.call()
}

// askEtcd answers as etcd's JSON gateway.
func (a *ailing) askEtcd(name string, files map[string][]byte) ([]byte, error) {
	if a.isRestarting(name) {
		return nil, errors.New("connection refused")
	}
	var alarms, list []string
	if a.full {
		alarms = append(alarms, "memberID:1 alarm:NOSPACE")
	}
	if string(files["operation"]) == "alarm" {
		if strings.Contains(string(files["body"]), "DEACTIVATE") {
			a.full = slices.ContainsFunc(a.members, func(m *simMember) bool { return m.alive() && a.quotas[m.Name] <= a.size })
			return []byte("{}"), a.call()
		}
		return []byte(`{"alarms": [{"memberID": "1", "alarm": "NOSPACE"}]}`), nil
	}
	for _, m := range a.members {
		list = append(list, fmt.Sprintf(`{"ID": "%d", "name": %q}`, m.ID, m.Name))
	}
	errs, err := json.Marshal(alarms)
	return fmt.Appendf(nil, `{"header": {"member_id": "%d"}, "leader": "%d", "dbSize": "%d", "errors": %s} {"members": [%s]}`,
		a.memberOf(a.vm(name)).ID, a.leader.ID, a.size, errs, strings.Join(list, ",")), err
}

// askedFor lists the machines that got a verb, in order.
func (a *ailing) askedFor(verb maintenance.Verb) (names []string) {
	for _, request := range a.asked {
		if name, found := strings.CutPrefix(request, string(verb)+" "); found {
			names = append(names, name)
		}
	}
	return names
}
