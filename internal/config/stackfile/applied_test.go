package stackfile

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestABackupHasTheSettingsAsTheyWereWritten(t *testing.T) {
	inNewDir(t, "Pulumi.yaml", "name: slipway\nruntime: go\n", "base.yaml", "kubernetesVersion: v1.34.3\n",
		stackName, "config:\n  cluster: {extends: base.yaml, name: prod, files: [{path: /a, content: {secure: v1:abc}}, {path: /b, content: open}]}\n")
	root, err := os.Getwd()
	must.Succeed(t, err)
	run := fakeRun{root: root, project: project, path: filepath.Join(root, stackName), config: map[string]string{
		// An environment has added the last two.
		ClusterKey: `{"extends": "base.yaml", "name": "prod", "replace": ["a"], "restore": {"snapshot": "b"},
			"files": [{"path": "/a", "content": "hidden"}, {"path": "/b", "content": "open"}],
			"imageRepository": "mirror.example", "cloudProvider": {"password": "lent"}}`,
		"vsphere:password": "hunter2", "other:key": "left out",
	}}
	settings, err := Applied(run)
	must.Succeed(t, err)
	want := parsed(`{"name": "prod", "kubernetesVersion": "v1.34.3",
		"files": [{"path": "/a", "content": {"secure": "hidden"}}, {"path": "/b", "content": "open"}],
		"imageRepository": "mirror.example", "cloudProvider": {"password": {"secure": "lent"}}}`)
	if got := parsed(string(settings.Config[ClusterKey])); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if len(settings.Config) != 2 || string(settings.Config["vsphere:password"]) != `{"secure":"hunter2"}` ||
		settings.Stack != "test" || settings.OwnProgram {
		t.Errorf("got %+v", settings)
	}

	run.path = ""
	if isOwnProgram(run) {
		t.Error("a project with no code counts as a program of one's own")
	}
	must.Succeed(t, os.WriteFile("main.go", []byte("package main\n\nfunc main() {}\n"), 0o600))
	if !isOwnProgram(run) {
		t.Error("another main.go counts as Slipway's")
	}
}
