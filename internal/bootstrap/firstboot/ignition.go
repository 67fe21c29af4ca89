package firstboot

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
)

const (
	extensionFile = "/opt/extensions/kubernetes/kubernetes.raw"
	commandsFile  = "/etc/slipway/first-boot"
	// commandsDropIn runs them once, whatever becomes of them, as cloud-init would.
	commandsDropIn = "[Service]\nTimeoutStartSec=30min\nExecStartPre=-/bin/sh " + commandsFile + "\n"
)

// flatcarFiles give stock Flatcar what a template made for Kubernetes has.
var flatcarFiles = []File{
	// A machine is replaced, never updated. Left alone it would also reboot, with no drain.
	{Path: "/etc/flatcar/update.conf", Content: []byte("SERVER=disabled\nREBOOT_STRATEGY=off\n")},
	{Path: "/etc/modules-load.d/kubernetes.conf", Content: []byte("overlay\nbr_netfilter\n")},
	{Path: "/etc/sysctl.d/90-kubernetes.conf", Content: []byte("net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n")},
}

// Ignition renders the machine for Flatcar.
func (m Machine) Ignition() ([]byte, error) {
	agent := types.Unit{Name: unitName, Enabled: new(true), Contents: &agentUnit}
	files := append(m.agentFiles(), File{Path: "/etc/hostname", Content: []byte(m.Name + "\n")})
	files = append(append(files, m.networkFiles()...), flatcarFiles...)
	if len(m.Commands) > 0 {
		script := "#!/bin/sh\nrm " + commandsFile + "\n"
		for _, words := range m.Commands {
			// The first word stays a program even if it looks like an assignment or a keyword.
			script += "(exec " + quoteWords(words) + ")\n"
		}
		files = append(files, File{Path: commandsFile, Content: []byte(script)})
		agent.Dropins = []types.Dropin{{Name: "first-boot.conf", Contents: new(commandsDropIn)}}
	}

	config := types.Config{
		Ignition: types.Ignition{Version: types.MaxVersion.String()},
		// Otherwise whoever can open the console in vCenter has a root shell, and with it the cluster's keys.
		KernelArguments: types.KernelArguments{ShouldNotExist: []types.KernelArgument{"flatcar.autologin"}},
		Systemd: types.Systemd{Units: []types.Unit{
			agent, {Name: "containerd.service", Enabled: new(true)}, {Name: "locksmithd.service", Mask: new(true)},
		}},
	}
	if len(m.probes()) > 0 {
		files = append(files, File{Path: probeFile, Content: []byte(probeScript)})
		config.Systemd.Units = append(config.Systemd.Units, types.Unit{Name: probeUnitName, Enabled: new(true), Contents: new(m.probeUnit())})
	}
	// Ignition refuses a path twice. The later file wins, as it does with cloud-init.
	places := map[string]int{}
	for _, file := range append(files, m.Files...) {
		entry := fileFrom(file.Path, file.permissions(), inline(file.Content))
		if i, taken := places[file.Path]; taken {
			config.Storage.Files[i] = entry
			continue
		}
		places[file.Path], config.Storage.Files = len(config.Storage.Files), append(config.Storage.Files, entry)
	}
	if len(m.SSHAuthorizedKeys) > 0 {
		core := types.PasswdUser{Name: "core"}
		for _, key := range unique(m.SSHAuthorizedKeys) {
			core.SSHAuthorizedKeys = append(core.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
		}
		config.Passwd.Users = []types.PasswdUser{core}
	}
	if m.Image.Extension != nil {
		m.addExtension(&config)
	}

	document, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	// A guest that refuses its configuration stops before anything could report it.
	if _, report, err := ignition.Parse(document); err != nil {
		return nil, fmt.Errorf("the Ignition configuration of %s is not valid: %w\n%s", m.Name, err, report)
	}
	return document, nil
}

func (m Machine) addExtension(config *types.Config) {
	extension := m.Image.Extension
	config.Storage.Files = append(config.Storage.Files, fileFrom(extensionFile, 0o644, types.Resource{
		Source:       new(extension.Source(m.KubernetesVersion)),
		Verification: types.Verification{Hash: new("sha256-" + strings.ToLower(extension.SHA256))},
	}))
	// systemd wants the link named as the extension names itself.
	config.Storage.Links = []types.Link{{
		Node:          types.Node{Path: "/etc/extensions/kubernetes.raw", Overwrite: new(true)},
		LinkEmbedded1: types.LinkEmbedded1{Target: new(extensionFile)},
	}}
	for _, certificate := range unique(certificatesIn(m.TrustedCAs)) {
		config.Ignition.Security.TLS.CertificateAuthorities = append(config.Ignition.Security.TLS.CertificateAuthorities,
			inline([]byte(certificate)))
	}
	// Validation has seen to it that the extension needs no proxy whose URL is a secret.
	if m.Proxy == nil || m.Proxy.HasCredentials() {
		return
	}
	proxy := &config.Ignition.Proxy
	proxy.HTTPSProxy = new(string(m.Proxy.Secure()))
	if m.Proxy.HTTP != "" {
		proxy.HTTPProxy = new(string(m.Proxy.HTTP))
	}
	for _, entry := range m.NoProxy {
		proxy.NoProxy = append(proxy.NoProxy, types.NoProxyItem(entry))
	}
}

// quoteWords quotes every word for sh, which leaves no character with a meaning, not even a leading #.
func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// certificatesIn takes bundles apart. Ignition stops the boot over anything after the last certificate, even a blank line.
func certificatesIn(bundles []string) (certificates []string) {
	for block, rest := pem.Decode([]byte(strings.Join(bundles, "\n"))); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, string(pem.EncodeToMemory(block)))
	}
	return certificates
}

func inline(content []byte) types.Resource {
	return types.Resource{Source: new("data:;base64," + base64.StdEncoding.EncodeToString(content))}
}

func fileFrom(path string, mode uint32, contents types.Resource) types.File {
	return types.File{
		Node:          types.Node{Path: path, Overwrite: new(true)},
		FileEmbedded1: types.FileEmbedded1{Mode: new(int(mode)), Contents: contents},
	}
}

// unique keeps the order. Ignition refuses a list with an entry twice.
func unique(list []string) (kept []string) {
	seen := map[string]bool{}
	for _, entry := range list {
		if !seen[entry] {
			seen[entry], kept = true, append(kept, entry)
		}
	}
	return kept
}
