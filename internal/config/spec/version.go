package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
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
