// Package containerd renders how a node's runtime reaches registries.
package containerd

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/slipway/slipway/internal/config/spec"
)

// Directory holds a directory for each registry.
const Directory = "/etc/containerd/certs.d"

// HostsFile is where Hosts goes.
func HostsFile(registry string) string { return Directory + "/" + registry + "/hosts.toml" }

// AuthorityFile is where the registry's CA goes.
func AuthorityFile(registry string) string { return Directory + "/" + registry + "/ca.crt" }

type host struct {
	Capabilities []string          `toml:"capabilities"`
	CA           string            `toml:"ca,omitempty"`
	OverridePath bool              `toml:"override_path,omitempty"`
	Header       map[string]string `toml:"header,omitempty"`
}

type hosts struct {
	Server string `toml:"server"`
	host
	Hosts map[string]host `toml:"host"`
}

// Hosts renders one registry's settings. A mirror is also its server, so that no pull falls back on the Internet.
func Hosts(registry string, settings spec.Registry) ([]byte, error) {
	if registry == "docker.io" {
		settings.Mirror = cmp.Or(settings.Mirror, "https://registry-1.docker.io")
	}
	server, err := url.Parse(strings.TrimSuffix(cmp.Or(settings.Mirror, "https://"+registry), "/"))
	if err != nil {
		return nil, err
	}
	h := host{Capabilities: []string{"pull", "resolve"}, OverridePath: server.Path != ""}
	if settings.CA != "" {
		h.CA = AuthorityFile(registry)
	}
	if settings.Username != "" {
		h.Header = map[string]string{
			"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(settings.Username+":"+string(settings.Password))),
		}
	}
	// containerd 1.6 refuses a file with no host.
	return toml.Marshal(hosts{Server: server.String(), host: h, Hosts: map[string]host{server.String(): h}})
}
