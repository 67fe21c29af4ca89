package channel

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func newMachine(t *testing.T) (*maintenancetest.Machine, *Client) {
	t.Parallel()
	m := maintenancetest.NewMachine(t)
	m.AddVerb("echo", `printf x >>"$GUEST/runs"; cat text`)
	m.AddVerb("slow", `touch "$GUEST/started"; until [ -e "$GUEST/go" ]; do sleep 1; done; touch "$GUEST/finished"`)
	return m, New(m, maintenancetest.Identity)
}

func echo(text string) maintenance.Request {
	return maintenance.Request{Verb: "echo", Files: map[string][]byte{"text": []byte(text)}}
}

func mustEcho(t *testing.T, client *Client, vm machine.VM, text string) {
	t.Helper()
	if answer, err := client.Ask(t.Context(), vm, echo(text)); err != nil || string(answer) != text {
		t.Errorf("got %.40q, %v", answer, err)
	}
}

func awaitFile(t *testing.T, m *maintenancetest.Machine, name string) {
	t.Helper()
	must.Succeed(t, wait.WithBackoff(t.Context(), time.Minute, func(context.Context) error {
		if !m.Has(name) {
			return errors.New("there is no " + name)
		}
		return nil
	}))
}

func mustBeClean(t *testing.T, m *maintenancetest.Machine) {
	t.Helper()
	for key, value := range m.Guestinfo() {
		if value != "" && value != "-" {
			t.Errorf("%s is left with %.40q", key, value)
		}
	}
}

func noise(size int) string {
	data := make([]byte, size)
	// It never fails.
	_, _ = rand.Read(data)
	return string(data)
}

// vCenter does something before each write.
type vCenter struct {
	*maintenancetest.Machine
	before func(message []byte)
}

func (v vCenter) SetGuestinfo(ctx context.Context, vm machine.VM, values map[string]string) error {
	message, err := base64.StdEncoding.DecodeString(values[maintenance.RequestKey])
	v.before(message)
	return errors.Join(err, v.Machine.SetGuestinfo(ctx, vm, values))
}

func TestRequestsAndAnswersFillGuestinfoAndLeaveItEmpty(t *testing.T) {
	m, client := newMachine(t)
	mustEcho(t, client, m.VM, noise(45<<10))
	if _, err := client.Ask(t.Context(), m.VM, echo(noise(46<<10))); err == nil || !strings.Contains(err.Error(), "has room for 45") {
		t.Errorf("got %v", err)
	}

	m.AddVerb("large", `cat "$GUEST/large"`)
	large := noise(370 << 10)
	m.Write("large", large)
	if answer, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "large"}); err != nil || string(answer) != large {
		t.Errorf("got %d bytes, %v", len(answer), err)
	}
	m.Write("large", noise(373<<10))
	if _, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "large"}); !errors.Is(err, maintenance.ErrAnswerTooLarge) {
		t.Errorf("got %v", err)
	}
	mustBeClean(t, m)
}

func TestEachFailureHasItsOwnError(t *testing.T) {
	m, client := newMachine(t)
	m.AddVerb("fail", `printf 'no \033[2Jspace\n' >&2; exit 3`)
	_, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "fail"})
	if failure, ok := errors.AsType[*maintenance.VerbError](err); !ok || failure.Status != 3 || err.Error() != "prod-cp-0-g1: no [2Jspace" {
		t.Errorf("got %v", err)
	}
	_, err = client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "slow", Timeout: time.Second})
	if err == nil || !strings.Contains(err.Error(), "took too long") {
		t.Errorf("got %v", err)
	}
	if _, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "later"}); !errors.Is(err, maintenance.ErrUnknownVerb) {
		t.Errorf("got %v", err)
	}
	if _, err := client.Ask(t.Context(), machine.VM{}, echo("")); !errors.Is(err, ErrNoChannel) {
		t.Errorf("got %v", err)
	}
	m.VM.PoweredOn = false
	if _, err := client.Ask(t.Context(), m.VM, echo("")); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("got %v", err)
	}
}

func TestASilentAgentIsGivenUpOn(t *testing.T) {
	m, client := newMachine(t)
	m.Process.Kill()
	client.patience = time.Second
	if _, err := client.Ask(t.Context(), m.VM, echo("")); !errors.Is(err, ErrNoAnswer) {
		t.Errorf("got %v", err)
	}
	mustBeClean(t, m)
}

func TestAskersAtOnceEachGetTheirOwnAnswer(t *testing.T) {
	m, _ := newMachine(t)
	var askers sync.WaitGroup
	for i := range 4 {
		askers.Go(func() { mustEcho(t, New(m, maintenancetest.Identity), m.VM, "asker "+strconv.Itoa(i)) })
	}
	askers.Wait()
	if runs := m.Read("runs"); runs != "xxxx" {
		t.Errorf("the runs are %q", runs)
	}
	mustBeClean(t, m)
}

func TestAVerbGoesOnWhenItsAskerIsInterrupted(t *testing.T) {
	m, client := newMachine(t)
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := client.Ask(ctx, m.VM, maintenance.Request{Verb: "slow"})
		ended <- err
	}()
	awaitFile(t, m, "started")
	interrupt()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	m.Write("go", "")
	mustEcho(t, client, m.VM, "next")
	awaitFile(t, m, "finished")
	mustBeClean(t, m)
}

func TestTheNextAskerFollowsOneThatWasKilled(t *testing.T) {
	m, client := newMachine(t)
	killed, err := m.Agent.NewExchange(echo("never fetched"))
	must.Succeed(t, err)
	m.Send(killed.Open(time.Minute))
	must.Succeed(t, wait.WithBackoff(t.Context(), time.Minute, func(context.Context) error {
		status := killed.Status(m.Guestinfo())
		if status.State == maintenance.Answered {
			return nil
		}
		if run, err := killed.Run(status.Challenge); err == nil {
			m.Send(run)
		}
		return errors.New("it has not answered")
	}))
	m.SetUptime("160.25")
	mustEcho(t, client, m.VM, "next")
	mustBeClean(t, m)
}

func TestARequestThatABusyVMHeldUpIsSentAgain(t *testing.T) {
	m, _ := newMachine(t)
	vMotion := sync.OnceFunc(func() { m.SetUptime("400.25") })
	mustEcho(t, New(vCenter{m, func(message []byte) {
		if bytes.Contains(message, []byte(" run ")) {
			vMotion()
		}
	}}, maintenancetest.Identity), m.VM, "late")
	if runs := m.Read("runs"); runs != "x" {
		t.Errorf("the runs are %q", runs)
	}
}

func TestARequestWhoseAnswerARebootLostIsNotSentAgain(t *testing.T) {
	m, client := newMachine(t)
	client.patience = 6 * time.Second
	ended := make(chan error)
	go func() {
		_, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: "slow"})
		ended <- err
	}()
	awaitFile(t, m, "started")
	m.Reboot()
	// The verb has a process group of its own, and so has outlived the agent.
	m.Write("go", "")
	if err := <-ended; !errors.Is(err, errLost) {
		t.Errorf("got %v", err)
	}
	awaitFile(t, m, "finished")
}

func TestARemovedAgentAnswersAndThenEnds(t *testing.T) {
	m, client := newMachine(t)
	_, err := client.Ask(t.Context(), m.VM, maintenance.Request{Verb: maintenance.Remove})
	must.Succeed(t, err)
	if output, err := m.Process.Wait(); err != nil {
		t.Fatal(output, err)
	}
	if m.Has("root"+maintenance.Directory) || m.Has("work/node.key") || len(m.Calls("systemctl disable")) != 1 {
		t.Errorf("something is left after %q", m.Calls(""))
	}
	if _, err := client.Ask(t.Context(), m.VM, echo("")); !errors.Is(err, ErrNoChannel) {
		t.Errorf("got %v", err)
	}
}
