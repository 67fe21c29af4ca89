package backup

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/slipway/slipway/internal/clients/backup/backuptest"
	"github.com/slipway/slipway/internal/testutil/must"
)

// mappedKiB is how much of this process's resident memory is pages of files.
func mappedKiB(t *testing.T) (total int) {
	for line := range strings.Lines(string(read(t, "/proc/self/status"))) {
		if name, value, _ := strings.Cut(line, ":"); name == "RssFile" || name == "RssShmem" {
			var size int
			_, err := fmt.Sscan(value, &size)
			must.Succeed(t, err)
			total += size
		}
	}
	return total
}

func TestALargeDatabaseDoesNotBecomeResident(t *testing.T) {
	const sizeKiB, values = 80 << 10, 40
	snapshot, err := Open(backuptest.Alarmed(t, ours, slices.Repeat([]string{strings.Repeat("v", sizeKiB<<10/values)}, values)...), ours)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, snapshot.Close()) }()
	before, most, seen := mappedKiB(t), 0, 0
	must.Succeed(t, snapshot.database.bolt.View(func(tx *bbolt.Tx) error {
		return forEach(tx.Bucket([]byte("key")), func(_, value []byte) error {
			seen += bytes.Count(value, []byte("v"))
			most = max(most, mappedKiB(t)-before)
			return nil
		})
	}))
	if seen < sizeKiB<<10 || most > sizeKiB/4 {
		t.Errorf("%d bytes are left once the alarm is cleared, and %d KiB were resident at once", seen, most)
	}
}
