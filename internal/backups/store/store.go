// Package store keeps files in a directory or an S3-compatible bucket.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	requestTimeout  = time.Minute
	transferTimeout = 4 * time.Hour
)

// ErrNoSignedURL is the error of SignedURL for a directory.
var ErrNoSignedURL = errors.New("a directory has no URL that a machine could fetch")

// Object is a file in a store.
type Object struct {
	Name  string
	Bytes int64
	// Modified is by the store's clock.
	Modified time.Time
}

type backend interface {
	folder(name string) backend
	list(ctx context.Context) ([]Object, error)
	read(ctx context.Context, name string) (io.ReadCloser, error)
	write(ctx context.Context, name string, content func(io.Writer) error) error
	remove(ctx context.Context, name string) error
	signedURL(ctx context.Context, name string, life time.Duration) (string, error)
}

// Store is a directory, or a prefix in a bucket. A name has no slash. A store holds nothing that needs closing.
type Store struct {
	location spec.BackupLocation
	backend  backend
}

// Open makes no request. A relative directory starts at the working directory.
func Open(ctx context.Context, settings spec.Backups) (*Store, error) {
	location, err := spec.ParseBackupURL(settings.URL)
	if err != nil {
		return nil, fmt.Errorf("backups.url: %w", err)
	}
	return open(ctx, location, settings)
}

// OpenAt opens the store at a path or URL. The settings, which may be nil, lend their credentials and their endpoint to
// a URL in their own bucket, and to no other.
func OpenAt(ctx context.Context, pathOrURL string, settings *spec.Backups) (*Store, error) {
	location, err := spec.ParseBackupURL(pathOrURL)
	if err != nil {
		return nil, fmt.Errorf("the path or URL %w", err)
	}
	return openWith(ctx, location, settings)
}

// Locate is OpenAt for the path or URL of a file. It returns the file's store and its name.
func Locate(ctx context.Context, pathOrURL string, settings *spec.Backups) (_ *Store, name string, err error) {
	location, err := spec.ParseBackupURL(pathOrURL)
	switch {
	case err != nil:
		return nil, "", fmt.Errorf("the backup's path or URL %w", err)
	case !location.IsBucket():
		location.Path, name = filepath.Dir(location.Path), filepath.Base(location.Path)
	case location.Path == "":
		return nil, "", fmt.Errorf("%s is a bucket, and names no backup in it", location)
	default:
		location.Path, name = path.Dir("/" + location.Path)[1:], path.Base(location.Path)
	}
	s, err := openWith(ctx, location, settings)
	return s, name, err
}

func openWith(ctx context.Context, location spec.BackupLocation, settings *spec.Backups) (*Store, error) {
	if settings == nil || !location.IsBucket() {
		return open(ctx, location, spec.Backups{})
	}
	own, err := spec.ParseBackupURL(settings.URL)
	if err != nil || own.Bucket != location.Bucket || location.Endpoint != "" && location.Endpoint != own.Endpoint {
		return open(ctx, location, spec.Backups{})
	}
	own.Path = location.Path
	return open(ctx, own, *settings)
}

func open(ctx context.Context, location spec.BackupLocation, access spec.Backups) (_ *Store, err error) {
	if !location.IsBucket() {
		location.Path, err = filepath.Abs(location.Path)
		return &Store{location: location, backend: directory(location.Path)}, err
	}
	b, err := openBucket(ctx, location, access)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", location, err)
	}
	return &Store{location: location, backend: b}, nil
}

// Location is where the store is. It holds no credential.
func (s *Store) Location() spec.BackupLocation { return s.location }

// URL is the path or URL of a file, as Locate reads it.
func (s *Store) URL(name string) string { return s.locate(name).String() }

// Folder is a store inside this one.
func (s *Store) Folder(name string) *Store {
	return &Store{location: s.locate(name), backend: s.backend.folder(name)}
}

func (s *Store) locate(name string) spec.BackupLocation {
	file := s.location
	if file.IsBucket() {
		file.Path = path.Join(file.Path, name)
	} else {
		file.Path = filepath.Join(file.Path, name)
	}
	return file
}

// List leaves out what is in folders below. A directory that does not exist yet is empty.
func (s *Store) List(ctx context.Context) ([]Object, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	objects, err := s.backend.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", s.location, err)
	}
	return objects, nil
}

// Read's error wraps fs.ErrNotExist if there is no such file.
func (s *Store) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	file, err := s.backend.read(ctx, name)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("reading %s: %w", s.URL(name), err)
	}
	return reading{file, cancel}, nil
}

type reading struct {
	io.ReadCloser
	cancel func()
}

func (r reading) Close() error {
	defer r.cancel()
	return r.ReadCloser.Close()
}

// Write stores what content writes, in place of any file of that name. The name appears only once all of it is stored.
func (s *Store) Write(ctx context.Context, name string, content func(io.Writer) error) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if err := s.backend.write(ctx, name, content); err != nil {
		return fmt.Errorf("writing %s: %w", s.URL(name), err)
	}
	return nil
}

// Delete succeeds if the file is already gone.
func (s *Store) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := s.backend.remove(ctx, name); err != nil {
		return fmt.Errorf("deleting %s: %w", s.URL(name), err)
	}
	return nil
}

// SignedURL lets whoever has it read one file for a while, with no credential.
func (s *Store) SignedURL(ctx context.Context, name string, life time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.backend.signedURL(ctx, name, life)
}
