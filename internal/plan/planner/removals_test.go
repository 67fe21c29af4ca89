package planner

import (
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

func TestAProtectedPoolGoesOnlyOnceItIsEmpty(t *testing.T) {
	protected := func(c *spec.Cluster) { c.DeletionProtection = true }
	noPools := func(c *spec.Cluster) { c.WorkerPools = nil }
	renamed := func(c *spec.Cluster) { c.WorkerPools = map[string]spec.WorkerPool{"other": c.WorkerPools["general"]} }
	for _, slip := range []edit{noPools, renamed} {
		w := running(t, protected)
		w.edit(slip)
		w.expectRefusal(problem("workerPools.general", "has 2 node(s), and deletionProtection is on", "replicas to 0"))
		w.Cluster.DeletionProtection, w.Edit.WasProtected = false, true
		w.expectRefusal(problem("workerPools.general", "until an update that removes no pool has lifted it", "replicas to 0"))
		w.Edit.WasProtected = false
		w.plan()
	}

	w := running(t, protected)
	w.edit(workers(0))
	w.apply(w.plan())
	w.edit(noPools)
	w.wantChanges()
}

func TestALivePodNetworkIsSwitchedOnlyIfThatIsStated(t *testing.T) {
	preset := func(kind spec.CNIType) spec.CNI { return spec.CNI{Type: kind} }
	chart := func(name, namespace string) spec.CNI {
		return spec.CNI{Type: spec.CNIChart, Chart: &spec.Chart{Name: name, Namespace: namespace}}
	}
	for title, test := range map[string]struct {
		from, to       spec.CNI
		field, message string
	}{
		"removed":                 {preset(spec.CNIFlannel), preset(spec.CNINone), "cni.type", "remove the live pod network, flannel"},
		"its block lost":          {preset(spec.CNIFlannel), preset(spec.CNICilium), "cni.type", "from flannel to cilium"},
		"over the user's own":     {preset(spec.CNINone), preset(spec.CNICilium), "cni.type", "from none to cilium"},
		"another chart":           {chart("antrea", "a"), chart("kube-ovn", "a"), "cni.chart.name", "another chart"},
		"another namespace":       {chart("antrea", "a"), chart("antrea", "b"), "cni.chart.namespace", "uninstall"},
		"unchanged":               {from: preset(spec.CNIFlannel), to: preset(spec.CNIFlannel)},
		"a mirror":                {from: chart("antrea", "a"), to: chart("oci://mirror.test:5000/charts/antrea:2.1.0", "a")},
		"a later archive":         {from: chart("./kube-ovn-v1.12.0.tgz", "a"), to: chart("./charts/kube-ovn-v1.13.0.tgz", "a")},
		"only its type was known": {from: preset(spec.CNIChart), to: chart("antrea", "a")},
		"no earlier update":       {to: preset(spec.CNICilium)},
	} {
		t.Run(title, func(t *testing.T) {
			w := running(t)
			w.Edit = Edit{OldCNI: test.from, NewCNI: test.to}
			if test.field != "" {
				w.Edit.NewCNI.ChangeFrom = spec.CNICalico
				w.expectRefusal(problem(test.field, test.message, "cni.changeFrom to "+string(test.from.Type)))
				w.Edit.NewCNI.ChangeFrom = test.from.Type
			}
			w.plan()
		})
	}
}

func TestAPodNetworkThatNeverWorkedCanBeSwitched(t *testing.T) {
	w := running(t)
	w.Edit = Edit{OldCNI: spec.CNI{Type: spec.CNICilium}, NewCNI: spec.CNI{Type: spec.CNIFlannel}}
	for i := range w.VMs {
		w.VMs[i].Status.Unverified = true
	}
	initNode := &w.vm("prod-cp-0-g1").Status
	initNode.RunsInit, initNode.Unverified = true, false
	w.plan()
	initNode.CertificateExpiry = w.Now.Add(365 * 24 * time.Hour)
	w.expectRefusal(problem("cni.type", "from cilium to flannel", ""))
}
