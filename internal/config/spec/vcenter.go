package spec

import (
	"fmt"
	"net/netip"
)

// VCenter says how to reach vCenter.
type VCenter struct {
	Server, User, Password string
	// Insecure skips the check of vCenter's certificate.
	Insecure bool
	// Trust, if set, is used whatever Insecure says.
	Trust Trust
}

// String leaves the password out.
func (v VCenter) String() string { return v.User + " at " + v.Server }

// GoString leaves the password out.
func (v VCenter) GoString() string { return "spec.VCenter(" + v.String() + ")" }

var vCenter = appliance{name: "vCenter", example: "vc.example.test", credentials: "vsphere:user and vsphere:password", paths: []string{"sdk", "ui"}}

// ParseServer reduces a host, a host and port, or a URL of vCenter's API or client to host or host:port.
// Its errors never show the text, which may hold a password.
func ParseServer(text string) (hostport string, err error) { return vCenter.parse(text) }

// CheckVCenter checks vCenter's address against the cluster's ranges. It resolves no name.
func (c Cluster) CheckVCenter(server string) Problems {
	var problems Problems
	hostport, err := ParseServer(server)
	if err != nil {
		problems.AddError(ServerField, err)
		return problems
	}
	host := HostOf(hostport)
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return nil
	}
	// The controller files a thumbprint under the address without its brackets, where it never finds it again.
	if addr.Is6() && c.VCenter.Thumbprint != "" && c.VCenter.CA == "" && c.CloudProvider.HasController() {
		problems.Add("vcenter.thumbprint", "does not work in the vSphere cloud controller when vCenter is named by an IPv6 address",
			"give vCenter's CA as vcenter.ca instead, or its DNS name as "+ServerField)
	}
	for _, r := range c.withDefaults().ranges() {
		if r.subnet.Contains(addr) {
			problems.Add(ServerField, fmt.Sprintf("%s is inside %s", addr, r), r.remedy())
		}
	}
	if list := c.addressPoolOf(addr); list != "" {
		problems.Add(ServerField, fmt.Sprintf("%s is inside %s, so a VM could be given it", addr, list), "split the range around it")
	}
	if host == c.Endpoint.Host && !c.Endpoint.Traits().UsersOwn {
		problems.Add("endpoint.host", host+" is vCenter's address", "use a free address in the control plane's subnet")
	}
	return problems
}
