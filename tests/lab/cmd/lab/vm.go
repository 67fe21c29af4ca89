//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/enter"
	"github.com/slipway/slipway/tests/lab/internal/holder"
)

func (l *lab) vmCommand() *cobra.Command {
	simple := func(verb, short, method string) *cobra.Command {
		return command(verb+" NAME", short, 1, func(args []string) error { return control.Tell(l.dir, method, args[0]) })
	}
	run := command("exec NAME -- COMMAND...", "Run a command in the guest", 0, l.execInGuest)
	run.Args = cobra.MinimumNArgs(2)
	return group("vm", "Break or inspect one VM",
		simple("on", "Power on", "PowerOn"),
		simple("off", "Power off at once", "PowerOff"),
		simple("delete", "Power off and destroy, with every attached disk", "Delete"),
		simple("cut", "Take the link down", "Cut"),
		simple("mend", "Bring the link back", "Mend"),
		command("attach-disk NAME", "Attach a foreign disk and print its path", 1, l.attachDisk),
		command("resize NAME CPUS", "Change the CPU count, without a reboot", 2, l.resize),
		command("log NAME", "Print the journal, also of a VM that is off or gone", 1, l.printConsole),
		run,
	)
}

func (l *lab) attachDisk(args []string) error {
	path, err := control.Ask[string](l.dir, "AttachDisk", args[0])
	if err == nil {
		fmt.Println(path)
	}
	return err
}

func (l *lab) resize(args []string) error {
	cpus, err := strconv.ParseInt(args[1], 10, 32)
	if err != nil {
		return fmt.Errorf("%q is not a number of CPUs", args[1])
	}
	return control.Tell(l.dir, "Resize", control.Size{VM: args[0], CPUs: int32(cpus)})
}

func (l *lab) printConsole(args []string) error {
	content, err := os.ReadFile(l.dir.Console(args[0]))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no VM called %q has been powered on", args[0])
	}
	if err == nil {
		_, err = os.Stdout.Write(bytes.ReplaceAll(content, []byte("\r"), nil))
	}
	return err
}

func (l *lab) execInGuest(args []string) error {
	h, err := holder.Find(l.dir)
	if err != nil {
		return err
	}
	pid, err := control.Ask[int](l.dir, "PID", args[0])
	if err != nil {
		return err
	}
	target := enter.Target{ProcDir: h.ProcDir(pid), Namespaces: []string{"net", "uts", "ipc", "pid", "mnt"}}
	variables := []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root", "TERM=" + os.Getenv("TERM")}
	return foreground(target, "/", variables, args[1:])
}
