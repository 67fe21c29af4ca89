// Package firstboot renders what a VM is made with: its name, its network and the boot agent. None of it is
// secret or depends on the cluster, so every VM can boot before the cluster exists.
package firstboot

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/netip"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/spec"
)

var (
	// Agent is the script that speaks the protocol of package guest.
	//go:embed agent.sh
	Agent string
	//go:embed agent.service
	agentUnit string
)

// Machine describes one first boot.
type Machine struct {
	Name string
	// Address is zero under DHCP.
	Address           netip.Addr
	Network           spec.Network
	SSHAuthorizedKeys []string
	Delivery          spec.Delivery
	// Balancer marks a machine that needs no kubeadm.
	Balancer bool
	Additions
}

// Guestinfo returns the keys that cloud-init's VMware datasource reads.
func (m Machine) Guestinfo() (map[string]string, error) {
	keys := map[string]string{}
	for key, render := range map[string]func() ([]byte, error){"guestinfo.metadata": m.Metadata, "guestinfo.userdata": m.Userdata} {
		document, err := render()
		if err != nil {
			return nil, err
		}
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		if _, err := zipper.Write(document); err != nil {
			return nil, err
		}
		if err := zipper.Close(); err != nil {
			return nil, err
		}
		keys[key] = base64.StdEncoding.EncodeToString(packed.Bytes())
		keys[key+".encoding"] = "gzip+base64"
	}
	return keys, nil
}

type cloudConfig struct {
	ManageEtcHosts    string    `yaml:"manage_etc_hosts"`
	SSHAuthorizedKeys []string  `yaml:"ssh_authorized_keys,omitempty"`
	WriteFiles        []file    `yaml:"write_files"`
	RunCommands       []command `yaml:"runcmd"`
}

// command is a program and its arguments.
type command []string

// MarshalYAML quotes every word. cloud-init reads YAML 1.1, and drops the whole document over a bare = or <<.
func (c command) MarshalYAML() (any, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, word := range c {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: word})
	}
	return list, nil
}

type file struct {
	Path        string `yaml:"path"`
	Content     string `yaml:"content"`
	Encoding    string `yaml:"encoding,omitempty"`
	Permissions string `yaml:"permissions,omitempty"`
}

// Userdata installs and starts the agent.
func (m Machine) Userdata() ([]byte, error) {
	environment := "DELIVERY=" + string(m.Delivery) + "\n"
	if m.Balancer {
		environment += "ROLE=balancer\n"
	}
	config := cloudConfig{
		ManageEtcHosts:    "localhost",
		SSHAuthorizedKeys: m.SSHAuthorizedKeys,
		WriteFiles: []file{
			{Path: "/etc/slipway/agent", Content: Agent},
			{Path: "/etc/slipway/agent.env", Content: environment},
			{Path: unitFile, Content: agentUnit},
		},
	}
	for _, added := range m.Commands {
		config.RunCommands = append(config.RunCommands, added)
	}
	config.RunCommands = append(config.RunCommands, command{"systemctl", "enable", "--now", "--no-block", "slipway-agent.service"})
	for _, added := range m.Files {
		config.WriteFiles = append(config.WriteFiles, file{
			Path: added.Path, Content: base64.StdEncoding.EncodeToString(added.Content), Encoding: "b64",
			Permissions: fmt.Sprintf("%04o", added.permissions()),
		})
	}
	body, err := yaml.Marshal(config)
	return append([]byte("#cloud-config\n"), body...), err
}
