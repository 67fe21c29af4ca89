package tests

import (
	"context"
	"encoding/json"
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
)

// TestSoakRemovals tries to lose a local volume, a protected pool and the pod network by ordinary edits.
func TestSoakRemovals(t *testing.T) {
	const worker, machinePlan = "keep-general-0-g1", "/var/lib/books/ledger"
	s := soakStack(t, "keep", 1, 1)
	s.DeletionProtection = true
	s.up(t)
	program, err := exec.LookPath("slipway")
	must.Succeed(t, err)
	user, client := installed{s, filepath.Join(t.TempDir(), "slipway")}, s.client(t)
	must.Succeed(t, os.Symlink(program, user.program))

	lab(t, "vm", "exec", worker, "--", "mkdir", "-p", filepath.Dir(machinePlan))
	bindLocalVolume(t, client, "books", worker)
	writeToClaim(t, client, "books", filepath.Base(machinePlan))
	before := vms(t)
	roll := func() { s.pool(func(p *spec.WorkerPool) { p.Memory += spec.GiB }) }

	step(t, "slips are refused", func(t *testing.T) {
		const loss = "the volume books, of the claim default/books, exists only on " + worker
		for _, slip := range []struct {
			name, says  string
			edit        func()
			withCommand bool
		}{
			{"a roll", loss, roll, true},
			{"a scale-in", loss, func() { s.pool(func(p *spec.WorkerPool) { p.Replicas = new(0) }) }, false},
			{"lost pools", "workerPools.general: is missing, yet the pool has 1 node(s)", func() { s.WorkerPools = nil }, true},
			{"lost pools and protection", "deletionProtection stays on", func() { s.WorkerPools, s.DeletionProtection = nil, false }, false},
			{"no pod network", "would remove the live pod network, flannel", func() { s.CNI = spec.CNI{Type: spec.CNINone} }, true},
			{"a lost pod network", "would switch the live pod network from flannel to cilium", func() { s.CNI = spec.CNI{} }, false},
		} {
			t.Run(slip.name, func(t *testing.T) {
				defer s.remember(t)()
				slip.edit()
				s.fails(t, []string{"preview"}, slip.says)
				s.refuses(t, func() {}, upArgs(), slip.says)
				if slip.withCommand {
					user.exits(t, 1, "up --yes --max-replacements 10", slip.says)
				}
			})
		}
	})

	step(t, "a volume that is bound after the plan stops the drain, and the revert keeps the node", func(t *testing.T) {
		revert := s.remember(t)
		roll()
		s.AllowVolumeLoss = []string{"books"}
		out, err := s.watch(t, `Machine cluster.general-0 .*creat`, func(*os.Process) { bindLocalVolume(t, client, "late", worker) })
		if err == nil || !strings.Contains(out, worker+" stays") || !strings.Contains(out, "the volume late,") || !strings.Contains(out, "destroys the volume books") {
			t.Fatalf("got %v:\n%s", err, out)
		}
		node, err := client.CoreV1().Nodes().Get(t.Context(), worker, metav1.GetOptions{})
		if must.Succeed(t, err); node.Spec.Unschedulable {
			t.Errorf("%s is left cordoned", worker)
		}

		revert()
		t.Logf("\n%s", user.exits(t, 0, "up --yes"))
		mustBeUntouched(t, before)
		s.mustBeWhole(t)
		s.mustBeSettled(t)
		mustEqual(t, "the volume's content", []string{lab(t, "vm", "exec", worker, "--", "cat", machinePlan)}, []string{"precious"})
	})

	stale := filepath.Join(t.TempDir(), "state.json")
	step(t, "a loss that is allowed is named, and leaves no diff", func(t *testing.T) {
		must.Succeed(t, os.WriteFile(stale, s.export(t), 0o600))
		plan := string(user.exits(t, 0, "replace "+worker+" --yes --refresh --allow-volume-loss pool/general"))
		if t.Logf("\n%s", plan); !strings.Contains(plan, "books, of the claim default/books, on "+worker) || !strings.Contains(plan, "volumes: 2 to destroy") {
			t.Error("the plan does not name the volumes")
		}
		s.mustBeWhole(t)
		s.must(t, "preview", "--expect-no-changes")
	})

	step(t, "an old copy of the state takes the new machine in", func(t *testing.T) {
		run(t, "pulumi", "stack", "import", "--stack", s.name, "--file", stale, "--non-interactive")
		before := vms(t)
		plan := string(user.exits(t, 0, "up --yes"))
		if t.Logf("\n%s", plan); !strings.Contains(plan, "machines: 1 to resume") {
			t.Error("the plan does not say so")
		}
		mustBeUntouched(t, before)
		s.mustBeWhole(t)
		s.mustBeSettled(t)
	})
}

// remember returns a function that puts the settings back as they are now.
func (s *stack) remember(t *testing.T) func() {
	saved, err := json.Marshal(s.Cluster)
	must.Succeed(t, err)
	return func() { s.Cluster = decode[spec.Cluster](t, saved) }
}

// bindLocalVolume makes a volume in /var/lib, and a claim of the same name. It does not wait for the controller, which can take as long as a join.
func bindLocalVolume(t *testing.T, client *kubernetes.Clientset, name, node string) {
	t.Helper()
	meta, size := metav1.ObjectMeta{Name: name}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	_, err := client.CoreV1().PersistentVolumes().Create(t.Context(), &corev1.PersistentVolume{ObjectMeta: meta, Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: namespace, Name: name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/var/lib/" + name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	_, err = client.CoreV1().PersistentVolumeClaims(namespace).Create(t.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
}

// writeToClaim runs a StatefulSet that writes a file, and goes on running.
func writeToClaim(t *testing.T, client *kubernetes.Clientset, claim, file string) {
	t.Helper()
	meta := metav1.ObjectMeta{Name: claim, Labels: map[string]string{"app": claim}}
	mounts := []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	sets := client.AppsV1().StatefulSets(namespace)
	_, err := sets.Create(t.Context(), &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(1)),
			InitContainers:                []corev1.Container{{Name: "write", Image: toolbox, Command: []string{"sh", "-c", `echo precious >"/data/$0"`, file}, VolumeMounts: mounts}},
			Containers:                    []corev1.Container{{Name: "serve", Image: toolbox, VolumeMounts: mounts}},
			Volumes: []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
			}}},
		}},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	eventually(t, 2*time.Minute, func(ctx context.Context) error {
		set, err := sets.Get(ctx, claim, metav1.GetOptions{})
		if err == nil && set.Status.ReadyReplicas == 0 {
			return fmt.Errorf("%s has no ready pod", claim)
		}
		return err
	})
}
