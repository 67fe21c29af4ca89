package main

import (
	"path/filepath"
	"testing"
)

func TestBackupWithNoStack(t *testing.T) {
	golden, err := filepath.Abs("../../internal/backups/archive/testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	for _, tc := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{[]string{"--verify", golden + ".tar.age", "--identity", golden + ".key"}, 0, "cluster prod at revision 42", ""},
		{[]string{"--verify", golden + ".tar.age"}, 1, "", "--identity"},
		{[]string{"--verify", golden + ".key"}, 1, "", "name its stack with --stack"},
		{[]string{"--list", "."}, 0, "There is no backup in ", ""},
		{[]string{"--list", ".", "--json"}, 0, `"backups":[]`, ""},
		{[]string{"--list", "--verify"}, 1, "", "exclude each other"},
		{[]string{"--identity", "key"}, 1, "", "is for --verify"},
		{[]string{"s3://bucket/file"}, 1, "", "set backups.url"},
		{[]string{""}, 1, "", "name is empty"},
	} {
		code, stdout, stderr := execute(t, append([]string{"backup"}, tc.args...)...)
		if code != tc.code || !holds(stdout, tc.stdout) || !holds(stderr, tc.stderr) {
			t.Errorf("%q: exit %d\nstdout: %s\nstderr: %s", tc.args, code, stdout, stderr)
		}
	}
}
