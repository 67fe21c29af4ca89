package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const (
	teamObjects = `
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system, labels: {example.test/team: ours}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: viewers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: viewers}]
`
	// The comment makes it YAML, which would otherwise be taken for JSON.
	yamlStart = "# YAML"
	// movedObject is in one add-on, and then in another under a new apiVersion.
	movedObject = yamlStart + `
apiVersion: autoscaling/%s
kind: HorizontalPodAutoscaler
metadata: {name: moved}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}
`
	guestObjects = yamlStart + `
{apiVersion: v1, kind: Secret, metadata: {name: guest-password}, stringData: {value: hunter2}}
`
)

func gatedChart(text string) spec.Addon {
	return spec.Addon{Chart: &spec.Chart{Name: "./tests/testdata/gated", Values: spec.Values{"text": text}}}
}

// TestSoakAddons takes add-ons and kubeconfigs away from a cluster, and kills Helm in each of its operations.
func TestSoakAddons(t *testing.T) {
	s := harness.SoakStack(t, "addons", 1, 0)
	s.ControlPlane.Schedulable = true
	s.Addons = map[string]spec.Addon{"team": {Manifest: yamlStart + teamObjects}, "first": {Manifest: spec.Text(fmt.Sprintf(movedObject, "v1"))}}
	s.Up(t)

	removed := s.Change(t, "a removed binding is revoked", func(t *testing.T) { removeObjects(t, s) })
	harness.Step(t, "a hosted stack leaves no credential", func(t *testing.T) { destroyGuest(t, s) })
	s.Change(t, "Helm is killed", func(t *testing.T) { killHelm(t, s) })
	s.Change(t, "kubeconfigs are revoked", func(t *testing.T) { revokeKubeconfigs(t, s) }, removed)
	if !t.Failed() {
		s.MustBeSettled(t)
	}
	// The cluster is dead, and has an add-on.
	harness.Lab(t, "vm", "off", harness.VMNames(t)[0])
	s.Destroy(t)
}

func personsClient(t *testing.T, s *harness.Stack, flags ...string) *kubernetes.Clientset {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	s.Slipway(t, append([]string{"kubeconfig", file}, flags...)...)
	config, err := clientcmd.BuildConfigFromFlags("", file)
	must.Succeed(t, err)
	client, err := kubernetes.NewForConfig(config)
	must.Succeed(t, err)
	wantRights(t, client, true)
	return client
}

func wantRights(t *testing.T, client *kubernetes.Clientset, want bool) {
	t.Helper()
	harness.Eventually(t, 5*time.Second, func(ctx context.Context) error {
		_, err := client.CoreV1().Pods(harness.Namespace).List(ctx, metav1.ListOptions{})
		switch {
		case want:
			return err
		case apierrors.IsForbidden(err):
			return nil
		}
		return errors.Join(errors.New("it is not forbidden"), err)
	})
}

// uidAt is empty if there is no such object.
func uidAt(t *testing.T, client *kubernetes.Clientset, path string) types.UID {
	t.Helper()
	text, err := client.RESTClient().Get().AbsPath(path).DoRaw(t.Context())
	if apierrors.IsNotFound(err) {
		return ""
	}
	must.Succeed(t, err)
	object := harness.Decode[metav1.PartialObjectMetadata](t, text)
	if object.DeletionTimestamp != nil {
		return ""
	}
	return object.UID
}

// watchObjects returns a check that they are still the same ones.
func watchObjects(t *testing.T, client *kubernetes.Clientset, paths ...string) func() {
	before := map[string]types.UID{}
	for _, path := range paths {
		before[path] = uidAt(t, client, path)
	}
	return func() {
		t.Helper()
		for path, uid := range before {
			if now := uidAt(t, client, path); uid == "" || now != uid {
				t.Errorf("%s was %q and is %q", path, uid, now)
			}
		}
	}
}

func helmRecords(t *testing.T, client *kubernetes.Clientset, release string) (statuses []string) {
	t.Helper()
	records, err := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	must.Succeed(t, err)
	for _, record := range records.Items {
		statuses = append(statuses, record.Labels["version"]+" "+record.Labels["status"])
	}
	return statuses
}

func removeObjects(t *testing.T, s *harness.Stack) {
	client, viewer := s.Client(t), personsClient(t, s, "--user", "ann", "--group", "viewers")
	defer watchObjects(t, client, "/api/v1/namespaces/team", "/api/v1/namespaces/kube-system/configmaps/coredns",
		"/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/moved")()
	s.Addons = map[string]spec.Addon{"second": {Manifest: spec.Text(fmt.Sprintf(movedObject, "v2"))}}
	fates := []string{"delete ClusterRoleBinding viewers", "keep Namespace team", "keep ConfigMap kube-system/coredns"}
	plan := s.Slipway(t, "plan")
	t.Log(plan)
	harness.WantSaid(t, plan, fates...)
	if strings.Contains(plan, "delete Namespace") || strings.Contains(plan, "delete Horizontal") {
		t.Errorf("the plan deletes what stays:\n%s", plan)
	}

	// This is what the first release leaves, so the objects are known only from state.
	inventories, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	for _, inventory := range inventories.Items {
		if strings.HasPrefix(inventory.Name, "slipway-inventory-") {
			must.Succeed(t, client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(t.Context(), inventory.Name, metav1.DeleteOptions{}))
		}
	}
	harness.WantSaid(t, s.Up(t), fates...)
	wantRights(t, viewer, false)
}

func destroyGuest(t *testing.T, s *harness.Stack) {
	guest, client := guestStack(t, s), s.Client(t)
	guest.WorkerPools["edge"] = spec.WorkerPool{Machines: spec.Machines{Replicas: new(0)}}
	guest.Addons = map[string]spec.Addon{
		"password": {Manifest: guestObjects},
		"guest":    {Chart: &spec.Chart{Name: "./tests/testdata/greeting", Values: spec.Values{"text": "hello"}}},
	}
	guest.Up(t)
	paths := []string{"/api/v1/namespaces/default/secrets/guest-password", "/api/v1/namespaces/guest/configmaps/greeting"}
	watchObjects(t, client, paths...)()
	guest.Pulumi(t, "destroy", "--yes", "--skip-preview")
	for _, path := range paths {
		if uidAt(t, client, path) != "" {
			t.Errorf("%s is left", path)
		}
	}
	harness.MustEqual(t, "the guest's Helm records", helmRecords(t, client, "guest"), nil)
	harness.MustEqual(t, "the host's Helm records", helmRecords(t, client, "flannel"), []string{"1 deployed"})
}

// killWhen kills an update once Helm has got so far.
func killWhen(t *testing.T, s *harness.Stack, reached func() bool) {
	t.Helper()
	out, err := s.Watch(t, `Release cluster\.shop (creating|updating|deleting)`, func(p *os.Process) {
		defer func() { must.Succeed(t, p.Kill()) }()
		harness.Eventually(t, time.Minute, func(context.Context) error {
			if !reached() {
				return errors.New("the operation has not got there")
			}
			return nil
		})
	})
	if err == nil {
		t.Fatalf("the update ended before it was killed:\n%s", out)
	}
	harness.Run(t, "pulumi", "cancel", "--yes", "--stack", s.StackName, "--non-interactive")
}

func killHelm(t *testing.T, s *harness.Stack) {
	client := s.Client(t)
	t.Cleanup(func() { delete(s.Addons, "shop") })
	greetings := client.CoreV1().ConfigMaps("shop")
	hasGate := func(text string) func() bool {
		return func() bool { return uidAt(t, client, "/api/v1/namespaces/shop/services/gate-"+text) != "" }
	}
	openGate := func(text string) {
		harness.Eventually(t, time.Minute, func(ctx context.Context) error {
			_, err := client.CoreV1().Services("shop").Patch(ctx, "gate-"+text, types.MergePatchType,
				[]byte(`{"status":{"loadBalancer":{"ingress":[{"hostname":"gate.example.test"}]}}}`), metav1.PatchOptions{}, "status")
			return err
		})
	}
	wantText := func(text string) {
		t.Helper()
		stored, err := greetings.Get(t.Context(), "greeting", metav1.GetOptions{})
		must.Succeed(t, err)
		if stored.Data["text"] != text {
			t.Errorf("the release says %q, want %q", stored.Data["text"], text)
		}
	}

	s.Addons["shop"] = gatedChart("one")
	killWhen(t, s, hasGate("one"))
	harness.MustEqual(t, "Helm's records after the kill", helmRecords(t, client, "shop"), []string{"1 pending-install"})
	defer watchObjects(t, client, "/api/v1/persistentvolumes/shop", "/api/v1/namespaces/shop/persistentvolumeclaims/data")()
	openGate("one")
	s.Up(t)
	wantText("one")

	// The change is taken back, so the plugin sees none.
	s.Addons["shop"] = gatedChart("two")
	killWhen(t, s, func() bool { return hasGate("two")() && !hasGate("one")() })
	wantText("two")
	s.Addons["shop"] = gatedChart("one")
	out, err := s.Watch(t, `Release cluster\.shop updating`, func(*os.Process) { openGate("one") })
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText("one")
	if hasGate("two")() {
		t.Error("an object of the change that was taken back is left")
	}
	harness.MustEqual(t, "Helm's records", helmRecords(t, client, "shop"), []string{"1 failed", "2 superseded", "3 failed", "4 deployed"})

	// A finalizer holds the uninstallation. Without the records it is as if Helm had finished, and state not heard of it.
	finalize := func(finalizers string) {
		_, err := greetings.Patch(t.Context(), "greeting", types.MergePatchType, []byte(`{"metadata":{"finalizers":`+finalizers+`}}`),
			metav1.PatchOptions{})
		must.Succeed(t, err)
	}
	finalize(`["example.test/hold"]`)
	delete(s.Addons, "shop")
	killWhen(t, s, func() bool { return uidAt(t, client, "/api/v1/namespaces/shop/configmaps/greeting") == "" })
	finalize("null")
	harness.WantSaid(t, s.Log.String(), "keep PersistentVolumeClaim shop/data")
	must.Succeed(t, client.CoreV1().Secrets("shop").DeleteCollection(t.Context(), metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: "owner=helm"}))
	s.Up(t)
	harness.MustEqual(t, "Helm's records after the removal", helmRecords(t, client, "shop"), nil)
}

func revokeKubeconfigs(t *testing.T, s *harness.Stack) {
	leaked := s.Client(t)
	ann, bo := personsClient(t, s, "--user", "ann", "--group", "kubeadm:cluster-admins"), personsClient(t, s, "--user", "bo", "--role", "view")
	_, err := bo.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "bo"}}, metav1.CreateOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("a viewer's write gave %v", err)
	}
	harness.WantSaid(t, s.Slipway(t, "access"), "ann", "bo", "stack", "role view", "group viewers")
	s.Slipway(t, "access", "--revoke", "ann")
	wantRights(t, ann, false)
	s.Slipway(t, "access", "--revoke", "stack")
	wantRights(t, leaked, false)

	// A control plane joins with no help from the stack's kubeconfig.
	s.Pulumi(t, "preview")
	s.Replace = harness.VMNames(t)
	s.Up(t)
	s.Replace = nil
	wantRights(t, s.Client(t), true)
	wantRights(t, leaked, false)
	wantRights(t, bo, true)

	// Helm upgrades a release that is in state and has lost its record.
	must.Succeed(t, s.Client(t).CoreV1().Secrets("kube-flannel").DeleteCollection(t.Context(), metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: "owner=helm"}))
	s.Up(t)
	harness.MustEqual(t, "the pod network's records", helmRecords(t, s.Client(t), "flannel"), []string{"1 superseded", "2 deployed"})
	s.MustBeWhole(t)
}
