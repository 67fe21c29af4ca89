package automation

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/provider/wire"
)

const (
	nodeURN  = "urn:pulumi:a::slipway::slipway:index:Node::cluster.general-0"
	stackURN = "urn:pulumi:a::slipway::pulumi:pulumi:Stack::slipway-a"
)

var joinStep = apitype.StepEventMetadata{
	Op: apitype.OpCreate, URN: nodeURN, Type: wire.NodeType,
	New: &apitype.StepEventStateMetadata{Custom: true, Inputs: map[string]any{"name": "a-general-0-g2"}},
}

// joining returns a recorder that has seen a node's step begin.
func joining(got *[]Event) *recorder {
	r := newRecorder(func(event Event) { *got = append(*got, event) })
	r.begin(joinStep, false)
	return r
}

func TestNoErrorIsLostAndNoneIsWrapped(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, c := range []struct {
		stopped bool
		// said is by URN and message.
		said [][2]string
		want string
	}{
		{false, [][2]string{{nodeURN, "its log ends:\napt: update failed"}, {stackURN, "update failed"}}, "a-general-0-g2: its log ends:\napt: update failed"},
		{false, [][2]string{{nodeURN, "resource monitor shut down, says its log"}, {"", "resource monitor shut down"}}, "a-general-0-g2: resource monitor shut down, says its log"},
		{false, [][2]string{{stackURN, "an unhandled error occurred: 1 error occurred:\n\t* name: is not set\n\n"}}, "name: is not set"},
		{false, [][2]string{{stackURN, "3 errors occurred:\n\t* one\n\t* rpc error: resource monitor shut down\n\t* two\n\n"}}, "one\ntwo"},
		{false, [][2]string{{stackURN, "waiting for RPCs: the only cause"}, {stackURN, "preview failed"}}, "the only cause"},
		{true, [][2]string{{nodeURN, "kubeadm failed"}, {stackURN, "rpc error: context canceled"}, {"", "update canceled"}}, "a-general-0-g2: kubeadm failed\n" + errStopped.Error()},
	} {
		r, ctx := joining(new([]Event)), t.Context()
		for _, said := range c.said {
			r.diagnose(apitype.DiagnosticEvent{URN: said[0], Message: said[1], Severity: "error"})
		}
		if c.stopped {
			ctx = stopped
		}
		if got := r.explain(ctx, errors.New("exit status 1")); got.Error() != c.want {
			t.Errorf("%q: got %q", c.said, got)
		}
	}
}

func TestAViolationDoesNotReadAsGoodNews(t *testing.T) {
	var got []Event
	r := joining(&got)
	for _, level := range []string{"advisory", "advisory", "mandatory"} {
		r.violate(apitype.PolicyEvent{PolicyName: "safe", Message: "It is safe.\nkey: is unsafe\nother: too\n", EnforcementLevel: level})
	}
	const want = "key: is unsafe\n  other: too"
	if !slices.Equal(got, []Event{{Subject: "policy safe", Message: want, Warning: true}}) || !slices.Equal(r.errors, []string{"policy safe: " + want}) {
		t.Errorf("got %+v and %q", got, r.errors)
	}
	for _, violation := range []string{"insecure: is true", "insecure: is not false", "replicas: is 1"} {
		r.violate(apitype.PolicyEvent{PolicyName: "sound", Message: "It is sound.\n" + violation, EnforcementLevel: "advisory"})
	}
	if len(got) != 3 || got[1].Message != "insecure: is true" || got[2].Message != "replicas: is 1" {
		t.Errorf("one setting is not warned of once: %+v", got)
	}
}

func TestAnOldNodesDrainHasItsOwnName(t *testing.T) {
	var got []Event
	r := joining(&got)
	for _, message := range []string{"trying its pod network", "draining a-general-0-g1: default/web", "removing a-general-0-g1 from etcd"} {
		r.diagnose(apitype.DiagnosticEvent{URN: nodeURN, Message: message, Severity: "info", Ephemeral: true})
	}
	r.end(joinStep)
	const fresh, old = "a-general-0-g2", "a-general-0-g1"
	if want := []Event{
		{Subject: fresh, Message: "trying its pod network"}, {Subject: fresh, Message: "waiting for " + old + " to go"},
		{Subject: old, Message: "draining: default/web"}, {Subject: old, Message: "removing from etcd"},
		{Subject: old, Message: "removed", Done: true}, {Subject: fresh, Message: "serving", Done: true},
	}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
