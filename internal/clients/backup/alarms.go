package backup

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"
)

// commitEvery is how many bytes a copy holds in memory.
const commitEvery = 8 << 20

var alarmBucket = []byte("alarm")

// withoutAlarms copies all but the alarms, entry by entry, as etcd's defragmentation does. An alarm is stored with the
// data, and would stop the new etcd whatever its quota. Opening the database itself for writing would map all of it.
func withoutAlarms(from *database) (*database, error) {
	to, err := temporaryDatabase()
	if err != nil {
		return nil, err
	}
	// etcd stores no list of free pages either.
	err = to.open(bbolt.Options{NoFreelistSync: true, NoSync: true, PageSize: from.bolt.Info().PageSize})
	if err == nil {
		err = from.bolt.View(func(tx *bbolt.Tx) error {
			return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error { return copyBucket(to.bolt, name, bucket) })
		})
	}
	if err != nil {
		return nil, errors.Join(err, to.close())
	}
	return to, nil
}

func copyBucket(to *bbolt.DB, name []byte, from *bbolt.Bucket) error {
	type entry struct{ key, value []byte }
	var batch []entry
	size := 0
	commit := func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(name)
		if err != nil {
			return err
		}
		// The keys come in order, so no page needs room to spare.
		bucket.FillPercent = 1
		for _, e := range batch {
			if err := bucket.Put(e.key, e.value); err != nil {
				return err
			}
		}
		batch, size = nil, 0
		return nil
	}
	if bytes.Equal(name, alarmBucket) {
		return to.Update(commit)
	}
	err := forEach(from, func(key, value []byte) error {
		batch = append(batch, entry{key, value})
		size += len(key) + len(value)
		if size < commitEvery {
			return nil
		}
		if err := to.Update(commit); err != nil {
			return err
		}
		return to.View(func(tx *bbolt.Tx) error {
			releasePages(tx)
			return nil
		})
	})
	if err != nil {
		return err
	}
	return to.Update(commit)
}
