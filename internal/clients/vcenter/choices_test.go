package vcenter_test

import (
	"reflect"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/clients/vcenter/vcentertest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
	"github.com/slipway/slipway/internal/testutil/must"
)

func stating(version string) *types.VmConfigInfo {
	return &types.VmConfigInfo{Property: []types.VAppPropertyInfo{{Id: "KUBERNETES_SEMVER", Value: version}}}
}

func TestOnlyWhatAStackCanUseIsOffered(t *testing.T) {
	s := vcentertest.New(t)
	s.AddVM("database", nil)
	s.AddVM("ubuntu-2404-kube-v1.34.3", nil)
	s.AddVM("deployed", nil).Config.VAppConfig = stating("v1.34.3")
	s.AddVM(first, map[string]string{machine.MarkKey: "{}"}).Config.VAppConfig = stating("v1.34.3")
	s.AddVM("other-image-1", map[string]string{"slipway.image": "{}"}).Config.Template = true
	s.PowerOn(s.AddVM("running-kube-v1.34.3", nil))
	_, err := object.NewFolder(s.Admin, s.Folder).CreateFolder(t.Context(), "prod")
	must.Succeed(t, err)

	got, err := vcenter.New(s.Settings, false).Choices(deadline(t), "")
	must.Succeed(t, err)
	want := vcenter.Choices{
		Datacenters: []string{"dc1"}, Clusters: []string{"rack1"}, Datastores: []string{"ds1"}, Networks: []string{"VM Network", "apps"},
		Folders:   []string{"kubernetes", "kubernetes/prod"},
		Templates: []string{"deployed", "ubuntu", "ubuntu-2404-kube-v1.34.3"},
		Versions:  map[string]spec.Version{"deployed": spec.MustVersion("v1.34.3")},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
