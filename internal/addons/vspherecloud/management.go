package vspherecloud

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway/slipway/internal/config/spec"
)

// ControllerAccount is the service account under which a controller runs in the management cluster. It has no right
// there, and the controller's other objects take its name.
func ControllerAccount(cluster spec.Cluster) *corev1.ServiceAccount {
	// The suffix fits a label's value beside the longest name of a cluster.
	account := serviceAccount(cluster.CloudProvider.Management.Namespace, cluster.Name+"-vsphere-cloud")
	account.AutomountServiceAccountToken = new(false)
	return account
}

// Token asks the cluster for a token of ControllerIdentity. Unlike a certificate, it needs no key of the
// cluster's to make, does not expire between updates, and ends when it is deleted.
func Token() *corev1.Secret {
	token := secret(metav1.NamespaceSystem, ControllerName+"-token", nil)
	token.Type, token.Annotations = corev1.SecretTypeServiceAccountToken, map[string]string{corev1.ServiceAccountNameKey: ControllerName}
	return token
}

// Kubeconfig leads where an administrator's does, with the token in place of the administrator.
func Kubeconfig(administrators, token string) (string, error) {
	cluster, ok := currentCluster(administrators)
	if !ok {
		return "", errors.New("the cluster's kubeconfig has no current context with a server")
	}
	if token == "" {
		return "", errors.New("the cluster has issued no token for " + ControllerName + "; its controller manager must run the token controller")
	}
	config, err := clientcmd.Write(clientapi.Config{
		Clusters: map[string]*clientapi.Cluster{
			ControllerName: {Server: cluster.Server, CertificateAuthorityData: cluster.CertificateAuthorityData},
		},
		AuthInfos:      map[string]*clientapi.AuthInfo{ControllerName: {Token: token}},
		Contexts:       map[string]*clientapi.Context{ControllerName: {Cluster: ControllerName, AuthInfo: ControllerName}},
		CurrentContext: ControllerName,
	})
	return string(config), err
}

// CheckManagement refuses text that the Kubernetes plugin would take for a path, or for leave to use whichever
// cluster is at hand. Its error quotes none of it.
func CheckManagement(kubeconfig string) error {
	if _, ok := currentCluster(kubeconfig); ok {
		return nil
	}
	return spec.Problems{{
		Field: spec.ManagementField, Message: "the kubeconfig cannot be read, or has no current context with a server",
		Remedy: "give the output of `kubectl config view --minify --flatten`, not a path or base64",
	}}
}

func currentCluster(kubeconfig string) (*clientapi.Cluster, bool) {
	if spec.CheckKubeconfig(kubeconfig) != nil {
		return nil, false
	}
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return nil, false
	}
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	return cluster, cluster != nil && cluster.Server != ""
}
