package forecast

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func retiring(cluster string, names ...string) Forecast {
	return Forecast{Cluster: cluster, Changes: []Change{{Action: Replace, Old: names}}}
}

func TestEachClustersLatestForecastIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "forecasts")
	t.Setenv(OutputVariable, file)
	for _, f := range []Forecast{retiring("shop", "a"), retiring("batch", "b"), retiring("shop", "c")} {
		must.Succeed(t, f.Publish())
	}
	if all, err := ReadAll(file); err != nil || !reflect.DeepEqual(all, []Forecast{retiring("batch", "b"), retiring("shop", "c")}) {
		t.Fatalf("read %+v, %v", all, err)
	}
}

func TestAnUpdateRetiresOnlyWhatWasApproved(t *testing.T) {
	must.Succeed(t, CheckRemoval("shop"))
	file := filepath.Join(t.TempDir(), "forecasts")
	must.Succeed(t, Append(file, retiring("shop", "b", "a"), Forecast{Cluster: "late", Unplanned: true}, Forecast{Cluster: "old", Removed: true}))
	t.Setenv(ApprovedVariable, file)

	must.Succeed(t, retiring("shop", "b").Publish())
	must.Fail(t, retiring("shop", "a", "c").Publish(), "now c would go too")
	must.Fail(t, retiring("unseen", "a").Publish(), "now a would go too")
	must.Succeed(t, Forecast{Cluster: "late", Changes: []Change{{Action: Add, Node: "d"}}}.Publish())
	must.Fail(t, retiring("late", "d").Publish(), "could not name the machines of late")
	must.Succeed(t, CheckRemoval("old"))
	must.Fail(t, CheckRemoval("shop"), "which the plan kept")
}

func FuzzReadAll(f *testing.F) {
	f.Add([]byte(`{"cluster":"a"}` + "\n" + `{"cluster":"a","unplanned":true}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file := filepath.Join(t.TempDir(), "forecasts")
		must.Succeed(t, os.WriteFile(file, data, 0o600))
		all, _ := ReadAll(file)
		for i := 1; i < len(all); i++ {
			if all[i-1].Cluster >= all[i].Cluster {
				t.Fatalf("%q comes before %q", all[i-1].Cluster, all[i].Cluster)
			}
		}
	})
}
