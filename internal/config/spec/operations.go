package spec

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Delivery says how a node's secrets travel through guestinfo.
type Delivery string

// The deliveries.
const (
	DeliverySealed Delivery = "sealed"
	DeliveryPlain  Delivery = "plain"
)

// Bootstrap governs the time between a VM's power-on and its node being Ready.
type Bootstrap struct {
	// Delivery says how a node's secrets travel through guestinfo. With sealed they are encrypted for a key that the VM
	// makes. With plain they are readable in vCenter until the node has joined, and in its events perhaps for longer; that
	// is for sites where keys set by the guest cannot be read.
	Delivery Delivery `json:"delivery,omitempty" change:"inPlace"`
	// Timeout is how long one node may take to boot, join and be seen to work, 1d at most.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
	// ConcurrentClones is how many workers' VMs are made at a time in all pools together, 1 to 1000. Control planes and
	// balancers do not wait for them.
	ConcurrentClones int `json:"concurrentClones,omitempty" change:"inPlace"`
	// SkipNetworkCheck takes a Ready node's pod network on trust, at a join and in `slipway status`. It is for a cluster
	// whose policies forbid the pod that tries it.
	SkipNetworkCheck bool `json:"skipNetworkCheck,omitempty" change:"inPlace"`
}

// Drain governs how a node is emptied before it is removed.
type Drain struct {
	// Timeout is how long one node's drain may take, 7d at most.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
	// Force deletes the pods that remain at the timeout, whatever their disruption budgets say.
	Force bool `json:"force,omitempty" change:"inPlace"`
}

// Certificates governs the kubeconfig's and the control plane's certificates.
type Certificates struct {
	// Validity is how long new ones last, 1m to 3650d.
	Validity Duration `json:"validity,omitzero" change:"inPlace"`
	// RenewBefore is how long before expiry an update renews them. It is less than Validity.
	RenewBefore Duration `json:"renewBefore,omitzero" change:"inPlace"`
}

// Remediation governs the replacement of unhealthy nodes.
type Remediation struct {
	// NotReadyFor is how long a node must have been NotReady before an update replaces it, 365d at most. It defaults to 10m
	// if the block has another key.
	NotReadyFor Duration `json:"notReadyFor,omitzero" change:"inPlace"`
	// MaxUnhealthy stops the update when more nodes than this are NotReady, since the cause is then
	// unlikely to be the nodes.
	MaxUnhealthy int `json:"maxUnhealthy,omitempty" change:"inPlace"`
	// MaxPerHour is the most machines that `slipway watch` sets out to replace in any hour, 1 to 100. It defaults to 3.
	MaxPerHour int `json:"maxPerHour,omitempty" change:"inPlace"`
}

// RepairRules are what `slipway repair` and `slipway watch` go by: Remediation, with a default for all that is left out.
func (c Cluster) RepairRules() Remediation {
	var rules Remediation
	if c.Remediation != nil {
		rules = *c.Remediation
	}
	rules.NotReadyFor = cmp.Or(rules.NotReadyFor, Duration(10*time.Minute))
	rules.MaxUnhealthy = cmp.Or(rules.MaxUnhealthy, 1)
	rules.MaxPerHour = cmp.Or(rules.MaxPerHour, 3)
	return rules
}

// Restore names the backup to rebuild the control plane from.
type Restore struct {
	// Snapshot is the path of a file that `slipway backup` wrote, or of a copy of an etcd member's database. An encrypted
	// backup may also be named by its URL in a bucket.
	Snapshot string `json:"snapshot" plain:"true" change:"action"`
	// IdentityFile is the path of the age key that opens Snapshot, if that is an encrypted backup.
	IdentityFile string `json:"identityFile,omitempty" plain:"true" change:"action"`
	// SetAside names the control plane VMs that are left, which must be powered off. Each is kept, with no network adapter
	// and under another name.
	SetAside []string `json:"setAside,omitempty" plain:"true" change:"action"`
}

func (k *checker) operations(c Cluster) {
	checkChoice(k, "bootstrap.delivery", c.Bootstrap.Delivery, deliveries)
	k.duration("bootstrap.timeout", c.Bootstrap.Timeout, time.Second, day)
	k.between("bootstrap.concurrentClones", c.Bootstrap.ConcurrentClones, 1, 1000)
	k.duration("drain.timeout", c.Drain.Timeout, time.Second, 7*day)

	validity, renewBefore := c.Certificates.Validity, c.Certificates.RenewBefore
	k.duration("certificates.validity", validity, time.Minute, 3650*day)
	k.duration("certificates.renewBefore", renewBefore, time.Second, 3650*day)
	if renewBefore >= validity && k.sound("certificates") {
		k.conflict("certificates.renewBefore", fmt.Sprintf("%s is not less than certificates.validity (%s), so every update would renew", renewBefore, validity),
			"set it below the validity; a quarter of it is usual")
	}

	if r := c.Remediation; r != nil {
		if r.NotReadyFor == 0 && k.sound("remediation") {
			k.fail("remediation.notReadyFor", "is required in an empty block, which could mean on or off",
				"say how long a node may be NotReady, such as 10m, or leave remediation out")
		}
		k.duration("remediation.notReadyFor", c.RepairRules().NotReadyFor, time.Second, 365*day)
		k.between("remediation.maxUnhealthy", r.MaxUnhealthy, 1, MaxNodes)
		k.between("remediation.maxPerHour", c.RepairRules().MaxPerHour, 1, 100)
	}
	k.window(c.MaintenanceWindow)
	for i, name := range c.Replace {
		k.dnsLabel(k.entry(ReplaceField, i), name)
	}
	k.volumeLoss(c.AllowVolumeLoss)
	if c.Restore != nil && c.Restore.Snapshot == "" {
		k.fail("restore.snapshot", "is required", "give the path of a file that `slipway backup` wrote")
	}
	if c.Restore != nil && c.Restore.Snapshot != "" {
		if _, err := ParseBackupURL(c.Restore.Snapshot); err != nil {
			k.failWith("restore.snapshot", err)
		}
	}
	if c.Restore != nil && c.Bootstrap.Delivery == DeliveryPlain {
		k.conflict("restore", "needs bootstrap.delivery: sealed, because the snapshot and its key are sealed for the guest", "use sealed delivery for the restore")
	}
}

// ReplaceField is the setting that names nodes to replace.
const ReplaceField = "replace"

const (
	// VolumeLossField is the setting that lets an update destroy node-local volumes.
	VolumeLossField = "allowVolumeLoss"
	// VolumeLossVariable takes its place in a destroy, which reads no stack file. Commas part its entries.
	VolumeLossVariable = "SLIPWAY_ALLOW_VOLUME_LOSS"

	poolPrefix = "pool/"
)

// VolumesOf is the entry of allowVolumeLoss for all the volumes of a pool.
func VolumesOf(pool string) string { return poolPrefix + pool }

// VolumeLoss holds the entries of allowVolumeLoss.
type VolumeLoss map[string]bool

// NewVolumeLoss reads the entries.
func NewVolumeLoss(entries []string) VolumeLoss {
	allowed := VolumeLoss{}
	for _, entry := range entries {
		allowed[path.Clean(strings.TrimSpace(entry))] = true
	}
	return allowed
}

// Allows tells whether a volume may go with a machine of a pool.
func (l VolumeLoss) Allows(volume, pool string) bool { return l[volume] || l.AllowsAll(pool) }

// AllowsAll tells whether any volume may.
func (l VolumeLoss) AllowsAll(pool string) bool { return l[VolumesOf(pool)] }

// volumeLoss does not ask that a pool be in the spec, since it may be the one that is being removed.
func (k *checker) volumeLoss(entries []string) {
	for i, entry := range entries {
		mistakes := validation.IsDNS1123Subdomain(entry)
		if pool, isPool := strings.CutPrefix(entry, poolPrefix); isPool {
			mistakes = validation.IsDNS1123Label(pool)
		}
		if len(mistakes) > 0 && !path.IsAbs(entry) {
			k.fail(k.entry(VolumeLossField, i), quote(entry)+" names no volume",
				"give a PersistentVolume's name (not its claim's), a hostPath such as /srv/data, or "+VolumesOf("NAME")+" for all of a pool's")
		}
	}
}
