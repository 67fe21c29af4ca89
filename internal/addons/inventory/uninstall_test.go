package inventory_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/testutil/must"
)

const hooks = `[
	{"name": "wipe", "kind": "Job", "events": ["pre-delete"]},
	{"name": "sweep", "kind": "Job", "events": ["post-upgrade", "post-delete"]},
	{"name": "migrate", "kind": "Job", "events": ["pre-upgrade"], "weight": 5}
]`

func (w *world) addHooks() {
	secret := w.records()[0]
	record, err := helm.Unpack(secret.Data["release"])
	must.Succeed(w.t, err)
	record["hooks"] = []byte(hooks)
	secret.Data["release"], err = record.Pack()
	must.Succeed(w.t, err)
	_, err = w.api.CoreV1().Secrets(shop.Namespace).Update(w.t.Context(), &secret, metav1.UpdateOptions{})
	must.Succeed(w.t, err)
}

func (w *world) storedHooks() string {
	record, err := helm.Unpack(w.records()[0].Data["release"])
	must.Succeed(w.t, err)
	return string(record["hooks"])
}

func TestRemovingAChartRunsNoDeleteHook(t *testing.T) {
	w := newWorld(t)
	w.installShop(login)
	w.addHooks()
	w.prepare()
	if !strings.Contains(w.storedHooks(), "wipe") {
		t.Errorf("a release that stays has the hooks %s", w.storedHooks())
	}

	w.Releases = nil
	w.wantPlan("keep what the delete hooks of shop/shop would remove")
	w.prepare()
	if got := w.storedHooks(); got != `[{"name":"migrate","kind":"Job","events":["pre-upgrade"],"weight":5}]` {
		t.Errorf("Helm finds the hooks %s", got)
	}
}

func TestAPodNetworkThatIsSwitchedRunsItsHooks(t *testing.T) {
	w := newWorld(t)
	w.wantShop()
	w.Releases[0].PodNetwork = true
	w.prepare()
	w.record(1, helm.Deployed, plugin, login)
	w.storeShop(1)
	w.addHooks()
	w.Releases = nil
	w.prepare()
	if !strings.Contains(w.storedHooks(), "wipe") {
		t.Errorf("Helm finds the hooks %s", w.storedHooks())
	}
}

func calling(services ...string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) {
		var webhooks []any
		for _, name := range services {
			webhooks = append(webhooks, map[string]any{
				"clientConfig": map[string]any{"service": map[string]any{"namespace": "shop", "name": name}},
			})
		}
		o.Object["webhooks"] = webhooks
	}
}

const (
	registered = "MutatingWebhookConfiguration registered"
	shared     = "ValidatingWebhookConfiguration shared"
)

func withWebhooks(t *testing.T) *world {
	w := newWorld(t)
	w.installShop("Service shop/hook")
	w.put(registered, calling("hook"), "controller")
	w.put(shared, calling("hook", "another"), "controller")
	return w
}

func TestHelmDeletesTheWebhooksThatWouldCallAChartThatHasGone(t *testing.T) {
	w := withWebhooks(t)
	w.Releases = nil
	w.wantPlan("delete " + registered)
	// The second is an update after a kill.
	for range 2 {
		w.prepare()
		objects := w.firstManifest()
		if len(objects) != 2 || objects[1].GetName() != "registered" || helm.IsKept(&objects[1]) {
			t.Errorf("Helm would delete %v", objects)
		}
	}
}

func TestADestroyInAnExternalControlPlaneLeavesNoSuchWebhook(t *testing.T) {
	w := withWebhooks(t)
	_, err := w.Withdraw(t.Context())
	must.Succeed(t, err)
	w.wantThere(false, registered, "Service shop/hook")
	w.wantThere(true, shared)
}

func ownedBy(text string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) {
		owner := object(text)
		o.SetOwnerReferences([]metav1.OwnerReference{
			{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: types.UID(text)},
		})
	}
}

func (w *world) wantField(text, want string, path ...string) {
	w.t.Helper()
	if got, _, _ := unstructured.NestedString(w.live(text).Object, path...); got != want {
		w.t.Errorf("%s has %q in %v, want %q", text, got, path, want)
	}
}

func (w *world) wantOwned(want bool, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if owners := w.live(text).GetOwnerReferences(); (len(owners) > 0) != want {
			w.t.Errorf("%s has the owners %v", text, owners)
		}
	}
}

func TestDataOutlivesTheCustomResourceThatOwnsIt(t *testing.T) {
	const (
		tenant, set, pod  = "Tenant acme", "StatefulSet acme/db", "Pod acme/db-0"
		namespace, volume = "Namespace acme", "PersistentVolume pv-1"
		data, scratch     = "PersistentVolumeClaim acme/data-db-0", "PersistentVolumeClaim acme/db-0-scratch"
		other             = "PersistentVolumeClaim acme/other"
	)
	w := newWorld(t)
	w.installShop(tenant)
	w.put(namespace, ownedBy(tenant))
	w.put(set, func(o *unstructured.Unstructured) {
		ownedBy(tenant)(o)
		o.Object["spec"] = map[string]any{"persistentVolumeClaimRetentionPolicy": map[string]any{"whenDeleted": "Delete"}}
	})
	w.put(data, func(o *unstructured.Unstructured) {
		ownedBy(set)(o)
		o.Object["spec"] = map[string]any{"volumeName": "pv-1"}
	})
	w.put(volume, nil)
	w.put(pod, ownedBy(set))
	w.put(scratch, ownedBy(pod))
	w.put("ConfigMap acme/loop", ownedBy("ConfigMap acme/loop"))
	w.put(other, ownedBy("ConfigMap acme/loop"))

	w.Releases = nil
	w.wantPlan("delete "+tenant, "keep "+data, "keep "+namespace)
	w.prepare()
	w.wantOwned(false, data, namespace)
	w.wantOwned(true, scratch, other)
	w.wantField(set, "Retain", "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	w.wantField(volume, "Retain", "spec", "persistentVolumeReclaimPolicy")
}

func TestVolumesOutliveAnOperatorThatDeletesClaimsWhichItDoesNotOwn(t *testing.T) {
	const tenant = "Tenant acme"
	w := newWorld(t)
	w.installShop(tenant)
	claim := func(name string, labels map[string]string) {
		w.put("PersistentVolume pv-"+name, nil)
		w.put("PersistentVolumeClaim apps/"+name, func(o *unstructured.Unstructured) {
			o.SetLabels(labels)
			o.Object["spec"] = map[string]any{"volumeName": "pv-" + name}
		})
	}
	claim("data-acme-0", nil)
	claim("wal", map[string]string{"cluster-name": "acme"})
	claim("acmeco", map[string]string{"cluster-name": "other"})

	w.Releases = nil
	w.wantPlan("delete "+tenant, "keep PersistentVolume pv-data-acme-0", "keep PersistentVolume pv-wal")
	w.prepare()
	for name, want := range map[string]string{"data-acme-0": "Retain", "wal": "Retain", "acmeco": ""} {
		w.wantField("PersistentVolume pv-"+name, want, "spec", "persistentVolumeReclaimPolicy")
	}
}
