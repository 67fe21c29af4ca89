package operations

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/state"
)

// redactor takes the stack's secrets out of text, since an error or a guest's log may quote one.
type redactor struct {
	secrets []string
	// arguments are the values of the components' flags. The settings show them, but a log that is passed on should not.
	arguments []string
}

// shortestSecret leaves modes, numbers and booleans alone, which would be found in every line.
const shortestSecret = 6

func (r *redactor) hideConfig(config map[string]string) {
	// What cannot be decoded is quoted by nothing.
	cluster, _ := spec.Decode([]byte(config[stackfile.ClusterKey]))
	account, _ := connection.ForCommand(connection.KeysIn(config), spec.Trust{})
	r.hide(cluster, account)
}

func (r *redactor) hideRecords(records state.Records) {
	for _, record := range records {
		settings := record.Settings()
		r.hide(settings, spec.VCenter(record.Config.VCenter))
		if record.Config.Cluster == nil {
			continue
		}
		for _, pool := range settings.Pools() {
			for _, argument := range settings.PrivateArguments(pool) {
				r.arguments = append(r.arguments, argument.Value)
			}
		}
	}
}

// hide takes vCenter's address and account too, which may be encrypted.
func (r *redactor) hide(cluster spec.Cluster, account spec.VCenter) {
	secrets, _ := spec.SecretsOf(cluster)
	for _, secret := range append(secrets, spec.HostOf(account.Server), account.User, account.Password) {
		// A string always marshals.
		quoted, _ := json.Marshal(secret)
		r.secrets = append(r.secrets, secret, string(quoted[1:len(quoted)-1]))
	}
	r.secrets = longestFirst(r.secrets)
}

// longestFirst is the order for replacing, since one secret may hold another.
func longestFirst(secrets []string) []string {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

func (r *redactor) without(data []byte) []byte {
	for _, secret := range r.secrets {
		if !isAddress(secret) {
			data = bytes.ReplaceAll(data, []byte(secret), []byte(spec.Secret))
			continue
		}
		// 10.20.0.1 is no part of 10.20.0.10.
		data = regexp.MustCompile(`(^|\D)`+regexp.QuoteMeta(secret)+`\b`).ReplaceAll(data, []byte("${1}"+spec.Secret))
	}
	return data
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// credentials are known by their form. What a pattern's first group matches stays.
var credentials = []*regexp.Regexp{
	// A PEM block, whole or as the lines that are left of one.
	regexp.MustCompile(`()-----BEGIN [A-Z ]+-----(?s:.*?)-----END [A-Z ]+-----`),
	regexp.MustCompile(`(?m)(^| )(?:[A-Za-z0-9+/=]+\n.*)?-----END [A-Z ]+-----`),
	regexp.MustCompile(`()-----BEGIN [A-Z ]+-----.*`),
	regexp.MustCompile(`(?m)(^| )[A-Za-z0-9+/]{64}$`),
	// A bootstrap token, a service account's, and a key in base64.
	regexp.MustCompile(`()\b[a-z0-9]{6}\.[a-z0-9]{16}\b`),
	regexp.MustCompile(`()\beyJ[\w-]+\.[\w-]+\.[\w-]*`),
	regexp.MustCompile(`()[A-Za-z0-9+/]{42,}=+\B`),
	// A URL's password or signature, and a header's.
	regexp.MustCompile(`(://)[^/\s]+@`),
	regexp.MustCompile(`(?i)([?&][\w-]*(?:signature|sig|token|credential|password|key)=)[^&\s"\\]+`),
	regexp.MustCompile(`\b(Bearer |Basic )[\w.~+/=-]{16,}`),
}

// forLogs returns a function that also removes credentials that no setting holds, and each line of a secret that has several,
// since a log puts its own text between them.
func (r *redactor) forLogs() func(string) []byte {
	texts := slices.Clone(r.arguments)
	for _, secret := range r.secrets {
		for line := range strings.Lines(secret) {
			texts = append(texts, strings.TrimSpace(line))
		}
	}
	var pairs []string
	for _, text := range longestFirst(slices.DeleteFunc(texts, isAddress)) {
		pairs = append(pairs, text, spec.Secret)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(log string) []byte {
		log = replacer.Replace(string(r.without([]byte(log))))
		for _, pattern := range credentials {
			log = pattern.ReplaceAllString(log, "${1}"+spec.Secret)
		}
		return []byte(log)
	}
}
