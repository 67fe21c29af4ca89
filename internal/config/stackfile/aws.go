package stackfile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/connection"
)

// The program makes an AWS provider of its own, which gets only these settings.
var (
	awsKeys = []string{
		connection.RegionKey, connection.ProfileKey,
		connection.AccessKeyKey, connection.SecretKeyKey, connection.TokenKey, connection.AssumeRoleKey,
	}
	assumeRoleKeys = []string{"roleArn", "externalId", "sessionName"}
)

// checkAWS requires no key, since AWS's usual chain can supply each.
func (r *Report) checkAWS(settings map[string]setting) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if strings.HasPrefix(key, "aws:") {
			r.checkRead(key, key, awsKeys)
		}
	}
	r.checkEncrypted(settings, connection.SecretKeyKey)
	r.checkEncrypted(settings, connection.TokenKey)
	r.checkPlain(settings, connection.RegionKey)

	role := settings[connection.AssumeRoleKey]
	if role.text == "" || role.encrypted {
		return
	}
	var members map[string]any
	if json.Unmarshal([]byte(role.text), &members) != nil {
		r.Problems.Add(connection.AssumeRoleKey, "is not a mapping", "put the role's ARN under it, as roleArn")
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		r.checkRead(connection.AssumeRoleKey+"."+key, key, assumeRoleKeys)
	}
}

func (r *Report) checkRead(field, key string, read []string) {
	if !slices.Contains(read, key) && len(r.Warnings) < maxRemarks {
		r.warn(printable(field), "is not read; Slipway's AWS provider takes only "+strings.Join(read, ", "))
	}
}
