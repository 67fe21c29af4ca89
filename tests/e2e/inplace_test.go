package e2e

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakInPlace has a control plane that boots by cloud-init and a worker that boots by Ignition, and no registries at first.
func TestSoakInPlace(t *testing.T) {
	s := harness.SoakStack(t, "inplace", 1, 1)
	const controlPlane, worker = "inplace-cp-0-g1", "inplace-general-0-g1"
	machines := []string{controlPlane, worker}
	keyFiles := map[string]string{controlPlane: "/home/debian/.ssh/authorized_keys", worker: "/home/core/.ssh/authorized_keys.d/ignition"}
	ada, bob, cyd, own := sshKey(t, 1), sshKey(t, 2), sshKey(t, 3), sshKey(t, 4)
	registry := serveRegistry(t)
	extension := harness.Run(t, "lab", "extension")
	files := harness.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(extension) }))
	s.TrustedCAs, s.SSHAuthorizedKeys = []string{files.Authority, registry.Authority}, []string{ada + " ada"}
	s.EditPool(func(p *spec.WorkerPool) {
		p.Image = spec.Image{Template: "debian-ignition", Format: spec.Ignition, Extension: &spec.Extension{
			URL: files.URL + "/kubernetes.raw", SHA256: fmt.Sprintf("%x", sha256.Sum256(extension)),
		}}
	})
	password := `registries["` + registry.host + `"].password`
	cli := harness.BuiltCLI(t, s)
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		for _, name := range machines {
			out, _ := harness.Command(t, "lab", "vm", "exec", name, "--", "sh", "-c",
				"journalctl -n 30 -u slipway-maintenance; journalctl -n 15 -u containerd; ls -lR /etc/slipway /etc/containerd /home/*/.ssh").CombinedOutput()
			t.Logf("%s:\n%s", name, out)
		}
	})
	mustHaveKeys := func(t *testing.T, want ...string) {
		t.Helper()
		for name, file := range keyFiles {
			// No other file may hold one that is not wanted.
			mine, anywhere := guestOutput(t, name, "cat "+file), guestOutput(t, name, "grep -rh ssh- /home/*/.ssh /root/.ssh || true")
			for _, key := range []string{ada, bob, cyd, own} {
				if wanted := strings.Contains(strings.Join(want, " "), key); wanted && !strings.Contains(mine, key) || !wanted && strings.Contains(anywhere, key) {
					t.Errorf("%s is wrong about %s:\n%s", name, key, anywhere)
				}
			}
		}
	}
	// A restart of containerd, or of a container, would change this.
	processes := func(t *testing.T) (ids []string) {
		for _, name := range machines {
			ids = append(ids, guestOutput(t, name, "pgrep -x containerd; pgrep -x kube-proxy; pgrep -x kubelet"))
		}
		return ids
	}

	var vms []harness.VM
	var running []string
	harness.Setup(t, "create", func(t *testing.T) {
		s.Up(t)
		mustHaveKeys(t, ada)
		for name, file := range keyFiles {
			guestOutput(t, name, "echo '"+own+"' >>"+file)
		}
		vms, running = harness.VMs(t), processes(t)
	})
	added := harness.Step(t, "slipway adds a key and the first registry", func(t *testing.T) {
		s.SSHAuthorizedKeys = []string{ada + " ada", bob + " bob"}
		s.Registries = map[string]spec.Registry{registry.host: {Username: "robot"}}
		s.Secrets = map[string]spec.Text{password: "first-" + harness.Confidential}
		cli.Shows(t, 0, "up --yes", "machines: 2 to change in place", worker+": sshAuthorizedKeys, registries")
		mustHaveKeys(t, ada, bob, own)
		registry.mustBePulledFrom(t, s, machines, "first", "first-"+harness.Confidential)
	})
	changed := harness.Step(t, "pulumi changes the password and the keys", func(t *testing.T) {
		s.SSHAuthorizedKeys, s.Secrets[password] = []string{cyd}, awkwardPassword
		s.Up(t)
		mustHaveKeys(t, cyd, own)
		registry.mustBePulledFrom(t, s, machines, "second", awkwardPassword)
	}, added)
	harness.Step(t, "nothing was disturbed, and no password is readable", func(t *testing.T) {
		harness.MustBeUntouched(t, vms)
		harness.MustEqual(t, "the processes", processes(t), running)
		harness.MustEqual(t, "guestinfo with a secret", s.LeaksInGuestinfo(t), nil)
		s.MustNotLeakToOperator(t)
	}, changed)
	removed := harness.Step(t, "a machine that is off fails the update, and catches up", func(t *testing.T) {
		harness.Lab(t, "vm", "off", worker)
		s.SSHAuthorizedKeys, s.Registries, s.Secrets = nil, nil, nil
		s.MustFail(t, harness.UpArgs(), worker+": it is powered off")
		harness.Lab(t, "vm", "on", worker)
		cli.Shows(t, 1, "status", worker+" has not taken the change to sshAuthorizedKeys and registries")
		s.Up(t)
		mustHaveKeys(t, own)
		for _, name := range machines {
			harness.MustShow(t, name, "grep -rq Basic /etc/containerd /etc/slipway/registries || echo gone", "gone")
		}
	}, changed)
	harness.Step(t, "the channel is turned off and on, and no machine is replaced", func(t *testing.T) {
		vms = harness.VMs(t)
		s.MaintenanceChannel.Disabled = true
		s.Up(t)
		for _, name := range machines {
			harness.MustShow(t, name, "[ -e /etc/slipway/maintenance ] || echo gone", "gone")
		}
		s.MaintenanceChannel.Disabled = false
		s.Up(t)
		harness.MustBeUntouched(t, vms)
		harness.AwaitReadiness(t, s.Client(t), worker, true)
		cli.Shows(t, 0, "status", "2 machines have no maintenance channel, and get it at their next roll")
		s.MustBeSettled(t)
	}, removed)
	harness.Step(t, "cloud-init brings no key back at a reboot", func(t *testing.T) {
		harness.Lab(t, "vm", "off", controlPlane)
		harness.Lab(t, "vm", "on", controlPlane)
		harness.Eventually(t, time.Minute, func(context.Context) error {
			return harness.Command(t, "lab", "vm", "exec", controlPlane, "--", "test", "-e", "/run/cloud-init/result.json").Run()
		})
		mustHaveKeys(t, own)
	}, removed)
}

func sshKey(t *testing.T, seed byte) string {
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)).Public())
	must.Succeed(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func guestOutput(t *testing.T, vm, script string) string {
	t.Helper()
	return harness.Lab(t, "vm", "exec", vm, "--", "sh", "-c", script)
}

// emptyRegistry has no image, and notes each request's path and credentials.
type emptyRegistry struct {
	harness.SiteServer
	host string
	seen sync.Map
}

func serveRegistry(t *testing.T) *emptyRegistry {
	registry := &emptyRegistry{}
	registry.SiteServer = harness.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		registry.seen.Store(r.URL.Path+" "+user+":"+password, true)
		http.NotFound(w, r)
	}))
	registry.host = strings.TrimPrefix(registry.URL, "https://")
	return registry
}

func (r *emptyRegistry) mustBePulledFrom(t *testing.T, s *harness.Stack, nodes []string, tag, password string) {
	t.Helper()
	pods := s.Client(t).CoreV1().Pods(harness.Namespace)
	for _, node := range nodes {
		_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: node + "-" + tag}, Spec: corev1.PodSpec{
			NodeName: node, Containers: []corev1.Container{{Name: "app", Image: r.host + "/" + node + ":" + tag}},
		}}, metav1.CreateOptions{})
		must.Succeed(t, err)
	}
	harness.Eventually(t, time.Minute, func(context.Context) error {
		var have []string
		for request := range r.seen.Range {
			have = append(have, request.(string))
		}
		for _, node := range nodes {
			want := "/v2/" + node + "/manifests/" + tag + " robot:" + password
			if _, found := r.seen.Load(want); !found {
				return fmt.Errorf("%q is not among %q", want, have)
			}
		}
		return nil
	})
}
