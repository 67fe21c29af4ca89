package kubeadm

import (
	"fmt"

	"github.com/slipway/slipway/internal/config/spec"
)

// systems has the vSphere cloud controller's words for the guests that can run Kubernetes today. It calls
// the newer guest IDs unknown, and so does Slipway, so that installing it later changes no label.
var systems = map[string]string{
	"ubuntu64Guest":        "ubuntu",
	"vmwarePhoton64Guest":  "photon",
	"coreos64Guest":        "coreos",
	"fedora64Guest":        "fedora",
	"opensuse64Guest":      "opensuse",
	"oracleLinux64Guest":   "oracleLinux",
	"debian10_64Guest":     "debian10",
	"centos7_64Guest":      "centos7",
	"rhel7_64Guest":        "rhel7",
	"sles12_64Guest":       "sles12",
	"genericLinuxGuest":    "linux",
	"other26xLinux64Guest": "linux",
	"other3xLinux64Guest":  "linux",
	"otherLinux64Guest":    "linux",
	"otherGuest64":         "other",
}

// InstanceType is the value of the label node.kubernetes.io/instance-type.
func InstanceType(pool spec.Pool, guestID string) string {
	system, ok := systems[guestID]
	if !ok {
		system = "unknown"
	}
	return fmt.Sprintf("vsphere-vm.cpu-%d.mem-%dgb.os-%s", pool.CPUs, pool.Memory.MiB()/1024, system)
}
