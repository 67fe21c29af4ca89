package stackfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/must"
)

const clusterBlock = "config:\n  slipway:cluster:\n"

// In replicaEdits, «old|new» marks what changes.
var replicaEdits = map[string]string{
	"comments and blank lines": "# prod\n" + clusterBlock + "    workerPools:\n\n      big: {replicas: 3}\n      web:  # é\n        replicas:   «3|2» # peak\n",
	"the short key":            "config:\n  cluster:\n    workerPools:\n      web:\n        replicas: «10|2»",
	"a number in quotes":       clusterBlock + "    workerPools:\n      web:\n        replicas: «\"3\"|2»\n",
	"flow style":               clusterBlock + "    workerPools: {é: {}, web: {cpus: 4, replicas: «3|2»}}\n",
	"JSON":                     `{"config":{"slipway:cluster":{"workerPools":{"web":{"replicas":«3|2»}}}}}`,
	"JSON without the pool":    `{"config":{"slipway:cluster":{«|"workerPools": {"web": {"replicas": 2}}, »"extends":"base.yaml"}}}`,
	"an alias":                 "n: &n 3\n" + clusterBlock + "    workerPools:\n      big: {replicas: *n}\n      web:\n        replicas: «*n|2»\n",
	"an unused anchor":         clusterBlock + "    workerPools:\n      web:\n        replicas: &n «3|2»\n",
	"a merge key":              "p: &p {replicas: 3}\n" + clusterBlock + "    workerPools:\n      web:«|\n        replicas: 2»\n        <<: *p\n",
	"a default":                clusterBlock + "    workerPools:\n      web: # front«|\n        replicas: 2»\n        # cores\n        cpus: 4\n",
	"an empty pool":            clusterBlock + "    workerPools:\n      web:«|\n        replicas: 2»\n    name: a\n",
	"an empty flow pool":       clusterBlock + "    workerPools:\n      web: {«|replicas: 2»}\n",
	"a base file": "config:\n    slipway:cluster:«|\n        workerPools:\n            web:\n                replicas: 2»\n" +
		"        extends: base.yaml\n",
}

func sides(marked string) (before, after string) {
	head, rest, _ := strings.Cut(marked, "«")
	change, tail, _ := strings.Cut(rest, "»")
	old, changed, _ := strings.Cut(change, "|")
	return head + old + tail, head + changed + tail
}

func TestOnlyTheNumberOfReplicasChanges(t *testing.T) {
	for name, marked := range replicaEdits {
		for saved, marked := range map[string]string{"plain": marked, "by Notepad": "\ufeff" + strings.ReplaceAll(marked, "\n", "\r\n")} {
			before, want := sides(marked)
			got, err := stackfile.WithReplicas([]byte(before), "web", 2)
			if err != nil || string(got) != want {
				t.Errorf("%s, saved %s: got %v and\n%q, want\n%q", name, saved, err, got, want)
			}
		}
	}
}

func TestReplicasThatCannotBeSetAloneAreRefused(t *testing.T) {
	for file, says := range map[string]string{
		clusterBlock + "    workerPools:\n      web: {replicas: &n 3}\n      big: {replicas: *n}\n": "an anchor or an alias",
		clusterBlock + "    workerPools:\n      web: &p {cpus: 4}\n      big: {<<: *p}\n":           "an anchor or an alias",
		clusterBlock + "    workerPools:\n      big: &p {replicas: 3}\n      web: *p\n":             "an anchor or an alias",
		"p: &p {web: {cpus: 4}}\n" + clusterBlock + "    workerPools:\n      <<: *p\n":              "an anchor or an alias",
		"config:\n  slipway:cluster: '{\"workerPools\": {}}'\n":                                     "not written out as plain keys",
		clusterBlock + "    secure: v1:abc\n":                                                       "not written out as plain keys",
		"environment: [prod]\n":                                                                     "not written out as plain keys",
		"\xff\xfec\x00:\x00":                                                                        "UTF-8",
	} {
		_, err := stackfile.WithReplicas([]byte(file), "web", 2)
		must.Fail(t, err, says)
	}
}

func TestARewrittenFileKeepsItsLinkAndPermissions(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "prod.yaml"), filepath.Join(t.TempDir(), "Pulumi.prod.yaml")
	must.Succeed(t, errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Chmod(target, 0o640), os.Symlink(target, link)))
	must.Succeed(t, stackfile.Rewrite(link, []byte("new")))
	content, err := os.ReadFile(target)
	info, statErr := os.Stat(target)
	must.Succeed(t, errors.Join(err, statErr))
	if string(content) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("got %q with %s", content, info.Mode())
	}
}

func FuzzWithReplicas(f *testing.F) {
	for _, marked := range replicaEdits {
		before, _ := sides(marked)
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, file string) {
		once, err := stackfile.WithReplicas([]byte(file), "web", 2)
		if err != nil {
			return
		}
		if twice, err := stackfile.WithReplicas(once, "web", 2); err != nil || string(twice) != string(once) {
			t.Errorf("%q became %q, and then %q: %v", file, once, twice, err)
		}
	})
}
