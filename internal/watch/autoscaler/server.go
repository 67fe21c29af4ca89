package autoscaler

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

// Options describe the server for one stack. An autoscaler has one address, and the protocol does not name a cluster.
type Options struct {
	Address string
	// CertFile, KeyFile and ClientCAFile come together. Only on loopback can they be left out.
	CertFile, KeyFile, ClientCAFile string
	// Snapshot is false until the watcher has seen the cluster. Wake tells it of a new request. Neither may block.
	Snapshot func() (Snapshot, bool)
	Wake     func()
	Log      *slog.Logger
}

// Server answers one cluster's autoscaler.
type Server struct {
	listener net.Listener
	grpc     *grpc.Server
}

// Listen opens the port, so that a mistake in the options shows before the watcher starts.
func Listen(options Options) (*Server, error) {
	// The name is resolved once, so that the address that is judged is the one that is opened.
	address, err := net.ResolveTCPAddr("tcp", options.Address)
	if err != nil {
		return nil, fmt.Errorf("--autoscaler takes a host and a port, such as 127.0.0.1:8086: %w", err)
	}
	transport, err := options.transport(address.IP.IsLoopback())
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--autoscaler: %w", err)
	}
	server := grpc.NewServer(grpc.Creds(transport))
	externalgrpc.RegisterCloudProviderServer(server, NewService(options))
	return &Server{listener: listener, grpc: server}, nil
}

// NewService answers the autoscaler's calls, and opens no port.
func NewService(options Options) externalgrpc.CloudProviderServer {
	return &service{snapshot: options.Snapshot, wake: options.Wake, log: options.Log}
}

// Addr has the port that the system chose, if the address gave 0.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve answers until the context ends, and then closes the port.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.grpc.Stop)()
	err := s.grpc.Serve(s.listener)
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("serving the autoscaler: %w", err)
}

// Addresses reads the values of --autoscaler, each [STACK=]HOST:PORT, and returns them by stack.
func Addresses(values, stacks []string) (map[string]string, error) {
	addresses := map[string]string{}
	for _, value := range values {
		stack, address, named := strings.Cut(value, "=")
		if !named && len(stacks) != 1 {
			return nil, fmt.Errorf("--autoscaler %s does not say which stack it is for; write --autoscaler STACK=%[1]s", value)
		}
		if !named {
			stack, address = stacks[0], value
		}
		if !slices.Contains(stacks, stack) {
			return nil, fmt.Errorf("--autoscaler %s names a stack that is not watched; use one of %s", value, strings.Join(stacks, ", "))
		}
		if _, repeated := addresses[stack]; repeated {
			return nil, fmt.Errorf("--autoscaler is given twice for the stack %s; keep one", stack)
		}
		if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
			return nil, fmt.Errorf("--autoscaler %s has no host and port; write them as in 127.0.0.1:8086", value)
		}
		addresses[stack] = address
	}
	return addresses, nil
}
