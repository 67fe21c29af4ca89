package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

var (
	ours    = pki.Identity{Kubernetes: pki.Pair{Certificate: "our authority"}}
	theirs  = pki.Identity{Kubernetes: pki.Pair{Certificate: "their authority"}}
	members = quorum.Members{
		{Name: "dead", Problem: "no answer"}, {Name: "learner", Learner: true}, {Name: "healthy"}, {Name: "also healthy"},
	}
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
	summary, err := Save(t.Context(), ours, path, from)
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
	from := &source{
		members: quorum.Members{members[0], {Name: "full", Problem: "alarm:NOSPACE", Alarmed: true}},
		data:    read(t, backuptest.Snapshot(t, ours)),
	}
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
	if want := (Summary{Bytes: int64(len(from.data)), Used: summary.Used, Revision: backuptest.Revision}); summary != want ||
		from.asked != "healthy" {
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
		"cut at a page":     {good[:3*os.Getpagesize()], "cut short"},
		"no database":       {summed(bytes.Repeat([]byte("text"), 8192)), "is not an etcd snapshot"},
		"not etcd's":        {summed(read(t, blank)), "it holds no keys"},
		"another cluster's": {read(t, backuptest.Snapshot(t, theirs)), "a snapshot of another cluster"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, _, err := save(t, &source{members: members, data: test.data})
			must.Fail(t, err, test.want)
			_, err = Take(t.Context(), ours, &source{members: members, data: test.data})
			must.Fail(t, err, test.want)
			_, err = Open(write(t, test.data), ours)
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
	path := write(t, []byte("older"))
	from := &source{members: members, data: read(t, backuptest.Snapshot(t, ours))}
	_, err := Save(t.Context(), ours, path, from)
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

// unpack returns the file that etcd's tool is given.
func unpack(t *testing.T, path string) string {
	t.Helper()
	before := read(t, path)
	snapshot, err := Open(path, ours)
	must.Succeed(t, err)
	got, err := io.ReadAll(snapshot.Reader())
	must.Succeed(t, errors.Join(err, snapshot.Close()))
	if int64(len(got)) != snapshot.Summary.Bytes || !bytes.Equal(read(t, path), before) {
		t.Error("the size is wrong, or the backup was changed")
	}
	return write(t, got)
}

func TestEveryKindOfBackupReachesTheGuestAsAPlainSnapshot(t *testing.T) {
	const configuration = "/registry/configmaps/kube-system/kubeadm-config\nkubernetesVersion: v1.34.3\n"
	paths := map[string]string{
		"plain":   backuptest.Snapshot(t, ours, configuration),
		"alarmed": backuptest.Alarmed(t, ours, configuration),
		"raw":     backuptest.Database(t, "", ours, configuration),
	}
	for kind, path := range paths {
		t.Run(kind, func(t *testing.T) {
			temporary := t.TempDir()
			t.Setenv("TMPDIR", temporary)
			before, err := Verify(path, ours)
			must.Succeed(t, err)
			if before.Alarmed != (kind == "alarmed") || before.Raw != (kind == "raw") {
				t.Errorf("the backup is %+v", before)
			}
			after, err := Verify(unpack(t, path), ours)
			must.Succeed(t, err)
			if after.Alarmed || after.Raw || after.Revision != backuptest.Revision || after.Version.String() != "v1.34.3" {
				t.Errorf("the guest gets %+v", after)
			}
			if left, _ := filepath.Glob(filepath.Join(temporary, "slipway-*")); len(left) > 0 {
				t.Errorf("a copy is left in %v", left)
			}
		})
	}
}

func TestADownloadThatEndsBeforeItsChecksumIsNoBackup(t *testing.T) {
	_, _, err := save(t, &source{members: members, data: read(t, backuptest.Database(t, "", ours))})
	must.Fail(t, err, "checksum is missing")
	_, err = Take(t.Context(), ours, &source{members: members, data: read(t, backuptest.Database(t, "", ours))})
	must.Fail(t, err, "checksum is missing")
}

func TestADamagedDatabaseIsAnErrorAndNoCrash(t *testing.T) {
	values := slices.Repeat([]string{strings.Repeat("v", 1000)}, 40)
	path := backuptest.Database(t, "", ours, values...)
	good, page := read(t, path), os.Getpagesize()
	summary, err := Verify(path, ours)
	must.Succeed(t, err)
	// The first four are the two headers and the pages of the empty database.
	for start := 4 * page; start < int(summary.Used); start += page {
		for _, filler := range []byte{0, 0xff} {
			data := slices.Clone(good)
			copy(data[start:start+page], bytes.Repeat([]byte{filler}, page))
			if _, err := Verify(write(t, data), ours); err == nil {
				t.Errorf("the page at %d passes, filled with %#x", start, filler)
			}
		}
	}
}

func TestSaveGoesRoundAnAPIThatFailsAndTakesTheSurvivorButNoCorruptMember(t *testing.T) {
	direct := &source{data: read(t, backuptest.Snapshot(t, ours)), members: quorum.Members{
		{Name: "corrupt", Problem: "alarm:CORRUPT", Alarmed: true, Corrupt: true},
		{Name: "survivor", Problem: "no leader", Leaderless: true},
	}}
	summary, err := Save(t.Context(), ours, filepath.Join(t.TempDir(), "backup.db"), &source{members: members[:1]}, direct)
	must.Succeed(t, err)
	if direct.asked != "survivor" || summary.Survivor != "survivor" {
		t.Errorf("asked %q, and got %+v", direct.asked, summary)
	}
}

func TestOnlyAForeignSnapshotLeadsToTheState(t *testing.T) {
	_, err := Verify(backuptest.Snapshot(t, theirs), ours)
	must.Fail(t, Problem(err), "another cluster", "pulumi stack import")
	_, err = Verify(t.TempDir(), ours)
	must.Fail(t, Problem(err), "is not a file")
	if strings.Contains(Problem(err).Remedy, "import") {
		t.Errorf("the remedy is %q", Problem(err).Remedy)
	}
}

func TestASnapshotTellsItsVersions(t *testing.T) {
	const configuration = "/registry/configmaps/kube-system/kubeadm-config kind: " +
		"ClusterConfiguration\nkubernetesVersion: v1.36.8+vmware.1\nnetworking: {}"
	summary, err := Verify(backuptest.FromEtcd(t, "3.6.0", ours, configuration), ours)
	must.Succeed(t, err)
	if summary.Version.String() != "v1.36.8+vmware.1" || summary.Etcd.Minor != 6 {
		t.Errorf("got %+v", summary)
	}
}

func TestSaveKeepsAFileThatAppearsDuringTheDownload(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.db")
	from := &source{members: members, data: read(t, backuptest.Snapshot(t, ours))}
	from.finish = func() error { return os.WriteFile(path, []byte("another"), 0o600) }
	if _, err := Save(t.Context(), ours, path, from); err == nil || string(read(t, path)) != "another" {
		t.Errorf("the file was overwritten: %v", err)
	}
}
