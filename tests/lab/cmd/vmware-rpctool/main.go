// Command vmware-rpctool reads and writes guestinfo in a lab guest, as the VMware Tools program does in a VM.
package main

import (
	"fmt"
	"os"

	"github.com/slipway/slipway/tests/lab/internal/vmx"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, `usage: vmware-rpctool "info-get KEY" | "info-set KEY VALUE"`)
		os.Exit(1)
	}
	reply, err := vmx.Call(vmx.Socket, os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(reply)
}
