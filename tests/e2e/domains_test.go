package e2e

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"go4.org/netipx"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// rack is one of the lab's compute clusters, with a datastore and a network to itself.
type rack struct {
	zone, cluster, datastore, network string
	// number is in both of its subnets.
	number int
}

var racks = []rack{
	{"rack-a", "Rack A", "vsan-1", "apps-seg", 20}, {"rack-b", "Rack B", "vsan-2", "apps-seg-b", 21},
	{"rack-c", "Rack C", "vsan-3", "apps-seg-c", 22},
}

func (r rack) domain() spec.FailureDomain {
	fill := func(format string) string { return fmt.Sprintf(format, r.number) }
	return spec.FailureDomain{
		Name: r.zone, Region: "north", Placement: spec.Placement{Cluster: r.cluster, Datastore: r.datastore},
		Network: spec.Network{
			Name: r.network, Subnet: netip.MustParsePrefix(fill("10.%d.0.0/24")), Gateway: netip.MustParseAddr(fill("10.%d.0.1")),
			Addresses: []spec.Range{netipx.MustParseIPRange(fill("10.%d.0.20-10.%[1]d.0.29"))},
			IPv6: spec.IPv6{
				Subnet: netip.MustParsePrefix(fill("fd00:%d::/64")), Gateway: netip.MustParseAddr(fill("fd00:%d::1")),
				Addresses: []spec.Range{netipx.MustParseIPRange(fill("fd00:%d::100-fd00:%[1]d::1ff"))},
			},
		},
	}
}

// TestSoakDomains has a node in each of three racks, each with both IP families and a second adapter. The control
// plane boots by Ignition, and the workers by cloud-init.
func TestSoakDomains(t *testing.T) {
	s := harness.SoakStack(t, "racks", 1, 2)
	for _, r := range racks {
		s.FailureDomains = append(s.FailureDomains, r.domain())
	}
	s.IPv6 = &spec.DualStack{PodSubnet: netip.MustParsePrefix("fd00:10:244::/56")}
	s.ControlPlane.Image = spec.Image{Template: "debian-ignition-kube", Format: spec.Ignition}
	s.ControlPlane.ExtraNetworks = []spec.ExtraNetwork{{Name: "storage-seg"}}
	s.EditPool(func(p *spec.WorkerPool) {
		p.FailureDomains = []string{"rack-b", "rack-c"}
		p.ExtraNetworks = []spec.ExtraNetwork{{
			Name: "storage-seg", Subnet: netip.MustParsePrefix("10.29.0.0/24"),
			Addresses: []spec.Range{netipx.MustParseIPRange("10.29.0.20-10.29.0.29")},
			MTU:       1400, Routes: []spec.Route{{To: netip.MustParsePrefix("172.16.0.0/12"), Via: netip.MustParseAddr("10.29.0.1")}},
		}}
	})
	// By rack.
	names := []string{"racks-cp-0-g1", "racks-general-0-g1", "racks-general-1-g1"}

	harness.Setup(t, "create", func(t *testing.T) {
		s.Up(t)
		s.MustBeWhole(t)
	})
	harness.Step(t, "each node is in its rack, and says so", func(t *testing.T) {
		for _, node := range harness.ListNodes(t, s.Client(t)) {
			r := racks[slices.Index(names, node.Name)]
			harness.MustEqual(t, "the labels of "+node.Name,
				[]string{node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelTopologyRegion]}, []string{r.zone, "north"})
			var addresses []string
			for _, address := range node.Status.Addresses {
				addresses = append(addresses, address.Address)
			}
			harness.MustEqual(t, "the addresses of "+node.Name, addresses,
				[]string{node.Name, fmt.Sprintf("10.%d.0.20", r.number), fmt.Sprintf("fd00:%d::100", r.number)})
		}
		for _, vm := range harness.VMs(t) {
			if r := racks[slices.Index(names, vm.Name)]; !strings.HasPrefix(vm.Disks[0], "["+r.datastore+"]") {
				t.Errorf("%s has the disk %s", vm.Name, vm.Disks[0])
			}
		}
	})
	harness.Step(t, "the second adapters carry their own network and nothing else", func(t *testing.T) {
		harness.MustShow(t, names[0], "ip -4 address show eth1; ip route get 10.29.0.20; curl -s --max-time 20 --insecure https://10.29.0.20:10250/",
			"10.29.0.200/24", "dev eth1", "404 page not found")
		harness.MustShow(t, names[2], "ip address show eth1; ip route", "10.29.0.21/24", "mtu 1400", "172.16.0.0/12 via 10.29.0.1 dev eth1")
		for _, name := range names {
			routes := harness.Lab(t, "vm", "exec", name, "--", "sh", "-c", "ip route show default; ip -6 route show default")
			if strings.Count(routes, "dev eth0") != 2 || strings.Contains(routes, "eth1") {
				t.Errorf("%s has the default routes\n%s", name, routes)
			}
		}
	})
	harness.Step(t, "a pod reaches an IPv6 service in another rack", func(t *testing.T) {
		client := s.Client(t)
		if answer := harness.FetchFrom(t, client, names[1], serveIPv6(t, client, names[2])); answer != "six\n" {
			t.Errorf("got %q", answer)
		}
	})
	harness.Step(t, "a second preview is empty", s.MustBeSettled)
	harness.Step(t, "destroy", func(t *testing.T) { s.Destroy(t) })
}

// serveIPv6 starts a pod behind a Service that has no IPv4 address.
func serveIPv6(t *testing.T, client *kubernetes.Clientset, node string) harness.App {
	t.Helper()
	meta := metav1.ObjectMeta{Name: "six", Labels: map[string]string{"app": "six"}}
	_, err := client.CoreV1().Pods(harness.Namespace).Create(t.Context(),
		&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
			Name: "web", Image: harness.Toolbox,
			Command: []string{"socat", fmt.Sprintf("TCP6-LISTEN:%d,fork,ipv6only", harness.WebPort), "EXEC:/usr/local/libexec/respond"},
		}}}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	_, err = client.CoreV1().Services(harness.Namespace).Create(t.Context(), &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Selector: meta.Labels, Ports: []corev1.ServicePort{{Port: harness.WebPort}}, IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol},
	}}, metav1.CreateOptions{})
	must.Succeed(t, err)
	return harness.App{Name: meta.Name}
}
