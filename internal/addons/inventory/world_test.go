package inventory_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/addons/inventory"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const plugin = "pulumi-kubernetes"

var born = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// served has each kind's API, and whether it is namespaced.
var served = map[string]struct {
	version    string
	namespaced bool
}{
	"Namespace": {"v1", false}, "PersistentVolume": {"v1", false}, "PersistentVolumeClaim": {"v1", true},
	"ConfigMap": {"v1", true}, "Secret": {"v1", true}, "ServiceAccount": {"v1", true}, "StatefulSet": {"apps/v1", true},
	"ClusterRoleBinding": {"rbac.authorization.k8s.io/v1", false}, "CustomResourceDefinition": {"apiextensions.k8s.io/v1", false},
	"Service": {"v1", true}, "Pod": {"v1", true}, "Tenant": {"example.test/v1", false},
	"MutatingWebhookConfiguration":   {"admissionregistration.k8s.io/v1", false},
	"ValidatingWebhookConfiguration": {"admissionregistration.k8s.io/v1", false},
}

// world is a cluster, a stack's state and a program.
type world struct {
	t *testing.T
	inventory.Cluster
	api *fake.Clientset
	wire.Contents
}

func newWorld(t *testing.T) *world {
	api, lists := fake.NewSimpleClientset(), map[string]*metav1.APIResourceList{}
	listKinds := map[schema.GroupVersionResource]string{}
	for kind, about := range served {
		listKinds[schema.FromAPIVersionAndKind(about.version, kind).GroupVersion().WithResource(strings.ToLower(kind)+"s")] = kind + "List"
		if lists[about.version] == nil {
			lists[about.version] = &metav1.APIResourceList{GroupVersion: about.version}
			api.Resources = append(api.Resources, lists[about.version])
		}
		list := lists[about.version]
		list.APIResources = append(list.APIResources,
			metav1.APIResource{Name: strings.ToLower(kind) + "s", Kind: kind, Namespaced: about.namespaced})
	}
	objects := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds)
	return &world{t: t, api: api, Cluster: inventory.Cluster{API: api, Dynamic: objects, ID: "id", Namespace: "default"}}
}

// object takes "Kind name" or "Kind namespace/name".
func object(text string) *unstructured.Unstructured {
	kind, place, _ := strings.Cut(text, " ")
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(served[kind].version)
	o.SetKind(kind)
	if namespace, name, ok := strings.Cut(place, "/"); ok {
		o.SetNamespace(namespace)
		place = name
	}
	o.SetName(place)
	return o
}

func (w *world) client(o *unstructured.Unstructured) dynamic.ResourceInterface {
	version, err := schema.ParseGroupVersion(o.GetAPIVersion())
	must.Succeed(w.t, err)
	return w.Dynamic.Resource(version.WithResource(strings.ToLower(o.GetKind()) + "s")).Namespace(o.GetNamespace())
}

// put makes an object, to which each writer has written a minute after the one before.
func (w *world) put(text string, edit func(*unstructured.Unstructured), writers ...string) {
	o := object(text)
	o.SetUID(types.UID(text))
	o.SetCreationTimestamp(metav1.NewTime(born))
	var entries []metav1.ManagedFieldsEntry
	for i, writer := range writers {
		entries = append(entries,
			metav1.ManagedFieldsEntry{Manager: writer, Time: new(metav1.NewTime(born.Add(time.Duration(i) * time.Minute)))})
	}
	o.SetManagedFields(entries)
	if edit != nil {
		edit(o)
	}
	_ = w.client(o).Delete(w.t.Context(), o.GetName(), metav1.DeleteOptions{}) // It need not exist.
	_, err := w.client(o).Create(w.t.Context(), o, metav1.CreateOptions{})
	must.Succeed(w.t, err)
}

func (w *world) live(text string) *unstructured.Unstructured {
	o := object(text)
	live, _ := w.client(o).Get(w.t.Context(), o.GetName(), metav1.GetOptions{})
	return live
}

func (w *world) wantThere(there bool, texts ...string) {
	w.t.Helper()
	for _, text := range texts {
		if (w.live(text) != nil) != there {
			w.t.Errorf("%s is there: %t, want %t", text, !there, there)
		}
	}
}

func (w *world) want(texts ...string) {
	w.Objects = nil
	for _, text := range texts {
		w.Objects = append(w.Objects, wire.WantedObject{Object: inventory.Identify(object(text))})
	}
}

// store is the engine's checkpoint at the end of an update.
func (w *world) store() {
	w.StoredObjects = nil
	for _, wanted := range w.Objects {
		w.StoredObjects = append(w.StoredObjects, wanted.Object)
	}
}

func (w *world) survey() inventory.Findings {
	w.t.Helper()
	found, err := w.Survey(w.t.Context(), w.Contents)
	must.Succeed(w.t, err)
	return found
}

func (w *world) prepare() {
	w.t.Helper()
	must.Succeed(w.t, w.Prepare(w.t.Context(), w.Contents))
}

func (w *world) finish() {
	w.t.Helper()
	must.Succeed(w.t, w.Finish(w.t.Context(), w.Contents))
}

// apply is an update in which the plugin makes or adopts the objects.
func (w *world) apply(texts ...string) {
	w.want(texts...)
	w.prepare()
	for _, text := range texts {
		if live := w.live(text); live == nil {
			w.put(text, nil, plugin+"-1")
		} else {
			live.SetManagedFields(append(live.GetManagedFields(), metav1.ManagedFieldsEntry{Manager: plugin + "-2"}))
			_, err := w.client(live).Update(w.t.Context(), live, metav1.UpdateOptions{})
			must.Succeed(w.t, err)
		}
	}
	w.finish()
	w.store()
}

// wantPlan takes the start of each line.
func (w *world) wantPlan(lines ...string) {
	w.t.Helper()
	var got []string
	for _, o := range w.survey().Objects {
		got = append(got, o.String())
	}
	if !slices.EqualFunc(got, lines, strings.HasPrefix) {
		w.t.Errorf("the plan is %q, want %q", got, lines)
	}
}

func (w *world) wantSettled() {
	w.t.Helper()
	if found := w.survey(); found.Due || len(found.Problems) > 0 {
		w.t.Errorf("there is work left: %+v", found)
	}
}

var shop = wire.Release{Namespace: "shop", Name: "shop"}

func ofShop(o *unstructured.Unstructured) {
	o.SetAnnotations(map[string]string{helm.NameAnnotation: shop.Name, helm.NamespaceAnnotation: shop.Namespace})
}

// record writes a revision of shop, and makes its objects.
func (w *world) record(number int, status, writer string, texts ...string) {
	var objects []unstructured.Unstructured
	for _, text := range texts {
		w.put(text, ofShop, writer)
		objects = append(objects, *object(strings.Replace(text, "shop/", "", 1)))
	}
	record, err := helm.Placeholder(shop.Namespace, shop.Name, number)
	must.Succeed(w.t, err)
	record["config"] = []byte(`{"size":9007199254740993}`)
	must.Succeed(w.t, record.SetStatus(status, ""))
	must.Succeed(w.t, record.SetObjects(objects))
	packed, err := record.Pack()
	must.Succeed(w.t, err)
	_, err = w.api.CoreV1().Secrets(shop.Namespace).Create(w.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("sh.helm.release.v1.shop.v%d", number), UID: types.UID(strconv.Itoa(len(w.api.Actions()))),
			Labels: map[string]string{"owner": "helm", "name": shop.Name, "status": status, "version": strconv.Itoa(number)},
			ManagedFields: []metav1.ManagedFieldsEntry{
				{Manager: writer, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:data":{"f:release":{}}}`)}},
			},
		},
		Data: map[string][]byte{"release": packed},
	}, metav1.CreateOptions{})
	must.Succeed(w.t, err)
}

func (w *world) records() []corev1.Secret {
	list, err := w.api.CoreV1().Secrets(shop.Namespace).List(w.t.Context(), metav1.ListOptions{})
	must.Succeed(w.t, err)
	slices.SortFunc(list.Items, func(a, b corev1.Secret) int { return strings.Compare(a.Name, b.Name) })
	return list.Items
}

func (w *world) purge() {
	for _, record := range w.records() {
		must.Succeed(w.t, w.api.CoreV1().Secrets(shop.Namespace).Delete(w.t.Context(), record.Name, metav1.DeleteOptions{}))
	}
}

// wantStatuses looks at both places in which a record has its status.
func (w *world) wantStatuses(want ...string) {
	w.t.Helper()
	var got []string
	for _, secret := range w.records() {
		record, err := helm.Unpack(secret.Data["release"])
		must.Succeed(w.t, err)
		got = append(got, secret.Labels["status"])
		if !strings.Contains(string(record["info"]), `"status":"`+secret.Labels["status"]+`"`) {
			w.t.Errorf("%s is labelled %s, and has %s", secret.Name, secret.Labels["status"], record["info"])
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the revisions are %v, want %v", got, want)
	}
}

func (w *world) wantShop() {
	w.Releases = []wire.WantedRelease{{Release: shop, Field: "addons.shop.chart"}}
}

func (w *world) storeShop(revision int) {
	w.StoredReleases = []wire.StoredRelease{{Release: shop, Revision: revision, Status: helm.Deployed}}
}

// installShop is an update that finishes.
func (w *world) installShop(texts ...string) {
	w.wantShop()
	w.prepare()
	w.record(1, helm.Deployed, plugin, texts...)
	w.finish()
	w.storeShop(1)
}
