package vcenter

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// Hardening guides set these on a template, and its clones inherit them.
const (
	disableSetInfoSetting = "isolation.tools.setinfo.disable"
	limitSetting          = "tools.setInfo.sizeLimit"
)

const (
	// defaultLimit is vSphere's default, which a restore's batches are cut to fit.
	defaultLimit = 1 << 20
	// leastLimit is the size of one guest RPC message. First-boot data, a payload and the guest's log do not fit in less.
	leastLimit = 64 << 10
)

// setting ignores the key's case, as ESXi does.
func (i image) setting(key string) string {
	for have, value := range i.extraConfig {
		if strings.EqualFold(have, key) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// checkGuestinfo looks for what would keep a guest from reading its first-boot data, or from answering.
func (p *zonePool) checkGuestinfo() {
	setting := p.pool.Image.Setting()
	if p.image.hasTransport && p.pool.Image.Format != spec.Ignition {
		p.warn(p.field(setting) +
			": has a vApp transport, and cloud-init before 25.1 then reads the OVF environment and ignores Slipway's data, " +
			"so that no node starts; unless it has 25.1 or only the VMware datasource, turn its vApp options off, or use it as image.ova")
	}
	// A plain delivery waits for no answer.
	if p.Cluster.Bootstrap.Delivery == spec.DeliveryPlain {
		return
	}
	if muted, _ := strconv.ParseBool(strings.ToLower(p.image.setting(disableSetInfoSetting))); muted {
		p.fail(setting, "sets "+disableSetInfoSetting+", so a guest can publish neither its key nor its progress",
			"remove that from the image's advanced parameters")
	}
	limit, err := strconv.Atoi(p.image.setting(limitSetting))
	if err != nil || limit >= defaultLimit {
		return
	}
	remedy := fmt.Sprintf("set it to vSphere's default, %d, in the image's advanced parameters", defaultLimit)
	p.problems(limit < leastLimit).Add(p.field(setting),
		fmt.Sprintf("sets %s to %d, which a node's guestinfo can outgrow", limitSetting, limit), remedy)
}
