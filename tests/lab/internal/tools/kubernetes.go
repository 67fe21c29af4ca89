package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/progress"
)

const (
	kubernetesReleases = "https://dl.k8s.io/release"
	checksumTimeout    = 15 * time.Second // a machine without Internet access should hear so soon
	downloadTimeout    = 15 * time.Minute
)

var (
	kubernetesVersion  = regexp.MustCompile(`^v?(1\.\d+\.\d+(\+[a-z0-9.-]+)?)$`)
	kubernetesPrograms = []string{
		"kubeadm", "kubelet", "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy",
	}
)

// ParseKubernetesVersion returns a release's version with its "v". A vendor's build is such as v1.36.8+vmware.1.
func ParseKubernetesVersion(s string) (string, error) {
	match := kubernetesVersion.FindStringSubmatch(s)
	if match == nil {
		return "", fmt.Errorf("%q is not a Kubernetes release such as v1.34.3", s)
	}
	return "v" + match[1], nil
}

// Kubernetes returns a directory with the programs of one release. It builds a release that a module of the lab pins.
// Of any other it takes conda-forge's build if micromamba is on PATH, else the upstream one.
func (w Workshop) Kubernetes(ctx context.Context, version string) (cache.Entry, error) {
	release, _, isVendors := strings.Cut(version, "+")
	if w.pinsKubernetes(release) {
		return w.buildKubernetes(ctx, version)
	}
	if isVendors {
		return "", fmt.Errorf("the lab makes a vendor's build only of a release that tests/lab/tools pins, and %s is none", release)
	}
	entry := w.Cache.Entry("kubernetes-"+version, kubernetesPrograms...)
	return entry, entry.Ensure(ctx, "fetch Kubernetes "+version, func(step *progress.Step, dir string) error {
		if _, err := exec.LookPath("micromamba"); err == nil {
			return fromCondaForge(ctx, step, version, dir)
		}
		for _, name := range kubernetesPrograms {
			_, _ = fmt.Fprintln(step, name)
			url := fmt.Sprintf("%s/%s/bin/linux/%s/%s", kubernetesReleases, version, runtime.GOARCH, name)
			if err := download(ctx, url, filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("%w\nWith micromamba on PATH, the lab takes Kubernetes from conda-forge instead", err)
			}
		}
		return nil
	})
}

func fromCondaForge(ctx context.Context, step *progress.Step, version, dir string) error {
	prefix := filepath.Join(dir, "conda")
	var packages []string
	for _, part := range []string{"server", "node", "client"} {
		packages = append(packages, "kubernetes-"+part+"=="+strings.TrimPrefix(version, "v"))
	}
	if err := condaCreate(ctx, step, prefix, packages); err != nil {
		return err
	}
	for _, name := range kubernetesPrograms {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(prefix)
}

// download fetches a program and checks it against the SHA-256 that is published beside it.
func download(ctx context.Context, url, path string) error {
	var published strings.Builder
	if err := get(ctx, checksumTimeout, url+".sha256", &published); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := errors.Join(get(ctx, downloadTimeout, url, io.MultiWriter(file, sum)), file.Close()); err != nil {
		return err
	}
	if !strings.HasPrefix(published.String(), fmt.Sprintf("%x", sum.Sum(nil))) {
		return fmt.Errorf("%s does not match its checksum", url)
	}
	return nil
}

func get(ctx context.Context, timeout time.Duration, url string, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	_, err = io.Copy(to, response.Body)
	return err
}
