package firstboot

import (
	"context"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// wire joins a guest to a router and a neighbour, in namespaces that have no way out. A test's script runs on the router.
const wire = `set -eu
mount -t tmpfs none /run
ip link add wire address 02:00:00:00:00:01 type bridge
ip link set wire up
ip address add 10.20.0.1/24 dev wire
ip address add fd00:20::1/64 dev wire nodad
plug() {
	ip netns add "$1"
	ip -n "$1" link set lo up
	ip link add "$1" master wire up type veth peer name ens192 address "$2" netns "$1"
}
plug guest 02:00:00:00:00:aa
plug neighbour 02:00:00:00:00:bb
ip -n neighbour link set ens192 up
holds() { ip -n neighbour address add "$@" dev ens192; }
configure() {
	ip -n guest link set ens192 up
	ip -n guest address add 10.20.0.20/24 dev ens192
	ip -n guest address add fd00:20::20/64 dev ens192
	ip -n guest route add default via 10.20.0.1
}
remembers() { ip neighbour replace "$1" lladdr "$2" dev wire nud stale; }
probe() {
	ip netns exec guest bash probe state prod-cp-0-g1 "$1" 'own,e[nt]*,10.20.0.20' own,02:00:00:00:00:aa,fd00:20::20 \
		'virtual,e[nt]*,10.20.0.10' 'gateway,e[nt]*,10.20.0.1'
}
# halts runs a probe that must report a failure and then not end.
halts() {
	probe "$1" &
	until grep -qs 'status boot failed' guestinfo; do kill -0 $!; sleep 0.1; done
	sleep 0.2
	kill -0 $!
}
show() {
	cat guestinfo
	ip -n guest -oneline address show scope global
	ip -n guest route show
	ip neighbour show
}
`

func onWire(t *testing.T, script string) string {
	t.Helper()
	isolated := []string{"--user", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"}
	if exec.CommandContext(t.Context(), "unshare", append(isolated, "ip", "link", "add", "type", "veth")...).Run() != nil {
		envelopetest.Lacking(t, "Linux's namespaces and iproute2")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"probe": probeScript, "guestinfo": "", "vmware-rpctool": "#!/bin/sh\necho \"$1\" >>guestinfo\n",
	} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "unshare", append(isolated, "bash", "-c", wire+script+"\nshow")...)
	command.Dir, command.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestTheProbeOnARealKernel(t *testing.T) {
	const (
		stale     = "remembers 10.20.0.20 02:00:00:00:00:99; remembers fd00:20::20 02:00:00:00:00:99; "
		neighbour = "holds 10.20.0.20/24; remembers 10.20.0.20 02:00:00:00:00:bb; "
		untouched = "10.20.0.20 dev wire lladdr 02:00:00:00:00:bb"
		announced = "10.20.0.20 dev wire lladdr 02:00:00:00:00:aa"
		route     = "default via 10.20.0.1"
	)
	for name, test := range map[string]struct {
		script     string
		want, lack []string
	}{
		"free addresses are kept and announced": {
			stale + "configure; probe configured",
			[]string{"inet 10.20.0.20/24", "inet6 fd00:20::20/64", route, announced, "fd00:20::20 dev wire lladdr 02:00:00:00:00:aa"},
			[]string{"info-set"},
		},
		"before the network, they are announced and left to it": {
			stale + "probe unconfigured", []string{announced}, []string{"info-set", "inet", "RTNETLINK", "Error"},
		},
		"a held address is given up without a word to the router": {
			neighbour + "configure; halts configured", []string{"conflicts 10.20.0.20=02:00:00:00:00:bb\n", untouched}, []string{"inet"},
		},
		"before the network, it is never taken": {
			neighbour + "halts unconfigured", []string{"conflicts 10.20.0.20=02:00:00:00:00:bb\n", untouched}, []string{"inet"},
		},
		"a held IPv6 address": {
			"holds fd00:20::20/64 nodad; configure; halts configured", []string{"conflicts fd00:20::20=02:00:00:00:00:bb\n"},
			[]string{"inet"},
		},
		"a held IPv6 address, before the network": {
			"holds fd00:20::20/64 nodad; halts unconfigured", []string{"conflicts fd00:20::20=02:00:00:00:00:bb\n"}, []string{"inet"},
		},
		"a held virtual address is only reported": {
			"holds 10.20.0.10/24; configure; probe configured", []string{"conflicts 10.20.0.10=02:00:00:00:00:bb\n", route},
			[]string{"failed"},
		},
		"a router that answers for others is no holder": {
			"ip address add 10.20.0.20/24 dev wire; configure; probe configured", []string{route}, []string{"info-set"},
		},
		"a later boot does not give way": {
			"configure; probe configured; holds 10.20.0.20/24; probe configured", []string{route}, []string{"info-set"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := onWire(t, test.script)
			has := func(text string) bool { return strings.Contains(got, text) }
			if slices.ContainsFunc(test.lack, has) || slices.ContainsFunc(test.want, func(text string) bool { return !has(text) }) {
				t.Errorf("want %q and none of %q, got\n%s", test.want, test.lack, got)
			}
		})
	}
}

func TestEveryStaticAddressIsProbedOnItsOwnCard(t *testing.T) {
	m := static(t)
	m.ExtraNetworks = []spec.ExtraNetwork{{Name: "leased"}, {Subnet: netip.MustParsePrefix("10.29.0.0/24")}}
	m.Others, m.Virtual = map[string]netip.Addr{spec.AdapterKey(1): netip.MustParseAddr("10.29.0.20")}, netip.MustParseAddr("10.20.0.10")
	m.MAC = func(adapter int) string { return []string{"a", "b", "c"}[adapter] }
	if got, want := m.probes(), []string{
		"own,a,10.20.0.20", "own,c,10.29.0.20", "virtual,a,10.20.0.10", "gateway,a,10.20.0.1",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (Machine{Network: spec.Network{DHCP: true}}).probes(); got != nil {
		t.Errorf("a machine with a lease asks about %q", got)
	}
}
