package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/wire"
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
	steps    []Step
	errors   []string
	said     map[Event]bool
}

// record runs an operation that sends to a channel and closes it, unless it fails before it starts.
func record(ctx context.Context, report func(Event), operation func(chan<- events.EngineEvent) error) ([]Step, error) {
	r := &recorder{report: report, subjects: map[string]string{}, said: map[Event]bool{}}
	stream, result := make(chan events.EngineEvent), make(chan error, 1)
	go func() { result <- operation(stream) }()
	for listen := stream; ; {
		select {
		case event, open := <-listen:
			if r.take(event.EngineEvent); !open {
				listen = nil
			}
		case err := <-result:
			switch {
			case err != nil && ctx.Err() != nil:
				err = errors.New("stopped as asked, with the state saved; the same command carries on from here")
			case err != nil && len(r.errors) > 0:
				err = failure(strings.Join(r.errors, "\n"))
			}
			return r.steps, err
		}
	}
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

// violate marks the message's first line, the rule's description, which alone would read as good news.
func (r *recorder) violate(policy apitype.PolicyEvent) {
	text := strings.ReplaceAll(strings.TrimSpace(colors.Never.Colorize(policy.Message)), "\n", "\n  ")
	r.note("policy "+policy.PolicyName, "not met: "+text, policy.EnforcementLevel == "mandatory")
}

// isWork leaves out components, and the step that only announces the two halves of a replacement.
func isWork(step apitype.StepEventMetadata) bool {
	state := cmp.Or(step.New, step.Old)
	return state != nil && state.Custom && !slices.Contains([]apitype.OpType{apitype.OpSame, apitype.OpRefresh, apitype.OpRead, apitype.OpReplace}, step.Op)
}

func (r *recorder) begin(step apitype.StepEventMetadata, planning bool) {
	if !isWork(step) {
		return
	}
	urn := resource.URN(step.URN)
	subject := urn.Type().Name().String() + " " + urn.Name()
	if name, named := cmp.Or(step.New, step.Old).Inputs["name"].(string); named && slices.Contains([]string{wire.MachineType, VMType, wire.NodeType}, step.Type) {
		subject = name
	}
	r.subjects[step.URN], r.steps = subject, append(r.steps, Step{Op: step.Op, Type: step.Type, Subject: subject, Keys: step.Diffs})
	if !planning && step.Type == VMType && step.New != nil {
		r.report(Event{Subject: subject, Message: "making its VM"})
	}
}

func (r *recorder) end(step apitype.StepEventMetadata) {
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

// echoes only repeat that something has failed.
var echoes = []string{"preview failed", "update failed", "resource monitor shut down", "waiting for RPCs: ", " from $PATH at "}

func (r *recorder) diagnose(d apitype.DiagnosticEvent) {
	text := strings.TrimSpace(colors.Never.Colorize(d.Message))
	switch {
	case text == "" || slices.ContainsFunc(echoes, func(echo string) bool { return strings.Contains(text, echo) }):
	case d.Severity == "error" || d.Severity == "warning":
		for _, prefix := range []string{"Preview failed: ", "an unhandled error occurred: "} {
			text = strings.TrimPrefix(text, prefix)
		}
		subject := r.subjects[d.URN]
		if strings.Contains(d.URN, wire.LedgerType) {
			subject = ""
		}
		r.note(subject, text, d.Severity == "error")
	case d.Ephemeral:
		r.report(Event{Subject: r.subjects[d.URN], Message: text})
	}
}

func (r *recorder) note(subject, text string, fatal bool) {
	event := Event{Subject: subject, Message: strings.TrimSpace(colors.Never.Colorize(text)), Warning: !fatal}
	switch {
	case r.said[event]:
	case !fatal:
		r.report(event)
	case subject == "" || strings.HasPrefix(event.Message, subject):
		r.errors = append(r.errors, event.Message)
	default:
		r.errors = append(r.errors, subject+": "+event.Message)
	}
	r.said[event] = true
}
