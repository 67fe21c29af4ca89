package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/slipway/slipway/internal/cli/automation"
)

// echoTime is how soon a signal is the first one over again. timeout(1) sends each to the process, and then to its group.
const echoTime = 100 * time.Millisecond

// interruptible returns a context that the first interrupt ends and the second aborts. The third is the system's.
func interruptible(out io.Writer) context.Context {
	ctx, stop := context.WithCancel(context.Background())
	ctx, abort := automation.WithAbort(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A terminal that has gone away asks for no more than an interrupt does, and under nohup for nothing.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		// Whatever reads the output, such as tee, has had the same Ctrl-C. A write to it must not end this process.
		survivePipe()
		stop()
		_, _ = fmt.Fprintln(out, "\nStopping. A node that is joining or leaving is finished first. Interrupt again to stop at once.")

		awaitAnother(signals, time.Now())
		signal.Stop(signals)
		abort()
		_, _ = fmt.Fprintln(out, "\nStopping at once.")
	}()
	return ctx
}

func awaitAnother(signals <-chan os.Signal, first time.Time) {
	for another := range signals {
		if another != syscall.SIGHUP && time.Since(first) > echoTime {
			return
		}
	}
}

// survivePipe turns a write to a closed pipe into an error.
func survivePipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
