package backups

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/slipway/slipway/internal/backups/store"
)

// Kind is why a backup was taken, or what it lacks. Each kind is kept apart from the others.
type Kind string

// The kinds.
const (
	Regular       Kind = "regular"
	BeforeUpgrade Kind = "before-upgrade"
	// NoQuorum is the backup of a member that had lost the others.
	NoQuorum Kind = "no-quorum"
)

// Entry is what a store tells of a backup, without a key.
type Entry struct {
	Name    string `json:"name"`
	URL     string `json:"url"`
	Cluster string `json:"cluster"`
	// Fingerprint tells clusters of the same name apart.
	Fingerprint string `json:"fingerprint"`
	// Number counts a cluster's backups, so that their order does not depend on a clock.
	Number int       `json:"number"`
	Taken  time.Time `json:"taken"`
	Kind   Kind      `json:"kind"`
	Bytes  int64     `json:"bytes"`
}

// Fingerprint stands for a cluster's ID in the names of its backups.
func Fingerprint(clusterID string) string {
	sum := sha256.Sum256([]byte(clusterID))
	return hex.EncodeToString(sum[:6])
}

const timeLayout = "20060102T150405Z"

var nameForm = regexp.MustCompile(`^([a-z0-9-]+)_([0-9a-f]{12})_(\d{6,9})_(\d{8}T\d{6}Z)(?:_(before-upgrade|no-quorum))?\.tar\.age$`)

func (e Entry) fileName() string {
	name := fmt.Sprintf("%s_%s_%06d_%s", e.Cluster, e.Fingerprint, e.Number, e.Taken.UTC().Format(timeLayout))
	if e.Kind != Regular {
		name += "_" + string(e.Kind)
	}
	return name + ".tar.age"
}

func parseName(name string) (Entry, bool) {
	match := nameForm.FindStringSubmatch(name)
	if match == nil {
		return Entry{}, false
	}
	// The pattern admits only numbers that Atoi reads.
	number, _ := strconv.Atoi(match[3])
	taken, err := time.Parse(timeLayout, match[4])
	e := Entry{Name: name, Cluster: match[1], Fingerprint: match[2], Number: number, Taken: taken, Kind: cmp.Or(Kind(match[5]), Regular)}
	return e, err == nil && e.fileName() == name
}

// IsName tells whether a file is named as a backup in a store is.
func IsName(name string) bool {
	_, isName := parseName(name)
	return isName
}

// List gives the backups of all clusters in a store, oldest first. Other files are left out.
func List(ctx context.Context, in *store.Store) ([]Entry, error) {
	objects, err := in.List(ctx)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, o := range objects {
		if e, isBackup := parseName(o.Name); isBackup {
			e.URL, e.Bytes = in.URL(o.Name), o.Bytes
			entries = append(entries, e)
		}
	}
	sortEntries(entries)
	return entries, nil
}

// sortEntries keeps each cluster's backups together, in the order of their numbers. The cluster with the latest comes last.
func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), a.Taken.Compare(b.Taken), cmp.Compare(a.Name, b.Name))
	})
	latest := map[string]time.Time{}
	for _, e := range entries {
		latest[e.Fingerprint] = e.Taken
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(latest[a.Fingerprint].Compare(latest[b.Fingerprint]), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
}

// Of picks one cluster's entries.
func Of(entries []Entry, clusterID string) []Entry {
	own := Fingerprint(clusterID)
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Fingerprint != own })
}
