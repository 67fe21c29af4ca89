// Package vmx is the channel between a guest and its VM. It carries the two guestinfo commands of VMware's
// guest RPC over a Unix socket: one request per connection, answered by "1 " or "0 " and a text.
package vmx

import (
	"errors"
	"io"
	"net"
	"strings"
	"time"
)

const (
	// Socket is where a guest finds the channel.
	Socket = "/run/host/vmx.sock"
	// MaxValue is the longest value that the channel carries.
	MaxValue = 64 << 10

	maxRequest = 2 * MaxValue
	timeout    = time.Minute
)

// Store holds one VM's guestinfo. A key without a value reads as "".
type Store interface {
	Get(key string) string
	Set(key, value string)
}

// Serve answers requests until the listener is closed.
func Serve(listener net.Listener, store Store) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = conn.Close() }()
			_ = conn.SetDeadline(time.Now().Add(timeout))
			if request, err := io.ReadAll(io.LimitReader(conn, maxRequest)); err == nil {
				_, _ = io.WriteString(conn, answer(store, string(request))) // the guest may be gone
			}
		}()
	}
}

func answer(store Store, request string) string {
	command, arguments, _ := strings.Cut(request, " ")
	key, value, hasValue := strings.Cut(arguments, " ")
	switch {
	case command != "info-get" && command != "info-set":
		return "0 Unknown command"
	case !strings.HasPrefix(key, "guestinfo."):
		return "0 Invalid key name supplied"
	case command == "info-get":
		value = store.Get(key)
	case !hasValue:
		return "0 Two and exactly two arguments expected"
	}
	switch {
	case len(value) > MaxValue:
		return "0 Value too long"
	case command == "info-set":
		store.Set(key, value)
		return "1 "
	case value == "":
		return "0 No value found"
	}
	return "1 " + value
}

// Call sends one request. A refusal is an error with the VM's own words.
func Call(socket, request string) (string, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	if _, err := io.WriteString(conn, request); err != nil {
		return "", err
	}
	if err := conn.CloseWrite(); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	if err != nil {
		return "", err
	}
	status, text, _ := strings.Cut(string(reply), " ")
	if status != "1" {
		return "", errors.New(text)
	}
	return text, nil
}
