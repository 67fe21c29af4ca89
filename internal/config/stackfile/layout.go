package stackfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/config/spec"
)

// topKeys are all that Pulumi reads. It ignores any other without a word.
var topKeys = []string{"config", "secretsprovider", "encryptedkey", "encryptionsalt", "environment"}

// checkLayout checks the two levels that belong to Pulumi.
func (r *Report) checkLayout(root *yaml.Node) {
	const remedy = "start the file with config:, and indent " + ClusterKey + ": under it"
	if root.Kind != yaml.MappingNode {
		if root.ShortTag() != "!!null" {
			r.Problems.Add("", "the file is not a mapping, so it is not a stack file", remedy)
		}
		return
	}
	afterConfig := false
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0].Value
		afterConfig = afterConfig || key == "config"
		// An anchor comes before its aliases, and a block that has slipped out of config comes after it.
		holdsAnchors := !afterConfig && hasAnchor(pair[1]) && !strings.Contains(key, ":")
		if !slices.Contains(topKeys, key) && !holdsAnchors && len(r.Problems) < maxRemarks {
			r.Problems.Add(printable(key), "is outside config, on "+line(pair[0])+", where Pulumi ignores it", remedyOutside(key))
		}
	}
	switch settings := valueOf(root, "config"); {
	case settings == nil || settings.ShortTag() == "!!null":
	case settings.Kind != yaml.MappingNode:
		r.Problems.Add("config", "is not a mapping", remedy)
	case valueOf(settings, "cluster") != nil && valueOf(settings, ClusterKey) != nil:
		r.Problems.Add(ClusterKey, "is also set as cluster, and Pulumi would pick one of the two at random", "keep one")
	default:
		r.checkSingleValues(settings)
	}
}

// checkSingleValues finds the settings of vSphere's that YAML has taken apart, or that have caught a line which was
// added to the end of the file for the cluster.
func (r *Report) checkSingleValues(settings *yaml.Node) {
	for _, key := range VSphereKeys() {
		switch value := valueOf(settings, key); {
		case value == nil:
		case value.Kind == yaml.SequenceNode:
			r.Problems.Add(key, "is a list, but must be a single value", "keep one value; put it in quotes if it has brackets of its own, as an IPv6 address may")
		case value.Kind == yaml.MappingNode && valueOf(value, "secure") == nil:
			r.Problems.Add(key, "is a mapping, but must be a single value", "write it after the colon, in quotes if it starts with {")
		case value.Kind == yaml.MappingNode && len(value.Content) > 2:
			r.Problems.Add(key, "has keys beside secure, which are not read there", "move them up, under "+ClusterKey)
		}
	}
}

func remedyOutside(key string) string {
	if strings.Contains(key, ":") || key == "cluster" {
		return "indent it under config:"
	}
	if home := spec.Home(key); home != "" {
		return "indent it, with all that belongs to it, under " + home
	}
	if near := spec.Nearest(key, topKeys); len(near) > 0 {
		return "did you mean " + near[0] + "?"
	}
	return "indent it where it belongs, a pool under workerPools, or remove it; a key that only holds anchors goes above config"
}

func hasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, hasAnchor) }

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value != key {
			continue
		}
		if pair[1].Kind == yaml.AliasNode {
			return pair[1].Alias
		}
		return pair[1]
	}
	return nil
}
