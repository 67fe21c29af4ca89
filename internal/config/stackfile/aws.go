package stackfile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const assumeRoleKey = "aws:assumeRole"

// The program makes an AWS provider of its own, which gets only these settings.
var (
	awsKeys        = []string{"aws:region", "aws:profile", "aws:accessKey", "aws:secretKey", "aws:token", assumeRoleKey}
	assumeRoleKeys = []string{"roleArn", "externalId", "sessionName"}
)

// checkAWS requires no key, since AWS's usual chain can supply each.
func (r *Report) checkAWS(settings map[string]setting) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if strings.HasPrefix(key, "aws:") {
			r.checkRead(key, key, awsKeys)
		}
	}
	r.checkEncrypted(settings, "aws:secretKey")
	r.checkEncrypted(settings, "aws:token")
	r.checkPlain(settings, "aws:region")

	role := settings[assumeRoleKey]
	if role.text == "" || role.encrypted {
		return
	}
	var members map[string]any
	if json.Unmarshal([]byte(role.text), &members) != nil {
		r.Problems.Add(assumeRoleKey, "is not a mapping", "put the role's ARN under it, as roleArn")
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		r.checkRead(assumeRoleKey+"."+key, key, assumeRoleKeys)
	}
}

func (r *Report) checkRead(field, key string, read []string) {
	if !slices.Contains(read, key) && len(r.Warnings) < maxRemarks {
		r.warn(printable(field), "is not read; Slipway's AWS provider takes only "+strings.Join(read, ", "))
	}
}
