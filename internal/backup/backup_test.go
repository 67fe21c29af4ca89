package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/backup/backuptest"
	"github.com/slipway/slipway/internal/must"
	"github.com/slipway/slipway/internal/pki"
	"github.com/slipway/slipway/internal/quorum"
)

var (
	ours    = pki.Identity{Kubernetes: pki.Pair{Certificate: "our authority"}}
	theirs  = pki.Identity{Kubernetes: pki.Pair{Certificate: "their authority"}}
	members = quorum.Members{{Name: "dead", Problem: "no answer"}, {Name: "learner", Learner: true}, {Name: "healthy"}, {Name: "also healthy"}}
)

// source is an etcd that sends data, and then ends as finish says.
type source struct {
	members quorum.Members
	data    []byte
	finish  func() error
	asked   string
}

func (s *source) Members(context.Context) (quorum.Members, error) { return s.members, nil }

func (s *source) Snapshot(_ context.Context, member quorum.Member, _ time.Duration, to io.Writer) error {
	s.asked = member.Name
	if _, err := to.Write(s.data); err != nil || s.finish == nil {
		return err
	}
	return s.finish()
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup.db")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// save also checks that the directory ends with the backup alone, or after a failure with nothing.
func save(t *testing.T, from *source) (string, Summary, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "backup.db")
	summary, err := Save(t.Context(), from, ours, path)
	want := []string{path}
	if err != nil {
		want = nil
	}
	if left, err := filepath.Glob(filepath.Join(dir, "*")); err != nil || !slices.Equal(left, want) {
		t.Errorf("the directory holds %q (%v), want %q", left, err, want)
	}
	return path, summary, err
}

func TestAFullDatabaseCanStillBeSaved(t *testing.T) {
	from := &source{members: quorum.Members{members[0], {Name: "full", Problem: "alarm:NOSPACE", Alarmed: true}}, data: read(t, backuptest.Snapshot(t, ours))}
	if _, _, err := save(t, from); err != nil || from.asked != "full" {
		t.Errorf("asked %q, and got %v", from.asked, err)
	}
}

func TestSaveWritesAPrivateCopyFromAHealthyMember(t *testing.T) {
	from := &source{members: members, data: read(t, backuptest.Snapshot(t, ours))}
	path, summary, err := save(t, from)
	if err != nil {
		t.Fatal(err)
	}
	if want := (Summary{Bytes: int64(len(from.data)), Revision: backuptest.Revision}); summary != want || from.asked != "healthy" {
		t.Errorf("got %+v from %s, want %+v", summary, from.asked, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !bytes.Equal(read(t, path), from.data) {
		t.Errorf("the file is not a private copy: %v, %v", info, err)
	}
}

func TestBadSnapshotsAreNeitherSavedNorRestored(t *testing.T) {
	good := read(t, backuptest.Snapshot(t, ours))
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	summed := func(data []byte) []byte {
		sum := sha256.Sum256(data)
		return append(data, sum[:]...)
	}
	blank := write(t, nil)
	db, err := bbolt.Open(blank, 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	tests := map[string]struct {
		data []byte
		want string
	}{
		"empty":             {nil, "checksum is wrong"},
		"only a checksum":   {summed(nil), "checksum is wrong"},
		"one bit changed":   {flipped, "checksum is wrong"},
		"cut short":         {good[:len(good)-1], "checksum is wrong"},
		"no checksum":       {good[:len(good)-sha256.Size], "checksum is wrong"},
		"no database":       {summed(bytes.Repeat([]byte("text"), 8192)), "is not an etcd snapshot"},
		"not etcd's":        {summed(read(t, blank)), "it holds no keys"},
		"another cluster's": {read(t, backuptest.Snapshot(t, theirs)), "a snapshot of another cluster"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, _, err := save(t, &source{members: members, data: test.data})
			must.Fail(t, err, test.want)
			_, err = Pack(write(t, test.data), ours)
			must.Fail(t, err, test.want)
		})
	}
}

func TestSaveReportsAnEtcdThatFails(t *testing.T) {
	_, _, err := save(t, &source{members: members[:2]})
	must.Fail(t, err, "dead: no answer")
	_, _, err = save(t, &source{members: members, data: []byte("half"), finish: func() error { return errors.New("connection reset") }})
	must.Fail(t, err, "reading the snapshot from healthy: connection reset")
}

func TestSaveNeverOverwrites(t *testing.T) {
	path, from := write(t, []byte("older")), &source{members: members, data: read(t, backuptest.Snapshot(t, ours))}
	_, err := Save(t.Context(), from, ours, path)
	must.Fail(t, err, "never overwritten")
	if string(read(t, path)) != "older" || from.asked != "" {
		t.Error("it touched the file or etcd")
	}
}

func TestAMissingFileIsNotCalledDamaged(t *testing.T) {
	if _, err := Verify(filepath.Join(t.TempDir(), "typo.db"), ours); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestPackHoldsTheWholeFileAndItsSum(t *testing.T) {
	path := backuptest.Snapshot(t, ours)
	packed, err := Pack(path, ours)
	if err != nil {
		t.Fatal(err)
	}
	unzipper, err := gzip.NewReader(bytes.NewReader(packed.Gzipped))
	if err != nil {
		t.Fatal(err)
	}
	got, err := io.ReadAll(unzipper)
	if want := read(t, path); err != nil || !bytes.Equal(got, want) || packed.SHA256 != fmt.Sprintf("%x", sha256.Sum256(want)) {
		t.Errorf("got %d bytes with the sum %s, %v", len(got), packed.SHA256, err)
	}
}

func TestASnapshotTellsItsVersions(t *testing.T) {
	const configuration = "/registry/configmaps/kube-system/kubeadm-config kind: ClusterConfiguration\nkubernetesVersion: v1.36.8+vmware.1\nnetworking: {}"
	summary, err := Verify(backuptest.FromEtcd(t, "3.6.0", ours, configuration), ours)
	if must.Succeed(t, err); summary.Version.String() != "v1.36.8+vmware.1" || summary.Etcd.Minor != 6 {
		t.Errorf("got %+v", summary)
	}
}
