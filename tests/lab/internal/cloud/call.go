//go:build linux

package cloud

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// call is a request to AWS. An anonymous one has no service.
type call struct {
	service, action   string
	method, uri, body string
	header            http.Header
	form              url.Values
}

var signedFor = regexp.MustCompile(`/([a-z0-9-]+)/aws4_request`)

func readCall(request *http.Request) (call, error) {
	body, err := io.ReadAll(request.Body)
	c := call{method: request.Method, uri: request.URL.RequestURI(), body: string(body), header: request.Header.Clone()}
	c.header.Del("Expect") // the body is here already
	match := signedFor.FindStringSubmatch(request.Header.Get("Authorization"))
	if err != nil || match == nil {
		return c, err
	}
	c.service = match[1]
	switch c.service {
	case s3:
		c.action = s3Action(request.Method, request.URL)
	case route53:
		c.action = route53Action(request.Method, request.URL.Path)
	case "tagging":
		// It speaks JSON, and IAM knows it by another name.
		_, c.action, _ = strings.Cut(request.Header.Get("X-Amz-Target"), ".")
		c.service = "tag"
	default:
		form, _ := url.ParseQuery(c.body) // moto reports what is wrong with it
		c.form, c.action = withMotoARNs(form), form.Get("Action")
	}
	c.action = cmp.Or(c.action, request.Method+" "+c.uri)
	return c, nil
}

func (c call) changes() bool {
	return !slices.ContainsFunc([]string{"Describe", "Get", "List"}, func(verb string) bool { return strings.HasPrefix(c.action, verb) })
}

// Calls lists the distinct calls that clients have made, each as the action that IAM would check.
func (c *Cloud) Calls() []string {
	calls := []string{}
	for name := range c.calls.Range {
		calls = append(calls, name.(string))
	}
	slices.Sort(calls)
	return calls
}

// route53Actions are by method and path, without the version and IDs.
var route53Actions = map[string]string{
	"GET hostedzone": "ListHostedZones", "GET hostedzonesbyname": "ListHostedZonesByName", "GET hostedzone/*": "GetHostedZone",
	"GET hostedzone/*/rrset": "ListResourceRecordSets", "POST hostedzone/*/rrset": "ChangeResourceRecordSets",
	"GET change/*": "GetChange", "GET tags/*/*": "ListTagsForResource", "POST tags/*": "ListTagsForResources",
}

func route53Action(method, path string) string {
	parts := strings.Split(strings.Trim(path, "/"), "/")[1:]
	for i, part := range parts {
		if i > 0 && part != "rrset" {
			parts[i] = "*"
		}
	}
	return route53Actions[method+" "+strings.Join(parts, "/")]
}

// bucketSettings name, by query parameter, what IAM has a Get and a Put for.
var bucketSettings = map[string]string{
	"accelerate": "AccelerateConfiguration", "acl": "BucketAcl", "cors": "BucketCORS", "encryption": "EncryptionConfiguration",
	"lifecycle": "LifecycleConfiguration", "location": "BucketLocation", "logging": "BucketLogging",
	"object-lock": "BucketObjectLockConfiguration", "ownershipControls": "BucketOwnershipControls", "policy": "BucketPolicy",
	"publicAccessBlock": "BucketPublicAccessBlock", "replication": "ReplicationConfiguration",
	"requestPayment": "BucketRequestPayment", "tagging": "BucketTagging", "versioning": "BucketVersioning", "website": "BucketWebsite",
}

func s3Action(method string, u *url.URL) string {
	verb := map[string]string{"GET": "Get", "HEAD": "Get", "PUT": "Put", "POST": "Put", "DELETE": "Delete"}[method]
	bucket, key, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	parameters := u.Query()
	switch {
	case bucket == "":
		return "ListAllMyBuckets"
	case key != "":
		action := verb + "Object"
		for _, suffix := range []pair{{"versionId", "Version"}, {"tagging", "Tagging"}, {"acl", "Acl"}} {
			if parameters.Has(suffix.Key) {
				action += suffix.Value
			}
		}
		return action
	case parameters.Has("versions"):
		return "ListBucketVersions"
	case parameters.Has("delete"):
		return "DeleteObject"
	}
	for parameter, setting := range bucketSettings {
		if !parameters.Has(parameter) {
			continue
		}
		if verb == "Delete" && parameter != "policy" && parameter != "website" {
			verb = "Put" // only those two have a permission to delete
		}
		return verb + setting
	}
	return map[string]string{"Get": "ListBucket", "Put": "CreateBucket", "Delete": "DeleteBucket"}[verb]
}
