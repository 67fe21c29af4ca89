package maintenance_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/testutil/must"
)

const password = "Mauve-Heron-41"

// asker takes the steps of one exchange by hand. Its verb counts its runs and prints its argument.
type asker struct {
	*maintenance.Exchange
	*maintenancetest.Machine
	t *testing.T
}

func newAsker(t *testing.T) asker {
	m := maintenancetest.NewMachine(t)
	m.AddVerb("count", `printf x >>"$GUEST/runs"; cat argument`)
	return asker{Machine: m, t: t}.as(m.Agent)
}

func (a asker) as(agent maintenance.Agent) asker {
	var err error
	a.Exchange, err = agent.NewExchange(maintenance.Request{Verb: "count", Files: map[string][]byte{"argument": []byte(password)}})
	must.Succeed(a.t, err)
	return a
}

func (a asker) eventually(what string, holds func() bool) {
	a.t.Helper()
	must.Succeed(a.t, wait.WithBackoff(a.t.Context(), time.Minute, func(context.Context) error {
		if !holds() {
			return errors.New("waiting for " + what)
		}
		return nil
	}))
}

func (a asker) await(state maintenance.State) (status maintenance.Status) {
	a.t.Helper()
	a.eventually(fmt.Sprintf("the state %q", state), func() bool {
		status = a.Status(a.Guestinfo())
		return status.State == state && (status.Ours || state == maintenance.Idle)
	})
	return status
}

// open returns the request for the challenge that it is given.
func (a asker) open() (run string, challenge maintenance.Challenge) {
	a.t.Helper()
	a.Send(a.Open(time.Minute))
	challenge = a.await(maintenance.Ready).Challenge
	run, err := a.Run(challenge)
	must.Succeed(a.t, err)
	return run, challenge
}

// mustIgnore waits until the agent has taken the message up and gone back to sleep.
func (a asker) mustIgnore(what, message string) {
	a.t.Helper()
	runs, before := a.Read("runs"), a.Guestinfo()
	a.Send(message)
	// An error leaves what can be decoded, which is what the agent has too.
	signed, _ := base64.StdEncoding.DecodeString(message)
	a.eventually("the agent to read "+what, func() bool { return a.Read("work/signed") == string(signed) })
	a.Send("bWFyaw==")
	a.eventually("the agent to go on", func() bool { return a.Read("work/signed") == "mark" })
	after := a.Guestinfo()
	before[maintenance.RequestKey] = after[maintenance.RequestKey]
	if a.Read("runs") != runs || !maps.Equal(before, after) {
		a.t.Errorf("the agent acted on %s", what)
	}
}

func (a asker) mustAnswer(run string) {
	a.t.Helper()
	a.Send(run)
	if answer, err := a.Answer(a.await(maintenance.Answered), a.Guestinfo()); err != nil || string(answer) != password {
		a.t.Fatalf("got %q, %v", answer, err)
	}
}

func agentOf(t *testing.T, identity pki.Identity, name, channel string) maintenance.Agent {
	agent, err := maintenance.NewAgent(identity, name, channel)
	must.Succeed(t, err)
	return agent
}

func flipBit(t *testing.T, text string, fromEnd int) string {
	data, err := base64.StdEncoding.DecodeString(text)
	must.Succeed(t, err)
	data[len(data)-fromEnd] ^= 1
	return base64.StdEncoding.EncodeToString(data)
}

func TestForgedAndMisdirectedRequestsAreIgnored(t *testing.T) {
	t.Parallel()
	a, id := newAsker(t), maintenancetest.Identity
	strangers := map[string]maintenance.Agent{
		"another key":          agentOf(t, pki.Identity{ID: id.ID, SecretsKey: []byte("a guess")}, "prod-cp-0-g1", "first"),
		"another cluster":      agentOf(t, pki.Identity{ID: "cluster-two", SecretsKey: id.SecretsKey}, "prod-cp-0-g1", "first"),
		"another node":         agentOf(t, id, "prod-cp-1-g1", "first"),
		"an earlier VM's name": agentOf(t, id, "prod-cp-0-g1", "second"),
	}
	for what, agent := range strangers {
		a.mustIgnore(what, a.as(agent).Open(time.Minute))
	}
	run, challenge := a.open()
	strangers["another asker"] = a.Agent
	for what, agent := range strangers {
		other, err := a.as(agent).Run(challenge)
		must.Succeed(t, err)
		a.mustIgnore(what, other)
	}
	a.mustIgnore("a changed body", flipBit(t, run, 1))
	a.mustIgnore("a short message", "c2hvcnQ=")
	a.mustIgnore("another asker's open", a.as(a.Agent).Open(time.Minute))
	a.mustIgnore("another asker's close", a.as(a.Agent).Close())
	if a.Has("work/exchange/request") {
		t.Error("a request was decrypted that had not been verified")
	}
	a.mustAnswer(run)
}

func TestARequestRunsOnceWhateverIsReplayed(t *testing.T) {
	t.Parallel()
	a := newAsker(t)
	run, _ := a.open()
	a.mustAnswer(run)
	a.mustIgnore("a mark", "b3RoZXI=")
	a.mustIgnore("a replay while the answer is there", run)
	a.Send(a.Close())
	a.await(maintenance.Idle)
	a.mustIgnore("a later replay", run)
	a.open()
	a.mustIgnore("a replay of the whole exchange", run)
	if a.Read("runs") != "x" {
		t.Errorf("the runs are %q", a.Read("runs"))
	}
}

func TestARequestDoesNotOutliveAReboot(t *testing.T) {
	t.Parallel()
	a := newAsker(t)
	run, _ := a.open()
	a.Send("")
	a.Reboot()
	a.await(maintenance.Idle)
	a.mustIgnore("a request from before", run)
	a.open()
	a.mustIgnore("a request from before, after a new open", run)
}

func TestARequestExpiresByTheGuestsUptime(t *testing.T) {
	t.Parallel()
	a := newAsker(t)
	a.Fake("date", "exit 1")
	run, _ := a.open()
	a.SetUptime("160.25")
	a.await(maintenance.Expired)
	a.mustIgnore("an expired request", run)

	run, _ = a.open()
	a.SetUptime("219.99")
	a.mustAnswer(run)
}

func TestAForgedAnswerIsRefused(t *testing.T) {
	t.Parallel()
	const part = "guestinfo.slipway.maintenance.part1"
	a := newAsker(t)
	run, _ := a.open()
	a.mustAnswer(run)
	genuine := a.Guestinfo()
	for _, key := range []string{maintenance.StatusKey, part} {
		forged := maps.Clone(genuine)
		forged[key] = flipBit(t, genuine[key], 2)
		if answer, err := a.Answer(a.Status(forged), forged); !errors.Is(err, maintenance.ErrIncomplete) {
			t.Errorf("with a changed %s, got %q, %v", key, answer, err)
		}
	}
	for what, other := range map[string]asker{
		"another request": a.as(a.Agent), "another node": a.as(agentOf(t, maintenancetest.Identity, "prod-cp-1-g1", "first")),
	} {
		if answer, err := other.Answer(other.Status(genuine), genuine); !errors.Is(err, maintenance.ErrIncomplete) {
			t.Errorf("as the answer to %s, got %q, %v", what, answer, err)
		}
	}
}

func TestNoKeyIsOnACommandLineOrOutlivesItsRequest(t *testing.T) {
	t.Parallel()
	a := newAsker(t)
	a.Process.Kill()
	must.Succeed(t, os.Rename(a.Path("bin/openssl"), a.Path("real/openssl")))
	a.Fake("openssl", `exec "$GUEST/real/openssl" "$@"`)
	a.Reboot()
	run, _ := a.open()
	a.mustAnswer(run)
	calls := strings.Join(a.Calls("openssl"), "\n")
	if !strings.Contains(calls, "-pass file:") || regexp.MustCompile(`[A-Za-z0-9+/]{32}|pass:`).MatchString(calls) {
		t.Errorf("the calls are\n%s", calls)
	}
	a.eventually("the exchange's files to go", func() bool { return !a.Has("work/exchange") })
}

func TestAnIdleAgentWritesNothing(t *testing.T) {
	t.Parallel()
	a := newAsker(t)
	a.mustIgnore("noise", "bm9pc2U=")
	if keys := a.Guestinfo(); len(keys) != 2 || keys[maintenance.StatusKey] != "" {
		t.Errorf("guestinfo has %v", keys)
	}
}

func TestAClusterWithoutKeysHasNoChannel(t *testing.T) {
	if _, err := maintenance.NewAgent(pki.Identity{ID: "known-to-all"}, "prod-cp-0-g1", "first"); err == nil {
		t.Error("keys were derived from nothing secret")
	}
}
