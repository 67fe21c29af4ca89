package inventory_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/addons/inventory"
	"github.com/slipway/slipway/internal/testutil/must"
)

func (w *world) wantRetry(want bool) {
	w.t.Helper()
	if found := w.survey(); slices.Contains(found.Retries, shop) != want || want && !found.Due || len(found.Problems) > 0 {
		w.t.Errorf("got %+v, want a retry: %t", found, want)
	}
}

func (w *world) firstManifest() []unstructured.Unstructured {
	record, err := helm.Unpack(w.records()[0].Data["release"])
	must.Succeed(w.t, err)
	manifest, err := record.Manifest()
	must.Succeed(w.t, err)
	objects, err := helm.Objects(manifest)
	must.Succeed(w.t, err)
	return objects
}

func TestWhatAnInterruptedUpgradeHasAppliedIsThereForHelmToTakeBack(t *testing.T) {
	const unmade = "ConfigMap shop/unmade"
	w := newWorld(t)
	w.installShop(login)
	w.record(2, helm.PendingUpgrade, plugin, binding, unmade)
	must.Succeed(t, w.client(object(unmade)).Delete(t.Context(), "unmade", metav1.DeleteOptions{}))
	w.prepare()
	if objects := w.firstManifest(); len(objects) != 2 || objects[0].GetName() != "login" || objects[1].GetName() != "viewers" {
		t.Errorf("the deployed revision has %v", objects)
	}
}

func TestAnInstallationThatStateMissedIsDoneAgainOverItsRecord(t *testing.T) {
	for _, status := range []string{"pending-install", helm.Deployed, helm.Failed} {
		w := newWorld(t)
		w.wantShop()
		w.wantRetry(false)
		w.prepare()
		w.record(1, status, plugin, claim)
		for range 2 {
			w.wantRetry(true)
			w.prepare()
			w.wantStatuses(helm.Failed)
		}
		w.wantThere(true, claim)
		record, err := helm.Unpack(w.records()[0].Data["release"])
		must.Succeed(t, err)
		if string(record["config"]) != `{"size":9007199254740993}` {
			t.Errorf("the values are %s", record["config"])
		}
	}
}

func TestARecordThatStateHasIsLeftAsItIs(t *testing.T) {
	w := newWorld(t)
	w.installShop(login)
	w.wantSettled()
	w.prepare()
	w.wantStatuses(helm.Deployed)
}

func TestAnInterruptedOperationOnAReleaseInStateIsEndedAndDoneAgain(t *testing.T) {
	for status, want := range map[string]string{
		"pending-upgrade": helm.Failed, helm.Uninstalling: helm.Failed, helm.Uninstalled: helm.Failed, helm.Failed: helm.Failed,
		helm.Deployed: helm.Deployed,
	} {
		w := newWorld(t)
		w.installShop(login)
		w.record(2, status, plugin, login)
		w.wantRetry(true)
		w.prepare()
		w.wantStatuses(helm.Deployed, want)
	}
}

func TestWhatTheHelmCommandIsDoingIsLeftAlone(t *testing.T) {
	for _, status := range []string{"pending-upgrade", helm.Deployed} {
		w := newWorld(t)
		w.installShop(login)
		w.record(2, status, "Helm", login)
		w.wantSettled()
		w.prepare()
		w.wantStatuses(helm.Deployed, status)
	}
}

func TestAReleaseThatIsNotTheStacksIsRefusedAndNeverTouched(t *testing.T) {
	// Another Pulumi program was there first, or a person has got ahead of an update that failed.
	for writer, claimed := range map[string]bool{plugin: false, "Helm": true} {
		w := newWorld(t)
		w.wantShop()
		if claimed {
			w.prepare()
		}
		w.record(1, "pending-install", writer, login)
		must.Fail(t, w.survey().Problems.Err(), "addons.shop.chart", "has not installed")
		must.Fail(t, w.Prepare(t.Context(), w.Contents), "has not installed")
		w.Releases = nil
		w.prepare()
		w.wantStatuses("pending-install")
		w.wantThere(true, login)
	}
}

func TestAReleaseInStateWhoseRecordIsGoneGetsOneThatHelmCanWorkFrom(t *testing.T) {
	w := newWorld(t)
	w.installShop(login)
	w.purge()
	w.wantRetry(true)
	w.prepare()
	w.wantStatuses(helm.Failed)

	w.purge()
	w.Releases = nil
	w.prepare()
	w.wantStatuses(helm.Uninstalled)
}

func TestHelmIsToldToLeaveWhatHoldsDataOrHasMovedToAManifest(t *testing.T) {
	const moved = "ConfigMap shop/moved"
	w := newWorld(t)
	w.wantShop()
	w.record(1, helm.Deployed, plugin, append([]string{login, moved}, holders...)...)
	w.storeShop(1)
	w.wantSettled()

	w.Releases = nil
	w.want(moved)
	w.wantPlan("keep "+moved, "keep "+holders[0], "keep "+holders[1], "keep "+holders[2], "keep "+claim)
	w.prepare()
	objects := w.firstManifest()
	if len(objects) != 6 {
		t.Fatalf("the manifest has %v", objects)
	}
	for _, o := range objects {
		if helm.IsKept(&o) == (o.GetKind() == "Secret") {
			t.Errorf("%s is kept: %t", inventory.Identify(&o), helm.IsKept(&o))
		}
	}
}

func TestAnUpgradeCannotDeleteAClaim(t *testing.T) {
	w := newWorld(t)
	w.wantShop()
	w.record(1, helm.Deployed, plugin, login, claim)
	w.storeShop(1)
	if !slices.Contains(w.survey().Exposed, shop) {
		t.Error("the claim is not seen to be exposed")
	}
	w.prepare()
	if !helm.IsKept(w.live(claim)) || helm.IsKept(w.live(login)) || len(w.survey().Exposed) > 0 {
		t.Errorf("got %v and %v", w.live(claim), w.live(login))
	}
}

func TestAnInterruptedInstallationThatIsNoLongerWantedIsRemoved(t *testing.T) {
	w := newWorld(t)
	w.wantShop()
	w.prepare()
	w.record(1, "pending-install", plugin, binding, claim)
	w.Releases = nil
	w.wantPlan("delete Helm release shop/shop", "keep "+claim)
	w.prepare()
	w.finish()
	w.wantThere(false, binding)
	w.wantThere(true, claim)
	w.wantStatuses()
	w.wantSettled()
}

func TestALaterReleaseOfTheSameNameIsNotTakenForOneThatWasUninstalled(t *testing.T) {
	w := newWorld(t)
	w.installShop(login)
	w.Releases = nil
	w.prepare()
	w.finish()
	w.purge()
	w.StoredReleases = nil
	w.wantSettled()

	w.record(1, helm.Deployed, plugin, login)
	w.wantSettled()
	w.prepare()
	w.wantStatuses(helm.Deployed)
}
