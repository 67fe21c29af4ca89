package spec

import "fmt"

// The supported minor releases of Kubernetes 1.
const (
	OldestMinor = 31
	NewestMinor = 35
)

func (k *checker) version(field string, v Version) {
	switch {
	case v.IsZero():
		k.fail(field, "is required", "state the version of the template's kubeadm, such as v1.36.8")
	case v.Major != 1 || v.Minor < OldestMinor || v.Minor > NewestMinor || v.Patch < 0:
		k.fail(field, v.String()+" is not supported", fmt.Sprintf("use Kubernetes 1.%d to 1.%d", OldestMinor, NewestMinor))
	}
}
