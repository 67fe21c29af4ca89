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

// volumeLocator works out which of the departing nodes hold a PersistentVolume's data.
type volumeLocator struct {
	departing map[string]bool
	nodes     map[string]nodeFacts
	// byLabel has the nodes by each of their labels that matches nodeKey, as key=value.
	byLabel map[string][]string
	// mounted has, by claim, the nodes of its pods.
	mounted map[string][]string
	// admitted caches, by node affinity, the departing nodes that match it, since many volumes share one.
	admitted map[string][]string
}

type nodeFacts struct {
	labels map[string]string
	// serves says that the node is Ready and schedulable, so a replica there can be relied on.
	serves bool
	// reserved marks a control plane that takes no ordinary pods.
	reserved bool
}

func newVolumeLocator(departing []string) *volumeLocator {
	p := &volumeLocator{
		departing: map[string]bool{}, nodes: map[string]nodeFacts{},
		byLabel: map[string][]string{}, mounted: map[string][]string{}, admitted: map[string][]string{},
	}
	for _, name := range departing {
		p.departing[name] = true
	}
	return p
}

func (p *volumeLocator) addNode(node *corev1.Node) {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	p.nodes[node.Name] = nodeFacts{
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

func (p *volumeLocator) addPod(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil && pod.Spec.NodeName != "" {
			claim := pod.Namespace + "/" + source.ClaimName
			p.mounted[claim] = append(p.mounted[claim], pod.Spec.NodeName)
		}
	}
}

// holders returns the departing nodes that would take a volume's data with them. unsure says that they only might.
func (p *volumeLocator) holders(volume *corev1.PersistentVolume) (nodes []string, unsure bool) {
	named, pinned := p.named(volume)
	mounted := p.mounted[claimOf(volume)]
	switch {
	case p.followsPods(volume) && len(mounted) > 0:
		return p.departingOf(mounted), false
	case p.followsPods(volume) && pinned:
		return p.departingOf(named), true
	case p.followsPods(volume), isReplicated(volume) && !pinned:
		return p.admittedBy(volume), true
	// A driver that names several nodes has a copy on each.
	case slices.ContainsFunc(named, func(name string) bool { return !p.departing[name] && p.nodes[name].serves }):
		return nil, false
	}
	return p.departingOf(named), false
}

// followsPods tells whether a volume is a directory that more than one node could have.
func (p *volumeLocator) followsPods(volume *corev1.PersistentVolume) bool {
	named, pinned := p.named(volume)
	return isDirectory(volume) && (!pinned || len(named) > 1)
}

// named returns the nodes that a volume's affinity lists by name. pinned says that it lists any, even if those are gone.
func (p *volumeLocator) named(volume *corev1.PersistentVolume) (nodes []string, pinned bool) {
	for _, term := range termsOf(volume) {
		for _, rule := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if rule.Operator != corev1.NodeSelectorOpIn {
				continue
			}
			pinned = pinned || rule.Key == metav1.ObjectNameField || nodeKey.MatchString(rule.Key)
			for _, value := range rule.Values {
				nodes = append(nodes, p.byLabel[rule.Key+"="+value]...)
				if _, isNode := p.nodes[value]; isNode || p.departing[value] {
					nodes = append(nodes, value)
					pinned = true
				}
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), pinned
}

func (p *volumeLocator) departingOf(nodes []string) []string {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return !p.departing[name] })
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// admittedBy returns the departing nodes on which a volume could have been used. A machine with no Node cannot be ruled out.
func (p *volumeLocator) admittedBy(volume *corev1.PersistentVolume) []string {
	key := volume.Spec.NodeAffinity.String()
	terms := termsOf(volume)
	if _, known := p.admitted[key]; !known {
		p.admitted[key] = slices.DeleteFunc(slices.Sorted(maps.Keys(p.departing)), func(name string) bool {
			node, registered := p.nodes[name]
			if len(terms) == 0 {
				return node.reserved
			}
			return registered && !slices.ContainsFunc(terms, node.fits)
		})
	}
	return p.admitted[key]
}

// fits tells whether a node matches a term. It assumes that comparisons of numbers, and rules about fields, hold.
func (n nodeFacts) fits(term corev1.NodeSelectorTerm) bool {
	return !slices.ContainsFunc(term.MatchExpressions, func(rule corev1.NodeSelectorRequirement) bool {
		value, has := n.labels[rule.Key]
		listed := has && slices.Contains(rule.Values, value)
		switch rule.Operator {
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
