// Package backupstest has an S3 server and age keys for tests.
package backupstest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3afero"
	"github.com/spf13/afero"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// BucketName is that of a Bucket.
const BucketName = "backups"

// Bucket is an S3 server with one bucket, which it keeps on disk. It checks signatures and their expiry, and refuses the
// SDK's optional checksums, as many stores do.
type Bucket struct {
	AccessKey, SecretKey string
	// Dir has a file for each object.
	Dir string
	// Refuse, if it is set, picks the requests that get AccessDenied.
	Refuse func(*http.Request) bool

	uploads *uploads
	s3      http.Handler
}

// NewBucket returns one that nothing serves yet.
func NewBucket(t *testing.T) *Bucket {
	t.Helper()
	dir := t.TempDir()
	objects, err := s3afero.MultiBucket(afero.NewBasePathFs(afero.NewOsFs(), dir))
	must.Succeed(t, err)
	must.Succeed(t, objects.CreateBucket(BucketName))
	b := &Bucket{AccessKey: "AK" + rand.Text(), SecretKey: rand.Text(), Dir: filepath.Join(dir, "buckets", BucketName)}
	b.uploads = &uploads{Backend: objects, dir: t.TempDir()}
	b.s3 = gofakes3.New(b.uploads).Server()
	return b
}

// ServeBucket starts one on loopback, and returns settings that lead to it, with no recipient. It calls Isolate.
func ServeBucket(t *testing.T) (*Bucket, spec.Backups) {
	t.Helper()
	Isolate(t)
	b := NewBucket(t)
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	return b, b.Settings(server.URL)
}

// Settings lead to the prefix clusters in the bucket, at a server's URL.
func (b *Bucket) Settings(endpoint string) spec.Backups {
	return spec.Backups{URL: "s3://" + BucketName + "/clusters?endpoint=" + endpoint, AccessKey: b.AccessKey, SecretKey: spec.Text(b.SecretKey)}
}

// Isolate keeps AWS's SDK from this machine's settings, and from the instance metadata service.
func Isolate(t *testing.T) {
	none := filepath.Join(t.TempDir(), "none")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", none)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", none)
	for _, name := range []string{
		"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "PROFILE", "DEFAULT_PROFILE", "REGION", "DEFAULT_REGION", "CA_BUNDLE",
		"ENDPOINT_URL", "ENDPOINT_URL_S3", "WEB_IDENTITY_TOKEN_FILE", "CONTAINER_CREDENTIALS_FULL_URI", "CONTAINER_CREDENTIALS_RELATIVE_URI",
	} {
		t.Setenv("AWS_"+name, "")
	}
}

// AgeKey makes a key, and saves it as age-keygen does.
func AgeKey(t *testing.T) (recipient, identityFile string) {
	t.Helper()
	identity, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	recipient, identityFile = identity.Recipient().String(), filepath.Join(t.TempDir(), "backup.key")
	must.Succeed(t, os.WriteFile(identityFile, []byte("# public key: "+recipient+"\n"+identity.String()+"\n"), 0o600))
	return recipient, identityFile
}
