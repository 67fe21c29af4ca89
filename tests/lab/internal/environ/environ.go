//go:build linux

// Package environ is what a command finds inside the lab: its programs, settings, stack and kubeconfig.
package environ

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/enter"
	"github.com/slipway/slipway/tests/lab/internal/holder"
	"github.com/slipway/slipway/tests/lab/internal/progress"
	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/site"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// Environ is the inside of a running lab.
type Environ struct {
	Target    enter.Target
	Variables []string

	checkout string
	dir      rundir.Dir
	links    cache.Entry
}

// Search returns where the caller keeps Pulumi's programs, without what an outer "lab exec" has added.
func Search(dir rundir.Dir) tools.Search {
	home := os.Getenv("PULUMI_HOME")
	if home == "" || dir.Holds(home) {
		home = filepath.Join(os.Getenv("HOME"), ".pulumi")
	}
	return tools.Search{Path: slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), dir.Holds), PulumiHome: home}
}

// Open chooses the programs afresh from the caller's PATH, so that they can be switched while the lab runs.
func Open(ctx context.Context, w tools.Workshop, dir rundir.Dir) (*Environ, error) {
	h, err := holder.Find(dir)
	if err != nil {
		return nil, err
	}
	search := Search(dir)
	programs, err := w.Pulumi(ctx, search, false)
	if err != nil {
		return nil, err
	}
	hasAWS, err := control.Ask[bool](dir, "HasAWS", control.None{})
	if err != nil {
		return nil, err
	}
	if hasAWS {
		plugin, err := w.AWSPlugin(ctx, search, false)
		if err != nil {
			return nil, err
		}
		programs = append(programs, plugin...)
	}
	if dir.HasLanguages() {
		languages, err := w.Languages(ctx, search)
		if err != nil {
			return nil, err
		}
		programs = append(programs, languages...)
	}
	kubernetes, err := w.Kubernetes(ctx, site.Kubernetes)
	if err != nil {
		return nil, err
	}
	etcd, err := w.Etcd(ctx, site.Etcd)
	if err != nil {
		return nil, err
	}
	programs = append(programs, tools.Program{Name: "etcd", Path: etcd}, tools.Program{Name: "etcdutl", Path: etcd})
	e := &Environ{checkout: w.Checkout, dir: dir}
	if !h.Inside() {
		e.Target = enter.Target{ProcDir: h.ProcDir(1), Namespaces: []string{"net", "pid", "mnt"}}
	}
	if err := e.link(append(programs, tools.Program{Name: "kubectl", Path: kubernetes.Path("kubectl")})); err != nil {
		return nil, err
	}
	path := append([]string{string(e.links), filepath.Join(w.Checkout, "bin")}, search.Path...)
	e.Variables = variables(os.Environ(), dir, path)
	if hasAWS {
		e.Variables = append(e.Variables, awsVariables(dir)...)
	}
	return e, nil
}

// link makes a directory of links for this choice of programs. Commands that made another choice keep theirs.
func (e *Environ) link(programs []tools.Program) error {
	var paths []string
	for _, p := range programs {
		paths = append(paths, p.Path)
	}
	e.links = cache.Cache(e.dir.Links()).Entry("bin", paths...)
	if err := os.MkdirAll(string(e.links), 0o755); err != nil {
		return err
	}
	for _, p := range programs {
		if err := os.Symlink(p.Path, e.links.Path(p.Name)); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

// variables replaces whatever in the caller's environment points at a real vCenter, AWS account, backend or cluster.
func variables(inherited []string, dir rundir.Dir, path []string) []string {
	own := append([]string{
		"PATH=" + strings.Join(path, ":"),
		"SLIPWAY_LAB=1",
		rundir.Variable + "=" + string(dir),
		"KUBECONFIG=" + dir.Kubeconfig(),
		"SSL_CERT_FILE=" + dir.ChartsCertificate(),
		"VSPHERE_SERVER=" + site.VCenter.String(),
		"VSPHERE_USER=" + site.User,
		"VSPHERE_PASSWORD=" + site.Password,
		"VSPHERE_ALLOW_UNVERIFIED_SSL=true",
		"PULUMI_HOME=" + dir.PulumiHome(),
		"PULUMI_BACKEND_URL=file://" + dir.PulumiState(),
		"PULUMI_CONFIG_PASSPHRASE=" + site.Passphrase,
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"AWS_EC2_METADATA_DISABLED=true",
		"GOPROXY=off",
		"NO_PROXY=*",
		"no_proxy=*",
	}, tools.GoSettings...)
	dropped := []string{"PULUMI_ACCESS_TOKEN", "PULUMI_CONFIG_PASSPHRASE_FILE", "PULUMI_IGNORE_AMBIENT_PLUGINS"}
	for _, variable := range own {
		name, _, _ := strings.Cut(variable, "=")
		dropped = append(dropped, name)
	}
	return append(slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(dropped, name) || strings.HasPrefix(name, "AWS_")
	}), own...)
}

func awsVariables(dir rundir.Dir) []string {
	return []string{
		"AWS_ENDPOINT_URL=http://" + site.AWS.String(), // with an IP address, S3 clients put the bucket in the path
		"AWS_REGION=" + site.Region,
		"AWS_ACCESS_KEY_ID=" + site.AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + site.SecretKey,
		"AWS_SHARED_CREDENTIALS_FILE=" + dir.AWSCredentials(),
		"AWS_CONFIG_FILE=" + os.DevNull,
	}
}

// pulumi runs the CLI in the project's directory, inside the lab.
func (e *Environ) pulumi(ctx context.Context, args ...string) (stdout []byte, err error) {
	cmd := progress.Command(ctx, e.links.Path("pulumi"), append(args, "--non-interactive")...)
	cmd.Dir, cmd.Env = e.checkout, e.Variables
	return output(e.Target, cmd)
}

func output(target enter.Target, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := target.Start(cmd); err != nil {
		return nil, err
	}
	if err := cmd.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return stdout.Bytes(), nil
}
