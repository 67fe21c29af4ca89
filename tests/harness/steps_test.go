package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// failVariable is set for the child process of TestSteps. It lists the steps that fail.
const failVariable = "HARNESS_TEST_FAILS"

// playScenario is the child process. Its `pulumi` is a script, which fails if the list has "revert".
func playScenario(t *testing.T, fails string) {
	s := &Stack{KeepFile: true}
	work := func(name string) func(*testing.T) {
		return func(t *testing.T) {
			fmt.Printf("ran(%s%s)\n", name, s.Name)
			if strings.Contains(fails, name) {
				t.Fatal("on purpose")
			}
		}
	}
	Setup(t, "create", work("create"))
	deployed := Step(t, "deploy", work("deploy"))
	grown := s.Change(t, "grow", func(t *testing.T) {
		t.Cleanup(func() {
			if t.Failed() {
				s.Name = " with the failed step's settings"
			}
		})
		work("grow")(t)
	}, deployed)
	Step(t, "shrink", work("shrink"), deployed, grown)
	Step(t, "look", work("look"))
	fmt.Print(s.Log.String())
}

func TestSteps(t *testing.T) {
	if fails, isChild := os.LookupEnv(failVariable); isChild {
		playScenario(t, fails)
		return
	}
	bin := t.TempDir()
	const pulumi = "#!/bin/sh\necho \"ran(pulumi $1)\"\ncase $" + failVariable + " in *revert*) exit 1; esac\n"
	must.Succeed(t, os.WriteFile(filepath.Join(bin, "pulumi"), []byte(pulumi), 0o700))
	self, err := os.Executable()
	must.Succeed(t, err)

	for _, test := range []struct{ name, selects, fails, want string }{
		{"each step runs once", "", "", "create, deploy, grow, shrink, look"},
		{"a step runs with only the setup", "/look", "", "create, look"},
		{"a step brings what it needs, once", "/shrink", "", "create, deploy, grow, shrink"},
		{"a deeper pattern does not hide a need", "/grow/inner", "", "create, deploy, grow"},
		{"a failed setup ends the scenario", "", "create", "create"},
		{"also when it was not selected", "/look", "create", "create"},
		{"a failure hides only what needs it", "", "deploy", "create, deploy, look"},
		{"a failed need fails the selected step", "/shrink", "deploy", "create, deploy"},
		{"a failed change is taken back", "", "grow", "create, deploy, grow, look, pulumi up"},
		{"one that cannot be taken back ends the scenario", "", "grow revert", "create, deploy, grow, pulumi up"},
	} {
		t.Run(test.name, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), self, "-test.timeout=1m", "-test.run=^TestSteps$"+test.selects)
			child.Env = append(os.Environ(), failVariable+"="+test.fails, "PATH="+bin+":"+os.Getenv("PATH"))
			out, err := child.CombinedOutput()
			var ran []string
			for _, match := range regexp.MustCompile(`ran\((.*)\)`).FindAllStringSubmatch(string(out), -1) {
				ran = append(ran, match[1])
			}
			if have := strings.Join(ran, ", "); have != test.want || (err != nil) != (test.fails != "") {
				t.Errorf("ran %q and ended with %v, want %q:\n%s", have, err, test.want, out)
			}
		})
	}
}

func TestOneSuiteHoldsALabAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := lockDir(dir, time.Second)
	must.Succeed(t, err)
	_, err = lockDir(dir, 50*time.Millisecond)
	must.Fail(t, err, "another suite holds")

	must.Succeed(t, first.Close())
	second, err := lockDir(dir, 10*time.Second)
	must.Succeed(t, err)
	must.Succeed(t, second.Close())
}
