package machine

import (
	"crypto/sha256"
	"fmt"
	"net"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// ImageDigest identifies an OVA. If it has a checksum, the same bytes from another URL are the same image.
func ImageDigest(image spec.Image) string {
	if image.SHA256 != "" {
		return digest([]string{strings.ToLower(image.SHA256)})
	}
	return digest([]string{image.OVA})
}

// MAC returns the address of an adapter, counted from 0, of a machine that has several. The first-boot data
// tells adapters apart by it, and is written before vSphere would have chosen one.
func MAC(clusterID, name string, adapter int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", clusterID, name, adapter))
	sum[0] = 0x02 // Locally administered, so outside every range that vCenter hands out.
	return net.HardwareAddr(sum[:6]).String()
}
