package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	defaultControlPlanes = 3
	defaultWorkers       = 2
)

// addQuestionFlags adds a flag for each question. Its usage is also the question's text.
func addQuestionFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringP("stack", "s", "", "the stack's name")
	flags.String("server", "", "vCenter's or the host's name")
	flags.String("user", "", "the account")
	flags.String("datacenter", "", "the datacenter")
	flags.String("cluster", "", "the compute cluster")
	flags.String("datastore", "", "the datastore")
	flags.String("network", "", "the port group")
	flags.String("folder", "", "the VM folder")
	flags.String("template", "", "the template")
	flags.String("ova", "", "the OVA's path or URL")
	flags.String("kubernetes-version", "", "the image's version of Kubernetes (such as v1.36.8)")
	flags.String("subnet", "", "the nodes' subnet, such as 10.20.0.0/24")
	flags.String("gateway", "", "the gateway")
	flags.String("dns", "", "the DNS servers, with commas between them")
	flags.String("addresses", "", "the range for the nodes, such as 10.20.0.20-10.20.0.49")
	flags.String("endpoint", "", "a free address for the API, outside that range")
	flags.String("endpoint-type", string(spec.DefaultEndpointType), "what holds that address")
	flags.String("pod-network", string(spec.CNIFlannel), "the pod network")
	flags.String("pod-subnet", "", "a range for pods that your site does not use, such as 172.20.0.0/16")
	flags.String("service-subnet", "", "a range for Services that your site does not use, such as 172.21.0.0/16")
	flags.Int("control-planes", defaultControlPlanes, "the number of control planes")
	flags.Int("workers", defaultWorkers, "the number of workers")

	size := spec.Inspect([]byte("{}")).Cluster.ControlPlane
	for _, role := range []string{"control-plane", "worker"} {
		each := "each " + strings.ReplaceAll(role, "-", " ")
		flags.Int(role+"-cpus", size.CPUs, "the CPUs of "+each)
		flags.String(role+"-memory", size.Memory.String(), "the memory of "+each)
		flags.String(role+"-disk", size.Disk.String(), "the disk of "+each)
	}
}

// askAccount returns the stack keys for vCenter.
func (i *interview) askAccount() (map[string]string, error) {
	config, inShell := map[string]string{}, connection.WithEnvironment(spec.VCenter{})
	config[spec.ServerField] = i.answer("server", connection.Server(connection.KeysIn(nil)))
	config[spec.UserField] = i.answer("user", inShell.User)
	if i.err == nil && inShell.Password == "" && i.isPossible() {
		config[spec.PasswordField], i.err = i.askSecret("Give the password")
	}
	return config, i.err
}

// askSite asks about the inventory and the network.
func (i *interview) askSite(ctx context.Context, config map[string]string, d *draft) error {
	client, choices, err := i.signIn(ctx, config, &d.VCenter)
	if err != nil {
		return err
	}
	defer signOut(ctx, client)
	if !choices.Standalone {
		d.Placement.Datacenter = i.answer("datacenter", "", choices.Datacenters...)
		choices, err = client.Choices(ctx, d.Placement.Datacenter)
		if err != nil {
			return err
		}
		d.Placement.Cluster = i.answer("cluster", "", choices.Clusters...)
	}
	d.Placement.Datastore = i.answer("datastore", "", choices.Datastores...)
	d.Network.Name = i.answer("network", "", choices.Networks...)
	d.Placement.Folder = i.given("folder")
	if len(choices.Folders) > 0 {
		d.Placement.Folder = i.optional("folder", choices.Folders...)
	}

	if i.given("ova") != "" || len(choices.Templates) == 0 && i.given("template") == "" {
		d.Image.OVA = i.answer("ova", "")
	} else {
		d.Image.Template = i.answer("template", "", choices.Templates...)
	}
	var stated string
	if version, known := choices.Versions[d.Image.Template]; known {
		stated = version.String()
	}
	d.KubernetesVersion = i.answer("kubernetes-version", stated)

	d.Network.Subnet = i.answer("subnet", "")
	d.Network.Gateway = i.answer("gateway", "")
	d.Network.DNS = i.list("dns")
	d.Network.Addresses = i.list("addresses")
	return i.err
}

// askCluster asks about the cluster itself.
func (i *interview) askCluster(d *draft) error {
	d.Endpoint.Host = i.answer("endpoint", "")
	d.Endpoint.Type = i.oneOf("endpoint-type", spec.VirtualEndpointTypes()...)
	d.CNI.Type = i.oneOf("pod-network", string(spec.CNIFlannel), string(spec.CNICilium), string(spec.CNICalico))
	d.ControlPlane = i.askPool("control-planes", "control-plane")
	workers := i.askPool("workers", "worker")
	d.WorkerPools = map[string]draftPool{"general": workers}
	d.ControlPlane.Schedulable = workers.Replicas == 0

	// The default ranges do for a site that does not use them. They are written out, since they cannot change later.
	settings, err := toJSON(d)
	if err != nil {
		return err
	}
	defaulted := spec.Inspect(settings)
	subnet := func(flag, field, fallback string) string {
		if refusal := defaulted.Problems.Err(); refusal != nil && strings.Contains(refusal.Error(), field) {
			return i.answer(flag, "")
		}
		return cmp.Or(i.given(flag), fallback)
	}
	d.PodSubnet = subnet("pod-subnet", "podSubnet", defaulted.Cluster.PodSubnet.String())
	d.ServiceSubnet = subnet("service-subnet", "serviceSubnet", defaulted.Cluster.ServiceSubnet.String())
	d.Endpoint.Port = defaulted.Cluster.Endpoint.Port
	return i.err
}

func (i *interview) askPool(countFlag, role string) draftPool {
	pool := draftPool{Replicas: i.number(countFlag)}
	if pool.Replicas == 0 {
		return pool
	}
	pool.CPUs = i.number(role + "-cpus")
	pool.Memory = i.optional(role + "-memory")
	pool.Disk = i.optional(role + "-disk")
	return pool
}
