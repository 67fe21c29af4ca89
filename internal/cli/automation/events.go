package automation

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/slipway/slipway/internal/provider/wire"
)

// VMType is the vSphere plugin's.
const VMType = "vsphere:index/virtualMachine:VirtualMachine"

// Event is news of an operation.
type Event struct {
	// Subject is a machine's name, or a resource's type and name. It is empty for the whole stack.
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
	// Keys are the inputs that differ.
	Keys []string
}

// IsOfAMachine tells the steps that a forecast puts in better words.
func (s Step) IsOfAMachine() bool {
	return slices.Contains([]string{wire.MachineType, VMType, wire.NodeType}, s.Type) && s.Op != apitype.OpUpdate
}

// recorder turns the engine's events into steps, news and one error.
type recorder struct {
	report   func(Event)
	subjects map[string]string
	// retiring has, by URN, the machines that a step takes away besides.
	retiring map[string][]string
	steps    []Step
	// echoes count only if there are no errors.
	errors, echoes []string
	said           map[Event]bool
}

func newRecorder(report func(Event)) *recorder {
	return &recorder{report: report, subjects: map[string]string{}, retiring: map[string][]string{}, said: map[Event]bool{}}
}

// record runs an operation that sends to a channel and closes it, unless it fails before it starts. It calls
// started once the engine is at work, and so has the lock.
func record(ctx context.Context, report func(Event), started func(), operation func(chan<- events.EngineEvent) error) ([]Step, error) {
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
			if r.take(event.EngineEvent); !open {
				listen = nil
			}
		case err := <-result:
			return r.steps, r.explain(ctx, err)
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
	case len(r.errors) > 0:
		return failure(strings.Join(r.errors, "\n"))
	case len(r.echoes) > 0:
		return failure(r.echoes[0])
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

// isWork leaves out components too.
func isWork(step apitype.StepEventMetadata) bool {
	// An add-on's object only leaves the state. The forecast says what becomes of it in the cluster.
	if step.Op == apitype.OpDelete && step.Old != nil && step.Old.RetainOnDelete && strings.HasPrefix(step.Type, "kubernetes:") {
		return false
	}
	state := cmp.Or(step.New, step.Old)
	return state != nil && state.Custom && !slices.Contains(idleOps, step.Op)
}

func (r *recorder) begin(step apitype.StepEventMetadata, planning bool) {
	if !isWork(step) {
		return
	}
	urn := resource.URN(step.URN)
	step.Type = wire.CurrentType(step.Type)
	subject := tokens.Type(step.Type).Name().String() + " " + urn.Name()
	if name, named := cmp.Or(step.New, step.Old).Inputs["name"].(string); named && slices.Contains([]string{wire.MachineType, VMType, wire.NodeType}, step.Type) {
		subject = name
	}
	r.subjects[step.URN], r.steps = subject, append(r.steps, Step{Op: step.Op, Type: step.Type, Subject: subject, Keys: slices.Sorted(slices.Values(step.Diffs))})
	if !planning && step.Type == VMType && step.New != nil {
		r.report(Event{Subject: subject, Message: "making its VM"})
	}
}

func (r *recorder) end(step apitype.StepEventMetadata) {
	if isWork(step) {
		for _, name := range r.retiring[step.URN] {
			r.report(Event{Subject: name, Message: "removed", Done: true})
		}
		delete(r.retiring, step.URN)
	}
	// A machine is three resources: the Node is the last to come, and the Machine the last to go.
	last := step.Type != VMType && (step.Type != wire.MachineType || step.New == nil) && (step.Type != wire.NodeType || step.New != nil)
	if isWork(step) && (last || step.New != nil) {
		r.report(Event{Subject: r.subjects[step.URN], Message: outcome(step), Done: last})
	}
}

func outcome(step apitype.StepEventMetadata) string {
	switch {
	case step.Op == apitype.OpUpdate:
		return "updated"
	case step.New == nil:
		return "removed"
	}
	return cmp.Or(map[string]string{wire.MachineType: "prepared", VMType: "powered on", wire.NodeType: "serving"}[step.Type], "created")
}
