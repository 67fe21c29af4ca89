package backup

import (
	"errors"

	"github.com/slipway/slipway/internal/config/spec"
)

// Field is the setting that names a snapshot.
const Field = "restore.snapshot"

const recoverState = "`slipway recover` and an encrypted backup, or with `pulumi stack import --file EXPORT`"

// NoKeys refuses a restore in a stack that holds no cluster.
var NoKeys = spec.Problem{
	Field:   Field,
	Message: "this stack holds no cluster, and a snapshot is of no use without the keys that were in its stack's state",
	Remedy:  "first bring that state back, with " + recoverState + "; a new cluster is built with no snapshot",
}

// Problem gives an error of Verify its remedy.
func Problem(err error) spec.Problem {
	remedy := "name a file that `slipway backup` wrote for this stack; if there is nothing to restore, name none"
	if errors.Is(err, ErrForeign) {
		remedy = "name a file that `slipway backup` wrote for this stack; " +
			"if the stack's state was lost or made anew, first bring the old one back, with " + recoverState
	}
	return spec.Problem{Field: Field, Message: err.Error(), Remedy: remedy}
}
