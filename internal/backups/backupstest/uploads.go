package backupstest

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/johannesboyne/gofakes3"

	"github.com/slipway/slipway/internal/testutil/must"
)

const smallestPart = 5 << 20

// uploads keeps the parts of multipart uploads on disk. The library's own keeps them in memory.
type uploads struct {
	gofakes3.Backend
	dir string
}

var _ gofakes3.MultipartBackend = (*uploads)(nil)

// Unfinished counts the multipart uploads that were neither completed nor aborted.
func (b *Bucket) Unfinished(t *testing.T) int {
	entries, err := os.ReadDir(b.uploads.dir)
	must.Succeed(t, err)
	return len(entries)
}

func (u *uploads) path(id gofakes3.UploadID) string {
	return filepath.Join(u.dir, filepath.Base(string(id)))
}

func (u *uploads) CreateMultipartUpload(string, string, map[string]string) (gofakes3.UploadID, error) {
	id := gofakes3.UploadID(rand.Text())
	return id, os.Mkdir(u.path(id), 0o700)
}

func (u *uploads) UploadPart(_, _ string, id gofakes3.UploadID, number int, length int64, input io.Reader) (string, error) {
	part, err := os.Create(filepath.Join(u.path(id), strconv.Itoa(number)))
	if err != nil {
		return "", gofakes3.ErrNoSuchUpload
	}
	_, err = io.CopyN(part, input, length)
	return strconv.Quote(strconv.Itoa(number)), errors.Join(err, part.Close())
}

func (u *uploads) CompleteMultipartUpload(
	bucket, object string, id gofakes3.UploadID, request *gofakes3.CompleteMultipartUploadRequest,
) (gofakes3.VersionID, string, error) {
	var parts []io.Reader
	var size int64
	for i, stated := range request.Parts {
		part, err := os.Open(filepath.Join(u.path(id), strconv.Itoa(stated.PartNumber)))
		if err != nil {
			return "", "", gofakes3.ErrInvalidPart
		}
		defer func() { _ = part.Close() }()
		info, err := part.Stat()
		if err != nil || info.Size() < smallestPart && i < len(request.Parts)-1 {
			return "", "", gofakes3.ErrInvalidPart
		}
		parts, size = append(parts, part), size+info.Size()
	}
	if _, err := u.PutObject(bucket, object, map[string]string{}, io.MultiReader(parts...), size, nil); err != nil {
		return "", "", err
	}
	return "", strconv.Quote(string(id)), os.RemoveAll(u.path(id))
}

func (u *uploads) AbortMultipartUpload(_, _ string, id gofakes3.UploadID) error {
	return os.RemoveAll(u.path(id))
}

func (*uploads) ListMultipartUploads(string, *gofakes3.UploadListMarker, gofakes3.Prefix, int64) (*gofakes3.ListMultipartUploadsResult, error) {
	return nil, gofakes3.ErrNotImplemented
}

func (*uploads) ListParts(string, string, gofakes3.UploadID, int, int64) (*gofakes3.ListMultipartUploadPartsResult, error) {
	return nil, gofakes3.ErrNotImplemented
}
