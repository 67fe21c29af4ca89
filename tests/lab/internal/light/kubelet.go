package light

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	joinTimeout = 3 * time.Minute
	// leaseInterval is three times a kubelet's, and still within the 50 s after which a node counts as lost.
	leaseInterval = 30 * time.Second

	requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
	leases   = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
)

// object is one of Kubernetes', whose own types would bring client-go into the lab.
type object = map[string]any

// kubelet makes the requests by which a real one joins and stays Ready.
type kubelet struct {
	order
	client *http.Client
}

// answer has what is read of any response.
type answer struct {
	Metadata struct{ Name string }
	Status   struct{ Certificate []byte }
}

func join(ctx context.Context, o order) (*kubelet, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	k := &kubelet{order: o}
	k.connect()
	certificate, err := k.bootstrap(ctx)
	if err != nil {
		return nil, err
	}
	k.token = ""
	k.connect(certificate)

	labels := map[string]string{"kubernetes.io/hostname": k.name, "kubernetes.io/os": "linux"}
	for label := range strings.SplitSeq(k.flags["node-labels"], ",") {
		key, value, _ := strings.Cut(label, "=")
		labels[key] = value
	}
	now := time.Now().UTC().Format(time.RFC3339)
	_, err = k.request(ctx, http.MethodPost, "/api/v1/nodes", object{
		"metadata": object{"name": k.name, "labels": labels},
		"spec":     object{"providerID": k.flags["provider-id"], "taints": k.taints},
		"status": object{
			"addresses":  []object{{"type": "InternalIP", "address": k.flags["node-ip"]}},
			"conditions": []object{{"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": now, "lastTransitionTime": now}},
			"nodeInfo":   object{"kubeletVersion": site.Kubernetes},
			"capacity":   object{"cpu": "2", "memory": "4Gi", "pods": "110"},
		},
	})
	if err != nil {
		return nil, err
	}
	_, err = k.request(ctx, http.MethodPost, leases, k.lease())
	return k, err
}

func (k *kubelet) connect(certificates ...tls.Certificate) {
	if k.client != nil {
		k.client.CloseIdleConnections()
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(k.authority)
	k.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: certificates}}}
}

// bootstrap trades the token for a certificate, which the real controller manager approves and signs.
func (k *kubelet) bootstrap(ctx context.Context) (none tls.Certificate, _ error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return none, err
	}
	subject := pkix.Name{CommonName: "system:node:" + k.name, Organization: []string{"system:nodes"}}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject}, key)
	if err != nil {
		return none, err
	}
	made, err := k.request(ctx, http.MethodPost, requests, object{
		"metadata": object{"generateName": "csr-"},
		"spec": object{
			"request":    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request}),
			"signerName": "kubernetes.io/kube-apiserver-client-kubelet", "usages": []string{"digital signature", "client auth"},
		},
	})
	for err == nil && pause(ctx, 200*time.Millisecond) {
		made, err = k.request(ctx, http.MethodGet, requests+"/"+made.Metadata.Name, nil)
		if block, _ := pem.Decode(made.Status.Certificate); block != nil {
			return tls.Certificate{Certificate: [][]byte{block.Bytes}, PrivateKey: key}, nil
		}
	}
	return none, errors.Join(errors.New("no certificate was issued"), err)
}

func (k *kubelet) lease() object {
	return object{
		"metadata": object{"name": k.name},
		"spec":     object{"holderIdentity": k.name, "leaseDurationSeconds": 40, "renewTime": time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")},
	}
}

func (k *kubelet) heartbeat(ctx context.Context) {
	defer k.client.CloseIdleConnections()
	for pause(ctx, leaseInterval) {
		if _, err := k.request(ctx, http.MethodPatch, leases+"/"+k.name, k.lease()); err != nil && ctx.Err() == nil {
			log.Printf("%s: %v", k.name, err)
		}
	}
}

func (k *kubelet) request(ctx context.Context, method, path string, body object) (result answer, err error) {
	var data []byte
	if body != nil {
		data, err = json.Marshal(body)
		if err != nil {
			return result, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, k.server+path, bytes.NewReader(data))
	if err != nil {
		return result, err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	if k.token != "" {
		request.Header.Set("Authorization", "Bearer "+k.token)
	}
	response, err := k.client.Do(request)
	if err != nil {
		return result, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err = io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return result, errors.Join(fmt.Errorf("%s %s: %s: %.300s", method, path, response.Status, data), err)
	}
	return result, json.Unmarshal(data, &result)
}
