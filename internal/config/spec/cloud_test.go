package spec

import (
	"slices"
	"strings"
	"testing"
)

func withController(settings string) string {
	return overlay("cloudProvider: {mode: inCluster, user: svc, password: hunter2}", "cloudProvider: {"+settings+"}")
}

func withManagement(settings string) string {
	return withController("mode: external, management: {" + settings + "}")
}

func withCSI(settings string) string {
	return overlay("csi: {user: svc@vsphere.local, password: hunter2}", "csi: {"+settings+"}")
}

func TestCloudMistakes(t *testing.T) {
	expectEach(t, []mistakeCase{
		{withController("mode: inside"), "cloudProvider.mode", "not a choice"},
		{"cloudProvider: {password: hunter2}", "cloudProvider.password", "mode is none"},
		{"cloudProvider: {mode: none, management: {stack: a}}", "cloudProvider.management.stack", "mode is none"},
		{withController("user: null"), "cloudProvider.user", "required"},
		{withController("password: null"), "cloudProvider.password", "required"},
		{withController(`user: "hunter2\nb"`), "cloudProvider.user", "control character"},
		{withController(`password: "hunter2\n"`), "cloudProvider.password", "line break"},
		{withController("password: {hunter2: a}"), "cloudProvider.password", "must be text"},
		{withController("image: harbor.test/controller"), "cloudProvider.image", "tag or a digest"},
		{withController("management: {stack: a}"), ManagementField, "mode is inCluster"},
		{withController("mode: external"), ManagementField, "needs a kubeconfig or a stack"},
		{withManagement("namespace: a"), ManagementField, "needs a kubeconfig or a stack"},
		{withManagement("stak: a"), ManagementField + ".stak", "not a known key"},
		{withManagement("stack: a, kubeconfig: hunter2"), ManagementField, "both"},
		{withManagement("stack: 'token: hunter2'"), ManagementField + ".stack", "not a stack's name"},
		{withManagement("kubeconfig: hunter2, output: a"), ManagementField + ".output", "without stack"},
		{withManagement("stack: a, namespace: Tenants"), ManagementField + ".namespace", "not a namespace's name"},

		{withCSI("user: null"), "csi.user", "required"},
		{withCSI("user: hunter2"), "csi.user", "with a domain"},
		{withCSI("user: 'svc csi@vsphere.local'"), "csi.user", "with a domain"},
		{withCSI(`password: "hunter2\r"`), "csi.password", "line break"},
		{withCSI(`password: "hunter2\0"`), "csi.password", "control character"},
		{withCSI("images: {resizer: 'https://harbor.test/resizer:v1'}"), "csi.images.resizer", "not an image"},
		{withCSI("storageClass: {name: Fast}"), "csi.storageClass.name", "not a name"},
		{withCSI("storageClass: {datastoreUrl: vsan-1}"), "csi.storageClass.datastoreUrl", "not a datastore's URL"},
		{withCSI("topologyCategories: [k8s zone]"), "csi.topologyCategories[0]", "node label"},
		{withCSI("topologyCategories: [a, a]"), "csi.topologyCategories[1]", "twice"},
		{withCSI("topologyCategories: [a, b, c, d, e, f]"), "csi.topologyCategories", "limit is 5"},

		{overlay(withCSI(""), "placement: {datacenter: 'Paris, TX'}"), "placement.datacenter", "misread"},
		{overlay(withController(""), pool("placement: {datacenter: 'Lab [old]'}")), "workerPools.general.placement.datacenter", "misread"},
		{overlay(withCSI(""), "failureDomains: [{name: a, placement: {datacenter: 100%}}]"), "failureDomains[0].placement.datacenter", "misread"},
	})
}

func TestAPasswordThatIsNotTextIsRefusedUnseen(t *testing.T) {
	c := mustLoad(t, withCSI(""))
	c.CSI.Password = "hunter2\xff"
	_, err := c.Prepare()
	expect(t, problemsIn(t, err), Problem{Field: "csi.password", Message: "UTF-8"})
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("it is shown: %v", err)
	}
}

func TestCloudSettingsThatAreAccepted(t *testing.T) {
	for _, patch := range []string{
		"placement: {datacenter: 'Paris, TX'}",
		withController("mode: in-cluster, image: 'harbor.test:8443/a/b@sha256:" + strings.Repeat("0", 64) + "'"),
		withCSI(`user: 'CORP\svc-kube', password: ' ', storageClass: {datastoreUrl: 'ds:///vmfs/volumes/vsan:52/'}`),
	} {
		mustLoad(t, patch)
	}
	encrypted := overlay(withManagement("kubeconfig: '[secret]'"), withCSI("user: '[secret]', password: '[secret]'"))
	expect(t, Inspect(with(t, encrypted)).Problems)
}

func TestCloudDefaults(t *testing.T) {
	c := mustLoad(t, overlay(withManagement("stack: a"), withCSI("")))
	if want := (Management{Stack: "a", Output: "kubeconfig", Namespace: "kube-system"}); *c.CloudProvider.Management != want {
		t.Errorf("got %+v", c.CloudProvider.Management)
	}
	if class := c.CSI.StorageClass; class.Name != "vsphere" || !*class.Default {
		t.Errorf("got %+v", class)
	}
	c = mustLoad(t, "")
	if c.CloudProvider.HasController() || c.CSI != nil {
		t.Error("a cluster that asks for neither has a vCenter account")
	}
}

func TestDatacentersAreThoseOfEveryPart(t *testing.T) {
	c := mustLoad(t, "failureDomains: [{name: a}, {name: b, placement: {datacenter: /Sites/East}}]")
	if got := c.Datacenters(); !slices.Equal(got, []string{"/Sites/East", "North Lab"}) {
		t.Errorf("got %q", got)
	}
}
