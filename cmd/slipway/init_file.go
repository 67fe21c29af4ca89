package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/stackfile"
)

// draftFile is the stack file that init writes, in the order of its keys and in the words that were given.
type draftFile struct {
	SecretsProvider string `yaml:"secretsprovider,omitempty"`
	Config          struct {
		Server  string `yaml:"vsphere:vsphereServer"`
		User    string `yaml:"vsphere:user"`
		Cluster draft  `yaml:"slipway:cluster"`
	} `yaml:"config"`
}

type draft struct {
	Name              string     `yaml:"name"`
	KubernetesVersion string     `yaml:"kubernetesVersion"`
	Protected         bool       `yaml:"deletionProtection,omitempty"`
	VCenter           draftTrust `yaml:"vcenter,omitempty"`
	Placement         struct {
		Datacenter string `yaml:"datacenter,omitempty"`
		Cluster    string `yaml:"cluster,omitempty"`
		Datastore  string `yaml:"datastore"`
		Folder     string `yaml:"folder,omitempty"`
	} `yaml:"placement"`
	Image struct {
		Template string `yaml:"template,omitempty"`
		OVA      string `yaml:"ova,omitempty"`
	} `yaml:"image"`
	Network struct {
		Name      string   `yaml:"name"`
		Subnet    string   `yaml:"subnet"`
		Gateway   string   `yaml:"gateway"`
		DNS       []string `yaml:"dns"`
		Addresses []string `yaml:"addresses"`
	} `yaml:"network"`
	Endpoint struct {
		Type string `yaml:"type"`
		Host string `yaml:"host"`
		Port int    `yaml:"port,omitempty"`
	} `yaml:"endpoint"`
	CNI struct {
		Type string `yaml:"type"`
	} `yaml:"cni"`
	PodSubnet     string               `yaml:"podSubnet,omitempty"`
	ServiceSubnet string               `yaml:"serviceSubnet,omitempty"`
	ControlPlane  draftPool            `yaml:"controlPlane"`
	WorkerPools   map[string]draftPool `yaml:"workerPools"`
}

type draftTrust struct {
	CA         string `yaml:"ca,omitempty"`
	Thumbprint string `yaml:"thumbprint,omitempty"`
}

type draftPool struct {
	Replicas    int    `yaml:"replicas"`
	CPUs        int    `yaml:"cpus,omitempty"`
	Memory      string `yaml:"memory,omitempty"`
	Disk        string `yaml:"disk,omitempty"`
	Schedulable bool   `yaml:"schedulable,omitempty"`
}

const fileHeader = "yaml-language-server: $schema=https://raw.githubusercontent.com/slipway/slipway/main/docs/stack.schema.json\n" +
	"After an edit, `slipway validate` checks this file and `slipway plan` says what would change."

// comments go above the keys of these names.
var comments = map[string]string{
	"slipway:cluster":    "Every key: https://github.com/slipway/slipway/blob/main/docs/reference.md",
	"kubernetesVersion":  "Must be the version of the image's kubeadm. To upgrade, change both, by one minor version at a time.",
	"deletionProtection": "Refuses a destroy.",
	"thumbprint":         "Changes when vCenter's certificate is renewed. Its authority, as ca, would last longer.",
	"placement":          "Where the VMs go. A change replaces the nodes.",
	"addresses":          "One for each node, and a spare for the control plane and for each pool, which a replacement uses.",
	"endpoint":           "The address of the Kubernetes API. It cannot change later.",
	"cni":                "The pod network. Slipway does not move pods from one to another.",
	"podSubnet":          "These two ranges cannot change later. Your site must not use them.",
	"controlPlane":       "Three control planes survive the loss of one. A change of size replaces them one at a time.",
	"schedulable":        "Lets ordinary pods run on the control planes.",
	"workerPools":        "Each key is a pool of identical workers.",
}

const nameComment = "Starts the name of every VM. It cannot change later."

func addComments(node *yaml.Node, parent string) {
	if node.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		key.HeadComment = comments[key.Value]
		if key.Value == "name" && parent == stackfile.ClusterKey {
			key.HeadComment = nameComment
		}
		addComments(pair[1], key.Value)
	}
}

func (f draftFile) toYAML() ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(f); err != nil {
		return nil, err
	}
	addComments(&root, "")
	root.Content[0].HeadComment = fileHeader
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&root), encoder.Close())
	return text.Bytes(), err
}

// toJSON is how a program gets a draft, and how a project whose files are JSON stores it.
func toJSON[T any](value T) ([]byte, error) {
	text, err := yaml.Marshal(value)
	if err != nil {
		return nil, err
	}
	return sigsyaml.YAMLToJSON(text)
}

func (f draftFile) write(path string) error {
	text, err := f.toYAML()
	if filepath.Ext(path) == ".json" {
		text, err = toJSON(f)
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return writeNew(path, text)
}
