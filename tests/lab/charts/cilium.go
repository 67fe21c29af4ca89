package charts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/tests/lab/internal/tools"
)

const ciliumHost = "helm.cilium.io"

// ciliumDefaults are all that the lab changes in the real chart.
var ciliumDefaults = strings.NewReplacer(
	// A guest cannot grant the capability, because the kernel is the host's.
	"- SYS_MODULE\n", "\n",
	// Some hosts lack this one. The agent needs it only on kernels before 5.11.
	"- SYS_RESOURCE\n", "\n",
	// The lab's images have the real ones' names, but not their digests.
	"useDigest: true\n", "useDigest: false\n",
)

func ciliumChart(source string) fs.FS {
	return os.DirFS(filepath.Join(source, "install/kubernetes/cilium"))
}

// CiliumImages are the references of the images that the chart runs by default.
type CiliumImages struct{ Agent, Operator, Envoy string }

// CiliumImagesIn reads the chart in Cilium's source.
func CiliumImagesIn(source string) (CiliumImages, error) {
	type image struct{ Repository, Tag string }
	var values struct {
		Image           image
		Operator, Envoy struct{ Image image }
	}
	text, err := fs.ReadFile(ciliumChart(source), "values.yaml")
	err = errors.Join(err, yaml.Unmarshal(text, &values))
	return CiliumImages{
		Agent:    values.Image.Repository + ":" + values.Image.Tag,
		Operator: values.Operator.Image.Repository + "-generic:" + values.Operator.Image.Tag,
		Envoy:    values.Envoy.Image.Repository + ":" + values.Envoy.Image.Tag,
	}, err
}

// WriteCilium fills the directory that Serve was given with the charts of some versions.
func WriteCilium(dir string, versions []tools.Cilium) error {
	var releases []release
	for _, cilium := range versions {
		r, err := readRelease(ciliumChart(cilium.Source))
		if err != nil {
			return err
		}
		values, err := fs.ReadFile(r.tree, "values.yaml")
		if err != nil {
			return err
		}
		r.edited = map[string][]byte{"values.yaml": []byte(ciliumDefaults.Replace(string(values)))}
		releases = append(releases, r)
	}
	published, err := publish(releases)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for name, content := range published {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
