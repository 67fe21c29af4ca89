package backup

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
)

// releaseEvery is how many bytes of entries are read between two releases of the mapped pages.
const releaseEvery = 1 << 20

// database is an open file in bbolt's format. Closing it closes the file.
type database struct {
	file *os.File
	bolt *bbolt.DB
	// temporary is the name to remove, where an open file cannot be unlinked.
	temporary string
}

// temporaryDatabase makes an empty file that has no name, so that a kill leaves no copy of a cluster's data.
func temporaryDatabase() (*database, error) {
	file, err := os.CreateTemp("", "slipway-snapshot-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a directory with room for etcd's database", err)
	}
	d := &database{file: file}
	if err := os.Remove(file.Name()); err != nil {
		d.temporary = file.Name()
	}
	return d, nil
}

func (d *database) open(options bbolt.Options) (err error) {
	options.Timeout = 10 * time.Second
	options.OpenFile = func(string, int, os.FileMode) (*os.File, error) { return d.file, nil }
	d.bolt, err = bbolt.Open(d.file.Name(), 0o600, &options)
	return err
}

func (d *database) close() error {
	var err error
	if d.bolt != nil {
		err = d.bolt.Close()
	} else {
		// bbolt has closed a file that it failed to open.
		_ = d.file.Close()
	}
	if d.temporary != "" {
		err = errors.Join(err, os.Remove(d.temporary))
	}
	return err
}

// catchFaults runs what reads a database. bbolt trusts the file that it maps, and panics or faults on a damaged one.
func catchFaults(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a page cannot be read: %v", cause)
		}
	}()
	return read()
}

// forEach visits a bucket's entries in order, in little memory however large the bucket is.
func forEach(bucket *bbolt.Bucket, visit func(key, value []byte) error) error {
	defer releasePages(bucket.Tx())
	read := 0
	return bucket.ForEach(func(key, value []byte) error {
		read += len(key) + len(value)
		if read >= releaseEvery {
			releasePages(bucket.Tx())
			read = 0
		}
		return visit(key, value)
	})
}
