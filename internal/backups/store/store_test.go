package store_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/backups/backupstest"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// severalParts is more than one request takes.
const severalParts = 20 << 20

func open(t *testing.T, settings spec.Backups) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), settings)
	must.Succeed(t, err)
	return s
}

func inBoth(t *testing.T, test func(*testing.T, spec.Backups)) {
	t.Run("directory", func(t *testing.T) { test(t, spec.Backups{URL: filepath.Join(t.TempDir(), "not yet", "made")}) })
	t.Run("bucket", func(t *testing.T) {
		_, settings := backupstest.ServeBucket(t)
		test(t, settings)
	})
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func content(data []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

func wantNames(t *testing.T, s *store.Store, want ...string) {
	t.Helper()
	objects, err := s.List(t.Context())
	must.Succeed(t, err)
	var names []string
	for _, o := range objects {
		names = append(names, o.Name)
	}
	if !slices.Equal(names, want) {
		t.Fatalf("the store lists %q, want %q", names, want)
	}
}

func TestAStoreGivesBackWhatItWasGiven(t *testing.T) {
	inBoth(t, func(t *testing.T, settings spec.Backups) {
		s, ctx := open(t, settings), t.Context()
		wantNames(t, s)
		for name, data := range map[string][]byte{"large": noise(severalParts), "small one": noise(10)} {
			must.Succeed(t, s.Write(ctx, name, content(data)))
			located, found, err := store.Locate(ctx, s.URL(name), &settings)
			must.Succeed(t, err)
			file, err := located.Read(ctx, found)
			must.Succeed(t, err)
			read, err := io.ReadAll(file)
			must.Succeed(t, errors.Join(err, file.Close()))
			if !bytes.Equal(read, data) {
				t.Errorf("%s came back changed", name)
			}
		}
		must.Succeed(t, s.Folder("inner").Write(ctx, "other", content(noise(1))))
		wantNames(t, s, "large", "small one")
		wantNames(t, s.Folder("inner"), "other")

		must.Succeed(t, errors.Join(s.Delete(ctx, "large"), s.Delete(ctx, "large")))
		wantNames(t, s, "small one")
		if _, err := s.Read(ctx, "large"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading a deleted file gives %v", err)
		}
	})
}

func TestAWriteThatFailsLeavesNothing(t *testing.T) {
	inBoth(t, func(t *testing.T, settings spec.Backups) {
		s := open(t, settings)
		for _, size := range []int{0, 10, severalParts} {
			must.Fail(t, s.Write(t.Context(), "backup", func(to io.Writer) error {
				return errors.Join(content(noise(size))(to), io.EOF)
			}), "EOF")
			ctx, cancel := context.WithCancel(t.Context())
			must.Fail(t, s.Write(ctx, "backup", func(to io.Writer) error {
				defer cancel()
				return content(noise(size))(to)
			}), "canceled")
			wantNames(t, s)
		}
	})
}

func TestAFailedUploadIsAborted(t *testing.T) {
	bucket, settings := backupstest.ServeBucket(t)
	must.Fail(t, open(t, settings).Write(t.Context(), "backup", func(to io.Writer) error {
		return errors.Join(content(noise(severalParts))(to), errors.New("the disk is gone"))
	}), "the disk is gone")
	if n := bucket.Unfinished(t); n > 0 {
		t.Errorf("the bucket keeps the parts of %d uploads", n)
	}
}

func TestADirectoryLosesOnlyTheDraftsThatWereAbandoned(t *testing.T) {
	dir, longAgo := t.TempDir(), time.Now().Add(-24*time.Hour)
	for name, modified := range map[string]time.Time{".slipway-partial-1": longAgo, ".slipway-partial-2": time.Now(), "notes": longAgo} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		must.Succeed(t, os.Chtimes(filepath.Join(dir, name), modified, modified))
	}
	s := open(t, spec.Backups{URL: dir})
	must.Succeed(t, s.Write(t.Context(), "backup", content(nil)))
	wantNames(t, s, ".slipway-partial-2", "backup", "notes")
}

func TestASignedURLReadsOneFileForAWhile(t *testing.T) {
	_, settings := backupstest.ServeBucket(t)
	s := open(t, settings)
	must.Succeed(t, errors.Join(s.Write(t.Context(), "one", content(noise(1))), s.Write(t.Context(), "two", content(noise(1)))))
	sign := func(life time.Duration) string {
		signed, err := s.SignedURL(t.Context(), "one", life)
		must.Succeed(t, err)
		return signed
	}
	expired, valid := sign(time.Second), sign(time.Hour)
	time.Sleep(time.Second)
	for address, want := range map[string]int{valid: 200, expired: 403, strings.Replace(valid, "/one?", "/two?", 1): 403} {
		response, err := http.Get(address)
		must.Succeed(t, err)
		must.Succeed(t, response.Body.Close())
		if response.StatusCode != want || strings.Contains(address, string(settings.SecretKey)) {
			t.Errorf("%s gives %d, want %d", address, response.StatusCode, want)
		}
	}
	if _, err := open(t, spec.Backups{URL: t.TempDir()}).SignedURL(t.Context(), "one", time.Hour); !errors.Is(err, store.ErrNoSignedURL) {
		t.Errorf("a directory gives %v", err)
	}
}

func TestABucketsFaultsHaveRemedies(t *testing.T) {
	bucket, good := backupstest.ServeBucket(t)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	private := httptest.NewUnstartedServer(bucket)
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	defer private.Close()
	gone := httptest.NewServer(bucket)
	gone.Close()
	bucket.Refuse = func(r *http.Request) bool { return strings.Contains(r.URL.String(), "closed") }
	for want, edit := range map[string]func(*spec.Backups){
		"refuses the credentials (SignatureDoesNotMatch)": func(b *spec.Backups) { b.SecretKey += "x" },
		"refuses the credentials (InvalidAccessKeyId)":    func(b *spec.Backups) { b.AccessKey += "x" },
		"no credentials for the bucket":                   func(b *spec.Backups) { b.AccessKey, b.SecretKey = "", "" },
		"no such bucket":                                  func(b *spec.Backups) { b.URL = strings.Replace(b.URL, "//backups", "//other", 1) },
		"access is denied":                                func(b *spec.Backups) { b.URL = strings.Replace(b.URL, "clusters", "closed", 1) },
		"backups.ca":                                      func(b *spec.Backups) { *b = bucket.Settings(private.URL) },
		"does not answer":                                 func(b *spec.Backups) { *b = bucket.Settings(gone.URL) },
	} {
		settings := good
		edit(&settings)
		_, err := open(t, settings).List(t.Context())
		must.Fail(t, err, want)
		must.Fail(t, open(t, settings).Write(t.Context(), "backup", content(noise(severalParts))), want)
		if strings.Contains(err.Error(), bucket.SecretKey) || strings.Contains(err.Error(), bucket.AccessKey) {
			t.Errorf("the error shows a credential: %v", err)
		}
	}
	trusting := bucket.Settings(private.URL)
	trusting.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}))
	wantNames(t, open(t, trusting))
}

func TestTheSettingsCredentialsComeBeforeTheEnvironments(t *testing.T) {
	bucket, settings := backupstest.ServeBucket(t)
	t.Setenv("AWS_ACCESS_KEY_ID", bucket.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", bucket.SecretKey)
	t.Setenv("AWS_REGION", "eu-west-1")
	wantNames(t, open(t, spec.Backups{URL: settings.URL}))
	t.Setenv("AWS_SECRET_ACCESS_KEY", "another account's")
	t.Setenv("AWS_SESSION_TOKEN", "another account's")
	settings.SecretKey += "\n"
	wantNames(t, open(t, settings))
}

func TestTheSettingsServeOnlyTheirOwnBucket(t *testing.T) {
	bucket, settings := backupstest.ServeBucket(t)
	own, _, err := store.Locate(t.Context(), "s3://backups/elsewhere/file", &settings)
	must.Succeed(t, err)
	wantNames(t, own)

	another := httptest.NewServer(bucket)
	defer another.Close()
	foreign, _, err := store.Locate(t.Context(), "s3://backups/clusters/file?endpoint="+another.URL, &settings)
	must.Succeed(t, err)
	_, err = foreign.List(t.Context())
	must.Fail(t, err, "no credentials")
}

func TestOnlyTheURLAllowsPlainHTTP(t *testing.T) {
	backupstest.Isolate(t)
	_, err := store.Open(t.Context(), spec.Backups{URL: "s3://backups"})
	must.Fail(t, err, "?region=")
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "http://127.0.0.1:1")
			_, err := store.Open(t.Context(), spec.Backups{URL: "s3://backups?region=eu-west-1"})
			must.Fail(t, err, "plain HTTP")
		})
	}
}
