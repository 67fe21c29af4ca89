package firstboot

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
)

var awkwardKeys = []string{
	`command="echo 'hi' \"there\"",no-pty ssh-ed25519 AAAA ada's key: #1`,
	"ssh-ed25519 AAAA $(reboot) `reboot` {{ name }}",
	"ssh-ed25519 AAAA bob\nruncmd:\n  - reboot\n",
}

func static(t *testing.T) Machine {
	t.Helper()
	return Machine{
		Name: "prod-cp-0-g1", Address: netip.MustParseAddr("10.20.0.20"), Network: spectest.Cluster(t).Network, Delivery: spec.DeliverySealed,
	}
}

func render(t *testing.T, document func() ([]byte, error)) []byte {
	t.Helper()
	data, err := document()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMetadata(t *testing.T) {
	for name, machine := range map[string]Machine{
		"static":   static(t),
		"dhcp":     {Name: "prod-general-0-g1", Network: spec.Network{DHCP: true}},
		"dhcp-dns": {Name: "prod-general-0-g1", Network: spec.Network{DHCP: true, DNS: static(t).Network.DNS}},
	} {
		golden.Check(t, "metadata-"+name+".yaml", render(t, machine.Metadata))
	}
}

func TestUserdata(t *testing.T) {
	// The files would otherwise repeat the agent, and change whenever it does.
	defer func(agent, unit, probe string) { Agent, agentUnit, probeScript = agent, unit, probe }(Agent, agentUnit, probeScript)
	probeScript = "the probe\n"
	Agent, agentUnit = "the agent\n", "its unit\n"
	golden.Check(t, "userdata-sealed.yaml", render(t, static(t).Userdata))
	golden.Check(t, "userdata-plain-keys.yaml", render(t, Machine{SSHAuthorizedKeys: awkwardKeys, Delivery: spec.DeliveryPlain}.Userdata))
	golden.Check(t, "userdata-balancer-additions.yaml",
		render(t, Machine{Delivery: spec.DeliverySealed, Balancer: true, Additions: additions()}.Userdata))
}

func TestKeysAndScriptsComeBackByteForByte(t *testing.T) {
	var got struct {
		Keys     []string   `json:"ssh_authorized_keys"`
		Files    []file     `json:"write_files"`
		Commands [][]string `json:"runcmd"`
	}
	if err := yaml.Unmarshal(render(t, Machine{SSHAuthorizedKeys: awkwardKeys}.Userdata), &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Keys, awkwardKeys) || len(got.Commands) != 1 {
		t.Errorf("got the keys %q and the commands %q", got.Keys, got.Commands)
	}
	for _, want := range []file{
		{Path: "/etc/slipway/agent", Content: Agent}, {Path: "/etc/systemd/system/slipway-agent.service", Content: agentUnit},
	} {
		if !slices.Contains(got.Files, want) {
			t.Errorf("%s is missing or changed", want.Path)
		}
	}
}

func TestGuestinfoIsWhatCloudInitDecodes(t *testing.T) {
	machine := static(t)
	keys, err := machine.Guestinfo()
	if err != nil || len(keys) != 4 {
		t.Fatalf("got %d keys, %v", len(keys), err)
	}
	for key, want := range map[string][]byte{
		"guestinfo.metadata": render(t, machine.Metadata), "guestinfo.userdata": render(t, machine.Userdata),
	} {
		unzipper, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(keys[key])))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(unzipper)
		if err != nil || !bytes.Equal(got, want) || keys[key+".encoding"] != "gzip+base64" || len(keys[key]) >= 64<<10 {
			t.Errorf("%s takes %d bytes as %s, and decodes to %s, %v", key, len(keys[key]), keys[key+".encoding"], got, err)
		}
	}
}
