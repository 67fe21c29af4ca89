package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/aws"
)

type tags struct {
	// Categories are vSphere's, and AWSKeys are for the load balancers.
	Categories []string `json:"categories"`
	AWSKeys    []string `json:"awsKeys"`
}

var requiredTags = rule[tags]{
	name:        "required-tags",
	description: "Every machine and load balancer must have the required tags.",
	reads:       []string{"placement.tags", "aws.tags"},
	cluster: func(o tags, c spec.Cluster, found *spec.Problems) {
		for _, part := range occupied(c.ZonePools()) {
			for _, category := range o.Categories {
				if part.Placement.Tags[category] == "" {
					found.Add(part.Field, "has no tag of the category "+category, "add one to placement.tags, in the cluster or in the pool")
				}
			}
		}
		for _, key := range o.AWSKeys {
			if aws.LacksTag(c.Endpoint, key) {
				found.Add("endpoint.aws.tags", "lacks "+key, "add it")
			}
		}
	},
}

// approved has patterns in which * stands for any text. With none, all is approved.
type approved struct {
	Patterns []string `json:"approved"`
}

func (o approved) has(name string) bool {
	return len(o.Patterns) == 0 || slices.ContainsFunc(o.Patterns, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
	})
}

func (o approved) remedy() string { return "use one of " + strings.Join(o.Patterns, ", ") }

var approvedImages = rule[approved]{
	name:        "approved-images",
	description: "Machines must be made from approved templates, library items, OVAs and disks.",
	reads:       []string{"image.template", "image.library", "image.ova", "image.sha256", "image.vmdk"},
	cluster: func(o approved, c spec.Cluster, found *spec.Problems) {
		for _, part := range occupied(c.ZonePools()) {
			image := part.Image
			pinned := image.SHA256 != "" && o.has("sha256:"+strings.ToLower(image.SHA256))
			if !pinned && !o.has(cmp.Or(image.Template, image.Library, image.OVA, image.VMDK)) {
				// A URL may be signed, so the value is not shown.
				found.Add(part.Field, "its "+image.Setting()+" is not approved", o.remedy())
			}
		}
	},
}

var approvedVersions = rule[approved]{
	name:        "approved-versions",
	description: "Nodes must run an approved version of Kubernetes.",
	reads:       []string{"kubernetesVersion"},
	cluster: func(o approved, c spec.Cluster, found *spec.Problems) {
		for _, part := range occupied(c.NodeZonePools()) {
			field, version := "kubernetesVersion", part.KubernetesVersion.String()
			if part.KubernetesVersion != c.KubernetesVersion {
				field = part.Field + "." + field
			}
			if !o.has(version) && !o.has(strings.TrimPrefix(version, "v")) {
				found.Add(field, version+" is not approved", o.remedy())
			}
		}
	},
}
