package autoscaler

import (
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/slipway/slipway/internal/config/spec"
)

// allocatable takes off what the kubelet's flags reserve. It skips an entry that does not parse, with which no kubelet starts.
func allocatable(capacity corev1.ResourceList, kubelet spec.Program) corev1.ResourceList {
	left := capacity.DeepCopy()
	take := func(name corev1.ResourceName, text string) {
		have, found := left[name]
		amount, valid := parseAmount(text, capacity[name])
		if !found || !valid {
			return
		}
		have.Sub(amount)
		if have.Sign() < 0 {
			have.Set(0)
		}
		left[name] = have
	}
	for _, flag := range []string{"kube-reserved", "system-reserved"} {
		for name, amount := range pairs(kubelet.Args[flag], "=") {
			take(corev1.ResourceName(name), amount)
		}
	}
	thresholds := hardThresholds(kubelet)
	take(corev1.ResourceMemory, thresholds["memory.available"])
	take(corev1.ResourceEphemeralStorage, thresholds["nodefs.available"])
	return left
}

// hardThresholds adds the user's to the kubelet's own, as a node's configuration does. An empty list turns all off.
func hardThresholds(kubelet spec.Program) map[string]string {
	list, stated := kubelet.Args["eviction-hard"]
	if stated && list == "" {
		return nil
	}
	thresholds := map[string]string{"memory.available": "100Mi", "nodefs.available": "10%"}
	maps.Copy(thresholds, pairs(list, "<"))
	return thresholds
}

func pairs(list spec.Text, separator string) map[string]string {
	values := map[string]string{}
	for _, entry := range spec.Entries(string(list)) {
		key, value, _ := strings.Cut(entry, separator)
		values[key] = value
	}
	return values
}

// parseAmount reads a quantity, or a percentage of the whole.
func parseAmount(text string, whole resource.Quantity) (resource.Quantity, bool) {
	if number, isPercentage := strings.CutSuffix(text, "%"); isPercentage {
		percent, err := strconv.ParseFloat(number, 64)
		// To the kubelet, 100% turns a threshold off.
		valid := err == nil && percent >= 0 && percent < 100
		return *resource.NewQuantity(int64(float64(whole.Value())*percent/100), whole.Format), valid
	}
	// An exponent such as 1e999999999 would take the arithmetic minutes.
	if strings.ContainsAny(text, "eE") {
		number, err := strconv.ParseFloat(text, 64)
		return *resource.NewQuantity(int64(min(number, 1e18)), whole.Format), err == nil && number >= 0
	}
	amount, err := resource.ParseQuantity(text)
	return amount, err == nil && amount.Sign() >= 0
}
