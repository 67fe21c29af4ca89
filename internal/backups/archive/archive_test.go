package archive

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// These are what testdata/format1.tar.age holds. Never write that file again: it stands for the backups that people keep.
var (
	goldenManifest = Manifest{
		Format: 1, Cluster: "prod", ClusterID: "the-id", Taken: time.Date(2026, 12, 31, 12, 0, 0, 0, time.UTC),
		Snapshot: Snapshot{
			Bytes: 12, SHA256: "7e10d6598182fd24cf7eea36fe422c9dc7b6c3be0c54ef983d4b588633b97ff8", Used: 8, Revision: 42,
			Kubernetes: spec.MustVersion("v1.34.3"), Etcd: "3.6.0", Alarmed: true, Survivor: "prod-cp-0-g1",
		},
	}
	goldenKit = kit.Kit{
		Cluster: "prod", Generation: 3, Siblings: []string{"gpu"}, Missing: []string{"./gone"},
		Identity: pki.Identity{
			ID: "the-id", SecretsKey: []byte("secrets"), ServiceAccount: pki.Signer{Public: "sa public", Key: "sa key"},
			Kubernetes: pki.Pair{Certificate: "ca", Key: "ca key"}, FrontProxy: pki.Pair{Certificate: "proxy", Key: "proxy key"},
			Etcd: pki.Pair{Certificate: "etcd", Key: "etcd key"},
		},
		Settings: kit.Settings{Project: "slipway", Stack: "prod", OwnProgram: true, Config: map[string]json.RawMessage{
			"slipway:cluster": []byte(`{"name":"prod"}`), "vsphere:password": []byte(`{"secure":"password"}`),
		}},
		Files: []kit.File{{Path: "chart/Chart.yaml", Content: []byte("name: chart")}},
	}
)

const goldenSnapshot = "the snapshot"

func goldenKey(t testing.TB) ([]age.Identity, []age.Recipient) {
	identities, err := ReadIdentities("testdata/format1.key")
	if err != nil {
		t.Fatal(err)
	}
	return identities, []age.Recipient{identities[0].(*age.X25519Identity).Recipient()}
}

func write(t *testing.T, snapshot []byte) []byte {
	var file bytes.Buffer
	_, recipients := goldenKey(t)
	must.Succeed(t, Write(&file, recipients, goldenManifest, goldenKit, func() io.Reader { return bytes.NewReader(snapshot) }))
	return file.Bytes()
}

func readAll(from io.Reader, identities []age.Identity) (*Backup, []byte, error) {
	b, err := Open(from, identities)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := io.ReadAll(b.Snapshot)
	return b, snapshot, err
}

func TestFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1.tar.age")
	must.Succeed(t, err)
	identities, _ := goldenKey(t)
	for name, file := range map[string][]byte{"the stored backup": stored, "a new one": write(t, []byte(goldenSnapshot))} {
		b, snapshot, err := readAll(bytes.NewReader(file), identities)
		must.Succeed(t, err)
		if b.Manifest != goldenManifest || !reflect.DeepEqual(b.Kit, goldenKit) || string(snapshot) != goldenSnapshot {
			t.Errorf("%s holds %+v, %+v and %q", name, b.Manifest, b.Kit, snapshot)
		}
	}
	summary := goldenManifest.Snapshot.Summary()
	if again := SnapshotOf(summary); summary.Etcd.Minor != 6 || again.Etcd != "3.6.0" || again.Kubernetes != summary.Version {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestAnyDamageIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	identities, _ := goldenKey(t)
	// The sizes put the end of the snapshot on either side of one of age's chunks of 64 KiB.
	for size := 126 << 10; size < 129<<10; size += 512 {
		file := write(t, make([]byte, size))
		damaged := [][]byte{file[:len(file)-1], append(slices.Clone(file), 0)}
		for _, at := range []int{len(file) - 1, len(file) - 1100, 200 + random.IntN(len(file)-200)} {
			flipped := slices.Clone(file)
			flipped[at] ^= 1
			damaged = append(damaged, flipped, file[:at])
		}
		for i, file := range damaged {
			if _, _, err := readAll(bytes.NewReader(file), identities); !errors.Is(err, ErrDamaged) || errors.Is(err, io.EOF) {
				t.Errorf("damage %d at the size %d gives %v", i, size, err)
			}
		}
	}
}

// pack encrypts a tar of names and contents.
func pack(t *testing.T, files ...string) []byte {
	var packed bytes.Buffer
	to := tar.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		must.Succeed(t, to.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := io.WriteString(to, file[1])
		must.Succeed(t, err)
	}
	must.Succeed(t, to.Close())
	return encrypt(t, packed.Bytes())
}

func encrypt(t testing.TB, plain []byte) []byte {
	var file bytes.Buffer
	_, recipients := goldenKey(t)
	to, err := age.Encrypt(&file, recipients...)
	if err != nil {
		t.Fatal(err)
	}
	_, err = to.Write(plain)
	if err := errors.Join(err, to.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestEachRefusalHasItsCause(t *testing.T) {
	right, _ := goldenKey(t)
	wrong, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	manifest, err := json.Marshal(goldenManifest)
	must.Succeed(t, err)
	k, err := goldenKit.Encode()
	must.Succeed(t, err)
	sound := write(t, []byte(goldenSnapshot))
	for name, tc := range map[string]struct {
		file       []byte
		identities []age.Identity
		want       error
	}{
		"an empty file":    {nil, right, ErrNotBackup},
		"a plain snapshot": {make([]byte, 4096), nil, ErrNotBackup},
		"no key":           {sound, nil, ErrNoIdentity},
		"another key":      {sound, []age.Identity{wrong}, ErrWrongKey},
		"another tar":      {pack(t, "notes", "text"), right, ErrNotBackup},
		"no tar":           {encrypt(t, bytes.Repeat([]byte("text"), 1000)), right, ErrNotBackup},
		"a newer format":   {pack(t, manifestFile, `{"format": 2, "snapshot": []}`, "other", ""), right, ErrNewer},
		"no snapshot":      {pack(t, manifestFile, string(manifest), kitFile, string(k)), right, ErrDamaged},
		"another snapshot": {pack(t, manifestFile, string(manifest), kitFile, string(k), snapshotFile, "THE SNAPSHOT"), right, ErrDamaged},
	} {
		if _, _, err := readAll(bytes.NewReader(tc.file), tc.identities); !errors.Is(err, tc.want) {
			t.Errorf("%s gives %v, want %v", name, err, tc.want)
		}
	}
}

func TestABrokenConnectionIsNoDamage(t *testing.T) {
	identities, _ := goldenKey(t)
	file := write(t, make([]byte, 200<<10))
	for _, at := range []int{0, 100, 100 << 10} {
		_, _, err := readAll(io.MultiReader(bytes.NewReader(file[:at]), iotest.ErrReader(io.ErrUnexpectedEOF)), identities)
		if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "cannot be read") {
			t.Errorf("a break at %d gives %v", at, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	identities, _ := goldenKey(f)
	file, err := os.ReadFile("testdata/format1.tar.age")
	if err != nil {
		f.Fatal(err)
	}
	decrypted, err := age.Decrypt(bytes.NewReader(file), identities...)
	if err != nil {
		f.Fatal(err)
	}
	plain, err := io.ReadAll(decrypted)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(plain)
	f.Fuzz(func(t *testing.T, plain []byte) {
		b, snapshot, err := readAll(bytes.NewReader(encrypt(t, plain)), identities)
		if err == nil && int64(len(snapshot)) != b.Manifest.Snapshot.Bytes {
			t.Errorf("got %d bytes of %d", len(snapshot), b.Manifest.Snapshot.Bytes)
		}
	})
}
