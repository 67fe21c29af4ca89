package spec

import (
	"net/url"
	"strings"
)

func (k *checker) cni(c CNI) {
	checkChoice(k, "cni.type", c.Type, cniTypes)
	k.variant("cni", string(c.Type), string(CNICilium), c.Cilium != nil)
	k.variant("cni", string(c.Type), string(CNICalico), c.Calico != nil)
	k.variant("cni", string(c.Type), string(CNIFlannel), c.Flannel != nil)
	k.variant("cni", string(c.Type), string(CNIChart), c.Chart != nil)
	if c.Type != CNIChart {
		return
	}
	if c.Chart == nil || c.Chart.Name == "" {
		k.fail("cni.chart.name", "is required, because cni.type is chart", "give a chart in cni.chart.repository, an oci:// reference or a path")
	}
	if c.Chart == nil {
		return
	}
	k.dnsLabel("cni.chart.namespace", c.Chart.Namespace)
	if c.Chart.Repository == "" {
		return
	}
	// The URL stays out of the messages, since it may hold a password.
	if u, err := url.Parse(c.Chart.Repository); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		k.fail("cni.chart.repository", "is not an http or https URL", "give the repository's URL; an oci:// reference goes whole in cni.chart.name")
	} else if name := c.Chart.Name; strings.Contains(name, "://") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") {
		k.fail("cni.chart.repository", "does not apply, because cni.chart.name is a path or a URL", "remove it, or name a chart in the repository")
	}
}
