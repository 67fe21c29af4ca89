//go:build linux

package survivor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

// These tests run the scripts on the etcd and etcdutl that are on PATH.

const (
	manifests = "root/etc/kubernetes/manifests/"
	dataDir   = "root/var/lib/etcd"
	// lastKey is "last" in base64.
	lastKey = `{"key": "bGFzdA=="}`
)

var pods = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// member is an etcd on loopback.
type member struct {
	name, dir, peer, client string
	kill                    func()
}

func freeURL(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	must.Succeed(t, listener.Close())
	return "http://" + listener.Addr().String()
}

func (m *member) start(t *testing.T, cluster string) {
	cmd := exec.Command("etcd", "--name", m.name, "--data-dir", m.dir, "--initial-cluster", cluster, "--snapshot-count", "10",
		"--listen-peer-urls", m.peer, "--initial-advertise-peer-urls", m.peer, "--listen-client-urls", m.client, "--advertise-client-urls", m.client)
	must.Succeed(t, cmd.Start())
	// Being killed is the expected end, and so is being killed twice.
	m.kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(m.kill)
}

func (m *member) post(t *testing.T, path, body string) string {
	t.Helper()
	answer, err := wait.Value(t.Context(), time.Minute, func(context.Context) ([]byte, error) {
		response, err := (&http.Client{Timeout: 10 * time.Second}).Post(m.client+"/v3/"+path, "", strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		answer, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			err = errors.New(string(answer))
		}
		return answer, errors.Join(err, response.Body.Close())
	})
	must.Succeed(t, err)
	return string(answer)
}

// guestChannel runs each request in a guest.
type guestChannel struct {
	t *testing.T
	*guesttest.Guest
}

func (g guestChannel) Ask(_ context.Context, _ machine.VM, request maintenance.Request) ([]byte, error) {
	return maintenancetest.Run(g.t, g.Guest, request)
}

// newGuest is the machine of a member.
func newGuest(t *testing.T, m *member) guestChannel {
	g := guesttest.New(t)
	const tools = "state/etcd-image/usr/local/bin/"
	must.Succeed(t, errors.Join(os.MkdirAll(g.Path(tools), 0o700), os.MkdirAll(g.Path(dataDir), 0o700)))
	for _, name := range []string{tools + "etcd", tools + "etcdutl", "bin/curl", "bin/df", "bin/du", "bin/flock", "bin/true"} {
		path, err := exec.LookPath(filepath.Base(name))
		must.Succeed(t, err)
		must.Succeed(t, os.Symlink(path, g.Path(name)))
	}
	g.Fake("ctr", "")
	for _, pod := range pods {
		g.Write(manifests+pod+".yaml", fmt.Sprintf("    - --name=%s\n    - --initial-advertise-peer-urls=%s\n    - --listen-client-urls=%s,other\n"+
			"    image: etcd:1\n", m.name, m.peer, m.client))
	}
	return guestChannel{t, g}
}

// loseQuorum returns a follower of three, killed with the others right after a write. As a rule it has stored that write, but not
// that it was committed. Another member has the alarm CORRUPT, if that is asked for.
func loseQuorum(t *testing.T, corrupt bool) *member {
	for _, program := range []string{"etcd", "etcdutl"} {
		if _, err := exec.LookPath(program); err != nil {
			envelopetest.Lacking(t, program+", which `bin/lab exec` has")
		}
	}
	var all []*member
	var peers []string
	for i := range 3 {
		m := &member{name: cp(i), dir: filepath.Join(t.TempDir(), "data"), peer: freeURL(t), client: freeURL(t)}
		all, peers = append(all, m), append(peers, m.name+"="+m.peer)
	}
	for _, m := range all {
		m.start(t, strings.Join(peers, ","))
	}
	for range 15 {
		all[0].post(t, "kv/put", `{"key": "YQ=="}`)
	}
	var status struct {
		Leader string
		Header struct {
			Member string `json:"member_id"`
		}
	}
	must.Succeed(t, json.Unmarshal([]byte(all[0].post(t, "maintenance/status", "{}")), &status))
	if status.Leader == status.Header.Member {
		all[0], all[1] = all[1], all[0]
	}
	must.Succeed(t, json.Unmarshal([]byte(all[1].post(t, "maintenance/status", "{}")), &status))
	if status.Leader != status.Header.Member {
		all[1], all[2] = all[2], all[1]
	}
	// With only the leader beside it, a write that is acknowledged has reached the survivor.
	all[2].kill()
	all[1].post(t, "kv/put", lastKey)
	if corrupt {
		all[1].post(t, "maintenance/alarm", `{"action": "ACTIVATE", "alarm": "CORRUPT", "memberID": "`+status.Leader+`"}`)
	}
	all[0].kill()
	all[1].kill()
	return all[0]
}

// installed is a guest with a copy of a member's data.
func installed(t *testing.T, m *member) (guestChannel, Recovery) {
	g := newGuest(t, m)
	must.Succeed(t, os.CopyFS(g.Path(dataDir), os.DirFS(m.dir)))
	return g, Recovery{Channel: g}
}

// mustServe starts etcd as the kubelet would.
func mustServe(t *testing.T, g guestChannel, m member) {
	t.Helper()
	for _, pod := range pods {
		if !g.Has(manifests + pod + ".yaml") {
			t.Fatalf("%s stays stopped", pod)
		}
	}
	kept, err := filepath.Glob(g.Path("root" + CopyDirectory + "/*/member/snap/db"))
	if err != nil || len(kept) != 1 || g.Has(dataDir+"/recovery") {
		t.Fatalf("the copies are %v, %v; the work directory is left: %t", kept, err, g.Has(dataDir+"/recovery"))
	}
	original, err := os.ReadFile(filepath.Join(m.dir, "member/snap/db"))
	must.Succeed(t, err)
	if copied, err := os.ReadFile(kept[0]); err != nil || string(copied) != string(original) {
		t.Errorf("the copy is not the original: %v", err)
	}
	m.dir = g.Path(dataDir)
	m.start(t, m.name+"="+m.peer)
	defer m.kill()
	if answer := m.post(t, "kv/range", lastKey); !strings.Contains(answer, `"kvs"`) {
		t.Errorf("the last acknowledged write is lost: %s", answer)
	}

	m.post(t, "maintenance/alarm", `{"action": "ACTIVATE", "alarm": "NOSPACE", "memberID": "18446744073709551610"}`)
	connection := etcd.ByChannel{Channel: g}
	report, err := connection.Report(t.Context())
	if self := report.Self; err != nil || len(report.Membership) != 1 || self.Revision < 1e9 || !self.Full || self.CorruptAlarm {
		t.Fatalf("got %+v, %v", report, err)
	}
	must.Succeed(t, errors.Join(
		connection.Compact(t.Context(), report.Self.Revision), connection.Defragment(t.Context()), connection.ClearNoSpace(t.Context())))
	m.post(t, "kv/put", lastKey)
}

func TestTheScriptKeepsTheLastWriteWhereverThePowerFails(t *testing.T) {
	m := loseQuorum(t, false)
	// Four moves stop the pods, two swap the data, and four start the pods.
	for _, move := range []int{2, 5, 6, 8} {
		t.Run(fmt.Sprint("after move ", move), func(t *testing.T) {
			g, r := installed(t, m)
			g.Fake("mv", fmt.Sprintf(`"$GUEST/real/mv" "$@" || exit; [ "$(grep -c '^mv ' "$GUEST/calls")" != %d ] || kill -9 0`, move))
			if _, err := r.ask(t.Context(), machine.VM{}, apply, nil); err == nil {
				t.Fatal("it was not killed")
			}
			if g.Has(manifests + "etcd.yaml") {
				t.Error("a reboot would start etcd")
			}
			log, err := r.readLog(t.Context(), machine.VM{})
			must.Succeed(t, err)
			mode := apply
			if len(log.members) == 1 {
				mode = resume
			}
			_, err = r.ask(t.Context(), machine.VM{}, mode, nil)
			must.Succeed(t, err)
			mustServe(t, g, *m)
		})
	}
}

func TestTheScriptReadsTheLogAndClearsALostMembersAlarm(t *testing.T) {
	m := loseQuorum(t, true)
	g, r := installed(t, m)
	log, err := r.readLog(t.Context(), machine.VM{})
	must.Succeed(t, err)
	if !log.isVoter(log.member) || len(log.members) != 3 || log.index < 17 || len(log.corruptAlarms()) != 1 || log.callsCorrupt(log.member) {
		t.Fatalf("got %+v", log)
	}
	if g.Has("root"+CopyDirectory) || g.Has(dataDir+"/recovery") || !g.Has(manifests+"etcd.yaml") {
		t.Error("the rehearsal has changed something")
	}
	_, err = r.ask(t.Context(), machine.VM{}, apply, log.corruptAlarms())
	must.Succeed(t, err)
	mustServe(t, g, *m)
}

func TestTheScriptStopsAnEtcdThatTheKubeletKeepsRunning(t *testing.T) {
	m := loseQuorum(t, false)
	g, r := installed(t, m)
	database, err := os.Open(g.Path(dataDir + "/member/snap/db"))
	must.Succeed(t, err)
	holder := exec.CommandContext(t.Context(), "sleep", "600")
	holder.ExtraFiles = []*os.File{database}
	must.Succeed(t, errors.Join(syscall.Flock(int(database.Fd()), syscall.LOCK_EX), holder.Start(), database.Close()))
	// Being killed is the expected end.
	t.Cleanup(func() { _ = holder.Wait() })
	// A kill lasts only once the kubelet has restarted without the manifest.
	g.Fake("systemctl", `[ -e "$GUEST/`+manifests+`etcd.yaml" ] || : >"$GUEST/forgotten"`)
	g.Fake("ctr", fmt.Sprintf(`case "$*" in
		*'containers list'*'"etcd-%s"'*) echo running ;;
		*'tasks kill'*) [ ! -e "$GUEST/forgotten" ] || kill -9 %d ;;
		esac`, m.name, holder.Process.Pid))
	_, err = r.ask(t.Context(), machine.VM{}, apply, nil)
	must.Succeed(t, err)
	mustServe(t, g, *m)
}

func TestTheScriptStopsNothingWithoutRoom(t *testing.T) {
	g := guesttest.New(t)
	g.Write(dataDir+"/member/snap/db", "data")
	g.Write(manifests+"etcd.yaml", "pod")
	g.Fake("du", "echo 1048576 member")
	g.Fake("df", "echo header; echo disk 9 9 2097152")
	_, err := Recovery{Channel: guestChannel{t, g}}.ask(t.Context(), machine.VM{}, apply, nil)
	must.Fail(t, err, "need 2304 MiB", "2048 MiB are free")
	if !g.Has(manifests+"etcd.yaml") || g.Read(dataDir+"/member/snap/db") != "data" {
		t.Error("it has changed something")
	}
}
