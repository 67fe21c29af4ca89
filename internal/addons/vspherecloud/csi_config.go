package vspherecloud

import (
	"fmt"
	"strconv"
	"strings"
)

const csiConfigKey = "csi-vsphere.conf"

// gcfgEscapes are all that the driver's parser, gcfg, knows. Go's own quoting has more, which it refuses.
var gcfgEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

// gcfgFile writes gcfg's syntax, for which that library has no encoder.
type gcfgFile []byte

func (f *gcfgFile) section(name, subsection string) {
	if subsection != "" {
		name += ` "` + gcfgEscapes.Replace(subsection) + `"`
	}
	*f = fmt.Appendf(*f, "[%s]\n", name)
}

// set leaves an empty value out.
func (f *gcfgFile) set(key, value string) {
	if value != "" {
		*f = fmt.Appendf(*f, "%s = \"%s\"\n", key, gcfgEscapes.Replace(value))
	}
}

func (s Setup) csiConfig() []byte {
	var f gcfgFile
	v, csi := s.vCenter(), s.Cluster.CSI

	f.section("Global", "")
	// vCenter files volumes under it, so it is the ID, which no later cluster of the same name has.
	f.set("cluster-id", s.ClusterID)
	f.set("cluster-distribution", "Slipway")
	// One path through the driver reads these two from here alone.
	f.set("ca-file", v.caFile)
	f.set("thumbprint", v.thumbprint)

	f.section("VirtualCenter", v.host)
	f.set("port", strconv.Itoa(v.port))
	f.set("insecure-flag", strconv.FormatBool(v.insecure))
	f.set("user", csi.User)
	f.set("password", string(csi.Password))
	f.set("datacenters", strings.Join(s.Cluster.Datacenters(), ","))

	if len(csi.TopologyCategories) > 0 {
		f.section("Labels", "")
		f.set("topology-categories", strings.Join(csi.TopologyCategories, ","))
	}
	return f
}
