package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Version is a Kubernetes release.
type Version struct {
	Major, Minor, Patch int
	// Build names a vendor's build of the release, such as vmware.1 in v1.36.8+vmware.1.
	Build string
}

// String spells the version as kubeadm and the kubelet report it.
func (v Version) String() string {
	release := fmt.Sprintf("v%d.%d.%d", v.Major, v.Minor, v.Patch)
	if v.Build == "" {
		return release
	}
	return release + "+" + v.Build
}

// ImageTag is the tag that kubeadm gives Kubernetes' own images. A tag cannot hold a plus sign.
func (v Version) ImageTag() string { return strings.ReplaceAll(v.String(), "+", "_") }

// Release is the upstream release that a vendor's build was made from.
func (v Version) Release() Version { return Version{Major: v.Major, Minor: v.Minor, Patch: v.Patch} }

// IsZero reports that no version is stated.
func (v Version) IsZero() bool { return v == Version{} }

// Compare is negative when v is older than other, and positive when it is newer. Builds of one release have no order.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// maxBuild keeps an image's tag within its 128 characters.
const maxBuild = 100

var versionForm = regexp.MustCompile(`^[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?:\+([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?$`)

// ParseVersion reads v1.36.8, 1.36.8 or v1.36.8+vmware.1.
func ParseVersion(text string) (Version, error) {
	match := versionForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || len(match[4]) > maxBuild {
		return Version{}, mistake(quote(text)+" is not a Kubernetes release", "write three numbers, such as v1.36.8, and for a vendor's build its suffix too, as in v1.36.8+vmware.1")
	}
	if match[3] == "" {
		return Version{}, mistake(quote(text)+" has no patch number", fmt.Sprintf("write the version of the template's kubeadm in full, such as v%s.%s.3", match[1], match[2]))
	}
	// The pattern admits only numbers that Atoi reads.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	patch, _ := strconv.Atoi(match[3])
	return Version{Major: major, Minor: minor, Patch: patch, Build: match[4]}, nil
}

// MustVersion is ParseVersion for constants. It panics on a mistake.
func MustVersion(text string) Version {
	v, err := ParseVersion(text)
	if err != nil {
		panic(err)
	}
	return v
}

// MarshalText writes the form that ParseVersion reads.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText calls ParseVersion.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVersion(string(text))
	return err
}

// The minor releases of Kubernetes 1 that Slipway knows. An older one is refused, and a newer one gets a warning.
const (
	OldestMinor = 31
	NewestMinor = 38
)

// Minor is what upstream's kubeadm installs with a minor release of Kubernetes, and how long that gets fixes.
type Minor struct {
	// Etcd has no patch number, which varies with kubeadm's.
	Etcd    EtcdVersion
	CoreDNS Version
	// EndOfLife is the last day of support, as time.DateOnly spells it, so that such dates sort as text.
	EndOfLife string
}

var minors = map[int]Minor{
	31: {etcd35, MustVersion("v1.11.3"), "2025-11-11"},
	32: {etcd35, MustVersion("v1.11.3"), "2026-02-28"},
	33: {etcd35, MustVersion("v1.12.0"), "2026-06-28"},
	34: {etcd36, MustVersion("v1.12.1"), "2026-10-27"},
	35: {etcd36, MustVersion("v1.13.1"), "2027-02-28"},
	36: {etcd36, MustVersion("v1.14.2"), "2027-06-28"},
	37: {etcd37, MustVersion("v1.14.6"), "2027-10-28"},
	38: {etcd37, MustVersion("v1.15.0"), "2028-02-28"},
}

// MinorOf describes a version's minor release, or the nearest that Slipway knows.
func MinorOf(v Version) Minor { return minors[min(max(v.Minor, OldestMinor), NewestMinor)] }

// Today is the clock by which a release is past its end of life. Tests stop it.
var Today = time.Now

// versionWarnings names each version once, at the first field that states it.
func (c Cluster) versionWarnings() (warnings []string) {
	seen := []int{c.KubernetesVersion.Minor}
	warnings = supportWarning("kubernetesVersion", c.KubernetesVersion)
	for _, p := range c.Workers() {
		if !slices.Contains(seen, p.KubernetesVersion.Minor) {
			seen = append(seen, p.KubernetesVersion.Minor)
			warnings = append(warnings, supportWarning(p.Field+".kubernetesVersion", p.KubernetesVersion)...)
		}
	}
	return slices.Concat(warnings, c.etcdWarning(), c.healthCheckWarning())
}

func supportWarning(field string, v Version) []string {
	switch end := MinorOf(v).EndOfLife; {
	case v.Minor > NewestMinor:
		return []string{fmt.Sprintf("%s: this Slipway knows Kubernetes up to 1.%d, and treats 1.%d like that; update Slipway, or try the version on another cluster first",
			field, NewestMinor, v.Minor)}
	case v.Minor >= OldestMinor && Today().UTC().Format(time.DateOnly) > end:
		return []string{fmt.Sprintf("%s: Kubernetes 1.%d reached its end of life on %s, and gets no security fixes from upstream; upgrade, one minor release at a time",
			field, v.Minor, end)}
	}
	return nil
}
