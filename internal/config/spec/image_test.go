package spec

import (
	"reflect"
	"strings"
	"testing"
)

const (
	checksum     = "ab00000000000000000000000000000000000000000000000000000000000000"
	extension    = "extension: {sha256: " + checksum + "}"
	flatcarImage = "image: {format: ignition, " + extension + "}"
)

// imageFrom gives the cluster another source than its template.
func imageFrom(settings string) string { return "image: {template: null, " + settings + "}" }

func TestImageMistakes(t *testing.T) {
	const secretProxy = ", proxy: {http: 'http://a:hunter2@proxy.test', noProxy: [.inside.test]}"
	fetched := func(url string) string { return overlay(flatcarImage, "image: {extension: {url: '"+url+"'}}") }
	expectEach(t, []mistakeCase{
		{"image: {format: butane, " + extension + "}", "image.format", "not a choice"},
		{"image: {" + extension + "}", "image.extension", "does not apply"},
		{pool("image: {" + extension + "}"), general + ".image.extension", "does not apply"},
		{"image: {format: ignition, extension: {sha256: abc}}", "image.extension.sha256", "not 64 hexadecimal"},
		{fetched("ftp://a.test/a"), "image.extension.url", "not an http or https URL"},
		{fetched("https://a:hunter2@a.test/a"), "image.extension.url", "readable in vCenter"},
		{flatcarImage + secretProxy, "image.extension.url", "through the proxy"},
		{flatcarImage + ", " + pool("kubernetesVersion: v1.33.1"), general + ".image.extension", "its own kubernetesVersion"},
		{flatcarImage + ", endpoint: {type: haproxy}", "endpoint.haproxy.image.format", "no HAProxy"},

		{"image: null", "image.template", "is required"},
		{"image: {ova: a.ova}", "image.ova", "so is image.template"},
		{imageFrom("library: Images"), "image.library", "a library and an item"},
		{imageFrom("ova: 'https://a:hunter2@a.test/a.ova'"), "image.ova", "readable in vCenter"},
		{imageFrom("ova: 'http://a.test/a.ova'"), "image.sha256", "plain http"},
		{imageFrom("ova: a.ova, sha256: abc"), "image.sha256", "not 64 hexadecimal"},
		{imageFrom("vmdk: images/a.vmdk"), "image.vmdk", "not the path of a disk"},
		{imageFrom("vmdk: '[ds] a.vmdk', firmware: uefi"), "image.firmware", "not a choice"},
		{imageFrom("ova: a.ova, linkedClone: true"), "image.linkedClone", "only to image.template"},
		{"image: {sha256: " + checksum + "}", "image.sha256", "only to image.ova"},
		{pool("image: {firmware: efi}"), general + ".image.firmware", "only to image.vmdk"},
	})
	expectAccepted(t,
		fetched("https://files.inside.test/a.raw")+secretProxy,
		flatcarImage+", proxy: {http: 'http://proxy.test'}",
		flatcarImage+", "+pool("kubernetesVersion: v1.33.1, image: {"+extension+"}"),
		flatcarImage+", endpoint: {type: haproxy, haproxy: {image: {template: a, format: cloud-init}}}",
		imageFrom("ova: 'http://a.test/a.ova', sha256: "+checksum),
		imageFrom("vmdk: '[ds 1] a b/c.vmdk'")+", placement: {datacenter: null, cluster: null}")
}

func TestWhatAPoolInheritsOfTheImage(t *testing.T) {
	const linked, disk = "image: {linkedClone: true}", "vmdk: '[ds] a.vmdk'"
	ova := imageFrom("ova: a.ova, sha256: " + checksum)
	for _, test := range []struct {
		cluster, own string
		want         Image
	}{
		{linked, "template: b", Image{Template: "b", LinkedClone: new(true), Format: CloudInit}},
		{linked, "linkedClone: false", Image{Template: "ubuntu", LinkedClone: new(false), Format: CloudInit}},
		{linked, "library: a/b", Image{Library: "a/b", Format: CloudInit}},
		{ova, "", Image{OVA: "a.ova", SHA256: checksum, Format: CloudInit}},
		{ova, "ova: b.ova", Image{OVA: "b.ova", Format: CloudInit}},
		{imageFrom("vmdk: '[ds] b.vmdk', firmware: efi"), disk, Image{VMDK: "[ds] a.vmdk", Firmware: "efi", Format: CloudInit}},
		{imageFrom(disk + ", firmware: efi"), "ova: b.ova", Image{OVA: "b.ova", Format: CloudInit}},
		{flatcarImage, "template: b", Image{Template: "b", Format: Ignition, Extension: &Extension{SHA256: checksum}}},
		{flatcarImage, "template: b, format: cloud-init", Image{Template: "b", Format: CloudInit}},
	} {
		if got := mustLoad(t, test.cluster+", "+pool("image: {"+test.own+"}")).Workers()[0].Image; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s over %s: got %s", test.own, test.cluster, marshal(t, got))
		}
	}
}

func TestAPoolsPlacementIsMergedAndBlamedWhereItIsStated(t *testing.T) {
	c := mustLoad(t, "placement: {storagePolicy: gold, tags: {owner: a, tier: b}}, "+pool("placement: {datastore: fast, tags: {tier: c}}"))
	p := c.Workers()[0]
	want := Placement{Datacenter: "North Lab", Cluster: "Rack A", Datastore: "fast", Folder: "Kube Nodes", StoragePolicy: "gold", Tags: map[string]string{"owner": "a", "tier": "c"}}
	if !reflect.DeepEqual(p.Placement, want) || c.Placement.Tags["tier"] != "b" {
		t.Errorf("the pool has %+v, and the cluster %+v", p.Placement, c.Placement)
	}
	for setting, want := range map[string]string{"placement.datastore": general + ".placement.datastore", "placement.folder": "placement.folder"} {
		if got := c.FieldOf(p, setting); got != want {
			t.Errorf("%s is stated at %s", setting, got)
		}
	}
}

func TestPlacementAndHardwareMistakes(t *testing.T) {
	expectEach(t, []mistakeCase{
		{`placement: {storagePolicy: "a\nb"}`, "placement.storagePolicy", "control character"},
		{`placement: {tags: {owner: "a\nb"}}`, "placement.tags.owner", "control character"},
		{"placement: {tags: {owner: ''}}", "placement.tags.owner", "needs a category and a tag"},
		{imageFrom("library: a/b") + ", placement: {cluster: null}", "placement.cluster", "is required"},
		{imageFrom("ova: a.ova") + ", placement: {datastore: null}", "placement.datastore", "is required"},
		{pool("extraDisks: [{size: 1Gi}, {}]"), general + ".extraDisks[1].size", "is required"},
		{pool("extraDisks: [{size: 1500Mi}]"), general + ".extraDisks[0].size", "not a multiple"},
		{pool("extraDisks: [{size: 63Ti}]"), general + ".extraDisks[0].size", "out of range"},
		{pool("extraDisks: [" + strings.Repeat("{size: 1Gi}, ", 11) + "]"), general + ".extraDisks", "limit is 10"},
		{pool("pciDevices: ['0000:3b:00.0']"), general + ".pciDevices[0]", "not a vendor's and a device's ID"},
		{pool("pciDevices: [" + strings.Repeat("'10de:20B5', ", 17) + "]"), general + ".pciDevices", "limit is 16"},
	})
}
