package automation

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

// Pulumi has no command that only takes a stack's lock. But a refresh that runs the program takes it, and then asks the language host
// what the program needs, before it reads or writes any resource. Hold is that host, and keeps it waiting for the answer.

// errDone ends the refresh with every resource as it was.
var errDone = errors.New("slipway only held the stack's lock, and has refreshed nothing")

type waitingHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	// asked gets the context of Pulumi's question, which ends if Pulumi does.
	asked    chan context.Context
	released chan struct{}
}

func (h *waitingHost) GetRequiredPackages(
	ctx context.Context, _ *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	select {
	case h.asked <- ctx:
		<-h.released
	case <-h.released:
	}
	return nil, errDone
}

// Hold does some work with the stack's lock, so that no update runs beside it on any machine. A kill is taken over from
// as that of an update is. The stack's history shows a failed refresh, with the reason as its message.
func (s *Stack) Hold(ctx context.Context, reason string, work func(context.Context) error) error {
	// The refresh saves the state again, and would encrypt it for whichever provider the stack's file names.
	file, err := s.file()
	if err != nil {
		return err
	}
	_, deployment, err := s.exportEncrypted(ctx)
	if err == nil {
		err = checkSameSecretsProvider(file, deployment)
	}
	if err != nil {
		return err
	}
	var workErr error
	err = s.unlocked(ctx, func(locked func()) error {
		return s.whileRefreshWaits(ctx, reason, func(ctx context.Context) {
			locked()
			workErr = work(ctx)
		})
	})
	return errors.Join(plain(err), workErr)
}

func (s *Stack) whileRefreshWaits(ctx context.Context, reason string, work func(context.Context)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	host := &waitingHost{asked: make(chan context.Context), released: make(chan struct{})}
	server := grpc.NewServer()
	pulumirpc.RegisterLanguageRuntimeServer(server, host)
	// A server that fails makes the refresh fail.
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	s.auto.Workspace().SetProgram(nil)
	s.command.languageHost = listener.Addr().String()
	defer func() { s.command.languageHost = "" }()
	// Once the work has begun, an interrupt must not release the lock before that has stopped.
	refreshing, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	keepLock := context.AfterFunc(ctx, interrupt)
	ended := make(chan error, 1)
	go func() {
		_, err := s.auto.Refresh(refreshing, optrefresh.RunProgram(true), optrefresh.Message(reason), optrefresh.Target([]string{"nothing*"}))
		ended <- err
	}()

	select {
	case err := <-ended:
		close(host.released)
		if err == nil {
			err = fmt.Errorf("this version of Pulumi does not let Slipway hold the lock of %s", s.Name)
		}
		return err
	case question := <-host.asked:
		keepLock()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(question, stop)()
		work(ctx)
		close(host.released)
		<-ended
		return nil
	}
}
