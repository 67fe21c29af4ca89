package inventory_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

func TestARecoveryLeavesWhatItsSettingsLackToTheNextUpdate(t *testing.T) {
	const early, late = "ConfigMap default/early", "ConfigMap default/late"
	w := newWorld(t)
	w.apply(early, late)
	w.installShop(login)

	w.Contents = wire.Contents{Recovering: true}
	w.apply(early)
	w.wantPlan()
	w.wantThere(true, early, late, login)
	w.wantStatuses(helm.Deployed)

	w.Recovering, w.KeepUnwanted = false, true
	w.apply(early)
	w.wantPlan()
	w.wantThere(true, early, late, login)

	w.KeepUnwanted = false
	w.apply(early)
	w.wantThere(false, late, login)
}

func TestOnlyARecoveryTakesInAReleaseThatIsNotListed(t *testing.T) {
	w := newWorld(t)
	w.record(1, helm.Deployed, plugin, login)
	w.wantShop()
	if found := w.survey(); len(found.Problems) != 1 {
		t.Errorf("got %+v", found)
	}
	w.Recovering = true
	w.wantRetry(true)
}

func TestARecoveryDowngradesNoWorkload(t *testing.T) {
	const database = "StatefulSet default/database"
	for wanted, refused := range map[string]bool{
		"example.test/db:v1.9.0": true, "mirror.test:5000/db:1.10.0": false, "example.test/db:v1.11.0": false, "example.test/db:stable": false,
	} {
		w := newWorld(t)
		w.put(database, func(o *unstructured.Unstructured) {
			containers := []any{map[string]any{"image": "example.test/db:v1.10.0@sha256:00"}}
			o.Object["spec"] = map[string]any{"template": map[string]any{"spec": map[string]any{"containers": containers}}}
		}, plugin)
		w.want(database)
		w.Objects[0].Images = []string{wanted}
		if err := w.survey().Problems.Err(); err != nil {
			t.Errorf("%s, in an ordinary update: %v", wanted, err)
		}
		w.Recovering = true
		err := w.survey().Problems.Err()
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "would downgrade it") {
			t.Errorf("%s: %v", wanted, err)
		}
	}
}
