package automation

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/provider/wire"
)

// Event is news of an operation.
type Event struct {
	// Subject is a machine's name, or says in a few words what else the news is about.
	// It is empty for the whole stack.
	Subject string `json:"subject,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
	// Done says that the subject has no more to do for now.
	Done bool `json:"done,omitempty"`
}

// Step is something that an operation does, or would do, to a resource.
type Step struct {
	Op apitype.OpType
	// Type is the token, and Subject is as in an Event.
	Type, Subject string
	// Keys are the inputs that differ, where those mean something to an operator.
	Keys []string
	// Background says that the resource only serves the others.
	Background bool
	// Cluster is the name of the cluster that the resource is part of, if that is known.
	Cluster string
	// Settings are the cluster's settings that change. One step of a cluster has them all.
	Settings []Setting
}

// IsOfAMachine is true for the three resources that make up a machine.
func (s Step) IsOfAMachine() bool {
	return slices.Contains([]string{wire.MachineType, vmType, wire.NodeType}, s.Type)
}

// withoutRecords leaves out the steps that only record an update, unless there are no others.
func withoutRecords(steps []Step) []Step {
	others := slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Type == wire.AppliedType || s.Type == wire.UpdateEndType })
	if len(others) == 0 {
		return steps
	}
	return others
}

// recorder turns the engine's events into steps, news and one error.
type recorder struct {
	report   func(Event)
	subjects map[string]string
	// retiring has, by URN, the machines that a step takes away besides.
	retiring map[string][]string
	steps    []Step
	clusters clusters
	// echoes count only if there are no errors. printed is the standard error of a program in another process.
	errors, echoes, printed []string
	said                    map[Event]bool
}

func newRecorder(report func(Event)) *recorder {
	return &recorder{
		report: report, subjects: map[string]string{}, retiring: map[string][]string{}, said: map[Event]bool{},
		clusters: clusters{names: map[string]string{}, parents: map[string]string{}},
	}
}

// record runs an operation that sends to a channel and closes it, unless it fails before it starts. It calls
// started once the engine is at work, and so has the lock.
func record(ctx context.Context, report func(Event), started func(), operation func(chan<- events.EngineEvent) error) (*recorder, error) {
	r := newRecorder(report)
	stream, result := make(chan events.EngineEvent), make(chan error, 1)
	go func() { result <- operation(stream) }()
	var first sync.Once
	for listen := stream; ; {
		select {
		case event, open := <-listen:
			if open && event.Error == nil {
				first.Do(started)
			}
			r.take(event.EngineEvent)
			if !open {
				listen = nil
			}
		case err := <-result:
			return r, r.explain(ctx, err)
		}
	}
}

// explain puts what the events have said in the place of an operation's error.
func (r *recorder) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case abortOf(ctx).Err() != nil:
		return errAborted
	case ctx.Err() != nil:
		// The node in hand may have failed, for a reason of its own.
		own := slices.DeleteFunc(r.errors, func(text string) bool { return interrupted.MatchString(text) })
		return failure(strings.Join(append(own, errStopped.Error()), "\n"))
	case slices.ContainsFunc(r.errors, programEnded.MatchString):
		return failure(strings.Join(slices.Concat(r.printed, r.errors), "\n"))
	case len(r.errors) > 0:
		return failure(strings.Join(r.errors, "\n"))
	case len(r.echoes) > 0:
		return failure(strings.TrimPrefix(r.echoes[0], "waiting for RPCs: "))
	}
	return err
}

func (r *recorder) take(event apitype.EngineEvent) {
	switch {
	case event.ResourcePreEvent != nil:
		r.begin(event.ResourcePreEvent.Metadata, event.ResourcePreEvent.Planning)
	case event.ResOutputsEvent != nil && !event.ResOutputsEvent.Planning:
		r.end(event.ResOutputsEvent.Metadata)
	case event.DiagnosticEvent != nil:
		r.diagnose(*event.DiagnosticEvent)
	case event.PolicyEvent != nil:
		r.violate(*event.PolicyEvent)
	}
}

// idleOps change nothing. A replace only announces its two halves.
var idleOps = []apitype.OpType{apitype.OpSame, apitype.OpRefresh, apitype.OpRead, apitype.OpReplace}

var defaultProvider = regexp.MustCompile(`::pulumi:providers:[\w-]+::default(_.*)?$`)

// isWork leaves out components too.
func isWork(step apitype.StepEventMetadata) bool {
	// An add-on's object only leaves the state. The forecast says what becomes of it in the cluster.
	if step.Op == apitype.OpDelete && step.Old != nil && step.Old.RetainOnDelete && strings.HasPrefix(step.Type, "kubernetes:") {
		return false
	}
	// The engine makes and drops default providers by itself, and counts that as no change.
	if defaultProvider.MatchString(step.URN) {
		return false
	}
	state := cmp.Or(step.New, step.Old)
	return state != nil && state.Custom && !slices.Contains(idleOps, step.Op)
}

func (r *recorder) begin(step apitype.StepEventMetadata, planning bool) {
	r.clusters.note(step)
	if !isWork(step) {
		return
	}
	work := Step{Op: step.Op, Type: wire.CurrentType(step.Type), Cluster: r.clusters.of(step)}
	work.Subject, work.Background = describe(resource.URN(step.URN), cmp.Or(step.New, step.Old).Inputs, work.Cluster)
	if !isOwnType(work.Type) || work.Type == wire.NodeType {
		work.Keys = slices.Sorted(slices.Values(step.Diffs))
	}
	if work.Type == wire.ProviderType && step.Old != nil && step.New != nil {
		work.Settings = changedSettings("", step.Old.Inputs["cluster"], step.New.Inputs["cluster"])
	}
	r.steps = append(r.steps, work)
	// These only leave the state. As progress they would read as if an API, or a control plane, had gone.
	isRecord := step.New == nil && (work.Type == wire.APIEndpointType || work.Type == wire.ClusterInitType)
	if !work.Background && !isRecord {
		r.subjects[step.URN] = work.Subject
	}
	// Deleting the identity is what destroys a cluster's VMs.
	if work.Type == wire.IdentityType && work.Op == apitype.OpDelete {
		r.subjects[step.URN] = work.Cluster
	}
	// While a cluster starts, the news is of the machine that runs kubeadm init.
	if work.Type == wire.ClusterInitType && work.Op == apitype.OpCreate && !planning {
		if name, isNamed := step.New.Inputs["name"].(string); isNamed {
			r.subjects[step.URN] = name
		}
	}
	if !planning && work.Type == vmType && step.New != nil {
		r.report(Event{Subject: work.Subject, Message: "making its VM"})
	}
}

func (r *recorder) end(step apitype.StepEventMetadata) {
	subject, isShown := r.subjects[step.URN]
	if !isWork(step) || !isShown {
		return
	}
	for _, name := range r.retiring[step.URN] {
		r.report(Event{Subject: name, Message: "removed", Done: true})
	}
	delete(r.retiring, step.URN)

	// A machine is three resources: the Node is the last to come, and the Machine the last to go.
	comes, isLast := step.New != nil, true
	switch step.Type {
	case vmType:
		isLast = false
	case wire.MachineType:
		isLast = !comes
	case wire.NodeType:
		isLast = comes
	}
	if isLast || comes {
		r.report(Event{Subject: subject, Message: outcome(step), Done: isLast})
	}
}
