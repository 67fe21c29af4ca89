package override

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"
)

const socketTimeout = 30 * time.Second

// Export returns the value of Variable. Until stop is called, it serves a takeover's keys on a socket in a directory that only
// this user may enter. So they are in no environment, and no kill leaves them on a disk.
func (o Override) Export(privateDir string) (value string, stop func() error, err error) {
	stop = func() error { return nil }
	if o.Takeover != nil {
		listener, err := net.Listen("unix", filepath.Join(privateDir, "keys"))
		if err != nil {
			return "", nil, fmt.Errorf("passing the cluster's keys to the program: %w; if the path is too long, set TMPDIR to a shorter one", err)
		}
		go serve(listener, o.Takeover.Identity)
		public := *o.Takeover
		public.Identity, public.IdentitySocket = "", listener.Addr().String()
		o.Takeover, stop = &public, listener.Close
	}
	text, err := json.Marshal(o)
	if err != nil {
		return "", nil, errors.Join(err, stop())
	}
	return string(text), stop, nil
}

func serve(listener net.Listener, text string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		// It is the reader that reports a failure.
		_ = conn.SetDeadline(time.Now().Add(socketTimeout))
		_ = json.NewEncoder(conn).Encode(text)
		_ = conn.Close()
	}
}

func readSocket(ctx context.Context, path string) (text string, err error) {
	conn, err := (&net.Dialer{Timeout: socketTimeout}).DialContext(ctx, "unix", path)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if err := conn.SetDeadline(time.Now().Add(socketTimeout)); err != nil {
		return "", err
	}
	err = json.NewDecoder(conn).Decode(&text)
	return text, err
}
