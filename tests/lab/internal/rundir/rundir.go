// Package rundir lays out the directory that holds all of one running lab's state.
package rundir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Variable moves the directory.
const Variable = "SLIPWAY_LAB_DIR"

const (
	marker    = ".slipway-lab"
	maxLength = 80 // Unix sockets live a little below it, and their paths end at 107 bytes
)

// Dir is a lab's run directory.
type Dir string

// For returns the directory of a checkout's lab.
func For(checkout string) (Dir, error) {
	path := os.Getenv(Variable)
	if path == "" {
		return Dir("/var/lib/slipway-lab/" + digest(checkout)), nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if len(path) > maxLength || strings.ContainsAny(path, ":,") {
		return "", fmt.Errorf("%s must be a path of at most %d bytes without colons or commas", Variable, maxLength)
	}
	return Dir(path), nil
}

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s)))[:10] }

// ID tells this lab from others on the machine.
func (d Dir) ID() string { return digest(string(d)) }

// Create makes the directory, after Remove.
func (d Dir) Create() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(d.path(marker), nil, 0o600); err != nil {
		return err
	}
	for _, dir := range []string{d.Disks(), d.path("consoles"), d.Temp(), d.PulumiHome(), d.PulumiState()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the directory, unless it holds something other than a lab.
func (d Dir) Remove() error {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(d.path(marker)); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s holds files that are not a lab's: point %s at a new directory", d, Variable)
	}
	// The marker goes last, so that an interrupted removal can be repeated.
	for _, entry := range entries {
		if entry.Name() != marker {
			if err := os.RemoveAll(d.path(entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(string(d))
}

// Holds tells whether path is inside the directory.
func (d Dir) Holds(path string) bool { return strings.HasPrefix(path, string(d)+"/") }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Record is the file that identifies the holder.
func (d Dir) Record() string { return d.path("holder.json") }

// Log is the holder's output.
func (d Dir) Log() string { return d.path("holder.log") }

// Socket takes the control commands.
func (d Dir) Socket() string { return d.path("control") }

// Datastore holds the simulator's files.
func (d Dir) Datastore() string { return d.path("datastore") }

// Disks holds what guests write.
func (d Dir) Disks() string { return d.path("disks") }

// Console is the log of a VM. It outlives the VM.
func (d Dir) Console(vm string) string { return d.path("consoles/" + url.PathEscape(vm) + ".log") }

// Temp is the holder's temporary directory.
func (d Dir) Temp() string { return d.path("tmp") }

// Links holds directories of links to the chosen programs.
func (d Dir) Links() string { return d.path("links") }

// PulumiHome is PULUMI_HOME inside the lab.
func (d Dir) PulumiHome() string { return d.path("pulumi") }

// PulumiState is the file backend.
func (d Dir) PulumiState() string { return d.path("state") }

// Kubeconfig is KUBECONFIG inside the lab.
func (d Dir) Kubeconfig() string { return d.path("kubeconfig") }

// MotoLog is moto's output: a line for each request.
func (d Dir) MotoLog() string { return d.path("moto.log") }

// AWSCredentials is AWS_SHARED_CREDENTIALS_FILE inside the lab.
func (d Dir) AWSCredentials() string { return d.path("aws-credentials") }

// Resolver is /etc/resolv.conf inside the lab.
func (d Dir) Resolver() string { return d.path("resolv.conf") }

// CiliumCharts is Cilium's chart repository, if the lab has Cilium.
func (d Dir) CiliumCharts() string { return d.path("cilium") }

// Languages is an empty file that exists if the lab has YAML and TypeScript.
func (d Dir) Languages() string { return d.path("languages") }

// HasLanguages tells whether it does.
func (d Dir) HasLanguages() bool {
	_, err := os.Stat(d.Languages())
	return err == nil
}

// ChartsCertificate is SSL_CERT_FILE inside the lab.
func (d Dir) ChartsCertificate() string { return d.path("charts.crt") }
