package firstboot

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/config/spec"
)

// vm is a guest with the real agent. Its payloads call the fake program "step" to show that they ran.
type vm struct {
	*guesttest.Guest
	t     *testing.T
	agent *guesttest.Process
}

func newVM(t *testing.T) *vm {
	t.Helper()
	v := &vm{Guest: guesttest.New(t), t: t}
	v.Write("agent", Agent)
	v.Fake("step", "")
	return v
}

func booted(t *testing.T, delivery spec.Delivery) *vm {
	t.Helper()
	v := newVM(t)
	v.boot(delivery)
	v.await(guest.BootID, guest.Waiting)
	return v
}

func (v *vm) boot(delivery spec.Delivery) { v.agent = v.Start("agent", string(delivery)) }

// powerCycle loses the runtime directory and the keys that the guest set, and keeps the payload.
func (v *vm) powerCycle() {
	v.t.Helper()
	v.agent.Kill()
	for _, key := range []string{"key", "kubeadm", "status", "log"} {
		v.Set(map[string]string{"guestinfo.slipway." + key: ""})
	}
	if err := errors.Join(os.RemoveAll(v.Path("work")), os.Mkdir(v.Path("work"), 0o700)); err != nil {
		v.t.Fatal(err)
	}
	v.boot(spec.DeliverySealed)
}

func (v *vm) payload(script string, key []byte) (string, map[string]string) {
	v.t.Helper()
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipper)
	headerErr := files.WriteHeader(&tar.Header{Name: "run", Mode: 0o700, Size: int64(len(script))})
	_, writeErr := files.Write([]byte(script))
	packErr := errors.Join(headerErr, writeErr, files.Close(), zipper.Close())
	id, values, err := guest.Payload(archive.Bytes(), key)
	if err := errors.Join(packErr, err); err != nil {
		v.t.Fatal(err)
	}
	return id, values
}

func (v *vm) sendFor(key []byte, script string) string {
	v.t.Helper()
	id, values := v.payload(script, key)
	v.Set(values)
	return id
}

// send seals a script for the key that the agent has published.
func (v *vm) send(script string) string { return v.sendFor(v.Report().PublicKey, script) }

func (v *vm) await(id string, state guest.State) guest.Report {
	v.t.Helper()
	return v.Await(func(r guest.Report) bool { return r.ID == id && r.State == state })
}

// idle returns once the agent has been round its loop, which it shows by restoring a lost key, three times.
func (v *vm) idle() {
	for range 3 {
		v.Set(map[string]string{"guestinfo.slipway.kubeadm": ""})
		v.Await(func(r guest.Report) bool { return r.Kubeadm != "" })
	}
}

func (v *vm) expectSteps(want ...string) {
	v.t.Helper()
	if got := v.Calls("step"); !slices.Equal(got, want) {
		v.t.Errorf("ran %q, want %q", got, want)
	}
}

func (v *vm) expectDone(id string, steps ...string) {
	v.t.Helper()
	v.await(id, guest.Done)
	if output, err := v.agent.Wait(); err != nil {
		v.t.Fatalf("%v\n%s", err, output)
	}
	v.expectSteps(steps...)
}

func TestTheAgentPublishesAKeyAndRunsWhatIsSealedForIt(t *testing.T) {
	v := newVM(t)
	v.Write("state/key", "")
	v.boot(spec.DeliverySealed)
	if report := v.await(guest.BootID, guest.Waiting); report.Kubeadm != guesttest.Version || report.PublicKey == nil || report.Log != "" {
		t.Fatalf("got %+v", report)
	}
	if info, err := os.Stat(v.Path("state/key")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the private key is not private: %v, %v", info, err)
	}
	v.expectDone(v.send("step one"), "step one")
	for file, want := range map[string]bool{"state/done": true, "state/key": false, "work/payload": false} {
		if v.Has(file) != want {
			t.Errorf("%s exists: %t", file, !want)
		}
	}
}

func TestAfterASuccessNothingRunsAgain(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	key := envelopetest.SharedKey()
	id := v.send("step one")
	v.expectDone(id, "step one")
	// As if the power had failed just before the agent removed its key.
	v.Write("state/key", string(key.Private))
	v.send("step two")
	v.powerCycle()
	v.expectDone(id, "step one")
}

func TestASuccessIsReportedAgainAtEachBoot(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	id := v.send("step one")
	v.expectDone(id, "step one")
	v.powerCycle()
	v.expectDone(id, "step one")
	if v.Report().PublicKey != nil || v.Has("state/key") {
		t.Error("it has made another key")
	}
	if strings.Contains(agentUnit, "Condition") {
		t.Error("systemd would not start it again")
	}
}

func TestALongPayloadRunsOnlyOnceItsRestHasCome(t *testing.T) {
	const rest = "guestinfo.slipway.payload-rest"
	v, script := booted(t, spec.DeliverySealed), "step one\n"
	for range 3500 {
		script += "#" + rand.Text() + "\n"
	}
	id, values := v.payload(script, v.Report().PublicKey)
	_, earlier := v.payload(script, v.Report().PublicKey)
	if values[rest] == "" {
		t.Fatal("it fits one value")
	}
	v.Set(map[string]string{rest: earlier[rest]})
	v.Set(map[string]string{"guestinfo.slipway.payload": values["guestinfo.slipway.payload"]})
	v.idle()
	if v.Report().ID != guest.BootID {
		t.Fatal("it took another payload's rest")
	}
	v.Set(values)
	v.expectDone(id, "step one")
}

func TestPlainDelivery(t *testing.T) {
	v := booted(t, spec.DeliveryPlain)
	v.expectDone(v.sendFor(nil, "step one"), "step one")
}

func TestAnUnsealedOrChangedPayloadIsNotRun(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	v.await(v.sendFor(nil, "step unsealed"), guest.Failed)

	id, values := v.payload("step changed", v.Report().PublicKey)
	for key, value := range values {
		sealed, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(value, id+" "))
		if err != nil {
			t.Fatal(err)
		}
		// Only the tag is wrong, so the archive would unpack.
		sealed[len(sealed)-1] ^= 1
		v.Set(map[string]string{key: id + " " + base64.StdEncoding.EncodeToString(sealed)})
	}
	v.await(id, guest.Failed)
	v.expectSteps()
}

func TestAFailureIsReportedWithItsLastLinesAndNoSecret(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	id := v.send(`seq 100
echo "joining with abcdef.0123456789abcdef now"
echo "secret: c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0c2U="
cat "$STATE_DIRECTORY/key"
echo "error: /etc/kubernetes/manifests/kube-apiserver.yaml exists" >&2
exit 3`)
	log := v.await(id, guest.Failed).Log
	const want = "100\njoining with [removed] now\nsecret: [removed]\n[removed]\nerror: /etc/kubernetes/manifests/kube-apiserver.yaml exists"
	if !strings.HasSuffix(log, want) || strings.Count(log, "\n") != 39 {
		t.Errorf("want 40 lines that end in\n%s\ngot\n%s", want, log)
	}
}

func TestAFailedPayloadRunsOnceAndAnotherIsAccepted(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	v.await(v.send("step one; exit 1"), guest.Failed)
	v.idle()
	if v.Has("work/payload") || v.Has("state/done") {
		t.Error("the payload was left unpacked, or taken for a success")
	}
	v.expectDone(v.send("step two"), "step one", "step two")
}

func TestARestartDuringARunIsAFailureAndNoRerun(t *testing.T) {
	v := booted(t, spec.DeliverySealed)
	id := v.send(`step one; echo "[kubelet-start] Waiting"; while sleep 1; do :; done`)
	before := v.Await(func(r guest.Report) bool { return r.State == guest.Running && r.Stage == "kubelet-start" })
	v.powerCycle()
	after := v.await(id, guest.Failed)
	if !strings.Contains(after.Log, "restarted") || !bytes.Equal(after.PublicKey, before.PublicKey) {
		t.Errorf("want the same key and word of the restart, got %+v", after)
	}
	v.idle()
	v.expectDone(v.send("step two"), "step one", "step two")
}

func TestATemplateWithoutKubeadmSaysSo(t *testing.T) {
	v := newVM(t)
	if err := os.Remove(v.Path("bin/kubeadm")); err != nil {
		t.Fatal(err)
	}
	v.boot(spec.DeliverySealed)
	if log := v.await(guest.BootID, guest.Failed).Log; !strings.Contains(log, "kubeadm") {
		t.Errorf("got the log %q", log)
	}
	if _, err := v.agent.Wait(); err == nil {
		t.Error("the agent succeeded, so systemd would not start it again")
	}
}

func TestABalancerNeedsNoKubeadm(t *testing.T) {
	v := newVM(t)
	if err := os.Remove(v.Path("bin/kubeadm")); err != nil {
		t.Fatal(err)
	}
	v.agent = v.Start("agent", string(spec.DeliverySealed), "balancer")
	if report := v.await(guest.BootID, guest.Waiting); report.Kubeadm != "none" || report.Log != "" {
		t.Errorf("got %+v", report)
	}
	v.expectDone(v.send("step one"), "step one")
}
