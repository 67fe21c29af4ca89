// Package serve runs a stand-in as a plugin of the Pulumi engine.
package serve

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"google.golang.org/grpc"
)

// Main serves what register adds until the engine interrupts the process or dies.
func Main(register func(server *grpc.Server, engineAddress string)) {
	if err := run(register); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(register func(*grpc.Server, string)) error {
	if len(os.Args) < 2 {
		return errors.New("this program is a plugin: Pulumi starts it")
	}
	// Logging and tracing flags may come first; the stand-ins have no use for them.
	engine := os.Args[len(os.Args)-1]
	go dieWith(os.Getppid())

	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt)
	stop := make(chan bool)
	go func() {
		<-interrupt
		signal.Stop(interrupt)
		close(stop)
	}()

	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{
		Cancel: stop,
		Init: func(server *grpc.Server) error {
			register(server, engine)
			return nil
		},
	})
	if err != nil {
		return err
	}
	fmt.Println(handle.Port)
	return <-handle.Done
}

// dieWith ends this process and its descendants once the parent is gone. Tests kill the engine, and the official
// plugins take minutes to notice.
func dieWith(parent int) {
	for os.Getppid() == parent {
		time.Sleep(100 * time.Millisecond)
	}
	// The engine makes each plugin the leader of a process group, which its descendants stay in.
	if self := os.Getpid(); syscall.Getpgrp() == self {
		_ = syscall.Kill(-self, syscall.SIGKILL)
	}
	os.Exit(1)
}
