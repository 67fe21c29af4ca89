package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// fold removes the differences between kube-vip, kubeVIP and Kube_Vip.
func fold(word string) string { return strings.ToLower(separators.Replace(strings.TrimSpace(word))) }

// Nearest returns up to three candidates that word may be a misspelling of, the likeliest first.
func Nearest(word string, candidates []string) []string {
	const most, longestWord = 3, 256
	word = fold(word)
	if word == "" || len(word) > longestWord {
		return nil
	}
	tolerance := max(2, len(word)/3)
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if _, seen := distances[candidate]; seen {
			continue
		}
		folded := fold(candidate)
		distance := levenshtein.Distance(word, folded, nil)
		shorter := min(len(word), len(folded))
		isPart := shorter >= 3 && (strings.Contains(folded, word) || strings.Contains(word, folded))
		if isPart || distance <= tolerance && distance < shorter {
			distances[candidate] = distance
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b)) })
	return near[:min(most, len(near))]
}
