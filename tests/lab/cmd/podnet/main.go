//go:build linux

// Command podnet is the lab's pod network. On each node it configures the CNI bridge plugin with the node's
// pod ranges, and keeps routes to those of every other node.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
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
      "ipam": {"type": "host-local", "dataDir": "/run/podnet", "ranges": %s}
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
	for subnet := range strings.SplitSeq(os.Getenv("POD_SUBNET"), ",") {
		if err := masquerade(subnet); err != nil {
			log.Fatal(err)
		}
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
	program := "iptables"
	if strings.Contains(subnet, ":") {
		program = "ip6tables"
	}
	iptables := func(verb string) ([]byte, error) {
		return exec.Command(program, "-t", "nat", verb, "POSTROUTING", "-s", subnet, "!", "-d", subnet, "-j", "MASQUERADE").CombinedOutput()
	}
	if _, err := iptables("--check"); err == nil {
		return nil
	}
	if out, err := iptables("--append"); err != nil {
		return fmt.Errorf("iptables: %w: %s", err, out)
	}
	return nil
}

func converge(name string, nodes []node) error {
	i := slices.IndexFunc(nodes, func(n node) bool { return n.Metadata.Name == name })
	if i < 0 || len(nodes[i].Spec.PodCIDRs) == 0 {
		return nil // not allocated yet
	}
	self := nodes[i]
	errs, wanted := []error{writeConfig(self.Spec.PodCIDRs)}, map[string]bool{}
	for _, peer := range slices.Delete(nodes, i, i+1) {
		for _, cidr := range peer.Spec.PodCIDRs {
			if _, pods, err := net.ParseCIDR(cidr); err == nil && peer.address(familyOf(pods.IP)) != nil {
				wanted[pods.String()] = true
				errs = append(errs, reach(self, peer, pods))
			}
		}
	}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_ALL, &netlink.Route{Protocol: protocol}, netlink.RT_FILTER_PROTOCOL)
	for _, route := range routes {
		if !wanted[route.Dst.String()] {
			errs = append(errs, netlink.RouteDel(&route))
		}
	}
	return errors.Join(append(errs, err)...)
}

func reach(self, peer node, pods *net.IPNet) error {
	address := peer.address(familyOf(pods.IP))
	way, err := netlink.RouteGet(address)
	if err != nil {
		return err
	}
	if len(way) > 0 && way[0].Gw != nil {
		return tunnel(self, peer, pods)
	}
	return netlink.RouteReplace(&netlink.Route{Dst: pods, Gw: address, Protocol: protocol})
}

func writeConfig(subnets []string) error {
	var sets [][]map[string]string
	for _, subnet := range subnets {
		sets = append(sets, []map[string]string{{"subnet": subnet}})
	}
	ranges, err := json.Marshal(sets)
	if err != nil {
		return err
	}
	content := fmt.Sprintf(config, ranges)
	if current, err := os.ReadFile(configPath); err == nil && string(current) == content {
		return nil
	}
	if err := os.WriteFile(configPath+".new", []byte(content), 0o644); err != nil {
		return err
	}
	return os.Rename(configPath+".new", configPath)
}
