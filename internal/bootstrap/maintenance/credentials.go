package maintenance

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/slipway/slipway/internal/bootstrap/containerd"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// Ping does nothing, and shows that the agent answers.
	Ping Verb = "ping"
	// SetSSHKeys replaces the keys that came from sshAuthorizedKeys.
	SetSSHKeys Verb = "ssh-keys"
	// SetRegistries replaces the hosts.toml files that came from registries.
	SetRegistries Verb = "registries"
)

// FirstBootKeysFile has FirstBootKeys. By it SetSSHKeys tells the lines that cloud-init or Ignition wrote for us from the template's.
const FirstBootKeysFile = "/etc/slipway/first-boot-ssh-keys"

// managedComment starts the comment of each line that SetSSHKeys writes.
const managedComment = "slipway-managed"

// FirstBootKeys lists the base64 of each key. That is the one part of a line which cloud-init leaves as it is.
func FirstBootKeys(lines []string) []byte {
	var list []byte
	for _, word := range strings.Fields(strings.Join(lines, " ")) {
		data, err := base64.StdEncoding.DecodeString(word)
		if err == nil {
			_, err = ssh.ParsePublicKey(data)
		}
		if err == nil {
			list = fmt.Appendln(list, word)
		}
	}
	return list
}

// SSHKeysRequest takes lines that have passed validation.
func SSHKeysRequest(lines []string, format spec.Format) Request {
	var keys []byte
	for _, line := range lines {
		key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			continue
		}
		if len(options) > 0 {
			keys = fmt.Appendf(keys, "%s ", strings.Join(options, ","))
		}
		// The comment is one word, since tools that rewrite the file may keep no more of it.
		comment = strings.Join(append([]string{managedComment}, strings.Fields(comment)...), ":")
		keys = fmt.Appendln(keys, key.Type(), base64.StdEncoding.EncodeToString(key.Marshal()), comment)
	}
	files := map[string][]byte{"keys": keys}
	if format == spec.Ignition {
		files["ignition"] = nil
	}
	return Request{Verb: SetSSHKeys, Files: files}
}

// RegistriesRequest holds passwords.
func RegistriesRequest(cluster spec.Cluster, pool spec.Pool) (Request, error) {
	var list []byte
	files := map[string][]byte{}
	for i, registry := range containerd.ManagedRegistries(cluster, pool) {
		hosts, err := containerd.Hosts(registry, cluster.Registries[registry])
		if err != nil {
			return Request{}, err
		}
		files[fmt.Sprintf("hosts-%d", i)], list = hosts, fmt.Appendln(list, registry)
	}
	files["mirrors"] = list
	// A node's first registry may take a restart of containerd.
	return Request{Verb: SetRegistries, Files: files, Timeout: 3 * time.Minute}, nil
}
