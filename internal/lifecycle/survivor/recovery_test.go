package survivor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/clients/channel"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

// node is a control plane, whose member has its slot plus one for an ID.
type node struct {
	machine.VM
	gone, learner, corrupt, hasQuorum, rebuilt bool
	term, index                                int
	err                                        error
}

// site implements all that a recovery talks to.
type site struct {
	nodes    []*node
	apiWorks bool
	hidden   quorum.Members
	changes  []string
	// killAfter makes the change of that number the last, although it takes effect.
	killAfter int
}

var errKilled = errors.New("killed")

func cp(slot int) string { return fmt.Sprintf("shop-cp-%d-g1", slot) }

// newSite has so many control planes, of which only the first few still exist.
func newSite(size, left int) *site {
	s := &site{}
	for i := range size {
		name, _ := machine.ParseName("shop", cp(i))
		vm := machine.VM{Name: name, Ref: name.String(), PoweredOn: true, Status: machine.Status{Phase: machine.Joined}}
		s.nodes = append(s.nodes, &node{VM: vm, gone: i >= left, term: 2, index: 100})
	}
	return s
}

func (s *site) recovery() Recovery {
	return Recovery{VMs: s, Channel: s, Network: s, Progress: func(string) {}}
}

func (s *site) change(what string, vm machine.VM) error {
	s.changes = append(s.changes, fmt.Sprint(what, " ", vm.Name.Index))
	if len(s.changes) == s.killAfter {
		return errKilled
	}
	return nil
}

func (s *site) List(context.Context, func(machine.Name) bool) (vms []machine.VM, _ error) {
	for _, n := range s.nodes {
		if !n.gone {
			vms = append(vms, n.VM)
		}
	}
	return vms, nil
}

func (s *site) Save(_ context.Context, vm machine.VM, _ map[string]string) error {
	s.nodes[vm.Name.Index].Status = vm.Status
	return s.change("mark", vm)
}

func (s *site) ShutDown(_ context.Context, vm machine.VM) error {
	s.nodes[vm.Name.Index].PoweredOn = false
	return s.change("off", vm)
}

func (s *site) SetAside(_ context.Context, vm machine.VM) error {
	s.nodes[vm.Name.Index].gone = true
	return s.change("aside", vm)
}

func (s *site) HasQuorum(context.Context) bool { return s.apiWorks }

func (s *site) AskDirectly(context.Context, []quorum.Peer) quorum.Members { return s.hidden }

func (s *site) Ask(_ context.Context, vm machine.VM, request maintenance.Request) ([]byte, error) {
	n, mode := s.nodes[vm.Name.Index], string(request.Files["mode"])
	switch {
	case n.err != nil:
		return nil, n.err
	case request.Verb == maintenance.Etcd && n.hasQuorum:
		return []byte(`{"header": {"member_id": "1"}} {"members": [{"ID": "1"}]}`), nil
	case request.Verb == maintenance.Etcd:
		return []byte(`{"header": {"member_id": "1"}}`), nil
	case mode != rehearse:
		n.rebuilt = n.rebuilt || mode == apply
		return nil, s.change(mode+strings.Repeat("+disarm", len(request.Files)-1), vm)
	}
	var members, alarms []string
	for i, other := range s.nodes {
		if !n.rebuilt || other == n {
			members = append(members, fmt.Sprintf(`{"id": %d, "name": %q, "isLearner": %t}`, i+1, cp(i), other.learner))
		}
		if other.corrupt && !n.rebuilt {
			alarms = append(alarms, fmt.Sprintf(`{"memberID": "%d", "alarm": "CORRUPT"}`, i+1))
		}
	}
	return fmt.Appendf(nil, `{"member": "%x", "term": %d, "index": %d, "members": [%s], "alarms": {"alarms": [%s]}}`,
		vm.Name.Index+1, n.term, n.index, strings.Join(members, ","), strings.Join(alarms, ",")), nil
}

func (s *site) recover(ctx context.Context, givenUp ...string) error {
	plan, err := s.recovery().Plan(ctx, givenUp)
	if err != nil {
		return err
	}
	return s.recovery().Rebuild(ctx, plan)
}

func TestTheNewestSoundVoterIsRebuiltOnceTheOthersAreFenced(t *testing.T) {
	const first, second = "mark 0, mark 1, off 1, aside 1, apply 0", "mark 1, mark 0, off 0, aside 0, apply 1"
	for name, c := range map[string]struct {
		edit    func(a, b *node)
		givenUp []string
		want    string
	}{
		"the longer log":           {func(_, b *node) { b.index++ }, nil, second},
		"the term before the size": {func(a, b *node) { a.term, b.index = 3, 999 }, nil, first},
		"no learner":               {func(_, b *node) { b.index, b.learner = 999, true }, nil, first},
		"none that is joining":     {func(_, b *node) { b.index, b.Status.Phase = 999, machine.Joining }, nil, first},
		"no corrupt one":           {func(_, b *node) { b.index, b.corrupt = 999, true }, nil, "mark 0, mark 1, off 1, aside 1, apply+disarm 0"},
		"one that is given up":     {func(a, _ *node) { a.PoweredOn = false }, []string{cp(0)}, second},
	} {
		s := newSite(5, 2)
		c.edit(s.nodes[0], s.nodes[1])
		must.Succeed(t, s.recover(t.Context(), c.givenUp...))
		if got := strings.Join(s.changes, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		left    int
		edit    func(*site)
		givenUp []string
		want    string
	}{
		"the API works":             {1, func(s *site) { s.apiWorks = true }, nil, "etcd has a quorum"},
		"a quorum out of reach":     {3, func(s *site) { s.nodes[2].hasQuorum = true }, nil, "etcd has a quorum"},
		"a majority is split":       {2, func(*site) {}, nil, "port 2380"},
		"a VM is only off":          {2, func(s *site) { s.nodes[1].PoweredOn = false }, nil, "power it on"},
		"a name is mistyped":        {2, func(s *site) { s.nodes[1].PoweredOn = false }, []string{"shop-cp-1"}, "--set-aside " + cp(1)},
		"a running VM is given up":  {2, func(*site) {}, []string{cp(1)}, cp(1) + " runs"},
		"a host is disconnected":    {2, func(s *site) { s.nodes[1].Disconnected = true }, []string{cp(1)}, "may still run"},
		"a running VM is silent":    {2, func(s *site) { s.nodes[1].err = channel.ErrNoAnswer }, nil, "may be the newest"},
		"there is no channel":       {1, func(s *site) { s.nodes[0].err = channel.ErrNoChannel }, nil, "restore FILE --set-aside " + cp(0)},
		"the survivor is corrupt":   {1, func(s *site) { s.nodes[0].corrupt = true }, nil, "found to be corrupt"},
		"the survivor is a learner": {1, func(s *site) { s.nodes[0].learner = true }, nil, "no voting member"},
		"none survives":             {0, func(*site) {}, nil, "`slipway restore`"},
		"a hidden VM runs":          {1, func(s *site) { s.hidden = quorum.Members{{Name: cp(2)}} }, nil, "but its etcd answers"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(3, c.left)
			c.edit(s)
			must.Fail(t, s.recover(t.Context(), c.givenUp...), c.want)
			if len(s.changes) > 0 {
				t.Errorf("it has done %q", s.changes)
			}
		})
	}
}

func TestAPlanThatIsOutOfDateIsNotCarriedOut(t *testing.T) {
	for want, edit := range map[string]func(*site){
		"have changed": func(s *site) { s.nodes[1].gone = false },
		"has a quorum": func(s *site) { s.nodes[0].hasQuorum = true },
	} {
		s := newSite(3, 1)
		plan, err := s.recovery().Plan(t.Context(), nil)
		must.Succeed(t, err)
		edit(s)
		must.Fail(t, s.recovery().Rebuild(t.Context(), plan), want)
		if len(s.changes) > 0 {
			t.Errorf("it has done %q", s.changes)
		}
	}
}

func TestAKilledRecoveryGoesOnAndRebuildsOnce(t *testing.T) {
	for killAfter := 1; killAfter <= 5; killAfter++ {
		s := newSite(5, 2)
		s.nodes[1].index++
		s.killAfter = killAfter
		must.Fail(t, s.recover(t.Context()), "killed")
		must.Succeed(t, s.recover(t.Context()))
		s.apiWorks = true
		must.Succeed(t, s.recover(t.Context()))
		rebuilds := slices.DeleteFunc(slices.Clone(s.changes), func(change string) bool { return !strings.HasPrefix(change, apply) })
		if !slices.Equal(rebuilds, []string{"apply 1"}) || !s.nodes[0].gone {
			t.Errorf("killed after %d, it has done %q", killAfter, s.changes)
		}
		must.Succeed(t, s.recovery().Finish(t.Context()))
		must.Fail(t, s.recover(t.Context()), "etcd has a quorum")
	}
}

func FuzzParseLog(f *testing.F) {
	f.Add([]byte(`{"member": "a", "term": 2, "index": 9, "members": [{"id": 10, "peerURLs": ["https://10.0.0.1:2380"]}], "alarms": {}}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		if log, err := parseLog(answer); err == nil && len(log.voters()) == 0 {
			t.Errorf("%q gives a log with no voter", answer)
		}
	})
}
