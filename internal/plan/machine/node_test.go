package machine

import "testing"

func TestOnlyWhatIsMeantToStayIsMissed(t *testing.T) {
	node := LabelsAndTaints{
		Labels: map[string]string{"tier": "web", "role": "", "own": "x"},
		Taints: []string{"gpu=a:NoSchedule", "own:NoSchedule"},
	}
	for _, c := range []struct {
		key, value string
		has        bool
	}{{"tier", "web", true}, {"role", "", true}, {"tier", "db", false}, {"absent", "", false}} {
		if got := node.HasLabels(map[string]string{c.key: c.value}); got != c.has {
			t.Errorf("%+v: got %t", c, got)
		}
	}
	for taint, has := range map[string]bool{
		"gpu=a:NoSchedule": true, "gpu=b:NoSchedule": false, "gpu=a:NoExecute": false, "db=not-ready:NoSchedule": false,
		"node.cilium.io/agent-not-ready=true:NoExecute": true, "cni.istio.io/not-ready:NoSchedule": true,
	} {
		if got := node.HasTaints([]string{taint}); got != has {
			t.Errorf("%s: got %t", taint, got)
		}
	}
}
