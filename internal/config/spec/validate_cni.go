package spec

import (
	"net/url"
	"strings"
)

func (k *checker) cni(c CNI) {
	checkChoice(k, "cni.type", c.Type, cniTypes)
	if c.ChangeFrom != "" {
		checkChoice(k, "cni.changeFrom", c.ChangeFrom, cniTypes)
	}
	k.variant("cni", string(c.Type), string(CNICilium), c.Cilium != nil)
	k.variant("cni", string(c.Type), string(CNICalico), c.Calico != nil)
	k.variant("cni", string(c.Type), string(CNIFlannel), c.Flannel != nil)
	k.variant("cni", string(c.Type), string(CNIChart), c.Chart != nil)
	for _, preset := range []*Preset{c.Cilium, c.Calico, c.Flannel} {
		if preset != nil && preset.Repository != "" && !strings.HasPrefix(preset.Repository, "oci://") && k.sound("cni") {
			k.webURL("cni."+string(c.Type)+".repository", preset.Repository)
		}
		// Helm also takes a range, down to a lone wildcard.
		if preset != nil && preset.Version != "" && !strings.ContainsAny(preset.Version, "0123456789*xX") && k.sound("cni") {
			k.fail("cni."+string(c.Type)+".version", quote(preset.Version)+" is not a chart's version", "give its number, or leave it out")
		}
		if preset != nil && (preset.ChangePortFrom < 0 || preset.ChangePortFrom > 65535) && k.sound("cni") {
			k.fail("cni."+string(c.Type)+".changePortFrom", "is not a port", "give the port that the tunnels use now, or leave it out")
		}
	}
	if c.Type != CNIChart {
		return
	}
	if c.Chart == nil || c.Chart.Name == "" {
		k.fail("cni.chart.name", "is required, because cni.type is chart", "give a chart in cni.chart.repository, an oci:// reference or a path")
	}
	if c.Chart != nil {
		k.chart("cni.chart", *c.Chart)
	}
}

func (k *checker) chart(path string, chart Chart) {
	if chart.Name == "" {
		k.fail(path+".name", "is required", "give a chart in "+path+".repository, an oci:// reference or a path")
	}
	k.dnsLabel(path+".namespace", chart.Namespace)
	if chart.Repository == "" {
		return
	}
	// The URL stays out of the messages, since it may hold a password.
	if u, err := url.Parse(chart.Repository); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		k.fail(path+".repository", "is not an http or https URL", "give the repository's URL; an oci:// reference goes whole in "+path+".name")
	} else if name := chart.Name; strings.Contains(name, "://") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "/") {
		k.fail(path+".repository", "does not apply, because "+path+".name is a path or a URL", "remove it, or name a chart in the repository")
	}
}
