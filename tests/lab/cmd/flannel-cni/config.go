package main

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"
)

// networkConfig is the plugin's entry in the node's CNI file.
type networkConfig struct {
	Name       string `json:"name"`
	CNIVersion string `json:"cniVersion"`
	Delegate   struct {
		HairpinMode      bool `json:"hairpinMode"`
		IsDefaultGateway bool `json:"isDefaultGateway"`
	} `json:"delegate"`
}

type bridgeConfig struct {
	Name             string `json:"name"`
	CNIVersion       string `json:"cniVersion"`
	Type             string `json:"type"`
	MTU              int    `json:"mtu"`
	IPMasq           bool   `json:"ipMasq"`
	HairpinMode      bool   `json:"hairpinMode"`
	IsGateway        bool   `json:"isGateway"`
	IsDefaultGateway bool   `json:"isDefaultGateway"`
	IPAM             struct {
		Type   string           `json:"type"`
		Ranges [][]addressRange `json:"ranges"`
		Routes []route          `json:"routes"`
	} `json:"ipam"`
}

type addressRange struct {
	Subnet netip.Prefix `json:"subnet"`
}

type route struct {
	To netip.Prefix `json:"dst"`
}

// bridge configures the bridge plugin from flanneld's lease, which is lines of NAME=value.
func (n networkConfig) bridge(lease string) (bridgeConfig, error) {
	values := map[string]string{}
	for line := range strings.FieldsSeq(lease) {
		name, value, _ := strings.Cut(line, "=")
		values[name] = value
	}
	mtu, err := strconv.Atoi(values["FLANNEL_MTU"])
	config := bridgeConfig{
		Name: n.Name, CNIVersion: n.CNIVersion, Type: "bridge", MTU: mtu,
		IPMasq:      values["FLANNEL_IPMASQ"] != "true", // one of the two has to
		HairpinMode: n.Delegate.HairpinMode, IsGateway: true, IsDefaultGateway: n.Delegate.IsDefaultGateway,
	}
	config.IPAM.Type = "host-local"
	for _, family := range []string{"FLANNEL_", "FLANNEL_IPV6_"} {
		if values[family+"SUBNET"] == "" {
			continue
		}
		subnet, subnetErr := netip.ParsePrefix(values[family+"SUBNET"])
		network, networkErr := netip.ParsePrefix(values[family+"NETWORK"])
		err = errors.Join(err, subnetErr, networkErr)
		config.IPAM.Ranges = append(config.IPAM.Ranges, []addressRange{{subnet.Masked()}})
		config.IPAM.Routes = append(config.IPAM.Routes, route{network})
	}
	if len(config.IPAM.Ranges) == 0 {
		return config, errors.New("it names no subnet")
	}
	return config, err
}
