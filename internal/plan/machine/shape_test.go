package machine

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

// everything sets each optional field that is part of a shape.
func everything(c *spec.Cluster) {
	c.Placement.ResourcePool = "Kube Pool"
	c.Network.DNS = append(c.Network.DNS, netip.MustParseAddr("10.20.0.3"))
	c.SSHAuthorizedKeys = []string{sshKey + " ada", sshKey + " bob"}
	c.Endpoint.ExtraNames = []string{"api.example.test", "10.30.0.1"}
	c.Endpoint.KubeVIP = &spec.KubeVIP{Image: "images.example.test/kube-vip:v1"}
}

// extended sets those that hold files, commands, arguments and issuers.
func extended(c *spec.Cluster) {
	flags := func(name string) spec.Program {
		return spec.Program{Args: map[string]spec.Text{name: "hunter2", "v": "2"}}
	}
	c.Extras = spec.Extras{
		Files:              []spec.File{{Path: "/etc/a", Content: "hunter2"}, {Path: "/etc/b", Mode: "0644"}},
		PreKubeadmCommands: []spec.Text{"login hunter2", "true"}, PostKubeadmCommands: []spec.Text{"logout hunter2"}, Kubelet: flags("a"),
	}
	cp := &c.ControlPlane
	cp.APIServer = spec.Component{Program: flags("b"), Mounts: []spec.Mount{{Path: "/var/log/audit", Writable: true}}}
	cp.ControllerManager = spec.Component{Program: flags("c"), Mounts: []spec.Mount{{Path: "/etc/cloud"}}}
	cp.Scheduler = spec.Component{Program: flags("d"), Mounts: []spec.Mount{{Path: "/etc/scheduler"}}}
	cp.Etcd = flags("e")
	c.Endpoint.KubeVIP = &spec.KubeVIP{LVS: true}
	c.ServiceAccounts = spec.ServiceAccounts{Issuer: "https://new.example.test", AlsoAccept: []string{"https://old.example.test", "https://next.example.test"}}
}

func shapeOf(cluster spec.Cluster, name string) Shape {
	pool, _ := cluster.Pool(name)
	return ShapeOf(cluster, pool, []byte("the key"))
}

func TestWhichChangesNeedANewMachine(t *testing.T) {
	tests := map[string]struct {
		edit                 func(*spec.Cluster)
		controlPlane, worker string
	}{
		"version":          {func(c *spec.Cluster) { c.KubernetesVersion.Patch++ }, "kubernetesVersion", "kubernetesVersion"},
		"one pool's size":  {spectest.Pool("general", func(p *spec.WorkerPool) { p.CPUs, p.Memory = 8, 16*spec.GiB }), "", "cpus memory"},
		"a setting unset":  {func(c *spec.Cluster) { c.SSHAuthorizedKeys = nil }, "sshAuthorizedKeys", "sshAuthorizedKeys"},
		"the API's names":  {func(c *spec.Cluster) { c.Endpoint.ExtraNames[0] = "k8s.example.test" }, "endpoint.extraNames", ""},
		"kube-vip's image": {func(c *spec.Cluster) { c.Endpoint.KubeVIP = nil }, "endpoint.kube-vip.image", ""},
		"kube-vip's lease": {func(c *spec.Cluster) { c.Endpoint.KubeVIP.Lease = spec.Duration(15 * time.Second) }, "endpoint.kube-vip.lease", ""},
		"etcd's tag":       {func(c *spec.Cluster) { c.ControlPlane.EtcdImageTag = "3.6.11-0" }, "etcdImageTag", ""},
		"a vendor's build": {func(c *spec.Cluster) { c.KubernetesVersion.Build = "vmware.1" }, "kubernetesVersion", "kubernetesVersion"},
		"the order of lists": {func(c *spec.Cluster) {
			for _, list := range [][]string{c.SSHAuthorizedKeys, c.Endpoint.ExtraNames} {
				list[0], list[1] = list[1], list[0]
			}
		}, "", ""},
		"what changes in place": {spectest.Pool("general", func(p *spec.WorkerPool) {
			p.Replicas, p.MaxSurge, p.Roles = new(7), new(3), []string{"web"}
			p.Labels, p.Taints = map[string]string{"a": "b"}, []spec.Taint{{Key: "a", Effect: "NoSchedule"}}
		}), "", ""},
		"what no running machine holds": {func(c *spec.Cluster) {
			c.Bootstrap.Delivery, c.CNI.Type, c.DeletionProtection = spec.DeliveryPlain, spec.CNINone, true
			c.Network.Addresses[0], _ = spec.ParseRange("10.20.0.20-10.20.0.99")
		}, "", ""},
	}
	before := spectest.Cluster(t, everything)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			after := spectest.Cluster(t, everything, test.edit)
			for pool, want := range map[string]string{"cp": test.controlPlane, "general": test.worker} {
				if got := strings.Join(shapeOf(after, pool).Changes(shapeOf(before, pool)), " "); got != want {
					t.Errorf("%s: got %q, want %q", pool, got, want)
				}
			}
		})
	}
}

func TestWhichChangesToExtrasNeedANewMachine(t *testing.T) {
	tests := map[string]struct {
		edit                 func(*spec.Cluster)
		controlPlane, worker string
	}{
		"a file's content":        {func(c *spec.Cluster) { c.Files[0].Content += "\n" }, "files", "files"},
		"a file's mode":           {func(c *spec.Cluster) { c.Files[0].Mode = "0640" }, "files", "files"},
		"a file's path":           {func(c *spec.Cluster) { c.Files[0].Path = "/etc/aa" }, "files", "files"},
		"the default mode stated": {func(c *spec.Cluster) { c.Files[0].Mode = "600" }, "", ""},
		"the order of files":      {func(c *spec.Cluster) { slices.Reverse(c.Files) }, "", ""},
		"the order of commands":   {func(c *spec.Cluster) { slices.Reverse(c.PreKubeadmCommands) }, "preKubeadmCommands", "preKubeadmCommands"},
		"where a command ends":    {func(c *spec.Cluster) { c.PreKubeadmCommands = []spec.Text{"login hunter2t", "rue"} }, "preKubeadmCommands", "preKubeadmCommands"},
		"one pool's command":      {spectest.Pool("general", func(p *spec.WorkerPool) { p.PostKubeadmCommands = []spec.Text{"true"} }), "", "postKubeadmCommands"},
		"a kubelet's flag":        {func(c *spec.Cluster) { c.Kubelet.Args["v"] = "3" }, "kubelet.args", "kubelet.args"},
		"etcd's flag":             {func(c *spec.Cluster) { delete(c.ControlPlane.Etcd.Args, "v") }, "etcd.args", ""},
		"a mount made read-only":  {func(c *spec.Cluster) { c.ControlPlane.APIServer.Mounts[0].Writable = false }, "apiServer.mounts", ""},
		"LVS":                     {func(c *spec.Cluster) { c.Endpoint.KubeVIP.LVS = false }, "endpoint.kube-vip.lvs", ""},
		"the order of issuers":    {func(c *spec.Cluster) { slices.Reverse(c.ServiceAccounts.AlsoAccept) }, "", ""},
	}
	before := spectest.Cluster(t, extended)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			after := spectest.Cluster(t, extended, test.edit)
			for pool, want := range map[string]string{"cp": test.controlPlane, "general": test.worker} {
				if got := strings.Join(shapeOf(after, pool).Changes(shapeOf(before, pool)), " "); got != want {
					t.Errorf("%s: got %q, want %q", pool, got, want)
				}
			}
		})
	}
}

func TestEmptyAndDefaultSettingsHaveNoKey(t *testing.T) {
	plain, stated := spectest.Cluster(t), spectest.Cluster(t)
	stated.Extras = spec.Extras{Files: []spec.File{}, PreKubeadmCommands: []spec.Text{}, Kubelet: spec.Program{Args: map[string]spec.Text{}}}
	stated.Endpoint.KubeVIP, stated.ControlPlane.APIServer.Mounts = &spec.KubeVIP{}, []spec.Mount{}
	stated.ServiceAccounts = spec.ServiceAccounts{Issuer: spec.DefaultIssuer, AlsoAccept: []string{spec.DefaultIssuer}}
	for _, pool := range stated.Pools() {
		if got, want := ShapeOf(stated, pool, []byte("another key")), shapeOf(plain, pool.Name); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", pool.Name, got, want)
		}
	}
}

// Whoever reads the mark in vCenter must not be able to test a guess against it.
func TestWhatMayBeSecretIsHiddenUnderTheKey(t *testing.T) {
	cluster := spectest.Cluster(t, extended)
	shape := shapeOf(cluster, "cp")
	want := []string{"apiServer.args", "controllerManager.args", "etcd.args", "files", "kubelet.args", "postKubeadmCommands", "preKubeadmCommands", "scheduler.args"}
	if got := shape.Changes(ShapeOf(cluster, cluster.Pools()[0], []byte("another key"))); !slices.Equal(got, want) {
		t.Errorf("the key changes %v, want %v", got, want)
	}
	for field, value := range shape {
		if strings.Contains(value, "hunter2") {
			t.Errorf("%s is %s", field, value)
		}
	}
}

func TestWhatConcernsOnlyNodesRollsNoBalancer(t *testing.T) {
	upgrade := func(c *spec.Cluster) { c.KubernetesVersion.Patch++ }
	before, after := spectest.Cluster(t, behindHAProxy), spectest.Cluster(t, extended, upgrade, behindHAProxy)
	if got := shapeOf(after, spec.BalancerPool).Changes(shapeOf(before, spec.BalancerPool)); len(got) > 0 {
		t.Errorf("%v changed", got)
	}
}

func behindHAProxy(c *spec.Cluster) { c.Endpoint.Type, c.Endpoint.KubeVIP = spec.EndpointHAProxy, nil }

func TestAShapeTellsItsIssuersWithTheSigningOneFirst(t *testing.T) {
	const a, z = "https://a.example.test", "https://z.example.test"
	for _, test := range []struct {
		accounts spec.ServiceAccounts
		want     []string
	}{
		{spec.ServiceAccounts{}, []string{spec.DefaultIssuer}},
		{spec.ServiceAccounts{AlsoAccept: []string{z, a}}, []string{spec.DefaultIssuer, a, z}},
		{spec.ServiceAccounts{Issuer: z}, []string{z, spec.DefaultIssuer}},
		{spec.ServiceAccounts{Issuer: z, AlsoAccept: []string{z, a}}, []string{z, a, spec.DefaultIssuer}},
	} {
		cluster := spectest.Cluster(t)
		cluster.ServiceAccounts = test.accounts
		if got := shapeOf(cluster, "cp").Issuers(); !slices.Equal(got, test.want) {
			t.Errorf("%+v: got %v, want %v", test.accounts, got, test.want)
		}
	}
}
