//go:build linux

package aws

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

const startTimeout = 3 * time.Minute

// startBridge starts Pulumi's dynamic bridge and makes it the AWS provider.
func startBridge(engine string) (pulumirpc.ResourceProviderClient, error) {
	provider, err := exec.LookPath(tools.TerraformAWS)
	if err != nil || os.Getenv(rundir.Variable) == "" {
		return nil, fmt.Errorf("the stand-in AWS plugin runs only under %q, after %q", "lab exec", "lab up --aws")
	}
	port, err := spawn(engine)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", tools.Bridge, err)
	}
	conn, err := grpc.NewClient(fmt.Sprint("127.0.0.1:", port),
		grpc.WithTransportCredentials(insecure.NewCredentials()), rpcutil.GrpcChannelOptions())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	bridge := pulumirpc.NewResourceProviderClient(conn)
	// Mapping all of the provider's types would lengthen every start.
	args := []string{provider, "--include", strings.Join(terraformNames(), ",")}
	_, err = bridge.Parameterize(ctx, &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{Args: args}},
	})
	return bridge, err
}

// spawn returns the bridge's port. The kernel ends the bridge with this process, however that ends, and since
// the bridge is the first process of a PID namespace, the Terraform provider ends with it.
func spawn(engine string) (port int, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(tools.Bridge, engine)
	cmd.Stdout, cmd.Stderr = writer, os.Stderr
	// The provider leaves a socket in its temporary directory. Both programs mostly allocate schemas that stay.
	cmd.Env = append(cmd.Environ(), "TMPDIR="+rundir.Dir(os.Getenv(rundir.Variable)).Temp(), "GOGC=300")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Cloneflags: syscall.CLONE_NEWPID}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the signal comes when the starting thread ends
		err := cmd.Start()
		_ = writer.Close()
		started <- err
		if err == nil {
			_ = cmd.Wait() // calls fail from now on, and the bridge has said why
		}
		_ = reader.Close()
	}()
	if err := <-started; err != nil {
		return 0, err
	}
	if err := reader.SetReadDeadline(time.Now().Add(startTimeout)); err != nil {
		return 0, err
	}
	_, err = fmt.Fscanln(reader, &port)
	return port, err
}
