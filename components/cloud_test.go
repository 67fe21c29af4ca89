package components_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	secretType         = "kubernetes:core/v1:Secret"
	serviceAccountType = "kubernetes:core/v1:ServiceAccount"
	deploymentType     = "kubernetes:apps/v1:Deployment"

	controllerPassword = "the controller's password"
	driverPassword     = "the driver's password"
	controllerToken    = "the controller's token"

	managementKubeconfig = `{current-context: m, contexts: [{name: m, context: {cluster: m}}], clusters: [{name: m, cluster: {server: "https://management"}}]}`
)

func withController(c *components.Spec) {
	c.CloudProvider = components.CloudProvider{Mode: components.CloudInCluster, Account: components.Account{User: "svc-cloud", Password: controllerPassword}}
}

func withDriver(c *components.Spec) {
	c.CSI = &components.CSI{Account: components.Account{User: "svc-csi@vsphere.local", Password: driverPassword}}
}

func managedFrom(management components.Management) func(*components.Spec) {
	return func(c *components.Spec) {
		withController(c)
		c.CloudProvider.Mode, c.CloudProvider.Management = components.CloudExternal, &management
	}
}

// fileIn reads one key of a Secret, whose data must be a Pulumi secret.
func fileIn(t *testing.T, secret pulumi.MockResourceArgs, key string) string {
	t.Helper()
	data := secret.Inputs["data"]
	if !data.IsSecret() {
		t.Fatalf("the data of %s are in clear", secret.Name)
	}
	text, err := base64.StdEncoding.DecodeString(data.SecretValue().Element.ObjectValue()[resource.PropertyKey(key)].StringValue())
	must.Succeed(t, err)
	return string(text)
}

func TestByDefaultTheClusterIsGivenNoObject(t *testing.T) {
	for _, r := range new(engine).up(t, spectest.Cluster(t)).declared {
		if strings.HasPrefix(r.TypeToken, "kubernetes:") && r.TypeToken != releaseType {
			t.Errorf("there is the %s %s", r.TypeToken, r.Name)
		}
	}
}

func TestNodesWaitForTheControllerAndTheDriverWhichWaitForNoNode(t *testing.T) {
	const (
		controller = "c.cp.cloud.Deployment.apps/kube-system/vsphere-cloud-controller"
		driver     = "c.cp.cloud.Deployment.apps/vmware-system-csi/vsphere-csi-controller"
	)
	for name, edit := range map[string]func(*components.Spec){"own": func(*components.Spec) {}, "hosted": hosted} {
		t.Run(name, func(t *testing.T) {
			e := new(engine).up(t, spectest.Cluster(t, edit, withController, withDriver))
			for _, node := range e.some(t, wire.NodeType) {
				e.wantWaits(t, node, deploymentType, controller, driver)
			}
			for _, deployment := range e.some(t, deploymentType) {
				e.wantWaits(t, deployment, wire.NodeType)
				e.wantWaits(t, deployment, releaseType)
				wantInputs(t, deployment, map[string]string{`metadata.annotations["pulumi.com/skipAwait"]`: "true"})
				if len(e.waitsFor(deployment, secretType)) != 1 || deployment.Inputs.ContainsSecrets() {
					t.Errorf("%s does not follow its Secret, or cannot be read in a preview", deployment.Name)
				}
				if deployment.RegisterRPC.GetDeletedWith() == "" {
					t.Errorf("%s would stop the destroy of a dead cluster", deployment.Name)
				}
			}
			// No provider and no plan has them, so a new one is no change to those.
			e.wantSecretIn(t, controllerPassword)
			e.wantSecretIn(t, driverPassword)
			if !e.planned.CloudProvider.HasController() || e.planned.CSI == nil {
				t.Error("the planner does not know of them")
			}
			if got := fileIn(t, e.named(t, secretType, "c.cp.cloud.Secret/kube-system/vsphere-cloud-controller"), "password_0"); got != controllerPassword {
				t.Errorf("the controller has %q", got)
			}
		})
	}
}

func TestAnExternalControllersAccountStaysInTheManagementCluster(t *testing.T) {
	for name, management := range map[string]components.Management{"the spec": {Kubeconfig: managementKubeconfig}, "a stack": {Stack: theirStack}} {
		t.Run(name, func(t *testing.T) {
			e := &engine{stacks: stackWith(theirStack, "kubeconfig", resource.NewProperty(managementKubeconfig))}
			e.up(t, spectest.Cluster(t, managedFrom(management)))
			e.wantSecretIn(t, managementKubeconfig, wire.ProviderType)
			there := urnOf(e.named(t, kubernetesType, "c-management-cluster"))
			for _, r := range slices.Concat(e.some(t, secretType), e.some(t, deploymentType)) {
				managed := strings.HasPrefix(r.Provider, there)
				if managed != (r.Inputs.HasValue("data") || r.TypeToken == deploymentType) || managed != (r.RegisterRPC.GetDeletedWith() == "") {
					t.Errorf("%s has the provider %s and is deleted with %q", r.Name, r.Provider, r.RegisterRPC.GetDeletedWith())
				}
			}
			secret := e.named(t, secretType, "c.cp.cloud-management.Secret/kube-system/prod-vsphere-cloud")
			if got := fileIn(t, secret, "kubeconfig"); !strings.Contains(got, controllerToken) || strings.Contains(got, adminToken) {
				t.Errorf("its kubeconfig is %s", got)
			}
			for _, vm := range e.some(t, vmType) {
				e.wantWaits(t, vm, serviceAccountType, "c-management.ServiceAccount/kube-system/prod-vsphere-cloud")
			}
		})
	}
}

func TestAManagementKubeconfigThatIsAPathIsRefusedBeforeAnythingIsMade(t *testing.T) {
	e := new(engine)
	_, err := e.tryCluster(t, &components.ClusterArgs{Spec: spectest.Cluster(t, managedFrom(components.Management{Kubeconfig: "~/.kube/config"}))})
	must.Fail(t, err, "cloudProvider.management", "not a path")
	e.wantNames(t, wire.IdentityType)
}
