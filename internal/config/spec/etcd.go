package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// EtcdTagField is the setting that chooses etcd's version.
const EtcdTagField = "controlPlane.etcdImageTag"

// EtcdVersion is a release of etcd 3. It is zero if it is not known.
type EtcdVersion struct{ Minor, Patch int }

var (
	etcd35 = EtcdVersion{Minor: 5}
	etcd36 = EtcdVersion{Minor: 6}
	etcd37 = EtcdVersion{Minor: 7}
)

func (v EtcdVersion) String() string { return fmt.Sprintf("3.%d.%d", v.Minor, v.Patch) }

// IsZero reports that the version is not known.
func (v EtcdVersion) IsZero() bool { return v == EtcdVersion{} }

// Compare is negative when v is older than other, and positive when it is newer.
func (v EtcdVersion) Compare(other EtcdVersion) int {
	return cmp.Or(cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// ImageTag is the release's tag in Kubernetes' own registry.
func (v EtcdVersion) ImageTag() string { return v.String() + "-0" }

var etcdVersionForm = regexp.MustCompile(`^v?3\.([1-9]\d{0,3})\.(\d{1,4})(?:[-_][\w.-]{1,100})?$`)

// ParseEtcdVersion reads what a member reports, such as 3.6.11, or an image's tag, such as 3.6.11-0 or v3.6.11_vmware.1.
func ParseEtcdVersion(text string) (EtcdVersion, error) {
	match := etcdVersionForm.FindStringSubmatch(text)
	if match == nil {
		return EtcdVersion{}, mistake(quote(text)+" is not a tag of an image with a version of etcd", "write only the tag, such as 3.6.11-0 or v3.6.11_vmware.1; the rest of the image's name follows imageRepository")
	}
	// The pattern admits only numbers that Atoi reads.
	minor, _ := strconv.Atoi(match[1])
	patch, _ := strconv.Atoi(match[2])
	return EtcdVersion{Minor: minor, Patch: patch}, nil
}

// EtcdMinor is the minor release of etcd 3 that a new control plane runs. Under a Kubernetes that is newer than
// Slipway knows, it is not certain, but the least that it can be.
func (c Cluster) EtcdMinor() (minor int, certain bool) {
	if stated, err := ParseEtcdVersion(c.ControlPlane.EtcdImageTag); err == nil {
		return stated.Minor, true
	}
	return MinorOf(c.KubernetesVersion).Etcd.Minor, c.KubernetesVersion.Minor <= NewestMinor
}

// OldestEtcdMinor is the oldest minor release of etcd 3 that takes the flags which this version's kubeadm gives it.
func (v Version) OldestEtcdMinor() int {
	if v.Minor >= 36 {
		return etcd36.Minor
	}
	return etcd35.Minor
}

func (k *checker) etcdTag(c Cluster) {
	tag := c.ControlPlane.EtcdImageTag
	if tag == "" {
		return
	}
	stated, err := ParseEtcdVersion(tag)
	if err != nil {
		k.failWith(EtcdTagField, err)
		return
	}
	kubernetes := c.KubernetesVersion
	own := MinorOf(kubernetes).Etcd
	tooNew := stated.Minor > own.Minor && kubernetes.Minor <= NewestMinor
	if (tooNew || stated.Minor < kubernetes.OldestEtcdMinor()) && k.sound("kubernetesVersion") {
		remedy := fmt.Sprintf("remove it, or use a tag of etcd 3.%d", own.Minor)
		if oldest := kubernetes.OldestEtcdMinor(); oldest < own.Minor {
			remedy += fmt.Sprintf(", or for one step of an upgrade a late patch of 3.%d", own.Minor-1)
		}
		k.fail(EtcdTagField, fmt.Sprintf("etcd 3.%d does not go with Kubernetes 1.%d", stated.Minor, kubernetes.Minor), remedy)
	}
}

// etcdWarning is for a tag that was set for one step of an upgrade, and then forgotten.
func (c Cluster) etcdWarning() []string {
	own := MinorOf(c.KubernetesVersion).Etcd
	if minor, _ := c.EtcdMinor(); minor < own.Minor {
		return []string{fmt.Sprintf("%s: holds etcd at 3.%d, and Kubernetes 1.%d comes with 3.%d; remove it once every control plane runs this tag, and a plan says whether its patch is late enough for that",
			EtcdTagField, minor, c.KubernetesVersion.Minor, own.Minor)}
	}
	return nil
}

const quotaFlag = "quota-backend-bytes"

// EtcdQuotaField is the setting that limits the size of etcd's database.
const EtcdQuotaField = "controlPlane.etcd.args." + quotaFlag

// EtcdQuota is the size in bytes at which a new control plane's etcd takes no more writes, if there is one.
func (c Cluster) EtcdQuota() (bytes int64, limited bool) {
	// etcd reads it in the same way, and takes 0 for its default.
	bytes, _ = strconv.ParseInt(string(c.ControlPlane.Etcd.Args[quotaFlag]), 0, 64)
	if bytes == 0 {
		return 2 << 30, true
	}
	return bytes, bytes > 0
}
