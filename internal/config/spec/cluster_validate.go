package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxNames is what a DNS label leaves for the cluster's and the pool's name in <cluster>-<pool>-<slot>-g<generation>.
const maxNames = 49

// validate applies every rule to a defaulted cluster: first those about one value, then those that compare
// the values that passed.
func (k *checker) validate(c Cluster) {
	if len(c.WorkerPools) > MaxPools {
		k.fail("workerPools", fmt.Sprintf("has %d pools, and the limit is %d", len(c.WorkerPools), MaxPools), "merge pools, or split the cluster")
		c.WorkerPools = nil
	}
	k.family = c.family()
	c = k.hosting(c)
	c = k.ipFamily(c)
	k.names(c)
	k.version("kubernetesVersion", c.KubernetesVersion)
	k.inheritable("", c.Placement, c.Image, c.Network)
	k.domains(c)
	k.clusterRanges(c)
	k.sshKeys(c.SSHAuthorizedKeys)
	k.extras("", c.Extras, c.Endpoint)
	k.endpoint(c)

	// A worker pool under the control plane's or the balancers' name has been refused, and would be mistaken for them.
	c.WorkerPools = maps.Clone(c.WorkerPools)
	maps.DeleteFunc(c.WorkerPools, func(name string, _ WorkerPool) bool { return name == ControlPlanePool || c.IsBalancer(name) })
	pools := c.Pools()
	if c.Endpoint.Traits().Hosted {
		pools = c.Workers()
	}
	for _, p := range pools {
		k.pool(c, p)
	}
	k.components(c.ControlPlane)
	k.fitsVersions(c, pools)
	k.hardening(c.ControlPlane)
	k.safeguards(c.ControlPlane)
	k.cni(c.CNI)
	k.addons(c)
	k.restricted(c)
	k.trust(c.VCenter)
	k.cloud(c)
	k.operations(c)
	k.gates(c.Gates)
	k.backups(c)
	k.serviceAccounts(c)
	if c.IAM != nil {
		k.iam(*c.IAM, c.Name)
	}
	c.Endpoint.rules().validatePools(k, c, pools)

	k.overlaps(c, pools)
	k.endpointAddress(c, pools)
	k.capacity(c, pools)
	k.extrasFit(c, pools)
	k.reach(c, pools)
	k.podRanges(c)
}

func (k *checker) names(c Cluster) {
	if c.Name == "" {
		k.fail("name", "is required", "name the cluster, such as prod; every VM's name starts with it")
	}
	k.dnsLabel("name", c.Name)
	if most := maxNames - len(ControlPlanePool); len(c.Name) > most {
		k.fail("name", fmt.Sprintf("has %d characters, which makes node names too long", len(c.Name)), fmt.Sprintf("use at most %d", most))
	}
	for _, name := range slices.Sorted(maps.Keys(c.WorkerPools)) {
		field := child("workerPools", name)
		switch {
		case name == ControlPlanePool:
			k.fail(field, "cp is the control plane's name in node names", "rename the pool")
		case c.IsBalancer(name):
			k.fail(field, "lb is the name of the endpoint type haproxy's VMs", "rename the pool")
		case len(name) > maxNames || len(c.Name)+len(name) > maxNames && k.sound("name"):
			k.conflict(field, fmt.Sprintf("the cluster's and the pool's name have %d characters together, which makes node names too long", len(c.Name)+len(name)),
				fmt.Sprintf("shorten them to %d together", maxNames))
		default:
			k.dnsLabel(field, name)
		}
	}
}

var wordBreaks = regexp.MustCompile(`[ _.]+`)

func (k *checker) dnsLabel(field, name string) {
	remedy := "use at most 63 lower-case letters a to z, digits and inner hyphens"
	if len(validation.IsDNS1123Label(name)) == 0 {
		return
	}
	if clean := strings.Trim(wordBreaks.ReplaceAllString(strings.ToLower(name), "-"), "-"); len(validation.IsDNS1123Label(clean)) == 0 {
		remedy += ", such as " + clean
	}
	k.conflict(field, quote(name)+" is not a name that Kubernetes accepts", remedy)
}

// sshKeys never shows a key, since the commonest mistake is to paste the private one.
func (k *checker) sshKeys(keys []string) {
	for i, key := range keys {
		field := k.entry("sshAuthorizedKeys", i)
		if strings.Contains(key, "PRIVATE KEY") || strings.Contains(key, "PuTTY-User-Key-File") {
			k.fail(field, "is a private key", "use the line in the .pub file, and replace the key pair if this file was shared")
		} else if strings.ContainsAny(strings.TrimSpace(key), "\r\n") {
			k.fail(field, "has several lines", "give each key as one line in its own list entry")
		} else if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil {
			k.fail(field, "is not an SSH public key", "paste the whole line of the .pub file, which starts with a type such as ssh-ed25519")
		}
	}
}
