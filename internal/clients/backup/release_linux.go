package backup

import (
	"syscall"

	"go.etcd.io/bbolt"
)

// releasePages takes the pages that bbolt has mapped out of the process's resident memory. They come back from the file
// when they are read again. A failure costs only memory.
func releasePages(tx *bbolt.Tx) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}
