// Package state reads what a stack's state knows of its clusters.
package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

// ErrExternal says that the cluster's keys are not in the stack.
var ErrExternal = errors.New("is external, and so are its etcd and its keys; back it up where it runs, and get access there")

// ErrNoCluster is the error for a stack that no update has given a cluster.
var ErrNoCluster = errors.New("the stack holds no cluster; run `slipway up` first")

func chooseFrom(names []string) error {
	return fmt.Errorf("the stack holds %s; name one with --cluster", strings.Join(names, " and "))
}

// Cluster is what it takes to reach a cluster.
type Cluster struct {
	Name     string
	Endpoint spec.Endpoint
	Identity pki.Identity
	// URL is the endpoint for people, who may come from another side than Slipway.
	URL string
}

type deployment struct {
	Resources []struct {
		Type    string          `json:"type"`
		Inputs  json.RawMessage `json:"inputs"`
		Outputs json.RawMessage `json:"outputs"`
	} `json:"resources"`
}

// clusterIdentity is wire.IdentityState as an export has it, with a secret as the JSON text of its value.
type clusterIdentity struct {
	wire.IdentityInputs
	Identity struct {
		Plaintext string `json:"plaintext"`
	} `json:"identity"`
}

// Find returns a cluster of an export that shows its secrets. An empty name is the only one whose control plane
// the stack runs, so a pool that was added on its own does not count.
func Find(exported []byte, name string) (Cluster, error) {
	if len(exported) == 0 {
		return Cluster{}, ErrNoCluster
	}
	var state deployment
	if err := json.Unmarshal(exported, &state); err != nil {
		return Cluster{}, fmt.Errorf("reading the stack's state: %w", err)
	}
	var names []string
	var matches []clusterIdentity
	servers, urls := map[string]string{}, map[string]string{}
	for _, resource := range state.Resources {
		if wire.CurrentType(resource.Type) == wire.APIEndpointType {
			var apiEndpoint struct{ Name, Server, URL string }
			if err := json.Unmarshal(resource.Outputs, &apiEndpoint); err != nil {
				return Cluster{}, fmt.Errorf("reading the stack's state: %w", err)
			}
			servers[apiEndpoint.Name], urls[apiEndpoint.Name] = apiEndpoint.Server, apiEndpoint.URL
		}
		if wire.CurrentType(resource.Type) != wire.IdentityType {
			continue
		}
		var a clusterIdentity
		if err := json.Unmarshal(resource.Outputs, &a); err != nil {
			return Cluster{}, fmt.Errorf("reading the stack's state: %w", err)
		}
		names = append(names, a.Name)
		if name == "" || name == a.Name {
			matches = append(matches, a)
		}
	}
	if own := slices.DeleteFunc(slices.Clone(matches), clusterIdentity.isExternal); len(own) > 0 {
		matches = own
	}
	switch {
	case len(names) == 0:
		return Cluster{}, ErrNoCluster
	case len(matches) != 1:
		return Cluster{}, chooseFrom(names)
	}
	match := matches[0]
	cluster, err := match.cluster(cmp.Or(servers[match.Name], match.Server))
	cluster.URL = cmp.Or(urls[match.Name], match.Server)
	return cluster, err
}

func (a clusterIdentity) isExternal() bool { return a.Fixed[wire.ModeField] == wire.ExternalMode }

func (a clusterIdentity) cluster(server string) (Cluster, error) {
	if a.isExternal() {
		return Cluster{}, fmt.Errorf("the control plane of %s %w", a.Name, ErrExternal)
	}
	address, err := url.Parse(server)
	if err != nil || server == "" {
		return Cluster{}, errors.New("the cluster has no endpoint yet; run `slipway up` first")
	}
	var encoded string
	// A failure leaves it empty, which DecodeIdentity reports without quoting a key.
	_ = json.Unmarshal([]byte(a.Identity.Plaintext), &encoded)
	identity, err := pki.DecodeIdentity(encoded)
	if err != nil {
		return Cluster{}, err
	}
	port, err := strconv.Atoi(address.Port())
	return Cluster{Name: a.Name, Endpoint: spec.Endpoint{Host: address.Hostname(), Port: port}, Identity: identity}, err
}
