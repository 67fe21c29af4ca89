package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxTags leaves Slipway five of AWS's 50.
const maxTags = 45

const tagCharacters = "letters, digits, spaces and _.:/=+-@"

var (
	tagKey   = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]{1,128}$`)
	tagValue = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]{0,256}$`)
)

func (k *checker) tags(path string, tags map[string]string) {
	k.atMost(path, len(tags), maxTags, "remove some; AWS allows 50, and Slipway adds its own")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		switch field := child(path, key); {
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			k.fail(field, "starts with aws:, which AWS reserves", "use another key")
		case key == "Name" || strings.HasPrefix(strings.ToLower(key), "slipway:"):
			k.fail(field, "is a tag that Slipway sets", "use a key other than Name that does not start with slipway:")
		case !tagKey.MatchString(key):
			k.fail(field, "is not a key that AWS accepts", "use 1 to 128 "+tagCharacters)
		case !tagValue.MatchString(tags[key]):
			k.fail(field, quote(tags[key])+" is not a value that AWS accepts", "use at most 256 "+tagCharacters)
		}
	}
}
