//go:build linux

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/vishvananda/netlink"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// api makes the one request that podnet needs. client-go would cost every node more than the rest of it.
type api struct {
	client *http.Client
	url    string
}

type node struct {
	Metadata struct{ Name string }
	Spec     struct{ PodCIDRs []string }
	Status   struct {
		Addresses []struct{ Type, Address string }
	}
}

func (n node) address(family int) net.IP {
	for _, a := range n.Status.Addresses {
		if address := net.ParseIP(a.Address); a.Type == "InternalIP" && familyOf(address) == family {
			return address
		}
	}
	return nil
}

func familyOf(address net.IP) int {
	if address.To4() != nil {
		return netlink.FAMILY_V4
	}
	return netlink.FAMILY_V6
}

func newAPI() (*api, error) {
	ca, err := os.ReadFile(serviceAccount + "ca.crt")
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	server := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	return &api{
		client: &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: roots},
			// A connection tried before kube-proxy has written its rules never recovers.
			DialContext: (&net.Dialer{Timeout: time.Second}).DialContext,
		}},
		url: "https://" + server + "/api/v1/nodes?resourceVersion=0", // from the server's cache
	}, nil
}

func (a *api) nodes() ([]node, error) {
	token, err := os.ReadFile(serviceAccount + "token") // kubelet rotates it
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodGet, a.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("list nodes: %s", response.Status)
	}
	var list struct{ Items []node }
	err = json.NewDecoder(response.Body).Decode(&list)
	return list.Items, err
}
