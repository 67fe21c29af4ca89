package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakChannel reaches nodes through the maintenance channel alone.
func TestSoakChannel(t *testing.T) {
	s := harness.SoakStack(t, "sick", 1, 1)
	s.PreKubeadmCommands = []spec.Text{"echo printed by a command"}
	s.Files = []spec.File{{Path: "/etc/password", Content: harness.Confidential}}
	s.Up(t)
	cli := harness.BuiltCLI(t, s)
	controlPlane, worker := harness.InPool(harness.VMNames(t), spec.ControlPlanePool)[0], harness.InPool(harness.VMNames(t), "general")[0]
	inGuest := func(t *testing.T, vm, script string) string {
		return harness.Lab(t, "vm", "exec", vm, "--", "sh", "-c", script)
	}
	defer func() {
		for _, vm := range []string{controlPlane, worker} {
			if t.Failed() {
				t.Log(inGuest(t, vm, "systemctl status slipway-maintenance; journalctl --no-pager --unit slipway-maintenance; ls /var/log/pods; true"))
			}
		}
	}()
	const logLine = "a line of the journal"
	inGuest(t, worker, `systemd-run --unit chatty sed "s/^/`+logLine+` with /" /etc/password`)

	harness.Step(t, "a bundle has events and the control plane's logs", func(t *testing.T) {
		mustBundle(t, cli, "", "events/sick.log", "logs/"+controlPlane+"/etcd.log", "logs/"+controlPlane+"/kube-apiserver.log",
			"logs/"+controlPlane+"/kubelet.log", "logs/"+controlPlane+"/containerd.log", "logs/"+controlPlane+"/join.log")
	})

	harness.Setup(t, "containerd stops, and the links are cut", func(t *testing.T) {
		for _, vm := range []string{controlPlane, worker} {
			inGuest(t, vm, "systemctl stop kubelet containerd")
			harness.Lab(t, "vm", "cut", vm)
		}
	})

	harness.Step(t, "such a node gives its logs", func(t *testing.T) {
		cli.Shows(t, 0, "logs "+worker+" --lines 8", "Stopped kubelet")
		cli.Shows(t, 0, "logs general-0 containerd --lines 8", "Stopped containerd")
		cli.Shows(t, 0, "logs general-0 chatty", logLine+" with "+spec.Secret)
		cli.Shows(t, 0, "logs general-0 commands", "printed by a command")
		cli.Shows(t, 0, "logs cp-0 etcd --lines 3", `"level":`)
		cli.Shows(t, 1, "logs cp-0 apiserver", "has no lines of apiserver", "kube-apiserver")
		cli.Shows(t, 1, "logs cp-7", `there is no machine "cp-7"`, controlPlane, worker)
	})

	harness.Step(t, "forged, misdirected, expired and replayed requests are ignored", func(t *testing.T) {
		hand := newHandAsker(t, s, worker)
		genuine := hand.exchange(hand.identity, worker)
		challenge := hand.open(genuine, time.Minute)
		guess := pki.Identity{ID: hand.identity.ID, SecretsKey: []byte("a guess")}
		hand.mustIgnore("a forged request", hand.run(hand.exchange(guess, worker), challenge))
		hand.mustIgnore("a request for another node", hand.run(hand.exchange(hand.identity, controlPlane), challenge))
		request, before := hand.run(genuine, challenge), hand.runs()
		hand.send(request)
		hand.await(genuine, maintenance.Answered)
		if hand.runs() == before {
			t.Fatal("the agent's journal does not show a request that it has run")
		}
		hand.send(genuine.Close())
		hand.await(genuine, maintenance.Idle)
		hand.mustIgnore("a forged open", hand.exchange(guess, worker).Open(time.Minute))
		hand.mustIgnore("an open for another node", hand.exchange(hand.identity, controlPlane).Open(time.Minute))
		hand.mustIgnore("a replayed request", request)

		inGuest(t, worker, "systemctl restart slipway-maintenance")
		late := hand.run(genuine, hand.open(genuine, 4*time.Second))
		hand.send(request)
		hand.await(genuine, maintenance.Expired)
		hand.mustIgnore("an expired request", late)
		hand.send("")
	})

	harness.Step(t, "a bundle has the journals while the API is down", func(t *testing.T) {
		mustBundle(t, cli, "--node general-0", "events/sick.error.txt", "logs/"+controlPlane+"/etcd.log", "logs/"+worker+"/kubelet.log")
	})

	harness.Step(t, "guestinfo has held nothing readable, and is empty again", func(t *testing.T) {
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		for _, write := range harness.GuestinfoHistory(t, s.Name) {
			found := harness.FindSecret([]byte(write.Value), []string{logLine, "Stopped kubelet", "chatty", `"level":`})
			if found != "" && strings.Contains(write.Key, ".maintenance.") {
				t.Errorf("%s has held %q", write.Key, found)
			}
		}
		for _, vm := range harness.VMs(t) {
			for key, value := range vm.Guestinfo {
				if strings.Contains(key, ".maintenance.") && value != "" && value != "-" {
					t.Errorf("%s still has %s", vm.Name, key)
				}
			}
		}
	})
	for _, vm := range []string{controlPlane, worker} {
		harness.Lab(t, "vm", "mend", vm)
	}
}

func mustBundle(t *testing.T, cli harness.CLI, flags string, entries ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "bundle.tar.gz")
	cli.Exits(t, 0, "bundle "+file+" "+flags)
	data, err := os.ReadFile(file)
	must.Succeed(t, err)
	if found := harness.FindSecret(data, cli.KnownSecrets(t)); found != "" {
		t.Errorf("the bundle has %q", found)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	must.Succeed(t, err)
	sizes := map[string]int64{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must.Succeed(t, err)
		sizes[header.Name] = header.Size
	}
	t.Logf("the bundle takes %d bytes: %v", len(data), sizes)
	for _, entry := range entries {
		if sizes[entry] < 20 {
			t.Errorf("the bundle lacks %s", entry)
		}
	}
}

// handAsker writes the channel's messages to one VM, one at a time.
type handAsker struct {
	t        *testing.T
	identity pki.Identity
	vms      *vcenter.ClusterVMs
	name     string
}

func newHandAsker(t *testing.T, s *harness.Stack, name string) handAsker {
	cluster, err := state.Find(harness.Decode[struct{ Deployment json.RawMessage }](t, s.Export(t, "--show-secrets")).Deployment, "")
	must.Succeed(t, err)
	client := vcenter.New(spec.VCenter{
		Server: os.Getenv(spec.ServerVariable), User: os.Getenv(spec.UserVariable), Password: os.Getenv(spec.PasswordVariable),
		Trust: spec.Trust{Thumbprint: harness.Administer(t).Thumbprint(t)},
	}, false)
	t.Cleanup(func() { must.Succeed(t, client.Close(context.Background())) })
	return handAsker{t, cluster.Identity, client.ClusterVMs(s.Name, cluster.Identity.ID), name}
}

func (h handAsker) vm(text string) machine.VM {
	vms, err := h.vms.List(h.t.Context(), func(name machine.Name) bool { return name.String() == text })
	must.Succeed(h.t, err)
	return vms[0]
}

func (h handAsker) exchange(identity pki.Identity, node string) *maintenance.Exchange {
	agent, err := maintenance.NewAgent(identity, node, h.vm(node).Status.Channel)
	must.Succeed(h.t, err)
	request, err := maintenance.LogsRequest(node, []string{"chatty"}, 5)
	must.Succeed(h.t, err)
	exchange, err := agent.NewExchange(request)
	must.Succeed(h.t, err)
	return exchange
}

func (h handAsker) run(exchange *maintenance.Exchange, challenge maintenance.Challenge) string {
	message, err := exchange.Run(challenge)
	must.Succeed(h.t, err)
	return message
}

func (h handAsker) send(message string) {
	must.Succeed(h.t, h.vms.SetGuestinfo(h.t.Context(), h.vm(h.name), map[string]string{maintenance.RequestKey: message}))
}

func (h handAsker) await(exchange *maintenance.Exchange, want maintenance.State) (status maintenance.Status) {
	h.t.Helper()
	harness.Eventually(h.t, 30*time.Second, func(context.Context) error {
		status = exchange.Status(h.vm(h.name).Guestinfo)
		if status.State != want {
			return fmt.Errorf("the agent is %q, want %q", status.State, want)
		}
		return nil
	})
	return status
}

func (h handAsker) open(exchange *maintenance.Exchange, lifetime time.Duration) maintenance.Challenge {
	h.send(exchange.Open(lifetime))
	return h.await(exchange, maintenance.Ready).Challenge
}

func (h handAsker) inGuest(script string) string {
	return harness.Lab(h.t, "vm", "exec", h.name, "--", "sh", "-c", script)
}

func (h handAsker) runs() string {
	return h.inGuest("journalctl --sync; journalctl --unit slipway-maintenance | grep -c Running || true")
}

// mustIgnore gives the agent a second after it has read the message.
func (h handAsker) mustIgnore(what, message string) {
	h.t.Helper()
	runs, status := h.runs(), h.vm(h.name).Guestinfo[maintenance.StatusKey]
	h.send(message)
	harness.Eventually(h.t, 30*time.Second, func(context.Context) error {
		if h.inGuest("openssl base64 -A -in /run/slipway-maintenance/signed || true") != message {
			return errors.New("the agent has not read " + what)
		}
		return nil
	})
	time.Sleep(time.Second)
	if h.runs() != runs || h.vm(h.name).Guestinfo[maintenance.StatusKey] != status {
		h.t.Errorf("the agent acted on %s", what)
	}
}
