package vcenter

import (
	"slices"
	"testing"

	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
)

func TestACollectorOfAllVMsIsToldEachChangeOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	vm, guest := f.boot("a")
	f.SetLag(0)
	container, err := view.NewManager(f.api.Client).CreateContainerView(ctx, f.api.ServiceContent.RootFolder, []string{"VirtualMachine"}, true)
	f.check(err)
	collector, err := property.DefaultCollector(f.api.Client).Create(ctx)
	f.check(err)
	filter := new(property.WaitFilter).Add(container.Reference(), "VirtualMachine", []string{`config.extraConfig["guestinfo.news"]`}, container.TraversalSpec())
	_, err = collector.CreateFilter(ctx, filter.CreateFilter)
	f.check(err)
	version := ""
	told := func(want ...types.ObjectUpdateKind) {
		t.Helper()
		response, err := methods.WaitForUpdatesEx(ctx, f.api.Client, &types.WaitForUpdatesEx{
			This: collector.Reference(), Version: version, Options: &types.WaitOptions{MaxWaitSeconds: new(int32(0))},
		})
		f.check(err)
		var have []types.ObjectUpdateKind
		if set := response.Returnval; set != nil {
			version = set.Version
			for _, update := range set.FilterSet[0].ObjectSet {
				if update.Obj == vm.Reference() {
					have = append(have, update.Kind)
				}
			}
		}
		if !slices.Equal(have, want) {
			t.Fatalf("told %v, want %v", have, want)
		}
	}
	told(types.ObjectUpdateKindEnter)
	guest.Set("guestinfo.other", "1")
	told()
	guest.Set("guestinfo.news", "1")
	told(types.ObjectUpdateKindModify)
	f.check(f.Delete(ctx, "a"))
	told(types.ObjectUpdateKindLeave)
	told()
}
