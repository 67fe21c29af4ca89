//go:build linux

package guest

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// dmi is what VMware's firmware says of a VM. The serial number has the BIOS UUID as it is; product_uuid has
// its first three groups reversed, as on current virtual hardware.
func dmi(id uuid.UUID) map[string]string {
	swapped := id
	slices.Reverse(swapped[0:4])
	slices.Reverse(swapped[4:6])
	slices.Reverse(swapped[6:8])
	return map[string]string{
		"sys_vendor":     "VMware, Inc.",
		"product_name":   "VMware7,1",
		"product_serial": fmt.Sprintf("VMware-% x-% x", id[:8], id[8:]),
		"product_uuid":   swapped.String(),
	}
}
