package engine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/must"
)

func TestOnlyTheLockOfAnEndedLocalProcessIsBroken(t *testing.T) {
	const ended, alive, elsewhere = "\n  a: created by ci@here (pid 1) at noon", "\n  b: created by ci@here (pid 2) at noon", "\n  c: created by ci@there (pid 1) at noon"
	for text, want := range map[string]bool{ended: true, alive: false, elsewhere: false, ended + alive: false, "[409] Conflict": false} {
		if got := allEnded(text, "here", func(pid int) bool { return pid == 1 }); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
	if hasEnded(os.Getpid()) {
		t.Error("this process has not ended")
	}
}

func TestAViolationDoesNotReadAsGoodNews(t *testing.T) {
	var got []Event
	r := &recorder{report: func(event Event) { got = append(got, event) }, said: map[Event]bool{}}
	for _, level := range []string{"advisory", "mandatory"} {
		r.take(apitype.EngineEvent{PolicyEvent: &apitype.PolicyEvent{PolicyName: "safe", Message: "It is safe.\nkey: is unsafe\n", EnforcementLevel: level}})
	}
	const want = "not met: It is safe.\n  key: is unsafe"
	if !slices.Equal(got, []Event{{Subject: "policy safe", Message: want, Warning: true}}) || !slices.Equal(r.errors, []string{"policy safe: " + want}) {
		t.Errorf("got %+v and %q", got, r.errors)
	}
}

func TestOneRunAtATimeTakesOver(t *testing.T) {
	file := filepath.Join(t.TempDir(), "turn")
	release, free := awaitTurn(t.Context(), file, time.Minute)
	if _, alsoFree := awaitTurn(t.Context(), file, 50*time.Millisecond); !free || alsoFree {
		t.Fatalf("the first got %t, and the second %t", free, alsoFree)
	}
	release()
	if release, free = awaitTurn(t.Context(), file, time.Minute); !free {
		t.Fatal("one that gave up has kept the turn")
	}
	release()
}

func TestTheProjectLeadsToTheUsersFiles(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	for name, c := range map[string]struct{ project, dir, backend string }{
		"only a stack file": {"", ".", ""},
		"beside stacks":     {"", "stacks", ""},
		"a project":         {"{name: slipway, runtime: go, stackConfigDir: my envs, backend: {url: 'file://state'}}", "my envs", "state"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must.Succeed(t, os.MkdirAll(c.dir, 0o700))
			must.Succeed(t, os.WriteFile(filepath.Join(c.dir, "Pulumi.prod.yaml"), nil, 0o600))
			if c.project != "" {
				must.Succeed(t, os.WriteFile("Pulumi.yaml", []byte(c.project), 0o600))
			}
			project, err := FindProject("")
			must.Succeed(t, err)
			dir, err := project.prepare("prod")
			must.Succeed(t, err)
			made, err := workspace.LoadProject(filepath.Join(dir, "Pulumi.yaml"))
			must.Succeed(t, err)
			for _, file := range []string{filepath.Join(dir, made.StackConfigDir, "Pulumi.prod.yaml"), program(made.Plugins.Providers[0].Path, ProviderName)} {
				_, err := os.Stat(file)
				must.Succeed(t, err)
			}
			if made.Main != project.Root || !slices.Equal(project.Stacks(), []string{"prod"}) ||
				c.backend != "" && made.Backend.URL != "file://"+filepath.ToSlash(filepath.Join(project.Root, c.backend)) {
				t.Errorf("got %+v for %+v", made, project)
			}
		})
	}
}
