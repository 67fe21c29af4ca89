package archive

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/backups/kit"
)

// The errors of Open and of reading a snapshot wrap these. Each reads as the rest of a sentence that starts with the file.
var (
	ErrNotBackup  = errors.New("is not an encrypted backup")
	ErrNoIdentity = errors.New("is encrypted, and no key was given")
	ErrWrongKey   = errors.New("is encrypted for other keys than the one given")
	ErrDamaged    = errors.New("is damaged or cut short")
	ErrNewer      = errors.New("was written by a newer Slipway")
)

const ageHeader = "age-encryption.org/"

// Backup is an open backup.
type Backup struct {
	Manifest Manifest
	Kit      kit.Kit
	// Snapshot gives io.EOF only once the whole backup has proved to be sound.
	Snapshot io.Reader
}

// Open reads a backup as far as the start of its snapshot. It tells ErrNotBackup without any identity.
func Open(from io.Reader, identities []age.Identity) (*Backup, error) {
	in := &source{from: from}
	buffered := bufio.NewReader(in)
	start, _ := buffered.Peek(len(ageHeader))
	switch {
	case in.failure != nil:
		return nil, in.explain(in.failure)
	case string(start) != ageHeader:
		return nil, ErrNotBackup
	case len(identities) == 0:
		return nil, ErrNoIdentity
	}
	plain, err := age.Decrypt(buffered, identities...)
	if _, noMatch := errors.AsType[*age.NoIdentityMatchError](err); noMatch {
		return nil, ErrWrongKey
	} else if err != nil {
		return nil, in.explain(err)
	}
	b := &Backup{}
	files := tar.NewReader(plain)
	if err := b.readDocuments(files); err != nil {
		return nil, in.explain(err)
	}
	b.Snapshot = &snapshotReader{in: in, plain: plain, file: files, hash: sha256.New(), want: b.Manifest.Snapshot.SHA256}
	return b, nil
}

func (b *Backup) readDocuments(files *tar.Reader) error {
	manifest, err := readDocument(files, manifestFile)
	if err != nil {
		return err
	}
	// A newer format may have changed everything else.
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(manifest, &version) != nil || version.Format < 1 {
		return errOtherContent
	}
	if version.Format > Format {
		return fmt.Errorf("%w, in format %d, and this one reads up to %d; use the release that wrote it, or a later one",
			ErrNewer, version.Format, Format)
	}
	if err := json.Unmarshal(manifest, &b.Manifest); err != nil {
		return err
	}
	kitJSON, err := readDocument(files, kitFile)
	if err != nil {
		return err
	}
	b.Kit, err = kit.Decode(kitJSON)
	if err != nil {
		return err
	}
	size, err := next(files, snapshotFile)
	if err == nil && size != b.Manifest.Snapshot.Bytes {
		return errors.New("the snapshot's size is not the one recorded")
	}
	return err
}

var errOtherContent = fmt.Errorf("%w: it is an age file with something else in it", ErrNotBackup)

func next(files *tar.Reader, name string) (size int64, err error) {
	header, err := files.Next()
	switch {
	case name == manifestFile && (errors.Is(err, tar.ErrHeader) || err == nil && header.Name != name):
		return 0, errOtherContent
	case err != nil:
		return 0, err
	case header.Name != name:
		return 0, errors.New(name + " is missing")
	}
	return header.Size, nil
}

func readDocument(files *tar.Reader, name string) ([]byte, error) {
	size, err := next(files, name)
	if err != nil {
		return nil, err
	}
	if size > kit.MaxBytes {
		return nil, errors.New(name + " is too large")
	}
	return io.ReadAll(files)
}

// source remembers a failure to read, so that a broken connection is not taken for a damaged backup.
type source struct {
	from    io.Reader
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

func (s *source) explain(err error) error {
	switch {
	case s.failure != nil:
		return fmt.Errorf("cannot be read: %w", s.failure)
	case errors.Is(err, ErrNotBackup) || errors.Is(err, ErrNewer):
		return err
	}
	// The cause is not wrapped, since a reader may take an io.EOF in it for the end.
	return fmt.Errorf("%w: %s", ErrDamaged, err.Error())
}

type snapshotReader struct {
	in          *source
	plain, file io.Reader
	hash        hash.Hash
	want        string
	end         error
}

func (r *snapshotReader) Read(p []byte) (int, error) {
	if r.end != nil {
		return 0, r.end
	}
	n, err := r.file.Read(p)
	r.hash.Write(p[:n])
	switch {
	case errors.Is(err, io.EOF):
		r.end = r.finish()
	case err != nil:
		r.end = r.in.explain(err)
	}
	// The last bytes are held back from a reader that counts them, and would never see the error.
	if r.end != nil && !errors.Is(r.end, io.EOF) {
		return 0, r.end
	}
	return n, r.end
}

// finish reads on, since age finds a missing end only there.
func (r *snapshotReader) finish() error {
	if _, err := io.Copy(io.Discard, r.plain); err != nil {
		return r.in.explain(err)
	}
	if hex.EncodeToString(r.hash.Sum(nil)) != r.want {
		return fmt.Errorf("%w: the snapshot's checksum is wrong", ErrDamaged)
	}
	return io.EOF
}
