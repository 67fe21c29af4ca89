//go:build linux

// Command podnet is the lab's pod network. On each node it configures the CNI bridge plugin with the node's
// pod range, and keeps a route to the range of every other node.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/vishvananda/netlink"
)

const (
	interval   = time.Second
	configPath = "/etc/cni/net.d/10-podnet.conflist"
	// protocol marks our routes, so that stale ones can be told from other people's.
	protocol netlink.RouteProtocol = 201
)

const config = `{
  "cniVersion": "1.0.0",
  "name": "podnet",
  "plugins": [
    {
      "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
      "ipam": {"type": "host-local", "dataDir": "/run/podnet", "ranges": [[{"subnet": %q}]]}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
`

func main() {
	api, err := newAPI()
	if err != nil {
		log.Fatal(err)
	}
	if err := masquerade(os.Getenv("POD_SUBNET")); err != nil {
		log.Fatal(err)
	}
	for ; ; time.Sleep(interval) {
		nodes, err := api.nodes()
		if err == nil {
			err = converge(os.Getenv("NODE_NAME"), nodes)
		}
		if err != nil {
			log.Print(err)
		}
	}
}

// masquerade gives traffic that leaves the pod range the node's address, since nothing outside has a route back.
func masquerade(subnet string) error {
	iptables := func(verb string) ([]byte, error) {
		return exec.Command("iptables", "-t", "nat", verb, "POSTROUTING", "-s", subnet, "!", "-d", subnet, "-j", "MASQUERADE").CombinedOutput()
	}
	if _, err := iptables("--check"); err == nil {
		return nil
	}
	if out, err := iptables("--append"); err != nil {
		return fmt.Errorf("iptables: %w: %s", err, out)
	}
	return nil
}

func converge(self string, nodes []node) error {
	var errs []error
	wanted := map[string]bool{}
	for _, n := range nodes {
		_, pods, err := net.ParseCIDR(n.Spec.PodCIDR)
		switch {
		case err != nil: // not allocated yet
		case n.Metadata.Name == self:
			errs = append(errs, writeConfig(pods))
		case n.address() != nil:
			wanted[pods.String()] = true
			errs = append(errs, netlink.RouteReplace(&netlink.Route{Dst: pods, Gw: n.address(), Protocol: protocol}))
		}
	}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{Protocol: protocol}, netlink.RT_FILTER_PROTOCOL)
	for _, route := range routes {
		if !wanted[route.Dst.String()] {
			errs = append(errs, netlink.RouteDel(&route))
		}
	}
	return errors.Join(append(errs, err)...)
}

func writeConfig(pods *net.IPNet) error {
	content := fmt.Sprintf(config, pods)
	if current, err := os.ReadFile(configPath); err == nil && string(current) == content {
		return nil
	}
	if err := os.WriteFile(configPath+".new", []byte(content), 0o644); err != nil {
		return err
	}
	return os.Rename(configPath+".new", configPath)
}
