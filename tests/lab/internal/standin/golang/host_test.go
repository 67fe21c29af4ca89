package golang

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway/slipway/tests/lab/internal/standin/serve"
)

// The program records its environment, greets, and then hangs or exits as the environment says.
const program = `package main

import ("os"; "strconv"; "strings"; "time")

func main() {
	os.WriteFile("env", []byte(strings.Join(os.Environ(), "\n")+"\n"), 0o600)
	os.Stdout.WriteString("out " + strings.Join(os.Args[1:], " "))
	if os.Getenv("HANG") != "" {
		time.Sleep(time.Minute)
	}
	code, _ := strconv.Atoi(os.Getenv("EXIT"))
	os.Exit(code)
}
`

// TestMain lets the test binary play the host, and the engine that starts it.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-host":
		serve.Main(func(server *grpc.Server, engine string) {
			pulumirpc.RegisterLanguageRuntimeServer(server, NewHost(engine))
		})
	case "as-engine":
		host := exec.Command(os.Args[0], "as-host")
		host.Stdout = os.Stdout
		host.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(host.Run())
	default:
		os.Exit(m.Run())
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func write(dir string, files map[string]string) {
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func project(t *testing.T) *pulumirpc.ProgramInfo {
	// Plugins go to a cache of the test's own, while Go's stays warm.
	t.Setenv("GOCACHE", strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output()))))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	write(dir, map[string]string{"go.mod": "module example.test/program\n\ngo 1.22\n", "main.go": program})
	return &pulumirpc.ProgramInfo{RootDirectory: dir, ProgramDirectory: dir}
}

func dial(t *testing.T, address string) pulumirpc.LanguageRuntimeClient {
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { _ = conn.Close() })
	return pulumirpc.NewLanguageRuntimeClient(conn)
}

func option(name, value string) *structpb.Struct {
	return &structpb.Struct{Fields: map[string]*structpb.Value{name: structpb.NewStringValue(value)}}
}

func TestRunPassesTheStack(t *testing.T) {
	info, pwd := project(t), t.TempDir()
	response := must(NewHost("engine:1").Run(t.Context(), &pulumirpc.RunRequest{
		Info: info, Pwd: pwd, Organization: "org", Project: "proj", Stack: "dev", MonitorAddress: "monitor:2",
		Config: map[string]string{"a:b": "c"}, ConfigSecretKeys: []string{"a:b"}, DryRun: true, Parallel: 7,
	}))
	if response.Error != "" || response.Bail {
		t.Fatal(response)
	}
	env := string(must(os.ReadFile(filepath.Join(pwd, "env"))))
	for _, want := range []string{
		"ORGANIZATION=org", "PROJECT=proj", "STACK=dev", "MONITOR=monitor:2", "ENGINE=engine:1", "DRY_RUN=true",
		`CONFIG={"a:b":"c"}`, `CONFIG_SECRET_KEYS=["a:b"]`, "PARALLEL=7", "ROOT_DIRECTORY=" + info.RootDirectory,
	} {
		if !strings.Contains(env, "PULUMI_"+want+"\n") {
			t.Errorf("the program did not get PULUMI_%s", want)
		}
	}
}

func TestRunOptionsAndFailures(t *testing.T) {
	info := project(t)
	run := func() (*pulumirpc.RunResponse, error) {
		return NewHost("").Run(t.Context(), &pulumirpc.RunRequest{Info: info, Pwd: info.ProgramDirectory})
	}

	info.Options = option("buildTarget", "bin/program")
	t.Setenv("EXIT", "3")
	if got := must(run()); !strings.Contains(got.Error, "exit code 3") {
		t.Errorf("a crash gives %v", got)
	}

	write(info.ProgramDirectory, map[string]string{"main.go": "broken"})
	if _, err := run(); err == nil {
		t.Error("a program that does not compile ran")
	}

	info.Options = option("binary", filepath.Join(info.ProgramDirectory, "bin/program"))
	t.Setenv("EXIT", "32")
	if got := must(run()); !got.Bail || got.Error != "" {
		t.Errorf("an error that the program has logged gives %v", got)
	}
}

func TestPluginsShareOneBinary(t *testing.T) {
	info, pwd := project(t), t.TempDir()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, NewHost(""))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	client := dial(t, listener.Addr().String())

	run := func(arg string) (transcript string) {
		stream := must(client.RunPlugin(t.Context(), &pulumirpc.RunPluginRequest{
			Info: info, Pwd: pwd, Args: []string{arg}, Env: []string{"EXIT=4"},
		}))
		for {
			message, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return transcript
			}
			check(err)
			transcript += string(message.GetStdout())
			if code := message.GetExitcode(); code != 0 {
				transcript += fmt.Sprint(", exit ", code)
			}
		}
	}
	var all sync.WaitGroup
	for _, arg := range []string{"a", "b", "c"} {
		all.Go(func() {
			if got := run(arg); got != "out "+arg+", exit 4" {
				t.Errorf("instance %s: %q", arg, got)
			}
		})
	}
	all.Wait()
	if got := string(must(os.ReadFile(filepath.Join(pwd, "env")))); got != "EXIT=4\n" {
		t.Errorf("the plugin's environment is %q", got)
	}

	write(info.ProgramDirectory, map[string]string{"main.go": strings.Replace(program, `"out "`, `"new "`, 1)})
	if got := run("d"); got != "new d, exit 4" {
		t.Errorf("after an edit: %q", got)
	}
}

func TestRequiredPackages(t *testing.T) {
	info := project(t)
	write(info.ProgramDirectory, map[string]string{
		"go.mod": "module example.test/program\ngo 1.22\n" +
			"require example.test/sdk v1.2.3\nreplace example.test/sdk => ./sdk\n" +
			"require example.test/lib v1.0.0\nreplace example.test/lib => ./lib\n",
		"lib/go.mod":                      "module example.test/lib\n",
		"sdk/go.mod":                      "module example.test/sdk\n",
		"sdk/go/cloud/pulumi-plugin.json": `{"resource": true, "name": "cloud"}`,
	})
	got := must(NewHost("").GetRequiredPackages(t.Context(), &pulumirpc.GetRequiredPackagesRequest{Info: info})).Packages
	if len(got) != 1 || got[0].Name != "cloud" || got[0].Version != "v1.2.3" {
		t.Errorf("packages: %v", got)
	}
}

func TestNothingOutlivesAKilledEngine(t *testing.T) {
	info := project(t)
	t.Setenv("HANG", "yes")
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	// The host and the program both hold this pipe, so it ends only when both have.
	output, input, err := os.Pipe()
	check(err)
	check(output.SetDeadline(time.Now().Add(5 * time.Minute)))
	engine := exec.CommandContext(ctx, os.Args[0], "as-engine")
	engine.Stdout = input
	check(engine.Start())
	check(input.Close())

	lines := bufio.NewReader(output)
	client := dial(t, "127.0.0.1:"+strings.TrimSpace(must(lines.ReadString('\n'))))
	go func() { _, _ = client.Run(ctx, &pulumirpc.RunRequest{Info: info, Pwd: info.ProgramDirectory}) }()
	must(lines.ReadString(' '))

	check(engine.Process.Kill())
	_ = engine.Wait()
	check(output.SetDeadline(time.Now().Add(10 * time.Second)))
	if _, err := io.ReadAll(lines); err != nil {
		t.Errorf("the host or its program still runs: %v", err)
	}
}
