package spec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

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
	"include": ExtendsKey, "imports": ExtendsKey, "inherits": ExtendsKey, "base": ExtendsKey,
	"interval": "every", "schedule": "every", "minsize": "min", "maxsize": "max", "minreplicas": "min", "maxreplicas": "max",
}

// ownRemedies are for the keys at which the usual remedy for a value of the wrong form would lead to another mistake.
var ownRemedies = map[string]string{
	"start":                 timeOfDayRemedy,
	"selector":              selectorRemedy,
	"jsonPath":              "write one path without braces, such as .status.phase",
	"maxSurge":              "write a number of machines in digits, or a percentage as maxSurge: 25%",
	"maxUnavailable":        "write a number of machines in digits, or a percentage as maxUnavailable: 25%",
	"maxSurgePercent":       "write digits only, such as 25, or replace the key with maxSurge: 25%",
	"maxUnavailablePercent": "write digits only, such as 25, or replace the key with maxUnavailable: 25%",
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

// place is a block that has a key.
type place struct {
	// path is empty for the cluster itself.
	path string
	// within are the types of the blocks that lead there, the block's own included.
	within []reflect.Type
}

// places has each key's, the outermost first.
var places = sync.OnceValue(func() map[string][]place {
	root := place{within: []reflect.Type{reflect.TypeFor[Cluster]()}}
	all := map[string][]place{ExtendsKey: {root}, OmitKey: {root}}
	for queue := []place{root}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for _, s := range settingsOf(reflect.Zero(at.within[len(at.within)-1])) {
			all[s.key] = append(all[s.key], at)
			path, inner := child(at.path, s.key), s.value.Type()
			for ; slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, inner.Kind()); inner = inner.Elem() {
				path += map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".<name>"}[inner.Kind()]
			}
			queue = append(queue, place{path, append(slices.Clone(at.within), inner)})
		}
	}
	return all
})

// Keys lists those of the cluster itself.
func Keys() (keys []string) {
	for _, s := range settingsOf(reflect.ValueOf(Cluster{})) {
		keys = append(keys, s.key)
	}
	return append(keys, ExtendsKey, OmitKey)
}

// Home says where a key belongs, for a remedy. It is empty if no block has the key.
func Home(key string) string { return homeFrom(key, reflect.TypeFor[Cluster]()) }

// homeFrom prefers the places inside the block in which the key was found.
func homeFrom(key string, block reflect.Type) string {
	const most = 3
	found := slices.Clone(places()[key])
	isOutside := func(p place) bool { return !slices.Contains(p.within, block) }
	if slices.IndexFunc(found, func(p place) bool { return !isOutside(p) }) >= 0 {
		found = slices.DeleteFunc(found, isOutside)
	}
	var paths []string
	for _, p := range found[:min(most, len(found))] {
		paths = append(paths, cmp.Or(p.path, rootField))
	}
	return strings.Join(paths, " or ")
}

// swallowed refuses the keys that cost most when they are indented too far, into a mapping that takes any key.
func (d *decoder) swallowed(path string, has func(key string) bool) {
	for _, key := range []string{"workerPools", "deletionProtection"} {
		if has(key) && !d.rootKeys[key] {
			d.fail(child(path, key), "is indented too far to be read", "move it out to the level of controlPlane; if it is meant to be here, state the cluster's own "+key+" as well")
		}
	}
}
