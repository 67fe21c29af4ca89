package pki

import (
	"errors"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// Kubeconfig renders a user's kubeconfig.
func (id Identity) Kubeconfig(cluster, server string, user Pair) ([]byte, error) {
	return yaml.Marshal(id.userConfig(cluster, server, user))
}

func (id Identity) userConfig(cluster, server string, user Pair) clientcmd.Config {
	config, userName := id.clusterConfig(cluster, server), cluster+"-admin"
	config.AuthInfos = []clientcmd.NamedAuthInfo{{
		Name:     userName,
		AuthInfo: clientcmd.AuthInfo{ClientCertificateData: []byte(user.Certificate), ClientKeyData: []byte(user.Key)},
	}}
	config.Contexts = []clientcmd.NamedContext{{Name: cluster, Context: clientcmd.Context{Cluster: cluster, AuthInfo: userName}}}
	config.CurrentContext = cluster
	return config
}

// WithServer points a kubeconfig from Kubeconfig at another server.
func WithServer(kubeconfig, server string) (string, error) {
	var config clientcmd.Config
	// The decoder's error could quote a key.
	if yaml.Unmarshal([]byte(kubeconfig), &config) != nil || len(config.Clusters) != 1 {
		return "", errors.New("the kubeconfig in the stack state is damaged; restore the state from its backup")
	}
	config.Clusters[0].Cluster.Server = server
	data, err := yaml.Marshal(config)
	return string(data), err
}

// Discovery renders a kubeconfig that only says where the cluster is and how to recognise it. kubeadm takes
// one without a user only if its cluster has no name.
func (id Identity) Discovery(server string) ([]byte, error) {
	return yaml.Marshal(id.clusterConfig("", server))
}

func (id Identity) clusterConfig(name, server string) clientcmd.Config {
	return clientcmd.Config{APIVersion: "v1", Kind: "Config", Clusters: []clientcmd.NamedCluster{{
		Name:    name,
		Cluster: clientcmd.Cluster{Server: server, CertificateAuthorityData: []byte(id.Kubernetes.Certificate)},
	}}}
}
