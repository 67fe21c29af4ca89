package machine

import (
	"crypto/sha256"
	"fmt"
	"net"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// ImageDigest stands for an OVA. With a checksum, the same bytes from another place are the same image.
func ImageDigest(image spec.Image) string {
	if image.SHA256 != "" {
		return digest([]string{strings.ToLower(image.SHA256)})
	}
	return digest([]string{image.OVA})
}

// MAC is the address of an adapter of a machine that has several, which the guest must tell apart before vSphere
// would have chosen any. The first adapter is 0.
func MAC(clusterID, name string, adapter int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", clusterID, name, adapter))
	sum[0] = 0x02 // Locally administered, so outside every range that vCenter hands out.
	return net.HardwareAddr(sum[:6]).String()
}
