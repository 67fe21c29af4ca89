package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// TestSoakRemovals tries to lose a local volume, a protected pool and the pod network by ordinary edits.
func TestSoakRemovals(t *testing.T) {
	const worker, accounts = "keep-general-0-g1", "/var/lib/books/accounts"
	s := harness.SoakStack(t, "keep", 1, 1)
	s.DeletionProtection = true
	s.Up(t)
	program, err := exec.LookPath("slipway")
	must.Succeed(t, err)
	user, client := harness.CLI{Stack: s, Program: filepath.Join(t.TempDir(), "slipway")}, s.Client(t)
	must.Succeed(t, os.Symlink(program, user.Program))

	harness.Lab(t, "vm", "exec", worker, "--", "mkdir", "-p", filepath.Dir(accounts))
	bindLocalVolume(t, client, "books", worker)
	writeToClaim(t, client, "books", filepath.Base(accounts))
	before := harness.VMs(t)
	roll := func() { s.EditPool(func(p *spec.WorkerPool) { p.Memory += spec.GiB }) }

	harness.Step(t, "slips are refused", func(t *testing.T) {
		const loss = "the volume books, of the claim default/books, exists only on " + worker
		for _, slip := range []struct {
			name, says  string
			edit        func()
			withCommand bool
		}{
			{"a roll", loss, roll, true},
			{"a scale-in", loss, func() { s.EditPool(func(p *spec.WorkerPool) { p.Replicas = new(0) }) }, false},
			{"lost pools", "workerPools.general: is missing, yet the pool has 1 node(s)", func() { s.WorkerPools = nil }, true},
			{"lost pools and protection", "deletionProtection stays on", func() { s.WorkerPools, s.DeletionProtection = nil, false }, false},
			{"no pod network", "would remove the live pod network, flannel", func() { s.CNI = spec.CNI{Type: spec.CNINone} }, true},
			{"a lost pod network", "would switch the live pod network from flannel to cilium", func() { s.CNI = spec.CNI{} }, false},
		} {
			t.Run(slip.name, func(t *testing.T) {
				defer s.RememberSettings(t)()
				slip.edit()
				s.MustFail(t, []string{"preview"}, slip.says)
				s.MustRefuse(t, func() {}, harness.UpArgs(), slip.says)
				if slip.withCommand {
					user.Exits(t, 1, "up --yes --max-replacements 10", slip.says)
				}
			})
		}
	})

	bound := s.Change(t, "a volume that is bound after the plan stops the drain, and the revert keeps the node", func(t *testing.T) {
		revert := s.RememberSettings(t)
		roll()
		s.AllowVolumeLoss = []string{"books"}
		out, err := s.Watch(t, `Machine cluster.general-0 .*creat`, func(*os.Process) { bindLocalVolume(t, client, "late", worker) })
		if err == nil || !strings.Contains(out, worker+" stays") || !strings.Contains(out, "the volume late,") ||
			!strings.Contains(out, "destroys the volume books") {
			t.Fatalf("got %v:\n%s", err, out)
		}
		node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
		must.Succeed(t, err)
		if node.Spec.Unschedulable {
			t.Errorf("%s is left cordoned", worker)
		}

		revert()
		t.Logf("\n%s", user.Exits(t, 0, "up --yes"))
		harness.MustBeUntouched(t, before)
		s.MustBeWhole(t)
		s.MustBeSettled(t)
		harness.MustEqual(t, "the volume's content", []string{harness.Lab(t, "vm", "exec", worker, "--", "cat", accounts)}, []string{"precious"})
	})

	stale := filepath.Join(t.TempDir(), "state.json")
	replaced := s.Change(t, "a loss that is allowed is named, and leaves no diff", func(t *testing.T) {
		must.Succeed(t, os.WriteFile(stale, s.Export(t), 0o600))
		plan := string(user.Exits(t, 0, "replace "+worker+" --yes --refresh --allow-volume-loss pool/general"))
		t.Logf("\n%s", plan)
		if !strings.Contains(plan, "books, of the claim default/books, on "+worker) || !strings.Contains(plan, "volumes: 2 to destroy") {
			t.Error("the plan does not name the volumes")
		}
		s.MustBeWhole(t)
		s.Pulumi(t, "preview", "--expect-no-changes")
	}, bound)

	harness.Step(t, "an old copy of the state takes the new machine in", func(t *testing.T) {
		harness.Run(t, "pulumi", "stack", "import", "--stack", s.StackName, "--file", stale, "--non-interactive")
		before := harness.VMs(t)
		plan := string(user.Exits(t, 0, "up --yes"))
		t.Logf("\n%s", plan)
		if !strings.Contains(plan, "machines: 1 to resume") {
			t.Error("the plan does not say so")
		}
		harness.MustBeUntouched(t, before)
		s.MustBeWhole(t)
		s.MustBeSettled(t)
	}, replaced)
}

// bindLocalVolume makes a volume in /var/lib, and a claim of the same name. It does not wait for the controller, which can take as long as a join.
func bindLocalVolume(t *testing.T, client *kubernetes.Clientset, name, node string) {
	t.Helper()
	meta, size := metav1.ObjectMeta{Name: name}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	_, err := client.CoreV1().PersistentVolumes().Create(t.Context(),
		&corev1.PersistentVolume{ObjectMeta: meta, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: harness.Namespace, Name: name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/var/lib/" + name}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{
					Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node},
				}},
			}}}},
		}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	_, err = client.CoreV1().PersistentVolumeClaims(harness.Namespace).Create(t.Context(),
		&corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
		}}, metav1.CreateOptions{})
	must.Succeed(t, err)
}

// writeToClaim runs a StatefulSet that writes a file, and goes on running.
func writeToClaim(t *testing.T, client *kubernetes.Clientset, claim, file string) {
	t.Helper()
	meta := metav1.ObjectMeta{Name: claim, Labels: map[string]string{"app": claim}}
	mounts := []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	sets := client.AppsV1().StatefulSets(harness.Namespace)
	_, err := sets.Create(t.Context(), &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(1)),
			InitContainers: []corev1.Container{{
				Name: "write", Image: harness.Toolbox, Command: []string{"sh", "-c", `echo precious >"/data/$0"`, file}, VolumeMounts: mounts,
			}},
			Containers: []corev1.Container{{Name: "serve", Image: harness.Toolbox, VolumeMounts: mounts}},
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
			}}},
		}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	harness.Eventually(t, 2*time.Minute, func(ctx context.Context) error {
		set, err := sets.Get(ctx, claim, metav1.GetOptions{})
		if err == nil && set.Status.ReadyReplicas == 0 {
			return fmt.Errorf("%s has no ready pod", claim)
		}
		return err
	})
}
