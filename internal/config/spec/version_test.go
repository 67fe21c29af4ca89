package spec

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// Tests of other warnings must not start to fail on the day that their version of Kubernetes ends.
func init() { Today = func() time.Time { return time.Time{} } }

func TestEveryKnownMinorIsDescribed(t *testing.T) {
	var last Minor
	for minor := OldestMinor; minor <= NewestMinor; minor++ {
		m := minors[minor]
		_, err := time.Parse(time.DateOnly, m.EndOfLife)
		must.Succeed(t, err)
		if m.EndOfLife <= last.EndOfLife || m.CoreDNS.Compare(last.CoreDNS) < 0 || m.Etcd.Compare(last.Etcd) < 0 {
			t.Errorf("1.%d has %+v, after %+v", minor, m, last)
		}
		last = m
	}
	if got := MinorOf(Version{Major: 1, Minor: NewestMinor + 1}); got != last {
		t.Errorf("a newer minor gets %+v", got)
	}
}

func TestVersionWarnings(t *testing.T) {
	stopped := Today
	t.Cleanup(func() { Today = stopped })
	const overTLS13 = "controlPlane: {apiServer: {args: {tls-min-version: VersionTLS13}}}, kubernetesVersion: v1.36.8"
	for _, test := range []struct {
		day, patch string
		want       []string
	}{
		{"2027-06-28", "imageRepository: images.test, kubernetesVersion: v1.36.8+vmware.1", nil},
		{"2027-06-29", "kubernetesVersion: v1.36.8", []string{"kubernetesVersion: Kubernetes 1.36 reached its end of life on 2027-06-28"}},
		{"2027-01-01", "kubernetesVersion: v1.36.8, " + pool("kubernetesVersion: v1.34.3, image: {template: old}"), []string{"workerPools.general.kubernetesVersion: Kubernetes 1.34"}},
		{"2040-01-01", fmt.Sprintf("kubernetesVersion: v1.%d.0", NewestMinor+1), []string{"kubernetesVersion: this Slipway knows Kubernetes up to"}},
		{"2027-01-01", "kubernetesVersion: v1.36.8, controlPlane: {etcdImageTag: 3.6.11-0}", nil},
		{"2027-01-01", "kubernetesVersion: v1.37.3, controlPlane: {etcdImageTag: 3.6.11-0}", []string{"controlPlane.etcdImageTag: holds etcd at 3.6"}},
		{"2027-01-01", overTLS13, nil},
		{"2027-01-01", overTLS13 + ", endpoint: {type: f5, f5: {server: bigip.example.test}}", []string{"controlPlane.apiServer.args.tls-min-version:"}},
	} {
		day, err := time.Parse(time.DateOnly, test.day)
		must.Succeed(t, err)
		Today = func() time.Time { return day.Add(23 * time.Hour) }
		if got := mustLoad(t, test.patch).Warnings(); !slices.EqualFunc(got, test.want, strings.HasPrefix) {
			t.Errorf("%s on %s: got %q", test.patch, test.day, got)
		}
	}
}

func TestSettingsThatAVersionCannotStartWith(t *testing.T) {
	const (
		experimental = "etcd: {args: {experimental-compaction-batch-limit: 500}}"
		cadvisor     = "kubelet: {args: {containerd-namespace: k8s.io}}"
		flag         = "kubelet.args.containerd-namespace"
	)
	expectEach(t, []mistakeCase{
		{"controlPlane: {etcdImageTag: latest}", EtcdTagField, "version of etcd"},
		{"controlPlane: {etcdImageTag: 3.7.0-0}", EtcdTagField, "etcd 3.7 does not go with Kubernetes 1.34"},
		{"controlPlane: {etcdImageTag: 3.4.13-0}", EtcdTagField, "etcd 3.4 does not go"},
		{"kubernetesVersion: v1.36.8, controlPlane: {etcdImageTag: 3.5.32-0}", EtcdTagField, "etcd 3.5 does not go with Kubernetes 1.36"},
		{"kubernetesVersion: v1.37.3, controlPlane: {" + experimental + "}", "controlPlane.etcd.args.experimental-compaction-batch-limit", "etcd 3.7 dropped"},
		{"controlPlane: {etcd: {args: {enable-v2: 'true'}}}", "controlPlane.etcd.args.enable-v2", "etcd 3.6 dropped"},
		{"imageRepository: images.test, kubernetesVersion: v1.36.8+vmware.1, image: {format: ignition, extension: {sha256: " + strings.Repeat("a", 64) + "}}", "image.extension.url", "vendor's build"},
		{"kubernetesVersion: v1.37.3, " + cadvisor, flag, "Kubernetes 1.37 dropped"},
		{"kubernetesVersion: v1.38.0, " + pool(cadvisor), "workerPools.general." + flag, "Kubernetes 1.37 dropped"},
		{"kubernetesVersion: v1.37.3, controlPlane: {" + cadvisor + "}", "controlPlane." + flag, "Kubernetes 1.37 dropped"},
		{"kubernetesVersion: v1.37.3, controlPlane: {controllerManager: {args: {concurrent-service-syncs: 2}}}",
			"controlPlane.controllerManager.args.concurrent-service-syncs", "dropped"},
	})
	for _, patch := range []string{
		"kubernetesVersion: v1.36.8, " + cadvisor + ", controlPlane: {" + experimental + "}",
		"kubernetesVersion: v1.37.3, controlPlane: {etcdImageTag: v3.6.11_vmware.1, " + experimental + "}",
		"kubernetesVersion: v1.37.3, " + pool("kubernetesVersion: v1.36.8, image: {template: old}, "+cadvisor),
		"kubernetesVersion: v1.45.0, controlPlane: {etcdImageTag: 3.9.0-0}",
	} {
		mustLoad(t, patch)
	}
}

func TestABuildFromAProgramIsChecked(t *testing.T) {
	c := mustLoad(t, "imageRepository: images.test, kubernetesVersion: v1.36.8+vmware.1")
	if tag := c.KubernetesVersion.ImageTag(); tag != "v1.36.8_vmware.1" {
		t.Errorf("the tag is %s", tag)
	}
	c.KubernetesVersion.Build = "+vmware.1"
	_, err := c.Prepare()
	expect(t, problemsIn(t, err), Problem{Field: "kubernetesVersion", Message: "not a Kubernetes release"})
}
