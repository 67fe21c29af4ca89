// Package archive writes and reads encrypted backups.
package archive

import (
	_ "filippo.io/age"
	_ "filippo.io/age/agessh"
	_ "gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob"
)
