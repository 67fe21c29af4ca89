package payload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	proxyFile = "/etc/slipway/proxy.env"

	runtimeDropInFile = "/etc/systemd/system/containerd.service.d/slipway.conf"
	// Flatcar's unit finds its configuration through that variable. Others ignore it.
	runtimeDropIn = "[Service]\nEnvironmentFile=-" + proxyFile + "\nEnvironment=CONTAINERD_CONFIG=/etc/containerd/config.toml\n"
)

// inDoubleQuotes is the one quoting that both sh and systemd's EnvironmentFile read.
var inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// wayOut returns the script's files that let any machine reach the outside: its proxy and its authorities.
func wayOut(cluster spec.Cluster) (files []file) {
	for i, certificate := range cluster.TrustedCAs {
		files = append(files, secret(fmt.Sprintf("authority-%d", i), certificate+"\n"))
	}
	if cluster.Proxy != nil {
		files = append(files, secret("proxy.env", proxyEnvironment(cluster)))
	}
	return files
}

func proxyEnvironment(cluster spec.Cluster) string {
	var text strings.Builder
	for _, variable := range [][2]string{
		{"http_proxy", string(cluster.Proxy.HTTP)}, {"https_proxy", string(cluster.Proxy.Secure())},
		{"no_proxy", strings.Join(cluster.NoProxy(), ",")},
	} {
		// Programs disagree on the case.
		for _, name := range []string{variable[0], strings.ToUpper(variable[0])} {
			fmt.Fprintf(&text, "%s=\"%s\"\n", name, inDoubleQuotes.Replace(variable[1]))
		}
	}
	return text.String()
}

// changesRuntime tells whether containerd must start again with other settings than the template's.
func changesRuntime(cluster spec.Cluster) bool {
	return cluster.Proxy != nil || len(cluster.TrustedCAs)+len(cluster.Registries) > 0 || cluster.ImageRepository != ""
}

// registryList is the file by which the script knows whose hosts.toml it installs.
func registryList(cluster spec.Cluster, pool spec.Pool) file {
	var list strings.Builder
	for _, registry := range containerd.ManagedRegistries(cluster, pool) {
		list.WriteString(registry + "\n")
	}
	return secret("mirrors", list.String())
}

// firstBootKeys lets the maintenance agent remove them later.
func firstBootKeys(cluster spec.Cluster) []file {
	if len(cluster.SSHAuthorizedKeys) == 0 {
		return nil
	}
	return []file{{maintenance.FirstBootKeysFile, 0o600, maintenance.FirstBootKeys(cluster.SSHAuthorizedKeys)}}
}

func runtimeFiles(cluster spec.Cluster) (files []file, err error) {
	if !changesRuntime(cluster) {
		return nil, nil
	}
	files = []file{{runtimeDropInFile, 0o644, []byte(runtimeDropIn)}}
	if cluster.Proxy != nil {
		files = append(files, secret(proxyFile, proxyEnvironment(cluster)))
	}
	for _, name := range slices.Sorted(maps.Keys(cluster.Registries)) {
		registry := cluster.Registries[name]
		hosts, err := containerd.Hosts(name, registry)
		if err != nil {
			return nil, err
		}
		files = append(files, file{containerd.HostsFile(name), 0o600, hosts})
		if registry.CA != "" {
			files = append(files, file{containerd.AuthorityFile(name), 0o644, []byte(registry.CA + "\n")})
		}
	}
	return files, nil
}
