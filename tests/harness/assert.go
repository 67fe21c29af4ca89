package harness

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Eventually repeats an attempt until it succeeds, and fails the test at the timeout.
func Eventually(t *testing.T, timeout time.Duration, attempt func(context.Context) error) {
	t.Helper()
	must.Succeed(t, wait.For(t.Context(), timeout, attempt))
}

// MustEqual compares two lists in any order.
func MustEqual(t *testing.T, what string, have, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("%s: have %v, want %v", what, have, want)
	}
}

// WantSaid reports each of the lines that a text lacks. The test goes on.
func WantSaid(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, line) {
			t.Errorf("%q is not in:\n%s", line, text)
		}
	}
}
