package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/policy"
)

// questions are init's flags of text: the name, what is asked for, and the default.
var questions = [][3]string{
	{"stack", "the stack's name"}, {"server", "vCenter's or the host's name"}, {"user", "the account"},
	{"datacenter", "the datacenter"}, {"cluster", "the compute cluster"}, {"datastore", "the datastore"}, {"network", "the port group"},
	{"folder", "the VM folder"}, {"template", "the template"}, {"ova", "the OVA's path or URL"},
	{"kubernetes-version", "the image's version of Kubernetes (such as v1.36.8)"},
	{"subnet", "the nodes' subnet, such as 10.20.0.0/24"}, {"gateway", "the gateway"}, {"dns", "the DNS servers, with commas between them"},
	{"addresses", "the range for the nodes, such as 10.20.0.20-10.20.0.49"}, {"endpoint", "a free address for the API, outside that range"},
	{"endpoint-type", "what holds that address", string(spec.DefaultEndpointType)}, {"pod-network", "the pod network", string(spec.CNIFlannel)},
	{"pod-subnet", "a range for pods that your site does not use, such as 172.20.0.0/16"},
	{"service-subnet", "a range for Services that your site does not use, such as 172.21.0.0/16"},
}

// draft is a cluster as its file has it: in the words that were given, and without defaults.
type draft struct {
	Name              string               `json:"name"`
	KubernetesVersion string               `json:"kubernetesVersion"`
	Protected         bool                 `json:"deletionProtection,omitempty"`
	VCenter           spec.Trust           `json:"vcenter,omitzero"`
	Placement         spec.Placement       `json:"placement"`
	Image             spec.Image           `json:"image"`
	Network           draftNetwork         `json:"network"`
	Endpoint          map[string]string    `json:"endpoint"`
	CNI               spec.CNI             `json:"cni"`
	PodSubnet         string               `json:"podSubnet,omitempty"`
	ServiceSubnet     string               `json:"serviceSubnet,omitempty"`
	ControlPlane      draftPool            `json:"controlPlane"`
	WorkerPools       map[string]draftPool `json:"workerPools"`
}

type draftNetwork struct {
	Name      string   `json:"name"`
	Subnet    string   `json:"subnet"`
	Gateway   string   `json:"gateway"`
	DNS       []string `json:"dns"`
	Addresses []string `json:"addresses"`
}

type draftPool struct {
	Replicas    int  `json:"replicas"`
	Schedulable bool `json:"schedulable,omitempty"`
}

func newInitCommand() *cobra.Command {
	var d draft
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a stack file from what vSphere holds",
		Long: `Write a stack file from what vSphere holds. On a terminal it asks for whatever no flag gives. The file is written
only if it passes the preflight. The password comes from VSPHERE_PASSWORD, or is asked for and stored as a secret.`,
		Args: takesNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := automation.FindProject(dir)
			if err != nil {
				return err
			}
			if err := (&interview{prompt: &prompt{cmd: cmd}}).write(cmd.Context(), project, &d); err != nil {
				return err
			}
			return result(cmd, asJSON, written{File: project.File(d.Name)}, "")
		},
	}
	for _, question := range questions {
		cmd.Flags().StringP(question[0], map[string]string{"stack": "s"}[question[0]], question[2], question[1])
	}
	cmd.Flags().StringVar(&dir, "stack-dir", "", "the directory of the stack files")
	cmd.Flags().StringVar(&d.VCenter.Thumbprint, "thumbprint", "", "that of vCenter's certificate, if this machine does not trust it")
	cmd.Flags().String("secrets-provider", "default", "what encrypts the stack's secrets: default, passphrase, or a key's URL, such as awskms://alias/NAME")
	cmd.Flags().Int("control-planes", 3, "the number of control planes")
	cmd.Flags().Int("workers", 2, "the number of workers")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("template", "ova")
	return cmd
}

func (i *interview) write(ctx context.Context, project automation.Project, d *draft) error {
	d.Name = i.answer("stack", "")
	d.Protected = policy.IsProductionName(d.Name)
	path := project.File(d.Name)
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists; edit it, or choose another name", path)
	}
	secretsProvider := i.cmd.Flag("secrets-provider").Value.String()
	if err := automation.CheckSecretsProvider(secretsProvider); err != nil {
		return fmt.Errorf("--secrets-provider: %w", err)
	}
	config := map[string]string{spec.ServerField: i.answer("server", os.Getenv(spec.ServerVariable)), spec.UserField: i.answer("user", os.Getenv(spec.UserVariable))}
	if i.err == nil && os.Getenv(spec.PasswordVariable) == "" && i.isPossible() {
		config[spec.PasswordField], i.err = i.askSecret("Give the password")
	}
	if i.err != nil {
		return i.err
	}
	if err := i.fill(ctx, config, d); err != nil {
		return err
	}
	if err := i.design(d); err != nil {
		return err
	}
	cluster, err := json.Marshal(d)
	if err != nil {
		return err
	}
	config[stackfile.ClusterKey] = string(cluster)
	report, err := doctor.Examine(ctx, config)
	if err := errors.Join(err, report.Problems.Err()); err != nil {
		return err
	}

	var file struct {
		SecretsProvider string `json:"secretsprovider,omitempty"`
		Config          struct {
			Server  string `json:"vsphere:vsphereServer"`
			User    string `json:"vsphere:user"`
			Cluster draft  `json:"slipway:cluster"`
		} `json:"config"`
	}
	file.Config.Server, file.Config.User, file.Config.Cluster = config[spec.ServerField], config[spec.UserField], *d
	if secretsProvider != "default" {
		file.SecretsProvider = secretsProvider
	}
	text, err := yaml.Marshal(file)
	if err == nil && filepath.Ext(path) == ".json" {
		text, err = json.MarshalIndent(file, "", "  ")
	}
	if err := errors.Join(err, os.MkdirAll(project.StackDir, 0o755)); err != nil {
		return err
	}
	if err := writeNew(path, text); err != nil {
		return err
	}
	if password := config[spec.PasswordField]; password != "" {
		stack, err := automation.Open(ctx, project, d.Name, true)
		if err == nil {
			err = stack.SetSecret(ctx, spec.PasswordField, password)
		}
		if err != nil {
			i.cmd.PrintErrf("warning: the password is not stored, so set %s: %v\n", spec.PasswordVariable, err)
		}
	}
	for _, warning := range report.Warnings {
		i.cmd.PrintErrln("warning:", warning)
	}
	i.cmd.PrintErrf("Wrote %s. Next: slipway up --stack %s\n", path, d.Name)
	return nil
}

// fill asks about the inventory and the network.
func (i *interview) fill(ctx context.Context, config map[string]string, d *draft) error {
	settings, problems := doctor.Connection(config, d.VCenter)
	if err := problems.Err(); err != nil {
		return err
	}
	client := vcenter.New(settings, false)
	// A session that cannot be ended expires by itself.
	defer func() { _ = client.Close(context.WithoutCancel(ctx)) }()
	choices, err := client.Choices(ctx, "")
	if err != nil && strings.Contains(err.Error(), "vcenter.thumbprint") {
		return fmt.Errorf("%w\nThere is no file yet, so give the thumbprint with --thumbprint", err)
	}
	if err == nil && !choices.Standalone {
		d.Placement.Datacenter = i.answer("datacenter", "", choices.Datacenters...)
		choices, err = client.Choices(ctx, d.Placement.Datacenter)
		d.Placement.Cluster = i.answer("cluster", "", choices.Clusters...)
	}
	if err != nil {
		return err
	}
	d.Placement.Datastore, d.Network.Name = i.answer("datastore", "", choices.Datastores...), i.answer("network", "", choices.Networks...)
	if d.Placement.Folder = i.cmd.Flag("folder").Value.String(); len(choices.Folders) > 0 {
		d.Placement.Folder = i.optional("folder", choices.Folders...)
	}
	if i.cmd.Flags().Changed("ova") || len(choices.Templates) == 0 && !i.cmd.Flags().Changed("template") {
		d.Image.OVA = i.answer("ova", "")
	} else {
		d.Image.Template = i.answer("template", "", choices.Templates...)
	}
	list := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	var stated string
	if version, known := choices.Versions[d.Image.Template]; known {
		stated = version.String()
	}
	d.KubernetesVersion, d.Network.Subnet, d.Network.Gateway = i.answer("kubernetes-version", stated), i.answer("subnet", ""), i.answer("gateway", "")
	d.Network.DNS, d.Network.Addresses = list(i.answer("dns", "")), list(i.answer("addresses", ""))
	return i.err
}

// design asks about the cluster itself.
func (i *interview) design(d *draft) error {
	d.Endpoint = map[string]string{
		"host": i.answer("endpoint", ""), "type": i.oneOf("endpoint-type", spec.VirtualEndpointTypes()...),
	}
	d.CNI.Type = spec.CNIType(i.oneOf("pod-network", string(spec.CNIFlannel), string(spec.CNICilium), string(spec.CNICalico)))
	controlPlanes, workers := i.number("control-planes"), i.number("workers")
	d.ControlPlane = draftPool{Replicas: controlPlanes, Schedulable: workers == 0}
	d.WorkerPools = map[string]draftPool{"general": {Replicas: workers}}

	// The default ranges do for a site that does not use them.
	cluster, err := json.Marshal(d)
	if err != nil {
		return err
	}
	_, refusal := spec.Load(cluster)
	subnet := func(flag, field string) string {
		if refusal != nil && strings.Contains(refusal.Error(), field) {
			return i.answer(flag, "")
		}
		return i.cmd.Flag(flag).Value.String()
	}
	d.PodSubnet, d.ServiceSubnet = subnet("pod-subnet", "podSubnet"), subnet("service-subnet", "serviceSubnet")
	return i.err
}
