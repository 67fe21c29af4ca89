//go:build linux

// Package cloud is the lab's AWS: moto behind a front that corrects it, and that keeps the load balancers' data
// path and the lab's DNS in step with it.
package cloud

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/nlb"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

// lag is how long registering and deregistering take to reach the traffic. AWS may take minutes.
const lag = 5 * time.Second

// Cloud is one region of one account.
type Cloud struct {
	Site Site

	moto  moto
	plane *nlb.Plane
	names *network.Names
	seed  []Resource
	calls sync.Map

	// mu orders the calls that the front takes part in, so that each sees all that came before.
	mu       sync.Mutex
	held     holdings
	numbers  map[string]byte   // of each balancer that there ever was, for its addresses
	matchers map[string]string // by target group
}

// Start runs moto with the given command line. It must be called in the lab's namespaces.
func Start(dir rundir.Dir, segment *network.Network, command []string) (_ *Cloud, err error) {
	if err := segment.Adopt(site.Deployer, site.VPC, site.Public); err != nil {
		return nil, fmt.Errorf("route AWS's addresses: %w", err)
	}
	if err := writeProfile(dir); err != nil {
		return nil, err
	}
	m, process, err := startMoto(dir, command)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = process.Kill()
		}
	}()
	c := &Cloud{moto: m, plane: nlb.New(lag), names: &segment.Names, numbers: map[string]byte{}, matchers: map[string]string{}}
	c.Site, err = m.plant()
	if err != nil {
		return nil, fmt.Errorf("seed moto: %w", err)
	}
	c.seed, err = c.Resources()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", site.AWS.String())
	if err != nil {
		return nil, err
	}
	go func() { _ = (&http.Server{Handler: c, ReadHeaderTimeout: callTimeout}).Serve(listener) }() // ends with the lab
	return c, nil
}

// writeProfile gives commands a profile.
func writeProfile(dir rundir.Dir) error {
	profile := fmt.Appendf(nil, "[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n", site.Profile, site.AccessKey, site.SecretKey)
	return os.WriteFile(dir.AWSCredentials(), profile, 0o600)
}

// SetRegistrationLag says how long the targets that are registered from now on stay "initial", with no traffic.
func (c *Cloud) SetRegistrationLag(lag time.Duration) { c.plane.SetRegistrationLag(lag) }

// addresses are a balancer's own: the one that clients use, and the one in the VPC that targets see.
func (c *Cloud) addresses(b balancer) (front, private netip.Addr) {
	if c.numbers[b.LoadBalancerArn] == 0 {
		const first, count = 10, 240
		c.numbers[b.LoadBalancerArn] = byte(first + len(c.numbers)%count)
	}
	subnet := subnets[0].cidr
	for i, id := range c.Site.subnets() {
		if len(b.Subnets) > 0 && id == b.Subnets[0] {
			subnet = subnets[i].cidr
		}
	}
	in := func(prefix netip.Prefix) netip.Addr {
		address := prefix.Addr().As4()
		address[3] = c.numbers[b.LoadBalancerArn]
		return netip.AddrFrom4(address)
	}
	if b.Scheme == "internal" {
		return in(subnet), in(subnet)
	}
	return in(site.Public), in(subnet)
}
