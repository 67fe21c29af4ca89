package pki

import (
	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// Kubeconfig renders a kubeconfig for one cluster. With a zero user it only says where the cluster is and
// how to recognise it.
func (id Identity) Kubeconfig(cluster, server string, user Pair) ([]byte, error) {
	userName := cluster + "-admin"
	config := clientcmd.Config{
		APIVersion: "v1",
		Kind:       "Config",
		Clusters: []clientcmd.NamedCluster{{
			Name:    cluster,
			Cluster: clientcmd.Cluster{Server: server, CertificateAuthorityData: []byte(id.Kubernetes.Certificate)},
		}},
		Contexts:       []clientcmd.NamedContext{{Name: cluster, Context: clientcmd.Context{Cluster: cluster}}},
		CurrentContext: cluster,
	}
	if user != (Pair{}) {
		config.Contexts[0].Context.AuthInfo = userName
		config.AuthInfos = []clientcmd.NamedAuthInfo{{
			Name:     userName,
			AuthInfo: clientcmd.AuthInfo{ClientCertificateData: []byte(user.Certificate), ClientKeyData: []byte(user.Key)},
		}}
	}
	return yaml.Marshal(config)
}
