package spec

import (
	"reflect"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ManagementField is the block that names the cluster in which an external cloud controller runs.
const ManagementField = "cloudProvider.management"

// maxTopologyCategories is the CSI driver's limit.
const maxTopologyCategories = 5

var (
	pinnedImage = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(:\d{1,5})?(/[a-z0-9][a-z0-9._-]*)*(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})$`)
	// domainUser is all that the CSI driver starts with.
	domainUser = regexp.MustCompile(`^([[:alnum:].-]+\\[\w.-]+|[\w.-]+@[[:alnum:].-]+)$`)
)

func (k *checker) cloud(c Cluster) {
	k.cloudProvider(c.CloudProvider)
	if c.CSI != nil {
		k.csi(*c.CSI)
	}
	if c.CloudProvider.HasController() || c.CSI != nil {
		k.listableDatacenters(c)
	}
}

func (k *checker) cloudProvider(p CloudProvider) {
	if p.Mode != "" {
		checkChoice(k, "cloudProvider.mode", p.Mode, cloudModes)
	}
	if !k.sound("cloudProvider.mode") {
		return
	}
	if !p.HasController() {
		for _, field := range k.givenIn("cloudProvider", reflect.ValueOf(p), "mode") {
			k.refuse(field, "does not apply, because cloudProvider.mode is none", "remove it, or set the mode to inCluster or external")
		}
		return
	}
	k.account("cloudProvider", p.Account)
	k.imageName("cloudProvider.image", p.Image)
	switch {
	case p.Mode == CloudExternal:
		k.management(orZero(p.Management))
	case p.Management != nil:
		k.refuse(ManagementField, "does not apply, because cloudProvider.mode is inCluster", "remove it, or set the mode to external")
	}
}

// management shows no kubeconfig, under whichever key it was pasted.
func (k *checker) management(m Management) {
	const kubeconfig, stack = ManagementField + ".kubeconfig", ManagementField + ".stack"
	switch {
	case !k.sound(kubeconfig, stack) && (m.Kubeconfig == "" || m.Stack == ""):
	case m.Kubeconfig != "" && m.Stack != "":
		k.conflict(ManagementField, "has both kubeconfig and stack", "keep one")
	case m.Kubeconfig == "" && m.Stack == "":
		k.fail(ManagementField, "needs a kubeconfig or a stack, because cloudProvider.mode is external",
			"name the stack that exports the management cluster's kubeconfig, or run `pulumi config set --path --secret cluster."+kubeconfig+"`")
	case m.Stack != "" && !stackName.MatchString(m.Stack):
		k.fail(stack, "is not a stack's name", "write it like organization/project/stack")
	case m.Output != "" && m.Stack == "":
		k.fail(ManagementField+".output", "does not apply without stack", "remove it, or name the stack that has this output")
	}
	k.kubeconfig(kubeconfig, m.Kubeconfig)
	if len(validation.IsDNS1123Label(m.Namespace)) > 0 {
		k.fail(ManagementField+".namespace", "is not a namespace's name", "name one that the management cluster has")
	}
}

// account shows neither value, since they may have been swapped.
func (k *checker) account(path string, a Account) {
	user, password := path+".user", path+".password"
	switch {
	case a.User == "":
		k.fail(user, "is required", "name a vCenter account for this alone, such as svc-kube@vsphere.local")
	case !isOneLine(a.User):
		k.fail(user, "holds a control character, or is not UTF-8 text", "write it on one line")
	}
	switch {
	case a.Password == "":
		k.fail(password, "is required", "run `pulumi config set --path --secret cluster."+password+"`")
	case !isOneLine(string(a.Password)):
		k.fail(password, "holds a line break or another control character, or is not UTF-8 text, and would not reach vCenter unchanged",
			"set it again with no line ending, or choose another password")
	}
}

// isOneLine tells whether text survives both the CSI driver's parser, which drops a carriage return, and the XML
// of a login, which has no way to write the rest.
func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF })
}

func (k *checker) imageName(field, reference string) {
	if reference != "" && !pinnedImage.MatchString(reference) {
		k.fail(field, "is not an image with a tag or a digest", "write it like registry.example.test/path/name:v1.2.3")
	}
}

func (k *checker) csi(c CSI) {
	k.account("csi", c.Account)
	if !domainUser.MatchString(c.User) {
		k.fail("csi.user", "is not a name with a domain, and the driver takes no other",
			`write it like svc-csi@vsphere.local or CORP\svc-csi, with only letters, digits, dots, hyphens and underscores in the name`)
	}
	for _, image := range settingsOf(reflect.ValueOf(c.Images)) {
		k.imageName(child("csi.images", image.key), image.value.String())
	}

	class := c.StorageClass
	if len(validation.IsDNS1123Subdomain(class.Name)) > 0 {
		k.fail("csi.storageClass.name", quote(class.Name)+" is not a name that Kubernetes accepts", "use lower-case letters, digits, and inner hyphens and dots")
	}
	k.inventoryName("csi.storageClass.storagePolicy", class.StoragePolicy)
	if url := class.DatastoreURL; url != "" && (!strings.HasPrefix(url, "ds:///") || !isOneLine(url)) {
		k.fail("csi.storageClass.datastoreUrl", quote(url)+" is not a datastore's URL", "copy it from the datastore's summary, like ds:///vmfs/volumes/<id>/")
	}

	const categories = "csi.topologyCategories"
	k.atMost(categories, len(c.TopologyCategories), maxTopologyCategories, "keep those that set datastores apart")
	seen := map[string]bool{}
	for i, category := range c.TopologyCategories {
		field := k.entry(categories, i)
		if category == "" || len(validation.IsValidLabelValue(category)) > 0 {
			k.fail(field, quote(category)+" cannot be part of a node label, which the driver makes of it", "use a tag category named like k8s-zone")
		} else {
			k.unique(field, category, seen)
		}
	}
}

// listableDatacenters refuses a name that the controller and the driver would change: they split a list at
// commas, trim each entry, and match it as a pattern against vCenter's escaped names.
func (k *checker) listableDatacenters(c Cluster) {
	for _, part := range c.NodeZonePools() {
		if name := part.Placement.Datacenter; strings.ContainsAny(name, `,*?[\%`) || name != strings.TrimSpace(name) {
			k.fail(c.FieldOf(part, "placement.datacenter"), quote(name)+" has a character that the cloud controller and the CSI driver would misread", "write the datacenter's ID instead, such as datacenter-21")
		}
	}
}
