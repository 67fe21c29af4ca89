package forecast

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAnUpdateRetiresOnlyWhatWasApproved(t *testing.T) {
	retiring := func(names ...string) Forecast { return Forecast{Changes: []Change{{Action: Replace, Old: names}}} }
	file := filepath.Join(t.TempDir(), "forecast.json")
	t.Setenv(OutputVariable, file)
	must.Succeed(t, retiring("a", "b").Publish())
	if read, err := Read(file); err != nil || !reflect.DeepEqual(read, retiring("a", "b")) {
		t.Fatalf("read %+v, %v", read, err)
	}
	t.Setenv(OutputVariable, "")
	t.Setenv(ApprovedVariable, file)
	must.Succeed(t, retiring("b").Publish())
	must.Fail(t, retiring("a", "c").Publish(), "now c would go too")
}
