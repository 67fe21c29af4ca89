package spec

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// IsSecret reads the one declaration that makes a setting secret: the type Text or Values, or the tag secret, which on
// a block covers all that is in it. Such a setting is a Pulumi secret, and is left out of bundles, whether or not it is
// encrypted in the stack file. No other may be encrypted there.
func IsSecret(field reflect.StructField) bool {
	of := field.Type
	if of != reflect.TypeFor[Values]() && (of.Kind() == reflect.Slice || of.Kind() == reflect.Map) {
		of = of.Elem()
	}
	return field.Tag.Get("secret") == "true" || of == reflect.TypeFor[Text]() || of == reflect.TypeFor[Values]()
}

// CheckEncrypted refuses those of the fields that cannot stay secret. They are what Inspect has found to be encrypted.
func CheckEncrypted(c Cluster, fields []string) (problems Problems) {
	for _, field := range fields {
		remedy := "set it again without --secret: `pulumi config set --path --plaintext 'cluster." + field + "' VALUE`"
		switch of, secret := declarationAt(field); {
		case of == nil || len(problems) == maxProblems:
		case !secret && isBlock(of):
			problems.Add(field, "is encrypted as a whole, and has settings that cannot stay secret", "write it out, and encrypt only those that the reference marks as secret")
		case !secret:
			problems.Add(field, "is encrypted, and cannot stay secret: it shows in plans, in vCenter or in the cluster", remedy)
		case isOnCommandLine(field):
			problems.Add(field, "is encrypted, and cannot stay secret: whoever may read the control plane's pods sees their flags",
				"put a secret in controlPlane.files, and give the flag that file's path; if it is none, "+remedy)
		case lineage(field)[0] == "proxy" && c.bootsThroughProxy():
			problems.Add(field, "is encrypted, and cannot stay secret: Ignition reads it from vCenter, to fetch image.extension", remedy)
		}
	}
	return problems
}

// isOnCommandLine tells whether a setting becomes a flag of a static pod, which the kubelet copies into the API.
func isOnCommandLine(field string) bool {
	blocks := []string{"apiServer.args", "controllerManager.args", "scheduler.args", "etcd.args", "oidc"}
	return field != "controlPlane.oidc.ca" && slices.ContainsFunc(blocks, func(block string) bool {
		return slices.Contains(lineage(field), "controlPlane."+block)
	})
}

// bootsThroughProxy is false where the proxy's URLs are not known.
func (c Cluster) bootsThroughProxy() bool {
	if c.Proxy == nil || c.Proxy.HTTP == Secret || c.Proxy.HTTPS == Secret || c.Proxy.HasCredentials() {
		return false
	}
	return slices.ContainsFunc(c.ZonePools(), func(part Pool) bool { return part.Image.Format == Ignition && part.Image.Extension != nil })
}

// declarationAt follows a field's path, and stops at the first secret on it.
func declarationAt(field string) (of reflect.Type, secret bool) {
	of = reflect.TypeFor[Cluster]()
	for rest := field; rest != "" && of != nil && !secret; {
		var key string
		key, rest = nextKey(rest)
		of, secret = Declaration(of, key)
	}
	return of, secret
}

// nextKey takes the first step off a path that child and item have made.
func nextKey(path string) (key, rest string) {
	if inner, bracketed := strings.CutPrefix(path, "["); bracketed {
		quoted, _ := strconv.QuotedPrefix(inner)
		key, rest, _ = strings.Cut(inner[len(quoted):], "]")
		return quoted + key, rest
	}
	path = strings.TrimPrefix(path, ".")
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end], path[end:]
	}
	return path, ""
}

// PlainVSphereKeys are the vsphere:* keys that cannot stay secret.
var PlainVSphereKeys = []string{InsecureField, "vsphere:apiTimeout", "vsphere:vimKeepAlive"}

// CheckPlain is CheckEncrypted for the stack's other keys.
func CheckPlain(isEncrypted func(key string) bool, keys ...string) (problems Problems) {
	for _, key := range keys {
		if isEncrypted(key) {
			problems.Add(key, "is encrypted, and cannot stay secret: it shows in plans and in state", "set it again without --secret: `pulumi config set --plaintext "+key+" VALUE`")
		}
	}
	return problems
}

// Redacted is a copy without the settings that are declared secret, whether or not they were encrypted.
func (c Cluster) Redacted() (Cluster, error) {
	copied, _, err := c.redacted()
	return copied, err
}

// SecretsOf lists the texts that Redacted leaves out.
func SecretsOf(c Cluster) ([]string, error) {
	_, texts, err := c.redacted()
	return texts, err
}

func (c Cluster) redacted() (copied Cluster, texts []string, err error) {
	data, err := json.Marshal(c)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	var r redactor
	r.redact(reflect.ValueOf(&copied).Elem(), false)
	return copied, r.texts, err
}

type redactor struct{ texts []string }

func (r *redactor) redact(v reflect.Value, secret bool) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Kind() == reflect.String && secret:
		r.texts = append(r.texts, v.String())
		v.SetString(Secret)
	case v.Type() == reflect.TypeFor[Values]():
		v.Set(reflect.ValueOf(Values{Secret: true}))
	case v.Kind() == reflect.Pointer:
		r.redact(v.Elem(), secret)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			r.redact(v.Field(i), secret || IsSecret(v.Type().Field(i)))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			r.redact(v.Index(i), secret)
		}
	case v.Kind() == reflect.Map:
		for _, key := range v.MapKeys() {
			entry := reflect.New(v.Type().Elem()).Elem()
			entry.Set(v.MapIndex(key))
			r.redact(entry, secret)
			v.SetMapIndex(key, entry)
		}
	}
}
