package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Version is a Kubernetes release.
type Version struct{ Major, Minor, Patch int }

func (v Version) String() string { return fmt.Sprintf("v%d.%d.%d", v.Major, v.Minor, v.Patch) }

// IsZero reports that no version is stated.
func (v Version) IsZero() bool { return v == Version{} }

// Compare is negative when v is older than other, and positive when it is newer.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

var versionForm = regexp.MustCompile(`^[vV]?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?$`)

// ParseVersion reads v1.34.3 or 1.34.3.
func ParseVersion(text string) (Version, error) {
	match := versionForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Version{}, mistake(quote(text)+" is not a Kubernetes release", "write three numbers, such as v1.34.3")
	}
	if match[3] == "" {
		return Version{}, mistake(quote(text)+" has no patch number", fmt.Sprintf("write the version of the template's kubeadm in full, such as v%s.%s.3", match[1], match[2]))
	}
	// The pattern admits only numbers that Atoi reads.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	patch, _ := strconv.Atoi(match[3])
	return Version{major, minor, patch}, nil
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
