//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, `lab: the lab needs Linux and root; "go test -short ./..." runs anywhere`)
	os.Exit(1)
}
