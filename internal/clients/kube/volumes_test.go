package kube

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/testutil/must"
)

// storageSite has a control plane, and workers of which a is alone in its zone.
type storageSite struct {
	nodes  map[string]*corev1.Node
	volume *corev1.PersistentVolume
	claim  *corev1.PersistentVolumeClaim
	pods   []*corev1.Pod
}

func newStorageSite() *storageSite {
	s := &storageSite{nodes: map[string]*corev1.Node{}}
	for name, zone := range map[string]string{"cp": "south", "a": "north", "b": "south", "c": "south"} {
		node := newNode(corev1.ConditionTrue)
		node.Name, node.Labels = name, map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: zone, "openebs.io/nodeid": "id-" + name, "example.test/box": name,
		}
		s.nodes[name] = node
	}
	s.nodes["cp"].Spec.Taints = []corev1.Taint{{Key: kubeadm.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
	s.claim = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "data"}}
	s.volume = &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv"}, Spec: corev1.PersistentVolumeSpec{
		ClaimRef:                      &corev1.ObjectReference{Namespace: namespace, Name: "data"},
		PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
	}}
	return s
}

func (s *storageSite) ask(t *testing.T, going ...string) string {
	t.Helper()
	objects := []runtime.Object{s.volume}
	if s.claim != nil {
		objects = append(objects, s.claim)
	}
	for _, node := range s.nodes {
		objects = append(objects, node)
	}
	for _, pod := range s.pods {
		objects = append(objects, pod)
	}
	c, api := newClient(objects...)
	// The fake would ignore a field selector.
	api.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		node, selects := action.(clienttesting.ListAction).GetListRestrictions().Fields.RequiresExactMatch("spec.nodeName")
		list := &corev1.PodList{}
		for _, pod := range s.pods {
			if !selects || pod.Spec.NodeName == node {
				list.Items = append(list.Items, *pod)
			}
		}
		return true, list, nil
	})
	volumes, err := c.VolumesOnlyOn(t.Context(), going)
	must.Succeed(t, err)
	var found []string
	for _, v := range volumes {
		found = append(found, fmt.Sprint(v.Name, v.Nodes, map[bool]string{true: "?"}[v.Unsure]))
	}
	return strings.Join(found, " ")
}

type siteEdit = func(*storageSite)

func asLocal(s *storageSite)    { s.volume.Spec.Local = &corev1.LocalVolumeSource{Path: "/srv"} }
func asHostPath(s *storageSite) { s.volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/srv"} }
func asNFS(s *storageSite)      { s.volume.Spec.NFS = &corev1.NFSVolumeSource{} }
func unclaimed(s *storageSite)  { s.claim = nil }

func retained(s *storageSite) {
	s.volume.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
}

func ofDriver(name string) siteEdit {
	return func(s *storageSite) { s.volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: name} }
}

func affinity(key string, values ...string) siteEdit {
	return func(s *storageSite) {
		rules := []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}
		term := corev1.NodeSelectorTerm{MatchExpressions: rules}
		if key == metav1.ObjectNameField {
			term = corev1.NodeSelectorTerm{MatchFields: rules}
		}
		s.volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{
			Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}
	}
}

func mountedOn(node string) siteEdit {
	return func(s *storageSite) {
		pod := newPod("db", "StatefulSet", corev1.Volume{
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}},
		})
		pod.Spec.NodeName = node
		s.pods = append(s.pods, pod)
	}
}

func TestWhichPersistentVolumesGoWithTheirNodes(t *testing.T) {
	onA, onAAndB := affinity(corev1.LabelHostname, "a"), affinity(corev1.LabelHostname, "a", "b")
	north, south := affinity(corev1.LabelTopologyZone, "north"), affinity(corev1.LabelTopologyZone, "south")
	linstor := ofDriver("linstor.csi.linbit.com")
	ephemeral := func(s *storageSite) {
		s.claim.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", Controller: new(true)}}
	}
	for title, test := range map[string]struct {
		edits       []siteEdit
		going, want string
	}{
		"local":                        {[]siteEdit{asLocal, onA}, "a", "pv[a]"},
		"local, on a node that stays":  {[]siteEdit{asLocal, onA}, "b cp", ""},
		"local, by a field":            {[]siteEdit{asLocal, affinity(metav1.ObjectNameField, "a")}, "a b", "pv[a]"},
		"local, with its Node deleted": {[]siteEdit{asLocal, onA, func(s *storageSite) { delete(s.nodes, "a") }}, "a", "pv[a]"},
		"local, on a node long gone":   {[]siteEdit{asLocal, affinity(corev1.LabelHostname, "z")}, "a b", ""},
		"never claimed":                {[]siteEdit{asLocal, onA, retained, func(s *storageSite) { s.volume.Spec.ClaimRef = nil }}, "a", ""},
		"released and retained":        {[]siteEdit{asLocal, onA, retained, unclaimed}, "a", "pv[a]"},
		"released, to be deleted":      {[]siteEdit{asLocal, onA, unclaimed}, "a", ""},
		"ephemeral":                    {[]siteEdit{asLocal, onA, ephemeral}, "a", ""},

		"hostPath, pinned":               {[]siteEdit{asHostPath, onA}, "a", "pv[a]"},
		"hostPath, where its pod is":     {[]siteEdit{asHostPath, mountedOn("b")}, "a b", "pv[b]"},
		"hostPath, with its pod away":    {[]siteEdit{asHostPath, mountedOn("b")}, "a", ""},
		"hostPath, with no pod":          {[]siteEdit{asHostPath}, "a b cp", "pv[a b]?"},
		"hostPath, with a pending pod":   {[]siteEdit{asHostPath, mountedOn("")}, "a", "pv[a]?"},
		"local in a zone, with no pod":   {[]siteEdit{asLocal, south}, "a b", "pv[b]?"},
		"local on two, which is no copy": {[]siteEdit{asLocal, onAAndB, mountedOn("a")}, "a", "pv[a]"},
		"local on two, with no pod":      {[]siteEdit{asLocal, onAAndB}, "a c", "pv[a]?"},
		"NFS that only one node can use": {[]siteEdit{asNFS, onA}, "a", ""},
		"vSphere, in a zone of one node": {[]siteEdit{ofDriver(vsphereDriver), north, mountedOn("a")}, "a", ""},
		"another, in a zone of one node": {[]siteEdit{ofDriver("san.example.test"), north, mountedOn("a")}, "a", ""},
		"a driver that names its node":   {[]siteEdit{ofDriver("lvm.example.test"), affinity("example.test/box", "a")}, "a", "pv[a]"},
		"a driver with IDs for its nodes": {[]siteEdit{ofDriver("zfs.csi.openebs.io"), affinity("openebs.io/nodeid", "id-a")},
			"a b", "pv[a]"},

		"copies, of which one stays": {[]siteEdit{linstor, onAAndB}, "a", ""},
		"copies, which all go":       {[]siteEdit{linstor, onAAndB}, "a b", "pv[a b]"},
		"a copy on a cordoned node": {[]siteEdit{linstor, onAAndB, func(s *storageSite) { s.nodes["b"].Spec.Unschedulable = true }},
			"a", "pv[a]"},
		"a copy on a dead node": {[]siteEdit{linstor, onAAndB, func(s *storageSite) { s.nodes["b"].Status.Conditions = nil }},
			"a", "pv[a]"},
		"copies that may be anywhere": {[]siteEdit{ofDriver("driver.longhorn.io"), mountedOn("b")}, "a cp", "pv[a]?"},
	} {
		s := newStorageSite()
		for _, edit := range test.edits {
			edit(s)
		}
		if got := s.ask(t, strings.Fields(test.going)...); got != test.want {
			t.Errorf("%s: got %q, want %q", title, got, test.want)
		}
	}
}

func TestWhichHostPathsOfPodsHoldData(t *testing.T) {
	for title, test := range map[string]struct {
		kind, path string
		edit       func(*corev1.Pod)
		want       string
	}{
		"a StatefulSet's":       {kind: "StatefulSet", path: "/srv/db/", want: "/srv/db[a]"},
		"a bare pod's":          {path: "/library", want: "/library[a]"},
		"a DaemonSet's":         {kind: "DaemonSet", path: "/srv/db"},
		"the machine's own":     {kind: "ReplicaSet", path: "/etc/localtime"},
		"the whole file system": {path: "/"},
		"on a node that stays":  {path: "/srv/db", edit: func(p *corev1.Pod) { p.Spec.NodeName = "b" }},
		"only read":             {path: "/srv/db", edit: func(p *corev1.Pod) { p.Spec.Containers[0].VolumeMounts[0].ReadOnly = true }},
		"a socket": {
			path: "/srv/db.sock",
			edit: func(p *corev1.Pod) { p.Spec.Volumes[0].HostPath.Type = new(corev1.HostPathSocket) },
		},
		"a static pod's": {
			path: "/var/lib/etcd",
			edit: func(p *corev1.Pod) { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} },
		},
	} {
		pod := newPod("db",
			test.kind, corev1.Volume{Name: "v", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: test.path}}})
		pod.Spec.NodeName = "a"
		pod.Spec.Containers = []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "v"}}}}
		if test.edit != nil {
			test.edit(pod)
		}
		s := newStorageSite()
		s.pods = []*corev1.Pod{pod}
		if got := s.ask(t, "a", "c"); got != test.want {
			t.Errorf("%s: got %q, want %q", title, got, test.want)
		}
	}
}

func TestAThousandNodesWithVolumesTakeFourLists(t *testing.T) {
	var objects []runtime.Object
	var names []string
	for i := range 1000 {
		s, name := newStorageSite(), fmt.Sprint("n", i)
		asLocal(s)
		retained(s)
		affinity(corev1.LabelHostname, name)(s)
		s.volume.Name = name
		s.nodes["a"].Name = name
		s.nodes["a"].Labels = map[string]string{corev1.LabelHostname: name}
		objects = append(objects, s.volume, s.nodes["a"])
		names = append(names, name)
	}
	c, api := newClient(objects...)
	volumes, err := c.VolumesOnlyOn(t.Context(), names)
	must.Succeed(t, err)
	if len(volumes) != len(names) || len(api.Actions()) != 4 || !slices.Equal(volumes[0].Nodes, names[:1]) {
		t.Errorf("%d volumes in %d requests", len(volumes), len(api.Actions()))
	}
}

func TestAListThatFailsIsNoEmptyList(t *testing.T) {
	for _, resource := range []string{"persistentvolumes", "persistentvolumeclaims", "nodes", "pods"} {
		synctest.Test(t, func(t *testing.T) {
			s := newStorageSite()
			asHostPath(s)
			c, api := newClient(s.volume, s.claim)
			api.PrependReactor("list", resource, func(clienttesting.Action) (bool, runtime.Object, error) {
				return true, nil, errors.New("no answer")
			})
			_, err := c.VolumesOnlyOn(t.Context(), []string{"a"})
			must.Fail(t, err, "no answer")
		})
	}
}
