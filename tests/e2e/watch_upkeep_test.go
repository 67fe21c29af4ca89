package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakWatchUpkeep has certificates and a defragmentation fall due before the maintenance window opens.
func TestSoakWatchUpkeep(scenario *testing.T) {
	const sizeMetric, wasted = "etcd_mvcc_db_total_size_in_bytes", 130 << 20
	s := harness.SoakStack(scenario, "upkeep", 1, 0)
	cli := harness.BuiltCLI(scenario, s)
	opens := time.Now().UTC().Add(4*time.Minute + 30*time.Second).Truncate(time.Minute)
	s.MaintenanceWindow = &spec.MaintenanceWindow{Start: opens.Format("15:04"), Duration: spec.Duration(time.Hour)}
	s.Certificates = spec.Certificates{Validity: spec.Duration(time.Hour), RenewBefore: spec.Duration(57*time.Minute + 30*time.Second)}
	s.ControlPlane.APIServer.Args = map[string]spec.Text{"etcd-compaction-interval": "10s"}
	harness.Setup(scenario, "create, and leave history in etcd", func(t *testing.T) {
		s.Up(t)
		client := s.Client(t)
		must.Succeed(t, harness.PutConfigMap(t.Context(), client, "kept"))
		// Compaction frees what was overwritten, so all of it must be there at once.
		configMaps := client.CoreV1().ConfigMaps(harness.Namespace)
		for i := range wasted >> 19 {
			_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("waste-", i), Labels: map[string]string{"waste": "yes"}},
				Data:       map[string]string{"x": strings.Repeat("x", 1<<19)},
			}, metav1.CreateOptions{})
			must.Succeed(t, err)
		}
		must.Succeed(t, configMaps.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "waste"}))
	})
	before := harness.VMNames(scenario)[0]
	watcher := startWatcher(scenario, scenario, cli)

	harness.Setup(scenario, "the control plane is rolled once the window opens", func(t *testing.T) {
		watcher.await(t, 2*time.Minute, `defragmenting etcd waits for the maintenance window`)
		started := watcher.await(t, 5*time.Minute, `"msg":"started".*roll the control plane`).Time
		if started.Before(opens) {
			t.Errorf("it started at %s, and the window opens at %s", started, opens)
		}
		watcher.await(t, 4*time.Minute, `"msg":"succeeded".*roll the control plane`)
		if after := harness.VMNames(t); len(after) != 1 || after[0] == before {
			t.Fatalf("the VMs are %v, want a successor of %s", after, before)
		}
	})
	harness.Step(scenario, "etcd is defragmented", func(t *testing.T) {
		watcher.await(t, 2*time.Minute, `"msg":"succeeded".*"action":"defragment"`)
		watcher.stop(t)
		if size := etcdMetric(t, harness.VMNames(t)[0], sizeMetric); size > wasted/4 {
			t.Errorf("its database has %.0f bytes", size)
		}
		_, err := s.Client(t).CoreV1().ConfigMaps(harness.Namespace).Get(t.Context(), "kept", metav1.GetOptions{})
		must.Succeed(t, err)
	})
}
