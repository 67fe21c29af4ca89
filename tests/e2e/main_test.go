// Package e2e has the scenarios, which drive `pulumi` and `slipway` against real nodes in the lab. Run them with
// `make e2e` or `make soak`.
package e2e

import (
	"os"
	"testing"

	"github.com/slipway/slipway/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
