package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
)

// IAM describes an OIDC issuer on S3, and the roles that trust it.
type IAM struct {
	// Bucket is a new bucket's name, without dots. It holds two public documents. The name is part of the token issuer's,
	// so a change takes two updates, as one of `serviceAccounts.issuer` does.
	Bucket string             `json:"bucket" plain:"true" change:"rolls"`
	Roles  map[string]IAMRole `json:"roles,omitempty"`
	// Tags go on the bucket, the OIDC provider and the roles, with the limits of `endpoint.aws.tags`.
	Tags map[string]string `json:"tags,omitempty" change:"inPlace"`
}

// IAMRole is named <cluster>-<key> in AWS, in 64 characters at most.
type IAMRole struct {
	// ServiceAccounts may assume the role. Each is namespace/name, without wildcards.
	ServiceAccounts []string `json:"serviceAccounts" change:"inPlace"`
	// Policies are the ARNs of managed policies.
	Policies []string `json:"policies,omitempty" change:"inPlace"`
	// Policy is an inline policy document with a Statement. Put its Version in quotes.
	Policy Values `json:"policy,omitempty" change:"inPlace"`
	// PermissionsBoundary is the ARN of a managed policy.
	PermissionsBoundary string `json:"permissionsBoundary,omitempty" change:"inPlace"`
}

// DefaultIssuer is kubeadm's. Its tokens are always accepted.
const DefaultIssuer = "https://kubernetes.default.svc.cluster.local"

// ServiceAccounts governs the issuer in service account tokens.
type ServiceAccounts struct {
	// Issuer is an https URL that serves the discovery documents, with no query, fragment, space or comma. It defaults to
	// kubeadm's, and the block `iam` takes its place. A live cluster takes two updates: add the new one to AlsoAccept, then
	// switch to it and keep the old one there.
	Issuer string `json:"issuer,omitempty" change:"rolls"`
	// AlsoAccept lists further issuers whose tokens are accepted. kubeadm's always is.
	AlsoAccept []string `json:"alsoAccept,omitempty" change:"rolls"`
}

// Issuers lists the one that signs, and then the others that are accepted.
func (s ServiceAccounts) Issuers() []string {
	signing := cmp.Or(s.Issuer, DefaultIssuer)
	others := slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(s.AlsoAccept), DefaultIssuer))))
	return append([]string{signing}, slices.DeleteFunc(others, func(issuer string) bool { return issuer == signing })...)
}

const maxRoleName = 64

var (
	bucketName     = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$`)
	reservedBucket = regexp.MustCompile(`^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|--x-s3|--table-s3)$`)
	roleKey        = regexp.MustCompile(`^[\w+=,.@-]+$`)
	policyARN      = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(aws|\d{12}):policy/([!-~]+/)?[\w+=,.@-]{1,128}$`)
)

func (k *checker) iam(iam IAM, cluster string) {
	field := "iam.bucket"
	switch {
	case iam.Bucket == "":
		k.fail(field, "is required", "name a new S3 bucket for the issuer's documents; the name must be free in all of AWS")
	case strings.Contains(iam.Bucket, "."):
		k.fail(field, "holds a dot, and S3's certificate does not cover such a name", "use hyphens in place of dots")
	case !bucketName.MatchString(iam.Bucket):
		k.fail(field, quote(iam.Bucket)+" is not a name that S3 accepts", "use 3 to 63 lower-case letters, digits and inner hyphens")
	case reservedBucket.MatchString(iam.Bucket):
		k.fail(field, "has "+reservedBucket.FindString(iam.Bucket)+" where S3 reserves it", "choose another name")
	}
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(iam.Roles)) {
		field := child("iam.roles", key)
		switch length := len(cluster + "-" + key); {
		case !roleKey.MatchString(key):
			k.conflict(field, "is not a name that IAM accepts", "use letters, digits and +=,.@_-")
		case length > maxRoleName && k.sound("name"):
			k.conflict(field, fmt.Sprintf("makes a role name of %d characters with the cluster's, and IAM allows %d", length, maxRoleName),
				fmt.Sprintf("use at most %d", maxRoleName-len(cluster+"-")))
		case seen[strings.ToLower(key)]:
			k.conflict(field, "differs from another role only in case, which IAM ignores", "rename one")
		}
		seen[strings.ToLower(key)] = true
		k.iamRole(field, iam.Roles[key])
	}
	k.tags("iam.tags", iam.Tags)
}

func (k *checker) iamRole(path string, role IAMRole) {
	if len(role.ServiceAccounts) == 0 && k.sound(path+".serviceAccounts") {
		k.fail(path+".serviceAccounts", "is required", "list who may assume the role, each as namespace/name")
	}
	seen := map[string]bool{}
	for i, account := range role.ServiceAccounts {
		field := k.entry(path+".serviceAccounts", i)
		namespace, name, _ := strings.Cut(account, "/")
		if strings.ContainsAny(account, "*?") {
			k.fail(field, "holds a wildcard", "list each service account as namespace/name")
		} else if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
			k.fail(field, quote(account)+" is not a service account", "write namespace/name, such as kube-system/external-dns")
		}
		k.unique(field, account, seen)
	}
	for i, arn := range role.Policies {
		k.policyARN(k.entry(path+".policies", i), arn)
		k.unique(k.entry(path+".policies", i), arn, seen)
	}
	if role.PermissionsBoundary != "" {
		k.policyARN(path+".permissionsBoundary", role.PermissionsBoundary)
	}
	if len(role.Policy) > 0 || k.stated[path+".policy"] {
		k.inlinePolicy(path+".policy", role.Policy)
	}
}

func (k *checker) policyARN(field, arn string) {
	if !policyARN.MatchString(arn) {
		k.fail(field, quote(arn)+" is not a managed policy's ARN", "write it like arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess")
	}
}

func (k *checker) inlinePolicy(path string, policy Values) {
	// Through JSON, a Go program's own types look like a stack file's.
	statement, err := json.Marshal(policy["Statement"])
	if err != nil || len(statement) <= len("[]") || statement[0] != '[' && statement[0] != '{' {
		k.fail(path, "has no Statement", "list statements under Statement, each with Effect, Action and Resource")
	}
	if version, stated := policy["Version"]; stated && !slices.Contains([]string{"2012-10-17", "2008-10-17"}, fmt.Sprint(version)) {
		k.fail(path+".Version", "is not a version of the policy language", `write "2012-10-17" in quotes, or YAML reads it as a date`)
	}
}

func (k *checker) serviceAccounts(c Cluster) {
	const field = "serviceAccounts.issuer"
	if issuer := c.ServiceAccounts.Issuer; issuer != "" && c.IAM != nil {
		k.refuse(field, "does not apply, because iam brings an issuer of its own", "remove it; an earlier issuer goes in serviceAccounts.alsoAccept")
	} else if issuer != "" {
		k.issuer(field, issuer)
	}
	for i, issuer := range c.ServiceAccounts.AlsoAccept {
		k.issuer(k.entry("serviceAccounts.alsoAccept", i), issuer)
	}
}

// issuer keeps the URL out of the messages, since it may hold a password.
func (k *checker) issuer(field, issuer string) {
	const remedy = "write it like https://oidc.example.test/prod"
	switch u, err := url.Parse(issuer); {
	case strings.ContainsAny(issuer, "?#,") || strings.ContainsFunc(issuer, unicode.IsSpace):
		k.fail(field, "holds a query, a fragment, a space or a comma", remedy)
	case err != nil || !strings.HasPrefix(issuer, "https://") || u.Hostname() == "":
		k.fail(field, "is not an https URL", remedy)
	case u.User != nil:
		k.fail(field, "holds a user name or password, which every token would show", remedy)
	}
}
