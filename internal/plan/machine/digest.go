package machine

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// The results of these functions are stored in shapes. If one changed, every machine that has it would be replaced.

// jsonText stays the same as long as every field that a release adds is left out when empty.
func jsonText[T any](block T) []spec.Text {
	data, _ := json.Marshal(block) // The spec itself has come as JSON.
	return []spec.Text{spec.Text(data)}
}

func fileTexts(files []spec.File) (texts []spec.Text) {
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b spec.File) int { return strings.Compare(a.Path, b.Path) }) {
		texts = append(texts, spec.Text(file.Path), spec.Text(strconv.FormatInt(file.Permissions(), 8)), file.Content)
	}
	return texts
}

func argumentTexts(program spec.Program) (texts []spec.Text) {
	for _, name := range slices.Sorted(maps.Keys(program.Args)) {
		texts = append(texts, spec.Text(name), program.Args[name])
	}
	return texts
}

// keyedDigest hashes texts that may be secret, and whose order matters.
func keyedDigest(key []byte, texts []spec.Text) string {
	if len(texts) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, key)
	for _, text := range texts {
		mac.Write(fmt.Appendf(nil, "%d:%s", len(text), text))
	}
	return fmt.Sprintf("%x", mac.Sum(nil)[:8])
}

// digest hashes a list whose order does not matter.
func digest(list []string) string {
	if len(list) == 0 {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(list)), "\n")))
	return fmt.Sprintf("%x", sum[:8])
}
