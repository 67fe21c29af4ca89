package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// CommandTimeout ends any one program that a test starts.
var CommandTimeout = 20 * time.Minute

// Command prepares a program to run in the checkout. It outlives the test's context, so that a cleanup can use it.
func Command(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), CommandTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	// A killed Pulumi's children may hold its output open.
	cmd.Dir, cmd.WaitDelay = Root, 15*time.Second
	return cmd
}

// Run returns a command's standard output, and fails the test if it fails.
func Run(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	cmd := Command(t, name, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

// Decode parses JSON, and fails the test if it cannot.
func Decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	must.Succeed(t, json.Unmarshal(data, &value))
	return value
}

// WriteJSON stores a value in a file, indented.
func WriteJSON[T any](t *testing.T, path string, value T) {
	t.Helper()
	data, err := json.MarshalIndent(value, "", "  ")
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(path, append(data, '\n'), 0o644))
}
