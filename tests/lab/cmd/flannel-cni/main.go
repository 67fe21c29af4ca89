// Command flannel-cni stands in for flannel's CNI plugin. Like that, it has the plugins bridge and host-local give a
// pod an address from the subnet that flanneld has written down, and fails while there is none.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	subnetFile = "/run/flannel/subnet.env"
	// savedConfigs lets a pod be removed as it was added, also while flanneld is away.
	savedConfigs = "/var/lib/cni/flannel"
	// internalError is the code that CNI's own library gives any failure.
	internalError = 999
)

type failure struct {
	Code    int    `json:"code"`
	Message string `json:"msg"`
}

func main() {
	err := run(os.Getenv("CNI_COMMAND"), filepath.Join(savedConfigs, os.Getenv("CNI_CONTAINERID")))
	if err == nil {
		return
	}
	// A bridge plugin that has run has said why.
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		_ = json.NewEncoder(os.Stdout).Encode(failure{internalError, err.Error()})
	}
	os.Exit(1)
}

func run(command, saved string) error {
	switch command {
	case "ADD":
		return add(saved)
	case "DEL":
		return remove(saved)
	case "VERSION":
		_, err := fmt.Println(`{"cniVersion": "1.0.0", "supportedVersions": ["0.3.0", "0.3.1", "0.4.0", "1.0.0"]}`)
		return err
	case "CHECK":
		return nil // flannel's own checks nothing either
	default:
		return fmt.Errorf("unknown CNI_COMMAND %q", command)
	}
}

func add(saved string) error {
	var network networkConfig
	if err := json.NewDecoder(os.Stdin).Decode(&network); err != nil {
		return err
	}
	lease, err := os.ReadFile(subnetFile)
	if err != nil {
		return fmt.Errorf("flanneld has not given this node a subnet: %w", err)
	}
	bridge, err := network.bridge(string(lease))
	if err != nil {
		return fmt.Errorf("%s: %w", subnetFile, err)
	}
	config, err := json.Marshal(bridge)
	if err := errors.Join(err, os.MkdirAll(savedConfigs, 0o700), os.WriteFile(saved, config, 0o600)); err != nil {
		return err
	}
	return runBridge(config)
}

func remove(saved string) error {
	config, err := os.ReadFile(saved)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := runBridge(config); err != nil {
		return err
	}
	return os.Remove(saved)
}

func runBridge(config []byte) error {
	dirs := filepath.SplitList(os.Getenv("CNI_PATH"))
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, "bridge")); err == nil {
			cmd := exec.Command(path)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(config), os.Stdout, os.Stderr
			return cmd.Run()
		}
	}
	return fmt.Errorf(`failed to find plugin "bridge" in path %s`, dirs)
}
