package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/addons/vspherecloud/cloudtest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const driverUser = `CORP\svc-kube`

// TestSoakCloud has a cluster with a controller and the CSI driver of its own, which then runs another's controller.
func TestSoakCloud(t *testing.T) {
	manager := harness.SoakStack(t, "manager", 1, 0)
	// The pods are scheduled, and ask this for their images in vain.
	mirror := harness.Listen(t, http.NotFoundHandler())
	mirror.Start()
	manager.Registries = map[string]spec.Registry{spec.DefaultImageRepository: {Mirror: mirror.URL}}
	manager.ControlPlane.Schedulable = true
	manager.VCenter = spec.Trust{Thumbprint: harness.Administer(t).Thumbprint(t)}
	// The simulator has only this account.
	manager.CloudProvider = spec.CloudProvider{Mode: spec.CloudInCluster, Account: spec.Account{User: os.Getenv(spec.UserVariable)}}
	manager.CSI = &spec.CSI{Account: spec.Account{User: driverUser}}
	password := spec.Text(os.Getenv(spec.PasswordVariable))
	manager.Secrets = map[string]spec.Text{"cloudProvider.password": password, "csi.password": awkwardPassword}

	tenant := tenantStack(t, manager)
	tenant.Secrets = map[string]spec.Text{"cloudProvider.password": password}
	inside, outside := controller{manager, manager, vspherecloud.ControllerName}, controller{tenant, manager, "tenant-vsphere-cloud"}

	harness.Setup(t, "a node waits for its controller, which can run on it", func(t *testing.T) {
		inside.up(t)
		manager.MustBeWhole(t)
		mustHaveDriver(t, manager, awkwardPassword)
	})
	harness.Step(t, "a management namespace that is missing is found before any VM", func(t *testing.T) {
		tenant.MustRefuse(t, func() { tenant.CloudProvider.Management.Namespace = "absent" }, harness.UpArgs(), `"absent" not found`)
	})
	hosted := harness.Step(t, "an external controller leaves no account in its cluster", func(t *testing.T) {
		outside.up(t)
		secrets, err := tenant.Client(t).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		must.Succeed(t, err)
		for _, secret := range secrets.Items {
			if strings.Contains(fmt.Sprintf("%s", secret.Data), string(password)) {
				t.Errorf("%s has the password", secret.Name)
			}
		}
	})
	harness.Step(t, "a new password and certificate restart the pods and no VM", func(t *testing.T) {
		const rotated = `Red0g` + harness.Confidential + `\`
		client, before := manager.Client(t), harness.VMs(t)
		old := map[string]*corev1.Pod{}
		for _, name := range []string{inside.name, outside.name, vspherecloud.CSIController} {
			old[name] = scheduledPod(t, client, name, nil)
		}
		manager.Secrets["csi.password"], manager.CSI.StorageClass.StoragePolicy = rotated, "Gold"
		harness.Lab(t, "vcenter", "renew-certificate")
		manager.VCenter, tenant.VCenter = spec.Trust{Thumbprint: harness.Administer(t).Thumbprint(t)}, spec.Trust{CA: harness.Administer(t).Authority(t)}
		for _, s := range []*harness.Stack{manager, tenant} {
			s.Up(t)
			s.MustBeSettled(t)
			s.MustNotLeakToOperator(t)
		}
		harness.MustBeUntouched(t, before)
		for name, pod := range old {
			scheduledPod(t, client, name, pod)
		}
		mustHaveDriver(t, manager, rotated)
	}, hosted)
	harness.Step(t, officialController+" initialises nodes", func(t *testing.T) {
		program := findOfficialController(t)
		t.Run("external", func(t *testing.T) { outside.runOfficial(t, program) })
		t.Run("inCluster", func(t *testing.T) { inside.runOfficial(t, program) })
	}, hosted)
	harness.Step(t, "destroy takes the controller out of the management cluster", func(t *testing.T) {
		tenant.Pulumi(t, "destroy", "--yes", "--skip-preview")
		client := manager.Client(t)
		_, err := client.CoreV1().Secrets(metav1.NamespaceSystem).Get(t.Context(), outside.name, metav1.GetOptions{})
		must.Fail(t, err, "not found")
		_, err = client.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), outside.name, metav1.GetOptions{})
		must.Fail(t, err, "not found")
		manager.Destroy(t)
	}, hosted)
}

// tenantStack is one control plane, whose cloud controller runs in this stack's cluster.
func tenantStack(t *testing.T, s *harness.Stack) *harness.Stack {
	addresses, err := spec.ParseRange("10.20.0.60-10.20.0.69")
	must.Succeed(t, err)
	tenant := &harness.Stack{StackName: "tenant", File: filepath.Join(t.TempDir(), "Pulumi.tenant.yaml"), Cluster: s.Cluster}
	tenant.Name, tenant.CSI, tenant.Network.Addresses = tenant.StackName, nil, []spec.Range{addresses}
	tenant.Endpoint = spec.Endpoint{Type: spec.EndpointKeepalived, Host: "10.20.0.11"}
	tenant.CloudProvider.Mode, tenant.CloudProvider.Management = spec.CloudExternal, &spec.Management{Stack: "organization/slipway/" + s.StackName}
	tenant.Init(t)
	return tenant
}

// up plays the controller, but only once the update says that it waits for one.
func (c controller) up(t *testing.T) {
	out, err := c.serves.Watch(t, "waiting for the cloud controller", func(*os.Process) { c.standIn(t) })
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// nodesConfig is an administrator's that is there before the stack has outputs.
func nodesConfig(t *testing.T, s *harness.Stack) *rest.Config {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(harness.Lab(t, "vm", "exec", s.Name+"-cp-0-g1", "--", "cat",
		"/etc/kubernetes/admin.conf")))
	must.Succeed(t, err)
	return config
}

// scheduledPod waits for a program's pod to have a node, other than the pod that it had before.
func scheduledPod(t *testing.T, client *kubernetes.Clientset, name string, before *corev1.Pod) *corev1.Pod {
	t.Helper()
	pod, err := wait.Value(t.Context(), 2*time.Minute, func(ctx context.Context) (*corev1.Pod, error) {
		pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + name})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods.Items {
			if pod.Status.HostIP != "" && pod.DeletionTimestamp == nil && (before == nil || pod.UID != before.UID) {
				return &pod, nil
			}
		}
		return nil, errors.New("no node has taken a new pod of " + name)
	})
	must.Succeed(t, err)
	return pod
}

func mustHaveDriver(t *testing.T, s *harness.Stack, password string) {
	t.Helper()
	client := s.Client(t)
	scheduledPod(t, client, vspherecloud.CSINode, nil)
	config := cloudtest.ReadCSI(t, mountedFiles(t, client,
		scheduledPod(t, client, vspherecloud.CSIController, nil))["/etc/cloud/csi-vsphere.conf"])
	want := cloudtest.CSIVCenter{User: driverUser, Password: password, Port: "443", Datacenters: "North Lab"}
	if got := config.VirtualCenter[os.Getenv(spec.ServerVariable)]; got == nil || *got != want {
		t.Errorf("the driver reads %+v", got)
	}
	if config.Global.Thumbprint != s.VCenter.Thumbprint || config.Global.ClusterID == "" {
		t.Errorf("the driver reads %+v", config.Global)
	}

	claim, err := client.CoreV1().PersistentVolumeClaims(harness.Namespace).Create(t.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "data-"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
	if claim.Spec.StorageClassName == nil {
		t.Fatal("a claim gets no class")
	}
	class, err := client.StorageV1().StorageClasses().Get(t.Context(), *claim.Spec.StorageClassName, metav1.GetOptions{})
	must.Succeed(t, err)
	if class.Provisioner != vspherecloud.CSIDriver || class.Parameters["storagepolicyname"] != s.CSI.StorageClass.StoragePolicy {
		t.Errorf("the default class is %+v", class)
	}
}
