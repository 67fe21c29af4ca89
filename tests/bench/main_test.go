// Package bench measures Slipway in the lab, beside baselines that do the same work without it. Run it with `make bench`.
package bench

import (
	"os"
	"testing"
	"time"

	"github.com/slipway/slipway/tests/harness"
)

func TestMain(m *testing.M) {
	// One update of 500 workers takes longer than any scenario's.
	harness.CommandTimeout = time.Hour
	os.Exit(harness.Main(m))
}
