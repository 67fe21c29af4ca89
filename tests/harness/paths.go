package harness

import "path/filepath"

// Root is the checkout, from the directory in which `go test` runs a suite.
const Root = "../.."

// LocalFile is the tracked file of the stack local, relative to [Root].
const LocalFile = "stacks/Pulumi.local.yaml"

// Testdata returns the path of something in tests/testdata.
func Testdata(name string) string { return filepath.Join(Root, "tests", "testdata", name) }
