// Package vspherecloudtest reads configuration as the cloud controller and the CSI driver do: with the libraries that they
// use, into the keys that they know. Unlike them it refuses an unknown key.
package cloudtest

import (
	"testing"

	"go.yaml.in/yaml/v2"
	"gopkg.in/gcfg.v1"

	"github.com/slipway/slipway/internal/testutil/must"
)

// ControllerConfig is vsphere.conf.
type ControllerConfig struct {
	Global struct {
		SecretsDirectory string `yaml:"secretsDirectory"`
	}
	VCenter map[string]ControllerVCenter
	Nodes   struct {
		Internal    string `yaml:"internalNetworkSubnetCidr"`
		NotInternal string `yaml:"excludeInternalNetworkSubnetCidr"`
		NotExternal string `yaml:"excludeExternalNetworkSubnetCidr"`
	}
}

// ControllerVCenter is one entry of its vcenter.
type ControllerVCenter struct {
	Server      string
	Port        uint
	Datacenters []string
	Insecure    bool   `yaml:"insecureFlag"`
	CAFile      string `yaml:"caFile"`
	Thumbprint  string
	Families    []string `yaml:"ipFamily"`
}

// ReadController fails the test if the controller could not read the file.
func ReadController(t *testing.T, file []byte) (config ControllerConfig) {
	t.Helper()
	must.Succeed(t, yaml.UnmarshalStrict(file, &config))
	return config
}

// CSIConfig is csi-vsphere.conf.
type CSIConfig struct {
	Global struct {
		ClusterID    string `gcfg:"cluster-id"`
		Distribution string `gcfg:"cluster-distribution"`
		CAFile       string `gcfg:"ca-file"`
		Thumbprint   string
	}
	VirtualCenter map[string]*CSIVCenter
	Labels        struct {
		TopologyCategories string `gcfg:"topology-categories"`
	}
}

// CSIVCenter is one of its sections VirtualCenter.
type CSIVCenter struct {
	User, Password, Port, Datacenters string
	Insecure                          bool `gcfg:"insecure-flag"`
}

// ReadCSI fails the test if the driver could not read the file.
func ReadCSI(t *testing.T, file []byte) (config CSIConfig) {
	t.Helper()
	must.Succeed(t, gcfg.ReadStringInto(&config, string(file)))
	return config
}
