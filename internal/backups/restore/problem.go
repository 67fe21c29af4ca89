package restore

import (
	"errors"
	"fmt"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/clients/backup"
	"github.com/slipway/slipway/internal/config/spec"
)

const identityField = "restore.identityFile"

// keyError is a key file that cannot be used.
type keyError struct{ error }

func (e keyError) Unwrap() error { return e.error }

type foreignBackup struct{ name, cluster string }

func (e foreignBackup) Error() string {
	return fmt.Sprintf("%s is a backup of another cluster, which has other keys and is called %q", e.name, e.cluster)
}

// Problem gives an error of Verify or Open its field and its remedy.
func Problem(err error) spec.Problem {
	const nameKey = "name the file with the private key of one of the backup's recipients, in " + identityField + " or with --identity"
	problem := spec.Problem{Field: backup.Field, Message: err.Error()}
	_, badKey := errors.AsType[keyError](err)
	_, foreign := errors.AsType[foreignBackup](err)
	switch {
	case badKey, errors.Is(err, archive.ErrNoIdentity), errors.Is(err, archive.ErrWrongKey):
		problem.Field, problem.Remedy = identityField, nameKey
	case foreign:
		problem.Remedy = "name a backup of this stack; if the stack's state was lost or made anew, use `slipway recover`"
	case errors.Is(err, archive.ErrDamaged):
		problem.Remedy = "use another copy of it, or an earlier backup; `slipway backup --list` shows them"
	case errors.Is(err, archive.ErrNotBackup):
		problem.Remedy = "a plain snapshot is read only from a file, so download it and name that"
	case errors.Is(err, archive.ErrNewer):
		problem.Remedy = "upgrade Slipway"
	default:
		return backup.Problem(err)
	}
	return problem
}
