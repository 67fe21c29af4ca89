package cmdline

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// roleVariable makes the test's executable play the engine, the language host or the program.
const roleVariable = "CMDLINE_TEST_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "engine":
		err = start("host", "pulumi-language-go").Run()
	case "host":
		err = start("program", "program").Run()
	case "program":
		var engine Command
		engine, err = Engine()
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(engine)
		}
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		panic(err)
	}
}

func start(role, name string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(filepath.Dir(os.Args[0]), name+".exe"))
	cmd.Dir, cmd.Env = os.TempDir(), append(os.Environ(), roleVariable+"="+role)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

func TestAProgramFindsItsEngineAboveTheLanguageHost(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	own, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"renamed-pulumi", "pulumi-language-go", "program"} {
		if err := os.WriteFile(filepath.Join(dir, name+".exe"), own, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	const file = "my stacks/Pulumi.prod.yaml"
	cmd := exec.Command(filepath.Join(dir, "renamed-pulumi.exe"), "up", "--config-file", file, "--yes")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), roleVariable+"=engine"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var engine Command
	if err := json.Unmarshal(out, &engine); err != nil {
		t.Fatal(err)
	}
	if engine.ConfigFile() != file || runtime.GOOS == "linux" && engine.Dir != dir {
		t.Errorf("got %+v", engine)
	}
}

func TestWithoutALanguageHostThereIsNoEngine(t *testing.T) {
	if engine, err := Engine(); err == nil {
		t.Errorf("got %+v", engine)
	}
}

func TestTheLastFlagWinsOverTheVariable(t *testing.T) {
	t.Setenv(ConfigFileVariable, "variable.yaml")
	for line, want := range map[string]string{
		"pulumi up":                      "variable.yaml",
		"pulumi up --config-file=a.yaml": "a.yaml",
		"pulumi up --config-file=a.yaml --config-file b.yaml": "b.yaml",
		"pulumi up --config-file=":                            "",
	} {
		if got := (Command{Args: strings.Fields(line)}).ConfigFile(); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
