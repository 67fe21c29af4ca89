package firstboot

import (
	"encoding/base64"
	"fmt"

	"go.yaml.in/yaml/v3"
)

type cloudConfig struct {
	ManageEtcHosts    string    `yaml:"manage_etc_hosts"`
	SSHAuthorizedKeys []string  `yaml:"ssh_authorized_keys,omitempty"`
	BootCommands      []command `yaml:"bootcmd,omitempty"`
	WriteFiles        []file    `yaml:"write_files"`
	RunCommands       []command `yaml:"runcmd"`
	NTP               *ntp      `yaml:"ntp,omitempty"`
}

type ntp struct {
	Enabled bool     `yaml:"enabled"`
	Servers []string `yaml:"servers"`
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

// Userdata has cloud-init install and start the agent.
func (m Machine) Userdata() ([]byte, error) {
	config := cloudConfig{ManageEtcHosts: "localhost", SSHAuthorizedKeys: m.SSHAuthorizedKeys}
	for _, own := range append(m.agentFiles(), File{Path: unitFile, Content: []byte(agentUnit)}) {
		config.WriteFiles = append(config.WriteFiles, file{Path: own.Path, Content: string(own.Content)})
	}
	if len(m.probes()) > 0 {
		config.BootCommands = []command{m.probeCommand()}
	}
	if len(m.Network.NTP) > 0 {
		config.NTP = &ntp{Enabled: true, Servers: m.Network.NTP}
	}
	for _, added := range m.Commands {
		config.RunCommands = append(config.RunCommands, added)
	}
	config.RunCommands = append(config.RunCommands, command{"systemctl", "enable", "--now", "--no-block", unitName})
	for _, added := range m.Files {
		config.WriteFiles = append(config.WriteFiles, file{
			Path: added.Path, Content: base64.StdEncoding.EncodeToString(added.Content), Encoding: "b64",
			Permissions: fmt.Sprintf("%04o", added.permissions()),
		})
	}
	body, err := yaml.Marshal(config)
	return append([]byte("#cloud-config\n"), body...), err
}
