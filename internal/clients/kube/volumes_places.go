package kube

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
)

// nodeKey matches the labels that drivers give each node, such as topology.topolvm.io/node and openebs.io/nodeid.
// Counting the nodes that a label selects would not do: a zone may have just one.
var nodeKey = regexp.MustCompile(`(?i)[./-](node|node-?name|node-?id|hostname)$`)

// places works out which of the nodes that go hold a PersistentVolume.
type places struct {
	going map[string]bool
	nodes map[string]place
	// byLabel has the nodes by each of their labels that matches nodeKey, as key=value.
	byLabel map[string][]string
	// mounted has, by claim, the nodes of its pods.
	mounted map[string][]string
	// admitted remembers the nodes that go and that an affinity admits, since many volumes share one.
	admitted map[string][]string
}

type place struct {
	labels map[string]string
	// serves says that a copy there can be counted on.
	serves bool
	// reserved marks a control plane that takes no ordinary pods.
	reserved bool
}

func newPlaces(going []string) *places {
	p := &places{
		going: map[string]bool{}, nodes: map[string]place{},
		byLabel: map[string][]string{}, mounted: map[string][]string{}, admitted: map[string][]string{},
	}
	for _, name := range going {
		p.going[name] = true
	}
	return p
}

func (p *places) addNode(node *corev1.Node) {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	p.nodes[node.Name] = place{
		labels: node.Labels,
		// Two nodes that are drained side by side must not count on each other.
		serves:   ready && !node.Spec.Unschedulable,
		reserved: slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == kubeadm.ControlPlaneRole }),
	}
	for key, value := range node.Labels {
		if nodeKey.MatchString(key) {
			p.byLabel[key+"="+value] = append(p.byLabel[key+"="+value], node.Name)
		}
	}
}

func (p *places) addPod(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && pod.Spec.NodeName != "" {
			claim := pod.Namespace + "/" + source.ClaimName
			p.mounted[claim] = append(p.mounted[claim], pod.Spec.NodeName)
		}
	}
}

// holders returns the nodes that go and would take a volume's data with them.
func (p *places) holders(volume *corev1.PersistentVolume) (nodes []string, unsure bool) {
	named, names := p.named(volume)
	mounted := p.mounted[claimOf(volume)]
	switch {
	case p.followsPods(volume) && len(mounted) > 0:
		return p.thoseGoing(mounted), false
	case p.followsPods(volume) && names:
		return p.thoseGoing(named), true
	case p.followsPods(volume), isReplicated(volume) && !names:
		return p.admittedBy(volume), true
	// A driver that names several nodes has a copy on each.
	case slices.ContainsFunc(named, func(name string) bool { return !p.going[name] && p.nodes[name].serves }):
		return nil, false
	}
	return p.thoseGoing(named), false
}

// followsPods tells whether a volume is a directory that more than one node could have.
func (p *places) followsPods(volume *corev1.PersistentVolume) bool {
	named, names := p.named(volume)
	return isDirectory(volume) && (!names || len(named) > 1)
}

// named returns the nodes that a volume's affinity lists one by one. names says that it is of that kind, even if they are gone.
func (p *places) named(volume *corev1.PersistentVolume) (nodes []string, names bool) {
	for _, term := range termsOf(volume) {
		for _, rule := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if rule.Operator != corev1.NodeSelectorOpIn {
				continue
			}
			names = names || rule.Key == metav1.ObjectNameField || nodeKey.MatchString(rule.Key)
			for _, value := range rule.Values {
				nodes = append(nodes, p.byLabel[rule.Key+"="+value]...)
				if _, isNode := p.nodes[value]; isNode || p.going[value] {
					nodes, names = append(nodes, value), true
				}
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), names
}

func (p *places) thoseGoing(nodes []string) []string {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return !p.going[name] })
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// admittedBy returns the nodes that go and on which a volume could have been used. Nothing rules out one with no Node.
func (p *places) admittedBy(volume *corev1.PersistentVolume) []string {
	key, terms := volume.Spec.NodeAffinity.String(), termsOf(volume)
	if _, known := p.admitted[key]; !known {
		p.admitted[key] = slices.DeleteFunc(slices.Sorted(maps.Keys(p.going)), func(name string) bool {
			node, registered := p.nodes[name]
			if len(terms) == 0 {
				return node.reserved
			}
			return registered && !slices.ContainsFunc(terms, node.fits)
		})
	}
	return p.admitted[key]
}

// fits takes a comparison of numbers, and a rule about a field, to hold.
func (n place) fits(term corev1.NodeSelectorTerm) bool {
	return !slices.ContainsFunc(term.MatchExpressions, func(rule corev1.NodeSelectorRequirement) bool {
		value, has := n.labels[rule.Key]
		switch listed := has && slices.Contains(rule.Values, value); rule.Operator {
		case corev1.NodeSelectorOpIn:
			return !listed
		case corev1.NodeSelectorOpNotIn:
			return listed
		case corev1.NodeSelectorOpDoesNotExist:
			return has
		default:
			return !has
		}
	})
}

func termsOf(volume *corev1.PersistentVolume) []corev1.NodeSelectorTerm {
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		return affinity.Required.NodeSelectorTerms
	}
	return nil
}
