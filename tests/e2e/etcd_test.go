package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

type etcdStatus struct {
	Etcd []struct {
		Bytes, QuotaBytes int64
		Alarms            []string
	}
}

type defragResult struct {
	AlarmCleared bool
	Members      []struct{ BytesAfter int64 }
}

// closeEtcdPort is as a firewall between the operator and the nodes.
func closeEtcdPort(t *testing.T, vm string) {
	harness.Lab(t, "vm", "exec", vm, "--", "iptables", "-I", "INPUT", "!", "-i", "lo", "-p", "tcp", "--dport", "2379", "-j", "DROP")
}

func etcdMetric(t *testing.T, vm, name string) float64 {
	t.Helper()
	script := `curl -fsS http://127.0.0.1:2381/metrics | sed -n "s/^$0 //p"`
	value, err := strconv.ParseFloat(harness.Lab(t, "vm", "exec", vm, "--", "sh", "-c", script, name), 64)
	must.Succeed(t, err)
	return value
}

// logEtcdOnFailure keeps what explains a control plane that does not come back.
func logEtcdOnFailure(t *testing.T, vm string) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		const script = `ls -R /etc/kubernetes/manifests* /var/lib/etcd; journalctl -u slipway-maintenance -n 20; journalctl -u kubelet -n 30
			tail -n 12 /var/log/pods/kube-system_etcd-*/*/*.log /var/log/pods/kube-system_kube-[av]*/*/*.log | cut -c 1-400`
		out, err := harness.Command(t, "lab", "vm", "exec", vm, "--", "sh", "-c", script).CombinedOutput()
		t.Logf("on %s (%v):\n%s", vm, err, out)
	})
}

// TestSoakDefrag fills etcd with history, so that the endpoint goes down, and has only the maintenance channel to reach it by.
func TestSoakDefrag(t *testing.T) {
	const quota = 48 << 20
	s := harness.SoakStack(t, "defrag", 1, 0)
	s.Endpoint = spec.Endpoint{Type: spec.EndpointKubeVIP, Host: s.Endpoint.Host}
	s.ControlPlane.Etcd.Args = map[string]spec.Text{"quota-backend-bytes": spec.Text(strconv.Itoa(quota))}
	s.Up(t)
	cli, client, vm := harness.BuiltCLI(t, s), s.Client(t), harness.VMNames(t)[0]
	logEtcdOnFailure(t, vm)
	must.Succeed(t, harness.PutConfigMap(t.Context(), client, "churn"))
	writes := 0
	churn := func() error {
		writes++
		object := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "churn"}, Data: map[string]string{"x": fmt.Sprint(writes, strings.Repeat("x", 400_000))},
		}
		_, err := client.CoreV1().ConfigMaps(harness.Namespace).Update(t.Context(), object, metav1.UpdateOptions{})
		return err
	}

	harness.Step(t, "status fails before the quota is reached", func(t *testing.T) {
		for etcdMetric(t, vm, "etcd_mvcc_db_total_size_in_bytes") < 0.81*quota {
			must.Succeed(t, errors.Join(churn(), churn()))
		}
		cli.Shows(t, 1, "status", "48.0 MiB none", "% of its quota", "`slipway etcd defrag`")
	})
	harness.Setup(t, "fill", func(t *testing.T) {
		var err error
		for err == nil && writes < 500 {
			err = churn()
		}
		must.Fail(t, err, "database space exceeded")
		closeEtcdPort(t, vm)
		harness.Eventually(t, time.Minute, func(context.Context) error {
			if slices.Contains(harness.VMs(t)[0].Addresses, s.Endpoint.Host) {
				return errors.New("the virtual address is still held")
			}
			return nil
		})
	})
	harness.Step(t, "status shows the alarm", func(t *testing.T) {
		status := harness.Decode[etcdStatus](t, cli.Exits(t, 1, "status --json", "reached its quota", "slipway etcd defrag"))
		if len(status.Etcd) != 1 || !slices.Equal(status.Etcd[0].Alarms, []string{"NOSPACE"}) ||
			status.Etcd[0].QuotaBytes != quota || status.Etcd[0].Bytes < quota*9/10 {
			t.Errorf("got %+v", status.Etcd)
		}
	})
	harness.Step(t, "defrag brings the cluster back", func(t *testing.T) {
		done := harness.Decode[defragResult](t, cli.Exits(t, 0, "etcd defrag --json"))
		if !done.AlarmCleared || len(done.Members) != 1 || done.Members[0].BytesAfter > quota/4 {
			t.Errorf("got %+v", done)
		}
		harness.Eventually(t, 3*time.Minute, func(context.Context) error { return churn() })
		harness.Eventually(t, 3*time.Minute, func(context.Context) error {
			if _, complaints, err := s.TrySlipway(t, "status"); err != nil {
				return errors.New(complaints)
			}
			return nil
		})
	})
}

// TestSoakSurvivor loses two of three control planes, the leader among them, under a client that writes. There is no backup.
func TestSoakSurvivor(t *testing.T) {
	s := harness.SoakStack(t, "survivor", 3, 0)
	s.Up(t)
	cli, client, names := harness.BuiltCLI(t, s), s.Client(t), harness.VMNames(t)
	follower := slices.IndexFunc(names, func(vm string) bool { return etcdMetric(t, vm, "etcd_server_is_leader") == 0 })
	survivor, lost := names[follower], slices.Delete(slices.Clone(names), follower, follower+1)
	logEtcdOnFailure(t, survivor)
	command := "recover --from-survivor --yes --set-aside " + lost[0]

	harness.Step(t, "a quorum is left alone", func(t *testing.T) { cli.Exits(t, 1, "recover --from-survivor --yes", "etcd has a quorum") })
	var writer *harness.Probe
	harness.Setup(t, "lose two", func(t *testing.T) {
		writer = harness.StartProbe(t, harness.FastPace, func(ctx context.Context, n int) error {
			return harness.PutConfigMap(ctx, client, harness.WriteName("write", n))
		})
		time.Sleep(2 * time.Second)
		var group sync.WaitGroup
		for _, vm := range lost {
			group.Go(func() {
				if out, err := harness.Command(t, "lab", "vm", "off", vm).CombinedOutput(); err != nil {
					t.Errorf("%s stays on: %v\n%s", vm, err, out)
				}
			})
		}
		group.Wait()
		writer.Finish(t, "writes until the loss", time.Hour)
	})
	// Its kubelet has then never heard from the API, and so stops no static pod.
	harness.Setup(t, "restart the survivor", func(t *testing.T) {
		harness.Lab(t, "vm", "off", survivor)
		harness.Lab(t, "vm", "on", survivor)
	})
	harness.Step(t, "VMs that are only off are not given up", func(t *testing.T) {
		cli.Exits(t, 1, command, lost[1]+" is powered off; power it on")
	})
	harness.Lab(t, "vm", "delete", lost[1])

	recovered := harness.Step(t, "it goes on after a kill at each stage", func(t *testing.T) {
		for _, stage := range []string{"keeping " + lost[0], "rebuilding etcd", "waiting for the API", "-g2"} {
			runKilledAt(t, cli, command, stage)
		}
		runKilledAt(t, cli, command, "")
	})
	harness.Step(t, "every acknowledged write is there", func(t *testing.T) {
		if len(writer.Answered) == 0 {
			t.Fatal("no write was acknowledged")
		}
		for _, n := range writer.Answered {
			harness.MustHaveConfigMap(t, client, harness.WriteName("write", n))
		}
	}, recovered)
	harness.Step(t, "the old data is kept, and there are three members", func(t *testing.T) {
		harness.MustShow(t, survivor, "ls /var/lib/etcd/before-recovery/*/member/snap", "db")
		harness.Lab(t, "vm", "delete", lost[0]+"-set-aside")
		s.MustBeWhole(t)
		cli.Exits(t, 1, "recover --from-survivor --yes", "etcd has a quorum")
	}, recovered)
}

// runKilledAt kills a command at the first line of progress that has the text, and with no text wants it to succeed. It tries
// again while the Pulumi of the last run that was killed still has the lock.
func runKilledAt(t *testing.T, cli harness.CLI, command, text string) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; {
		cmd := cli.Command(t, strings.Fields(command)...)
		stderr, err := cmd.StderrPipe()
		must.Succeed(t, errors.Join(err, cmd.Start()))
		var out strings.Builder
		killed := false
		for lines := bufio.NewScanner(stderr); !killed && lines.Scan(); {
			out.WriteString(lines.Text() + "\n")
			killed = text != "" && strings.Contains(lines.Text(), text)
		}
		if killed {
			must.Succeed(t, cmd.Process.Kill())
		}
		err = cmd.Wait()
		t.Logf("slipway %s, to be killed at %q: %v\n%s", command, text, err, &out)
		if killed || text == "" && err == nil {
			return
		}
		if !strings.Contains(out.String(), "Its run is alive") || time.Now().After(deadline) {
			t.FailNow()
		}
	}
}
