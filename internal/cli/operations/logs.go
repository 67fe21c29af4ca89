package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
)

// LogRequest chooses one log of one machine.
type LogRequest struct {
	// Cluster may be empty, unless several of the stack's have a machine that Node could mean.
	Cluster string
	// Node is a machine's name, or its slot, as in cp-0 or prod-cp-0.
	Node string
	// Log is a systemd unit, a static pod, or one of join, commands, kernel and journal. If it is empty, the machine's state decides.
	Log   string
	Lines int
}

// Log is the end of a machine's log, as printable text and without the secrets that Slipway can recognise.
type Log struct {
	Node string `json:"node"`
	Log  string `json:"log"`
	Text string `json:"text"`
	// Shortened says that it has fewer lines than were asked for, because guestinfo carries no more.
	Shortened bool `json:"shortened"`
}

// Log fetches one through the maintenance channel, so it needs only vCenter.
func (s *Stack) Log(ctx context.Context, want LogRequest) (log Log, err error) {
	// A mistake in these is reported before anything is asked.
	if _, err := maintenance.LogsRequest(want.Node, []string{cmp.Or(want.Log, maintenance.JoinLog)}, want.Lines); err != nil {
		return log, err
	}
	_, records, err := s.records(ctx)
	if err != nil {
		return log, err
	}
	chosen, err := records.Choose(want.Cluster)
	if err != nil {
		return log, err
	}
	record, err := recordOf(chosen, want.Node)
	if err != nil {
		return log, err
	}
	var secrets redactor
	secrets.hideRecords(records)
	err = s.withChannel(ctx, record, func(access channelAccess) error {
		vm, err := findVM(access.VMs, want.Node)
		if err != nil {
			return err
		}
		name := cmp.Or(want.Log, defaultLog(record.Settings(), vm))
		logs, err := fetchLogs(ctx, access, vm, []string{name}, want.Lines)
		if err != nil {
			return err
		}
		if logs.Text[name] == "" {
			return fmt.Errorf("%s has no lines of %s; name a systemd unit, such as kubelet or containerd, or one of %s", vm.Name, name,
				strings.Join(append(logs.StaticPods, maintenance.JoinLog, maintenance.CommandsLog, maintenance.KernelLog, maintenance.JournalLog), ", "))
		}
		text := string(secrets.forLogs()(logs.Text[name])) + "\n"
		log = Log{Node: vm.Name.String(), Log: name, Text: text, Shortened: slices.Contains(logs.Shortened, name)}
		return nil
	})
	return log, err
}

func defaultLog(cluster spec.Cluster, vm machine.VM) string {
	switch {
	case !vm.HasJoined():
		return maintenance.JoinLog
	case cluster.IsBalancer(vm.Name.Pool):
		return "haproxy"
	}
	return "kubelet"
}

func fetchLogs(ctx context.Context, access channelAccess, vm machine.VM, names []string, lines int) (maintenance.Logs, error) {
	request, err := maintenance.LogsRequest(vm.Name.String(), names, lines)
	if err != nil {
		return maintenance.Logs{}, err
	}
	answer, err := access.Channel.Ask(ctx, vm, request)
	if err != nil {
		return maintenance.Logs{}, err
	}
	return maintenance.ReadLogs(answer, names)
}

// isCalled accepts a machine's name and its slot, each with or without the cluster's name in front.
func isCalled(name machine.Name, text string) bool {
	slot := fmt.Sprintf("%s-%s-%d", name.Cluster, name.Pool, name.Index)
	return slices.Contains([]string{text, name.Cluster + "-" + text}, name.String()) ||
		slices.Contains([]string{text, name.Cluster + "-" + text}, slot)
}

// recordOf finds the cluster or added pool that has a machine. With only one, vCenter's list decides.
func recordOf(records state.Records, node string) (state.Record, error) {
	if len(records) == 1 {
		return records[0], nil
	}
	var having state.Records
	var matches, all []string
	for _, record := range records {
		for _, text := range record.Machines() {
			all = append(all, text)
			name, ok := machine.ParseName(record.Name(), text)
			if ok && isCalled(name, node) {
				having, matches = append(having, record), append(matches, text)
			}
		}
	}
	if len(having) == 0 || having[0].Name() != having[len(having)-1].Name() {
		return state.Record{}, notOneMachine(node, matches, all)
	}
	return having[0], nil
}

func findVM(vms []machine.VM, node string) (found machine.VM, err error) {
	var matches, all []string
	for _, vm := range vms {
		all = append(all, vm.Name.String())
		if isCalled(vm.Name, node) {
			found, matches = vm, append(matches, vm.Name.String())
		}
	}
	if len(matches) != 1 {
		return machine.VM{}, notOneMachine(node, matches, all)
	}
	return found, nil
}

// maxNamesShown keeps an error readable in a cluster of a thousand nodes.
const maxNamesShown = 30

func notOneMachine(node string, matches, all []string) error {
	switch {
	case len(matches) > 0:
		return fmt.Errorf("%q could be %s; name one in full", node, strings.Join(matches, " or "))
	case len(all) == 0:
		return fmt.Errorf("there is no machine %q, nor any other", node)
	case len(all) > maxNamesShown:
		return fmt.Errorf("there is no machine %q; there are %s and %d more, which `slipway status` lists",
			node, strings.Join(all[:maxNamesShown], ", "), len(all)-maxNamesShown)
	}
	return fmt.Errorf("there is no machine %q; there are %s", node, strings.Join(all, ", "))
}
