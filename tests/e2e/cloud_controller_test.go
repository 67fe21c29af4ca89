package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/addons/vspherecloud/cloudtest"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

const (
	officialController = "vsphere-cloud-controller-manager"
	serviceAccountDir  = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// controller is a cloud controller's Deployment. The lab lacks its image, so the test runs its pod.
type controller struct {
	serves, runsIn *harness.Stack
	name           string
}

// container is all that a kubelet would give the pod's process.
type container struct {
	args        []string
	environment map[string]string
	files       map[string][]byte
}

// mountedFiles has those that a pod's first container gets from Secrets, by path.
func mountedFiles(t *testing.T, client *kubernetes.Clientset, pod *corev1.Pod) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Secret == nil {
			continue
		}
		secret, err := client.CoreV1().Secrets(pod.Namespace).Get(t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
		must.Succeed(t, err)
		for _, item := range volume.Secret.Items {
			files[mount.MountPath+"/"+item.Path] = secret.Data[item.Key]
		}
	}
	return files
}

func (c controller) container(t *testing.T) container {
	t.Helper()
	config := nodesConfig(t, c.runsIn)
	client := harness.ClientFor(t, config)
	pod := scheduledPod(t, client, c.name, nil)
	stated := pod.Spec.Containers[0]
	given := container{args: stated.Args, environment: map[string]string{}, files: mountedFiles(t, client, pod)}
	for _, variable := range stated.Env {
		given.environment[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef.FieldPath == "status.hostIP" {
			given.environment[variable.Name] = pod.Status.HostIP
		}
	}
	if slices.ContainsFunc(stated.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == serviceAccountDir }) {
		token, err := client.CoreV1().ServiceAccounts(pod.Namespace).CreateToken(t.Context(), pod.Spec.ServiceAccountName,
			&authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		must.Succeed(t, err)
		given.files[serviceAccountDir+"/token"], given.files[serviceAccountDir+"/ca.crt"] = []byte(token.Status.Token), config.CAData
	}
	return given
}

// fileAfter is the one that a flag names.
func (c container) fileAfter(flag string) []byte {
	for _, arg := range c.args {
		if path, ok := strings.CutPrefix(arg, flag+"="); ok {
			return c.files[path]
		}
	}
	return nil
}

func (c container) client(t *testing.T) *kubernetes.Clientset {
	t.Helper()
	if kubeconfig := c.fileAfter("--kubeconfig"); kubeconfig != nil {
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		must.Succeed(t, err)
		return harness.ClientFor(t, config)
	}
	return harness.ClientFor(t, &rest.Config{
		Host:            "https://" + net.JoinHostPort(c.environment["KUBERNETES_SERVICE_HOST"], c.environment["KUBERNETES_SERVICE_PORT"]),
		BearerToken:     string(c.files[serviceAccountDir+"/token"]),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.files[serviceAccountDir+"/ca.crt"]},
	})
}

func isUninitialized(taint corev1.Taint) bool { return taint.Key == spec.UninitializedTaint }

func editTaints(t *testing.T, client *kubernetes.Clientset, name string, edit func([]corev1.Taint) []corev1.Taint) {
	t.Helper()
	harness.Eventually(t, time.Minute, func(ctx context.Context) error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			node.Spec.Taints = edit(node.Spec.Taints)
			_, err = client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}

// standIn does the least of a controller's work, with nothing but what its pod has: it finds each node's VM, and
// takes the taint off.
func (c controller) standIn(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	pod := c.container(t)
	config := cloudtest.ReadController(t, pod.fileAfter("--cloud-config"))
	account := func(name string) string { return string(pod.files[config.Global.SecretsDirectory+"/"+name]) }
	site := config.VCenter[account("server_0")]
	if site.Server != os.Getenv(spec.ServerVariable) || site.Insecure || len(site.Datacenters) != 1 {
		t.Fatalf("the controller reads %+v", config)
	}
	address := &url.URL{Scheme: "https", Host: net.JoinHostPort(site.Server, fmt.Sprint(site.Port)), Path: vim25.Path}
	transport := soap.NewClient(address, false)
	transport.SetThumbprint(address.Host, site.Thumbprint)
	vcenter, err := vim25.NewClient(ctx, transport)
	must.Succeed(t, err)
	sessions := session.NewManager(vcenter)
	must.Succeed(t, sessions.Login(ctx, url.UserPassword(account("username_0"), account("password_0"))))
	defer func() { must.Succeed(t, sessions.Logout(ctx)) }()
	datacenter, err := find.NewFinder(vcenter).Datacenter(ctx, site.Datacenters[0])
	must.Succeed(t, err)

	client := pod.client(t)
	for _, node := range harness.ListNodes(t, client) {
		vm, err := object.NewSearchIndex(vcenter).FindByUuid(ctx, datacenter, strings.TrimPrefix(node.Spec.ProviderID, "vsphere://"), true, nil)
		must.Succeed(t, err)
		if vm == nil || !slices.ContainsFunc(node.Spec.Taints, isUninitialized) {
			t.Fatalf("%s has the VM %v and the taints %v", node.Name, vm, node.Spec.Taints)
		}
		editTaints(t, client, node.Name, func(taints []corev1.Taint) []corev1.Taint { return slices.DeleteFunc(taints, isUninitialized) })
	}
	_, err = client.CoreV1().Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	must.Fail(t, err, "forbidden")
}

func findOfficialController(t *testing.T) []byte {
	path, err := exec.LookPath(officialController)
	if err != nil {
		t.Skip(officialController + " is not on PATH")
	}
	program, err := os.ReadFile(path)
	must.Succeed(t, err)
	return program
}

// start runs a static program in a root of its own, so that no path or argument of the pod's needs changing. Its
// result ends the program and returns its log.
func (c container) start(t *testing.T, program []byte) (stop func() string) {
	dir := filepath.Join(t.TempDir(), "root")
	c.files["/program"] = program
	for path, content := range c.files {
		must.Succeed(t, errors.Join(os.MkdirAll(filepath.Dir(dir+path), 0o755), os.WriteFile(dir+path, content, 0o755)))
	}
	var log bytes.Buffer
	cmd := harness.Command(t, "chroot", append([]string{dir, "/program"}, c.args...)...)
	cmd.Stdout, cmd.Stderr = &log, &log
	// It must not see the lab's VSPHERE_* variables, which it would prefer to its files.
	for name, value := range c.environment {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	must.Succeed(t, cmd.Start())
	return func() string {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return log.String()
	}
}

// runOfficial gives the node its taint again, for the real controller to take off.
func (c controller) runOfficial(t *testing.T, program []byte) {
	client, want := c.serves.Client(t), c.serves.Outputs(t).Nodes[0]
	if holder := harness.HolderOf(t, c.serves.Endpoint.Host); holder != want.Name {
		t.Fatalf("%s has the virtual address", holder)
	}
	labels := harness.ListNodes(t, client)[0].Labels
	editTaints(t, client, want.Name, func(taints []corev1.Taint) []corev1.Taint {
		return append(taints, corev1.Taint{Key: spec.UninitializedTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule})
	})
	stop := c.container(t).start(t, program)
	node, err := wait.Value(t.Context(), 90*time.Second, func(ctx context.Context) (*corev1.Node, error) {
		node, err := client.CoreV1().Nodes().Get(ctx, want.Name, metav1.GetOptions{})
		if err == nil && slices.ContainsFunc(node.Spec.Taints, isUninitialized) {
			err = errors.New("the node is not initialised")
		}
		return node, err
	})
	if log := stop(); err != nil || strings.Contains(log, "forbidden") {
		t.Fatalf("the controller failed or lacks a right: %v\n%s", err, log)
	}
	for _, address := range node.Status.Addresses {
		if address.Address != want.Address && address.Address != want.Name {
			t.Errorf("the node has the %s %s", address.Type, address.Address)
		}
	}
	// Only the controller sets the older of these labels.
	own, theirs := labels[corev1.LabelInstanceTypeStable], node.Labels[corev1.LabelInstanceType]
	if own != theirs || node.Spec.ProviderID != want.ProviderID {
		t.Errorf("Slipway calls the node %s and %s, and the controller %s and %s", own, want.ProviderID, theirs, node.Spec.ProviderID)
	}
}
