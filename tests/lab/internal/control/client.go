//go:build linux

package control

import (
	"errors"
	"net"
	"net/rpc/jsonrpc"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/rundir"
)

const timeout = 3 * time.Minute

// ErrNotRunning means that nothing listens on the lab's socket.
var ErrNotRunning = errors.New(`the lab is not running: start it with "lab up"`)

// Ask calls a method of Lab and returns its result.
func Ask[Result, Argument any](dir rundir.Dir, method string, argument Argument) (Result, error) {
	var result Result
	conn, err := net.DialTimeout("unix", dir.Socket(), timeout)
	if err != nil {
		return result, ErrNotRunning
	}
	_ = conn.SetDeadline(time.Now().Add(timeout))
	client := jsonrpc.NewClient(conn)
	defer func() { _ = client.Close() }()
	err = client.Call("Lab."+method, argument, &result)
	return result, err
}

// Tell calls a method of Lab that has no result.
func Tell[Argument any](dir rundir.Dir, method string, argument Argument) error {
	_, err := Ask[None](dir, method, argument)
	return err
}
