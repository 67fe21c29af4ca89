package stackfile

import (
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// Tests of other warnings must not start to fail on the day that their version of Kubernetes ends.
func init() { spec.Today = func() time.Time { return time.Time{} } }
