package inventory_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/addons/inventory"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	binding  = "ClusterRoleBinding viewers"
	login    = "Secret shop/login"
	corefile = "ConfigMap kube-system/coredns"
	claim    = "PersistentVolumeClaim shop/data"
)

var holders = []string{"CustomResourceDefinition things.example.test", "Namespace shop", "PersistentVolume disk", claim}

func TestARemovedObjectGoesUnlessItHoldsData(t *testing.T) {
	w := newWorld(t)
	w.apply(append([]string{binding, login}, holders...)...)
	w.wantSettled()

	w.want()
	w.wantPlan("delete "+binding, "keep "+holders[0], "keep "+holders[1], "keep "+holders[2], "keep "+claim, "delete "+login)
	w.prepare()
	w.wantThere(true, binding, login)
	w.finish()
	w.store()
	w.wantThere(false, binding, login)
	w.wantThere(true, holders...)
	w.wantSettled()
}

func TestAnotherSpellingIsTheSameObject(t *testing.T) {
	w := newWorld(t)
	w.apply("ConfigMap default/settings", binding)
	w.want("ConfigMap settings", "ClusterRoleBinding anywhere/viewers")
	w.wantSettled()
	w.finish()
	w.wantThere(true, "ConfigMap default/settings", binding)
}

func TestWhatIsSomeoneElsesStays(t *testing.T) {
	const account, made, handed = "ServiceAccount shop/default", "ConfigMap shop/made", "ConfigMap shop/handed"
	w := newWorld(t)
	w.put(corefile, nil, "kubectl")
	w.apply(corefile, account, made, handed, login)
	w.put(made, ofShop, "Helm", plugin)
	w.put(handed, helm.Keep, plugin)
	w.put(login, nil, "kubectl")

	w.want()
	// A kill before state has dropped them makes no difference.
	for range 2 {
		w.wantPlan("keep "+corefile+": it was there before", "keep "+handed, "keep "+made, "keep "+login, "keep "+account)
		w.prepare()
		w.finish()
	}
	w.store()
	w.wantThere(true, corefile, account, made, handed, login)
	w.wantSettled()
}

func TestObjectsFromBeforeTheInventoryAreJudgedByTheirWriters(t *testing.T) {
	const edited, adopted = "ClusterRoleBinding edited", "ClusterRoleBinding adopted"
	w := newWorld(t)
	w.put(binding, nil, plugin+"-1")
	w.put(edited, nil, plugin+"-1", "kubectl-edit")
	w.put(adopted, nil, "kubectl-create", plugin+"-1")
	w.put(corefile, nil, plugin+"-1", "kubeadm")
	w.want(binding, edited, adopted, corefile)
	w.store()
	w.wantSettled()

	w.apply()
	w.wantThere(false, binding, edited)
	w.wantThere(true, adopted, corefile)
}

func TestWhatStateDoesNotKnowOfIsRemovedToo(t *testing.T) {
	// This is what a kill leaves, and a snapshot from before the removal.
	w := newWorld(t)
	w.apply(binding)
	w.want()
	w.store()
	w.wantPlan("delete " + binding)
	w.apply()
	w.wantThere(false, binding)
}

func TestABindingMakesWayForOneToAnotherRole(t *testing.T) {
	admin := func(o *unstructured.Unstructured) {
		o.Object["roleRef"] = map[string]any{"kind": "ClusterRole", "name": "admin"}
	}
	w := newWorld(t)
	w.apply(binding)
	w.put(binding, admin, plugin)
	w.Objects[0].Role = inventory.Role(w.live(binding))
	w.wantSettled()
	w.Objects[0].Role = "ClusterRole/view"
	if !w.survey().Due {
		t.Error("there is nothing to do")
	}
	w.prepare()
	w.wantThere(false, binding)
}

func TestClaimsOutliveTheirOwner(t *testing.T) {
	const set = "StatefulSet shop/db"
	w := newWorld(t)
	w.apply(set)
	w.put(set, func(o *unstructured.Unstructured) {
		o.Object["spec"] = map[string]any{
			"persistentVolumeClaimRetentionPolicy": map[string]any{"whenDeleted": "Delete"},
			"volumeClaimTemplates":                 []any{map[string]any{"metadata": map[string]any{"name": "data"}}},
		}
	}, plugin)
	const owned = "PersistentVolumeClaim shop/data-db-0"
	w.put(owned, ownedBy(set))
	w.put("PersistentVolumeClaim shop/data-db-other-0", nil)
	fake := w.Dynamic.(*dynamicfake.FakeDynamicClient)
	fake.PrependReactor("delete", "statefulsets", func(clienttesting.Action) (bool, runtime.Object, error) {
		// The client is locked while a reactor runs.
		stored, err := fake.Tracker().Get(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), "shop", "data-db-0")
		must.Succeed(t, err)
		if len(stored.(*unstructured.Unstructured).GetOwnerReferences()) > 0 {
			t.Error("the garbage collector would take the claim")
		}
		return true, nil, nil
	})

	w.want()
	w.wantPlan("delete "+set, "keep PersistentVolumeClaim shop/data-db-0")
	w.apply()
	if policy, _, _ := unstructured.NestedString(w.live(set).Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"); policy != "Retain" {
		t.Errorf("it was deleted with the policy %s", policy)
	}
}

func TestAnObjectThatCannotBeReadIsNotTakenForGone(t *testing.T) {
	w := newWorld(t)
	w.apply(binding)
	w.want()
	w.Dynamic.(*dynamicfake.FakeDynamicClient).PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("no answer")
	})
	must.Fail(t, w.Finish(t.Context(), w.Contents), binding, "no answer")
}

func TestAClusterThatCannotBeAskedIsPlannedFromState(t *testing.T) {
	w := newWorld(t)
	w.apply(binding, claim)
	if inventory.Guess(w.Contents).Due {
		t.Error("there is work with no change")
	}
	w.want()
	if found := inventory.Guess(w.Contents); !found.Due || len(found.Objects) != 2 || found.Objects[0].Stays != "" ||
		found.Objects[1].Stays == "" {
		t.Errorf("got %+v", found)
	}
}

func TestAStackLeavesAnExternalControlPlaneOnlyWhatHoldsDataOrIsNotItsOwn(t *testing.T) {
	const password = "Secret shop/password"
	w := newWorld(t)
	w.External = true
	w.put(corefile, nil, "kubeadm")
	w.apply(binding, login, corefile, "Namespace shop")
	w.installShop(password, claim)
	w.record(2, helm.Deployed, "Helm", password, claim)
	for range 2 {
		_, err := w.Withdraw(t.Context())
		must.Succeed(t, err)
	}
	w.wantThere(false, binding, login, password)
	w.wantThere(true, corefile, claim, "Namespace shop")
	w.wantStatuses()
	if left, _ := w.api.CoreV1().ConfigMaps("").List(t.Context(), metav1.ListOptions{}); len(left.Items) > 0 {
		t.Errorf("%v is left", left.Items)
	}
}

func TestAnExternalControlPlaneIsToldOfWhatAnEarlierReleaseInstalled(t *testing.T) {
	w := newWorld(t)
	w.External = true
	w.put(login, nil, plugin)
	w.want(login)
	w.store()
	if !w.survey().Due {
		t.Fatal("a destroy would not know of the Secret")
	}
	w.prepare()
	w.wantSettled()
}

func TestAPodNetworkStaysWhileThereAreOtherNodes(t *testing.T) {
	for _, others := range []bool{true, false} {
		w := newWorld(t)
		w.wantShop()
		w.Releases[0].PodNetwork = true
		w.prepare()
		w.record(1, helm.Deployed, plugin, login)
		if others {
			_, err := w.api.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}},
				metav1.CreateOptions{})
			must.Succeed(t, err)
		}
		_, err := w.Withdraw(t.Context())
		must.Succeed(t, err)
		w.wantThere(others, login)
	}
}
