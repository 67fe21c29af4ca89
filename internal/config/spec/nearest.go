package spec

import (
	"cmp"
	"reflect"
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

// synonyms are what other tools call our keys, folded.
var synonyms = map[string]string{
	"count": "replicas", "size": "replicas", "cores": "cpus", "vcpus": "cpus", "numcpus": "cpus", "ram": "memory",
	"workers": "workerPools", "nodepools": "workerPools", "masters": "controlPlane", "sshkeys": "sshAuthorizedKeys",
	"vip": "host", "address": "host", "ip": "host", "nameservers": "dns", "cidr": "subnet", "portgroup": "name",
	"podcidr": "podSubnet", "servicecidr": "serviceSubnet", "k8sversion": "kubernetesVersion", "repo": "repository",
}

// suggestKey returns the key that an unknown one was probably meant to be, if any, and the remedy.
func suggestKey(key string, keys []string, block reflect.Type) (meant, remedy string) {
	if first, _, joined := strings.Cut(key, ":"); joined && slices.Contains(keys, first) {
		return first, "put a space after the colon that follows " + first
	}
	if first, _, dotted := strings.Cut(key, "."); dotted && slices.Contains(keys, first) {
		return first, "nest it under " + first + "; YAML does not split a key at its dots"
	}
	if synonym := synonyms[fold(key)]; slices.Contains(keys, synonym) {
		return synonym, "did you mean " + synonym + "?"
	}
	near := Nearest(key, keys)
	// A key of another block is likelier misplaced than misspelt, unless this block has its plural or the like.
	if home := homeFrom(key, block); home != "" && (len(near) == 0 || levenshtein.Distance(fold(key), fold(near[0]), nil) > 1) {
		if len(near) > 0 {
			return near[0], "move it under " + home + ", or did you mean " + near[0] + "?"
		}
		return "", "move it under " + home + "; the keys here are " + strings.Join(keys, ", ")
	}
	if len(near) > 0 {
		return near[0], "did you mean " + near[0] + "?"
	}
	return "", "remove it or check its indentation; the keys here are " + strings.Join(keys, ", ")
}
